//! Installs Wavesmith as its users do, outside the checkout, and assembles an example with it.

use crate::tools::{files_in, in_project, output_of, watch};
use anyhow::{Result, ensure};
use clap::ValueEnum;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const EXAMPLE: &str = "vector_add.s";
/// What a package must hold beside its code.
const REQUIRED_FILES: [&str; 3] = ["README.md", "LICENSE-MIT", "LICENSE-APACHE"];

const RUST_USER: &str = r#"fn main() -> Result<(), Box<dyn std::error::Error>> {
    let output = wavesmith::assemble(std::fs::read("vector_add.s")?, &Default::default())?;
    Ok(std::fs::write("by-library.co", output.bytes())?)
}"#;
const PYTHON_USER: &str = "import pathlib, wavesmith
source = pathlib.Path('vector_add.s').read_text()
pathlib.Path('by-library.co').write_bytes(wavesmith.assemble(source))";

#[derive(clap::Args)]
pub struct Options {
    /// The ways to try [default: all]
    ways: Vec<Way>,
    /// Make optimised builds, as users do; this takes several times as long
    #[arg(long)]
    release: bool,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Way {
    /// `cargo install --git`, of the last commit
    Git,
    /// The command and a user of the library, from the crates that `cargo package` makes
    Crates,
    /// The command and the module, from a wheel in a fresh virtual environment
    Wheel,
}

pub fn run(options: &Options) -> Result<()> {
    let all = Way::value_variants();
    for way in if options.ways.is_empty() {
        all
    } else {
        &options.ways
    } {
        let folder = tempfile::tempdir()?;
        let site = Site {
            folder: folder.path(),
            release: options.release,
        };
        fs::copy(
            in_project("examples").join(EXAMPLE),
            site.folder.join(EXAMPLE),
        )?;
        match way {
            Way::Git => site.install_from_git(),
            Way::Crates => site.install_from_crates(),
            Way::Wheel => site.install_from_wheel(),
        }?;
        site.assemble(!matches!(way, Way::Git))?;
        println!("{way:?}: installed, and assembled {EXAMPLE}");
    }
    Ok(())
}

/// Makes a virtual environment, and installs in it a wheel of the checkout.
pub fn python_with_wheel(folder: &Path, profile: &str) -> Result<PathBuf> {
    output_of(
        Command::new("python3")
            .args(["-m", "venv", "--clear"])
            .arg(folder),
    )?;
    let pip = |action| {
        let mut pip = Command::new(folder.join("bin/pip"));
        pip.args([action, "--quiet", "--disable-pip-version-check"]);
        pip
    };
    watch(
        pip("wheel")
            .arg(format!("--config-settings=build-args=--profile {profile}"))
            .arg("--wheel-dir")
            .args([folder, &in_project("")]),
    )?;
    watch(
        pip("install")
            .arg("--no-index")
            .args(files_in(folder, "whl")?),
    )?;
    Ok(folder.join("bin/python"))
}

/// An empty folder, in which `root/bin` is where the command is installed.
struct Site<'a> {
    folder: &'a Path,
    release: bool,
}

impl Site<'_> {
    /// The checkout's target folder spares compiling other people's crates again.
    fn cargo(&self, action: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .current_dir(self.folder)
            .args([action, "--target-dir"]);
        cargo.arg(in_project("target"));
        if action != "package" {
            cargo.args(["--profile", self.profile()]);
            cargo.args(["--config", "profile.dev.debug='line-tables-only'"]);
        }
        cargo
    }

    fn profile(&self) -> &'static str {
        if self.release { "release" } else { "dev" }
    }

    fn install_from_git(&self) -> Result<()> {
        let url = format!("file://{}", in_project("").display());
        let mut install = self.cargo("install");
        watch(install.args(["--locked", "--root", "root", "--git", &url, "wavesmith-cli"]))
    }

    fn install_from_crates(&self) -> Result<()> {
        let packages = in_project("target/package");
        if packages.exists() {
            fs::remove_dir_all(&packages)?;
        }
        // Without `--workspace`, these are the crates that can be published.
        let mut package = self.cargo("package");
        package.args([
            "--no-verify",
            "--allow-dirty",
            "--locked",
            "--manifest-path",
        ]);
        watch(package.arg(in_project("Cargo.toml")))?;

        // The unpacked crates stand in for those of a registry.
        let mut patches = String::from("[patch.crates-io]\n");
        for archive in files_in(&packages, "crate")? {
            output_of(
                Command::new("tar")
                    .arg("-xmf")
                    .arg(&archive)
                    .current_dir(self.folder),
            )?;
            let unpacked = crate::tools::stem(&archive);
            for name in REQUIRED_FILES {
                let path = self.folder.join(&unpacked).join(name);
                ensure!(path.is_file(), "{unpacked} is packaged without {name}");
            }
            let name = unpacked.trim_end_matches(VERSION).trim_end_matches('-');
            patches += &format!("{name}.path = '{unpacked}'\n");
        }
        fs::create_dir(self.folder.join(".cargo"))?;
        fs::write(self.folder.join(".cargo/config.toml"), patches)?;
        let command = format!("wavesmith-cli-{VERSION}");
        watch(
            self.cargo("install")
                .args(["--root", "root", "--path", &command]),
        )?;

        let user = self.folder.join("user");
        fs::create_dir_all(user.join("src"))?;
        fs::write(user.join("src/main.rs"), RUST_USER)?;
        let manifest = format!(
            "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\nwavesmith = '{VERSION}'\n"
        );
        fs::write(user.join("Cargo.toml"), manifest)?;
        watch(
            self.cargo("run")
                .args(["--manifest-path", "user/Cargo.toml"]),
        )
    }

    fn install_from_wheel(&self) -> Result<()> {
        let profile = if self.release { "tuned" } else { "dev" };
        let python = python_with_wheel(&self.folder.join("root"), profile)?;
        watch(
            Command::new(python)
                .args(["-c", PYTHON_USER])
                .current_dir(self.folder),
        )
    }

    fn assemble(&self, has_library: bool) -> Result<()> {
        let wavesmith = |arguments: &[&str]| {
            let mut command = Command::new(self.folder.join("root/bin/wavesmith"));
            output_of(command.args(arguments).current_dir(self.folder))
        };
        wavesmith(&["as", EXAMPLE, "-o", "by-command.co"])?;
        let listing = wavesmith(&["dis", "by-command.co"])?;
        ensure!(
            listing.contains("v_add_f32"),
            "the code object is wrong:\n{listing}"
        );
        let read = |name| fs::read(self.folder.join(name));
        ensure!(
            !has_library || read("by-library.co")? == read("by-command.co")?,
            "the library and the command differ"
        );
        Ok(())
    }
}

//! `wavesmith isa`.

use std::path::{Path, PathBuf};

use wavesmith::pipeline::{Assembler, Source};
use wavesmith_asm::{Assembled, Limits, NoIncludes, Options, Traps};
use wavesmith_isa::Target;
use wavesmith_reference::{Answer, LookupError, Scope};
use wavesmith_text::name;

use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::{self, Format, Reporter};

pub const EXAMPLES: &str = "\
Examples:
  wavesmith isa v_add_f32 --target gfx1030            what an instruction does, and its forms
  wavesmith isa vmcnt                                 a counter, or any other name
  wavesmith isa 'ds_*_b96'                            the instructions that match
  wavesmith isa --uses row_mask                       the forms that take a modifier
  wavesmith isa --target gfx1010 --not-on gfx803      what one GPU has and another lacks
  wavesmith isa --target gfx942 --explain 7e000301    what each bit means
  wavesmith isa --html reference                      all of it as a site";

/// The most bytes of code that `--explain` takes. Nobody would read more.
const MOST_EXPLAINED: usize = 4096;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("question").args(["uses", "not_on", "explain", "html"]))]
pub struct Flags {
    /// An instruction, a pattern with *, ? and [...], or another name: an operand class, a modifier
    /// or its value, a feature, a counter, a hardware register, a message, or a descriptor directive
    #[arg(conflicts_with_all = ["uses", "explain", "html"])]
    name: Option<String>,
    /// Only this GPU, such as gfx942 or gfx1201:wavefrontsize64+ [default: all]
    #[arg(long, value_name = "GPU", value_parser = Target::parse, conflicts_with = "html")]
    target: Option<Target>,
    /// List the forms that take a class, a modifier or a value, need a feature, or raise a counter
    #[arg(long, value_name = "NAME")]
    uses: Option<String>,
    /// List what --target has and this GPU lacks
    #[arg(long, value_name = "GPU", value_parser = Target::parse, requires = "target")]
    not_on: Option<Target>,
    /// Show what each bit of a statement, or of hexadecimal words, means
    #[arg(long, value_name = "CODE", num_args = 1..)]
    explain: Option<Vec<String>>,
    /// Write the whole reference as a site that works offline
    #[arg(long, value_name = "DIR")]
    html: Option<PathBuf>,
    /// Include the spellings that LLVM has dropped
    #[arg(long, conflicts_with = "html")]
    legacy: bool,
    #[command(flatten)]
    reporter: Reporter,
}

impl From<LookupError> for Failure {
    fn from(error: LookupError) -> Failure {
        Failure {
            help: error.help,
            ..Failure::new(error.name, error.message)
        }
    }
}

pub fn run(mut flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    if let Some(directory) = &flags.html {
        return write_site(directory).map(|()| true);
    }
    for target in flags.target.iter_mut().chain(&mut flags.not_on) {
        target.set_legacy(flags.legacy);
    }
    let (mut scope, is_json) = (
        Scope::new(flags.target, flags.legacy),
        reporter.format == Format::Json,
    );
    let (mut printed, mut separator) = (Ok(()), "");
    let mut give = |scope: &Scope, answer: Answer| {
        let text = match is_json {
            true => scope.json(&answer),
            false => String::from(std::mem::replace(&mut separator, "\n")) + &scope.text(&answer),
        };
        if printed.is_ok() {
            printed = files::print(&text);
        }
    };
    let name = flags.name.as_deref();
    if let Some((here, there)) = flags.target.zip(flags.not_on) {
        let answer = scope.not_on(here, there, name)?;
        give(&scope, answer);
    } else if let Some(name) = &flags.uses {
        scope.uses(name, &mut give)?;
    } else if let Some(words) = &flags.explain {
        let (text, targets) = (words.join(" "), scope.targets());
        let codes = match wavesmith_reference::hex_bytes(&text) {
            Some(bytes) => vec![Some(bytes?); targets.len()],
            None => flags.assemble(&text, &targets),
        };
        match codes.iter().flatten().map(Vec::len).max() {
            None => return Ok(false),
            Some(1..=MOST_EXPLAINED) => {}
            Some(size) => {
                let message = format!(
                    "`--explain` takes 4 to {MOST_EXPLAINED} bytes of code, and this has {size}"
                );
                return Err(Failure::usage(message));
            }
        }
        for answer in scope.explain(&codes)? {
            give(&scope, answer);
        }
    } else {
        scope.look_up(name.unwrap_or("*"), is_json, &mut give)?;
    }
    printed.map(|()| true)
}

impl Flags {
    /// Gives the code for each target that accepts the statement. It shows the diagnostics of only
    /// one target: the newest that accepts it, or else the newest that has the instruction.
    fn assemble(&self, statement: &str, targets: &[Target]) -> Vec<Option<Vec<u8>>> {
        let assemble = |&target: &Target| {
            let options = Options {
                target: Some(target),
                legacy: self.legacy,
                traps: Traps::Warn,
                limits: Limits {
                    expansion: 1 << 20,
                    section_size: 1 << 20,
                    ..Limits::default()
                },
                ..Options::default()
            };
            Assembler::new(&options).assemble(&mut Source {
                name: "<statement>",
                text: statement.as_bytes(),
                includes: &mut NoIncludes,
            })
        };
        let (mut codes, mut shown) = (Vec::new(), (0, Vec::new()));
        for Assembled {
            object,
            diagnostics,
            ..
        } in targets.iter().map(assemble)
        {
            let is_foreign = diagnostics.iter().any(|it| it.name == name::NOT_ON_TARGET);
            let rank = 2 * u8::from(object.is_some()) + u8::from(!is_foreign);
            if rank >= shown.0 {
                shown = (rank, diagnostics);
            }
            codes.push(object.map(|object| {
                let text = object.sections.iter().find(|it| *it.name == *b".text");
                text.map(|it| it.data.to_vec()).unwrap_or_default()
            }));
        }
        let mut text = String::new();
        self.reporter.diagnostics(&shown.1, &mut text);
        report::show(&text);
        codes
    }
}

fn write_site(directory: &Path) -> Result<(), Failure> {
    std::fs::create_dir_all(directory).map_err(|error| Failure::unwritable(directory, &error))?;
    for (name, contents) in wavesmith_reference::site() {
        files::write(&directory.join(name), contents.as_bytes())?;
    }
    Ok(())
}

//! The command line of `clang-offload-bundler`, for binary files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wavesmith_object::bundle::{self, Bundle, Entry, HeaderVersion};
use wavesmith_object::{DEFAULT_MAX_DECOMPRESSED, Format};
use wavesmith_text::name;

use super::bundle_id::BundleId;
use super::flags::{self, Argument, Flag, Row};
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::{self, Reporter};

#[derive(Clone, Copy)]
enum Meaning {
    Type,
    Targets,
    /// With `true`, a list with commas.
    Input(bool),
    Output(bool),
    Align,
    Switch(fn(&mut Options) -> &mut bool),
    Ignored,
    Version,
    Help,
}

use Meaning::Switch;

const FLAGS: &[Row<Meaning>] = &[
    ("type=", Meaning::Type),
    ("targets=", Meaning::Targets),
    ("input=", Meaning::Input(false)),
    ("inputs=", Meaning::Input(true)),
    ("output=", Meaning::Output(false)),
    ("outputs=", Meaning::Output(true)),
    ("bundle-align=", Meaning::Align),
    ("compress?", Switch(|it| &mut it.compresses)),
    ("unbundle?", Switch(|it| &mut it.unbundles)),
    ("list?", Switch(|it| &mut it.lists)),
    (
        "allow-missing-bundles?",
        Switch(|it| &mut it.allows_missing),
    ),
    ("hip-openmp-compatible?", Switch(|it| &mut it.mixes_kinds)),
    ("compression-level= verbose", Meaning::Ignored),
    ("version", Meaning::Version),
    ("help h", Meaning::Help),
];

const BINARY_TYPES: [&str; 4] = ["o", "bc", "gch", "ast"];
const HEADER_VARIABLE: &str = "COMPRESSED_BUNDLE_FORMAT_VERSION";
/// Real builds ask for a page. The bound keeps a slip from filling memory with padding.
const MOST_ALIGN: usize = 1 << 24;

#[derive(Default)]
struct Options {
    targets: Vec<BundleId>,
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
    align: usize,
    has_type: bool,
    compresses: bool,
    unbundles: bool,
    lists: bool,
    allows_missing: bool,
    mixes_kinds: bool,
}

pub fn run(arguments: Vec<OsString>, _: &mut Reporter) -> Outcome {
    let mut options = Options::default();
    for argument in flags::read(FLAGS, arguments)? {
        match argument {
            Argument::Input(path) => {
                let message = format!("`{}` needs `-input=` or `-output=`", path.display());
                return Err(Failure::usage(message));
            }
            Argument::Flag(Meaning::Version, _) => {
                return super::print_version("clang-offload-bundler", "");
            }
            Argument::Flag(Meaning::Help, _) => {
                return super::print_help(
                    "bundler -type=o [FLAGS]",
                    "clang-offload-bundler",
                    FLAGS,
                );
            }
            Argument::Flag(meaning, flag) => options.apply(meaning, flag)?,
        }
    }
    let counts = [
        options.targets.len(),
        options.inputs.len(),
        options.outputs.len(),
    ];
    files::refuse_overwriting(
        options.inputs.iter().map(PathBuf::as_path),
        options.outputs.iter().map(PathBuf::as_path),
    )?;
    let usage = |message| Err(Failure::usage(message));
    match (options.lists, options.unbundles, counts) {
        _ if !options.has_type => usage("pass the type of the files, as in `-type=o`"),
        (true, false, [0, 1, 0]) => list(&options.inputs[0]),
        (true, ..) => usage("`-list` takes one input, and no target, output or `-unbundle`"),
        (_, true, [targets @ (1..), 1, outputs]) if targets == outputs => options.unbundle(),
        (_, true, _) => usage("`-unbundle` takes one input, and an output for each of `-targets`"),
        (.., [targets @ (1..), inputs, 1]) if targets == inputs => options.bundle(),
        _ => usage("a bundle needs one output, and an input for each of `-targets`"),
    }
    .map(|()| true)
}

fn open<'a>(path: &Path, bytes: &'a [u8]) -> Result<Option<Bundle<'a>>, Failure> {
    Bundle::whole(bytes, DEFAULT_MAX_DECOMPRESSED).map_err(|error| Failure::in_file(path, error))
}

fn list(input: &Path) -> Result<(), Failure> {
    let bytes = files::read_lazily(input)?;
    let bundle = open(input, &bytes)?;
    let entries = bundle.iter().flat_map(Bundle::entries);
    files::print(&String::from_iter(
        entries.map(|it| report::printable(it.id) + "\n"),
    ))
}

fn is_object(bytes: &[u8]) -> bool {
    use Format::*;
    matches!(
        Format::of(bytes),
        Some(CodeObject | HostElf | Coff | BigCoff)
    )
}

/// With `-fgpu-rdc`, clang keeps a bundle's entries as sections of the host's object.
fn host_object(path: &Path) -> Failure {
    let message = format!(
        "`{}` is a host object, and Wavesmith does not add or remove the sections of one",
        path.display()
    );
    Failure::new(name::UNSUPPORTED_INPUT, message).with_help("use the real bundler for `-fgpu-rdc`")
}

impl Options {
    fn apply(&mut self, meaning: Meaning, flag: Flag) -> Result<(), Failure> {
        let paths = |is_list: bool| {
            let bytes = flag.value.as_encoded_bytes();
            Vec::from_iter(
                bytes
                    .split(|&it| is_list && it == b',')
                    .map(files::path_from),
            )
        };
        match meaning {
            Meaning::Type if BINARY_TYPES.contains(&&*flag.text()) => self.has_type = true,
            Meaning::Type => {
                return Err(flag.unsupported("the types are `o`, `bc`, `gch` and `ast`"));
            }
            Meaning::Targets => {
                for id in flag.text().split(',') {
                    let expected = "IDs such as `hipv4-amdgcn-amd-amdhsa--gfx942`, of the kinds `host`, `hip`, `hipv4` and `openmp`";
                    self.targets
                        .push(BundleId::parse(id).ok_or_else(|| flag.invalid(expected))?);
                }
            }
            Meaning::Input(is_list) => self.inputs.extend(paths(is_list)),
            Meaning::Output(is_list) => self.outputs.extend(paths(is_list)),
            Meaning::Align => {
                let align = flag
                    .text()
                    .parse()
                    .ok()
                    .filter(|it| (1..=MOST_ALIGN).contains(it));
                self.align = align.ok_or_else(|| flag.invalid(&format!("1 to {MOST_ALIGN}")))?;
            }
            Switch(field) => *field(self) = flag.switch()?,
            Meaning::Ignored | Meaning::Version | Meaning::Help => {}
        }
        Ok(())
    }

    fn bundle(&self) -> Result<(), Failure> {
        let hosts = self.targets.iter().filter(|it| it.is_host()).count();
        if hosts > 1 || hosts == 0 && !self.targets.iter().all(BundleId::is_hip) {
            return Err(Failure::usage(
                "a bundle has one host target; only HIP's may have none",
            ));
        }
        let contents = self.inputs.iter().map(|path| files::read(path));
        let contents = contents.collect::<Result<Vec<_>, _>>()?;
        if let Some(host) = self.targets.iter().position(BundleId::is_host)
            && is_object(&contents[host])
        {
            return Err(host_object(&self.inputs[host]));
        }
        let ids = Vec::from_iter(self.targets.iter().map(BundleId::to_string));
        let entries = ids
            .iter()
            .zip(&contents)
            .map(|(id, data)| Entry { id, data });
        let mut bytes = bundle::write_exactly(&Vec::from_iter(entries), self.align.max(1))?;
        if self.compresses {
            let version = match std::env::var(HEADER_VARIABLE).ok().as_deref() {
                None | Some("3") => HeaderVersion::V3,
                Some("2") => HeaderVersion::V2,
                Some(_) => {
                    return Err(Failure::usage(format!(
                        "`{HEADER_VARIABLE}` must be 2 or 3"
                    )));
                }
            };
            bytes = bundle::compress(&bytes, version)?;
        }
        files::write(&self.outputs[0], &bytes)
    }

    fn unbundle(&self) -> Result<(), Failure> {
        let input = &self.inputs[0];
        let bytes = files::read_lazily(input)?;
        let bundle = open(input, &bytes)?;
        let entries = Vec::from_iter(bundle.iter().flat_map(Bundle::entries));
        let mut contents = Vec::new();
        for wanted in &self.targets {
            let suits = |entry: &&Entry| {
                BundleId::parse(entry.id).is_some_and(|it| it.suits(wanted, self.mixes_kinds))
            };
            contents.push(match entries.iter().find(suits) {
                Some(_) if wanted.is_host() && is_object(&bytes) => return Err(host_object(input)),
                Some(entry) => entry.data,
                // A file that is no bundle counts as the host's part of one.
                None if self.allows_missing && bundle.is_none() && wanted.is_host() => &*bytes,
                None if self.allows_missing => &[],
                None => {
                    let message = format!("`{}` has no entry for `{wanted}`", input.display());
                    let help = "`-list` shows its entries";
                    return Err(Failure::new(name::NO_CODE_OBJECT, message).with_help(help));
                }
            });
        }
        (self.outputs.iter().zip(contents)).try_for_each(|(path, data)| files::write(path, data))
    }
}

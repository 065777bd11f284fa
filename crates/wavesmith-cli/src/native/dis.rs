//! `wavesmith dis`.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use wavesmith_asm::Level;
use wavesmith_disasm::{Listing, Options};
use wavesmith_isa::{Features, Target};
use wavesmith_object::{Object, bundle};
use wavesmith_text::name;

use super::code_objects::{Progress, Source};
use crate::failure::{Failure, Outcome};
use crate::files::{self, Contents};
use crate::report::Reporter;

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    source: Source,
    /// The source to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Only this kernel and what it uses; its symbol or its demangled name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The input is bare instruction bytes for --target
    #[arg(long, requires = "target", conflicts_with_all = ["kernel", "bundle"])]
    raw: bool,
    /// Show each instruction's address in a comment
    #[arg(long)]
    addresses: bool,
    /// Show each instruction's words in a comment
    #[arg(long)]
    bytes: bool,
    /// List the debug sections of a linked file too; an edit leaves their addresses stale
    #[arg(long)]
    keep_debug: bool,
    /// Threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    reporter: Reporter,
}

pub fn run(flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    let source = &flags.source;
    files::refuse_overwriting([&*source.path], [&*flags.output])?;
    let file = source.read()?;
    if let Some(target) = source.target.filter(|_| flags.raw) {
        return flags
            .list(&file, &wavesmith_disasm::bare_code(&file, target))
            .map(|()| true);
    }
    let chosen = bundle::is_container(&file)
        .then(|| flags.choose(&file))
        .transpose()?;
    source.each(&file, &Progress::default(), |found| {
        if found.entry.map(|(bundle, entry)| (bundle, entry.id.into())) != chosen {
            return Ok(());
        }
        let mut object = source.object(&found)?;
        if let Some(wanted) = source.target {
            take_syntax(&mut object.target, &wanted)?;
        }
        flags.list(&file, &object)
    })?;
    Ok(true)
}

/// The options that a code object does not record.
fn take_syntax(target: &mut Target, wanted: &Target) -> Result<(), Failure> {
    target.set_option("wavefrontsize64", wanted.has(Features::WAVE64))?;
    target.set_option("newer-encodings", wanted.has(Features::NEWER))?;
    Ok(target.set_option("real-true16", wanted.has(Features::TRUE16))?)
}

impl Flags {
    /// The bundle and the ID of the one code object that the flags mean.
    fn choose(&self, file: &Contents) -> Result<(usize, String), Failure> {
        let (source, mut candidates) = (&self.source, Vec::new());
        source.each(file, &Progress::new(&self.reporter), |found| {
            let has_kernel = match &self.kernel {
                Some(name) => wavesmith_disasm::has_kernel(&source.object(&found)?, name),
                None => true,
            };
            if let Some((bundle, entry)) = found.entry.filter(|_| has_kernel) {
                let gpu = entry
                    .target_id()
                    .unwrap_or(entry.id)
                    .escape_debug()
                    .to_string();
                candidates.push((bundle, entry.id.to_owned(), gpu));
            }
            Ok(())
        })?;
        let wanted = source.target.map(|it| it.to_string()).unwrap_or_default();
        if candidates.iter().any(|it| it.2 == wanted) {
            candidates.retain(|it| it.2 == wanted);
        }
        let name = files::input_name(&source.path);
        let gpus = Vec::from_iter(BTreeSet::from_iter(candidates.iter().map(|it| &*it.2)));
        let help = match &candidates[..] {
            [(bundle, id, _)] => return Ok((*bundle, id.clone())),
            [] => {
                let kernel = self.kernel.as_deref().unwrap_or_default().escape_debug();
                let failure = Failure::new(
                    name::UNKNOWN_KERNEL,
                    format!("`{name}`: no kernel is named `{kernel}`"),
                );
                return Err(failure.with_help("`wavesmith info` lists the kernels"));
            }
            _ if gpus.len() > 1 => format!("pass `--target` with one of {}", gpus.join(", ")),
            [first, .., last] => format!(
                "pass `--kernel NAME`, or `--bundle N` from {} to {}; `wavesmith extract` unpacks them all",
                first.0, last.0
            ),
        };
        let message = format!(
            "`{name}` holds {} code objects that could be meant",
            candidates.len()
        );
        Err(Failure::new(name::AMBIGUOUS_CODE_OBJECT, message).with_help(help))
    }

    fn list(&self, file: &Contents, object: &Object) -> Result<(), Failure> {
        let progress = Progress::new(&self.reporter);
        let is_shown = files::is_stream(&self.output);
        let show_progress = |done, total| progress.set(done, total);
        let options = Options {
            kernel: self.kernel.as_deref(),
            addresses: self.addresses,
            bytes: self.bytes,
            color: is_shown && self.reporter.color.is_on(std::io::stdout().is_terminal()),
            keep_debug: self.keep_debug,
            keep_syntax: self.raw,
            threads: self
                .jobs
                .or_else(|| std::thread::available_parallelism().ok()),
            progress: Some(&show_progress),
            release: Some(&|| file.release()),
        };
        let listing = Listing::new(object, options).map_err(|it| self.source.blame(None, it))?;
        progress.clear();
        files::write_with(&self.output, |sink| listing.write(sink))?;
        for warning in listing.warnings() {
            self.reporter.show(Level::Warning, &warning.clone().into());
        }
        Ok(())
    }
}

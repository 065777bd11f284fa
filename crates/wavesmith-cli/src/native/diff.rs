//! `wavesmith diff`.

use std::io::IsTerminal;
use std::path::PathBuf;

use super::binary::FileFlags;
use super::either::{SourceFlags, TARGET_HELP};
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::{Format, Reporter, difference};

pub const EXAMPLES: &str = "\
Examples:
  wavesmith diff kernel.co kernel.s                       what an edit has changed
  wavesmith diff all.hipfb kernel.co --target gfx900      one code object of a bundle

The exit status is 1 if anything differs.";

#[derive(clap::Args)]
#[command(mut_arg("path", |it| it.index(1).value_name("OLD").help("Source, a code object, an offload bundle, or a host program or library")))]
#[command(mut_arg("target", |it| it.help(TARGET_HELP)))]
pub struct Flags {
    #[command(flatten)]
    file: FileFlags,
    /// The same, to compare with it; - is standard input for either
    #[arg(index = 2, value_name = "NEW")]
    new: PathBuf,
    /// Only this kernel or function; its symbol or its demangled name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Show this many unchanged instructions around each change
    #[arg(short = 'U', long, value_name = "N", default_value_t = 0)]
    context: usize,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    reporter: Reporter,
}

pub fn run(flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    if files::is_stream(&flags.file.path) && files::is_stream(&flags.new) {
        return Err(Failure::usage(
            "only one of the two versions can come from standard input",
        ));
    }
    let opened = [
        flags.file.open(reporter)?,
        flags.file.open_other(&flags.new, reporter)?,
    ];
    let load = |file| flags.source.load(file, flags.file.target, reporter);
    let loaded = [load(&opened[0])?, load(&opened[1])?];
    let (Some(old), Some(new)) = (loaded[0].code(), loaded[1].code()) else {
        return Ok(false);
    };
    let found = old.diff(new, flags.kernel.as_deref(), flags.context)?;
    opened.iter().for_each(|it| it.end_progress());
    files::print(&match reporter.format {
        Format::Json => difference::json(&found),
        Format::Text => difference::text(
            &found,
            reporter.color.is_on(std::io::stdout().is_terminal()),
        ),
    })?;
    Ok(found.is_empty())
}

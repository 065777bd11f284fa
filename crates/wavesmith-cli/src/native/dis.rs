//! `wavesmith dis`.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use wavesmith::pipeline::Code;
use wavesmith_asm::Level;
use wavesmith_disasm::{Listing, Options};
use wavesmith_text::name;

use super::binary::FileFlags;
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::{self, Reporter};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    file: FileFlags,
    /// The source to write; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Only this kernel and what it uses; its symbol or its demangled name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The input is bare instruction bytes for --target
    #[arg(long, requires = "target", conflicts_with_all = ["kernel", "bundle"])]
    raw: bool,
    /// Keep unused bits on their instruction, in a syntax that LLVM lacks, in place of .long
    #[arg(long)]
    editable: bool,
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
    files::refuse_overwriting([&*flags.file.path], [&*flags.output])?;
    let file = flags.file.open(reporter)?;
    let is_shown = files::is_stream(&flags.output);
    let options = Options {
        kernel: flags.kernel.as_deref(),
        addresses: flags.addresses,
        bytes: flags.bytes,
        color: is_shown && reporter.color.is_on(std::io::stdout().is_terminal()),
        editable: flags.editable,
        keep_debug: flags.keep_debug,
        threads: (flags.jobs).or_else(|| std::thread::available_parallelism().ok()),
        ..Options::default()
    };
    let write = |listing: &Listing| -> Result<(), Failure> {
        file.end_progress();
        files::write_source(&flags.output, |sink| listing.write(sink))?;
        for warning in listing.warnings() {
            reporter.show(Level::Warning, &warning.clone().into());
        }
        Ok(())
    };
    let (binary, kernel) = (file.binary(), options.kernel);
    crate::heap::prepare_for(binary.bytes);
    let result = match flags.file.target.filter(|_| flags.raw) {
        Some(target) => binary.disassemble_raw(target, options, write),
        None => binary.disassemble(options, write),
    };
    match (result, flags.file.target) {
        (Err(failure), Some(to)) if failure.name == name::NO_CODE_OBJECT => {
            let obstacles = reporter.porting(Code::Binary(&binary), &file.name, to, kernel);
            file.end_progress();
            reporter.show(Level::Error, &failure);
            report::show(&obstacles);
            Ok(false)
        }
        (result, _) => result.map(|()| true),
    }
}

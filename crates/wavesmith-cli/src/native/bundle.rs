//! `wavesmith bundle`.

use std::path::PathBuf;

use wavesmith::pipeline;

use crate::failure::Outcome;
use crate::files;
use crate::report::Reporter;

#[derive(clap::Args)]
pub struct Flags {
    /// Code objects, each for another target
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// The bundle to write; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Compress it with zstd
    #[arg(long)]
    compress: bool,
    #[command(flatten)]
    reporter: Reporter,
}

pub fn run(flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    files::refuse_overwriting(flags.inputs.iter().map(PathBuf::as_path), [&*flags.output])?;
    let contents = flags.inputs.iter().map(|path| files::read(path));
    let contents = contents.collect::<Result<Vec<_>, _>>()?;
    let named = flags.inputs.iter().zip(&contents);
    let named = named.map(|(path, bytes)| (files::input_name(path), &**bytes));
    let bundle = pipeline::bundle(named, flags.compress)?;
    files::write(&flags.output, &bundle).map(|()| true)
}

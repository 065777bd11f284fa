//! `wavesmith bundle`.

use std::path::PathBuf;

use wavesmith_object::Object;
use wavesmith_object::bundle::{self, Entry};

use crate::failure::{Failure, Outcome};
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
    #[command(flatten)]
    reporter: Reporter,
}

pub fn run(flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    files::refuse_overwriting(flags.inputs.iter().map(PathBuf::as_path), [&*flags.output])?;
    let mut members = Vec::new();
    for path in &flags.inputs {
        let bytes = files::read(path)?;
        let id = bundle::id_for(&Object::read(&bytes).map_err(|mut error| {
            error.message = format!("`{}`: {}", files::input_name(path), error.message);
            Failure::from(error)
        })?);
        members.push((id, bytes));
    }
    let entries = Vec::from_iter(members.iter().map(|(id, data)| Entry { id, data }));
    files::write(&flags.output, &bundle::write(&entries)?).map(|()| true)
}

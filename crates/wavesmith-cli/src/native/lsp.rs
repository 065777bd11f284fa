//! `wavesmith lsp`.

use std::io;

use crate::failure::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Flags {
    /// Changes nothing; some editors pass it
    #[arg(long)]
    stdio: bool,
    /// Changes nothing: the server ends with its input, and so with the editor
    #[arg(long = "clientProcessId", value_name = "N")]
    client_process_id: Option<u64>,
}

pub fn run() -> Outcome {
    let mut output = io::BufWriter::new(io::stdout().lock());
    let served = wavesmith_lsp::serve(Box::new(io::stdin()), &mut output);
    served.map_err(|error| Failure::unwritable("<stdout>".as_ref(), &error))
}

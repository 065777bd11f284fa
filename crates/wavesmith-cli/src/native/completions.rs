//! `wavesmith completions`.

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, ValueHint};
use clap_complete::aot::{Bash, Fish, Generator, Zsh, generate};
use wavesmith_isa::Processor;

use crate::failure::Outcome;
use crate::files;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

#[derive(clap::Args)]
pub struct Flags {
    /// The shell that will read the script
    shell: Shell,
}

/// Tells the shell what a value is, by the name that `--help` gives it.
fn with_hint(argument: Arg) -> Arg {
    let name = argument.get_value_names().and_then(<[_]>::first);
    match name.map(|it| it.as_str()) {
        _ if !argument.get_action().takes_values() => argument,
        Some("GPU") => {
            let names = Processor::all().iter().map(|it| it.name);
            argument.value_parser(PossibleValuesParser::new(names))
        }
        Some("DIR") => argument.value_hint(ValueHint::DirPath),
        Some("N" | "BYTES" | "NAME" | "NAME=VALUE" | "KIND") => {
            argument.value_hint(ValueHint::Other)
        }
        _ => argument,
    }
}

fn script(generator: impl Generator, mut command: Command) -> Outcome {
    let mut script = Vec::new();
    generate(generator, &mut command, "wavesmith", &mut script);
    files::write("-".as_ref(), &script).map(|()| true)
}

pub fn run(flags: Flags, command: Command) -> Outcome {
    let command = command.mut_subcommands(|it| it.mut_args(with_hint));
    match flags.shell {
        Shell::Bash => script(Bash, command),
        Shell::Zsh => script(Zsh, command),
        Shell::Fish => script(Fish, command),
    }
}

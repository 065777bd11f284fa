//! The `wavesmith` command.

fn main() -> std::process::ExitCode {
    wavesmith_cli::main()
}

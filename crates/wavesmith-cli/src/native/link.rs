//! `wavesmith link`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use wavesmith::pipeline::Linker;
use wavesmith_object::link::BuildId;

use crate::failure::Outcome;
use crate::linker::{self, LinkInput};
use crate::report::Reporter;

#[derive(clap::Args)]
pub struct Flags {
    /// Relocatable objects and archives of them; @FILE reads more arguments from FILE
    #[arg(required = true, value_name = "OBJECT")]
    inputs: Vec<PathBuf>,
    /// The code object to write; - is standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    linking: Linking,
    /// Take every member of the archives, not only those that are needed
    #[arg(long)]
    whole_archive: bool,
    /// Most bytes that a compressed section may hold
    #[arg(long, value_name = "BYTES", value_parser = super::size)]
    decompressed_size_limit: Option<u64>,
    #[command(flatten)]
    reporter: Reporter,
}

/// The flags that `as` has too.
#[derive(clap::Args)]
pub struct Linking {
    /// Threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Add a build ID: fast, md5, sha1, uuid or 0xHEX
    #[arg(long, value_name = "KIND", num_args = 0..=1, require_equals = true, default_missing_value = "sha1")]
    #[arg(value_parser = |kind: &str| linker::build_id(kind).map_err(|it| format!("expected {it}")))]
    build_id: Option<BuildId>,
    /// Refuse symbols that no input defines, instead of leaving them to the loader
    #[arg(long)]
    no_undefined: bool,
    /// Most bytes in a code object
    #[arg(long, value_name = "BYTES", value_parser = super::size)]
    output_size_limit: Option<u64>,
}

impl Linking {
    pub fn linker(&self) -> Linker {
        let mut linker = Linker {
            threads: self.jobs,
            ..Linker::default()
        };
        let options = &mut linker.options;
        options.build_id = self.build_id.clone().unwrap_or_default();
        options.no_undefined = self.no_undefined;
        options.max_size = self.output_size_limit.unwrap_or(options.max_size);
        linker
    }
}

pub fn run(flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    let mut linker = flags.linking.linker();
    linker.max_decompressed = flags
        .decompressed_size_limit
        .unwrap_or(linker.max_decompressed);
    let member = |path| LinkInput {
        is_whole: flags.whole_archive,
        ..LinkInput::file(path)
    };
    let members = Vec::from_iter(flags.inputs.into_iter().map(member));
    linker::run(&linker, &members, &flags.output, reporter)
}

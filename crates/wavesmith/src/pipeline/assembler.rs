//! The jobs that start from source: assembling, checking and fixing, alone or in a batch.

use std::num::NonZeroUsize;

use wavesmith_asm::{Assembled, Includes, Level, Options, Series, TextOutput};
use wavesmith_check::Report;
use wavesmith_check::fix::Fixed;
use wavesmith_check::source::Located;
use wavesmith_object::link::Input;
use wavesmith_object::{Error, Object};
use wavesmith_text::name;

use super::parallel::{self, Sharing};
use super::{Checks, Linker, link_errors};

pub struct Source<'a> {
    /// What diagnostics call it.
    pub name: &'a str,
    pub text: &'a [u8],
    pub includes: &'a mut dyn Includes,
}

/// Takes one source after another, and is faster on the lines that they have in common.
pub struct Assembler<'o> {
    options: &'o Options,
    series: Series<'o>,
}

pub struct Checked {
    /// It has no object if a finding is a fault.
    pub assembled: Assembled,
    pub report: Report<Located>,
}

impl<'o> Assembler<'o> {
    pub fn new(options: &'o Options) -> Assembler<'o> {
        let series = Series::new(options);
        Assembler { options, series }
    }

    pub fn assemble(&mut self, source: &mut Source) -> Assembled {
        (self.series).assemble(source.name, source.text, source.includes)
    }

    /// Also records which line each byte came from.
    pub fn assemble_with_map(&self, source: &mut Source) -> Assembled {
        let text = source.text;
        self.for_checker(source).assemble(text)
    }

    /// Assembles the source and, if that succeeds, runs the checker on it.
    pub fn check(&mut self, source: &mut Source, checks: &Checks) -> Checked {
        let (mut assembled, report) = self.for_checker(source).check(checks);
        if report.findings.iter().any(|it| it.finding.is_fault()) {
            assembled.object = None;
        }
        Checked { assembled, report }
    }

    /// Warns of the kernels that cannot be loaded or launched, in what the source assembled to.
    pub fn launch_warnings(&self, source: &mut Source, object: &Object) -> Vec<Located> {
        let checks = Checks {
            allow: self.options.allow.clone(),
            ..Checks::default()
        };
        self.for_checker(source).launch_warnings(object, &checks)
    }

    /// For an object that is to be linked alone. If that link would fail for want of a symbol, its
    /// errors join the diagnostics, each at its line, and there is no object.
    pub fn try_link(&self, source: &mut Source, assembled: &mut Assembled, linker: &Linker) {
        let Some(object) = (assembled.object.as_ref()).filter(|it| link_errors::lacks_symbols(it))
        else {
            return;
        };
        let Err(errors) = linker.link(&[Input::new(source.name, object)]) else {
            return;
        };
        let map = self.assemble_with_map(source).source_map;
        let located = errors
            .iter()
            .map(|it| link_errors::locate(it, object, &map));
        if let Some(located) = located.collect::<Option<Vec<_>>>() {
            assembled.diagnostics.extend(located);
            assembled.object = None;
        }
    }

    /// Puts the cures into a source that assembles. Diagnostics call the result `new_name`.
    pub fn fix(
        &self,
        source: &mut Source,
        new_name: &str,
        checks: &Checks,
    ) -> Result<Fixed, Error> {
        let mut source = self.for_checker(source);
        wavesmith_check::fix::fix(&mut source, new_name, checks).map_err(|faults| {
            let first = faults.iter().find(|it| it.level == Level::Error);
            let why = first.map_or("", |it| &it.message);
            let message = format!("with its cures in, the source no longer assembles: {why}");
            Error::new(name::UNFIXABLE, message)
                .with_help("without `--fix`, each finding says what to insert")
        })
    }

    fn for_checker<'s>(&'s self, source: &'s mut Source) -> wavesmith_check::source::Source<'s> {
        wavesmith_check::source::Source {
            name: source.name,
            text: source.text,
            options: self.options,
            includes: source.includes,
        }
    }
}

/// Runs `work` on each item, with one assembler for each thread. `deliver` gets the results in the
/// order of the items.
pub fn batch<'a, Item: Sync, Done: Send>(
    items: &'a [Item],
    options: &Options,
    threads: Option<NonZeroUsize>,
    work: impl Fn(&mut Assembler, &'a Item) -> Done + Sync,
    deliver: impl FnMut(Done) + Send,
) {
    let new_worker = || {
        let (mut assembler, work) = (Assembler::new(options), &work);
        move |item| work(&mut assembler, item)
    };
    // A listing or a text takes much memory while it waits for its turn to be printed.
    let sharing = match options.source_map || options.text != TextOutput::None {
        true => Sharing::InTurn,
        false => Sharing::Stretches,
    };
    parallel::for_each_with(items, threads, sharing, new_worker, deliver);
}

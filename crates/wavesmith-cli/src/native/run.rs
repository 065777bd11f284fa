//! `wavesmith run`.

use std::io::IsTerminal;
use std::path::Path;

use wavesmith::pipeline::array::{Array, Tolerance};
use wavesmith::pipeline::{self, Assembler, Job, Observer, Ran, Runnable, Source};
use wavesmith_run::{Launch, Variation};
use wavesmith_text::name;

use super::binary::OpenFile;
use super::run_flags::{Flags, Given, Spec, read_array};
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::report::{Color, Reporter};

pub const EXAMPLES: &str = "\
Examples:
  wavesmith run kernel.s --groups 4 --group-size 256 --arg random:f32:1000 random:f32:1000 zeros:f32:1000 u32:1000 --out-dir out
  wavesmith run kernel.co --groups 4 --group-size 256 --arg out/0.npy out/1.npy zeros:f32:1000 u32:1000 --expect 2=out/2.npy

A comment such as `// wavesmith: allow(lds-race)` allows a finding on its line.";

const VARIATIONS: [(Variation, &str); 2] = [
    (Variation::Order, "when the last wave runs first"),
    (
        Variation::Contents,
        "when unwritten registers, LDS and scratch memory are not zero",
    ),
];

/// The runs of one command, and what they have to report.
struct Session<'a> {
    flags: &'a Flags,
    given: &'a [Given],
    report: String,
    is_clean: bool,
}

pub fn run(mut flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    reporter.check_names(&flags.allow);
    if flags.reporter.color == Color::Auto && !std::io::stdout().is_terminal() {
        flags.reporter.color = Color::Never;
    }
    let given = flags.given()?;
    let mut session = Session {
        flags: &flags,
        given: &given,
        report: String::new(),
        is_clean: true,
    };
    let result = session.run_all();
    files::print(&session.report)?;
    result.map(|()| session.is_clean)
}

impl<'a> Session<'a> {
    fn arrays(&self) -> impl Iterator<Item = (usize, &'a Array)> + Clone + use<'a> {
        self.given
            .iter()
            .enumerate()
            .filter_map(|(index, it)| Some((index, it.array()?)))
    }

    fn expectation(&self, index: usize, path: &Path) -> Result<(&'a Array, Array), Failure> {
        let array = self.given.get(index).and_then(Given::array);
        let array = array.ok_or_else(|| {
            Failure::usage(format!(
                "`--expect` names argument {index}, which is not a buffer"
            ))
        })?;
        let expected = read_array(path)?;
        if expected.count() != array.count() {
            let message = format!(
                "`{}` has {} elements, and argument {index} has {}",
                path.display(),
                expected.count(),
                array.count()
            );
            return Err(Failure::new(name::BAD_ARRAY, message));
        }
        Ok((array, expected))
    }

    fn run_all(&mut self) -> Result<(), Failure> {
        let (flags, launch) = (self.flags, self.flags.launch());
        let expectations = flags
            .expect
            .iter()
            .map(|(index, path)| self.expectation(*index, path));
        let expectations = expectations.collect::<Result<Vec<_>, _>>()?;
        let file = flags.file.open(&flags.reporter)?;
        let Some(runnable) = self.load(&file, &launch)? else {
            return Ok(());
        };
        let Some(buffers) = self.run_and_report(&runnable, &file, &launch)? else {
            return Ok(());
        };
        for ((index, path), (array, expected)) in flags.expect.iter().zip(&expectations) {
            self.compare(
                *index,
                (array, &buffers[*index]),
                (expected, &expected.bytes),
                &path.to_string_lossy(),
            );
        }
        if let Some(path) = &flags.against {
            let file = flags.file.open_other(path, &flags.reporter)?;
            let kernel = flags.against_kernel.clone().or(launch.kernel.clone());
            let launch = Launch {
                kernel,
                ..launch.clone()
            };
            if let Some(other) = self.load(&file, &launch)?
                && let Some(theirs) = self.run_and_report(&other, &file, &launch)?
            {
                for (index, array) in self.arrays() {
                    self.compare(
                        index,
                        (array, &buffers[index]),
                        (array, &theirs[index]),
                        &file.name,
                    );
                }
            }
        }
        for (variation, when) in VARIATIONS.into_iter().filter(|_| flags.vary) {
            let launch = Launch {
                variation: Some(variation),
                sanitizes: false,
                ..launch.clone()
            };
            let ran = self.run_once(&runnable, &file, &launch)?;
            self.compare_variation(&buffers, ran, when);
        }
        flags
            .out_dir
            .as_deref()
            .map_or(Ok(()), |folder| self.write(folder, &buffers))
    }

    /// Gives nothing for source that does not assemble.
    fn load<'f>(
        &mut self,
        file: &'f OpenFile,
        launch: &Launch,
    ) -> Result<Option<Runnable<'f>>, Failure> {
        if pipeline::is_binary(&file.contents) {
            return Ok(Some(Runnable::of_binary(
                &file.binary(),
                launch.kernel.as_deref(),
            )?));
        }
        let flags = self.flags;
        let options = wavesmith_asm::Options {
            target: flags.file.target,
            allow: flags.allow.clone(),
            ..Default::default()
        };
        let settings = flags.language.assembler(&flags.limits, options)?;
        let source = &mut Source {
            name: &file.name,
            text: &file.contents,
            includes: &mut settings.includes(),
        };
        let mut assembled = Assembler::new(&settings.options).assemble_with_map(source);
        flags
            .reporter
            .diagnostics(&assembled.diagnostics, &mut self.report);
        self.is_clean &= !assembled.has_errors();
        Ok(Runnable::of_source(&mut assembled, &file.name))
    }

    fn run_once(
        &self,
        runnable: &Runnable,
        file: &OpenFile,
        launch: &Launch,
    ) -> Result<Ran, Failure> {
        file.count_progress_in("workgroups");
        Ok(runnable.run(&Job {
            launch,
            arguments: &Vec::from_iter(self.given.iter().map(Given::argument)),
            allow: &self.flags.allow,
            profiles: self.flags.profile,
            progress: &|done, total| file.progress(done, total),
        })?)
    }

    /// Gives nothing if the run does not end.
    fn run_and_report(
        &mut self,
        runnable: &Runnable,
        file: &OpenFile,
        launch: &Launch,
    ) -> Result<Option<Vec<Vec<u8>>>, Failure> {
        let ran = self.run_once(runnable, file, launch)?;
        self.is_clean &= ran.findings.is_empty();
        self.flags.reporter.run(&ran, &file.name, &mut self.report);
        Ok(ran.buffers)
    }

    fn tolerance(&self) -> Tolerance {
        Tolerance {
            relative: self.flags.rtol,
            absolute: self.flags.atol,
        }
    }

    fn compare(
        &mut self,
        index: usize,
        (array, bytes): (&Array, &[u8]),
        expected: (&Array, &[u8]),
        other: &str,
    ) {
        let reporter = &self.flags.reporter;
        match array.compare(bytes, expected.0, expected.1, self.tolerance()) {
            None => reporter.remark(
                &format!("argument {index} agrees with `{other}`"),
                &mut self.report,
            ),
            Some(mismatch) => {
                let failure = Failure::new(
                    name::MISMATCH,
                    format!("argument {index} differs from `{other}` {mismatch}"),
                );
                reporter.mismatch(&failure, index, &mismatch, &mut self.report);
                self.is_clean = false;
            }
        }
    }

    fn compare_variation(&mut self, usual: &[Vec<u8>], ran: Ran, when: &str) {
        let (reporter, before) = (&self.flags.reporter, self.report.len());
        if let Some(stop) = ran.findings.iter().find(|it| it.finding.is_fatal) {
            let message = format!(
                "the run stops {when}: {}",
                stop.as_error(&ran.kernel).message
            );
            reporter.failure(
                wavesmith_asm::Level::Error,
                &Failure::new(name::UNSTABLE_RESULT, message),
                &mut self.report,
            );
        }
        for ((index, array), varied) in self
            .arrays()
            .filter_map(|it| Some((it, ran.buffers.as_ref()?)))
        {
            if let Some(mismatch) =
                array.compare(&varied[index], array, &usual[index], self.tolerance())
            {
                let failure = Failure::new(
                    name::UNSTABLE_RESULT,
                    format!("{when}, argument {index} changes {mismatch}"),
                );
                reporter.mismatch(&failure, index, &mismatch, &mut self.report);
            }
        }
        self.is_clean &= self.report.len() == before;
    }

    fn write(&self, folder: &Path, buffers: &[Vec<u8>]) -> Result<(), Failure> {
        let flags = self.flags;
        let paths = Vec::from_iter(self.arrays().map(|it| folder.join(format!("{}.npy", it.0))));
        let read = flags.arguments.iter().filter_map(|it| match it {
            Spec::File(path) => Some(path),
            _ => None,
        });
        let read = read
            .chain(flags.expect.iter().map(|it| &it.1))
            .chain([&flags.file.path]);
        files::refuse_overwriting(read.map(|it| &**it), paths.iter().map(|it| &**it))?;
        std::fs::create_dir_all(folder).map_err(|it| Failure::unwritable(folder, &it))?;
        let mut outputs = self.arrays().zip(&paths);
        outputs.try_for_each(|((index, array), path)| {
            files::write(path, &array.to_npy(&buffers[index]))
        })
    }
}

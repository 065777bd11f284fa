//! `wavesmith run`.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use wavesmith::pipeline::array::{Array, Tolerance};
use wavesmith::pipeline::{self, Assembler, Job, Looking, Observer, Ran, Runnable, Seen, Source};
use wavesmith_run::Launch;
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
  wavesmith run kernel.s --groups 4 --group-size 256 --arg out/0.npy out/1.npy zeros:f32:1000 u32:1000 --trace --wave 3:1 --lane 0,1

A comment such as `// wavesmith: allow(lds-race)` allows a finding on its line.";

/// A trace is written in pieces of about this many bytes, since it can be very long.
const PIECE: usize = 1 << 16;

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
        let ran = self.run_and_look(&runnable, &file, &launch)?;
        let Some(buffers) = self.report(ran, &file) else {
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
                && let ran = self.with_job(&file, &launch, None, |job| other.run(job))?
                && let Some(theirs) = self.report(ran, &file)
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
        if flags.vary {
            self.vary(&runnable, &file, &launch, &buffers)?;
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

    fn with_job<T>(
        &self,
        file: &OpenFile,
        launch: &Launch,
        looking: Option<&Looking>,
        work: impl FnOnce(&Job) -> T,
    ) -> T {
        file.count_progress_in("workgroups");
        work(&Job {
            launch,
            arguments: &Vec::from_iter(self.given.iter().map(Given::argument)),
            allow: &self.flags.allow,
            looking,
            progress: &|done, total| file.progress(done, total),
        })
    }

    /// Prints what `--print` and `--trace` ask for as the run goes.
    fn run_and_look(
        &mut self,
        runnable: &Runnable,
        file: &OpenFile,
        launch: &Launch,
    ) -> Result<Ran, Failure> {
        let flags = self.flags;
        if !flags.trace && flags.print.is_empty() {
            return Ok(self.with_job(file, launch, None, |job| runnable.run(job))?);
        }
        file.end_progress();
        let (group, wave) = flags.wave.unwrap_or_default();
        let unseen = Vec::from_iter(flags.print.iter().map(Some));
        let state = Mutex::new((std::mem::take(&mut self.report), unseen, Ok(())));
        let report = |seen: Seen| {
            let (text, unseen, written) =
                &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            seen.probe.inspect(|&index| unseen[index] = None);
            let probe = seen.probe.map(|index| &flags.print[index]);
            flags
                .reporter
                .seen(&seen, probe, (wave, &flags.lane), &file.name, text);
            if text.len() >= PIECE {
                let piece = std::mem::take(text);
                if written.is_ok() {
                    *written = files::print(&piece);
                }
            }
        };
        let looking = Looking {
            group,
            wave,
            traces: flags.trace,
            probes: &flags.print,
            report: &report,
        };
        let ran = self.with_job(file, launch, Some(&looking), |job| runnable.run(job));
        let (text, unseen, written) = state.into_inner().unwrap_or_else(PoisonError::into_inner);
        self.report = text;
        let ran = written.and(ran.map_err(Failure::from))?;
        for probe in unseen.into_iter().flatten() {
            let remark = format!("wave {wave} never came to `{}`", probe.place);
            flags.reporter.remark(&remark, &mut self.report);
        }
        Ok(ran)
    }

    /// Gives the buffers, unless the run did not end.
    fn report(&mut self, ran: Ran, file: &OpenFile) -> Option<Vec<Vec<u8>>> {
        self.is_clean &= ran.findings.is_empty();
        self.flags.reporter.run(&ran, &file.name, &mut self.report);
        ran.buffers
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

    fn vary(
        &mut self,
        runnable: &Runnable,
        file: &OpenFile,
        launch: &Launch,
        usual: &[Vec<u8>],
    ) -> Result<(), Failure> {
        let compare = |index: usize, varied: &[u8]| {
            let array = self.given[index].array()?;
            array.compare(varied, array, &usual[index], self.tolerance())
        };
        for found in self.with_job(file, launch, None, |job| runnable.vary(job, compare))? {
            let (reporter, failure) = (&self.flags.reporter, &found.error.into());
            match found.mismatch {
                Some((index, it)) => reporter.mismatch(failure, index, &it, &mut self.report),
                None => reporter.failure(wavesmith_asm::Level::Error, failure, &mut self.report),
            }
            self.is_clean = false;
        }
        Ok(())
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

//! `wavesmith as`.

use std::collections::{BTreeSet, HashMap};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::ProgressBar;
use wavesmith::pipeline::{self, Assembler, Linker, parallel};
use wavesmith_asm::Level;
use wavesmith_object::Object;
use wavesmith_object::link::Input;
use wavesmith_text::name;

use super::assemble_flags::Flags;
use super::listing;
use crate::assembler::{FileAssembler, Transcript};
use crate::failure::{Failure, Outcome};
use crate::files::{self, dependencies::Rule};
use crate::linker::{self, LinkInput};
use crate::report::{self, Format, Reporter};

/// An output may be another source's include, so it waits in memory until every source has been read.
/// In a batch of up to this many sources, every output waits.
const SMALL_BATCH: usize = 64;
/// To save memory, a larger batch holds back only outputs that replace a file, and only this much.
const MOST_DEFERRED_BYTES: usize = 64 << 20;

struct Job<'a> {
    input: &'a Path,
    output: PathBuf,
}

/// What a job leaves.
#[derive(Default)]
struct Built {
    succeeded: bool,
    /// Kept only where it has yet to be linked with the others.
    object: Option<Object<'static>>,
    /// The output, if it has yet to be written.
    deferred: Option<Vec<u8>>,
    /// The files that it included, even if it failed.
    included: Vec<String>,
}

struct Batch<'a> {
    flags: &'a Flags,
    assembler: FileAssembler,
    linker: Linker,
    /// All inputs are linked into one output.
    joined: bool,
    deferred_bytes: AtomicUsize,
}

pub fn run(flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    let joined = flags.inputs.len() > 1 && flags.output.is_some();
    let links_each = !(joined || flags.no_link || flags.expand || flags.raw);
    let batch = Batch {
        assembler: FileAssembler {
            linker: links_each.then(|| flags.linking.linker()),
            ..flags.assembler()?
        },
        linker: flags.linking.linker(),
        joined,
        deferred_bytes: 0.into(),
        flags: &flags,
    };
    let jobs = batch.plan()?;
    let (mut built, shown) = batch.run_all(&jobs);
    if jobs.len() > 1 && !batch.joined {
        let included = built.iter().flat_map(|it| &it.included);
        let included = BTreeSet::from_iter(included.map(Path::new));
        let outputs = jobs.iter().map(|job| &*job.output);
        if let Err(failure) = files::refuse_overwriting(included, outputs) {
            reporter.show(Level::Error, &failure);
            return Ok(false);
        }
        batch.write_deferred(&jobs, &mut built);
    }
    shown?;
    let mut succeeded = built.iter().all(|it| it.succeeded);
    if batch.joined {
        let member = |(job, built): (&Job, &mut Built)| LinkInput {
            assembled: built.object.take(),
            ..LinkInput::file(job.input.into())
        };
        let members = Vec::from_iter(jobs.iter().zip(&mut built).map(member));
        succeeded = succeeded && linker::run(&batch.linker, &members, &jobs[0].output, reporter)?;
        if !succeeded {
            return Ok(false);
        }
    }
    let mut rules: Vec<Rule> = Vec::new();
    for (job, built) in jobs.iter().zip(&built).filter(|it| it.1.succeeded) {
        let read = [job.input]
            .into_iter()
            .chain(built.included.iter().map(Path::new));
        match rules.last_mut() {
            Some(rule) if batch.joined => rule.inputs.extend(read),
            _ => rules.push(Rule {
                output: &job.output,
                inputs: read.collect(),
            }),
        }
    }
    write_dependencies(&flags, &rules)?;
    Ok(succeeded)
}

fn write_dependencies(flags: &Flags, rules: &[Rule]) -> Result<(), Failure> {
    let used = rules
        .iter()
        .flat_map(|it| it.inputs.iter().chain([&it.output]));
    match &flags.depfile {
        Some(path) if !rules.is_empty() => {
            files::refuse_overwriting(used.copied(), [&**path])?;
            files::write(path, &Vec::from_iter(rules.iter().flat_map(Rule::text)))
        }
        None if flags.depfiles => {
            let paths = Vec::from_iter(rules.iter().map(|it| it.output.with_added_extension("d")));
            files::refuse_overwriting(used.copied(), paths.iter().map(PathBuf::as_path))?;
            (paths.iter().zip(rules)).try_for_each(|(path, it)| files::write(path, &it.text()))
        }
        _ => Ok(()),
    }
}

impl<'a> Batch<'a> {
    /// Gives each input its output, and refuses a plan that would lose a file.
    fn plan(&self) -> Result<Vec<Job<'a>>, Failure> {
        let flags = self.flags;
        if self.joined && (flags.no_link || flags.expand || flags.raw) {
            return Err(Failure::usage(
                "with `-c`, `-E` or `--raw`, `-o` takes a single source; see `--out-dir`",
            ));
        }
        let unplaced = flags.output.is_none() && flags.out_dir.is_none();
        if flags.inputs.len() > 1 && unplaced && !flags.no_link && !flags.expand && !flags.raw {
            let help =
                "`-o FILE` links them into one code object; `--out-dir DIR` gives each its own";
            return Err(Failure::usage("several sources need a place to go").with_help(help));
        }
        let jobs = flags.inputs.iter().map(|input| {
            let output = self.output(input)?;
            Ok(Job { input, output })
        });
        let jobs = jobs.collect::<Result<Vec<_>, Failure>>()?;
        let mut claimed = HashMap::new();
        for job in jobs.iter().filter(|_| !self.joined && !flags.expand) {
            if let Some(other) = claimed.insert(&job.output, job.input) {
                let [first, second, output] = [other, job.input, &job.output].map(Path::display);
                return Err(Failure::usage(format!(
                    "`{first}` and `{second}` would both be written to `{output}`"
                )));
            }
        }
        let outputs = jobs
            .iter()
            .map(|job| &*job.output)
            .chain(flags.depfile.as_deref());
        files::refuse_overwriting(jobs.iter().map(|job| job.input), outputs)?;
        if let Some(directory) = &flags.out_dir {
            std::fs::create_dir_all(directory)
                .map_err(|error| Failure::unwritable(directory, &error))?;
        }
        if let Some(depfile) = &flags.depfile
            && let Some(job) = jobs
                .iter()
                .find(|it| files::is_same_output(&it.output, depfile))
        {
            let output = job.output.display();
            return Err(Failure::usage(format!(
                "the output and the dependency file would both be written to `{output}`"
            )));
        }
        Ok(jobs)
    }

    fn output(&self, input: &Path) -> Result<PathBuf, Failure> {
        let flags = self.flags;
        let extension = match () {
            _ if flags.raw => "bin",
            _ if flags.no_link => "o",
            _ => "co",
        };
        let name = files::output_name(input, extension);
        let output = match (&flags.output, &flags.out_dir) {
            (Some(output), _) => output.clone(),
            (_, None) if flags.expand => "-".into(),
            _ if !files::is_stream(input) => flags.out_dir.clone().unwrap_or_default().join(name),
            (_, None) if !std::io::stdout().is_terminal() => "-".into(),
            _ => {
                return Err(Failure::usage(
                    "standard input has no name to give its output; pass `-o FILE`",
                ));
            }
        };
        if files::is_stream(&output) && (flags.listing || flags.depfiles && flags.depfile.is_none())
        {
            return Err(Failure::usage(
                "`--listing` and `-MD` need the output to be a file; pass `-o FILE`",
            ));
        }
        Ok(output)
    }

    /// Also says whether all that the jobs print could be shown.
    fn run_all(&self, jobs: &[Job]) -> (Vec<Built>, Result<(), Failure>) {
        let reporter = &self.flags.reporter;
        let watched = jobs.len() > 1 && reporter.format == Format::Text && report::is_interactive();
        let bar = watched.then(|| ProgressBar::new(jobs.len() as u64));
        let work = |assembler: &mut Assembler, job| {
            let (mut built, mut transcript) = (Built::default(), Transcript::default());
            let result = self.run_one(assembler, job, &mut built, &mut transcript);
            for failure in result.err().iter().flatten() {
                reporter.failure(Level::Error, failure, &mut transcript.stderr);
            }
            bar.iter().for_each(|bar| bar.inc(1));
            (built, transcript)
        };
        let (mut all, mut shown) = (Vec::with_capacity(jobs.len()), Ok(()));
        let (options, threads) = (&self.assembler.options, self.linker.threads);
        pipeline::batch(jobs, options, threads, work, |(built, transcript)| {
            all.push(built);
            let silent = transcript.stdout.is_empty() && transcript.stderr.is_empty();
            let result = match &bar {
                Some(bar) if !silent => bar.suspend(|| transcript.show()),
                _ => transcript.show(),
            };
            if result.is_err() {
                shown = result;
            }
        });
        bar.iter().for_each(ProgressBar::finish_and_clear);
        (all, shown)
    }

    fn defers(&self, output: &Path) -> bool {
        let has_room = self.deferred_bytes.load(Ordering::Relaxed) < MOST_DEFERRED_BYTES;
        match self.flags.inputs.len() {
            1 => false,
            ..=SMALL_BATCH => true,
            _ => has_room && output.exists(),
        }
    }

    fn write_deferred(&self, jobs: &[Job], built: &mut [Built]) {
        let take = |(index, it): (usize, &mut Built)| Some((index, it.deferred.take()?));
        let deferred = Vec::from_iter(built.iter_mut().enumerate().filter_map(take));
        let write = |(index, bytes): &(usize, Vec<u8>)| {
            files::write(&jobs[*index].output, bytes).map_err(|failure| (*index, failure))
        };
        let written = parallel::try_map(&deferred, self.linker.threads, write);
        for (index, failure) in written.err().into_iter().flatten() {
            self.flags.reporter.show(Level::Error, &failure);
            built[index].succeeded = false;
        }
    }

    /// Errors in the source go to `transcript`, and any others are returned.
    fn run_one(
        &self,
        assembler: &mut Assembler,
        job: &Job,
        built: &mut Built,
        transcript: &mut Transcript,
    ) -> Result<(), Vec<Failure>> {
        let (flags, output, one) = (self.flags, &*job.output, |failure| vec![failure]);
        let mut assembled = self
            .assembler
            .run(assembler, job.input, &flags.reporter, transcript)
            .map_err(one)?;
        built.included = std::mem::take(&mut assembled.files_read);
        let included = || built.included.iter().map(Path::new);
        files::refuse_overwriting(included(), [output]).map_err(one)?;
        if files::is_stream(output) {
            // What `.print` says must not get into the output.
            transcript.stderr += &String::from_utf8_lossy(&std::mem::take(&mut transcript.stdout));
            transcript.stdout.append(&mut assembled.text);
        }
        let Some(object) = assembled.object else {
            return Ok(());
        };
        let wants_rule = flags.depfiles || flags.depfile.is_some();
        if wants_rule && !flags.allow.iter().any(|it| it == name::UNPORTABLE_PATH) {
            let inputs = [job.input].into_iter().chain(included()).collect();
            Rule { output, inputs }.check().map_err(one)?;
        }
        let name = &*files::input_name(job.input);
        if flags.listing {
            transcript
                .stdout
                .extend(listing::render(name, &assembled.source_map, &object).bytes());
        }
        let (inputs, defers) = ([Input::new(name, &object)], self.defers(output));
        if flags.expand {
            files::write_source(output, |sink| sink.write_all(&assembled.text)).map_err(one)?;
        } else if flags.raw {
            let code =
                pipeline::raw_code(&object).map_err(|it| one(Failure::in_file(job.input, it)))?;
            match defers {
                true => built.deferred = Some(code.into()),
                false => files::write(output, code).map_err(one)?,
            }
        } else if flags.no_link && defers {
            built.deferred = Some(object.write());
        } else if flags.no_link {
            files::write(output, &object.write()).map_err(one)?;
        } else if !self.joined && defers {
            built.deferred = Some(self.linker.link(&inputs).map_err(linker::failures)?);
        } else if !self.joined {
            linker::write(&self.linker, &inputs, output)?;
        }
        let held = built.deferred.as_ref().map_or(0, Vec::len);
        self.deferred_bytes.fetch_add(held, Ordering::Relaxed);
        built.object = self.joined.then_some(object);
        built.succeeded = true;
        Ok(())
    }
}

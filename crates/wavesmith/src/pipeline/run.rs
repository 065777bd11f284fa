//! Running a kernel from source or from a binary file, and placing what the run finds.

use std::borrow::Cow;

use wavesmith_asm::{Assembled, Diagnostic, Position, SourceMap};
use wavesmith_check::{Basis, Cause, Finding, Place};
use wavesmith_object::{Error, Object};
use wavesmith_program::{Program, Site};
use wavesmith_run::{Argument, Launch, Sight, Variation, Watch};
use wavesmith_text::name;

use super::array::Mismatch;
use super::{Binary, Looking, Seen};

const VARIATIONS: [(Variation, &str); 2] = [
    (Variation::Order, "when the last wave runs first"),
    (
        Variation::Contents,
        "when unwritten registers, LDS and scratch memory are not zero",
    ),
];

/// The code object that has the kernel.
pub enum Runnable<'a> {
    /// With the name of its source.
    Assembled(Box<(Object<'static>, SourceMap)>, &'a str),
    /// With the limit on what it may decompress to.
    Stored(Cow<'a, [u8]>, u64),
}

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub launch: &'a Launch,
    pub arguments: &'a [Argument<'a>],
    /// The names of findings to pass over. One that ends the run is always reported.
    pub allow: &'a [String],
    pub looking: Option<&'a Looking<'a>>,
    pub progress: &'a (dyn Fn(u64, u64) + Sync),
}

pub struct Ran {
    pub kernel: String,
    /// One for each argument. Absent if the run did not end.
    pub buffers: Option<Vec<Vec<u8>>>,
    pub findings: Vec<RunFinding>,
    pub instructions: u64,
    /// Each instruction that ran, if the launch asks for that.
    pub profile: Vec<Executed>,
}

pub struct Executed {
    pub spot: Spot,
    pub count: u64,
    /// The cycles that bank conflicts added, if it uses LDS in phases that are known.
    pub conflicts: Option<u64>,
}

/// What a variation changes.
pub struct Instability {
    pub error: Error,
    /// The argument and its differences, unless the run stopped.
    pub mismatch: Option<(usize, Mismatch)>,
}

/// An instruction, by its address and where known by its line.
pub struct Spot {
    pub address: u64,
    pub instruction: Option<String>,
    pub position: Option<Position>,
}

pub struct RunFinding {
    /// Its message ends with the workgroup, the wave and the lane.
    pub finding: wavesmith_run::Finding,
    pub spot: Spot,
    pub earlier: Option<Spot>,
    /// Present for source.
    pub diagnostic: Option<Diagnostic>,
}

impl<'a> Runnable<'a> {
    /// Takes the object, if there is one, and leaves the diagnostics.
    pub fn of_source(assembled: &mut Assembled, name: &'a str) -> Option<Runnable<'a>> {
        let parts = (
            assembled.object.take()?,
            std::mem::take(&mut assembled.source_map),
        );
        Some(Runnable::Assembled(Box::new(parts), name))
    }

    /// Of several code objects, takes the one that has `kernel`.
    pub fn of_binary(binary: &Binary<'a>, kernel: Option<&str>) -> Result<Runnable<'a>, Error> {
        let mut fitting = Vec::new();
        binary.walk(|found| {
            let object = binary.object(&found)?;
            let is_named = |it: &wavesmith_program::Routine| {
                kernel.is_none_or(|name| name.as_bytes() == it.name)
            };
            if found.entry.is_none() || Program::new(&object, None).routines.iter().any(is_named) {
                fitting.push(binary.keep(found.bytes));
            }
            match fitting.len() {
                ..2 => Ok(()),
                _ => Err(Error::new(
                    name::AMBIGUOUS_CODE_OBJECT,
                    format!(
                        "{} holds several code objects that could be meant",
                        binary.subject()
                    ),
                )
                .with_help("name the kernel, the GPU or the bundle")),
            }
        })?;
        let missing = || {
            Error::new(
                name::UNKNOWN_KERNEL,
                format!("{} has no such kernel", binary.subject()),
            )
        };
        Ok(Runnable::Stored(
            fitting.pop().ok_or_else(missing)?,
            binary.max_decompressed,
        ))
    }

    pub fn run(&self, job: &Job) -> Result<Ran, Error> {
        let read;
        let (program, file) = match self {
            Runnable::Assembled(parts, file) => {
                (Program::new(&parts.0, Some(&parts.1)), Some(*file))
            }
            Runnable::Stored(bytes, limit) => {
                read = Object::read_with_limit(bytes, *limit)?;
                (Program::new(&read, None), None)
            }
        };
        let target = wavesmith_run::target_of(&program, job.launch)?;
        let place = |site| {
            let mut place = Place::new(site);
            place.decode(&program, &target);
            place
        };
        let spot = |site: Site| Spot {
            address: program
                .object
                .section(site.section)
                .address
                .wrapping_add(site.offset),
            instruction: place(site).instruction,
            position: program.statement_at(site).map(|it| it.position),
        };
        let report = |sight: Sight| {
            let seen = Seen {
                spot: spot(sight.site),
                group: sight.group,
                probe: sight.probe,
                readings: sight.readings,
            };
            job.looking.inspect(|it| (it.report)(seen));
        };
        let watch = job.looking.map(|looking| {
            let probes = looking.probes.iter();
            let probes = probes.map(|it| Ok((it.sites(&program, file)?, &it.registers[..])));
            Ok(Watch {
                group: looking.group,
                wave: looking.wave,
                traces: looking.traces,
                probes: probes.collect::<Result<_, Error>>()?,
                report: &report,
            })
        });
        let watch: Option<Watch> = watch.map_or(Ok(None), |it: Result<_, Error>| it.map(Some))?;
        let outcome = wavesmith_run::run_watching(
            &program,
            job.launch,
            job.arguments,
            watch.as_ref(),
            job.progress,
        )?;
        let is_allowed = |finding: &wavesmith_run::Finding| {
            let by_comment =
                |it| wavesmith_check::source::allowances(&it).any(|name| name == finding.name);
            job.allow.iter().any(|it| it == finding.name)
                || program.statement_at(finding.place).is_some_and(by_comment)
        };
        let findings = outcome
            .findings
            .into_iter()
            .filter(|it| it.is_fatal || !is_allowed(it));
        let findings = findings.map(|mut finding| {
            let ([x, y, z], lane) = (finding.group, finding.lane.map(|it| format!(", lane {it}")));
            finding.message += &format!(
                " (workgroup {x},{y},{z}, wave {}{})",
                finding.wave,
                lane.unwrap_or_default()
            );
            RunFinding {
                spot: spot(finding.place),
                earlier: finding.earlier.as_ref().map(|it| spot(it.place)),
                diagnostic: file.map(|file| in_source(&finding, place, &program, file)),
                finding,
            }
        });
        let counts = outcome.counts.iter().filter(|_| job.launch.profiles);
        let profile = counts.map(|(&site, &count)| Executed {
            spot: spot(site),
            count,
            conflicts: outcome.conflicts.get(&site).copied(),
        });
        Ok(Ran {
            findings: findings.collect(),
            instructions: outcome.counts.values().sum(),
            profile: profile.collect(),
            kernel: outcome.kernel,
            buffers: outcome.buffers,
        })
    }

    /// Runs the job again in each variation. `compare` gets an argument's number and what it holds then.
    pub fn vary(
        &self,
        job: &Job,
        compare: impl Fn(usize, &[u8]) -> Option<Mismatch>,
    ) -> Result<Vec<Instability>, Error> {
        let mut found = Vec::new();
        for (variation, when) in VARIATIONS {
            let launch = &Launch {
                variation: Some(variation),
                sanitizes: false,
                profiles: false,
                ..job.launch.clone()
            };
            let ran = self.run(&Job {
                launch,
                looking: None,
                ..*job
            })?;
            let mut add = |message: String, mismatch| {
                let error = Error::new(name::UNSTABLE_RESULT, message);
                found.push(Instability { error, mismatch });
            };
            if let Some(stop) = ran.findings.iter().find(|it| it.finding.is_fatal) {
                let why = stop.as_error(&ran.kernel).message;
                add(format!("the run stops {when}: {why}"), None);
            }
            for (index, bytes) in ran.buffers.iter().flatten().enumerate() {
                if let Some(mismatch) = compare(index, bytes) {
                    let message = format!("{when}, argument {index} changes {mismatch}");
                    add(message, Some((index, mismatch)));
                }
            }
        }
        Ok(found)
    }
}

/// It is shown as the checker's findings are.
fn in_source(
    finding: &wavesmith_run::Finding,
    place: impl Fn(Site) -> Place,
    program: &Program,
    file: &str,
) -> Diagnostic {
    let cause = finding.earlier.as_ref().map(|it| Cause {
        place: place(it.place),
        message: it.message.clone(),
        distance: None,
    });
    let fault = Finding {
        name: finding.name,
        routine: String::new(),
        place: place(finding.place),
        message: finding.message.clone(),
        help: help(finding.name),
        cause,
        cure: None,
        basis: Basis::Documented,
    };
    wavesmith_check::source::locate(fault, program, file).diagnostic
}

fn help(finding: &str) -> Option<String> {
    let advice =
        "`--lds BYTES` adds LDS that a launch gives; if the access is meant, `--allow outside-lds`";
    (finding == name::OUTSIDE_LDS).then(|| advice.into())
}

impl std::fmt::Display for Spot {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let text = self
            .instruction
            .as_deref()
            .unwrap_or("an unknown instruction");
        write!(f, "`{text}` at {:#x}", self.address)
    }
}

impl RunFinding {
    /// For a binary file, which has no lines to show.
    pub fn as_error(&self, kernel: &str) -> Error {
        let mut message = format!(
            "`{}`, {}: {}",
            kernel.escape_debug(),
            self.spot,
            self.finding.message
        );
        let earlier = self.earlier.as_ref().zip(self.finding.earlier.as_ref());
        message.extend(earlier.map(|(spot, it)| format!("; {spot}: {}", it.message)));
        Error {
            help: help(self.finding.name),
            ..Error::new(self.finding.name, message)
        }
    }
}

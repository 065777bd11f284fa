//! Runs the workgroups of a launch on several threads, with the results of running them in order.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use wavesmith_object::Error;
use wavesmith_program::{Program, Site};

use crate::arguments::{self, Argument, Laid};
use crate::finding::{Earlier, Finding};
use crate::group::Group;
use crate::image::Image;
use crate::kernel::Kernel;
use crate::launch::{Budget, Launch};
use crate::memory::FIRST_BUFFER;
use crate::watch::{Watch, Watcher};

pub struct Outcome {
    pub kernel: String,
    /// What each argument holds afterwards, if it is a buffer. Absent if a finding is fatal.
    pub buffers: Option<Vec<Vec<u8>>>,
    /// The first of each kind at each instruction, by the order of the workgroups.
    pub findings: Vec<Finding>,
    /// How many times a wave ran each instruction.
    pub counts: BTreeMap<Site, u64>,
    /// In a profile, the cycles that bank conflicts added to those whose phases are known.
    pub conflicts: BTreeMap<Site, u64>,
}

/// What the workgroups of a run share.
pub(crate) struct Dispatch<'a> {
    pub launch: &'a Launch,
    pub kernel: &'a Kernel,
    pub image: &'a Image,
    pub laid: &'a Laid,
    pub waves: u32,
    pub watcher: Option<&'a Watcher<'a>>,
    /// No workgroup from this one on needs to run.
    end: AtomicU64,
    state: Mutex<State>,
    has_ended: Condvar,
}

/// A finding, after the number of its workgroup and its place among that one's.
type Ranked = ((u64, usize), Finding<u64>);

#[derive(Default)]
struct State {
    next: u64,
    running: BTreeSet<u64>,
    /// By name, address and whether they are fatal.
    findings: BTreeMap<(&'static str, u64, bool), Ranked>,
    counts: BTreeMap<u64, u64>,
    conflicts: BTreeMap<u64, u64>,
}

/// Ends a workgroup's turn when dropped, so that not even a panic leaves other threads waiting.
struct Turn<'d, 'a>(&'d Dispatch<'a>, u64);

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        self.0.state().running.remove(&self.1);
        self.0.has_ended.notify_all();
    }
}

impl Dispatch<'_> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether an earlier workgroup has stopped the run.
    pub fn is_abandoned(&self, number: u64) -> bool {
        number >= self.end.load(Relaxed)
    }

    /// Returns when every earlier workgroup has ended. An atomic waits for this, so that what it
    /// gives does not depend on the threads.
    pub fn await_earlier(&self, number: u64) {
        let is_behind = |state: &mut State| state.running.first() != Some(&number);
        drop(self.has_ended.wait_while(self.state(), is_behind));
    }

    fn take(&self) -> Option<Turn<'_, '_>> {
        let mut state = self.state();
        let number = Some(state.next).filter(|&it| !self.is_abandoned(it))?;
        state.next += 1;
        state.running.insert(number);
        Some(Turn(self, number))
    }

    fn work(&self, id_of: &dyn Fn(u64) -> [u32; 3], progress: &dyn Fn(u64)) {
        let mut group = Group::new(self);
        while let Some(Turn(_, number)) = &self.take() {
            for (index, finding) in group.run(*number, id_of(*number)).into_iter().enumerate() {
                if finding.is_fatal {
                    self.end.fetch_min(number + 1, Relaxed);
                }
                let (mut state, key) = (
                    self.state(),
                    (finding.name, finding.place, finding.is_fatal),
                );
                if state.findings.get(&key).is_none_or(|it| it.0.0 > *number) {
                    state.findings.insert(key, ((*number, index), finding));
                }
            }
            progress(number + 1);
        }
        let mut state = self.state();
        for (address, count, conflicts) in group.counts() {
            *state.counts.entry(address).or_default() += count;
            if let Some(cycles) = conflicts {
                *state.conflicts.entry(address).or_default() += cycles;
            }
        }
    }
}

/// `progress` gets the number of a workgroup that has ended, from 1, and how many there are.
pub fn run(
    program: &Program,
    launch: &Launch,
    arguments: &[Argument],
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Outcome, Error> {
    run_watching(program, launch, arguments, None, progress)
}

pub fn run_watching(
    program: &Program,
    launch: &Launch,
    arguments: &[Argument],
    watch: Option<&Watch>,
    progress: &(dyn Fn(u64, u64) + Sync),
) -> Result<Outcome, Error> {
    let budget = &mut Budget {
        left: launch.memory_limit,
    };
    let image = Image::load(program.object, budget)?;
    let kernel = Kernel::find(program, &image, launch.kernel.as_deref())?;
    let waves = kernel.waves_in(launch)?;
    let laid = arguments::lay_out(&kernel, &image, launch, arguments, budget)?;
    let scratch = kernel.scratch * u64::from(waves * kernel.target.lanes());
    budget.take(scratch, "a workgroup's scratch memory")?;
    let watcher = watch.map(|it| Watcher::new(it, launch, &kernel, &image));
    let watcher = watcher.transpose()?;

    let chosen = Vec::from_iter(BTreeSet::from_iter(
        launch.only_groups.iter().map(|&[x, y, z]| [z, y, x]),
    ));
    let [width, height, depth] = launch.groups.map(u64::from);
    let total = if chosen.is_empty() {
        width * height * depth
    } else {
        chosen.len() as u64
    };
    let id_of = |number: u64| match chosen.get(number as usize) {
        Some(&[z, y, x]) => [x, y, z],
        None => [
            number % width,
            number / width % height,
            number / width / height,
        ]
        .map(|it| it as u32),
    };
    let cores = launch
        .threads
        .or_else(|| std::thread::available_parallelism().ok());
    let helpers = (cores.map_or(1, NonZeroUsize::get) as u64).min(total) - 1;
    let dispatch = Dispatch {
        launch,
        kernel: &kernel,
        image: &image,
        laid: &laid,
        waves,
        watcher: watcher.as_ref(),
        end: total.into(),
        state: Mutex::default(),
        has_ended: Condvar::new(),
    };
    let work = || dispatch.work(&id_of, &|done| progress(done, total));
    std::thread::scope(|scope| {
        for _ in 0..helpers.min(budget.left / scratch.max(1)) {
            // Where the system has no more threads, the others do the work.
            if std::thread::Builder::new()
                .spawn_scoped(scope, work)
                .is_err()
            {
                break;
            }
        }
        work();
    });

    let State {
        findings,
        counts,
        conflicts,
        ..
    } = std::mem::take(&mut *dispatch.state());
    let mut findings = Vec::from_iter(
        findings
            .into_values()
            .filter(|it| !dispatch.is_abandoned(it.0.0)),
    );
    findings.sort_by_key(|it| it.0);
    let findings = Vec::from_iter(findings.into_iter().map(|it| locate(it.1, &image)));
    let buffers = laid
        .memory
        .regions
        .into_iter()
        .skip(FIRST_BUFFER)
        .map(|it| it.into_bytes());
    let by_site = |numbers: BTreeMap<u64, u64>| {
        let place = |(address, number)| Some((image.site_of(address)?, number));
        numbers.into_iter().filter_map(place).collect()
    };
    Ok(Outcome {
        kernel: kernel.name,
        buffers: findings
            .iter()
            .all(|it| !it.is_fatal)
            .then(|| buffers.collect()),
        findings,
        counts: by_site(counts),
        conflicts: by_site(conflicts),
    })
}

fn locate(finding: Finding<u64>, image: &Image) -> Finding {
    let site = |address| {
        image
            .site_of(address)
            .expect("a finding is at an instruction")
    };
    let Finding {
        name,
        message,
        place,
        group,
        wave,
        lane,
        earlier,
        is_fatal,
    } = finding;
    let earlier = earlier.map(|it| Earlier {
        place: site(it.place),
        message: it.message,
    });
    Finding {
        name,
        message,
        place: site(place),
        group,
        wave,
        lane,
        earlier,
        is_fatal,
    }
}

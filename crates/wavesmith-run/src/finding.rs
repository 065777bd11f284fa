//! What a run finds.

use wavesmith_program::Site;
use wavesmith_text::name;

/// `Place` is an address while the kernel runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding<Place = Site> {
    pub name: &'static str,
    pub message: String,
    pub place: Place,
    pub group: [u32; 3],
    pub wave: u32,
    /// Absent for what the wave does as a whole.
    pub lane: Option<u32>,
    pub earlier: Option<Earlier<Place>>,
    /// Whether the run ended here.
    pub is_fatal: bool,
}

/// The other of two accesses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Earlier<Place = Site> {
    pub place: Place,
    pub message: String,
}

/// Why a wave cannot go on.
#[derive(Clone)]
pub struct Stop {
    pub name: &'static str,
    pub message: String,
}

impl Stop {
    #[cold]
    pub fn new(name: &'static str, message: impl Into<String>) -> Box<Stop> {
        let message = message.into();
        Box::new(Stop { name, message })
    }

    #[cold]
    pub fn no_meaning(what: impl std::fmt::Display) -> Box<Stop> {
        Stop::new(name::NO_MEANING, format!("Wavesmith cannot run {what}"))
    }
}

pub type Result<T, E = Box<Stop>> = std::result::Result<T, E>;

/// The findings of a workgroup: the first of each kind at each instruction.
#[derive(Default)]
pub struct Findings {
    pub all: Vec<Finding<u64>>,
    seen: foldhash::HashSet<(&'static str, u64)>,
    pub group: [u32; 3],
}

impl Findings {
    /// `describe` gives the message and the other access. It is not called for a repeat.
    #[cold]
    pub fn add(
        &mut self,
        name: &'static str,
        (wave, place): (u32, u64),
        lane: Option<usize>,
        describe: impl FnOnce() -> (String, Option<Earlier<u64>>),
    ) {
        if self.seen.insert((name, place)) {
            let (message, earlier) = describe();
            let (group, lane) = (self.group, lane.map(|it| it as u32));
            self.all.push(Finding {
                name,
                message,
                place,
                group,
                wave,
                lane,
                earlier,
                is_fatal: false,
            });
        }
    }

    pub fn add_stop(&mut self, Stop { name, message }: Stop, (wave, place): (u32, u64)) {
        let (group, lane, earlier) = (self.group, None, None);
        self.all.push(Finding {
            name,
            message,
            place,
            group,
            wave,
            lane,
            earlier,
            is_fatal: true,
        });
    }
}

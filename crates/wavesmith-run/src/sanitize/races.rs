//! Finds accesses to LDS whose order nothing fixes.
//!
//! An access comes before another wave's if its own wave waited for it and then signalled a barrier,
//! and the other wave has passed that barrier. Each word keeps each wave's last read and last write.

use wavesmith_text::name;

use super::{Path, Tickets};
use crate::finding::{Earlier, Findings};
use crate::wave::lanes_in;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Touch {
    #[default]
    Read,
    Write,
    Atomic,
}

/// What is the same for every lane of an instruction.
#[derive(Clone, Copy)]
pub struct Touching {
    pub touch: Touch,
    pub wave: u32,
    pub address: u64,
    pub path: Path,
    pub ticket: u32,
    /// The last of the wave's own loads into LDS that have finished, if any have not.
    pub direct_loads: Option<u32>,
}

#[derive(Clone, Copy, Default)]
struct Record {
    address: u64,
    ticket: u32,
    path: Path,
    touch: Touch,
    /// A bit for each of the word's four.
    bytes: u8,
    lane: u8,
}

#[derive(Clone, Copy, Default)]
struct Word {
    /// A bit for each wave with a record of a read, and of a write.
    waves: [u32; 2],
    /// The bytes that have ever been written.
    written: u8,
}

pub struct Races {
    words: Vec<Word>,
    /// By wave, then by word: a read and a write.
    records: Vec<[Record; 2]>,
    /// What each wave had finished at the last two barriers. No wave is further behind than that.
    published: [Vec<Tickets>; 2],
    /// Which of the two the running wave has passed.
    passed: usize,
}

impl Races {
    pub fn new(bytes: usize, waves: u32) -> Races {
        let (words, waves) = (bytes.div_ceil(4), waves as usize);
        Races {
            words: vec![Word::default(); words],
            records: vec![Default::default(); words * waves],
            published: [(); 2].map(|()| vec![[0; _]; waves]),
            passed: 0,
        }
    }

    pub fn clear(&mut self) {
        self.words.fill(Word::default());
        self.published.iter_mut().for_each(|it| it.fill([0; _]));
    }

    /// Notes what each wave had finished when it signalled the barrier with this number.
    pub fn publish(&mut self, barrier: u64, finished: impl Iterator<Item = Tickets>) {
        self.published[barrier as usize % 2].splice(.., finished);
    }

    /// The wave that runs next has passed this many barriers.
    pub fn start_turn(&mut self, passed: u64) {
        self.passed = passed as usize % 2;
    }

    /// Checks and records up to four bytes of one word. `is_silent` says that a write leaves them as
    /// they are.
    #[inline(always)]
    pub fn touch(
        &mut self,
        by: &Touching,
        lane: usize,
        (at, size): (usize, usize),
        is_silent: bool,
        findings: &mut Findings,
    ) {
        let (index, bytes) = (at / 4, ((1u8 << size) - 1) << (at % 4));
        let (own, side) = (1 << by.wave, usize::from(by.touch != Touch::Read));
        let word = self.words[index];
        let readers = if by.touch == Touch::Read {
            0
        } else {
            word.waves[0]
        };
        // To store what is there already changes nothing in any order.
        let is_harmless = is_silent && word.written & bytes == bytes;
        if ((readers | word.waves[1]) & !own != 0 || by.direct_loads.is_some()) && !is_harmless {
            self.check(by, lane, index, bytes, findings);
        }
        let published = self.published[self.passed][by.wave as usize];
        let record = &mut self.records[by.wave as usize * self.words.len() + index][side];
        let is_open =
            word.waves[side] & own != 0 && record.ticket > published[record.path as usize];
        *record = Record {
            address: by.address,
            ticket: by.ticket,
            path: by.path,
            touch: by.touch,
            bytes: bytes | if is_open { record.bytes } else { 0 },
            lane: lane as u8,
        };
        self.words[index].waves[side] |= own;
        self.words[index].written |= if side == 1 { bytes } else { 0 };
    }

    fn check(
        &mut self,
        by: &Touching,
        lane: usize,
        index: usize,
        bytes: u8,
        findings: &mut Findings,
    ) {
        let (published, own, words) = (
            &self.published[self.passed],
            by.wave as usize,
            self.words.len(),
        );
        let record_of = |wave: usize, side: usize| &self.records[wave * words + index][side];
        let is_open =
            |wave: usize, record: &Record| record.ticket > published[wave][record.path as usize];
        let waves = &mut self.words[index].waves;
        let written = Some(record_of(own, 1)).filter(|_| waves[1] >> own & 1 != 0);
        let mut report = |name, wave: usize, record: &Record| {
            findings.add(name, (by.wave, by.address), Some(lane), || {
                let byte = 4 * index as u32 + (record.bytes & bytes).trailing_zeros();
                describe(by, byte, wave, record)
            });
        };
        if let (Some(record), Some(finished)) = (written, by.direct_loads)
            && record.path == Path::Direct
            && by.path != Path::Direct
            && record.ticket > finished
            && record.bytes & bytes != 0
        {
            report(name::IN_FLIGHT, own, record);
        }
        // If the wave has just written these bytes itself, others that did either stored the same or
        // have been reported.
        let rereads = by.touch == Touch::Read
            && written.is_some_and(|it| is_open(own, it) && it.bytes & bytes == bytes);
        for (side, waves) in waves
            .iter_mut()
            .enumerate()
            .skip((by.touch == Touch::Read).into())
        {
            for wave in lanes_in((*waves & !(1 << own)).into()) {
                let record = record_of(wave, side);
                let are_atomic = (record.touch, by.touch) == (Touch::Atomic, Touch::Atomic);
                if !is_open(wave, record) {
                    *waves &= !(1 << wave);
                } else if record.bytes & bytes != 0 && !are_atomic && !rereads {
                    report(name::LDS_RACE, wave, record);
                }
            }
        }
    }
}

impl Touch {
    pub fn verb(self) -> &'static str {
        match self {
            Touch::Read => "reads",
            Touch::Write => "writes",
            Touch::Atomic => "updates",
        }
    }
}

fn describe(
    by: &Touching,
    byte: u32,
    wave: usize,
    record: &Record,
) -> (String, Option<Earlier<u64>>) {
    let (ours, theirs) = (by.touch.verb(), record.touch.verb());
    let message = match wave == by.wave as usize {
        true => format!("this {ours} byte {byte} of LDS while a load into it is in flight"),
        false => format!(
            "this {ours} byte {byte} of LDS, which wave {wave} {theirs} with no wait and barrier between the two"
        ),
    };
    let earlier = format!("wave {wave}, lane {} {theirs} it here", record.lane);
    (
        message,
        Some(Earlier {
            place: record.address,
            message: earlier,
        }),
    )
}

//! The wait counters of each family: what raises them, and how to wait for them.

use wavesmith_isa::{Features, Target, Traits};

use crate::op::{Op, fact};

/// By their names from gfx12. Before that, `Load` is vmcnt, `Store` is vscnt and `Ds` is lgkmcnt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    Load,
    Export,
    Ds,
    Store,
    Sample,
    Ray,
    Scalar,
    /// Instructions whose addresses are not translated yet, and that may be replayed.
    Translation,
}

impl Counter {
    pub const ALL: [Counter; 8] = [
        Counter::Load,
        Counter::Export,
        Counter::Ds,
        Counter::Store,
        Counter::Sample,
        Counter::Ray,
        Counter::Scalar,
        Counter::Translation,
    ];

    /// Before gfx12, and from it.
    const NAMES: [[&'static str; 2]; 8] = [
        ["vmcnt", "loadcnt"],
        ["expcnt", "expcnt"],
        ["lgkmcnt", "dscnt"],
        ["vscnt", "storecnt"],
        ["", "samplecnt"],
        ["", "bvhcnt"],
        ["", "kmcnt"],
        ["", "xcnt"],
    ];

    pub fn name(self, target: &Target) -> &'static str {
        Counter::NAMES[self as usize][usize::from(target.has(Features::GFX12))]
    }

    /// The hardware holds an instruction back that would raise the counter above this.
    pub fn limit(self, target: &Target) -> u8 {
        match self {
            Counter::Load if !target.has(Features::GFX9) => 15,
            Counter::Ds if !target.has(Features::GFX10) => 15,
            Counter::Export | Counter::Ray => 7,
            Counter::Scalar => 31,
            _ => 63,
        }
    }

    /// The wait as it is written, without `s_waitcnt`.
    pub fn spell(self, count: u8, target: &Target) -> String {
        match target.has(Features::GFX12) {
            true => format!("s_wait_{} {count}", self.name(target)),
            false => format!("{}({count})", self.name(target)),
        }
    }
}

/// How low each counter must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts([u8; 8]);

impl Counts {
    pub const NONE: Counts = Counts([u8::MAX; 8]);

    #[inline]
    pub fn get(&self, counter: Counter) -> Option<u8> {
        Some(self.0[counter as usize]).filter(|&count| count != u8::MAX)
    }

    /// Keeps the stricter of the old count and the new.
    pub fn set(&mut self, counter: Counter, count: u8, target: &Target) {
        if count < counter.limit(target) {
            self.0[counter as usize] = self.0[counter as usize].min(count);
        }
    }

    pub fn iter(self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::ALL
            .into_iter()
            .filter_map(move |it| Some((it, self.get(it)?)))
    }

    pub fn of_wait(mnemonic: &str, value: u16, target: &Target) -> Counts {
        let mut counts = Counts::NONE;
        let mut set = |counter: Counter, count: u16| {
            counts.set(counter, count as u8 & counter.limit(target), target)
        };
        match mnemonic {
            "s_wait_idle" => return Counts([0; 8]),
            "s_waitcnt" if target.has(Features::GFX12) => return Counts([0; 8]),
            "s_waitcnt" if target.has(Features::GFX11) => {
                set(Counter::Load, value >> 10);
                set(Counter::Export, value);
                set(Counter::Ds, value >> 4);
            }
            "s_waitcnt" => {
                set(Counter::Load, value & 15 | value >> 14 << 4);
                set(Counter::Export, value >> 4);
                set(Counter::Ds, value >> 8);
            }
            "s_wait_loadcnt_dscnt" | "s_wait_storecnt_dscnt" => {
                set(
                    if mnemonic.contains("load") {
                        Counter::Load
                    } else {
                        Counter::Store
                    },
                    value >> 8,
                );
                set(Counter::Ds, value);
            }
            _ => {
                let name = mnemonic.rsplit('_').next();
                let named = Counter::ALL
                    .into_iter()
                    .find(|it| Some(it.name(target)) == name);
                named.into_iter().for_each(|counter| set(counter, value));
            }
        }
        counts
    }

    /// The instructions that wait for these counts. None of them is for stores.
    pub fn instructions(self, target: &Target) -> Vec<String> {
        let waits = Vec::from_iter(
            self.iter()
                .map(|(counter, count)| counter.spell(count, target)),
        );
        match target.has(Features::GFX12) {
            true => waits,
            false => vec![format!("s_waitcnt {}", waits.join(" "))],
        }
    }
}

/// Among the instructions that raise a counter, those that lower it in the order of their issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// In no order with any other.
    None,
    Main,
    Gds,
    Positions,
    Parameters,
    Attributes,
}

/// One rise of a counter.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub counter: Counter,
    pub queue: Queue,
    /// Until it falls, the sources must not be written. Otherwise the result must not be touched.
    pub holds_sources: bool,
}

/// Gives `raise` each counter that `op` raises and that a register can depend on.
#[inline]
pub fn events(op: &Op, target: &Target, mut raise: impl FnMut(Event)) {
    let mut event = |counter, queue, holds_sources| {
        raise(Event {
            counter,
            queue,
            holds_sources,
        })
    };
    let is_split = target.has(Features::GFX12);
    let is_reply = op.is(Traits(Traits::MESSAGE.0 | Traits::BARRIER.0))
        && ["s_sendmsg_rtn", "s_get_barrier", "s_barrier_signal_isfirst"]
            .iter()
            .any(|it| op.mnemonic.starts_with(it));
    if op.is(Traits::SMEM) || is_reply {
        event(
            if is_split {
                Counter::Scalar
            } else {
                Counter::Ds
            },
            Queue::None,
            false,
        );
        if target.has(Features::GFX1250) && !is_reply {
            event(Counter::Translation, Queue::None, true);
        }
    } else if op.is(Traits::LDS) && op.has(fact::GDS) {
        event(Counter::Ds, Queue::Gds, false);
        event(Counter::Export, Queue::Gds, true);
    } else if op.is(Traits::LDS) {
        event(Counter::Ds, Queue::Main, false);
    } else if op.is(Traits::PARAM) {
        event(Counter::Export, Queue::Attributes, false);
    } else if op.is(Traits::EXPORT) {
        let queue = match op.immediate >> 4 & 63 {
            12..=16 => Queue::Positions,
            32.. => Queue::Parameters,
            _ => Queue::Main,
        };
        event(Counter::Export, queue, true);
    } else if op.is(Traits::VMEM) {
        // gfx7 and gfx8 have no other way to global memory, so there it is taken to go that way.
        let is_flat =
            op.is(Traits::FLAT) && target.has(Features::GFX9) && !op.mnemonic.contains("prefetch");
        let queue = if is_flat && !target.has(Features::GFX10) {
            Queue::None
        } else {
            Queue::Main
        };
        let is_load = op.has(fact::RETURNS) || op.is(Traits::TO_LDS) || op.mnemonic == "global_inv";
        let counter = match () {
            _ if is_split && op.is(Traits::SAMPLER) => Counter::Sample,
            _ if is_split && op.is(Traits::RAY) => Counter::Ray,
            _ => Counter::Load,
        };
        if is_load || !target.has(Features::GFX10) && !op.is(Traits::CACHE) {
            event(counter, queue, false);
        }
        if is_flat {
            event(Counter::Ds, queue, false);
        }
        if target.has(Features::GFX1250) && !op.is(Traits::CACHE) {
            event(Counter::Translation, Queue::Main, true);
        }
        if !target.has(Features::GFX7) && op.is(Traits(Traits::STORE.0 | Traits::ATOMIC.0)) {
            event(Counter::Export, Queue::Attributes, true);
        }
    }
}

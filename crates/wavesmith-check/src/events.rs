//! The counters that each instruction raises, and the modes of a wave that bear on them.

use wavesmith_isa::{Features, Target, Traits};

use crate::counters::Counter;
use crate::op::{Op, fact};

/// The number of a hardware register, and the first of the bits that matter in it.
const REPLAY_MODE: (u16, u16) = (1, 25);
const SCHEDULING_MODE: (u16, u16) = (26, 1);

/// What a wave leaves to software, as `s_setreg` chooses.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Modes {
    /// On gfx1250: it goes on past memory instructions that may have to be replayed.
    pub replays_groups: bool,
    /// From gfx12: it does not order arithmetic and memory instructions that share a VGPR.
    pub is_expert: bool,
}

impl Modes {
    /// A value that is not a literal is taken to change nothing.
    #[inline]
    pub fn follow(&mut self, op: &Op, target: &Target) {
        if !target.has(Features::GFX12) || op.mnemonic != "s_setreg_imm32_b32" {
            return;
        }
        let (first, count) = (op.immediate >> 6 & 31, (op.immediate >> 11) + 1);
        let written = |(register, bit): (u16, u16)| {
            let is_written = op.immediate & 63 == register && (first..first + count).contains(&bit);
            is_written.then(|| op.second_word >> (bit - first) & 1 != 0)
        };
        let replays = written(REPLAY_MODE).filter(|_| target.has(Features::GFX1250));
        self.replays_groups = replays.unwrap_or(self.replays_groups);
        self.is_expert = written(SCHEDULING_MODE).unwrap_or(self.is_expert);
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
    Stores,
    Lds,
    Flat,
    Transcendental,
    Double,
    Matrix,
}

/// What is not safe until a counter falls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    Nothing,
    /// It must not be touched.
    Result,
    /// They must not be written.
    Sources,
    /// It has no data to read yet.
    Lds,
    /// It must not be given back.
    Scratch,
    /// No store must announce that the cache has been written back.
    Cache,
}

/// One rise of a counter.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub counter: Counter,
    pub queue: Queue,
    pub held: Held,
}

/// Gives `raise` each counter that `op` raises. The first is the one that counts it to its end.
#[inline]
pub fn events(op: &Op, target: &Target, modes: Modes, mut raise: impl FnMut(Event)) {
    let mut event = |counter, queue, held| {
        raise(Event {
            counter,
            queue,
            held,
        })
    };
    let is_reply = || {
        op.is(Traits(Traits::MESSAGE.0 | Traits::BARRIER.0))
            && ["s_sendmsg_rtn", "s_get_barrier", "s_barrier_signal_isfirst"]
                .iter()
                .any(|it| op.mnemonic.starts_with(it))
    };
    if op.is(Traits::VALU) {
        if modes.is_expert {
            event(Counter::Arithmetic, unit(op, target), Held::Result);
        }
    } else if op.is(Traits::SMEM) || is_reply() {
        let is_split = target.has(Features::GFX12);
        let counter = if is_split {
            Counter::Scalar
        } else {
            Counter::Ds
        };
        event(counter, Queue::None, Held::Result);
        if modes.replays_groups && op.is(Traits::SMEM) {
            event(Counter::Translation, Queue::None, Held::Sources);
        }
    } else if op.is(Traits::LDS) && op.has(fact::GDS) {
        event(Counter::Ds, Queue::Gds, Held::Result);
        event(Counter::Export, Queue::Gds, Held::Sources);
    } else if op.is(Traits::LDS) {
        let counter = if op.is(Traits::ASYNC) {
            Counter::Async
        } else {
            Counter::Ds
        };
        event(counter, Queue::Main, Held::Result);
        if modes.is_expert {
            event(Counter::Sources, Queue::Lds, Held::Sources);
        }
    } else if op.is(Traits::PARAM) {
        event(Counter::Export, Queue::Attributes, Held::Result);
    } else if op.is(Traits::EXPORT) {
        let queue = match op.immediate >> 4 & 63 {
            12..=16 => Queue::Positions,
            32.. => Queue::Parameters,
            _ => Queue::Main,
        };
        event(Counter::Export, queue, Held::Sources);
    } else if op.is(Traits::TENSOR) {
        let held = if op.is(Traits::LOAD) {
            Held::Lds
        } else {
            Held::Nothing
        };
        event(Counter::Tensor, Queue::Main, held);
    } else if op.is(Traits::VMEM) {
        vector_memory(op, target, modes, event);
    }
}

/// A long instruction may finish after a short one that follows it.
fn unit(op: &Op, target: &Target) -> Queue {
    match () {
        _ if op.is(Traits::WMMA) && (op.is(Traits::XDL) || !target.has(Features::GFX1250)) => {
            Queue::Matrix
        }
        _ if op.is(Traits::TRANS) => Queue::Transcendental,
        _ if op.is(Traits::DOUBLE) && !op.mnemonic.starts_with("v_cvt_") => Queue::Double,
        _ => Queue::Main,
    }
}

fn vector_memory(
    op: &Op,
    target: &Target,
    modes: Modes,
    mut event: impl FnMut(Counter, Queue, Held),
) {
    let (is_split, has_stores) = (target.has(Features::GFX12), target.has(Features::GFX10));
    let is_flat = op.has(fact::MAY_REACH_LDS);
    let queue = if is_flat && !has_stores {
        Queue::None
    } else {
        Queue::Main
    };
    let loads = match () {
        _ if is_split && op.is(Traits::SAMPLER) => Counter::Sample,
        _ if is_split && op.is(Traits::RAY) => Counter::Ray,
        _ => Counter::Load,
    };
    let writes = op.is(Traits(Traits::STORE.0 | Traits::ATOMIC.0));
    match () {
        _ if op.is(Traits::ASYNC) && writes => event(Counter::Async, Queue::Stores, Held::Nothing),
        _ if op.is(Traits::ASYNC) => event(Counter::Async, queue, Held::Lds),
        _ if op.is(Traits::TO_LDS) && !writes => event(loads, queue, Held::Lds),
        _ if op.has(fact::RETURNS) || op.mnemonic == "global_inv" => {
            event(loads, queue, Held::Result)
        }
        _ if op.mnemonic.starts_with("global_wb") => event(Counter::Store, queue, Held::Cache),
        _ if writes && !has_stores => event(loads, queue, Held::Nothing),
        _ if writes && op.is(Traits::SCRATCH) && target.has(Features::GFX11) => {
            event(Counter::Store, queue, Held::Scratch)
        }
        _ if writes => event(Counter::Store, queue, Held::Nothing),
        _ => {}
    }
    if is_flat {
        event(Counter::Ds, queue, Held::Result);
    }
    if modes.replays_groups && !op.is(Traits::CACHE) {
        let held = if op.is(Traits::ASYNC) {
            Held::Nothing
        } else {
            Held::Sources
        };
        event(Counter::Translation, Queue::Main, held);
    }
    if modes.is_expert {
        let has_resource = op.is(Traits(Traits::BUFFER.0 | Traits::IMAGE.0));
        let queue = if has_resource {
            Queue::Main
        } else {
            Queue::Flat
        };
        event(Counter::Sources, queue, Held::Sources);
    }
    if writes && !target.has(Features::GFX7) {
        event(Counter::Export, Queue::Attributes, Held::Sources);
    }
}

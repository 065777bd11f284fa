//! The wait counters of each family, and how to wait for them.

use wavesmith_isa::{Features, Target};

const COUNTERS: usize = 12;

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
    /// Copies between memory and LDS.
    Async,
    Tensor,
    /// Vector arithmetic that has not finished.
    Arithmetic,
    /// Memory instructions that have not read their VGPRs.
    Sources,
}

impl Counter {
    pub const ALL: [Counter; COUNTERS] = [
        Counter::Load,
        Counter::Export,
        Counter::Ds,
        Counter::Store,
        Counter::Sample,
        Counter::Ray,
        Counter::Scalar,
        Counter::Translation,
        Counter::Async,
        Counter::Tensor,
        Counter::Arithmetic,
        Counter::Sources,
    ];

    /// Before gfx12, and from it.
    const NAMES: [[&'static str; 2]; COUNTERS] = [
        ["vmcnt", "loadcnt"],
        ["expcnt", "expcnt"],
        ["lgkmcnt", "dscnt"],
        ["vscnt", "storecnt"],
        ["", "samplecnt"],
        ["", "bvhcnt"],
        ["", "kmcnt"],
        ["", "xcnt"],
        ["", "asynccnt"],
        ["", "tensorcnt"],
        ["", "va_vdst"],
        ["", "vm_vsrc"],
    ];

    pub fn name(self, target: &Target) -> &'static str {
        Counter::NAMES[self as usize][usize::from(target.has(Features::GFX12))]
    }

    /// The hardware holds an instruction back that would raise the counter above this.
    pub fn limit(self, target: &Target) -> u8 {
        match self {
            Counter::Load if !target.has(Features::GFX9) => 15,
            Counter::Ds if !target.has(Features::GFX10) => 15,
            Counter::Export | Counter::Ray | Counter::Sources => 7,
            Counter::Arithmetic => 15,
            Counter::Scalar => 31,
            _ => 63,
        }
    }

    /// Whether a load into a register can raise it.
    pub fn guards_results(self) -> bool {
        self != Counter::Store && (self as usize) < Counter::Translation as usize
    }

    /// The wait as it is written, without `s_waitcnt`.
    pub fn spell(self, count: u8, target: &Target) -> String {
        let name = self.name(target);
        match self {
            Counter::Arithmetic | Counter::Sources => format!("s_wait_alu depctr_{name}({count})"),
            _ if target.has(Features::GFX12) => format!("s_wait_{name} {count}"),
            Counter::Store => format!("s_waitcnt_{name} null, {count}"),
            _ => format!("{name}({count})"),
        }
    }
}

/// How low each counter must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counts([u8; COUNTERS]);

impl Counts {
    pub const NONE: Counts = Counts([u8::MAX; _]);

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
            "s_wait_idle" => return Counts([0; _]),
            "s_waitcnt" if target.has(Features::GFX12) => return Counts([0; _]),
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
            "s_wait_alu" => {
                set(Counter::Arithmetic, value >> 12);
                set(Counter::Sources, value >> 2);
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

    /// The instructions that wait for these counts.
    pub fn instructions(self, target: &Target) -> Vec<String> {
        let waits = self
            .iter()
            .map(|(counter, count)| counter.spell(count, target));
        let (mut whole, fields): (Vec<_>, Vec<_>) = waits.partition(|it| it.starts_with("s_"));
        if !fields.is_empty() {
            whole.insert(0, format!("s_waitcnt {}", fields.join(" ")));
        }
        whole
    }
}

//! What has been decoded already: by its place, and by its bytes.

use foldhash::HashMap;

use crate::routines::Routine;

const NONE: u32 = u32::MAX;
const MOST_SLOTS: usize = 1 << 15;

/// All that the meaning of some bytes depends on, but for the target.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Context {
    /// One more than the index of the call that has been entered; zero outside any.
    pub call: u32,
    /// The operand of the latest `s_set_vgpr_msb`.
    pub banks: u8,
}

/// The step at each place.
pub struct Places {
    entry: u64,
    /// For each word of the routine itself, in the first context.
    plain: Vec<u32>,
    others: HashMap<(Context, u64), u32>,
}

impl Places {
    pub fn new(routine: &Routine) -> Places {
        let entry = routine.entry.offset;
        Places {
            entry,
            plain: vec![NONE; routine.end.saturating_sub(entry) as usize / 4],
            others: HashMap::default(),
        }
    }

    /// The step that is at the place already, or else `index`, which now is.
    #[inline]
    pub fn claim(&mut self, context: Context, offset: u64, index: u32) -> u32 {
        let distance = offset.wrapping_sub(self.entry);
        let is_plain = context == Context::default() && distance.is_multiple_of(4);
        match self.plain.get_mut((distance / 4) as usize) {
            Some(step) if is_plain => {
                *step = index.min(*step);
                *step
            }
            _ => *self.others.entry((context, offset)).or_insert(index),
        }
    }
}

/// Recent ops by their bytes. Unrolled code repeats itself a lot, and so do kernels of one template.
pub struct Recent(Vec<Slot>);

#[derive(Clone, Copy, Default)]
struct Slot {
    words: [u32; 3],
    /// How many of them there are; none in an empty slot.
    count: u8,
    context: (u8, bool),
    op: u32,
}

impl Context {
    /// What an op depends on.
    fn of_op(self) -> (u8, bool) {
        (self.banks, self.call != 0)
    }
}

impl Recent {
    /// For `size` bytes of code.
    pub fn new(size: usize) -> Recent {
        let slots = (size / 4).clamp(1, MOST_SLOTS).next_power_of_two();
        Recent(vec![Slot::default(); slots])
    }

    /// An instruction is filed by its first word if that is all, or else by two.
    #[inline]
    fn slot(&self, first: u32, second: u32) -> usize {
        let key = u64::from(first) | u64::from(second) << 32;
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize & (self.0.len() - 1)
    }

    /// The index of the op that `code` starts with.
    #[inline]
    pub fn find(&self, code: &[u8], context: Context) -> Option<u32> {
        let words = words(code.first_chunk::<12>()?);
        let slots = [0, words[1]].map(|second| &self.0[self.slot(words[0], second)]);
        let fits = |slot: &&Slot| {
            let is_same = |at: usize| slot.words[at] == words[at] || at >= slot.count.into();
            slot.count != 0 && (0..3).all(is_same) && slot.context == context.of_op()
        };
        slots.into_iter().find(fits).map(|slot| slot.op)
    }

    #[inline]
    pub fn add(&mut self, bytes: &[u8], context: Context, op: u32) {
        let (words, count) = (words(bytes), bytes.len() / 4);
        if count <= words.len() {
            let at = self.slot(words[0], words[1]);
            self.0[at] = Slot {
                words,
                count: count as u8,
                context: context.of_op(),
                op,
            };
        }
    }
}

#[inline]
fn words(bytes: &[u8]) -> [u32; 3] {
    let word = |at: usize| {
        bytes
            .as_chunks()
            .0
            .get(at)
            .map_or(0, |it| u32::from_le_bytes(*it))
    };
    [0, 1, 2].map(word)
}

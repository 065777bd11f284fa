//! What has been decoded already: by its place, and by its bytes.

use foldhash::HashMap;

use crate::graph::Graph;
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

/// Recent ops by their first word, or their first two. Unrolled code repeats itself a lot.
pub struct Recent(Vec<(u32, Context)>);

impl Recent {
    pub fn new(routine: &Routine) -> Recent {
        let words = routine.end.saturating_sub(routine.entry.offset) as usize / 4;
        let slots = words.clamp(1, MOST_SLOTS).next_power_of_two();
        Recent(vec![(NONE, Context::default()); slots])
    }

    #[inline]
    fn slot(&self, words: u64) -> usize {
        (words.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize & (self.0.len() - 1)
    }

    /// The index of an op that the bytes at `offset` decode to.
    #[inline]
    pub fn find(&self, graph: &Graph, code: &[u8], offset: usize, context: Context) -> Option<u32> {
        let rest = &code[offset..];
        let words = u64::from_le_bytes(*rest.first_chunk()?);
        [words & 0xffff_ffff, words].into_iter().find_map(|key| {
            let (index, then) = self.0[self.slot(key)];
            let op = graph.ops.get(index as usize)?;
            let is_alike = then.banks == context.banks && (then.call == 0) == (context.call == 0);
            let first = graph.steps[op.step as usize].offset as usize;
            let bytes = code[first..][..op.size.into()].as_chunks::<4>().0;
            (is_alike && rest.as_chunks().0.starts_with(bytes)).then_some(index)
        })
    }

    #[inline]
    pub fn add(&mut self, bytes: &[u8], context: Context, op: u32) {
        let key = match (bytes.first_chunk(), bytes.first_chunk()) {
            (Some(words), _) => u64::from_le_bytes(*words),
            (None, word) => word.map_or(0, |it| u32::from_le_bytes(*it).into()),
        };
        let slot = self.slot(key);
        self.0[slot] = (op, context);
    }
}

//! From an instruction's first word to the few forms that it can be.
//!
//! The top nine bits pick a node, and the node says which further bits hold the opcode.

use crate::encodings::deposit;
use crate::interner::Runs;
use crate::layout::Layout;

const TOP_SHIFT: u32 = 23;
pub const TOP_BITS: u32 = !0 << TOP_SHIFT;

/// What a form asks of the first word.
pub struct Pattern {
    /// Its place in `FORMS`.
    form: u32,
    mask: u32,
    bits: u32,
    opcode_mask: u32,
    words: u32,
    /// Of the forms that fit the same bits, the decoder tries the lowest rank first.
    rank: (bool, u8, bool),
}

impl Pattern {
    pub fn new(form: usize, layout: &Layout, opcode: u32) -> Pattern {
        let (mut bits, mut opcode_mask) = (layout.base, 0);
        deposit(&mut bits, &layout.opcode, opcode.into());
        deposit(&mut opcode_mask, &layout.opcode, !0);
        // A scaled matrix instruction starts with words that are an instruction by themselves,
        // so the longer reading must be tried first.
        let has_prefix = opcode_mask != 0 && opcode_mask as u32 == 0;
        Pattern {
            form: form as u32,
            mask: (layout.fixed | opcode_mask) as u32,
            bits: bits as u32,
            opcode_mask: opcode_mask as u32,
            words: layout.words.into(),
            rank: (!has_prefix, layout.words, !layout.is_preferred),
        }
    }

    fn allows(&self, word: u32, known: u32) -> bool {
        (self.bits ^ word) & self.mask & known == 0
    }
}

/// `src/decode/index.rs` reads these arrays.
pub fn emit(families: &[Vec<Pattern>]) -> String {
    let (mut nodes, mut leaves, mut forms) = (Vec::new(), Runs::default(), Runs::default());
    for patterns in families {
        for top in (0..1 << (32 - TOP_SHIFT)).map(|top| top << TOP_SHIFT) {
            let mut own: Vec<_> = patterns
                .iter()
                .filter(|it| it.allows(top, TOP_BITS))
                .collect();
            own.sort_by_key(|it| it.rank);
            // The key is the highest run of opcode bits below the top ones.
            let opcode_bits = own.iter().fold(0, |bits, it| bits | it.opcode_mask) & !TOP_BITS;
            let above = opcode_bits.leading_zeros().min(31);
            let width = (opcode_bits << above).leading_ones();
            let shift = (32 - above - width) % 32;
            let known = TOP_BITS | ((1 << width) - 1) << shift;
            let leaf = |key: u32| {
                let word = top | key << shift;
                let allowed = own.iter().filter(|it| it.allows(word, known));
                let run: Vec<_> = allowed.map(|it| it.form).collect();
                assert!(run.len() < 256, "too many forms start with {word:#x}");
                run.len() as u32 | forms.add(run) << 8
            };
            let start = leaves.add((0..1 << width).map(leaf).collect());
            let words = own.iter().map(|it| it.words).min().unwrap_or(1);
            nodes.push(start << 12 | words << 9 | shift << 4 | width);
        }
    }
    [
        ("NODES", nodes),
        ("LEAVES", leaves.values),
        ("FORMS", forms.values),
    ]
    .map(|(name, values)| {
        format!(
            "pub(crate) static DECODE_{name}: [u32; {}] = {values:?};\n",
            values.len()
        )
    })
    .concat()
}

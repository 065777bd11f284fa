//! The text of the instructions that one thread has printed, for when their bytes come again.

use wavesmith_isa::Inst;
use wavesmith_program::cache::Key;

/// No longer text is kept. Copying a fixed length and cutting it back is faster than copying the
/// right one.
const LONGEST: usize = 64;

/// The cache's value for an instruction is the start of its text here, and 8 bits of length.
#[derive(Default)]
pub struct Texts(Vec<u8>);

impl Texts {
    /// Appends the text of the instruction, if it is known, and returns its size.
    #[inline(always)]
    pub fn print(&self, key: Key, out: &mut Vec<u8>) -> Option<usize> {
        let cached = key.find()?;
        let (start, length) = (
            (cached.value() >> 8) as usize,
            usize::from(cached.value() as u8),
        );
        let end = out.len() + length;
        match self.0[start..].first_chunk::<LONGEST>() {
            Some(more) => out.extend_from_slice(more),
            None => out.extend_from_slice(&self.0[start..]),
        }
        out.truncate(end);
        Some(cached.size())
    }

    pub fn keep(&mut self, key: Key, inst: &Inst, text: &[u8]) {
        if text.len() <= LONGEST && key.keep(inst, (self.0.len() << 8 | text.len()) as u64) {
            self.0.extend_from_slice(text);
        }
    }
}

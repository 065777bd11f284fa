//! A run of bits in a little-endian structure.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The offset of the word that holds them.
    pub byte: u16,
    pub shift: u8,
    pub width: u8,
}

impl Bits {
    pub const fn at(byte: u16, shift: u8, width: u8) -> Bits {
        Bits { byte, shift, width }
    }

    pub fn max(self) -> u64 {
        ((1u128 << self.width) - 1) as u64
    }

    fn word(self, bytes: &[u8]) -> u64 {
        let word = bytes[self.byte.into()..].first_chunk();
        u64::from_le_bytes(*word.expect("no field is in a structure's last word"))
    }

    pub fn get(self, bytes: &[u8]) -> u64 {
        self.word(bytes) >> self.shift & self.max()
    }

    /// Keeps the bits of `value` that fit.
    pub fn set(self, bytes: &mut [u8], value: u64) {
        self.spill(bytes, value & self.max(), u64::MAX);
    }

    /// As LLVM stores a value that it has not checked: what does not fit lands on the fields
    /// above, within `word_mask`.
    pub fn spill(self, bytes: &mut [u8], value: u64, word_mask: u64) {
        let word = self.word(bytes) & !(self.max() << self.shift) | value << self.shift & word_mask;
        bytes[self.byte.into()..][..8].copy_from_slice(&word.to_le_bytes());
    }
}

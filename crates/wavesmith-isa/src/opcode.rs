//! The generated [`Opcode`], and the way between one and its mnemonic.

use std::fmt;

use crate::tables::MNEMONICS;

include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));

impl Opcode {
    /// `mnemonic` is an index of `MNEMONICS`.
    #[inline(always)]
    pub(crate) fn at(mnemonic: usize) -> Opcode {
        OPCODES[mnemonic]
    }

    /// In the order of their mnemonics.
    pub fn all() -> impl Iterator<Item = Opcode> {
        OPCODES.iter().copied().filter(|&it| it != Opcode::invalid)
    }

    /// Takes a mnemonic as it is printed, without a suffix such as `_e32`.
    pub fn named(mnemonic: &str) -> Option<Opcode> {
        let opcode = Opcode::at(MNEMONICS.find(mnemonic.as_bytes())?);
        (opcode != Opcode::invalid).then_some(opcode)
    }

    #[inline]
    pub fn mnemonic(self) -> &'static str {
        match self {
            Opcode::invalid => "",
            _ => MNEMONICS.name(self as usize),
        }
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.mnemonic())
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.mnemonic())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opcodes_and_mnemonics_lead_to_each_other() {
        assert_eq!(Opcode::v_add_f32.mnemonic(), "v_add_f32");
        assert!(Opcode::all().all(|it| Opcode::named(it.mnemonic()) == Some(it)));
        // An alias of `s_add_nc_u64`.
        assert_eq!(Opcode::named("s_add_u64"), None);
    }
}

//! Reads an instruction that differs from LLVM's encoding only in bits that it does not use.

use super::{Reason, Undecodable, index};
use crate::field::Words;
use crate::inst::Inst;
use crate::tables::{Form, variant};
use crate::{Target, rules};

fn add_stray_bits(unused: &mut Words, form: Form, words: &Words) {
    for (unused, stray) in unused.iter_mut().zip(index::stray_bits(form, words)) {
        *unused |= stray;
    }
}

impl Inst {
    /// Like [`Inst::decode`], but passes over bits that the instruction does not use, as the
    /// hardware does. Other assemblers fill them in other ways.
    #[inline]
    pub fn decode_as_hardware(&mut self, target: &Target, code: &[u8]) -> Result<(), Undecodable> {
        match self.decode(target, code) {
            Err(why) if matches!(why.reason, Reason::UnusedBits(_)) => Ok(()),
            result => result,
        }
    }

    /// The same, but it keeps those bits, and prints them as the modifier `unused_bits`.
    pub fn decode_editable(&mut self, target: &Target, code: &[u8]) -> Result<(), Undecodable> {
        match self.decode(target, code) {
            Err(why) if matches!(why.reason, Reason::UnusedBits(_)) => {
                self.bytes[..why.size].copy_from_slice(&code[..why.size]);
                self.verify_text(target).map_err(|_| why)
            }
            result => result,
        }
    }

    /// Decodes `words` with their unused bits as the assembler sets them, and gives the text.
    #[cold]
    pub(super) fn without_unused_bits(
        &mut self,
        form: Form,
        words: &Words,
        target: &Target,
    ) -> Option<String> {
        self.words = *words;
        if index::is_another(form, words) {
            return None;
        }
        self.read(form, None, target).ok();
        let (size, mut unused) = (self.size(), rules::ignored_bits(self, target));
        add_stray_bits(&mut unused, form, words);
        self.tidied(words, unused, target)
            .filter(|_| self.size() == size)
    }

    /// The same for a dual instruction, in which a move leaves a source's field unused.
    #[cold]
    pub(super) fn pair_without_unused_bits(
        &mut self,
        words: &Words,
        target: &Target,
    ) -> Option<String> {
        let mut unused = Words::default();
        for half in [variant::DUAL_X, variant::DUAL_Y] {
            let form = index::candidates(words, target).find(|it| it.variants() & half != 0)?;
            add_stray_bits(&mut unused, form, words);
        }
        // The top byte says which encoding it is.
        (unused[0] >> 24 == 0).then(|| self.tidied(words, unused, target))?
    }

    fn tidied(&mut self, words: &Words, unused: Words, target: &Target) -> Option<String> {
        if unused == Words::default() {
            return None;
        }
        let tidied: [_; 8] = std::array::from_fn(|at| (words[at] ^ unused[at]).to_le_bytes());
        self.decode(target, tidied.as_flattened()).ok()?;
        let mut text = Vec::new();
        self.print_plain(target, &mut text);
        Some(String::from_utf8_lossy(&text).into_owned())
    }
}

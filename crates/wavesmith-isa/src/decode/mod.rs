//! From bytes to an instruction whose printed text assembles to the same bytes.
//!
//! `index` finds the forms that have the opcode, `fields` reads operands out of their slots, and
//! `sizes` widens the ones whose size other operands give. `round_trip` then has the assembler encode
//! the result, so that the decoder needs no rule of its own. `plain` is a quicker way for the
//! commonest instructions, which are sure to pass that test. `unused` reads an instruction that
//! fails it only by bits that the hardware passes over.

mod fields;
mod index;
mod plain;
mod round_trip;
mod sizes;
#[cfg(test)]
mod tests;
mod unused;

pub use index::LengthGuess;

use crate::Target;
use crate::field::Words;
use crate::inst::Inst;
use crate::tables::{Form, variant};

use std::fmt;

/// Bytes that no instruction text stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undecodable {
    /// How many bytes to pass over: whole words, unless less than one is left.
    pub size: usize,
    /// The instruction that has the opcode.
    pub mnemonic: Option<&'static str>,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    UnknownOpcode,
    /// The bytes end inside the instruction.
    Truncated,
    /// A bit is set that belongs to no operand.
    StrayBits,
    /// It is this text, but for bits that the instruction does not use. Older assemblers fill some
    /// of them otherwise, as they do the destination of `v_cmpx_*_e64`.
    UnusedBits(String),
    /// The operand with this role holds a value that it cannot be given.
    Operand(&'static str),
    /// No way to write the literal gives all of its bits.
    Literal,
    /// The assembler refuses the text, with this message.
    Refused(String),
}

impl fmt::Display for Undecodable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(mnemonic) = self.mnemonic {
            write!(f, "{mnemonic}: ")?;
        }
        match &self.reason {
            Reason::UnknownOpcode => f.write_str("no instruction has this opcode"),
            Reason::Truncated => f.write_str("the code ends inside the instruction"),
            Reason::StrayBits => f.write_str("has bits that its syntax cannot say"),
            Reason::UnusedBits(text) => write!(f, "is `{text}` but for unused bits"),
            Reason::Operand(role) => write!(f, "`{role}` holds a value that cannot be written"),
            Reason::Literal => f.write_str("no way to write the literal gives all of its bits"),
            Reason::Refused(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Undecodable {}

/// The words that `bytes` start with, and zeros where they end.
#[inline(always)]
fn load(bytes: &[u8]) -> Words {
    let padded: [u8; 32] = bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 32];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    let mut words: Words = std::array::from_fn(|at| u32::from_le_bytes(padded.as_chunks().0[at]));
    // No instruction reaches the last word, and `NO_BIT` must read as 0.
    words[7] = 0;
    words
}

impl Inst {
    /// Reads the instruction that `bytes` start with. After `Reason::UnusedBits`, `self` is the
    /// instruction with those bits as the assembler sets them; after another error it means nothing.
    #[inline]
    pub fn decode(&mut self, target: &Target, bytes: &[u8]) -> Result<(), Undecodable> {
        match self.decode_plain(target, bytes) {
            true => Ok(()),
            false => self.decode_any(target, bytes),
        }
    }

    #[inline(never)]
    fn decode_any(&mut self, target: &Target, bytes: &[u8]) -> Result<(), Undecodable> {
        let words = load(bytes);
        // Scales belong to the product after them, even if that has stray bits and they have none.
        let has_prefix = index::starting_with(words[0], target)
            .take_while(|it| it.has_prefix())
            .any(|it| index::has_opcode(it, &words, target) && !index::is_another(it, &words));
        let fitting = index::starting_with(words[0], target)
            .filter(|&it| it.has_prefix() == has_prefix && index::fits(it, &words, target));
        let mut failure: Option<(Form, Undecodable)> = None;
        for form in fitting {
            let second = match form.variants() & (variant::DUAL_X | variant::DUAL_Y) {
                0 => None,
                variant::DUAL_X => match second_half(&words, target) {
                    None => continue,
                    second => second,
                },
                _ => continue,
            };
            self.words = words;
            self.store_bytes();
            let read = self.read(form, second, target);
            let size = usize::from(self.size);
            let reason = match read {
                _ if size > bytes.len() => Reason::Truncated,
                Err(role) => Reason::Operand(role.name()),
                Ok(round_trip) => match self.verify(round_trip, target) {
                    Ok(()) => return Ok(()),
                    Err(reason) => reason,
                },
            };
            // If two forms fit, report the longer: it reads the DPP or SDWA word, while the shorter
            // sees only the source code that announces that word.
            if failure
                .as_ref()
                .is_none_or(|(other, _)| other.layout().size < form.layout().size)
            {
                let mnemonic = Some(form.name());
                failure = Some((
                    form,
                    Undecodable {
                        size,
                        mnemonic,
                        reason,
                    },
                ));
            }
        }
        let (form, mut failure) = match failure {
            Some((form, failure)) => (Some(form), failure),
            None => nearest_failure(self, &words, target),
        };
        if let Some(text) = form.and_then(|it| self.without_unused_bits(it, &words, target)) {
            failure.reason = Reason::UnusedBits(text);
        } else if let Some(text) = self.pair_without_unused_bits(&words, target) {
            failure = Undecodable {
                size: self.size(),
                mnemonic: Some(self.form.name()),
                reason: Reason::UnusedBits(text),
            };
        }
        if failure.size > bytes.len() {
            failure.reason = Reason::Truncated;
            failure.size = if bytes.len() < 4 {
                bytes.len()
            } else {
                bytes.len() & !3
            };
        }
        Err(failure)
    }

    /// Whether its bytes decode to it whatever follows them. The scales of a matrix product are
    /// also the start of a longer instruction.
    #[inline]
    pub fn stands_alone(&self, target: &Target) -> bool {
        let first = index::starting_with(self.words[0], target).next();
        first.is_none_or(|form| form.layout().size <= self.size)
    }
}

fn second_half(words: &Words, target: &Target) -> Option<Form> {
    index::candidates(words, target).find(|&form| {
        form.variants() & variant::DUAL_Y != 0 && index::stray_bits(form, words) == [0; 4]
    })
}

/// Says why no form fits. The form with the fewest stray bits gives the size to skip.
#[cold]
fn nearest_failure(inst: &mut Inst, words: &Words, target: &Target) -> (Option<Form>, Undecodable) {
    let distance = |form: Form| index::stray_bits(form, words).map(u32::count_ones);
    let rank = |&form: &Form| {
        let is_another = index::is_another(form, words);
        let count: u32 = distance(form).iter().sum();
        (is_another, form.has_prefix() == is_another, count)
    };
    let nearest = index::candidates(words, target).min_by_key(rank);
    let nearest = nearest.filter(|&form| distance(form) != [0; 4]);
    let (size, reason) = match nearest {
        None => (index::least_size(words[0], target), Reason::UnknownOpcode),
        Some(form) => {
            inst.words = *words;
            let _ = inst.read(form, None, target);
            (inst.size(), Reason::StrayBits)
        }
    };
    let mnemonic = nearest.map(Form::name);
    (
        nearest,
        Undecodable {
            size,
            mnemonic,
            reason,
        },
    )
}

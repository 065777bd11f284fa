//! Why a statement matched no form. None of this runs for a statement that assembles.

mod availability;
pub(crate) mod describe;
mod legacy;
mod mismatch;
mod nearest;
mod operand;

use crate::inst::MAX_OPERANDS;
use crate::operand::Operand;
use crate::parse::{Mnemonic, SUFFIXES};
use crate::tables::{Form, KEYWORD_INDEX, KEYWORDS, Keyword, MNEMONICS, Role, variant};
use crate::{Target, matcher};
pub(crate) use availability::{Availability, not_on_target};
pub(crate) use mismatch::absent_modifier;
pub(crate) use operand::suggest_resized;
use wavesmith_text::{Cursor, Fault, Span, name};

/// An instruction whose operands have been read.
#[derive(Clone, Copy)]
struct Statement<'a> {
    mnemonic: Mnemonic,
    operands: &'a [Operand],
    target: &'a Target,
    end: usize,
}

fn forms(mnemonic: usize, target: &Target) -> impl Iterator<Item = Form> {
    Form::all_of(mnemonic, target).filter(|form| form.is_on(target))
}

pub(crate) fn exists(mnemonic: usize, target: &Target) -> bool {
    forms(mnemonic, target).next().is_some()
}

#[cold]
pub(crate) fn unknown_mnemonic(name: &[u8], span: Span) -> Fault {
    let message = format!("unknown instruction `{}`", String::from_utf8_lossy(name));
    Fault::error("unknown-instruction", span, message)
}

#[cold]
pub(crate) fn absent_mnemonic(mnemonic: Mnemonic, target: &Target) -> Fault {
    let name = MNEMONICS.name(mnemonic.index);
    not_on_target(mnemonic.span, &format!("`{name}`"), target, |other| {
        exists(mnemonic.index, other)
    })
}

/// The words that start a modifier of this instruction.
pub(crate) fn modifier_words(mnemonic: usize, target: &Target) -> Vec<&'static str> {
    let takes = |role: Role| {
        let mut slots = forms(mnemonic, target).flat_map(|form| form.layout().slots());
        slots.any(|slot| slot.tag == role)
    };
    let words = KEYWORD_INDEX.names().zip(KEYWORDS);
    let own = words.filter(|(_, word)| matches!(*word, Keyword::Modifier(role) if takes(role)));
    own.map(|(name, _)| name).collect()
}

#[cold]
pub(crate) fn unknown_modifier(cursor: &Cursor, mnemonic: Mnemonic, target: &Target) -> Fault {
    let word = cursor.peek_name();
    let message = format!("unknown modifier `{}`", word.escape_ascii());
    Fault::error("unknown-modifier", cursor.token_span(), message)
        .with_help(mismatch::modifier_list(mnemonic.index, target))
        .suggesting(word, modifier_words(mnemonic.index, target))
}

#[cold]
pub(crate) fn pair_mismatch(
    mnemonics: [Mnemonic; 2],
    operands: [&mut [Operand]; 2],
    target: &Target,
    end: usize,
) -> Fault {
    let places = [(variant::DUAL_X, "first"), (variant::DUAL_Y, "second")];
    for (index, (variant, place)) in places.into_iter().enumerate() {
        let mnemonic = mnemonics[index];
        let half = Statement {
            mnemonic: Mnemonic {
                variant,
                ..mnemonic
            },
            operands: &*operands[index],
            target,
            end: if index == 0 {
                mnemonics[1].span.start as usize
            } else {
                end
            },
        };
        let fits = |variants| {
            half.forms(target)
                .any(|form| form.variants() & variants != 0)
        };
        if exists(mnemonic.index, target) && !fits(variant) {
            let name = MNEMONICS.name(mnemonic.index);
            let message = format!("`{name}` cannot be the {place} half of a dual instruction");
            let help = match fits(variant::DUAL_X | variant::DUAL_Y) {
                true => "it can be the other half",
                false => "the halves have names that start with `v_dual_`",
            };
            return Fault::error("dual-pair", mnemonic.span, message).with_help(help);
        } else if half.matching(target).is_none() {
            return half.mismatch();
        }
    }
    let message = "these halves have no encoding in common: a literal, or a suffix, does not go with input modifiers or a third source";
    Fault::error("dual-pair", mnemonics[1].span, message)
        .with_label(mnemonics[0].span, "the first half")
}

#[cold]
pub(crate) fn mismatch(
    mnemonic: Mnemonic,
    operands: &[Operand],
    target: &Target,
    end: usize,
) -> Fault {
    let statement = Statement {
        mnemonic,
        operands,
        target,
        end,
    };
    statement.mismatch()
}

impl Statement<'_> {
    /// The instruction's forms on any target, whatever the suffix.
    fn forms<'t>(&self, target: &'t Target) -> impl Iterator<Item = Form> + use<'t> {
        forms(self.mnemonic.index, target)
    }

    fn reaches(&self, form: Form) -> bool {
        form.variants() & self.mnemonic.variant != 0
    }

    fn suffix(&self) -> &'static str {
        let row = SUFFIXES.iter().find(|(_, it)| *it == self.mnemonic.variant);
        row.map_or("", |(suffix, _)| suffix)
    }

    fn matching(&self, target: &Target) -> Option<Form> {
        let mut copy = [Operand::default(); MAX_OPERANDS];
        let copy = &mut copy[..self.operands.len()];
        copy.copy_from_slice(self.operands);
        self.forms(target).find(|&form| {
            self.reaches(form) && matcher::place(form, copy, &mut [0; 8], target).is_some()
        })
    }

    fn mismatch(&self) -> Fault {
        let (mnemonic, target) = (self.mnemonic, self.target);
        let reached = self.forms(target).filter(|&form| self.reaches(form));
        let fault = match nearest::nearest(reached, self.operands, target) {
            Some((form, distance)) => match distance.first {
                Some((position, mismatch)) => self.fault(form, position, mismatch),
                // Each operand has a slot, but the matcher gives an optional one the first that fits.
                None => Fault::error(
                    "operand-mismatch",
                    mnemonic.span,
                    "these operands fit no form",
                ),
            },
            None if !exists(mnemonic.index, target) => absent_mnemonic(mnemonic, target),
            None => {
                let name = MNEMONICS.name(mnemonic.index);
                let what = format!("the `{}` form of `{name}`", self.suffix());
                not_on_target(mnemonic.span, &what, target, |other| {
                    self.forms(other).any(|form| self.reaches(form))
                })
            }
        };
        self.with_todays_spelling(fault)
            .unwrap_or_else(|fault| self.with_other_option(fault))
    }

    /// Says so if the statement is right as it stands under another option.
    fn with_other_option(&self, mut fault: Fault) -> Fault {
        if fault.name == name::NOT_ON_TARGET {
            return fault;
        }
        let is_right = |target: &Target| self.matching(target).is_some();
        if let Some((option, _)) =
            availability::alternatives(self.target).find(|it| is_right(&it.1))
        {
            let hint = format!("for {}, set the target option `{option}`", option.effect);
            fault.0.help = Some(match &fault.help {
                Some(help) => format!("{help}; or, {hint}"),
                None => hint,
            });
        }
        fault
    }
}

//! The names of encodings, fields, classes and features, which assembling never reads.

use crate::tables::Form;
use crate::{Features, Target};

include!(concat!(env!("OUT_DIR"), "/descriptions.rs"));

fn word(index: u16) -> &'static str {
    let start = |index: u16| usize::from(WORD_STARTS[usize::from(index)]);
    &WORDS[start(index)..start(index + 1)]
}

pub(super) fn description_start(form: Form) -> u16 {
    let key = (form.layout_index() as u16, form.mnemonic() as u16);
    match OTHER_DESCRIPTIONS.binary_search_by(|row| (row[0], row[1]).cmp(&key)) {
        Ok(row) => OTHER_DESCRIPTIONS[row][2],
        Err(_) => USUAL_DESCRIPTIONS[form.layout_index()],
    }
}

/// Starts with the form's encoding and the classes of its operands.
fn description(form: Form) -> &'static [u16] {
    &DESCRIPTIONS[description_start(form).into()..]
}

pub(super) fn encoding(form: Form) -> &'static str {
    word(description(form)[0])
}

/// `position` counts the slots that are not modifiers.
pub(super) fn class(form: Form, position: usize) -> &'static str {
    word(description(form)[1 + position])
}

/// The runs of bits that cover a form's encoding, each with its name.
pub(super) fn pieces(form: Form, target: &Target) -> Vec<(&'static str, Vec<u8>)> {
    let (name, family) = (description(form)[0], 1 << target.family() as u32);
    let row = (ENCODINGS.iter()).find(|row| row.0 == name && row.1 & family != 0);
    let pieces = row.map_or(&[][..], |row| &PIECES[row.2.into()..row.3.into()]);
    let named = |&(name, high, low): &(u16, u8, u8)| (word(name), (low..=high).collect());
    pieces.iter().map(named).collect()
}

/// A row of `tables/targets.txt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature {
    /// `option`, `feature` or `family`.
    pub kind: &'static str,
    pub name: &'static str,
    pub meaning: &'static str,
    pub bit: Features,
}

pub fn features() -> Vec<Feature> {
    let feature = |(bit, line): (usize, &'static str)| {
        let (kind, rest) = line.split_once(' ')?;
        let (name, meaning) = rest.split_once(' ')?;
        Some(Feature {
            kind,
            name,
            meaning,
            bit: Features(1 << bit),
        })
    };
    FEATURES.lines().enumerate().filter_map(feature).collect()
}

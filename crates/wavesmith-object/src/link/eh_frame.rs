//! `.eh_frame`: one copy of each common entry (CIE), followed by the entries (FDEs) of live code.

use std::ops::Range;

use foldhash::HashMap;
use wavesmith_text::name;

use super::parts::Form;
use super::symbols::Place;
use super::{Errors, Linker};
use crate::bytes::{Integer, within};
use crate::{Error, Relocation};

#[derive(Default)]
pub(super) struct Frames {
    /// After `select_frames`, only the kept ones, in the order of the file.
    pub entries: Vec<Entry>,
    /// Zero if no input has the section.
    pub align: u64,
    pub size: u64,
}

pub(super) struct Entry {
    pub part: u32,
    pub bytes: Range<usize>,
    pub relocations: Vec<Relocation>,
    /// For an FDE, the index of its CIE among the entries as they were read.
    pub common: Option<usize>,
}

impl Linker<'_> {
    pub(super) fn split_frames(&mut self, errors: &mut Errors) {
        let parts = self.parts.all.iter().zip(0..);
        for (part, index) in parts.filter(|(part, _)| part.form == Form::Frames) {
            self.frames.align = self.frames.align.max(part.align);
            let (data, entries) = (&*part.section.data, &mut self.frames.entries);
            let mut relocations = part.section.relocations.clone();
            relocations.sort_by_key(|relocation| relocation.offset);
            let mut relocations = relocations.into_iter().peekable();
            let (first, mut start) = (entries.len(), 0);
            let fault = loop {
                let length = match within(data, start as u64, 4).map(u32::parse) {
                    _ if start == data.len() => break None,
                    Some(0) => break None,
                    length => length.unwrap_or(0),
                };
                let Some(body) =
                    within(data, start as u64 + 4, length.into()).filter(|body| body.len() >= 4)
                else {
                    break Some("is cut off");
                };
                let end = start + 4 + body.len();
                let common = match u32::parse(body) as usize {
                    0 => None,
                    distance => {
                        let found = entries[first..]
                            .binary_search_by_key(&(start + 4).wrapping_sub(distance), |it| {
                                it.bytes.start
                            });
                        match found
                            .ok()
                            .filter(|found| entries[first + found].common.is_none())
                        {
                            None => break Some("points to no CIE"),
                            Some(found) => Some(first + found),
                        }
                    }
                };
                let own: Vec<_> =
                    std::iter::from_fn(|| relocations.next_if(|it| it.offset < end as u64))
                        .collect();
                if own
                    .iter()
                    .any(|it| it.offset as usize + it.kind.width() > end)
                {
                    break Some("has a relocation that runs past its end");
                }
                entries.push(Entry {
                    part: index,
                    bytes: start..end,
                    relocations: own,
                    common,
                });
                start = end;
            };
            if let Some(fault) = fault {
                let file = self.inputs[part.file as usize].name;
                errors.add(|| {
                    Error::new(
                        name::BAD_SECTION,
                        format!("{file}: the entry at .eh_frame+{start:#x} {fault}"),
                    )
                });
            }
        }
    }

    pub(super) fn select_frames(&mut self) {
        let entries = std::mem::take(&mut self.frames.entries);
        let mut firsts = HashMap::default();
        // For a CIE, the first CIE that equals it. For an FDE, the same for its CIE.
        let mut leaders = Vec::with_capacity(entries.len());
        let mut kept = Vec::new();
        for (index, entry) in entries.into_iter().enumerate() {
            let part = &self.parts[entry.part];
            let subject = entry
                .relocations
                .first()
                .map(|it| self.symbols.index(part.file, it.referent));
            let (leader, keep) = match entry.common {
                Some(common) => (
                    leaders[common],
                    subject.is_some_and(|it| matches!(self.symbols[it].place, Place::Part { .. })),
                ),
                None => {
                    let first = *firsts
                        .entry((&part.section.data[entry.bytes.clone()], subject))
                        .or_insert(index);
                    (first, first == index)
                }
            };
            leaders.push(leader);
            if keep {
                kept.push((leader, entry));
            }
        }
        kept.sort_by_key(|&(leader, _)| leader);
        self.frames.entries = kept.into_iter().map(|(_, entry)| entry).collect();
        // A zero length ends the section.
        self.frames.size = self
            .frames
            .entries
            .iter()
            .map(|entry| entry.bytes.len() as u64)
            .sum::<u64>()
            + 4;
    }
}

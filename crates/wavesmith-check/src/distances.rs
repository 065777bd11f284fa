//! Distances in code that the source gives as numbers, so that new instructions would spoil them.
//!
//! One may hide in a `.long`, a symbol or a macro. So they are found by trial: such a distance stays
//! the same although its two ends have moved apart.

use std::ops::RangeInclusive;

use wavesmith_asm::Statement;
use wavesmith_isa::Inst;
use wavesmith_object::{Object, SectionId};

use crate::addresses::{Known, moved};
use crate::finding::Site;
use crate::op::{Op, decode};
use crate::routines::{is_code, relocation_at};
use crate::source::Statements;

/// Each branch and each address worked out from `s_getpc_b64`, reached or not: whence and whither.
fn distances(object: &Object) -> Vec<[Site; 2]> {
    let (mut all, mut inst, mut uses) = (Vec::new(), Inst::default(), Vec::new());
    for (number, code) in (0..).zip(&object.sections).filter(|it| is_code(it.1)) {
        let (mut offset, mut known) = (0, Known::default());
        let site = |offset: usize| Site {
            section: SectionId(number),
            offset: offset as u64,
        };
        while let Some(rest) = code.data.get(offset..).filter(|it| !it.is_empty()) {
            let here = site(offset);
            if let Err(why) = decode(&mut inst, &object.target, rest) {
                offset += why.size;
                continue;
            }
            uses.clear();
            let op = Op::new(&inst, 0, &object.target, Default::default(), &mut uses);
            let address = known.address(object, &inst, here, offset);
            all.extend(address.map(|(to, since)| [site(since), to]));
            let is_taken = known.decision(&op) == Some(true);
            known.step(object, &inst, here, offset, &uses);
            offset += inst.size();
            if let Some(distance) = inst
                .branch_offset()
                .filter(|_| relocation_at(code, here.offset).is_none())
            {
                all.push([here, moved(site(offset), distance as i32)]);
                offset += if is_taken {
                    distance.max(0) as usize
                } else {
                    0
                };
            }
        }
    }
    all
}

/// Each statement of `old` but for padding, with itself in `new`, which has more.
fn paired<'a>(old: &'a Statements, new: &'a Statements) -> Option<Vec<[&'a Statement; 2]>> {
    let is_padding = |it: &Statement| it.text.contains("align") && !it.is_instruction;
    let mut later = new.0.iter();
    let pair = |it: &'a Statement| Some([it, later.find(|new| new.text == it.text)?]);
    old.0
        .iter()
        .filter(|it| !is_padding(it))
        .map(pair)
        .collect()
}

/// The indices of `old`'s statements between the ends of each distance that `new` has spoiled.
pub fn spoiled(
    old: (&Object, &Statements),
    new: (&Object, &Statements),
) -> Vec<RangeInclusive<usize>> {
    let pairs = paired(old.1, new.1).unwrap_or_default();
    // Going to what has been put before a statement is as good as going to the statement.
    let is_same_place = |was: Site, is: Site| {
        let at = pairs.partition_point(|[it, _]| {
            (it.section, it.offset + it.size) <= (was.section, was.offset)
        });
        let Some([old, new]) = pairs.get(at).filter(|it| it[0].section == was.section) else {
            return true;
        };
        let earlier = pairs[..at].last().filter(|it| it[0].section == was.section);
        match was.offset.saturating_sub(old.offset) {
            0 => {
                (earlier.map_or(0, |[_, it]| it.offset + it.size)..=new.offset).contains(&is.offset)
            }
            inside => is.offset == new.offset + inside,
        }
    };
    let length = |[from, to]: [Site; 2]| to.offset.wrapping_sub(from.offset);
    let both = distances(old.0).into_iter().zip(distances(new.0));
    let wrong =
        both.filter(|&(was, is)| length(was) == length(is) && !is_same_place(was[1], is[1]));
    let span = |([from, to], _): ([Site; 2], _)| {
        let ends = [from, moved(to, if from < to { -1 } else { 0 })];
        let [from, to] = [old.1.index_of(ends[0])?, old.1.index_of(ends[1])?];
        Some(from.min(to) + 1..=from.max(to))
    };
    wrong.filter_map(span).collect()
}

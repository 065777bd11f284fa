//! Giving every gap its size, and so every label its offset.

use wavesmith_object::elf;
use wavesmith_text::{ExprId, Fault, Span, Value};

use crate::Assembler;
use crate::emit::leb128;
use crate::expr::Stage;
use crate::sections::{GapKind, Place, SectionId};
use crate::source::Location;
use crate::symbols::{State, SymbolId};

/// Passes in which nothing grows for good, after which sizes count as going round in circles.
const PASSES: usize = 64;
/// Keeps sums of offsets from overflowing.
const LARGEST_SECTION: u64 = 1 << 60;

/// A gap, by the place just before it.
type GapAt = Place;

impl Assembler<'_> {
    /// Gives every label its offset. It may run again after more is emitted.
    pub fn lay_out(&mut self) {
        let mut restless = 0;
        while !self.abandoned {
            let moved = self.place_gaps();
            if let Some(location) = moved {
                restless += 1;
                if restless > PASSES {
                    let message = "this size depends on itself, and never settles";
                    let fault = self.fatal(Fault::error("layout-cycle", Span::default(), message));
                    self.report_at(location, fault);
                }
            } else if self.grow_gaps() {
                restless = 0;
            } else {
                return self.check_size();
            }
            if let Err(fault) = self.spend(0, Span::default()) {
                self.report_at(moved.unwrap_or_default(), fault);
            }
        }
    }

    pub fn gaps_of(&self, part: u32) -> impl Iterator<Item = usize> + use<> {
        0..self.sections.parts[part as usize].gaps.len()
    }

    pub fn gap(&self, part: u32, index: usize) -> (GapAt, GapKind, u64, Location) {
        let gap = &self.sections.parts[part as usize].gaps[index];
        let place = Place {
            part,
            gaps: index as u32,
            offset: gap.at,
        };
        (place, gap.kind, gap.size, gap.location)
    }

    /// Sizes the gaps that follow from offsets, and gives the location of one that moved anything.
    fn place_gaps(&mut self) -> Option<Location> {
        let mut moved = None;
        for section in 0..self.sections.all.len() {
            let mut end = 0;
            for index in 0..self.sections.all[section].parts.len() {
                let part = self.sections.all[section].parts[index].1;
                if std::mem::replace(&mut self.sections.parts[part as usize].base, end) != end {
                    moved = moved.or(Some(self.sections.all[section].location));
                    self.symbols.epoch += 1;
                }
                let mut total = 0;
                for index in self.gaps_of(part) {
                    let (place, kind, size, location) = self.gap(part, index);
                    let size = self.gap_size(place, kind).unwrap_or(Ok(size)).unwrap_or(0);
                    total = (total + size.min(LARGEST_SECTION)).min(LARGEST_SECTION);
                    self.spent = self.spent.saturating_add(4);
                    let gap = &mut self.sections.parts[part as usize].gaps[index];
                    if (gap.size, gap.total) != (size, total) {
                        (gap.size, gap.total) = (size, total);
                        moved = moved.or(Some(location));
                        self.symbols.epoch += 1;
                    }
                }
                let data = self.sections.parts[part as usize].data.len() as u64;
                end = (end + data + total).min(LARGEST_SECTION);
            }
            self.sections.all[section].size = end;
        }
        moved
    }

    /// Nothing for a gap that only ever grows.
    pub fn gap_size(&mut self, place: GapAt, kind: GapKind) -> Option<Result<u64, Fault>> {
        let offset = self.sections.offset_of(place);
        let fault = |name, message| Fault::error(name, Span::default(), message);
        Some(match kind {
            GapKind::Align { log2, most, .. } => {
                let padding = offset.next_multiple_of(1 << log2) - offset;
                Ok(if most != 0 && padding > most.into() {
                    0
                } else {
                    padding
                })
            }
            GapKind::Fill { count, pattern } => match self.number(count, Stage::LaidOut) {
                Ok(count @ 0..) => Ok((count as u64).saturating_mul(pattern.width.into())),
                Ok(count) => Err(fault(
                    "out-of-range",
                    format!("the count is {count}, but cannot be negative"),
                )),
                Err(why) => Err(self.explain(why, Stage::LaidOut, Span::default())),
            },
            GapKind::Org { offset: goal, .. } => self.org_offset(goal).and_then(|(goal, _)| {
                let size = u64::try_from(goal)
                    .ok()
                    .and_then(|goal| goal.checked_sub(offset));
                let message = format!("this cannot move back, from offset {offset} to {goal}");
                size.ok_or_else(|| fault("org-backwards", message))
            }),
            GapKind::Leb128 { .. } | GapKind::AfterBranch { .. } => return None,
        })
    }

    /// With the section of the label that it counts from, if any.
    pub fn org_offset(&mut self, goal: Value) -> Result<(i64, Option<SectionId>), Fault> {
        let id = match goal {
            Value::Constant(offset) => return Ok((offset, None)),
            Value::Deferred(id) => id,
        };
        let offset = self.evaluate(id, Stage::LaidOut).and_then(|sum| {
            match (sum.add.map(|add| self.symbols[add].state), sum.subtract) {
                (Some(State::Label(label)), None) => {
                    let offset = sum
                        .constant
                        .wrapping_add(self.sections.offset_of(label) as i64);
                    Ok((offset, Some(self.sections.section_of(label))))
                }
                _ => Ok((sum.number()?, None)),
            }
        });
        offset.map_err(|why| self.explain(why, Stage::LaidOut, Span::default()))
    }

    /// The offset of a label, if it is in `section`.
    pub fn offset_in(&self, symbol: SymbolId, section: SectionId) -> Option<u64> {
        match self.symbols[symbol].state {
            State::Label(place) if self.sections.section_of(place) == section => {
                Some(self.sections.offset_of(place))
            }
            _ => None,
        }
    }

    /// Grows the gaps whose contents need more room, all judged by the same offsets.
    fn grow_gaps(&mut self) -> bool {
        let mut grown = false;
        for part in 0..self.sections.parts.len() as u32 {
            for index in self.gaps_of(part) {
                let (place, kind, size, _) = self.gap(part, index);
                let needed = match kind {
                    GapKind::Leb128 { value, signed } => {
                        let value = self.number(Value::Deferred(value), Stage::LaidOut);
                        let mut bytes = Vec::new();
                        leb128(value.unwrap_or(0), signed, 0, &mut bytes);
                        bytes.len() as u64
                    }
                    GapKind::AfterBranch { target } if self.branch_needs_nop(target, place) => 4,
                    _ => 0,
                };
                if needed > size {
                    self.sections.parts[part as usize].gaps[index].size = needed;
                    grown = true;
                }
            }
        }
        grown
    }

    /// A branch that the linker resolves might get the bad offset too.
    fn branch_needs_nop(&mut self, target: ExprId, after: GapAt) -> bool {
        let Ok(sum) = self.evaluate(target, Stage::LaidOut) else {
            return false;
        };
        let mut branch = after;
        branch.offset -= 4;
        let distance = self.local_distance(&sum, branch);
        distance.is_none_or(|distance| distance / 4 - 1 == 0x3f)
    }

    fn check_size(&mut self) {
        let stored = |kind| kind != elf::SHT_NOBITS;
        let sections = self
            .sections
            .all
            .iter()
            .filter(|section| stored(section.kind));
        let total = sections.fold(0, |total, section| {
            section.size.max(section.align).saturating_add(total)
        });
        let endless = self
            .sections
            .all
            .iter()
            .any(|it| it.size == LARGEST_SECTION);
        if total > self.section_size_limit() || endless {
            let parts = self.sections.parts.iter();
            let parts = parts.filter(|part| endless || stored(self.sections[part.section].kind));
            let largest = parts.flat_map(|part| &part.gaps).max_by_key(|gap| gap.size);
            let location = largest.map(|gap| gap.location).unwrap_or_default();
            let fault = self.sections_too_large(Span::default());
            self.report_at(location, fault);
        }
    }
}

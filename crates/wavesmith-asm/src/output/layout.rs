//! Giving every gap its size, and so every label its offset.

use wavesmith_object::elf;
use wavesmith_text::{ExprId, Fault, Span, Value};

use super::backend::Backend;
use super::sections::{GapKind, SectionId};
use super::state::{size_limit, too_large};
use crate::files::Location;
use crate::number::leb128;
use crate::symbols::{Place, State, SymbolId};

/// Passes in which nothing grows for good, after which sizes count as going round in circles.
const PASSES: usize = 64;
/// Placing a gap takes as long as this many bytes of text do.
const GAP_COST: u64 = 4;
/// Keeps sums of offsets from overflowing.
const LARGEST_SECTION: u64 = 1 << 60;

/// A gap, by the place just before it.
type GapAt = Place;

impl Backend<'_, '_> {
    /// Gives every label its offset. It may run again after more is emitted.
    pub fn lay_out(&mut self) {
        let mut restless = 0;
        while !self.reports.abandoned {
            let moved = self.place_gaps();
            if let Some(location) = moved {
                restless += 1;
                if restless > PASSES {
                    let message = "this size depends on itself, and never settles";
                    let fault =
                        self.reports
                            .fatal(Fault::error("layout-cycle", Span::default(), message));
                    self.reports.report_at(location, fault);
                }
            } else if self.grow_gaps() {
                restless = 0;
            } else {
                return self.check_size();
            }
            if let Err(fault) = self.reports.spend(0, Span::default()) {
                self.reports.report_at(moved.unwrap_or_default(), fault);
            }
        }
    }

    pub fn gaps_of(&self, part: u32) -> impl Iterator<Item = usize> + use<> {
        0..self.output.sections.parts[part as usize].gaps.len()
    }

    pub fn gap(&self, part: u32, index: usize) -> (GapAt, GapKind, u64, Location) {
        let gap = &self.output.sections.parts[part as usize].gaps[index];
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
        for section in 0..self.output.sections.all.len() {
            let mut end = 0;
            for index in 0..self.output.sections.all[section].parts.len() {
                let part = self.output.sections.all[section].parts[index].1;
                if std::mem::replace(&mut self.output.sections.parts[part as usize].base, end)
                    != end
                {
                    moved = moved.or(Some(self.output.sections.all[section].location));
                    self.symbols.epoch += 1;
                }
                let mut total = 0;
                for index in self.gaps_of(part) {
                    let (place, kind, size, location) = self.gap(part, index);
                    let size = self.gap_size(place, kind).unwrap_or(Ok(size)).unwrap_or(0);
                    total = (total + size.min(LARGEST_SECTION)).min(LARGEST_SECTION);
                    self.reports.charge(GAP_COST);
                    let gap = &mut self.output.sections.parts[part as usize].gaps[index];
                    if (gap.size, gap.total) != (size, total) {
                        (gap.size, gap.total) = (size, total);
                        moved = moved.or(Some(location));
                        self.symbols.epoch += 1;
                    }
                }
                let data = self.output.sections.parts[part as usize].data.len() as u64;
                end = (end + data + total).min(LARGEST_SECTION);
            }
            self.output.sections.all[section].size = end;
        }
        moved
    }

    /// Nothing for a gap that only ever grows.
    pub fn gap_size(&mut self, place: GapAt, kind: GapKind) -> Option<Result<u64, Fault>> {
        let offset = self.offset_of(place);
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
            GapKind::Fill { count, pattern } => match self.number(count) {
                Ok(count @ 0..) => Ok((count as u64).saturating_mul(pattern.width.into())),
                Ok(count) => Err(fault(
                    "out-of-range",
                    format!("the count is {count}, but cannot be negative"),
                )),
                Err(why) => Err(self.explain(why)),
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
        let offset = self.evaluate(id).and_then(|sum| {
            match (sum.add.map(|add| self.symbols[add].state), sum.subtract) {
                (Some(State::Label(label)), None) => {
                    let offset = sum.constant.wrapping_add(self.offset_of(label) as i64);
                    Ok((offset, Some(self.output.sections.section_of(label))))
                }
                _ => Ok((sum.number()?, None)),
            }
        });
        offset.map_err(|why| self.explain(why))
    }

    /// The offset of a label, if it is in `section`.
    pub fn offset_in(&self, symbol: SymbolId, section: SectionId) -> Option<u64> {
        match self.symbols[symbol].state {
            State::Label(place) if self.output.sections.section_of(place) == section => {
                Some(self.offset_of(place))
            }
            _ => None,
        }
    }

    /// Grows the gaps whose contents need more room, all judged by the same offsets.
    fn grow_gaps(&mut self) -> bool {
        let mut grown = false;
        for part in 0..self.output.sections.parts.len() as u32 {
            for index in self.gaps_of(part) {
                let (place, kind, size, _) = self.gap(part, index);
                let needed = match kind {
                    GapKind::Leb128 { value, signed } => {
                        let value = self.number(Value::Deferred(value));
                        let mut bytes = Vec::new();
                        leb128(value.unwrap_or(0), signed, 0, &mut bytes);
                        bytes.len() as u64
                    }
                    GapKind::AfterBranch { target } if self.branch_needs_nop(target, place) => 4,
                    _ => 0,
                };
                if needed > size {
                    self.output.sections.parts[part as usize].gaps[index].size = needed;
                    grown = true;
                }
            }
        }
        grown
    }

    /// A branch that the linker resolves might get the bad offset too.
    fn branch_needs_nop(&mut self, target: ExprId, after: GapAt) -> bool {
        let Ok(sum) = self.evaluate(target) else {
            return false;
        };
        let mut branch = after;
        branch.offset -= 4;
        let distance = self.local_distance(&sum, branch);
        distance.is_none_or(|distance| distance / 4 - 1 == 0x3f)
    }

    fn check_size(&mut self) {
        let stored = |kind| kind != elf::SHT_NOBITS;
        let sections = &self.output.sections;
        let all = sections.all.iter().filter(|section| stored(section.kind));
        let total = all.fold(0, |total, it| it.size.max(it.align).saturating_add(total));
        let endless = sections.all.iter().any(|it| it.size == LARGEST_SECTION);
        if total > size_limit(self.reports.options) || endless {
            let parts = sections.parts.iter();
            let parts = parts.filter(|part| endless || stored(sections[part.section].kind));
            let largest = parts.flat_map(|part| &part.gaps).max_by_key(|gap| gap.size);
            let location = largest.map(|gap| gap.location).unwrap_or_default();
            let fault = too_large(Span::default(), self.reports);
            self.reports.report_at(location, fault);
        }
    }
}

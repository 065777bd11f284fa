//! The bytes of a section, once its gaps have their sizes.

use wavesmith_object::elf;
use wavesmith_text::{Fault, Span, Value};

use super::backend::Backend;
use super::sections::{GapKind, Pattern, SectionId};
use crate::files::Location;
use crate::number::leb128;

const S_NOP: Pattern = Pattern {
    value: wavesmith_isa::S_NOP_WORD as _,
    width: 4,
};

impl Backend<'_, '_> {
    /// Takes the bytes of a section with its gaps filled; none for one that stores no bytes.
    pub fn take_contents(&mut self, id: SectionId) -> Vec<u8> {
        let stored = self.output.sections[id].kind != elf::SHT_NOBITS;
        let mut contents = Vec::new();
        for (_, part) in self.output.sections[id].parts.clone() {
            let mut data = std::mem::take(&mut self.output.sections.parts[part as usize].data);
            if !stored && let Some(offset) = data.iter().position(|&byte| byte != 0) {
                let writer = self.writer_of(part, offset);
                self.report_stored_in_nobits(
                    id,
                    writer.unwrap_or(self.output.sections[id].location),
                );
            }
            let fillings: Vec<_> =
                (self.gaps_of(part).map(|index| self.filling(part, index))).collect();
            if !stored {
                continue;
            }
            // In place and from the back, so that a large section is never held twice.
            let gaps = &self.output.sections.parts[part as usize].gaps;
            let mut end = data.len();
            let grown = gaps.last().map_or(0, |gap| gap.total as usize);
            data.reserve_exact(grown);
            data.resize(end + grown, 0);
            for (gap, filling) in gaps.iter().zip(fillings).rev() {
                let (at, total) = (gap.at as usize, gap.total as usize);
                if total > 0 {
                    data.copy_within(at..end, at + total);
                    filling.write(&mut data[at + total - gap.size as usize..at + total]);
                }
                end = at;
            }
            match contents.is_empty() {
                true => contents = data,
                false => contents.extend(data),
            }
        }
        contents
    }

    pub fn report_stored_in_nobits(&mut self, id: SectionId, location: Location) {
        let name = self.symbols.shown(self.output.sections[id].symbol);
        let message = format!("section `{name}` is `@nobits`, so it can hold only zeros");
        let fault = Fault::error("data-in-nobits", Span::default(), message)
            .with_help("switch to `.text`, `.data` or `.rodata` first");
        let opened = Some(self.output.sections[id].location).filter(|&opened| opened != location);
        let labels = opened.map(|at| (at, "the section is opened here".into()));
        self.reports
            .report_labelled(location, fault, labels.into_iter().collect());
    }

    /// What goes in a gap. Whatever is wrong with the gap is reported here, once sizes are final.
    fn filling(&mut self, part: u32, index: usize) -> Filling {
        let (place, kind, size, location) = self.gap(part, index);
        if let Some(Err(fault)) = self.gap_size(place, kind) {
            self.reports.report_at(location, fault);
        }
        let section = self.output.sections.section_of(place);
        let filling = match kind {
            GapKind::Align { pattern: None, .. } | GapKind::AfterBranch { .. } => Filling::Nops,
            GapKind::Align {
                pattern: Some(pattern),
                ..
            } => {
                if size % u64::from(pattern.width) != 0 {
                    let width = pattern.width;
                    let message = format!(
                        "{size} bytes of padding are not a whole number of {width}-byte values"
                    );
                    self.trap(location, "misplaced-padding", message);
                }
                Filling::Pattern(pattern)
            }
            GapKind::Fill { pattern, .. } => Filling::Pattern(pattern),
            GapKind::Org { offset, fill } => {
                if self
                    .org_offset(offset)
                    .is_ok_and(|(_, home)| home.is_some_and(|home| home != section))
                {
                    let message = "this is a label of another section, and only its offset counts";
                    self.trap(location, "misplaced-padding", message);
                }
                Filling::Pattern(Pattern::byte(fill))
            }
            GapKind::Leb128 { value, signed } => {
                let value = self.final_number(Value::Deferred(value), location);
                Filling::Leb128(value.unwrap_or(0), signed)
            }
        };
        let zeros = matches!(
            filling,
            Filling::Pattern(Pattern { value: 0, .. }) | Filling::Nops
        );
        if self.output.sections[section].kind == elf::SHT_NOBITS && !zeros {
            self.report_stored_in_nobits(section, location);
        }
        filling
    }
}

enum Filling {
    Pattern(Pattern),
    /// Zeros up to a multiple of four bytes, then `s_nop 0`.
    Nops,
    Leb128(i64, bool),
}

impl Filling {
    fn write(self, out: &mut [u8]) {
        match self {
            Filling::Pattern(pattern) => pattern.write(out),
            Filling::Nops => {
                let (odd, words) = out.split_at_mut(out.len() % 4);
                odd.fill(0);
                S_NOP.write(words);
            }
            Filling::Leb128(value, signed) => {
                let mut bytes = Vec::new();
                leb128(value, signed, out.len(), &mut bytes);
                out.copy_from_slice(&bytes[..out.len()]);
            }
        }
    }
}

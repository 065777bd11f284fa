//! Appending to the current section.

use wavesmith_text::{Fault, Span, Value};

use crate::Assembler;
use crate::fixups::{Fixup, FixupKind};
use crate::sections::{GapKind, Pattern};
use crate::source::Location;

pub fn leb128(value: i64, signed: bool, least: usize, out: &mut Vec<u8>) {
    let mut rest = match signed {
        true => i128::from(value),
        false => i128::from(value as u64),
    };
    for length in 1.. {
        let byte = rest as u8 & 0x7f;
        rest >>= 7;
        let sign = -i128::from(signed && byte & 0x40 != 0);
        if rest == sign && length >= least {
            return out.push(byte);
        }
        out.push(byte | 0x80);
    }
}

/// Whether `value` is a signed or an unsigned number of `width` bytes.
pub fn fits(value: i64, width: u8) -> bool {
    width >= 8 || (-1 << (width * 8).saturating_sub(1)..1 << (width * 8)).contains(&value)
}

pub fn misfit(value: i64, width: u8) -> String {
    let bits = u32::from(width) * 8;
    let (least, most) = (-1i128 << bits.saturating_sub(1), (1i128 << bits) - 1);
    format!("the value is {value} ({value:#x}), but {bits} bits hold {least} to {most}")
}

impl Assembler<'_> {
    #[inline]
    pub fn emit_bytes(&mut self, bytes: &[u8]) {
        self.sections.data().extend_from_slice(bytes);
    }

    /// Appends the low `width` bytes of a value, which may be filled in later.
    pub fn emit_value(&mut self, value: Value, width: u8, location: Location) {
        let known = match value {
            Value::Constant(value) => value,
            Value::Deferred(expression) => {
                self.fixups.push(Fixup {
                    place: self.sections.here(),
                    kind: FixupKind::Data { width },
                    expression,
                    location,
                });
                0
            }
        };
        self.emit_bytes(&known.to_le_bytes()[..width.into()]);
    }

    /// Pads to a multiple of `1 << log2`, with `s_nop 0` where there is no pattern.
    pub fn emit_alignment(
        &mut self,
        log2: u8,
        pattern: Option<Pattern>,
        most: u32,
        location: Location,
    ) {
        let id = self.sections.current_id();
        self.sections[id].align = self.sections[id].align.max(1 << log2);
        let kind = GapKind::Align {
            log2,
            pattern,
            most,
        };
        self.sections.add_gap(kind, None, location);
    }

    /// Counts `bytes` that a directive is about to append against the limit.
    pub fn reserve(&mut self, bytes: u64, span: Span) -> Result<(), Fault> {
        self.sections.bulk = self.sections.bulk.saturating_add(bytes);
        if self.sections.bulk > self.section_size_limit() {
            return Err(self.sections_too_large(span));
        }
        Ok(())
    }

    /// Offsets in a part have 32 bits.
    pub fn section_size_limit(&self) -> u64 {
        self.options.limits.section_size.min(u32::MAX.into())
    }

    pub fn sections_too_large(&mut self, span: Span) -> Fault {
        let limit = self.section_size_limit();
        let message = format!("the sections would hold more than {limit} bytes");
        self.past_limit("section-size-limit", span, message)
    }
}

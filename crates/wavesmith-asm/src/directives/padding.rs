//! Fills, alignment and `.org`.

use wavesmith_object::elf;
use wavesmith_text::{Cursor, Fault, Span, Value};

use super::data::Real;
use crate::assembler::Assembler;
use crate::number::fits;
use crate::output::sections::{GapKind, Pattern};

/// A longer fill waits as a gap, so that a `@nobits` section never holds it.
const LONGEST_DIRECT_FILL: u64 = 256;

impl Assembler<'_> {
    pub(super) fn gap_at(
        &mut self,
        kind: GapKind,
        size: Option<u64>,
        span: Span,
    ) -> Result<(), Fault> {
        let location = self.locate(span);
        self.output.sections.add_gap(kind, size, location);
        self.check_entries(span)
    }

    fn in_nobits(&self) -> bool {
        self.output.sections[self.output.sections.current_id()].kind == elf::SHT_NOBITS
    }

    /// Appends `count` times the pattern; a negative count is the caller's to refuse.
    fn repeat_pattern(&mut self, count: Value, pattern: Pattern, span: Span) -> Result<(), Fault> {
        let size = match count {
            Value::Constant(count) => Some((count as u64).saturating_mul(pattern.width.into())),
            Value::Deferred(_) => None,
        };
        if let Some(size) = size.filter(|&size| size <= LONGEST_DIRECT_FILL || !self.in_nobits()) {
            self.reserve(size, span)?;
            if size <= LONGEST_DIRECT_FILL {
                let data = self.output.sections.data();
                let start = data.len();
                data.resize(start + size as usize, 0);
                pattern.write(&mut data[start..]);
                return Ok(());
            }
        }
        self.gap_at(GapKind::Fill { count, pattern }, size, span)
    }

    fn optional_fill_byte(&mut self, cursor: &mut Cursor) -> Result<u8, Fault> {
        match cursor.eat(b',') {
            true => Ok(self.low_bytes(cursor, 1)? as u8),
            false => Ok(0),
        }
    }

    fn warn_if_negative(&mut self, count: i64, span: Span) -> i64 {
        if count < 0 {
            let message = format!("this is {count}, so nothing is added");
            self.warn("no-effect", span, message);
        }
        count.max(0)
    }

    pub(super) fn fill(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (mut count, span) = self.value(cursor)?;
        let mut pattern = Pattern::byte(0);
        if cursor.eat(b',') {
            let (width, span) = self.absolute_at(cursor)?;
            if width > 8 {
                let message = format!("the size is {width}, and is cut to 8");
                self.truncated(span, message);
            }
            pattern.width = self.warn_if_negative(width, span).min(8) as u8;
            if cursor.eat(b',') {
                let start = cursor.pos;
                let wide = pattern.width > 4;
                pattern.value = self.low_bytes(cursor, if wide { 8 } else { pattern.width })?;
                if wide && pattern.value > u32::MAX.into() && matches!(count, Value::Constant(_)) {
                    let message = "`.fill` keeps only the low 32 bits of its value";
                    let trap = Fault::trap("truncated-value", cursor.span_from(start), message);
                    self.report_fault(trap.with_help("use `.quad` inside `.rept`"));
                }
            }
        }
        if let Value::Constant(known) = &mut count {
            *known = self.warn_if_negative(*known, span);
            pattern.value &= u64::from(u32::MAX);
            if *known > 0 {
                self.before_data();
            }
        }
        self.repeat_pattern(count, pattern, span)
    }

    pub(super) fn space(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (count, span) = self.value(cursor)?;
        let fill = self.optional_fill_byte(cursor)?;
        if let Value::Constant(count @ ..0) = count {
            let message = format!("the size is {count}, but cannot be negative");
            return Err(Fault::error("out-of-range", span, message));
        }
        self.repeat_pattern(count, Pattern::byte(fill), span)
    }

    fn block_count(&mut self, cursor: &mut Cursor) -> Result<(i64, Span), Fault> {
        let (count, span) = self.absolute_at(cursor)?;
        Ok((self.warn_if_negative(count, span), span))
    }

    pub(super) fn zero_block(&mut self, cursor: &mut Cursor, width: i64) -> Result<(), Fault> {
        let (count, span) = self.block_count(cursor)?;
        let bytes = Value::Constant(count.saturating_mul(width));
        self.repeat_pattern(bytes, Pattern::byte(0), span)
    }

    pub(super) fn integer_block(&mut self, cursor: &mut Cursor, width: u8) -> Result<(), Fault> {
        let (count, count_span) = self.block_count(cursor)?;
        cursor.expect(b',')?;
        if count > 0 {
            self.before_data();
        }
        match self.value(cursor)? {
            (Value::Constant(value), _) if fits(value, width) => {
                let value = value as u64;
                self.repeat_pattern(Value::Constant(count), Pattern { value, width }, count_span)
            }
            (value, span) => (0..count).try_for_each(|_| self.integer(value, width, span)),
        }
    }

    pub(super) fn real_block(&mut self, cursor: &mut Cursor, real: Real) -> Result<(), Fault> {
        let (count, span) = self.block_count(cursor)?;
        cursor.expect(b',')?;
        let (value, width) = (self.real(cursor, real)?, real as u8);
        if count > 0 {
            self.before_data();
        }
        self.repeat_pattern(Value::Constant(count), Pattern { value, width }, span)
    }

    pub(super) fn org_directive(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (offset, span) = self.value(cursor)?;
        let fill = self.optional_fill_byte(cursor)?;
        self.org(offset, fill, span)
    }

    pub fn org(&mut self, offset: Value, fill: u8, span: Span) -> Result<(), Fault> {
        self.gap_at(GapKind::Org { offset, fill }, None, span)
    }

    /// The alignment is in bytes or, with `by_power`, a power of two; the fill has `width` bytes.
    pub(super) fn align(
        &mut self,
        at: Span,
        cursor: &mut Cursor,
        by_power: bool,
        width: u8,
    ) -> Result<(), Fault> {
        if by_power && width == 1 && cursor.at_statement_end() {
            self.warn("no-effect", at, "with no alignment, this has no effect");
            return Ok(());
        }
        let (amount, span) = self.absolute_at(cursor)?;
        let log2 = match (by_power, amount) {
            (true, 0..32) => amount as u8,
            (true, _) => return Err(Fault::out_of_range(span, "the power of two", amount, 0, 31)),
            (false, 0) => 0,
            (false, 1..=0x8000_0000) if amount.count_ones() == 1 => amount.ilog2() as u8,
            (false, _) => {
                let message =
                    format!("the alignment is {amount}, but must be a power of two below 2^32");
                return Err(Fault::error("bad-alignment", span, message)
                    .with_help("this directive counts bytes; `.p2align` takes an exponent"));
            }
        };
        let (mut fill, mut most) = (None, 0);
        if cursor.eat(b',') {
            if cursor.peek() != b',' {
                fill = Some(self.low_bytes(cursor, width)?);
            }
            if cursor.eat(b',') {
                most = self.most_padding(cursor, log2)?;
            }
        }
        if fill.is_some_and(|fill| fill != 0) && self.in_nobits() {
            self.warn("no-effect", at, "a `@nobits` section is padded with zeros");
            fill = Some(0);
        }
        let is_code =
            self.output.sections[self.output.sections.current_id()].flags & elf::SHF_EXECINSTR != 0;
        // LLVM 14 took a zero byte to mean the default.
        let default = fill.is_none() || (self.options.legacy && (fill, width) == (Some(0), 1));
        let value = fill.unwrap_or(0);
        let pattern = (!is_code || !default).then_some(Pattern { value, width });
        let location = self.locate(at);
        self.output.emit_alignment(log2, pattern, most, location);
        self.check_entries(at)
    }

    /// Zero for no limit.
    fn most_padding(&mut self, cursor: &mut Cursor, log2: u8) -> Result<u32, Fault> {
        let (most, span) = self.absolute_at(cursor)?;
        if most < 1 {
            let fault = Fault::out_of_range(span, "the most padding", most, 1, 1 << log2);
            return Err(fault);
        }
        if most >= 1 << log2 {
            let message = "the padding is always less than this limit";
            self.warn("no-effect", span, message);
            return Ok(0);
        }
        Ok(most as u32)
    }
}

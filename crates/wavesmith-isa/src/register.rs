//! Registers, read and printed.

use crate::number;
use crate::operand::{Operand, VECTOR_CODE, kind};
use crate::tables::{KEYWORD_INDEX, KEYWORDS, Keyword, NAMED_REGISTERS, NamedRegister};
use crate::{Features, Target, explain};

use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault, Span, is_name_part};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum File {
    Vector,
    Accumulation,
    Scalar,
    Trap,
}

impl File {
    fn prefix(self) -> &'static str {
        ["v", "a", "s", "ttmp"][self as usize]
    }

    /// The source code of the file's first register, and how many it has.
    #[inline(always)]
    fn extent(self, target: &Target) -> (u16, u16) {
        match self {
            File::Vector | File::Accumulation => (VECTOR_CODE, 256),
            File::Scalar if target.has(Features::GFX10) => (0, 106),
            File::Scalar if target.has(Features::GFX8) => (0, 102),
            File::Scalar => (0, 104),
            File::Trap if target.has(Features::GFX9) => (108, 16),
            File::Trap => (112, 12),
        }
    }

    /// The file whose name comes next, and that name's length.
    #[inline(always)]
    fn at(cursor: &Cursor) -> Option<(File, usize)> {
        match cursor.peek() {
            b'v' => Some((File::Vector, 1)),
            b's' => Some((File::Scalar, 1)),
            b'a' if cursor.rest().starts_with(b"acc") => Some((File::Accumulation, 3)),
            b'a' => Some((File::Accumulation, 1)),
            b't' if cursor.rest().starts_with(b"ttmp") => Some((File::Trap, 4)),
            _ => None,
        }
    }
}

/// Takes `v1`, `v1.h`, `s[2:3]` and the like, or nothing if something else comes next.
#[inline(always)]
pub(crate) fn parse_numbered(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
    operand: &mut Operand,
) -> Result<bool, Fault> {
    let Some((file, mut length)) = File::at(cursor) else {
        return Ok(false);
    };
    let start = cursor.pos;
    if !cursor.peek_at(length).is_ascii_digit() {
        let mut ahead = *cursor;
        ahead.advance(length);
        if !ahead.eat(b'[') {
            return Ok(false);
        }
        *cursor = ahead;
        let first = number::constant(cursor, expressions)?;
        return finish_range(file, start, first, cursor, target, expressions, operand)
            .map(|()| true);
    }
    let mut index = 0i64;
    while let digit @ b'0'..=b'9' = cursor.peek_at(length) {
        index = (index * 10 + i64::from(digit - b'0')).min(u32::MAX.into());
        length += 1;
    }
    let half = half_at(cursor, length);
    length += if half == 0 { 0 } else { 2 };
    if is_name_part(cursor.peek_at(length)) {
        return Ok(false);
    }
    cursor.advance(length);
    *operand = checked(file, [index; 2], half, target, start, cursor)?;
    Ok(true)
}

/// Takes the rest of a register that begins at `start` and has its indices in brackets. The cursor
/// is after the index `first`.
#[inline(always)]
pub(crate) fn finish_range(
    file: File,
    start: usize,
    first: i64,
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
    operand: &mut Operand,
) -> Result<(), Fault> {
    let last = match cursor.eat(b':') {
        true => number::constant(cursor, expressions)?,
        false => first,
    };
    let mut half = 0;
    if cursor.peek() == b']' && cursor.peek_at(1) == b',' {
        cursor.pos += 1;
    } else {
        cursor.expect(b']')?;
        if first == last && cursor.peek() == b'.' {
            half = half_at(cursor, 0);
            cursor.advance(if half == 0 { 0 } else { 2 });
        }
    }
    *operand = checked(file, [first, last], half, target, start, cursor)?;
    Ok(())
}

/// The register that was written from `start` to the cursor.
#[inline(always)]
fn checked(
    file: File,
    [first, last]: [i64; 2],
    half: u64,
    target: &Target,
    start: usize,
    cursor: &Cursor,
) -> Result<Operand, Fault> {
    let Some(mut operand) = tuple(file, first, last, target) else {
        return Err(refusal(file, first, last, target, cursor.span_from(start)));
    };
    if half != 0 {
        if file != File::Vector {
            let message = "only vector registers have halves";
            return Err(Fault::error(
                "operand-mismatch",
                cursor.span_from(start),
                message,
            ));
        }
        operand.kind = operand.kind & !kind::VGPR | half;
    }
    Ok(operand)
}

#[inline(always)]
fn half_at(cursor: &Cursor, at: usize) -> u64 {
    if cursor.peek_at(at) != b'.' || is_name_part(cursor.peek_at(at + 2)) {
        return 0;
    }
    match cursor.peek_at(at + 1) {
        b'l' => kind::HALF,
        b'h' => kind::HALF | kind::HIGH_HALF,
        _ => 0,
    }
}

/// A scalar tuple starts at a multiple of its size, up to four.
#[inline(always)]
fn scalar_alignment(dwords: i64) -> i64 {
    if dwords > 2 { 4 } else { dwords }
}

#[inline(always)]
pub(crate) fn tuple(file: File, first: i64, last: i64, target: &Target) -> Option<Operand> {
    let (base, count) = file.extent(target);
    if first < 0 || last < first || last - first >= 32 {
        return None;
    } else if last >= i64::from(count) {
        std::hint::cold_path();
        // On gfx1250 a tuple may run on into the next 256 registers.
        if file != File::Vector || first >= 256 || !target.has(Features::GFX1250) {
            return None;
        }
    }
    let dwords = last - first + 1;
    let kind = match file {
        File::Vector | File::Accumulation => {
            let upper = if first >= 128 { kind::UPPER } else { 0 };
            let odd = if dwords > 1 && first & 1 != 0 {
                kind::ODD
            } else {
                0
            };
            upper
                | odd
                | if file == File::Vector {
                    kind::VGPR
                } else {
                    kind::AGPR
                }
        }
        _ if first & (scalar_alignment(dwords) - 1) != 0 => return None,
        File::Scalar => kind::SGPR | kind::NUMBERED,
        File::Trap if dwords.count_ones() != 1 => return None,
        File::Trap => kind::SGPR,
    };
    let dwords = dwords as u8;
    Some(Operand {
        kind: kind | kind::width(dwords),
        code: base + first as u16,
        dwords,
        ..Operand::default()
    })
}

#[cold]
fn refusal(file: File, first: i64, last: i64, target: &Target, span: Span) -> Fault {
    let (prefix, count) = (file.prefix(), i64::from(file.extent(target).1));
    let dwords = last.saturating_sub(first).saturating_add(1);
    if let Some(index) = [first, last]
        .into_iter()
        .find(|index| !(0..count).contains(index))
    {
        let gpu = target.processor().name;
        let message = format!(
            "there is no {prefix}{index}: {gpu} has {prefix}0 to {prefix}{}",
            count - 1
        );
        Fault::error("register-range", span, message)
    } else if last < first {
        Fault::error(
            "register-range",
            span,
            format!("the range runs backwards, from {first} to {last}"),
        )
    } else if dwords > 32 || first % scalar_alignment(dwords) == 0 {
        Fault::error(
            "register-width",
            span,
            format!("no operand is {dwords} {prefix} registers wide"),
        )
    } else {
        let alignment = scalar_alignment(dwords);
        let start = first - first % alignment;
        let message = format!(
            "{dwords} scalar registers must start at a multiple of {alignment}, not at {first}"
        );
        Fault::error("register-alignment", span, message).with_help(format!(
            "move the value, to `{prefix}[{start}:{}]` for example",
            start + dwords - 1
        ))
    }
}

fn named_operand(register: &NamedRegister) -> Operand {
    let width = if register.dwords == 0 {
        0
    } else {
        kind::width(register.dwords)
    };
    Operand {
        kind: register.kind | width,
        code: register.code,
        dwords: register.dwords,
        ..Operand::default()
    }
}

/// The register whose rows start at `row`, as the target has it.
#[inline]
pub(crate) fn named(row: u8, target: &Target, span: Span) -> Result<Operand, Fault> {
    let rows = &NAMED_REGISTERS[usize::from(row)..];
    let find = |target: &Target| {
        rows.iter()
            .take_while(|it| it.name == rows[0].name)
            .find(|it| target.meets(it.when))
    };
    if target.meets(rows[0].when) {
        return Ok(named_operand(&rows[0]));
    }
    let missing = || {
        explain::not_on_target(span, &format!("`{}`", rows[0].name), target, |other| {
            find(other).is_some()
        })
    };
    find(target).map(named_operand).ok_or_else(missing)
}

/// Takes any one register but a list.
pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<Option<Operand>, Fault> {
    let mut operand = Operand::default();
    if parse_numbered(cursor, target, expressions, &mut operand)? {
        return Ok(Some(operand));
    }
    let span = cursor.token_span();
    let Some(Keyword::Register(row)) = KEYWORD_INDEX
        .find(cursor.peek_name())
        .map(|index| KEYWORDS[index])
    else {
        return Ok(None);
    };
    cursor.name();
    named(row, target, span).map(Some)
}

/// Whether a text starts with what some GPU would read as a register. Editors colour by this.
pub fn starts_with_register(text: &[u8]) -> bool {
    starts(&Cursor::new(text))
}

/// Whether a register comes next.
pub(crate) fn starts(cursor: &Cursor) -> bool {
    let mut ahead = *cursor;
    let Some(name) = ahead.name() else {
        return cursor.peek() == b'[';
    };
    let is_numbered = File::at(cursor).is_some_and(|(_, length)| {
        let index = &name[length..];
        let index = index
            .strip_suffix(b".l")
            .or(index.strip_suffix(b".h"))
            .unwrap_or(index);
        if name.len() == length {
            ahead.peek() == b'['
        } else {
            !index.is_empty() && index.iter().all(u8::is_ascii_digit)
        }
    });
    is_numbered
        || matches!(
            KEYWORD_INDEX.find(name).map(|index| KEYWORDS[index]),
            Some(Keyword::Register(_))
        )
}

/// Takes `[v1, v2, v3]`, a tuple spelt out.
pub(crate) fn parse_list(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<Operand, Fault> {
    let start = cursor.pos;
    cursor.expect(b'[')?;
    let mut members: Vec<Operand> = Vec::new();
    loop {
        let at = *cursor;
        // LLVM takes a member in brackets of its own.
        let depth = std::iter::from_fn(|| cursor.eat(b'[').then_some(())).count();
        let member =
            parse(cursor, target, expressions)?.ok_or_else(|| at.expected("a register"))?;
        (0..depth).try_for_each(|_| cursor.expect(b']'))?;
        let files = kind::VECTOR | kind::NUMBERED;
        let follows = |last: &Operand| {
            member.code == last.code + 1 && member.kind & files == last.kind & files
        };
        if member.dwords > 1 || member.is(kind::HALF) || !members.last().is_none_or(follows) {
            let message =
                "a list holds single registers of one file, each one higher than the last";
            return Err(Fault::error(
                "register-list",
                cursor.span_from(at.pos),
                message,
            ));
        }
        members.push(member);
        if !cursor.eat(b',') {
            break;
        }
    }
    cursor.expect(b']')?;
    let (first, span) = (members[0], cursor.span_from(start));
    let Some(file) = file_of(&first, target) else {
        let whole = named_at(first.code, members.len() as u8, target).map(named_operand);
        let whole = if members.len() == 1 {
            Some(first)
        } else {
            whole.filter(|whole| whole.dwords == 2)
        };
        return whole.ok_or_else(|| {
            Fault::error("register-list", span, "these registers do not make a pair")
        });
    };
    let index = i64::from(first.code - file.extent(target).0);
    let last = index + members.len() as i64 - 1;
    tuple(file, index, last, target).ok_or_else(|| refusal(file, index, last, target, span))
}

#[inline]
fn file_of(operand: &Operand, target: &Target) -> Option<File> {
    let (base, count) = File::Trap.extent(target);
    match operand.kind {
        kinds if kinds & (kind::VGPR | kind::HALF) != 0 => Some(File::Vector),
        kinds if kinds & kind::AGPR != 0 => Some(File::Accumulation),
        kinds if kinds & kind::NUMBERED != 0 => Some(File::Scalar),
        _ => (base..base + count)
            .contains(&operand.code)
            .then_some(File::Trap),
    }
}

fn named_at(code: u16, dwords: u8, target: &Target) -> Option<&'static NamedRegister> {
    NAMED_REGISTERS.iter().find(|it| {
        it.code == code && (it.dwords == dwords || it.dwords == 0) && target.meets(it.when)
    })
}

#[inline(always)]
pub(crate) fn vector_at(
    index: u16,
    dwords: u8,
    is_accumulation: bool,
    target: &Target,
) -> Option<Operand> {
    let file = if is_accumulation {
        File::Accumulation
    } else {
        File::Vector
    };
    tuple(
        file,
        index.into(),
        i64::from(index) + i64::from(dwords) - 1,
        target,
    )
}

/// The scalar or named register that has this source code.
#[inline]
pub(crate) fn scalar_at(code: u16, dwords: u8, target: &Target) -> Option<Operand> {
    for file in [File::Scalar, File::Trap] {
        let (base, count) = file.extent(target);
        if (base..base + count).contains(&code) {
            let first = i64::from(code - base);
            return tuple(file, first, first + i64::from(dwords) - 1, target);
        }
    }
    named_at(code, dwords, target).map(named_operand)
}

/// Appends the first `length` bytes of a word. One store and a cut beat a copy of varying length.
#[inline(always)]
fn append(word: u64, length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(&word.to_le_bytes());
    out.truncate(end);
}

/// The decimal digits of a register's number, the first in the low byte, and how many they are.
#[inline(always)]
fn digits(number: u16) -> (u64, usize) {
    static DIGITS: [u32; 512] = {
        let (mut all, mut number) = ([0; 512], 0);
        while number < 512 {
            let length = 1 + (number >= 10) as u32 + (number >= 100) as u32;
            let padded = 0x30_3030 | (number / 100) | (number / 10 % 10) << 8 | (number % 10) << 16;
            all[number as usize] = padded >> (24 - 8 * length) | length << 24;
            number += 1;
        }
        all
    };
    let entry = DIGITS[usize::from(number) % DIGITS.len()];
    (u64::from(entry & 0xff_ffff), (entry >> 24) as usize)
}

pub(crate) fn print_tuple(prefix: &str, first: u16, dwords: u8, out: &mut Vec<u8>) {
    out.text(prefix);
    print_numbers((0, 0), first, dwords, out);
}

/// Appends `12` or `[4:5]` after a prefix of up to three bytes, given as a word and a length.
#[inline(always)]
fn print_numbers((prefix, start): (u64, usize), first: u16, dwords: u8, out: &mut Vec<u8>) {
    let (low, length) = digits(first);
    if dwords == 1 {
        return append(prefix | low << (8 * start), start + length, out);
    }
    let open = u64::from(b'[') | low << 8;
    append(prefix | open << (8 * start), start + 1 + length, out);
    let (high, length) = digits(first + u16::from(dwords) - 1);
    let close = u64::from(b']') << (8 * length);
    append(u64::from(b':') | (high | close) << 8, 2 + length, out);
}

/// Appends a register of the kinds `VGPR`, `AGPR` or `NUMBERED`, after a space or a comma and a space.
#[inline(always)]
pub(crate) fn print_numbered(operand: &Operand, has_comma: bool, out: &mut Vec<u8>) {
    let other = if operand.is(kind::AGPR) { b'a' } else { b's' };
    let letter = if operand.is(kind::VGPR) { b'v' } else { other };
    let prefix = u64::from(b' ') | u64::from(letter) << 8;
    let (first, dwords) = (operand.code % VECTOR_CODE, operand.dwords);
    match has_comma {
        true => print_numbers((u64::from(b',') | prefix << 8, 3), first, dwords, out),
        false => print_numbers((prefix, 2), first, dwords, out),
    }
}

pub(crate) fn print(operand: &Operand, target: &Target, out: &mut Vec<u8>) {
    let Some(file) = file_of(operand, target) else {
        return out.text(
            named_at(operand.code, operand.dwords, target).map_or("", |register| register.name),
        );
    };
    print_tuple(
        file.prefix(),
        operand.code - file.extent(target).0,
        operand.dwords,
        out,
    );
    if operand.is(kind::HALF) {
        out.text(if operand.is(kind::HIGH_HALF) {
            ".h"
        } else {
            ".l"
        });
    }
}

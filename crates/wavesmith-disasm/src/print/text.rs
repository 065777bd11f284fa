//! Columns, numbers and bytes.

use wavesmith_text::print::Print;

/// The width of a mnemonic or a directive, with the blanks after it.
const OPERANDS: usize = 24;
/// Where a comment starts, after a line's tab.
const COMMENTS: usize = 72;
const BYTES_A_LINE: usize = 16;
const SHORTEST_STRING: usize = 6;
const LONGEST_STRING_LINE: usize = 96;

/// Starts a line, up to its operands.
#[inline]
pub fn directive(name: impl AsRef<[u8]>, out: &mut Vec<u8>) {
    let name = name.as_ref();
    let end = out.len() + 1 + OPERANDS.max(name.len() + 1);
    out.push(b'\t');
    out.extend_from_slice(name);
    // A fixed length takes no call to copy.
    out.extend_from_slice(&[b' '; OPERANDS]);
    out.truncate(end);
}

/// The first `known` bytes of `text` have no blank.
#[inline]
pub fn instruction(text: &[u8], known: usize, out: &mut Vec<u8>) {
    match text[known..].iter().position(|&byte| byte == b' ') {
        Some(more) => {
            directive(&text[..known + more], out);
            out.extend_from_slice(&text[known + more + 1..]);
        }
        None => {
            out.push(b'\t');
            out.extend_from_slice(text);
        }
    }
}

/// Starts a comment on the line that begins at `start`.
pub fn comment(start: usize, out: &mut Vec<u8>) {
    out.resize((start + 1 + COMMENTS).max(out.len() + 1), b' ');
    out.text("; ");
}

/// At least `least` hexadecimal digits.
#[inline]
pub fn digits(value: u64, least: u32, out: &mut Vec<u8>) {
    let count = ((value | 1).ilog2() / 4 + 1).max(least);
    out.extend(
        (0..count)
            .rev()
            .map(|at| b"0123456789abcdef"[(value >> (at * 4)) as usize & 15]),
    );
}

/// With its sign, or nothing for zero.
pub fn addend(value: i64, out: &mut Vec<u8>) {
    if value > 0 {
        out.push(b'+');
    }
    if value != 0 {
        out.decimal(value);
    }
}

/// Words, or bytes if they make no whole number of words.
pub fn units(bytes: &[u8], prefix: &str, separator: &str, out: &mut Vec<u8>) {
    let width = if bytes.len().is_multiple_of(4) { 4 } else { 1 };
    for (index, unit) in bytes.chunks(width).enumerate() {
        out.text(if index == 0 { "" } else { separator });
        out.text(prefix);
        let value = unit
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u64::from(byte));
        digits(value, 2 * width as u32, out);
    }
}

/// One statement, without the end of its line.
pub fn numbers(bytes: &[u8], out: &mut Vec<u8>) {
    directive(
        if bytes.len().is_multiple_of(4) {
            ".long"
        } else {
            ".byte"
        },
        out,
    );
    units(bytes, "0x", ", ", out);
}

pub fn zeros(count: u64, out: &mut Vec<u8>) {
    directive(".zero", out);
    out.text(&format!("{count}\n"));
}

pub fn string(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\n' => out.text("\\n"),
            b'\t' => out.text("\\t"),
            b' '..=b'~' => out.push(byte),
            _ => out.text(&format!("\\{byte:03o}")),
        }
    }
    out.push(b'"');
}

/// Lines for bytes that start at `offset` of their section.
pub fn data(mut bytes: &[u8], mut offset: u64, out: &mut Vec<u8>) {
    while !bytes.is_empty() {
        let run = |test: fn(&u8) -> bool, most| {
            bytes.iter().take(most).take_while(|&it| test(it)).count()
        };
        let empty = run(|&byte| byte == 0, usize::MAX);
        let letters = run(
            |byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t'),
            LONGEST_STRING_LINE,
        );
        let size = if empty == bytes.len() && empty > 4 || empty >= BYTES_A_LINE {
            let size = if empty == bytes.len() {
                empty
            } else {
                empty & !3
            };
            zeros(size as u64, out);
            size
        } else if letters == LONGEST_STRING_LINE
            || letters >= SHORTEST_STRING && bytes.get(letters) == Some(&0)
        {
            let ends = bytes.get(letters) == Some(&0);
            directive(if ends { ".asciz" } else { ".ascii" }, out);
            string(&bytes[..letters], out);
            out.push(b'\n');
            letters + usize::from(ends)
        } else {
            let size = match (offset % 4, bytes.len()) {
                (0, 4..) => bytes.len().min(BYTES_A_LINE) & !3,
                (past, length) => length.min(4 - past as usize),
            };
            numbers(&bytes[..size], out);
            out.push(b'\n');
            size
        };
        (bytes, offset) = (&bytes[size..], offset + size as u64);
    }
}

//! Scanning that needs no state: lines, names, strings and numbers.

use std::borrow::Cow;

use crate::{Cursor, Fault, Span, is_name_part, is_name_start, scan};

pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    // Checking for valid text is much faster than repairing it.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The length of a UTF-8 byte-order mark at the start.
pub fn byte_order_mark(text: &[u8]) -> usize {
    if text.starts_with(b"\xef\xbb\xbf") {
        3
    } else {
        0
    }
}

/// Says so if a file is not assembly source at all.
pub fn not_source_text(text: &[u8]) -> Option<Fault> {
    let fault = |name, message, help| Fault::error(name, Span::default(), message).with_help(help);
    let head = &text[..text.len().min(256)];
    Some(match head {
        _ if text.len() >= u32::MAX as usize => {
            fault("file-too-large", "this file has 4 GiB or more", "split it")
        }
        [0xff, 0xfe, ..]
        | [0xfe, 0xff, ..]
        | [1..=255, 0, 1..=255, 0, ..]
        | [0, 1..=255, 0, 1..=255, ..] => {
            fault("utf-16", "this file is UTF-16 text", "save it as UTF-8")
        }
        [0x7f, b'E', b'L', b'F', ..] => fault(
            "binary-input",
            "this is a binary ELF file, not assembly source",
            "`wavesmith dis` turns a code object into source",
        ),
        _ if head.contains(&0) => fault(
            "binary-input",
            "this is a binary file, not assembly source",
            "`.incbin` puts a file's bytes in a section",
        ),
        _ => return None,
    })
}

/// Names a character that only looks like assembly, in the statement that starts at `start`.
#[cold]
pub fn look_alike(text: &[u8], start: usize) -> Option<Fault> {
    let mut cursor = Cursor { text, pos: start };
    while !cursor.at_statement_end() && cursor.peek().is_ascii() {
        cursor.advance(token_length(cursor.rest()));
    }
    let at = cursor.pos;
    let chunk = text.get(at..text.len().min(at + 4))?.utf8_chunks().next()?;
    let (character, length) = match chunk.valid().chars().next() {
        Some(character) => (character, character.len_utf8()),
        None => (char::from(text[at]), 1),
    };
    let (what, plain) = match character {
        '\0'..='\x7f' => return None,
        '\u{a0}' | '\u{202f}' | '\u{2007}' => ("a non-breaking space", "an ordinary space"),
        '\u{2000}'..='\u{200a}' | '\u{3000}' => ("a typographic space", "an ordinary space"),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => {
            ("an invisible character", "nothing")
        }
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic minus or dash", "`-`"),
        '\u{2018}' | '\u{2019}' => ("a typographic quote", "`'`"),
        '\u{201c}' | '\u{201d}' => ("a typographic quote", "`\"`"),
        _ => ("not ASCII", "ASCII, or put the name in double quotes"),
    };
    let message = format!("the character U+{:04X} here is {what}", character as u32);
    let fault = Fault::error("non-ascii", Span::new(at, at + length), message);
    Some(fault.with_help(format!("replace it with {plain}")))
}

/// The offset of the line ending at or after `from`, or of the end of the text.
#[inline]
pub fn line_end(text: &[u8], from: usize) -> usize {
    scan::next_far(text, from, const { scan::any_of(b"\n\r") })
}

/// The length of a string or a character constant, else one.
#[inline]
pub fn token_length(text: &[u8]) -> usize {
    match text {
        [b'"', ..] => string_length(text).unwrap_or(1),
        [b'\'', b'\\', _, b'\'', ..] => 4,
        [b'\'', _, b'\'', ..] => 3,
        _ => 1,
    }
}

/// Whether it is certain that no string or comment in `text` could reach into what follows it.
pub fn is_closed(text: &[u8]) -> bool {
    let opens = |&at: &usize| text[..at].ends_with(b"/");
    let last_comment = memchr::memrchr_iter(b'*', text).find(opens);
    memchr::memchr(b'"', text).is_none()
        && !text[text.len().saturating_sub(3)..].contains(&b'\'')
        && last_comment.is_none_or(|at| memchr::memmem::find(&text[at + 1..], b"*/").is_some())
}

/// Moves to the start of the next line. Strings and block comments may span lines.
#[inline]
pub fn skip_statement(cursor: &mut Cursor) {
    skip_to_statement_end(cursor);
    if cursor.peek() != b'\n' {
        cursor.pos = line_end(cursor.text, cursor.pos);
    }
    cursor.pos += 1;
}

/// Moves to the comment or the line ending that ends the statement.
pub fn skip_to_statement_end(cursor: &mut Cursor) {
    loop {
        const STOPS: scan::Class<6> = scan::any_of(b"\n\r;/\"'");
        cursor.pos = scan::next_far(cursor.text, cursor.pos, STOPS);
        cursor.skip_blanks();
        if cursor.at_statement_end() {
            return;
        }
        cursor.pos += token_length(cursor.rest());
    }
}

/// Where the statement ends, unless the comment or line end that is found is in a string or a
/// block comment.
#[inline(always)]
pub fn likely_statement_end(cursor: &Cursor) -> usize {
    let mut end = *cursor;
    loop {
        end.pos = scan::next_far(end.text, end.pos, const { scan::any_of(b"\n\r;/") });
        if end.at_statement_end() {
            return end.pos;
        }
        end.pos += 1;
    }
}

pub const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [first, rest @ ..] = members {
        set[*first as usize] = true;
        members = rest;
    }
    set
}

/// Moves over blanks, comments and empty lines, and says whether a statement follows.
#[inline(always)]
pub fn seek_statement(cursor: &mut Cursor) -> bool {
    loop {
        cursor.pos = scan::past(cursor.text, cursor.pos, const { scan::any_of(b" \t\n\r") });
        let start = cursor.pos;
        match cursor.rest() {
            [first, ..] if is_name_start(*first) => return true,
            [b';' | b'#', ..] | [b'/', b'/', ..] => cursor.pos = line_end(cursor.text, start),
            [] => return false,
            _ => cursor.skip_blanks(),
        }
        if cursor.pos == start {
            return true;
        }
    }
}

#[inline]
pub fn end_of_statement(cursor: &Cursor) -> Result<(), Fault> {
    if cursor.at_statement_end() {
        return Ok(());
    }
    Err(cursor.expected("the end of the line"))
}

/// Runs `item` for each of none or more items with commas between them.
#[inline]
pub fn list(
    cursor: &mut Cursor,
    mut item: impl FnMut(&mut Cursor) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut more = !cursor.at_statement_end();
    while more {
        item(cursor)?;
        more = cursor.eat(b',');
    }
    match cursor.at_statement_end() {
        true => Ok(()),
        false => Err(cursor.expected("`,` or the end of the line")),
    }
}

/// Takes everything up to and including the statement `end`, and gives the text before it.
/// `opening` is the directive that started the block.
pub fn raw_block(cursor: &mut Cursor, opening: Span, end: &str) -> Result<Span, Fault> {
    let start = cursor.pos;
    while seek_statement(cursor) {
        let body = Span::new(start, cursor.pos);
        if cursor.eat_name(end) {
            return Ok(body);
        }
        cursor.pos = line_end(cursor.text, cursor.pos) + 1;
    }
    Err(unclosed(cursor.text, opening, end))
}

#[cold]
pub fn unclosed(text: &[u8], opening: Span, end: &str) -> Fault {
    let message = format!("this `{}` has no `{end}`", lossy(opening.of(text)));
    Fault::error("unclosed-block", opening, message)
}

/// With both quotes.
pub fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += memchr::memchr2(b'"', b'\\', text.get(at..)?)?;
        if text[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

/// The bytes between double quotes, with escapes left as written.
pub fn raw_string<'t>(cursor: &mut Cursor<'t>) -> Result<&'t [u8], Fault> {
    let rest = cursor.rest();
    if cursor.peek() != b'"' {
        return Err(cursor.expected("a string in double quotes"));
    }
    let Some(length) = string_length(rest) else {
        let span = Span::new(cursor.pos, line_end(cursor.text, cursor.pos));
        return Err(Fault::error(
            "syntax",
            span,
            "this string has no closing `\"`",
        ));
    };
    cursor.advance(length);
    Ok(&rest[1..length - 1])
}

/// The bytes between double quotes, with escapes decoded.
pub fn string(cursor: &mut Cursor) -> Result<Vec<u8>, Fault> {
    let base = cursor.pos + 1;
    let raw = raw_string(cursor)?;
    let (mut bytes, mut at) = (Vec::with_capacity(raw.len()), 0);
    while let Some(plain) = memchr::memchr(b'\\', &raw[at..]) {
        bytes.extend_from_slice(&raw[at..at + plain]);
        at += plain;
        let (byte, length) = escape(&raw[at + 1..]).ok_or_else(|| {
            let span = Span::new(base + at, base + at + 2);
            Fault::error(
                "bad-escape",
                span,
                "this is not an escape that a string can hold",
            )
            .with_help(
                r#"the escapes are \b \f \n \r \t \" \\, \0 to \377, and \x with hex digits"#,
            )
        })?;
        bytes.push(byte);
        at += 1 + length;
    }
    bytes.extend_from_slice(&raw[at..]);
    Ok(bytes)
}

/// The byte that the text after a backslash stands for, and the length of that text.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let digits = |text: &[u8], radix: u32, most: usize| {
        let digits = text.iter().take(most);
        let digits = digits.map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0u32, 0), |(value, count), digit| {
            (value.wrapping_mul(radix).wrapping_add(digit), count + 1)
        })
    };
    Some(match *text.first()? {
        b'x' | b'X' => match digits(&text[1..], 16, usize::MAX) {
            (_, 0) => return None,
            (value, count) => (value as u8, count + 1),
        },
        b'0'..=b'7' => {
            let (value, count) = digits(text, 8, 3);
            (u8::try_from(value).ok()?, count)
        }
        byte @ (b'"' | b'\\') => (byte, 1),
        byte => (control_character(byte)?, 1),
    })
}

pub fn control_character(letter: u8) -> Option<u8> {
    Some(match letter {
        b'b' => 8,
        b'f' => 12,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        _ => return None,
    })
}

/// A symbol's name: plain, in double quotes, or after a `$` or an `@`.
#[inline(always)]
pub fn symbol_name<'t>(cursor: &mut Cursor<'t>) -> Result<&'t [u8], Fault> {
    match cursor.name() {
        Some(name) => Ok(name),
        None => unusual_name(cursor),
    }
}

/// The same, with the span of the name inside any quotes.
#[inline(always)]
pub fn name_and_span<'t>(cursor: &mut Cursor<'t>) -> Result<(&'t [u8], Span), Fault> {
    let start = cursor.pos + usize::from(cursor.peek() == b'"');
    symbol_name(cursor).map(|name| (name, Span::new(start, start + name.len())))
}

fn unusual_name<'t>(cursor: &mut Cursor<'t>) -> Result<&'t [u8], Fault> {
    match cursor.rest() {
        [b'"', ..] => raw_string(cursor),
        rest @ [b'$' | b'@', next, ..] if is_name_part(*next) => {
            let length = rest.iter().take_while(|&&byte| is_name_part(byte)).count();
            cursor.advance(length);
            Ok(&rest[..length])
        }
        _ => Err(cursor.expected("a name")),
    }
}

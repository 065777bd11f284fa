//! Splitting the rest of a line into arguments.

use std::ops::Range;

use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Fault, Span, is_name_part, scan};

use super::Macro;
use super::template::{SHORT_PIECE, append};
use crate::{Assembler, lex};

#[derive(Default)]
pub struct Arguments {
    bytes: Vec<u8>,
    /// Absent where none was given; `""` gives an empty one.
    ranges: Vec<Option<Range<usize>>>,
}

impl Arguments {
    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    /// The bytes of all arguments, and where this one is in them.
    #[inline]
    pub fn get(&self, index: usize) -> (&[u8], Range<usize>) {
        (&self.bytes, self.ranges[index].clone().unwrap_or_default())
    }

    pub fn of_each_byte(bytes: &[u8]) -> Arguments {
        Arguments {
            bytes: bytes.into(),
            ranges: (0..bytes.len()).map(|at| Some(at..at + 1)).collect(),
        }
    }
}

/// The length of the operator that comes next. Blanks around one do not end an argument.
#[inline]
fn operator(cursor: &Cursor) -> Option<usize> {
    match (cursor.peek(), cursor.peek_at(1)) {
        (b'=' | b'!' | b'<' | b'>', b'=') => Some(2),
        (b'/', b'/' | b'*') => None,
        (b'.', next) => (!is_name_part(next)).then_some(1),
        (b'+' | b'-' | b'~' | b'/' | b'*' | b'=' | b'|' | b'^' | b'&' | b'!' | b'<' | b'>', _) => {
            Some(1)
        }
        _ => None,
    }
}

/// Takes spaces and the comments straight after them, and says whether there were any.
#[inline]
fn spaces(cursor: &mut Cursor) -> bool {
    let start = cursor.pos;
    while matches!(cursor.peek(), b' ' | b'\t') {
        cursor.pos += 1;
    }
    while cursor.pos > start
        && let Some(length) = comment_length(cursor)
    {
        cursor.pos += length;
    }
    cursor.pos > start
}

#[inline]
fn comment_length(cursor: &Cursor) -> Option<usize> {
    let inside = cursor.rest().strip_prefix(b"/*")?;
    Some(memchr::memmem::find(inside, b"*/")? + 4)
}

/// Appends one argument, which ends at a comma or at blanks, outside parentheses.
#[inline]
pub fn plain(cursor: &mut Cursor, keep_quotes: bool, out: &mut Vec<u8>) -> Result<bool, Fault> {
    let (start, mut depth, mut given) = (cursor.pos, 0usize, false);
    loop {
        let run = ordinary_run(cursor);
        out.extend_from_slice(run);
        cursor.pos += run.len();
        given |= !run.is_empty();
        match cursor.peek() {
            b',' | b'\n' if depth == 0 => return Ok(given),
            b'.' if in_name(cursor) => {
                out.push(b'.');
                cursor.pos += 1;
                given = true;
                continue;
            }
            _ => {}
        }
        if cursor.peek() == b'=' && cursor.peek_at(1) != b'=' {
            let message = "a macro argument cannot hold `=`";
            return Err(Fault::error("bad-argument", cursor.token_span(), message)
                .with_help("put the argument in double quotes"));
        }
        if depth == 0 {
            let spaced = spaces(cursor);
            if let Some(length) = operator(cursor) {
                out.extend(&cursor.rest()[..length]);
                cursor.pos += length;
                given = true;
                spaces(cursor);
                continue;
            }
            if spaced {
                return Ok(given);
            }
        }
        if cursor.at_statement_end() {
            let message = "this argument has a `(` with no `)`";
            return match depth {
                0 => Ok(given),
                _ => Err(Fault::error(
                    "bad-argument",
                    cursor.span_from(start),
                    message,
                )),
            };
        }
        let token = &cursor.rest()[..token_length(cursor)];
        match token {
            b"(" => depth += 1,
            b")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        match token {
            [b'"', inside @ .., b'"'] if !keep_quotes => out.extend(inside),
            [byte] => out.push(*byte),
            _ => out.extend(token),
        }
        cursor.pos += token.len();
        given = true;
    }
}

/// The bytes at the cursor that are copied whatever follows: names, numbers and plain operators.
#[inline(always)]
fn ordinary_run<'t>(cursor: &Cursor<'t>) -> &'t [u8] {
    // Letters, digits and `:?@[]_$*+-`.
    const ORDINARY: scan::Class<8> = [
        *b"az", *b"?[", *b"0:", *b"]]", *b"__", *b"$$", *b"*+", *b"--",
    ];
    let end = scan::past(cursor.text, cursor.pos, ORDINARY);
    let mut run = cursor.text.get(cursor.pos..end).unwrap_or_default();
    // An operator at the end also takes the blanks after it.
    if let [before @ .., b'+' | b'-' | b'*'] = run {
        run = before;
    }
    run
}

/// Whether the `.` at the cursor is part of a name or a number.
fn in_name(cursor: &Cursor) -> bool {
    is_name_part(cursor.peek_at(1)) || is_name_part(cursor.text[cursor.pos - 1])
}

fn token_length(cursor: &Cursor) -> usize {
    match cursor.peek() {
        b'"' | b'\'' => lex::token_length(cursor.rest()),
        b'/' => comment_length(cursor).unwrap_or(1),
        _ => operator(cursor).unwrap_or(1),
    }
}

/// Appends `<text>`, in which `!` escapes a character, if that comes next.
fn bracketed(cursor: &mut Cursor, out: &mut Vec<u8>) -> bool {
    let (mut ahead, start) = (*cursor, out.len());
    loop {
        ahead.pos += 1;
        match ahead.peek() {
            b'>' => break,
            b'\n' | b'\r' => {
                out.truncate(start);
                return false;
            }
            b'!' => ahead.pos += 1,
            _ => {}
        }
        out.push(ahead.peek());
    }
    ahead.advance(1);
    *cursor = ahead;
    true
}

/// Takes `name=`, if that comes next.
#[inline]
fn keyword<'t>(cursor: &mut Cursor<'t>) -> Option<&'t [u8]> {
    let mut ahead = *cursor;
    let name = ahead.name()?;
    if ahead.peek_at(1) == b'=' || !ahead.eat(b'=') {
        return None;
    }
    *cursor = ahead;
    Some(name)
}

impl Assembler<'_> {
    #[inline]
    fn argument(
        &mut self,
        cursor: &mut Cursor,
        takes_rest: bool,
        keep_quotes: bool,
        out: &mut Vec<u8>,
    ) -> Result<Option<Range<usize>>, Fault> {
        let (start, alternate) = (out.len(), self.macros.alternate);
        let given = if alternate && cursor.eat(b'%') {
            out.decimal(self.absolute(cursor)?);
            true
        } else if alternate && cursor.peek() == b'<' && bracketed(cursor, out) {
            true
        } else if takes_rest {
            let from = cursor.pos;
            lex::skip_to_statement_end(cursor);
            out.extend(cursor.text.get(from..cursor.pos).unwrap_or_default());
            cursor.pos > from
        } else {
            plain(cursor, keep_quotes, out)?
        };
        Ok(given.then_some(start..out.len()))
    }

    /// The values of an `.irp`. Empty ones at the end do not count.
    pub(super) fn values(&mut self, cursor: &mut Cursor) -> Result<Arguments, Fault> {
        let mut values = Arguments::default();
        while !cursor.at_statement_end() {
            let range = self.argument(cursor, false, false, &mut values.bytes)?;
            values.ranges.push(range);
            cursor.eat(b',');
        }
        let given = values.ranges.iter().rposition(Option::is_some);
        values.ranges.truncate(given.map_or(0, |last| last + 1));
        Ok(values)
    }

    /// Gives each parameter its argument or its default.
    pub(super) fn bind_arguments(
        &mut self,
        definition: &Macro,
        call: Span,
        cursor: &mut Cursor,
        arguments: &mut Arguments,
    ) -> Result<(), Fault> {
        let parameters = &definition.parameters;
        arguments.bytes.clear();
        arguments.ranges.clear();
        arguments.ranges.resize(parameters.len(), None);
        let (mut position, mut named) = (0, false);
        // An empty argument follows a last comma, and needs a parameter too.
        let mut more = !cursor.at_statement_end();
        while more {
            let start = cursor.pos;
            let Some(by_position) = parameters.get(position) else {
                lex::skip_to_statement_end(cursor);
                match self.values(&mut Cursor {
                    pos: start,
                    ..*cursor
                }) {
                    Ok(values) if parameters.is_empty() && values.len() == 0 => break,
                    _ => return Err(too_many(definition, cursor.span_from(start))),
                }
            };
            // Most arguments are one ordinary run.
            let end = start + ordinary_run(cursor).len();
            if let Some(&after @ (b',' | b'\n')) = cursor.text.get(end)
                && end > start
                && !named
                && !by_position.variadic
            {
                let offset = arguments.bytes.len();
                append(&mut arguments.bytes, cursor.text, start..end);
                arguments.ranges[position] = Some(offset..offset + end - start);
                (cursor.pos, more, position) = (end, after == b',', position + 1);
                cursor.eat(b',');
                continue;
            }
            let index = match keyword(cursor) {
                Some(name) => {
                    named = true;
                    let found = parameters.iter().position(|it| it.name == name);
                    found.ok_or_else(|| no_parameter(definition, name, start))?
                }
                None if named => {
                    let message = "an argument without a name cannot follow one with a name";
                    return Err(Fault::error("bad-argument", cursor.token_span(), message));
                }
                None => position,
            };
            let (rest, quotes) = (by_position.variadic, parameters[index].variadic);
            if let Some(range) = self.argument(cursor, rest, quotes, &mut arguments.bytes)? {
                arguments.ranges[index] = Some(range);
            }
            more = !cursor.at_statement_end();
            cursor.eat(b',');
            position += 1;
        }
        for (parameter, range) in parameters.iter().zip(&mut arguments.ranges) {
            if range.is_none() {
                if parameter.required {
                    let (name, missing) = (&definition.name, lex::lossy(&parameter.name));
                    let message = format!("macro `{name}` needs a value for `{missing}`");
                    return Err(Fault::error("missing-argument", call, message));
                }
                let start = arguments.bytes.len();
                arguments.bytes.extend(&parameter.default);
                *range = Some(start..arguments.bytes.len());
            }
        }
        // Lets the last argument be copied as a short piece too.
        arguments.bytes.extend_from_slice(&[0; SHORT_PIECE]);
        Ok(())
    }
}

fn parameter_names(definition: &Macro) -> Vec<String> {
    let parameters = definition.parameters.iter();
    parameters.map(|it| lex::lossy(&it.name).into()).collect()
}

#[cold]
fn too_many(definition: &Macro, span: Span) -> Fault {
    let message = match &parameter_names(definition)[..] {
        [] => format!("macro `{}` takes no arguments", definition.name),
        names => format!(
            "macro `{}` takes only `{}`",
            definition.name,
            names.join(", ")
        ),
    };
    Fault::error("extra-argument", span, message)
        .with_help("blanks separate arguments as commas do, except in parentheses or double quotes")
}

#[cold]
fn no_parameter(definition: &Macro, name: &[u8], start: usize) -> Fault {
    let (names, written) = (parameter_names(definition), lex::lossy(name));
    let message = format!("macro `{}` has no parameter `{written}`", definition.name);
    Fault::error(
        "bad-argument",
        Span::new(start, start + name.len()),
        message,
    )
    .with_help(format!("its parameters are `{}`", names.join(", ")))
    .suggesting(name, names.iter().map(String::as_str))
}

/// Takes the name or number whose characters `.irpc` goes through.
pub fn word<'t>(cursor: &mut Cursor<'t>) -> Result<&'t [u8], Fault> {
    let word = cursor.token_span().of(cursor.text);
    if word.is_empty() {
        return Err(cursor.expected("a word or a string"));
    }
    cursor.advance(word.len());
    Ok(word)
}

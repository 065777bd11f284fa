//! Splitting the rest of a line into arguments.

use std::ops::Range;

use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Fault, Span, is_name_part, scan};

use crate::lex;

/// Up to this many bytes are copied with no call.
const SHORT_PIECE: usize = 32;

/// Reads the expression after a `%`. It is there only under `.altmacro`.
pub type Evaluate<'e> = Option<&'e mut dyn FnMut(&mut Cursor) -> Result<i64, Fault>>;

pub struct Parameter {
    /// In the text that defines the macro.
    pub name: Span,
    pub default: Vec<u8>,
    pub required: bool,
    pub variadic: bool,
}

/// What a macro's first line says, with the text that it stands in.
#[derive(Clone, Copy)]
pub struct Signature<'s> {
    pub text: &'s [u8],
    pub name: Span,
    pub parameters: &'s [Parameter],
}

impl Signature<'_> {
    fn shown(&self, name: Span) -> String {
        lex::lossy(name.of(self.text)).into()
    }

    fn parameter_names(&self) -> Vec<String> {
        Vec::from_iter(self.parameters.iter().map(|it| self.shown(it.name)))
    }
}

/// A copy of fixed size needs no call, so a short piece is copied with what follows it.
#[inline(always)]
pub fn append(out: &mut Vec<u8>, bytes: &[u8], range: Range<usize>) {
    let (rest, length) = (&bytes[range.start..], range.end - range.start);
    match rest.first_chunk::<SHORT_PIECE>() {
        Some(chunk) if length <= SHORT_PIECE => {
            let end = out.len() + length;
            out.extend_from_slice(chunk);
            out.truncate(end);
        }
        _ => out.extend_from_slice(&rest[..length]),
    }
}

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

    #[inline(always)]
    pub fn append_to(&self, index: usize, out: &mut Vec<u8>) {
        if let Some(range) = self.ranges[index].clone() {
            append(out, &self.bytes, range);
        }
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

/// Takes an argument that is one ordinary run, as most are, and the blanks after it.
#[inline(always)]
fn simple_argument(cursor: &mut Cursor) -> Option<Range<usize>> {
    let range = cursor.pos..cursor.pos + ordinary_run(cursor).len();
    let mut after = Cursor {
        pos: range.end,
        ..*cursor
    };
    while after.peek() == b' ' {
        after.pos += 1;
    }
    // After blanks, an operator would make the argument go on.
    let has_ended = after.peek() == b','
        || after.at_statement_end()
        || after.peek().is_ascii_alphanumeric() && after.pos > range.end;
    (has_ended && !range.is_empty()).then(|| {
        cursor.pos = after.pos;
        range
    })
}

impl Arguments {
    /// Appends the text of any one argument, and says where it is unless none is given.
    fn read(
        &mut self,
        cursor: &mut Cursor,
        takes_rest: bool,
        keep_quotes: bool,
        evaluate: &mut Evaluate,
    ) -> Result<Option<Range<usize>>, Fault> {
        let (start, out) = (self.bytes.len(), &mut self.bytes);
        let given = if let Some(evaluate) = evaluate
            && cursor.eat(b'%')
        {
            out.decimal(evaluate(cursor)?);
            true
        } else if evaluate.is_some() && cursor.peek() == b'<' && bracketed(cursor, out) {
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
    pub fn of_list(cursor: &mut Cursor, evaluate: &mut Evaluate) -> Result<Arguments, Fault> {
        let mut values = Arguments::default();
        while !cursor.at_statement_end() {
            let range = values.read(cursor, false, false, evaluate)?;
            values.ranges.push(range);
            cursor.eat(b',');
        }
        let given = values.ranges.iter().rposition(Option::is_some);
        values.ranges.truncate(given.map_or(0, |last| last + 1));
        Ok(values)
    }

    /// Gives each parameter its argument or its default.
    #[inline]
    pub fn bind(
        &mut self,
        signature: Signature,
        call: Span,
        cursor: &mut Cursor,
        evaluate: &mut Evaluate,
    ) -> Result<(), Fault> {
        let parameters = signature.parameters;
        self.bytes.clear();
        self.ranges.clear();
        self.ranges.resize(parameters.len(), None);
        let (mut position, mut named) = (0, false);
        // An empty argument follows a last comma, and needs a parameter too.
        let mut more = !cursor.at_statement_end();
        while more {
            let start = cursor.pos;
            let Some(by_position) = parameters.get(position) else {
                let mut extra = *cursor;
                lex::skip_to_statement_end(cursor);
                match Arguments::of_list(&mut extra, evaluate) {
                    Ok(values) if parameters.is_empty() && values.len() == 0 => break,
                    _ => return Err(too_many(signature, cursor.span_from(start))),
                }
            };
            if !named
                && !by_position.variadic
                && let Some(range) = simple_argument(cursor)
            {
                let offset = self.bytes.len();
                append(&mut self.bytes, cursor.text, range);
                self.ranges[position] = Some(offset..self.bytes.len());
            } else {
                let index = match keyword(cursor) {
                    Some(name) => {
                        named = true;
                        let is_it = |it: &Parameter| it.name.of(signature.text) == name;
                        let found = parameters.iter().position(is_it);
                        found.ok_or_else(|| no_parameter(signature, name, start))?
                    }
                    None if named => {
                        let message = "an argument without a name cannot follow one with a name";
                        return Err(Fault::error("bad-argument", cursor.token_span(), message));
                    }
                    None => position,
                };
                let (rest, quotes) = (by_position.variadic, parameters[index].variadic);
                if let Some(range) = self.read(cursor, rest, quotes, evaluate)? {
                    self.ranges[index] = Some(range);
                }
            }
            more = !cursor.at_statement_end();
            cursor.eat(b',');
            position += 1;
        }
        for (parameter, range) in parameters.iter().zip(&mut self.ranges) {
            if range.is_none() && parameter.required {
                let [name, missing] =
                    [signature.name, parameter.name].map(|it| signature.shown(it));
                let message = format!("macro `{name}` needs a value for `{missing}`");
                return Err(Fault::error("missing-argument", call, message));
            }
            if range.is_none() && !parameter.default.is_empty() {
                let start = self.bytes.len();
                self.bytes.extend(&parameter.default);
                *range = Some(start..self.bytes.len());
            }
        }
        // Lets the last argument be copied as a short piece too.
        self.bytes.extend_from_slice(&[0; SHORT_PIECE]);
        Ok(())
    }
}

#[cold]
fn too_many(signature: Signature, span: Span) -> Fault {
    let name = signature.shown(signature.name);
    let message = match &signature.parameter_names()[..] {
        [] => format!("macro `{name}` takes no arguments"),
        names => format!("macro `{name}` takes only `{}`", names.join(", ")),
    };
    Fault::error("extra-argument", span, message)
        .with_help("blanks separate arguments as commas do, except in parentheses or double quotes")
}

#[cold]
fn no_parameter(signature: Signature, name: &[u8], start: usize) -> Fault {
    let (names, owner) = (signature.parameter_names(), signature.shown(signature.name));
    let message = format!("macro `{owner}` has no parameter `{}`", lex::lossy(name));
    let span = Span::new(start, start + name.len());
    Fault::error("bad-argument", span, message)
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

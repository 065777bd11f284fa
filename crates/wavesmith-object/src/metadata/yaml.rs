//! The structure of YAML, as LLVM reads it.

use wavesmith_text::{Fault, Severity, Span};

use super::scan::{OUTSIDE, Parser};
use super::{DEFAULT_DEPTH, Node, Value, scalar};

/// The YAML between two directives.
#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// Ends where the YAML does. Spans count from its start.
    pub text: &'a [u8],
    pub start: usize,
    /// The limit on lists and maps inside one another.
    pub depth: usize,
}

impl<'a> Block<'a> {
    pub fn whole(text: &'a [u8]) -> Self {
        Block {
            text,
            start: 0,
            depth: DEFAULT_DEPTH,
        }
    }

    /// The first document, with keys in stored order. A missing value is an empty list.
    pub fn parse(self, faults: &mut Vec<Fault>) -> Option<Node<'a>> {
        self.parse_as(true, faults)
    }

    /// Without `typed`, every scalar is text.
    pub(super) fn parse_as(self, typed: bool, faults: &mut Vec<Fault>) -> Option<Node<'a>> {
        let mut parser = Parser {
            text: self.text,
            pos: self.start,
            line: self.start,
            first_token: self.start,
            indent: 0,
            depth: 0,
            depth_limit: self.depth,
            typed,
            faults,
        };
        parser.skip_lines();
        let root = parser.document();
        root.map_err(|fault| faults.push(fault)).ok()
    }
}

impl<'a> Parser<'a, '_> {
    fn warn(&mut self, span: Span, message: &str) {
        self.faults.push(Fault::new(
            Severity::Warning,
            "stray-metadata",
            span,
            message,
        ));
    }

    fn document(&mut self) -> Result<Node<'a>, Fault> {
        while self.peek(0) == b'%' && self.indent == 0 {
            self.advance(self.rest_of_line().of(self.text).len());
        }
        self.skip_markers();
        let root = self.block(OUTSIDE, false)?;
        self.skip_markers();
        if !self.at_end() {
            let message = "the metadata's first document ends before this, so the rest is ignored";
            self.warn(self.rest_of_line(), message);
        }
        Ok(root)
    }

    fn skip_markers(&mut self) {
        while self.at_end() && self.pos < self.text.len() {
            self.advance(3);
        }
    }

    fn nothing(&self, at: Span) -> Node<'a> {
        Node {
            value: Value::List(Vec::new()),
            span: at,
        }
    }

    /// A node inside a collection whose entries stand at column `parent`.
    fn block(&mut self, parent: isize, after_key: bool) -> Result<Node<'a>, Fault> {
        let (mut column, mut may_be_key) = (self.column(), self.starts_line() || !after_key);
        let mut tag = None;
        loop {
            if self.starts_line() {
                (column, may_be_key) = (self.indent, true);
                // A list may stand in the column of its key.
                if column <= parent && !(after_key && column == parent && self.at_indicator(b'-')) {
                    return Ok(self.nothing(Span::new(self.pos, self.pos)));
                }
            }
            if !self.property(&mut tag, false) {
                break;
            }
        }
        if self.at_indicator(b'-') {
            return self.list(self.column());
        }
        if may_be_key && self.at_indicator(b'?') {
            return self.map(column, None);
        }
        let line = self.line;
        let node = self.content(parent, false)?;
        if !self.at_indicator(b':') || self.starts_line() {
            return self.typed(node, tag);
        }
        if may_be_key && line == self.line {
            return self.map(column, Some(node));
        }
        let fault = self.syntax("a second `:` in one entry");
        Err(fault
            .with_label(node.span, "this is the entry's value")
            .with_help(
                "start each key on its own line, in the column of the other keys; \
             put quotes round a value that holds `: `",
            ))
    }

    /// Takes a tag or an anchor. Anchors mean nothing, since aliases are refused.
    #[inline]
    fn property(&mut self, tag: &mut Option<Span>, in_flow: bool) -> bool {
        if !matches!(self.peek(0), b'!' | b'&') {
            return false;
        }
        let ends = |at: &usize| self.is_gap(*at) || in_flow && b",[]{}".contains(&self.peek(*at));
        let length = (1..).find(ends).unwrap_or(1);
        if self.peek(0) == b'!' {
            *tag = Some(Span::new(self.pos, self.pos + length));
        }
        self.advance(length);
        true
    }

    #[inline]
    fn typed(&self, mut node: Node<'a>, tag: Option<Span>) -> Result<Node<'a>, Fault> {
        let (Value::Text(text), true) = (&node.value, self.typed) else {
            return Ok(node);
        };
        let (wanted, value) = match tag.map(|tag| tag.of(self.text)) {
            None | Some(b"!" | b"!!str") => match scalar::infer(text) {
                None => return Ok(node),
                value => ("", value),
            },
            Some(b"!int") => ("an integer", scalar::integer(text)),
            Some(b"!bool") => ("a boolean", scalar::boolean(text).map(Value::Boolean)),
            Some(b"!float") => ("a float", scalar::float(text).map(Value::Float)),
            Some(b"!nil") => ("", Some(Value::Nil)),
            Some(_) => return Ok(node),
        };
        node.value = value.ok_or_else(|| {
            let message = format!(
                "expected {wanted} after its tag, found {}",
                node.value.describe()
            );
            Fault::error("metadata-type", node.span, message)
        })?;
        Ok(node)
    }

    /// Goes one level down, and gives the place of the collection that starts here.
    fn enter(&mut self) -> Result<Span, Fault> {
        self.depth += 1;
        if self.depth > self.depth_limit {
            let message = format!("metadata is nested more than {} deep", self.depth_limit);
            return Err(Fault::error(
                "metadata-depth-limit",
                self.rest_of_line(),
                message,
            ));
        }
        Ok(Span::new(self.pos, self.pos + 1))
    }

    fn list(&mut self, column: isize) -> Result<Node<'a>, Fault> {
        let span = self.enter()?;
        let mut items = Vec::with_capacity(8);
        loop {
            let dash = Span::new(self.pos, self.pos + 1);
            self.advance(1);
            if self.starts_line() && self.indent == column && self.at_indicator(b'-') {
                let message = "this item is empty, so LLVM nests all the later items inside it";
                self.faults.push(
                    Fault::trap("stray-metadata", dash, message).with_help("remove the line"),
                );
                items.push(self.list(column)?);
            } else {
                items.push(self.block(column, false)?);
            }
            if !self.starts_line() || self.indent > column {
                let fault = self.syntax(&format!("expected a `-` in column {}", column + 1));
                return Err(fault.with_label(span, "the list starts here"));
            }
            if self.indent < column || !self.at_indicator(b'-') {
                self.depth -= 1;
                return Ok(Node {
                    value: Value::List(items),
                    span,
                });
            }
        }
    }

    fn map(&mut self, column: isize, mut first: Option<Node<'a>>) -> Result<Node<'a>, Fault> {
        let here = self.enter()?;
        let span = first.as_ref().map_or(here, |key| key.span);
        let misplaced = |at: Span| {
            Fault::error(
                "yaml-syntax",
                at,
                format!("expected a key in column {}", column + 1),
            )
            .with_label(span, "the map starts here")
        };
        let mut entries = Vec::with_capacity(8);
        while first.is_some() || !self.starts_line() || self.indent >= column {
            let aligned = first.is_some()
                || entries.is_empty()
                || self.starts_line() && self.indent == column;
            let explicit = first.is_none() && self.at_indicator(b'?');
            let key = match first.take() {
                Some(key) => key,
                None if self.at_indicator(b'-') => return Err(misplaced(self.rest_of_line())),
                None => {
                    self.advance(explicit.into());
                    while self.property(&mut None, false) {}
                    self.content(column, false)?
                }
            };
            let value = if self.at_indicator(b':') && (explicit || !self.starts_line()) {
                if !aligned {
                    return Err(misplaced(key.span));
                }
                self.advance(1);
                self.value_of(&key, column)?
            } else {
                if !explicit && key.text().is_some() {
                    self.warn(key.span, "this has no `:`, and becomes a key with no value");
                }
                self.nothing(key.span)
            };
            entries.push((self.key(key)?, value));
        }
        self.finish_map(entries, span)
    }

    #[inline]
    fn value_of(&mut self, key: &Node, column: isize) -> Result<Node<'a>, Fault> {
        let mut value = self.block(column, true)?;
        if value.span.start == value.span.end {
            value.span = key.span;
        }
        Ok(value)
    }

    #[inline]
    fn key(&mut self, key: Node<'a>) -> Result<Node<'a>, Fault> {
        match key.text() {
            None => {
                return Err(Fault::error(
                    "yaml-syntax",
                    key.span,
                    "a key cannot be a list or a map",
                ));
            }
            Some([0xc2, 0xa0, ..]) => {
                let message = "this key starts with a non-breaking space, which does not indent";
                self.faults
                    .push(Fault::trap("stray-metadata", key.span, message));
            }
            Some(_) => {}
        }
        self.typed(key, None)
    }

    fn finish_map(
        &mut self,
        mut entries: Vec<(Node<'a>, Node<'a>)>,
        span: Span,
    ) -> Result<Node<'a>, Fault> {
        self.depth -= 1;
        if !entries.is_sorted_by(|a, b| a.0.value.key_order(&b.0.value).is_lt()) {
            entries.sort_by(|a, b| a.0.value.key_order(&b.0.value));
            entries.dedup_by(|later, earlier| {
                let repeated = later.0.value.key_order(&earlier.0.value).is_eq();
                if repeated {
                    self.faults
                        .push(repeated_key(&earlier.0, &later.0, self.text));
                    std::mem::swap(later, earlier);
                }
                repeated
            });
        }
        Ok(Node {
            value: Value::Map(entries),
            span,
        })
    }

    /// A scalar, still as text, or a collection in brackets.
    #[inline]
    fn content(&mut self, parent: isize, in_flow: bool) -> Result<Node<'a>, Fault> {
        match self.peek(0) {
            _ if self.at_end() => {
                Err(self.syntax("expected a value, found the end of the metadata"))
            }
            b'[' => self.flow(b']'),
            b'{' => self.flow(b'}'),
            b'\'' | b'"' => self.quoted(),
            b'|' | b'>' if !in_flow => self.literal(parent),
            b'*' => Err(Fault::error(
                "yaml-alias",
                self.rest_of_line(),
                "metadata cannot use aliases",
            )
            .with_help("write the value out, or put quotes round text that starts with `*`")),
            byte @ (b'@' | b'`' | b'%' | b',' | b']' | b'}' | b'|' | b'>') => {
                Err(self.bad_start(byte))
            }
            byte @ (b':' | b'-' | b'?') if self.is_gap(1) => Err(self.bad_start(byte)),
            _ => self.plain(parent, in_flow),
        }
    }

    #[cold]
    fn bad_start(&self, byte: u8) -> Fault {
        self.syntax(&format!(
            "expected a key or a value, found `{}`",
            char::from(byte)
        ))
        .with_help("put quotes round text that starts with this character")
    }

    fn flow(&mut self, close: u8) -> Result<Node<'a>, Fault> {
        let span = self.enter()?;
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        entries.reserve_exact(if close == b'}' { 8 } else { 0 });
        self.advance(1);
        let mut separated = true;
        while self.peek(0) != close {
            if self.peek(0) == b',' {
                self.advance(1);
                separated = true;
                continue;
            }
            if !separated || self.at_end() {
                let fault = self.syntax(&format!("expected `,` or `{}`", char::from(close)));
                return Err(fault.with_label(span, "opened here"));
            }
            // LLVM does not ask for commas between the entries of a map.
            separated = close == b'}';
            let (node, tag) = self.flow_node(span)?;
            let has_value = self.peek(0) == b':';
            if !has_value && close == b']' {
                items.push(self.typed(node, tag)?);
                continue;
            }
            self.advance(has_value.into());
            let (value, tag) = match has_value {
                true => self.flow_node(node.span)?,
                false => (self.nothing(node.span), None),
            };
            let entry = (self.key(node)?, self.typed(value, tag)?);
            match close {
                b'}' => entries.push(entry),
                _ => items.push(Node {
                    span: entry.0.span,
                    value: Value::Map(vec![entry]),
                }),
            }
        }
        self.advance(1);
        if close == b'}' {
            return self.finish_map(entries, span);
        }
        self.depth -= 1;
        Ok(Node {
            value: Value::List(items),
            span,
        })
    }

    fn flow_node(&mut self, owner: Span) -> Result<(Node<'a>, Option<Span>), Fault> {
        let (start, mut tag) = (self.pos, None);
        while self.property(&mut tag, true) {}
        // A closing bracket straight after an opening one or a comma is of the wrong kind.
        let may_be_empty = self.pos != start || !matches!(owner.of(self.text), b"[" | b"{");
        if may_be_empty && matches!(self.peek(0), b',' | b']' | b'}') {
            return Ok((self.nothing(owner), None));
        }
        if self.at_indicator(b'-') {
            return Ok((self.dashed_in_flow()?, None));
        }
        Ok((self.content(OUTSIDE, true)?, tag))
    }

    /// Items after dashes, inside brackets. That is not YAML, but LLVM takes it, in any column.
    fn dashed_in_flow(&mut self) -> Result<Node<'a>, Fault> {
        let (span, mut items) = (self.enter()?, Vec::new());
        while self.at_indicator(b'-') {
            self.advance(1);
            let (item, tag) = self.flow_node(span)?;
            items.push(self.typed(item, tag)?);
        }
        self.depth -= 1;
        Ok(Node {
            value: Value::List(items),
            span,
        })
    }
}

#[cold]
fn repeated_key(earlier: &Node, later: &Node, text: &[u8]) -> Fault {
    // LLVM compares spellings, so of `16` and `0x10` it silently keeps the later.
    let noticed = later.text().is_some() || earlier.span.of(text) == later.span.of(text);
    let severity = if noticed {
        Severity::Error
    } else {
        Severity::Trap
    };
    let message = format!("this map has {} as a key twice", later.value.describe());
    Fault::new(severity, "repeated-key", later.span, message).with_label(earlier.span, "first here")
}

//! `mc -disassemble`: bytes written as numbers, to instructions.

use std::ops::Range;
use std::path::Path;

use wavesmith_asm::{Diagnostic, Level, Position};
use wavesmith_isa::{Inst, Target};
use wavesmith_text::name;
use wavesmith_text::print::Print;

use super::disassembly;
use crate::failure::Outcome;
use crate::files;
use crate::report::{self, Reporter};

/// Where llvm-mc starts a comment, counted from after the tab.
const COMMENT_COLUMN: usize = 40;

pub struct Disassembler {
    pub target: Target,
    pub shows_encoding: bool,
    /// Bytes are pairs of hexadecimal digits, with no need for anything between them.
    pub is_hex: bool,
}

struct Run<'a> {
    settings: &'a Disassembler,
    name: &'a str,
    source: &'a [u8],
    /// The bytes since the last bracket, and where each was written.
    bytes: Vec<u8>,
    places: Vec<Range<usize>>,
    /// The number and the start of the line that holds the offset `counted`.
    line: (u32, usize),
    /// Lines are counted only as far as the latest diagnostic needed.
    counted: usize,
    diagnostics: Vec<Diagnostic>,
    has_failed: bool,
    out: Vec<u8>,
}

impl Disassembler {
    pub fn run(&self, input: &Path, output: &Path, reporter: &Reporter) -> Outcome {
        let source = files::read(input)?;
        let mut run = Run {
            settings: self,
            name: &files::input_name(input),
            source: &source,
            bytes: Vec::new(),
            places: Vec::new(),
            line: (1, 0),
            counted: 0,
            diagnostics: Vec::new(),
            has_failed: false,
            out: Vec::new(),
        };
        run.read();
        let mut messages = String::new();
        reporter.diagnostics(&run.diagnostics, &mut messages);
        report::show(&messages);
        if !run.has_failed || files::is_stream(output) {
            files::write_source(output, |sink| sink.write_all(&run.out))?;
        }
        Ok(!run.has_failed)
    }
}

fn byte_of(token: &[u8], is_hex: bool) -> Option<u8> {
    let (digits, radix) = match token {
        [_, _] if is_hex => (token, 16),
        _ if is_hex => return None,
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
        [b'0', b'o', digits @ ..] | [b'0', digits @ ..] if !digits.is_empty() => (digits, 8),
        _ => (token, 10),
    };
    let digits = str::from_utf8(digits)
        .ok()
        .filter(|it| !it.starts_with('+'))?;
    u8::from_str_radix(digits, radix).ok()
}

impl Run<'_> {
    fn read(&mut self) {
        let (mut at, mut open) = (0, None);
        while let Some(&next) = self.source.get(at) {
            let rest = &self.source[at..];
            let length = |ends: &[u8]| rest.iter().take_while(|it| !ends.contains(it)).count();
            at += match next {
                b' ' | b'\t' | b'\r' | b'\n' | b',' => 1,
                b'#' => length(b"\n"),
                b'[' | b']' => {
                    self.flush(open.is_some());
                    match (next, open) {
                        (b'[', Some(_)) => self.error(at..at + 1, "groups of bytes do not nest"),
                        (b']', None) => self.error(at..at + 1, "no `[` comes before this"),
                        _ => {}
                    }
                    open = (next == b'[').then_some(at);
                    1
                }
                _ => {
                    let longest = if self.settings.is_hex { 2 } else { rest.len() };
                    let is_part = |it: &&u8| !b" \t\r\n,#[]".contains(it);
                    let token = &rest[..rest.iter().take(longest).take_while(is_part).count()];
                    if let Some(byte) = byte_of(token, self.settings.is_hex) {
                        self.bytes.push(byte);
                        self.places.push(at..at + token.len());
                        token.len()
                    } else {
                        self.flush(open.is_some());
                        let expected = match self.settings.is_hex {
                            true => "expected two hexadecimal digits",
                            false => "expected a byte, from 0 to 0xff",
                        };
                        self.error(at..at + token.len(), expected);
                        // What follows on the line would be read out of step.
                        open = None;
                        length(b"\n")
                    }
                }
            };
        }
        self.flush(open.is_some());
        if let Some(at) = open {
            self.error(at..at + 1, "this group has no `]`");
        }
    }

    /// As in LLVM, bytes that are no instruction fail the run only inside brackets.
    fn flush(&mut self, is_group: bool) {
        let (target, mut inst, mut at) = (&self.settings.target, Inst::default(), 0);
        while at < self.bytes.len() {
            self.out.push(b'\t');
            let start = self.out.len();
            let comment = |out: &mut Vec<u8>, text: &str| {
                out.resize((start + COMMENT_COLUMN).max(out.len() + 1), b' ');
                out.text(text);
            };
            match inst.decode(target, &self.bytes[at..]) {
                Ok(()) => {
                    disassembly::print_instruction(&inst, target, &mut self.out);
                    if self.settings.shows_encoding {
                        comment(&mut self.out, "; encoding: [");
                        disassembly::print_bytes(inst.bytes(), ",", &mut self.out);
                        self.out.push(b']');
                    }
                    at += inst.size();
                }
                Err(undecodable) => {
                    disassembly::print_directive(
                        &self.bytes[at..][..undecodable.size],
                        &mut self.out,
                    );
                    comment(&mut self.out, &format!("; {undecodable}"));
                    let place = self.places[at].start..self.places[at + undecodable.size - 1].end;
                    let message = format!("invalid instruction encoding: {undecodable}");
                    self.report(name::UNDECODABLE, Level::Warning, place, message);
                    self.has_failed |= is_group;
                    at += undecodable.size;
                }
            }
            self.out.push(b'\n');
        }
        self.bytes.clear();
        self.places.clear();
    }

    fn error(&mut self, place: Range<usize>, message: &str) {
        self.has_failed = true;
        self.report(name::BYTE_SYNTAX, Level::Error, place, message.into());
    }

    fn report(&mut self, name: &'static str, level: Level, place: Range<usize>, message: String) {
        const CONTEXT: usize = 60;
        if place.start < self.counted {
            (self.line, self.counted) = ((1, 0), 0);
        }
        for at in std::mem::replace(&mut self.counted, place.start)..place.start {
            if self.source[at] == b'\n' {
                self.line = (self.line.0 + 1, at + 1);
            }
        }
        let start = self.line.1.max(place.start.saturating_sub(CONTEXT));
        let shown = self.source[start..]
            .iter()
            .take(3 * CONTEXT)
            .take_while(|it| !b"\r\n".contains(it));
        let source_line: String = shown
            .map(|&it| if it.is_ascii() { it.into() } else { '?' })
            .collect();
        let within = |at: usize| (at - start).min(source_line.len());
        let position = Position {
            file: self.name.into(),
            line: self.line.0,
            column: (place.start - self.line.1 + 1) as u32,
            offset: place.start as u32,
            underline: within(place.start)..within(place.end),
            source_line,
        };
        self.diagnostics.push(Diagnostic {
            name,
            level,
            trap: false,
            message,
            position,
            labels: Vec::new(),
            help: None,
            fix: None,
            expanded: None,
            chain: Vec::new(),
        });
    }
}

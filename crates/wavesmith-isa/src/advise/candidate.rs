//! A copy of a statement that can be edited and read again.

use crate::{Inst, Target};
use wavesmith_text::{
    Cursor, ExprId, Expressions, Extent, Fault, Literals, Severity, Span, Value, is_name_part,
};

/// What takes the place of a span of a candidate.
pub(super) struct Edit {
    pub span: Span,
    pub pieces: Vec<Piece>,
}

pub(super) enum Piece {
    New(String),
    Copied(Span),
}

impl Edit {
    pub fn new(span: Span, text: impl Into<String>) -> Edit {
        let pieces = vec![Piece::New(text.into())];
        Edit { span, pieces }
    }
}

#[derive(Default)]
pub(super) struct Candidate {
    pub text: Vec<u8>,
    /// For each byte that is not new, its offset in the source.
    origins: Vec<Option<usize>>,
}

impl Candidate {
    pub fn of(source: &[u8], span: Span) -> Candidate {
        Candidate {
            text: span.of(source).into(),
            origins: (span.start as usize..span.end as usize).map(Some).collect(),
        }
    }

    pub fn edited(&self, edit: &Edit) -> Candidate {
        let head = Piece::Copied(Span::new(0, edit.span.start as usize));
        let tail = Piece::Copied(Span::new(edit.span.end as usize, self.text.len()));
        let mut candidate = Candidate::default();
        for piece in [&head].into_iter().chain(&edit.pieces).chain([&tail]) {
            match piece {
                Piece::New(text) => candidate.text.extend(text.bytes()),
                Piece::Copied(span) => {
                    candidate.text.extend(span.of(&self.text));
                    let origins = self.origins.get(span.start as usize..span.end as usize);
                    candidate.origins.extend(origins.unwrap_or_default());
                }
            }
            candidate.origins.resize(candidate.text.len(), None);
        }
        candidate
    }

    /// Why the candidate does not assemble, or is a trap.
    pub fn fault(
        &self,
        target: &Target,
        source: &[u8],
        real: &mut dyn Expressions,
    ) -> Option<Fault> {
        let mut cursor = Cursor::new(&self.text);
        let mnemonic = cursor.token_span();
        cursor.name();
        let mut expressions = SourceExpressions {
            candidate: self,
            source,
            real,
            trap: None,
        };
        let read = Inst::default().parse(target, mnemonic, &mut cursor, &mut expressions);
        let rest = || (!cursor.at_statement_end()).then(|| cursor.expected("the end of the line"));
        read.err().or(expressions.trap).or_else(rest)
    }

    /// The words in which `other` differs: their span here, and their text there.
    pub fn difference<'a>(&self, other: &'a Candidate) -> (Span, &'a [u8]) {
        let (old, new) = (self.text.trim_ascii_end(), other.text.trim_ascii_end());
        let joins = |byte: &&u8| is_name_part(**byte) || b"[:]".contains(byte);
        let same = |(old, new): &(&u8, &u8)| old == new;
        let mut start = old.iter().zip(new).take_while(same).count();
        start -= old[..start].iter().rev().take_while(joins).count();
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let mut kept = ends.take_while(same).count();
        kept -= old[old.len() - kept..].iter().take_while(joins).count();
        (
            Span::new(start, old.len() - kept),
            &new[start..new.len() - kept],
        )
    }
}

/// Evaluates a candidate's expressions at their places in the original source, because the
/// assembler keeps spans of what it parses, and those must point into its own text.
struct SourceExpressions<'a> {
    candidate: &'a Candidate,
    source: &'a [u8],
    real: &'a mut dyn Expressions,
    trap: Option<Fault>,
}

impl Expressions for SourceExpressions<'_> {
    fn parse(&mut self, cursor: &mut Cursor, extent: Extent) -> Result<Value, Fault> {
        let origins = self.candidate.origins.get(cursor.pos..).unwrap_or_default();
        let Some(&Some(pos)) = origins.first() else {
            return Literals::default().parse(cursor, extent);
        };
        let unedited = (pos..)
            .zip(origins)
            .take_while(|(at, it)| **it == Some(*at));
        let text = &self.source[..pos + unedited.count()];
        let mut there = Cursor { text, pos };
        let value = self.real.parse(&mut there, extent);
        let value = value.map_err(|_| cursor.expected("an expression"))?;
        cursor.advance(there.pos - pos);
        // An edit may have added a number.
        match value {
            Value::Constant(value) if cursor.eat(b'+') => {
                let addend = Literals::default().constant(cursor)?;
                Ok(Value::Constant(value.wrapping_add(addend)))
            }
            value => Ok(value),
        }
    }

    fn print(&self, _: ExprId, _: &mut Vec<u8>) {}

    fn report(&mut self, fault: Fault) {
        if fault.severity != Severity::Warning {
            self.trap.get_or_insert(fault);
        }
    }
}

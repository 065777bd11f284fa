//! The conditions that are open, and passing over the branches that are not chosen.

use wavesmith_text::{Cursor, Span};

use crate::files::Location;
use crate::lex;

#[derive(Clone, Copy)]
pub enum Test {
    /// Which of a negative, a zero and a positive value pass.
    Sign([bool; 3]),
    Defined(bool),
    Blank(bool),
    SameText(bool),
    SameString(bool),
}

#[derive(Clone, Copy)]
pub enum Keyword {
    If(Test),
    ElseIf,
    Else,
    EndIf,
}

pub const NOT_ZERO: Test = Test::Sign([true, false, true]);

macro_rules! keywords {
    ($($($name:literal)|+ => $keyword:expr,)*) => {
        pub const NAMES: &[&[u8]] = &[$($($name,)+)*];

        #[inline]
        fn lower_case_keyword(name: &[u8]) -> Option<Keyword> {
            match name {
                $($($name)|+ => Some($keyword),)*
                _ => None,
            }
        }
    };
}

keywords! {
    b".if" | b".ifne" => Keyword::If(NOT_ZERO),
    b".ifeq" => Keyword::If(Test::Sign([false, true, false])),
    b".iflt" => Keyword::If(Test::Sign([true, false, false])),
    b".ifle" => Keyword::If(Test::Sign([true, true, false])),
    b".ifgt" => Keyword::If(Test::Sign([false, false, true])),
    b".ifge" => Keyword::If(Test::Sign([false, true, true])),
    b".ifdef" => Keyword::If(Test::Defined(true)),
    b".ifndef" | b".ifnotdef" => Keyword::If(Test::Defined(false)),
    b".ifb" => Keyword::If(Test::Blank(true)),
    b".ifnb" => Keyword::If(Test::Blank(false)),
    b".ifc" => Keyword::If(Test::SameText(true)),
    b".ifnc" => Keyword::If(Test::SameText(false)),
    b".ifeqs" => Keyword::If(Test::SameString(true)),
    b".ifnes" => Keyword::If(Test::SameString(false)),
    b".elseif" => Keyword::ElseIf,
    b".else" => Keyword::Else,
    b".endif" => Keyword::EndIf,
}

#[inline]
pub fn keyword(name: &[u8]) -> Option<Keyword> {
    if !matches!(name, [_, b'i' | b'e' | b'I' | b'E', ..]) {
        return None;
    }
    lower_case_keyword(name).or_else(|| {
        let upper = name.iter().any(u8::is_ascii_uppercase);
        upper.then(|| lower_case_keyword(&name.to_ascii_lowercase()))?
    })
}

/// Moves to the directive that ends a branch. `depth` counts the conditions that are open in it.
#[inline]
pub fn end_of_branch(cursor: &mut Cursor, depth: &mut usize) -> Option<(Keyword, Span)> {
    while lex::seek_statement(cursor) {
        let name = match cursor.peek() {
            b'.' => cursor.peek_name(),
            _ => &[],
        };
        match (keyword(name), *depth) {
            (Some(Keyword::If(_)), _) => *depth += 1,
            (Some(Keyword::EndIf), 1..) => *depth -= 1,
            (Some(keyword), 0) => {
                return Some((keyword, Span::new(cursor.pos, cursor.pos + name.len())));
            }
            _ => {}
        }
        lex::skip_statement(cursor);
    }
    None
}

/// Working out a location takes time, so that waits until the `.if` outlives its text.
#[derive(Clone, Copy)]
pub enum Opening {
    InFrame(usize, Span),
    Located(Location),
}

pub struct Condition {
    pub opening: Opening,
    /// One of its branches has been chosen.
    pub taken: bool,
    pub after_else: bool,
}

#[derive(Default)]
pub struct Conditions {
    pub open: Vec<Condition>,
    /// While a branch is being skipped, how many conditions are open inside it.
    pub skipped: Option<usize>,
}

impl Conditions {
    #[inline]
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    #[inline]
    pub fn skipping(&self) -> bool {
        self.skipped.is_some()
    }

    pub fn close_down_to(&mut self, depth: usize) {
        self.open.truncate(depth);
        self.skipped = None;
    }
}

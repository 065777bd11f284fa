//! What operators and relocation suffixes mean.

use wavesmith_object::RelocationKind;
use wavesmith_text::Cursor;

use crate::lex;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Plus = b'+' as isize,
    Negate = b'-' as isize,
    Invert = b'~' as isize,
    Not = b'!' as isize,
}

impl Unary {
    #[inline]
    pub fn apply(self, value: i64) -> i64 {
        match self {
            Unary::Plus => value,
            Unary::Negate => value.wrapping_neg(),
            Unary::Invert => !value,
            Unary::Not => i64::from(value == 0),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Either,
    Both,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

impl Binary {
    /// The operator at the cursor, and how tightly it binds: GNU's order, not C's.
    #[inline(always)]
    pub fn at(cursor: &Cursor) -> Option<(Binary, u8)> {
        static STARTS: [bool; 256] = lex::byte_set(b"+-*/%^|&=!<>");
        let (first, second) = (cursor.peek(), || cursor.peek_at(1));
        if !STARTS[usize::from(first)] {
            return None;
        }
        Some(match first {
            b'+' => (Binary::Add, 4),
            b'-' => (Binary::Subtract, 4),
            b'*' => (Binary::Multiply, 6),
            b'/' if second() != b'/' => (Binary::Divide, 6),
            b'%' => (Binary::Remainder, 6),
            b'^' => (Binary::Xor, 5),
            b'|' if second() == b'|' => (Binary::Either, 1),
            b'|' => (Binary::Or, 5),
            b'&' if second() == b'&' => (Binary::Both, 2),
            b'&' => (Binary::And, 5),
            b'=' if second() == b'=' => (Binary::Equal, 3),
            b'!' if second() == b'=' => (Binary::Unequal, 3),
            b'!' => (Binary::OrNot, 5),
            b'<' => match second() {
                b'<' => (Binary::ShiftLeft, 6),
                b'=' => (Binary::AtMost, 3),
                b'>' => (Binary::Unequal, 3),
                _ => (Binary::Less, 3),
            },
            b'>' => match second() {
                b'>' => (Binary::ShiftRight, 6),
                b'=' => (Binary::AtLeast, 3),
                _ => (Binary::Greater, 3),
            },
            _ => return None,
        })
    }

    #[inline]
    pub fn spelling(self) -> &'static str {
        const SPELLINGS: [&str; 19] = [
            "||", "&&", "==", "!=", "<", "<=", ">", ">=", "+", "-", "|", "!", "^", "&", "*", "/",
            "%", "<<", ">>",
        ];
        SPELLINGS[self as usize]
    }

    /// Nothing, for a division by zero. A comparison that holds gives -1.
    #[inline(always)]
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        Some(match self {
            Binary::Either => i64::from(left != 0 || right != 0),
            Binary::Both => i64::from(left != 0 && right != 0),
            Binary::Equal => -i64::from(left == right),
            Binary::Unequal => -i64::from(left != right),
            Binary::Less => -i64::from(left < right),
            Binary::AtMost => -i64::from(left <= right),
            Binary::Greater => -i64::from(left > right),
            Binary::AtLeast => -i64::from(left >= right),
            Binary::Add => left.wrapping_add(right),
            Binary::Subtract => left.wrapping_sub(right),
            Binary::Or => left | right,
            Binary::OrNot => left | !right,
            Binary::Xor => left ^ right,
            Binary::And => left & right,
            Binary::Multiply => left.wrapping_mul(right),
            Binary::Divide => left.checked_div(right)?,
            Binary::Remainder => left.checked_rem(right)?,
            Binary::ShiftLeft => left.wrapping_shl(right as u32),
            Binary::ShiftRight => (left as u64).wrapping_shr(right as u32) as i64,
        })
    }
}

/// A suffix such as `@rel32@lo`, which chooses a relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Specifier(u8);

const SPECIFIERS: [(&str, RelocationKind); 9] = [
    ("gotpcrel", RelocationKind::GotPcRel),
    ("gotpcrel32@lo", RelocationKind::GotPcRel32Lo),
    ("gotpcrel32@hi", RelocationKind::GotPcRel32Hi),
    ("rel32@lo", RelocationKind::Rel32Lo),
    ("rel32@hi", RelocationKind::Rel32Hi),
    ("rel64", RelocationKind::Rel64),
    ("abs32@lo", RelocationKind::Abs32Lo),
    ("abs32@hi", RelocationKind::Abs32Hi),
    ("abs64", RelocationKind::Abs64),
];

impl Specifier {
    pub fn names() -> impl Iterator<Item = &'static str> {
        SPECIFIERS.iter().map(|&(name, _)| name)
    }

    pub fn named(name: &[u8]) -> Option<Specifier> {
        let index = Self::names().position(|known| known.as_bytes().eq_ignore_ascii_case(name))?;
        Some(Specifier(index as u8))
    }

    pub fn name(self) -> &'static str {
        SPECIFIERS[usize::from(self.0)].0
    }

    pub fn relocation(self) -> RelocationKind {
        SPECIFIERS[usize::from(self.0)].1
    }

    pub fn is_absolute(self) -> bool {
        self.name().starts_with("abs")
    }
}

//! Turns the note that a compiler writes into YAML in one pass, by following the schema.
//!
//! The general way builds a tree, prints it, and assembles the text to see that the note comes
//! back. This takes only what is sure to: the shortest encodings, keys in order, printable strings,
//! and the types that the schema asks for.

use wavesmith_text::print::Print;

use super::{Key, ROOT, Type};
use crate::metadata::{print, scalar};

enum Token<'a> {
    Number(u32),
    Boolean(bool),
    Text(&'a [u8]),
    List(u32),
    Map(u32),
}

struct Transcriber<'a> {
    rest: &'a [u8],
    out: Vec<u8>,
}

/// Nothing for a note that is in any way unusual.
pub fn yaml(note: &[u8]) -> Option<String> {
    let mut transcriber = Transcriber {
        rest: note,
        out: Vec::with_capacity(2 * note.len()),
    };
    transcriber.out.text("---\n");
    transcriber.value(Some(&ROOT), 0, false)?;
    transcriber.out.text("...\n");
    let yaml = String::from_utf8(transcriber.out).ok();
    yaml.filter(|_| transcriber.rest.is_empty())
}

#[inline]
fn is_printable(text: &[u8]) -> bool {
    (text.iter()).fold(true, |all, byte| all & matches!(byte, b' '..=b'~'))
}

impl<'a> Transcriber<'a> {
    /// A number of `width` bytes. One below `least` has a shorter encoding.
    #[inline]
    fn number(&mut self, width: usize, least: u32) -> Option<u32> {
        let digits = self.rest.split_off(..width)?.iter();
        let number = digits.fold(0, |number, &byte| number << 8 | u32::from(byte));
        (number >= least).then_some(number)
    }

    #[inline(always)]
    fn token(&mut self) -> Option<Token<'a>> {
        let marker = u32::from(*self.rest.split_off_first()?);
        let length = match marker {
            0x00..0x80 => return Some(Token::Number(marker)),
            0x80..0x90 => return Some(Token::Map(marker & 15)),
            0x90..0xa0 => return Some(Token::List(marker & 15)),
            0xc2 | 0xc3 => return Some(Token::Boolean(marker == 0xc3)),
            0xcc => return self.number(1, 1 << 7).map(Token::Number),
            0xcd => return self.number(2, 1 << 8).map(Token::Number),
            0xce => return self.number(4, 1 << 16).map(Token::Number),
            0xdc => return self.number(2, 1 << 4).map(Token::List),
            0xdd => return self.number(4, 1 << 16).map(Token::List),
            0xde => return self.number(2, 1 << 4).map(Token::Map),
            0xa0..0xc0 => marker & 31,
            0xd9 => self.number(1, 1 << 5)?,
            0xda => self.number(2, 1 << 8)?,
            _ => return None,
        };
        self.rest.split_off(..length as usize).map(Token::Text)
    }

    /// Ends a line. `wanted` is absent under a key that the schema does not list.
    fn value(&mut self, wanted: Option<&Type>, indent: usize, after_key: bool) -> Option<()> {
        let token = self.token()?;
        let is_block = match token {
            Token::List(count) => count > 0 && matches!(wanted, Some(Type::List(_))),
            _ => matches!(token, Token::Map(_)),
        };
        if after_key && is_block {
            self.out.text(":\n");
            print::margin(&mut self.out, indent);
        } else if after_key {
            self.out.text(": ");
        }
        let out = &mut self.out;
        match (token, wanted) {
            (Token::Number(number), Some(Type::Integer) | None) => out.decimal(number),
            (Token::Boolean(truth), Some(Type::Boolean) | None) => {
                out.text(if truth { "true" } else { "false" });
            }
            (Token::Text(text), Some(Type::Text) | None) if is_printable(text) => {
                print::text(text, out);
            }
            (Token::Text(text), Some(Type::OneOf(words)))
                if words.iter().any(|word| word.as_bytes() == text) =>
            {
                print::text(text, out);
            }
            (Token::List(0), Some(Type::List(_))) => out.text("[]"),
            (Token::List(count), Some(&Type::Integers(wanted))) if count as usize == wanted => {
                self.integers(count)?;
            }
            (Token::List(count), Some(Type::List(each @ (Type::Text | Type::Map(..))))) => {
                return self.list(count, each, indent);
            }
            (Token::Map(count @ 1..), Some(Type::Map(_, keys))) => {
                return self.map(count, keys, indent);
            }
            _ => return None,
        }
        self.out.push(b'\n');
        Some(())
    }

    fn integers(&mut self, count: u32) -> Option<()> {
        self.out.push(b'[');
        for index in 0..count {
            let Token::Number(number) = self.token()? else {
                return None;
            };
            self.out.text(if index == 0 { "" } else { ", " });
            self.out.decimal(number);
        }
        self.out.push(b']');
        Some(())
    }

    fn list(&mut self, count: u32, each: &Type, indent: usize) -> Option<()> {
        for index in 0..count {
            print::margin(&mut self.out, if index == 0 { 0 } else { indent });
            self.out.text("- ");
            self.value(Some(each), indent + 2, false)?;
        }
        Some(())
    }

    /// `keys` are sorted, as the entries must be.
    fn map(&mut self, count: u32, mut keys: &[Key], indent: usize) -> Option<()> {
        let all_optional = |keys: &[Key]| keys.iter().all(|&Key(_, required, _)| !required);
        let (mut previous, mut was_known): (&[u8], _) = (b"", true);
        for index in 0..count {
            let Token::Text(name) = self.token()? else {
                return None;
            };
            print::margin(&mut self.out, if index == 0 { 0 } else { indent });
            let known = keys.iter().position(|key| key.0.as_bytes() == name);
            if !(was_known && known.is_some()) && name <= previous {
                return None;
            }
            (previous, was_known) = (name, known.is_some());
            let wanted = match known {
                Some(at) if all_optional(&keys[..at]) => {
                    self.out.extend_from_slice(name);
                    Some(&keys.split_off(..=at)?[at].2)
                }
                None if is_printable(name) && scalar::infer(name).is_none() => {
                    print::string(name, &mut self.out);
                    None
                }
                _ => return None,
            };
            self.value(wanted, indent + 2, true)?;
        }
        all_optional(keys).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metadata::{Node, Value, decode, encode, exact_yaml};

    const NUMBERS: [u64; 9] = [0, 1, 127, 128, 255, 256, 65535, 65536, 0xffff_ffff];
    /// What strings are put together from.
    #[rustfmt::skip]
    const PARTS: [&str; 32] = [
        "a", "_Z3foov", ".", ".end_", ".size", ".z", " ", "  ", "-", "- ", "---", "...", "1", "0x1f",
        "1e3", "nan", "true", "n", ":", ": ", "#", ";", "//", "/*", "\"", "\\", "'", "[", "{,}", "!&*",
        "?|>%@`", "0123456789_0123456789_0123456789_0123456789_0123456789_0123456789_0123456789_",
    ];

    /// SplitMix64.
    struct Random(u64);

    impl Random {
        fn below(&mut self, limit: usize) -> usize {
            self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
            (mixed ^ mixed >> 31) as usize % limit
        }

        fn text(&mut self) -> Node<'static> {
            let parts = (0..self.below(5)).map(|_| PARTS[self.below(PARTS.len())]);
            let text = String::from_iter(parts).repeat(1 + self.below(20) / 19 * 4);
            Value::Text(text.into_bytes().into()).into()
        }

        /// Now and then it breaks the schema.
        fn node(&mut self, wanted: &Type) -> Node<'static> {
            let word = |word: &'static str| Value::Text(word.as_bytes().into());
            Node::from(match wanted {
                _ if self.below(300) == 0 => return self.scalar(),
                Type::Text => return self.text(),
                Type::Integer => Value::Unsigned(NUMBERS[self.below(NUMBERS.len())]),
                Type::Boolean => Value::Boolean(self.below(2) == 0),
                Type::OneOf(words) => word(words[self.below(words.len())]),
                &Type::Integers(count) => self.list(count, &Type::Integer),
                Type::List(each) => {
                    let count = [0, 1, 1, 1, 1, 1, 2, 2, 2, 17][self.below(10)];
                    self.list(count, each)
                }
                Type::Map(_, keys) => {
                    let mut entries = Vec::new();
                    for Key(name, required, value) in *keys {
                        if self.below(if *required { 300 } else { 2 }) != 0 {
                            entries.push((word(name).into(), self.node(value)));
                        }
                    }
                    if self.below(5) == 0 {
                        entries.push((self.text(), self.scalar()));
                    }
                    entries.sort_by(|a, b| a.0.value.key_order(&b.0.value));
                    if !entries.is_empty() && self.below(50) == 0 {
                        let copy = entries[self.below(entries.len())].clone();
                        entries.insert(self.below(entries.len()), copy);
                    }
                    Value::Map(entries)
                }
            })
        }

        fn list(&mut self, count: usize, each: &Type) -> Value<'static> {
            Value::List(Vec::from_iter((0..count).map(|_| self.node(each))))
        }

        fn scalar(&mut self) -> Node<'static> {
            let wanted = [Type::Text, Type::Integer, Type::Boolean][self.below(3)];
            self.node(&wanted)
        }
    }

    #[test]
    fn it_gives_what_the_general_way_does() {
        const NOTES: usize = 3000;
        let (mut random, mut taken) = (Random(1), 0);
        for round in 0..NOTES {
            let mut note = encode(&random.node(&ROOT));
            let at = random.below(note.len());
            match round % 6 {
                0 => note[at] = random.below(256) as u8,
                1 => note.insert(at, [0xcc, 0xd0, 0][random.below(3)]),
                _ => {}
            }
            if let Some(fast) = yaml(&note) {
                let general = exact_yaml(&decode(&note).unwrap(), &note);
                assert_eq!(general.ok().as_ref(), Some(&fast));
                taken += 1;
            }
        }
        assert!((NOTES / 4..NOTES * 3 / 4).contains(&taken), "{taken}");
    }

    #[test]
    fn longer_encodings_and_trailing_bytes_are_left_to_the_general_way() {
        let note = |version: &[u8]| [b"\x82\xaeamdhsa.kernels\x90", version].concat();
        assert!(yaml(&note(b"\xaeamdhsa.version\x92\x01\x00")).is_some());
        for version in [
            &b"\xaeamdhsa.version\x92\x01\x00\x00"[..],
            b"\xaeamdhsa.version\x92\x01\xcc\x7f",
            b"\xaeamdhsa.version\x92\x01\xcd\x00\xff",
            b"\xaeamdhsa.version\x92\x01\xce\x00\x00\xff\xff",
            b"\xaeamdhsa.version\xdc\x00\x02\x01\x00",
            b"\xd9\x0eamdhsa.version\x92\x01\x00",
        ] {
            assert_eq!(yaml(&note(version)), None);
        }
    }
}

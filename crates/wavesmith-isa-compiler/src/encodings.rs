//! `encodings.txt`: the bit fields of each encoding.

use crate::table::{Result, Row, Table};
use crate::targets::Targets;
use std::collections::HashMap;

/// The instruction bit for each bit of a value, lowest first; `None` where the bit has no place.
pub type Bits = Vec<Option<u8>>;

#[derive(Clone, Default)]
pub struct Encoding<'a> {
    pub bits: u8,
    /// Fixed bits, and the value of each field that no operand fills.
    pub base: u128,
    fields: HashMap<&'a str, Bits>,
    /// The runs of bits that cover it once: a name, the highest bit and the lowest.
    pub pieces: Vec<(&'a str, u8, u8)>,
    /// For an extension: the value of `src0` that announces it.
    escape: Option<u32>,
}

pub struct Encodings<'a>(HashMap<(&'a str, usize), Encoding<'a>>);

pub fn deposit(word: &mut u128, field: &[Option<u8>], value: u64) {
    for (index, bit) in field.iter().enumerate() {
        if let Some(bit) = bit {
            *word = *word & !(1 << bit) | u128::from(value >> index & 1) << bit;
        }
    }
}

impl<'a> Encodings<'a> {
    pub fn parse(table: &'a Table, targets: &Targets) -> Result<Self> {
        let mut encodings = HashMap::new();
        for row in table.records() {
            let [name, family, ref words @ ..] = row.words[..] else {
                return Err(row.error("expected a name, a family and fields"));
            };
            let key = (name, targets.family(&row, family)?);
            if encodings
                .insert(key, Encoding::parse(&row, words)?)
                .is_some()
            {
                return Err(row.error(format!("{name} is described twice for {family}")));
            }
        }
        Ok(Encodings(encodings))
    }

    /// `name`, or `name+extension`, as it is on a family.
    pub fn get(&self, name: &str, family: usize, targets: &Targets) -> Option<Encoding<'a>> {
        let mut parts = name.split('+').map(|part| {
            targets
                .ancestry(family)
                .find_map(|family| self.0.iter().find(|(key, _)| **key == (part, family)))
        });
        let mut whole = parts.next()??.1.clone();
        for extension in parts {
            whole.append(extension?.1);
        }
        Some(whole)
    }
}

impl<'a> Encoding<'a> {
    fn parse(row: &Row, words: &[&'a str]) -> Result<Self> {
        let mut encoding = Encoding::default();
        let mut covered = 0u128;
        for word in words {
            let (left, right) = word
                .split_once(['=', '~'])
                .ok_or_else(|| row.error("expected NAME=BITS"))?;
            if left == "escape" {
                encoding.escape = Some(row.hex(right)?);
                continue;
            }
            let is_fixed = left.starts_with(|c: char| c.is_ascii_digit());
            let (bits, value) = if is_fixed {
                (left, right)
            } else {
                right.split_once('/').unwrap_or((right, "0"))
            };
            let bits = encoding
                .field(bits)
                .ok_or_else(|| row.error(format!("cannot read the bits of `{word}`")))?;
            if !word.contains('~') {
                let mut mask = 0;
                deposit(&mut mask, &bits, !0);
                if covered & mask != 0 {
                    return Err(row.error(format!("`{word}` overlaps another field")));
                }
                let name = match () {
                    _ if !is_fixed => left,
                    _ if covered == 0 => "encoding",
                    _ => "reserved",
                };
                for run in bits.chunk_by(|low, high| low.map(|bit| bit + 1) == *high) {
                    let ends = run[run.len() - 1].zip(run[0]);
                    encoding
                        .pieces
                        .extend(ends.map(|(high, low)| (name, high, low)));
                }
                covered |= mask;
                deposit(&mut encoding.base, &bits, row.hex(value)?.into());
            }
            if !is_fixed {
                encoding.fields.insert(left, bits);
            }
        }
        encoding.bits = (128 - covered.leading_zeros()).next_multiple_of(32) as u8;
        match covered.trailing_ones() as u8 {
            bit if bit < encoding.bits => Err(row.error(format!("no field covers bit {bit}"))),
            _ => Ok(encoding),
        }
    }

    fn append(&mut self, extension: &Encoding<'a>) {
        if let (Some(escape), Some(src0)) = (extension.escape, self.fields.get("src0")) {
            deposit(&mut self.base, src0, escape.into());
        }
        for (name, bits) in &extension.fields {
            self.fields.insert(
                name,
                bits.iter()
                    .map(|bit| bit.map(|bit| bit + self.bits))
                    .collect(),
            );
        }
        for &(name, high, low) in &extension.pieces {
            self.pieces.push((name, high + self.bits, low + self.bits));
        }
        self.base |= extension.base << self.bits;
        self.bits += extension.bits;
    }

    /// Reads field names, bit ranges and `_`, joined by `+`, lowest first.
    pub fn field(&self, text: &str) -> Option<Bits> {
        let mut bits = Bits::new();
        for part in text.split('+') {
            if part == "_" {
                bits.push(None);
            } else if let Some(field) = self.fields.get(part) {
                bits.extend(field);
            } else {
                let (high, low) = part.split_once(':').unwrap_or((part, part));
                bits.extend(
                    (low.parse().ok()?..=high.parse().ok().filter(|&bit: &u8| bit < 128)?)
                        .map(Some),
                );
            }
        }
        Some(bits)
    }
}

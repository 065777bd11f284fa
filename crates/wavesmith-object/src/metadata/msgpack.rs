//! The tree as MessagePack, and back.

use rmp::Marker;
use rmp::encode::{self, ByteBuf};

use super::{DEFAULT_DEPTH, Node, Value};
use crate::Error;

pub fn encode(root: &Node) -> Vec<u8> {
    let mut out = ByteBuf::with_capacity(1024);
    write(root, &mut out);
    out.into_vec()
}

fn write(node: &Node, out: &mut ByteBuf) {
    // Writing to memory cannot fail.
    match &node.value {
        Value::Signed(number) => _ = encode::write_sint(out, *number),
        Value::Unsigned(number) => _ = encode::write_uint(out, *number),
        Value::Nil => _ = encode::write_nil(out),
        Value::Boolean(truth) => _ = encode::write_bool(out, *truth),
        // LLVM narrows whatever is in a float's normal range, exact or not.
        Value::Float(number)
            if (f32::MIN_POSITIVE.into()..=f32::MAX.into()).contains(&number.abs()) =>
        {
            _ = encode::write_f32(out, *number as f32);
        }
        Value::Float(number) => _ = encode::write_f64(out, *number),
        Value::Text(text) => {
            _ = encode::write_str_len(out, text.len() as u32);
            out.as_mut_vec().extend_from_slice(text);
        }
        Value::Binary(bytes) => _ = encode::write_bin(out, bytes),
        Value::List(items) => {
            _ = encode::write_array_len(out, items.len() as u32);
            items.iter().for_each(|item| write(item, out));
        }
        Value::Map(entries) => {
            _ = encode::write_map_len(out, entries.len() as u32);
            for (key, value) in entries {
                write(key, out);
                write(value, out);
            }
        }
    }
}

/// The first value in a note's contents.
pub fn decode(bytes: &[u8]) -> Result<Node<'_>, Error> {
    Reader { bytes, pos: 0 }.node(0)
}

struct Reader<'a> {
    bytes: &'a [u8],
    pos: usize,
}

impl<'a> Reader<'a> {
    fn damaged(&self, cause: &str) -> Error {
        let message = format!(
            "the metadata note {cause} at offset {:#x} of its contents",
            self.pos
        );
        Error::new("damaged-metadata", message)
    }

    fn take(&mut self, count: u64) -> Result<&'a [u8], Error> {
        let rest = &self.bytes[self.pos..];
        let taken = usize::try_from(count)
            .ok()
            .and_then(|count| rest.get(..count));
        let taken = taken.ok_or_else(|| self.damaged("is cut short"))?;
        self.pos += taken.len();
        Ok(taken)
    }

    fn node(&mut self, depth: usize) -> Result<Node<'a>, Error> {
        use Marker::*;
        if depth > DEFAULT_DEPTH {
            return Err(self.damaged(&format!("is nested more than {DEFAULT_DEPTH} deep")));
        }
        let marker = Marker::from_u8(self.take(1)?[0]);
        let (width, small) = match marker {
            FixPos(small) | FixStr(small) | FixArray(small) | FixMap(small) => (0, small),
            U8 | I8 | Str8 | Bin8 => (1, 0),
            U16 | I16 | Str16 | Bin16 | Array16 | Map16 => (2, 0),
            U32 | I32 | F32 | Str32 | Bin32 | Array32 | Map32 => (4, 0),
            U64 | I64 | F64 => (8, 0),
            _ => (0, 0),
        };
        let digits = self.take(width)?.iter();
        let number = digits.fold(u64::from(small), |number, &byte| {
            number << 8 | u64::from(byte)
        });
        let value = match marker {
            FixPos(_) | U8 | U16 | U32 | U64 => Value::Unsigned(number),
            FixNeg(number) => Value::Signed(number.into()),
            I8 | I16 | I32 | I64 => {
                let unused = 64 - 8 * width;
                Value::Signed((number << unused) as i64 >> unused)
            }
            Null => Value::Nil,
            True | False => Value::Boolean(marker == True),
            F32 => Value::Float(f32::from_bits(number as u32).into()),
            F64 => Value::Float(f64::from_bits(number)),
            FixStr(_) | Str8 | Str16 | Str32 => Value::Text(self.take(number)?.into()),
            Bin8 | Bin16 | Bin32 => Value::Binary(self.take(number)?),
            FixArray(_) | Array16 | Array32 => Value::List(
                (0..number)
                    .map(|_| self.node(depth + 1))
                    .collect::<Result<_, _>>()?,
            ),
            FixMap(_) | Map16 | Map32 => {
                // The count comes from the file, so it is believed only for a small map.
                let mut entries = Vec::with_capacity(number.min(32) as usize);
                for _ in 0..number {
                    entries.push((self.node(depth + 1)?, self.node(depth + 1)?));
                }
                Value::Map(entries)
            }
            _ => {
                self.pos -= 1;
                return Err(self.damaged("has a MessagePack type that metadata does not use"));
            }
        };
        Ok(value.into())
    }
}

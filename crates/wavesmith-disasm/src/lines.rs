//! The text of instructions.

use std::hint::black_box;
use std::ops::Range;

use wavesmith_isa::{Inst, Target};
use wavesmith_text::print::Print;

use crate::addresses;
use crate::memo::{Key, Keys};
use crate::print::text;

/// Most texts are no longer, and copying a fixed length is faster than copying the right one.
const USUAL_TEXT: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// The text stops before the target.
    Branch,
    UsesPc,
    Undecodable,
    /// Equal words that never run. It has no text.
    Padding,
}

/// An instruction or a run of padding. There is one for each, so it is packed: from the lowest
/// bit, 8 of size in bytes of code, 3 of role, 1 for stopping, 12 of text length, 6 for the reader
/// that has the text, 34 for its start there. Padding keeps its size in place of the start.
#[derive(Clone, Copy)]
pub struct Line(pub u64);

impl Line {
    pub const LONGEST_PADDING: usize = 1 << 15;
    pub const MOST_READERS: usize = 1 << 6;
    const LONGEST_TEXT: usize = 0xfff;

    fn new(size: usize, role: Role, stops: bool, reader: usize, text: Range<usize>) -> Line {
        let length = text.len().min(Line::LONGEST_TEXT) as u64;
        Line(
            size as u64
                | (role as u64) << 8
                | u64::from(stops) << 11
                | length << 12
                | (reader as u64) << 24
                | (text.start as u64) << 30,
        )
    }

    pub fn padding(size: usize) -> Line {
        Line::new(0, Role::Padding, true, 0, size..size)
    }

    #[inline]
    pub fn size(self) -> usize {
        match self.role() {
            Role::Padding => self.start(),
            _ => self.stated_size(),
        }
    }

    /// Nothing for padding.
    #[inline]
    pub fn stated_size(self) -> usize {
        self.0 as usize & 0xff
    }

    #[inline]
    fn start(self) -> usize {
        (self.0 >> 30) as usize
    }

    #[inline]
    pub fn role(self) -> Role {
        match self.0 >> 8 & 7 {
            0 => Role::Plain,
            1 => Role::Branch,
            2 => Role::UsesPc,
            3 => Role::Undecodable,
            _ => Role::Padding,
        }
    }

    /// Whether the next word runs only if something jumps to it.
    #[inline]
    pub fn stops(self) -> bool {
        self.0 >> 11 & 1 != 0
    }

    #[inline(always)]
    fn reader(self) -> usize {
        (self.0 >> 24) as usize % Line::MOST_READERS
    }

    /// Brings the texts of `lines` into the cache, by a loop so short that many loads overlap.
    pub fn warm(lines: &[Line], texts: &[Vec<u8>]) {
        for line in lines {
            let text = texts[line.reader()].get(line.start()..);
            let text = text.and_then(<[u8]>::first_chunk::<USUAL_TEXT>);
            black_box(text.map(|text| text[0] ^ text[USUAL_TEXT - 1]));
        }
    }

    /// Appends the text of an instruction. `texts` are those of each reader.
    #[inline(always)]
    pub fn print(self, texts: &[Vec<u8>], out: &mut Vec<u8>) {
        let length = (self.0 >> 12) as usize & Line::LONGEST_TEXT;
        let rest = &texts[self.reader()][self.start()..];
        match rest.first_chunk::<USUAL_TEXT>() {
            Some(more) if length <= USUAL_TEXT => {
                let end = out.len() + length;
                out.extend_from_slice(more);
                out.truncate(end);
            }
            _ => out.extend_from_slice(&rest[..length]),
        }
    }
}

/// Makes lines on one thread, and keeps their texts.
#[derive(Default)]
pub struct Reader {
    number: usize,
    pub texts: Vec<u8>,
    inst: Inst,
    scratch: Vec<u8>,
}

impl Reader {
    /// `room` is for texts.
    pub fn new(number: usize, room: usize) -> Reader {
        Reader {
            number,
            texts: Vec::with_capacity(room),
            ..Reader::default()
        }
    }

    /// The line for the instruction at this offset of the keys' code.
    #[inline(always)]
    pub fn line(&mut self, keys: &mut Keys, at: usize) -> Line {
        let key = keys.at(at);
        key.and_then(Key::find).unwrap_or_else(|| {
            let target = &keys.memo.target;
            let line = self.decode(&keys.code[at..], target);
            // What is wrong with an instruction may depend on the bytes that follow.
            let stands = line.role() != Role::Undecodable && self.inst.stands_alone(target);
            if let Some(key) = key.filter(|_| stands) {
                key.keep(line);
            }
            line
        })
    }

    #[inline(never)]
    fn decode(&mut self, bytes: &[u8], target: &Target) -> Line {
        let (inst, out) = (&mut self.inst, &mut self.texts);
        let start = out.len();
        if let Err(why) = inst.decode(target, bytes) {
            text::numbers(&bytes[..why.size], out);
            text::comment(start, out);
            out.text(&why.to_string());
            let text = start..out.len();
            return Line::new(why.size, Role::Undecodable, false, self.number, text);
        }
        self.scratch.clear();
        let role = if inst.branch_offset().is_some() {
            inst.print_with(target, b"", &mut self.scratch);
            Role::Branch
        } else {
            inst.print_plain(target, &mut self.scratch);
            match inst.mnemonic() {
                "s_getpc_b64" | "s_get_pc_i64" | "s_add_pc_i64" => Role::UsesPc,
                _ => Role::Plain,
            }
        };
        text::instruction(&self.scratch, inst.mnemonic().len(), out);
        let stops = addresses::stops(inst);
        Line::new(inst.size(), role, stops, self.number, start..out.len())
    }
}

/// How many words on from its end a branch goes. Every kind keeps that in its first two bytes.
pub fn branch_words(bytes: &[u8]) -> i16 {
    i16::from_le_bytes([bytes[0], bytes[1]])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memo::Memo;

    /// Literals, DPP, and scales with and without the product that they may start.
    const AWKWARD: [&[u32]; 7] = [
        &[0x7e00_02ff],
        &[0x7e00_02fa],
        &[0xbe80_00ff],
        &[0],
        &[0xcc35_0000, 0x0402_0501],
        &[0xcc35_0000, 0x0402_0501, 0xcc33_0000, 0x04a2_3108],
        &[0xd3ac_0000, 0x0002_0501, 0xd3ad_0800, 0x0452_1904],
    ];

    #[test]
    fn the_memo_gives_what_decoding_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let gpus = "gfx600 gfx803 gfx90a gfx950 gfx1030 gfx1100 gfx1201 gfx1250";
        // The smaller memo runs out of slots.
        for (gpu, room) in gpus.split(' ').flat_map(|it| [(it, 0), (it, 1 << 20)]) {
            let pool = Vec::from_iter((0..300).map(|_| random.u32(..)));
            let mut code = Vec::new();
            while code.len() < 20_000 {
                let words = match random.usize(..4 * AWKWARD.len()) {
                    index if index < AWKWARD.len() => AWKWARD[index],
                    _ => &pool[random.usize(..pool.len())..][..1],
                };
                code.extend(words.iter().flat_map(|word| word.to_le_bytes()));
            }
            code.push(1);
            let memo = Memo::new(Target::parse(gpu).unwrap(), room);
            let (mut keys, mut at) = (memo.keys(&code), 0);
            let (mut fast, mut general) = (Reader::default(), Reader::default());
            let facts = |line: Line, reader: &Reader| {
                let mut text = Vec::new();
                line.print(std::slice::from_ref(&reader.texts), &mut text);
                let text = String::from_utf8(text).unwrap();
                (line.size(), line.role() as u8, line.stops(), text)
            };
            while at < code.len() {
                let found = fast.line(&mut keys, at);
                let made = general.decode(&code[at..], &memo.target);
                assert_eq!(facts(found, &fast), facts(made, &general), "{gpu}");
                at += made.size();
            }
            assert!(fast.texts.len() < general.texts.len(), "{gpu}");
        }
    }
}

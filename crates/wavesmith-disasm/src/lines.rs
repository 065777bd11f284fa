//! The text of instructions.

use std::hint::black_box;
use std::ops::Range;

use wavesmith_isa::{Inst, Reason, Target, Undecodable};
use wavesmith_program::Flow;
use wavesmith_program::cache::{Cached, Key, Lookups};
use wavesmith_text::print::Print;

use crate::print::text;

/// Most texts are no longer, and copying a fixed length is faster than copying the right one.
const USUAL_TEXT: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Plain,
    /// The text stops before the target.
    Branch,
    UsesPc,
    Undecodable,
    /// Equal words that never run. It has no text.
    Padding,
}

/// An instruction or a run of padding. There is one for each, so it is packed into what the cache
/// keeps. From the lowest bit, that has 3 bits of kind, 1 for stopping, 12 of text length, 6 for the
/// reader that has the text, and 34 for its start there. Padding keeps its size in place of the start.
#[derive(Clone, Copy)]
pub struct Line(Cached);

impl Line {
    pub const LONGEST_PADDING: usize = 1 << 15;
    pub const MOST_READERS: usize = 1 << 6;
    const LONGEST_TEXT: usize = 0xfff;

    fn new(size: usize, kind: LineKind, stops: bool, reader: usize, text: Range<usize>) -> Line {
        let length = text.len().min(Line::LONGEST_TEXT) as u64;
        let place = length << 4 | (reader as u64) << 16 | (text.start as u64) << 22;
        Line(Cached::new(
            size,
            kind as u64 | u64::from(stops) << 3 | place,
        ))
    }

    pub fn padding(size: usize) -> Line {
        Line::new(0, LineKind::Padding, true, 0, size..size)
    }

    #[inline]
    pub fn size(self) -> usize {
        match self.kind() {
            LineKind::Padding => self.start(),
            _ => self.0.size(),
        }
    }

    #[inline]
    fn start(self) -> usize {
        (self.0.value() >> 22) as usize
    }

    #[inline]
    pub fn kind(self) -> LineKind {
        match self.0.value() & 7 {
            0 => LineKind::Plain,
            1 => LineKind::Branch,
            2 => LineKind::UsesPc,
            3 => LineKind::Undecodable,
            _ => LineKind::Padding,
        }
    }

    /// Whether the next word runs only if something jumps to it.
    #[inline]
    pub fn stops(self) -> bool {
        self.0.value() >> 3 & 1 != 0
    }

    #[inline(always)]
    fn reader(self) -> usize {
        (self.0.value() >> 16) as usize % Line::MOST_READERS
    }

    /// Brings the texts of `lines` into the CPU's cache, by a loop so short that many loads overlap.
    pub fn prefetch(lines: &[Line], texts: &[Vec<u8>]) {
        for line in lines {
            let text = texts[line.reader()].get(line.start()..);
            let text = text.and_then(<[u8]>::first_chunk::<USUAL_TEXT>);
            black_box(text.map(|text| text[0] ^ text[USUAL_TEXT - 1]));
        }
    }

    /// Appends the text of an instruction. `texts` are those of each reader.
    #[inline(always)]
    pub fn print(self, texts: &[Vec<u8>], out: &mut Vec<u8>) {
        let length = (self.0.value() >> 4) as usize & Line::LONGEST_TEXT;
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
    is_editable: bool,
    pub texts: Vec<u8>,
    inst: Inst,
    scratch: Vec<u8>,
}

impl Reader {
    /// `room` is for texts.
    pub fn new(number: usize, room: usize, is_editable: bool) -> Reader {
        Reader {
            number,
            is_editable,
            texts: Vec::with_capacity(room),
            ..Reader::default()
        }
    }

    /// The line for the instruction at this offset of the code.
    #[inline(always)]
    pub fn line(&mut self, lookups: &mut Lookups, at: usize) -> Line {
        let key = lookups.at(at);
        key.and_then(Key::find).map(Line).unwrap_or_else(|| {
            let line = self.decode(&lookups.code[at..], &lookups.cache.target);
            // What is wrong with an instruction may depend on the bytes that follow.
            if let Some(key) = key.filter(|_| line.kind() != LineKind::Undecodable) {
                key.keep(&self.inst, line.0.value());
            }
            line
        })
    }

    #[inline(never)]
    fn decode(&mut self, bytes: &[u8], target: &Target) -> Line {
        let (inst, out) = (&mut self.inst, &mut self.texts);
        let start = out.len();
        let decoded = match self.is_editable {
            true => inst.decode_editable(target, bytes),
            false => inst.decode(target, bytes),
        };
        let decoded = decoded.and_then(|()| match inst.hardware_limit(target) {
            None => Ok(()),
            Some(limit) => Err(refused(inst, target, &limit)),
        });
        if let Err(why) = decoded {
            text::numbers(&bytes[..why.size], out);
            text::comment(start, out);
            out.text(&why.to_string());
            let text = start..out.len();
            return Line::new(why.size, LineKind::Undecodable, false, self.number, text);
        }
        self.scratch.clear();
        let flow = Flow::from(&*inst);
        let kind = if flow.label.is_some() {
            inst.print_with(target, b"", &mut self.scratch);
            LineKind::Branch
        } else {
            inst.print_plain(target, &mut self.scratch);
            if flow.uses_pc {
                LineKind::UsesPc
            } else {
                LineKind::Plain
            }
        };
        text::instruction(&self.scratch, inst.opcode().mnemonic().len(), out);
        Line::new(
            inst.size(),
            kind,
            !flow.falls_through,
            self.number,
            start..out.len(),
        )
    }
}

/// For an instruction that has a text, but one that `as` takes only with `--allow`.
#[cold]
fn refused(inst: &Inst, target: &Target, why: &str) -> Undecodable {
    let mut text = Vec::new();
    inst.print_plain(target, &mut text);
    Undecodable {
        size: inst.size(),
        mnemonic: Some(inst.opcode().mnemonic()),
        reason: Reason::Refused(format!("in `{}`, {why}", String::from_utf8_lossy(&text))),
    }
}

#[cfg(test)]
mod tests {
    use wavesmith_program::cache::DecodeCache;

    use super::*;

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
    fn the_cache_gives_what_decoding_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let gpus = "gfx600 gfx803 gfx90a gfx950 gfx1030 gfx1100 gfx1201 gfx1250";
        // The smaller cache runs out of slots.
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
            let cache = DecodeCache::new(Target::parse(gpu).unwrap(), room);
            let (mut lookups, mut at) = (cache.lookups(&code), 0);
            let (mut fast, mut general) = (Reader::default(), Reader::default());
            let facts = |line: Line, reader: &Reader| {
                let mut text = Vec::new();
                line.print(std::slice::from_ref(&reader.texts), &mut text);
                let text = String::from_utf8(text).unwrap();
                (line.size(), line.kind() as u8, line.stops(), text)
            };
            while at < code.len() {
                let found = fast.line(&mut lookups, at);
                let made = general.decode(&code[at..], &cache.target);
                assert_eq!(facts(found, &fast), facts(made, &general), "{gpu}");
                at += made.size();
            }
            assert!(fast.texts.len() < general.texts.len(), "{gpu}");
        }
    }
}

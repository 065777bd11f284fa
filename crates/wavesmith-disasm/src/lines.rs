//! The text of instructions. Compiled code repeats itself, so equal bytes share one text.

use wavesmith_isa::{Features, Inst, Target};
use wavesmith_text::print::Print;

use crate::addresses;
use crate::print::text;

/// As a power of two: few enough to stay in a core's cache.
const SLOT_BITS: u32 = 16;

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
/// bit, 10 of size in bytes of code, 3 of role, 1 for stopping, 12 of text length, 38 of its start.
/// Padding keeps its size in place of the start.
#[derive(Clone, Copy)]
pub struct Line(u64);

impl Line {
    pub const LONGEST_PADDING: usize = 1 << 15;
    const LONGEST_TEXT: usize = 0xfff;

    fn new(size: usize, role: Role, stops: bool, text: std::ops::Range<usize>) -> Line {
        let length = text.len().min(Line::LONGEST_TEXT) as u64;
        Line(
            size as u64
                | (role as u64) << 10
                | u64::from(stops) << 13
                | length << 14
                | (text.start as u64) << 26,
        )
    }

    pub fn padding(size: usize) -> Line {
        Line::new(0, Role::Padding, true, size..size)
    }

    #[inline]
    pub fn size(self) -> usize {
        match self.role() {
            Role::Padding => self.start(),
            _ => self.0 as usize & 0x3ff,
        }
    }

    #[inline]
    fn start(self) -> usize {
        (self.0 >> 26) as usize
    }

    #[inline]
    pub fn role(self) -> Role {
        match self.0 >> 10 & 7 {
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
        self.0 >> 13 & 1 != 0
    }

    /// `texts` are those of the reader that made this line.
    #[inline]
    pub fn text(self, texts: &[u8]) -> &[u8] {
        let length = (self.0 >> 14) as usize & Line::LONGEST_TEXT;
        texts
            .get(self.start()..self.start() + length)
            .unwrap_or_default()
    }
}

/// For one target, in either wave size.
pub struct Reader {
    pub texts: Vec<u8>,
    inst: Inst,
    scratch: Vec<u8>,
    /// For each wave size, the bytes and the line of recent instructions of one word or two.
    recent: [Vec<(u64, u64)>; 2],
}

#[inline]
fn slot(bytes: u64) -> usize {
    (bytes.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
}

impl Reader {
    pub fn new() -> Reader {
        Reader {
            texts: Vec::new(),
            inst: Inst::default(),
            scratch: Vec::new(),
            recent: [(); 2].map(|()| vec![(0, 0); 1 << SLOT_BITS]),
        }
    }

    /// The line for the instruction that `bytes` start with.
    #[inline]
    pub fn line(&mut self, bytes: &[u8], target: &Target) -> Line {
        let Some(&words) = bytes.first_chunk() else {
            return self.decode(bytes, target);
        };
        let wave = usize::from(target.has(Features::WAVE32));
        let long = u64::from_le_bytes(words);
        let keys = [(4, long & 0xffff_ffff), (8, long)];
        for (size, key) in keys {
            let (known, line) = self.recent[wave][slot(key)];
            if (known, Line(line).size()) == (key, size) {
                return Line(line);
            }
        }
        let line = self.decode(bytes, target);
        // What is wrong with an instruction may depend on the bytes that follow.
        let key = keys
            .iter()
            .find(|it| it.0 == line.size() && line.role() != Role::Undecodable);
        if let Some(&(_, key)) = key {
            self.recent[wave][slot(key)] = (key, line.0);
        }
        line
    }

    #[inline(never)]
    fn decode(&mut self, bytes: &[u8], target: &Target) -> Line {
        let (inst, out) = (&mut self.inst, &mut self.texts);
        let start = out.len();
        if let Err(why) = inst.decode(target, bytes) {
            text::numbers(&bytes[..why.size], out);
            text::comment(start, out);
            out.text(&why.to_string());
            return Line::new(why.size, Role::Undecodable, false, start..out.len());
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
        text::instruction(&self.scratch, out);
        Line::new(inst.size(), role, addresses::stops(inst), start..out.len())
    }
}

/// How many words on from its end a branch goes. Every kind keeps that in its first two bytes.
pub fn branch_words(bytes: &[u8]) -> i16 {
    i16::from_le_bytes([bytes[0], bytes[1]])
}

//! Reads pieces of code into lines of text, on several threads.
//!
//! Compiled code repeats itself, so each thread remembers the line for the bytes that it has seen,
//! and a piece is a list of line numbers.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;

use foldhash::HashMap;
use wavesmith_isa::{Features, Inst, Target};
use wavesmith_object::Object;
use wavesmith_text::print::Print;

use crate::addresses::{self, Address};
use crate::layout::{Content, Layout, Piece};
use crate::print::text;
use crate::{Options, demangle};

pub const S_NOP: u32 = 0xbf80_0000;
const S_CODE_END: u32 = 0xbf9f_0000;
/// Kernels start at multiples of this, and so does the code after a preload prologue.
pub const KERNEL_ALIGN: u64 = 256;
/// The instructions that a thread remembers, beyond which it starts afresh.
const MEMORY: usize = 1 << 16;
/// The code that is worth one more thread.
const BYTES_A_THREAD: u64 = 32 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// The text stops before the target, which is this many words on.
    Branch(i16),
    UsesPc,
    Undecodable,
    /// Equal words that never run. It has no text.
    Padding,
}

#[derive(Clone, Copy)]
pub struct Line {
    start: usize,
    length: u16,
    /// In bytes of code.
    pub size: u16,
    pub role: Role,
    /// Whether the next word runs only if something jumps to it.
    stops: bool,
}

#[derive(Default)]
pub struct Store {
    text: Vec<u8>,
    lines: Vec<Line>,
}

#[derive(Default)]
pub struct Code {
    store: usize,
    lines: Vec<u32>,
    /// The offset of each branch, and that of its target.
    pub branches: Vec<(u64, i64)>,
    /// The offset of each instruction that uses the PC, and the address that comes of it.
    pub addresses: Vec<(u64, Option<Address>)>,
    /// The offset of each `.long` that stands for an instruction.
    pub undecodable: Vec<usize>,
    pub falls_through: bool,
    pub is_padding: bool,
    pub demangled: Option<String>,
}

#[derive(Default)]
pub struct Decoded {
    stores: Vec<Store>,
    /// For each piece of the layout.
    pub pieces: Vec<Code>,
    pub undecodable: usize,
}

impl Decoded {
    /// Whether `target` reads any of the instructions that could not be read.
    pub fn gains_from(&self, object: &Object, layout: &Layout, target: Target) -> bool {
        let mut inst = Inst::default();
        layout.pieces.iter().zip(&self.pieces).any(|(piece, code)| {
            let (bytes, target) = (
                &object.section(piece.section).data,
                with_wave(target, piece.wave32),
            );
            code.undecodable
                .iter()
                .any(|&at| inst.decode(&target, &bytes[at..]).is_ok())
        })
    }

    pub fn lines(&self, piece: usize) -> impl Iterator<Item = (Line, &[u8])> {
        let code = &self.pieces[piece];
        let store = &self.stores[code.store];
        code.lines.iter().map(|&index| {
            let line = store.lines[index as usize];
            (line, &store.text[line.start..][..line.length.into()])
        })
    }
}

pub fn with_wave(mut target: Target, wave32: bool) -> Target {
    // A GPU without waves of 32 lanes is never asked for them.
    _ = target.set_option(
        if wave32 {
            "wavefrontsize32"
        } else {
            "wavefrontsize64"
        },
        true,
    );
    target
}

/// `meanwhile` runs on this thread while the others make a start.
pub fn all<T>(
    object: &Object,
    layout: &Layout,
    target: Target,
    options: &Options,
    meanwhile: impl FnOnce() -> T,
) -> (Decoded, T) {
    let code = layout
        .pieces
        .iter()
        .filter(|it| it.content == Content::Code);
    let total: u64 = code.map(|piece| piece.end - piece.start).sum();
    let (taken, done) = (AtomicUsize::new(0), AtomicU64::new(0));
    let advance = |bytes: u64| {
        if let Some(progress) = options.progress {
            progress(done.fetch_add(bytes, Relaxed) + bytes, total);
        }
    };
    let work = || {
        let (mut reader, mut results) = (Reader::default(), Vec::new());
        loop {
            let index = taken.fetch_add(1, Relaxed);
            let Some(piece) = layout.pieces.get(index) else {
                return (reader.store, results);
            };
            let mut code = Code::default();
            if piece.content == Content::Code {
                let bytes = &object.section(piece.section).data[..piece.end as usize];
                code = reader.piece(piece, bytes, &with_wave(target, piece.wave32));
                advance(piece.end - piece.start);
            }
            if !matches!(piece.content, Content::Descriptor(_)) {
                code.demangled = piece
                    .symbol
                    .and_then(|id| demangle(&object.symbol(id).name));
            }
            results.push((index, code));
        }
    };
    let helpers =
        (options.threads.map_or(1, NonZeroUsize::get) - 1).min((total / BYTES_A_THREAD) as usize);
    let mut decoded = Decoded::default();
    decoded
        .pieces
        .resize_with(layout.pieces.len(), Code::default);
    let other = thread::scope(|scope| {
        // Where the system has no more threads to give, the others do the work.
        let start = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers = Vec::from_iter((0..helpers).filter_map(start));
        let other = meanwhile();
        let joined = helpers.into_iter().map(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        for (store, results) in [work()].into_iter().chain(joined) {
            for (index, code) in results {
                decoded.undecodable += code.undecodable.len();
                decoded.pieces[index] = Code {
                    store: decoded.stores.len(),
                    ..code
                };
            }
            decoded.stores.push(store);
        }
        other
    });
    (decoded, other)
}

#[derive(Default)]
struct Reader {
    store: Store,
    inst: Inst,
    scratch: Vec<u8>,
    /// Lines by their bytes, for instructions of one word and of two.
    short: HashMap<u32, u32>,
    long: HashMap<u64, u32>,
    /// The wave size of those lines.
    wave32: bool,
}

impl Reader {
    /// `bytes` are the section's, up to the end of the piece.
    fn piece(&mut self, piece: &Piece, bytes: &[u8], target: &Target) -> Code {
        if std::mem::replace(&mut self.wave32, piece.wave32) != piece.wave32 {
            self.forget();
        }
        let mut at = (piece.start + piece.header_size) as usize;
        let mut code = Code {
            is_padding: true,
            ..Code::default()
        };
        code.lines.reserve((bytes.len() - at) / 5);
        let mut stopped = piece.symbol.is_none() && piece.kernel.is_none();
        while at < bytes.len() {
            let padding = if stopped {
                padding_size(bytes, at, target)
            } else {
                0
            };
            let index = match padding {
                0 => self.line(&bytes[at..], target),
                size => self.add(self.store.text.len(), size, Role::Padding, true),
            };
            let line = self.store.lines[index as usize];
            let next = at + usize::from(line.size);
            match line.role {
                Role::Plain | Role::Padding => {}
                Role::Branch(words) => code
                    .branches
                    .push((at as u64, next as i64 + i64::from(words) * 4)),
                Role::UsesPc => code
                    .addresses
                    .push((at as u64, addresses::follow(target, bytes, at))),
                Role::Undecodable => code.undecodable.push(at),
            }
            code.lines.push(index);
            code.is_padding &= line.role == Role::Padding;
            (at, stopped) = (next, line.stops);
        }
        code.falls_through = !stopped;
        code
    }

    #[inline]
    fn line(&mut self, bytes: &[u8], target: &Target) -> u32 {
        let short = bytes.first_chunk().map(|&word| u32::from_le_bytes(word));
        let long = bytes.first_chunk().map(|&words| u64::from_le_bytes(words));
        let known = short.and_then(|word| self.short.get(&word));
        if let Some(&index) = known.or_else(|| self.long.get(&long?)) {
            return index;
        }
        let index = self.new_line(bytes, target);
        if self.short.len() + self.long.len() >= MEMORY {
            self.forget();
        }
        let line = self.store.lines[index as usize];
        match (line.size, short, long) {
            // What is wrong may depend on the bytes that follow.
            _ if line.role == Role::Undecodable => {}
            (4, Some(word), _) => _ = self.short.insert(word, index),
            (8, _, Some(words)) => _ = self.long.insert(words, index),
            _ => {}
        }
        index
    }

    fn forget(&mut self) {
        self.short.clear();
        self.long.clear();
    }

    fn new_line(&mut self, bytes: &[u8], target: &Target) -> u32 {
        let (inst, out) = (&mut self.inst, &mut self.store.text);
        let start = out.len();
        if let Err(why) = inst.decode(target, bytes) {
            text::numbers(&bytes[..why.size], out);
            text::comment(start, out);
            out.text(&why.to_string());
            return self.add(start, why.size, Role::Undecodable, false);
        }
        self.scratch.clear();
        let role = if let Some(distance) = inst.branch_offset() {
            inst.print_with(target, b"", &mut self.scratch);
            Role::Branch((distance / 4) as i16)
        } else {
            inst.print_plain(target, &mut self.scratch);
            match inst.mnemonic() {
                "s_getpc_b64" | "s_get_pc_i64" | "s_add_pc_i64" => Role::UsesPc,
                _ => Role::Plain,
            }
        };
        text::instruction(&self.scratch, out);
        let (size, stops) = (inst.size(), addresses::stops(inst));
        self.add(start, size, role, stops)
    }

    fn add(&mut self, start: usize, size: usize, role: Role, stops: bool) -> u32 {
        let length = (self.store.text.len() - start) as u16;
        self.store.lines.push(Line {
            start,
            length,
            size: size as u16,
            role,
            stops,
        });
        self.store.lines.len() as u32 - 1
    }
}

/// The size of the padding at `at`, which the code before does not run into.
fn padding_size(bytes: &[u8], at: usize, target: &Target) -> usize {
    const LONGEST: usize = 1 << 15;
    let (words, _) = bytes[at..bytes.len().min(at + LONGEST)].as_chunks::<4>();
    let Some(first) = words.first() else { return 0 };
    let run = || 4 * words.iter().take_while(|&word| word == first).count();
    match u32::from_le_bytes(*first) {
        0 => run(),
        S_CODE_END if target.has(Features::GFX10) => run(),
        // Elsewhere it is the start of a block, and there to wait.
        S_NOP => {
            let (run, boundary) = (run(), (at + 1).next_multiple_of(KERNEL_ALIGN as usize) - at);
            match run {
                _ if at + run == bytes.len() => run,
                _ if run >= boundary && boundary.is_multiple_of(4) => boundary,
                _ => 0,
            }
        }
        _ => 0,
    }
}

//! Reads pieces of code into lines of text, on several threads.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;

use wavesmith_isa::{Features, Inst, Target};
use wavesmith_object::Object;

use crate::addresses::{self, Address};
use crate::layout::{Content, Layout, Piece};
use crate::lines::{Line, Reader, Role, branch_words};
use crate::{Options, demangle};

pub const S_NOP: u32 = 0xbf80_0000;
pub const S_CODE_END: u32 = 0xbf9f_0000;
/// Kernels start at multiples of this, and so does the code after a preload prologue.
pub const KERNEL_ALIGN: u64 = 256;
/// The code that is worth one more thread.
const BYTES_A_THREAD: u64 = 32 << 10;

#[derive(Default)]
pub struct Code {
    /// Which thread's texts the lines point into.
    reader: usize,
    lines: Vec<Line>,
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
    texts: Vec<Vec<u8>>,
    /// For each piece of the layout.
    pub pieces: Vec<Code>,
    pub undecodable: usize,
    /// Whether there was code enough for several threads.
    pub is_parallel: bool,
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
        let texts = &self.texts[code.reader];
        code.lines.iter().map(|&line| (line, line.text(texts)))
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
        let (mut reader, mut results) = (Reader::new(), Vec::new());
        loop {
            let index = taken.fetch_add(1, Relaxed);
            let Some(piece) = layout.pieces.get(index) else {
                return (reader.texts, results);
            };
            let mut code = Code::default();
            if piece.content == Content::Code {
                let bytes = &object.section(piece.section).data[..piece.end as usize];
                code = read(&mut reader, piece, bytes, &with_wave(target, piece.wave32));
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
        for (texts, results) in [work()].into_iter().chain(joined) {
            for (index, code) in results {
                decoded.undecodable += code.undecodable.len();
                decoded.pieces[index] = Code {
                    reader: decoded.texts.len(),
                    ..code
                };
            }
            decoded.texts.push(texts);
        }
        other
    });
    decoded.is_parallel = helpers > 0;
    (decoded, other)
}

/// `bytes` are the section's, up to the end of the piece.
fn read(reader: &mut Reader, piece: &Piece, bytes: &[u8], target: &Target) -> Code {
    let mut at = (piece.start + piece.header_size) as usize;
    let mut code = Code {
        is_padding: true,
        ..Code::default()
    };
    code.lines.reserve((bytes.len() - at) / 4);
    let mut stopped = piece.symbol.is_none() && piece.kernel.is_none();
    while at < bytes.len() {
        let line = match stopped.then(|| padding_size(bytes, at, target)) {
            Some(size @ 1..) => Line::padding(size),
            _ => reader.line(&bytes[at..], target),
        };
        let next = at + line.size();
        match line.role() {
            Role::Plain | Role::Padding => {}
            Role::Branch => {
                let to = next as i64 + i64::from(branch_words(&bytes[at..])) * 4;
                code.branches.push((at as u64, to));
            }
            Role::UsesPc => code
                .addresses
                .push((at as u64, addresses::follow(target, bytes, at))),
            Role::Undecodable => code.undecodable.push(at),
        }
        code.lines.push(line);
        code.is_padding &= line.role() == Role::Padding;
        (at, stopped) = (next, line.stops());
    }
    code.lines.shrink_to_fit();
    code.falls_through = !stopped;
    code
}

/// The size of the padding at `at`, which the code before does not run into.
fn padding_size(bytes: &[u8], at: usize, target: &Target) -> usize {
    let (words, _) = bytes[at..bytes.len().min(at + Line::LONGEST_PADDING)].as_chunks::<4>();
    let Some(first) = words.first() else { return 0 };
    let run = || 4 * words.iter().take_while(|&word| word == first).count();
    match u32::from_le_bytes(*first) {
        0 => run(),
        S_CODE_END if target.has(Features::GFX10) => run(),
        // Elsewhere it is the start of a block, and there to wait.
        S_NOP if at > 0 => {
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

//! Reads pieces of code into lines of text, on several threads.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;

use wavesmith_isa::{Features, Inst, S_CODE_END_WORD, S_NOP_WORD, Target, branch_offset_in};
use wavesmith_object::Object;
use wavesmith_program::addresses::Relative;
use wavesmith_program::cache::DecodeCache;
use wavesmith_program::kernels;

use crate::layout::{Content, Layout, Piece};
use crate::lines::{Line, LineKind, Reader};
use crate::{Options, demangle, print};

/// The code that is worth one more thread.
const BYTES_A_THREAD: u64 = 32 << 10;

#[derive(Default)]
pub struct Code {
    /// The reader that made its lines, and which of them they are.
    reader: usize,
    lines: Range<usize>,
    /// The offset of each branch, and that of its target.
    pub branches: Vec<(u64, i64)>,
    /// The offset of each instruction that uses the PC, and the address that comes of it.
    pub addresses: Vec<(u64, Option<Relative>)>,
    /// The offset of each `.long` that stands for an instruction.
    pub undecodable: Vec<usize>,
    pub falls_through: bool,
    pub is_padding: bool,
    pub demangled: Option<String>,
    /// For a descriptor, the lines inside its `.amdhsa_kernel` block, if any say all of its bits.
    pub fields: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Decoded {
    /// For each reader.
    pub texts: Vec<Vec<u8>>,
    lines: Vec<Vec<Line>>,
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
                target.with_wave32(piece.wave32),
            );
            code.undecodable
                .iter()
                .any(|&at| inst.decode(&target, &bytes[at..]).is_ok())
        })
    }

    pub fn lines(&self, piece: usize) -> &[Line] {
        let code = &self.pieces[piece];
        &self.lines[code.reader][code.lines.clone()]
    }
}

/// `meanwhile` runs on this thread while the others make a start.
pub fn all<T>(
    object: &Object,
    layout: &Layout,
    target: Target,
    options: &Options,
    meanwhile: impl FnOnce() -> T,
) -> (Decoded, T) {
    let mut sizes = [0; 2];
    for piece in (layout.pieces.iter()).filter(|it| it.content == Content::Code) {
        sizes[usize::from(piece.wave32)] += piece.end - piece.start;
    }
    let total = sizes[0] + sizes[1];
    let threads = (options.threads.map_or(1, NonZeroUsize::get))
        .min(1 + (total / BYTES_A_THREAD) as usize)
        .min(Line::MOST_READERS);
    let caches = [OnceLock::new(), OnceLock::new()];
    let cache_for = |wave32: bool| {
        let new = || DecodeCache::new(target.with_wave32(wave32), sizes[usize::from(wave32)]);
        caches[usize::from(wave32)].get_or_init(new)
    };
    let (taken, done) = (AtomicUsize::new(0), AtomicU64::new(0));
    let advance = |bytes: u64| {
        let before = done.fetch_add(bytes, Relaxed);
        options.moved(before, before + bytes);
        if let Some(progress) = options.progress {
            progress(before + bytes, total);
        }
    };
    let work = |number: usize| {
        // Room that is never touched costs nothing, and growing would copy.
        let share = total as usize / threads;
        let (mut reader, mut lines) = (
            Reader::new(number, 4 * share, options.editable),
            Vec::with_capacity(share / 2),
        );
        let mut results = Vec::new();
        loop {
            let index = taken.fetch_add(1, Relaxed);
            let Some(piece) = layout.pieces.get(index) else {
                return (reader.texts, lines, results);
            };
            let mut code = Code::default();
            if piece.content == Content::Code {
                let bytes = &object.section(piece.section).data[..piece.end as usize];
                code = read(
                    &mut reader,
                    cache_for(piece.wave32),
                    piece,
                    bytes,
                    &mut lines,
                );
                advance(piece.end - piece.start);
            }
            if let Content::Descriptor(kernel) = piece.content {
                code.fields = print::fields(object, &layout.kernels[kernel]);
            } else if let Some(id) = piece.symbol {
                code.demangled = demangle(&object.symbol(id).name);
            }
            results.push((index, code));
        }
    };
    let mut decoded = Decoded::default();
    decoded
        .pieces
        .resize_with(layout.pieces.len(), Code::default);
    let other = thread::scope(|scope| {
        // Where the system has no more threads to give, the others do the work.
        let start = |number| {
            let helper = thread::Builder::new().spawn_scoped(scope, move || work(number));
            helper.ok()
        };
        let helpers = Vec::from_iter((1..threads).map_while(start));
        let other = meanwhile();
        let joined = helpers.into_iter().map(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        for (texts, lines, results) in [work(0)].into_iter().chain(joined) {
            for (index, code) in results {
                decoded.undecodable += code.undecodable.len();
                decoded.pieces[index] = Code {
                    reader: decoded.texts.len(),
                    ..code
                };
            }
            decoded.texts.push(texts);
            decoded.lines.push(lines);
        }
        other
    });
    decoded.is_parallel = threads > 1;
    (decoded, other)
}

/// `bytes` are the section's, up to the end of the piece.
fn read(
    reader: &mut Reader,
    cache: &DecodeCache,
    piece: &Piece,
    bytes: &[u8],
    lines: &mut Vec<Line>,
) -> Code {
    let (target, first_line) = (&cache.target, lines.len());
    let (mut at, mut lookups) = (
        (piece.start + piece.header_size) as usize,
        cache.lookups(bytes),
    );
    let mut code = Code {
        is_padding: true,
        ..Code::default()
    };
    let mut stopped = piece.symbol.is_none() && piece.kernel.is_none();
    while at < bytes.len() {
        let line = match stopped.then(|| padding_size(bytes, at, target)) {
            Some(size @ 1..) => Line::padding(size),
            _ => reader.line(&mut lookups, at),
        };
        let next = at + line.size();
        match line.kind() {
            LineKind::Plain | LineKind::Padding => {}
            LineKind::Branch => {
                let to = next as i64 + branch_offset_in(&bytes[at..]);
                code.branches.push((at as u64, to));
            }
            LineKind::UsesPc => code
                .addresses
                .push((at as u64, Relative::at(target, bytes, at))),
            LineKind::Undecodable => code.undecodable.push(at),
        }
        lines.push(line);
        code.is_padding &= line.kind() == LineKind::Padding;
        (at, stopped) = (next, line.stops());
    }
    code.lines = first_line..lines.len();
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
        S_CODE_END_WORD if target.has(Features::GFX10) => run(),
        // Elsewhere it is the start of a block, and there to wait.
        S_NOP_WORD if at > 0 => {
            let (run, boundary) = (
                run(),
                (at + 1).next_multiple_of(kernels::ALIGNMENT as usize) - at,
            );
            match run {
                _ if at + run == bytes.len() => run,
                _ if run >= boundary && boundary.is_multiple_of(4) => boundary,
                _ => 0,
            }
        }
        _ => 0,
    }
}

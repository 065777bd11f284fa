//! Other threads read a large file ahead of the assembler, which meets them coming from the back.
//!
//! They know nothing but the target, and encode each run of instructions that needs no more than
//! that. The assembler takes a run only if it arrives at its very start with that same target. It
//! reads everything else itself and never waits, so the result does not depend on them.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};
use std::thread;

use wavesmith_isa::{Inst, RegisterCounts, Target};
use wavesmith_text::{Cursor, ExprId, Expressions, Extent, Fault, Span, Value};

use crate::lex;
use crate::memo::{Memo, Reads};
use crate::symbols::{Symbols, fold};

const CHUNK: usize = 32 << 10;
/// With less to read than this, a thread costs more than it saves.
const CHUNKS_PER_THREAD: usize = 16;
/// A failure is slow, so a thread leaves a chunk that has this many more than it has successes.
const MOST_FAILURES: isize = 16;

/// Instructions with nothing but comments between them.
pub struct Run {
    pub text: Range<usize>,
    pub bytes: Vec<u8>,
    pub registers: RegisterCounts,
}

struct Shared {
    /// Nothing, if the threads are not needed after all.
    target: OnceLock<Option<Target>>,
    /// The runs of each chunk, the last first.
    chunks: Vec<Mutex<Vec<Run>>>,
    untaken: Mutex<Range<usize>>,
}

/// The assembler's side.
pub struct Reader<'s> {
    shared: &'s Shared,
    runs: Vec<Run>,
    next_chunk: usize,
    /// The position in the main file from which [`Reader::run_at`] is next worth calling.
    pub stop: usize,
}

/// Runs `read` while up to `threads`, less one, read `source` ahead of it.
pub fn with_threads(source: &[u8], threads: Option<NonZeroUsize>, read: impl FnOnce(&mut Reader)) {
    let chunks = source.len().div_ceil(CHUNK);
    let most = NonZeroUsize::new(chunks / CHUNKS_PER_THREAD).filter(|it| it.get() > 1);
    let threads = most.and_then(|_| threads.or_else(|| thread::available_parallelism().ok()));
    let others = threads.min(most).map_or(0, |it| it.get() - 1);
    let chunks = if others == 0 { 0 } else { chunks };
    let shared = &Shared {
        target: OnceLock::new(),
        chunks: (0..chunks).map(|_| Mutex::default()).collect(),
        untaken: Mutex::new(0..chunks),
    };
    thread::scope(|scope| {
        for _ in 0..others {
            // Where the system has no more threads to give, the assembler does the work.
            _ = thread::Builder::new().spawn_scoped(scope, || read_from_the_back(source, shared));
        }
        read(&mut Reader {
            shared,
            runs: Vec::new(),
            next_chunk: 0,
            stop: if others == 0 { usize::MAX } else { 0 },
        });
    });
}

impl Reader<'_> {
    /// The run that starts at `pos`, if any does. `target` is absent where none could be used.
    pub fn run_at(&mut self, pos: usize, target: Option<Target>) -> Option<Run> {
        let index = pos / CHUNK;
        if index >= self.next_chunk {
            self.next_chunk = index + 1;
            self.shared.untaken.lock().ok()?.start = index + 1;
            self.runs = std::mem::take(&mut *self.shared.chunks[index].lock().ok()?);
        }
        (self.runs).truncate(self.runs.partition_point(|run| run.text.start >= pos));
        let run = self.runs.pop_if(|run| run.text.start == pos);
        self.stop = (self.runs.last()).map_or(self.next_chunk * CHUNK, |run| run.text.start);
        let assumed = target.and_then(|_| *self.shared.target.get_or_init(|| target))?;
        run.filter(|_| Some(assumed) == target)
    }
}

/// Lets the other threads end, however the assembler does.
impl Drop for Reader<'_> {
    fn drop(&mut self) {
        _ = self.shared.untaken.lock().map(|mut all| all.end = 0);
        _ = self.shared.target.set(None);
    }
}

/// Expressions of numbers alone. It notes whether anything was reported.
struct Numbers(Symbols, bool);

impl Expressions for Numbers {
    fn parse(&mut self, cursor: &mut Cursor, extent: Extent) -> Result<Value, Fault> {
        let value = (extent == Extent::Whole).then(|| fold::constant(cursor, &self.0, drop));
        let refusal = || Fault::error("not-constant", Span::default(), "");
        value.flatten().map(Value::Constant).ok_or_else(refusal)
    }

    fn print(&self, _: ExprId, _: &mut Vec<u8>) {}

    fn report(&mut self, _: Fault) {
        self.1 = true;
    }
}

fn read_from_the_back(text: &[u8], shared: &Shared) -> Option<()> {
    let target = (*shared.target.wait())?;
    let (mut memo, mut inst) = (Memo::default(), Inst::default());
    let mut numbers = Numbers(Symbols::default(), false);
    memo.set_target(target);
    // Appends the bytes of the statement, if it is an instruction that needs only the target.
    let mut instruction = |cursor: &mut Cursor, bytes: &mut Vec<u8>| {
        let (start, rest, name) = (cursor.pos, cursor.rest(), cursor.name()?);
        (name[0] != b'.' && !matches!(cursor.peek(), b':' | b'=')).then_some(())?;
        let miss = match memo.recall(rest, 0, &numbers.0) {
            Ok((known, length)) => {
                known.append_to(bytes);
                cursor.pos = start + length;
                return Some(known.registers());
            }
            Err(miss) => miss,
        };
        numbers.1 = false;
        let mnemonic = Span::new(start, start + name.len());
        inst.parse(&target, mnemonic, cursor, &mut numbers).ok()?;
        (!numbers.1 && cursor.pos == start + miss.length).then_some(())?;
        memo.keep(miss, rest, (&inst, 0), &Reads::default(), &numbers.0);
        bytes.extend_from_slice(inst.bytes());
        Some(inst.register_counts())
    };
    loop {
        let index = shared.untaken.lock().ok()?.next_back()?;
        let (pos, end) = (lex::line_end(text, index * CHUNK), (index + 1) * CHUNK);
        let (mut cursor, mut runs, mut failures) = (Cursor { text, pos }, Vec::new(), 0);
        while failures < MOST_FAILURES && lex::seek_statement(&mut cursor) && cursor.pos < end {
            let mut run = Run {
                text: cursor.pos..cursor.pos,
                bytes: Vec::new(),
                registers: RegisterCounts::default(),
            };
            while let Some(registers) = instruction(&mut cursor, &mut run.bytes) {
                (run.text.end, run.registers) = (cursor.pos, run.registers.union(registers));
                failures -= 1;
                if !lex::seek_statement(&mut cursor) || cursor.pos >= end {
                    break;
                }
            }
            (cursor.pos, failures) = (lex::line_end(text, cursor.pos), failures + 1);
            runs.extend((!run.bytes.is_empty()).then_some(run));
        }
        runs.reverse();
        *shared.chunks[index].lock().ok()? = runs;
    }
}

//! Other threads read a large file ahead of the assembler.
//!
//! The assembler reads the main file's chunks from the front, and helpers take them from the back.
//! A helper knows only the target, the constants and the macros' names as they were after the first
//! chunk. It encodes each run of instructions that needs no more than that. The assembler takes a
//! run only if it arrives at its very start with all of that unchanged, and reads everything else
//! itself, so the result never depends on the helpers.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use wavesmith_isa::{Inst, RegisterCounts, Target};
use wavesmith_text::{Cursor, Span};

use crate::macros::Filter;
use crate::symbols::State;
use crate::{Assembler, NoIncludes, Options, amdgpu, lex};

const CHUNK: usize = 64 << 10;
/// With less to read than this, a thread costs more than it saves.
const CHUNKS_PER_THREAD: usize = 8;
/// A run that cannot be taken at its start is lost, so runs are short.
const LONGEST_RUN: usize = 8 << 10;
/// Explaining a fault is slow, so a helper leaves a chunk with this many.
const MOST_FAULTS: usize = 8;
/// That of a main thread, so that an expression nests equally deep.
const STACK_SIZE: usize = 8 << 20;

/// What helpers assume.
struct Premises {
    target: Target,
    macros: Filter,
    constants: Vec<(Vec<u8>, i64)>,
    /// `Symbols::reassignments`, when the constants were copied.
    reassignments: u64,
}

/// Instructions with nothing but comments between them.
struct Run {
    text: Range<usize>,
    bytes: Range<usize>,
    registers: RegisterCounts,
    may_name_constants: bool,
}

#[derive(Default)]
struct Chunk {
    /// The last comes first.
    runs: Vec<Run>,
    bytes: Vec<u8>,
}

/// The assembler's side.
pub struct Ahead {
    /// The position in the main file at which there is next something to do.
    pub stop: usize,
    helpers: Vec<Sender<Arc<Premises>>>,
    premises: Option<Arc<Premises>>,
    /// The chunks that nobody has taken yet.
    untaken: Arc<Mutex<Range<usize>>>,
    results: Vec<Receiver<Chunk>>,
    current: Chunk,
    next_chunk: usize,
}

impl Default for Ahead {
    fn default() -> Ahead {
        Ahead {
            stop: usize::MAX,
            helpers: Vec::new(),
            premises: None,
            untaken: Arc::default(),
            results: Vec::new(),
            current: Chunk::default(),
            next_chunk: 0,
        }
    }
}

impl Assembler<'_> {
    /// Reads the whole of `source`, the main file, on as many threads as it is worth.
    pub fn run_with_helpers(&mut self, source: &[u8]) {
        let (options, chunks) = (self.options, source.len().div_ceil(CHUNK));
        let threads = match chunks / CHUNKS_PER_THREAD {
            most @ 2.. if !self.listing.active => {
                let allowed = options
                    .threads
                    .or_else(|| thread::available_parallelism().ok());
                allowed.map_or(1, NonZeroUsize::get).min(most)
            }
            _ => 1,
        };
        self.memo.expect(source.len() / threads);
        if threads == 1 {
            return self.run();
        }
        let (senders, results): (Vec<_>, _) = (0..chunks).map(|_| channel()).unzip();
        // A helper holds these while it lives, so that nobody waits for one that has died.
        let senders: Arc<[Sender<Chunk>]> = senders.into();
        let untaken = Arc::new(Mutex::new(0..chunks));
        thread::scope(|scope| {
            let mut helpers = Vec::new();
            for _ in 1..threads {
                let (helper, start) = channel::<Arc<Premises>>();
                let (senders, untaken) = (senders.clone(), &untaken);
                let help = move || {
                    let Ok(premises) = start.recv() else { return };
                    let includes = &mut NoIncludes;
                    let mut reader = Reader::new(options, includes, source, &premises);
                    reader.asm.memo.expect(source.len() / threads);
                    while let Some(index) = locked(untaken, Range::next_back) {
                        _ = senders[index].send(reader.chunk(index));
                    }
                };
                // Where the system has no more threads to give, the others do the work.
                _ = (thread::Builder::new().stack_size(STACK_SIZE)).spawn_scoped(scope, help);
                helpers.push(helper);
            }
            drop(senders);
            let guard = Dismiss(self);
            guard.0.ahead = Ahead {
                stop: CHUNK,
                helpers,
                untaken: untaken.clone(),
                results,
                ..Ahead::default()
            };
            guard.0.run();
        });
    }

    /// Runs at a statement of the main file at or past `Ahead::stop`. Says whether it took a run.
    #[inline(never)]
    pub fn take_run(&mut self, cursor: &mut Cursor) -> bool {
        if self.ahead.premises.is_none() {
            self.start_helpers();
        }
        let (ahead, pos) = (&mut self.ahead, cursor.pos);
        let index = pos / CHUNK;
        if index >= ahead.next_chunk {
            ahead.next_chunk = index + 1;
            let is_ours = locked(&ahead.untaken, |untaken| {
                untaken.start = index + 1;
                index < untaken.end
            });
            let theirs = (!is_ours).then(|| ahead.results[index].recv().ok());
            ahead.current = theirs.flatten().unwrap_or_default();
        }
        let runs = &mut ahead.current.runs;
        runs.truncate(runs.partition_point(|run| run.text.start >= pos));
        let run = runs.pop_if(|run| run.text.start == pos);
        ahead.stop = (runs.last()).map_or(ahead.next_chunk * CHUNK, |run| run.text.start);
        let Some(run) = run.filter(|run| self.holds(run)) else {
            return false;
        };
        self.before_instruction(run.registers, Span::default());
        let bytes = &self.ahead.current.bytes[run.bytes];
        self.sections.data().extend_from_slice(bytes);
        cursor.pos = run.text.end;
        true
    }

    fn start_helpers(&mut self) {
        let Some(target) = self.target else { return };
        let symbols = &self.symbols;
        // Instructions change some symbols, whose names all start with a dot.
        let constant = |id| match (symbols[id].state, symbols.name(id)) {
            (_, [b'.', ..]) => None,
            (State::Constant(value), name) if symbols.find(name) == Some(id) => {
                Some((name.to_vec(), value))
            }
            _ => None,
        };
        let premises = Arc::new(Premises {
            target,
            macros: self.macros.filter,
            constants: symbols.ids().filter_map(constant).collect(),
            reassignments: symbols.reassignments,
        });
        for helper in self.ahead.helpers.drain(..) {
            _ = helper.send(premises.clone());
        }
        self.ahead.premises = Some(premises);
    }

    fn holds(&self, run: &Run) -> bool {
        self.ahead.premises.as_ref().is_some_and(|premises| {
            self.target == Some(premises.target)
                && self.macros.filter == premises.macros
                && (!run.may_name_constants || self.symbols.reassignments == premises.reassignments)
                && !self.dwarf.watching
                && amdgpu::counters_are_constants(self)
        })
    }
}

fn locked<T>(untaken: &Mutex<Range<usize>>, change: impl FnOnce(&mut Range<usize>) -> T) -> T {
    change(&mut untaken.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Lets the helpers end, however the assembler does.
struct Dismiss<'s, 'a>(&'s mut Assembler<'a>);

impl Drop for Dismiss<'_, '_> {
    fn drop(&mut self) {
        locked(&std::mem::take(&mut self.0.ahead).untaken, |all| {
            all.end = 0
        });
    }
}

/// A helper: an assembler of its own, which reads only instructions.
struct Reader<'a> {
    asm: Assembler<'a>,
    text: &'a [u8],
    macros: Filter,
    /// Once set it stays, since a remembered line does not consult its constants again.
    has_named_constants: bool,
}

impl<'a> Reader<'a> {
    fn new(
        options: &'a Options,
        includes: &'a mut NoIncludes,
        text: &'a [u8],
        premises: &Premises,
    ) -> Reader<'a> {
        let mut asm = Assembler::new(options, includes);
        asm.open_text_section();
        asm.enter_main_file("", text);
        asm.set_target(premises.target);
        for (name, value) in &premises.constants {
            let symbol = asm.symbols.intern(name);
            asm.symbols.set_constant(symbol, *value);
        }
        Reader {
            asm,
            text,
            macros: premises.macros,
            has_named_constants: false,
        }
    }

    fn chunk(&mut self, index: usize) -> Chunk {
        let (text, end) = (self.text, (index + 1) * CHUNK);
        let pos = lex::line_end(text, index * CHUNK);
        let (mut cursor, mut inst) = (Cursor { text, pos }, Inst::default());
        let (mut runs, mut faults, mut in_run) = (Vec::<Run>::new(), 0, false);
        self.asm.memo.forget_upcoming();
        while faults < MOST_FAULTS && lex::seek_statement(&mut cursor) && cursor.pos < end {
            let (start, offset) = (cursor.pos, self.asm.sections.data().len());
            let Some(registers) = self.instruction(&mut cursor, &mut inst, &mut faults) else {
                (cursor.pos, in_run) = (lex::line_end(text, start), false);
                continue;
            };
            let mut run = Run {
                text: start..cursor.pos,
                bytes: offset..self.asm.sections.data().len(),
                registers,
                may_name_constants: self.has_named_constants,
            };
            match runs.last_mut() {
                Some(last) if in_run && last.text.len() < LONGEST_RUN => {
                    (run.text.start, run.bytes.start) = (last.text.start, last.bytes.start);
                    run.registers = registers.union(last.registers);
                    *last = run;
                }
                _ => runs.push(run),
            }
            in_run = true;
        }
        runs.reverse();
        self.asm.fixups.clear();
        let room = Vec::with_capacity(self.asm.sections.data().len() * 9 / 8);
        let bytes = std::mem::replace(self.asm.sections.data(), room);
        Chunk { runs, bytes }
    }

    /// Takes the statement, if it is an instruction that follows from the premises.
    #[inline(always)]
    fn instruction(
        &mut self,
        cursor: &mut Cursor,
        inst: &mut Inst,
        faults: &mut usize,
    ) -> Option<RegisterCounts> {
        let (asm, start) = (&mut self.asm, cursor.pos);
        let key = asm.memo.key_in_main_file(cursor.text, start);
        if let Some(registers) = key.and_then(|key| asm.recall(&key, cursor)) {
            return Some(registers);
        }
        let name = cursor.name()?;
        if name[0] == b'.' || matches!(cursor.peek(), b':' | b'=') || self.macros.may_hold(name) {
            return None;
        }
        let before = asm.entanglements();
        let result = asm.instruction(Span::new(start, start + name.len()), key, cursor, inst);
        self.has_named_constants |= asm.symbols.consulted;
        *faults += usize::from(result.is_err());
        result.ok().filter(|_| asm.entanglements() == before)
    }
}

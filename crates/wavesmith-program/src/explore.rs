//! Builds a graph by following branches from the entries of a routine.
//!
//! A subroutine gets new steps for each call, so that an analysis sees it with what that caller
//! leaves behind, and so does code that is reached after another `s_set_vgpr_msb`. A function that
//! keeps the calling convention is not entered: it waits for everything, and has its own graph.

use foldhash::HashMap;
use wavesmith_isa::{Features, Inst, Instruction, Opcode, Role, Tags, Traits, msb_of_mode};

use crate::addresses::{At, Tracker};
use crate::cache::Lookups;
use crate::decoder::Pool;
use crate::{
    Blocks, Call, Callee, Entry, Flow, Gap, Graph, Kind, Overrun, Program, Routine, Site, Step,
};

const CALL_DEPTH: usize = 16;
/// No code gets new steps once there is one for each byte of the routine, and this many.
const SPARE_STEPS: u64 = 1 << 18;
/// The first of the two SGPRs in which the calling convention keeps the return address.
const RETURN_ADDRESS: u16 = 30;
const UNVISITED: u32 = u32::MAX;

/// What tells apart the steps at one place.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Context {
    /// One more than the index of the innermost frame; zero outside any subroutine.
    frame: u32,
    /// The operand of the latest `s_set_vgpr_msb`.
    msb: u8,
}

/// A call of a subroutine.
struct Frame {
    /// As in [`Context`].
    caller: u32,
    /// The first SGPR of the return address.
    link: Option<u16>,
    callee: u64,
    return_offset: u64,
}

/// A place to go on from.
#[derive(Clone, Copy)]
struct Path {
    from: Option<u32>,
    offset: u64,
    context: Context,
}

struct Explorer<'a, 'g> {
    graph: Graph<'g>,
    pool: &'a mut Pool,
    lookups: Lookups<'a>,
    program: &'a Program<'a>,
    routine: &'a Routine<'a>,
    paths: Vec<Path>,
    frames: Vec<Frame>,
    /// As for [`Blocks::new`].
    entries: Vec<u32>,
    jumps: Vec<(u32, u32)>,
    stops: Vec<u32>,
    /// The steps from each `s_getpc_b64` to the jump that it serves.
    computed: Vec<(u32, u32)>,
    /// The step at each word of the routine itself, in the first context.
    visited: Vec<u32>,
    visited_elsewhere: HashMap<(Context, u64), u32>,
}

/// The caller gives the graph its `instructions`, which are the pool's, and finds the distinct ones.
pub fn explore<'g>(
    pool: &mut Pool,
    lookups: Lookups,
    program: &Program,
    routine: &Routine,
    entries: &[Entry],
) -> Graph<'g> {
    let words = routine.size() as usize / 4;
    let mut explorer = Explorer {
        graph: Graph {
            target: routine.target,
            section: routine.start.section,
            instructions: &[],
            steps: Vec::with_capacity(words),
            distinct: Vec::new(),
            blocks: Blocks::default(),
            calls: Vec::new(),
            gaps: Vec::new(),
            overruns: Vec::new(),
        },
        pool,
        lookups,
        program,
        routine,
        paths: Vec::from_iter(entries.iter().rev().map(|entry| Path {
            from: None,
            offset: entry.site.offset,
            context: Context::default(),
        })),
        entries: Vec::new(),
        frames: Vec::new(),
        jumps: Vec::new(),
        stops: Vec::new(),
        computed: Vec::new(),
        visited: vec![UNVISITED; words],
        visited_elsewhere: HashMap::default(),
    };
    while let Some(path) = explorer.paths.pop() {
        explorer.follow(path);
    }
    explorer.doubt_computed_jumps();
    explorer.graph.blocks = Blocks::new(
        &explorer.graph.steps,
        &explorer.entries,
        &explorer.jumps,
        &explorer.stops,
    );
    explorer.graph
}

impl Explorer<'_, '_> {
    fn has_room(&self) -> bool {
        (self.graph.steps.len() as u64) < self.routine.size() + SPARE_STEPS
    }

    /// The step that is at the place already, or else `index`, which now is.
    #[inline]
    fn visit(&mut self, path: Path, index: u32) -> u32 {
        let distance = path.offset.wrapping_sub(self.routine.start.offset);
        let is_plain = path.context == Context::default() && distance.is_multiple_of(4);
        match self.visited.get_mut((distance / 4) as usize) {
            Some(step) if is_plain => {
                *step = index.min(*step);
                *step
            }
            _ => *self
                .visited_elsewhere
                .entry((path.context, path.offset))
                .or_insert(index),
        }
    }

    /// Adds steps until the code ends, jumps, or meets a step that there is already.
    fn follow(&mut self, mut path: Path) {
        let end = (self.lookups.code.len() as u64).min(u32::MAX.into());
        let (mut tracker, mut is_falling) = (Tracker::default(), false);
        let steers = Traits::JUMP | Traits::BRANCH | Traits::CALL | Traits::INDIRECT | Traits::END;
        loop {
            let (index, offset) = (self.graph.steps.len() as u32, path.offset);
            if offset >= end || is_falling && offset == self.routine.end {
                self.stops.extend(path.from.filter(|_| is_falling));
                let (step, jumps) = (path.from, !is_falling && path.from.is_some());
                return self.graph.overruns.push(Overrun { step, jumps });
            }
            if path.context.msb != 0 && !self.has_room() {
                path.context.msb = 0;
                self.graph.gaps.push((path.from.unwrap_or(0), Gap::VgprMsb));
            }
            let to = self.visit(path, index);
            match path.from {
                None => self.entries.push(to),
                Some(from) if !is_falling || to != index => self.jumps.push((from, to)),
                Some(_) => {}
            }
            if to != index {
                return self.stops.extend(path.from.filter(|_| is_falling));
            }
            (path.from, is_falling) = (Some(index), true);
            let number = self.add_step(path);
            let instruction = &self.pool.instructions[number as usize];
            path.offset += u64::from(instruction.size);
            if tracker.is_empty() && !instruction.is(Traits::SALU | Traits::INDEXED) {
                continue;
            }
            let at = At {
                instruction,
                site: self.graph.site(index),
                index: index as usize,
                program: Some(self.program),
            };
            if instruction.opcode == Opcode::s_set_vgpr_msb {
                path.context.msb = instruction.modifier(Role::Imm) as u8;
            } else if instruction.is(Traits::SETS_HWREG) && self.graph.target.has(Features::GFX1250)
            {
                match msb_after(instruction, path.context.msb) {
                    Some(msb) => path.context.msb = msb,
                    None => self.graph.gaps.push((index, Gap::VgprMsb)),
                }
            } else if instruction.is(Traits::INDEXED) {
                self.graph.gaps.push((index, Gap::Indexed));
            } else if let Some(is_taken) = tracker.decision(instruction) {
                let distance = instruction.branch_offset().filter(|_| is_taken);
                path.offset = path.offset.wrapping_add_signed(distance.unwrap_or(0));
            } else if instruction.is(steers) {
                let destination = self.destination(at, &tracker);
                tracker.step(at);
                if let Some((_, Some(origin))) = destination {
                    self.computed.push((origin, index));
                }
                if self.steer(index, destination.map(|it| it.0), path) {
                    continue;
                }
                return self.stops.push(index);
            }
            tracker.step(at);
        }
    }

    /// Gives the index of the step's instruction.
    #[inline]
    fn add_step(&mut self, path: Path) -> u32 {
        let decoded = self
            .pool
            .decode(&mut self.lookups, path.offset as usize, path.context.msb);
        let instruction = decoded.unwrap_or_else(|why| {
            let invalid = self.pool.add(Instruction::invalid(&why));
            self.graph
                .gaps
                .push((self.graph.steps.len() as u32, Gap::Undecodable(why)));
            invalid
        });
        self.graph.steps.push(Step {
            offset: path.offset as u32,
            instruction,
            is_in_subroutine: path.context.frame != 0,
            is_opaque_call: false,
        });
        instruction
    }

    /// Where a branch, a jump or a call goes, and the step that began that address, if one did.
    fn destination(&self, at: At, tracker: &Tracker) -> Option<(Site, Option<u32>)> {
        match (
            Flow::from(at.instruction).label,
            self.program.relocations.at(at.site),
        ) {
            (Some(_), Some(relocation)) => {
                Some((Site::of_relocation(self.program.object, relocation)?, None))
            }
            (Some(distance), None) => Some((
                at.site.moved(distance + i64::from(at.instruction.size)),
                None,
            )),
            (None, _) => tracker
                .destination(at)
                .map(|it| (it.site, Some(it.origin as u32))),
        }
    }

    /// Notes where the step at `index` leads. Says whether it also goes on to `next`.
    fn steer(&mut self, index: u32, destination: Option<Site>, next: Path) -> bool {
        let instruction = &self.pool.instructions[self.graph.step(index).instruction as usize];
        if instruction.is(Traits::END) {
            return false;
        }
        let register = |tags| Some(instruction.uses_with(tags).next()?.registers.first);
        let (is_call, source) = (instruction.is(Traits::CALL), register(Tags::SRC0));
        // A plain branch stays in its routine, whatever starts at its label.
        let function = destination.filter(|_| !instruction.is(Traits::CONTROL));
        let function = function.and_then(|it| self.conventional(it));
        let offset = destination
            .filter(|it| it.section == self.graph.section)
            .map(|it| it.offset);
        let mut go = |offset, frame| {
            let context = Context {
                frame,
                ..next.context
            };
            self.paths.push(Path {
                offset,
                context,
                ..next
            });
        };
        let mut call = |callee| {
            self.graph.calls.push(Call {
                step: index,
                callee,
            })
        };
        let frame = next.context.frame;
        let innermost = frame.checked_sub(1).map(|it| &self.frames[it as usize]);
        let has_room = (index as u64 + 1) < self.routine.size() + SPARE_STEPS;
        match (function, offset, innermost) {
            (Some(function), ..) => call(Callee::Function(function)),
            (_, Some(offset), _) if !is_call => go(offset, frame),
            (_, Some(callee), _) if has_room && may_enter(&self.frames, frame, callee) => {
                self.frames.push(Frame {
                    caller: frame,
                    link: register(Tags::RESULT),
                    callee,
                    return_offset: next.offset,
                });
                call(Callee::Subroutine(callee));
                go(callee, self.frames.len() as u32);
                return false;
            }
            _ if is_call => call(Callee::Unknown),
            (_, _, Some(frame)) if frame.link == source => go(frame.return_offset, frame.caller),
            (_, _, None) if source == Some(RETURN_ADDRESS) && !self.routine.is_kernel() => {}
            _ => self.graph.gaps.push((index, Gap::UnknownJump)),
        }
        self.graph.steps[index as usize].is_opaque_call = is_call;
        Flow::from(instruction).falls_through
    }

    /// The index of the function at `start`, if it begins by waiting, as the convention asks.
    fn conventional(&self, start: Site) -> Option<usize> {
        let routines = &self.program.routines;
        let index = routines.binary_search_by_key(&start, |it| it.start).ok()?;
        let (function, code, mut first) = (
            &routines[index],
            self.program.code_at(start),
            Inst::default(),
        );
        first.decode(&function.target, code).ok()?;
        // A mode or a priority may be set before the wait.
        if matches!(
            first.opcode(),
            Opcode::s_setreg_imm32_b32 | Opcode::s_setprio
        ) {
            first.decode(&function.target, &code[first.size()..]).ok()?;
        }
        let waits = first.opcode().traits().has(Traits::WAIT);
        (waits && matches!(function.kind, Kind::Function)).then_some(index)
    }

    /// An address that was worked out along one path may be another on a path that joins it.
    fn doubt_computed_jumps(&mut self) {
        let mut joins = Vec::from_iter(self.jumps.iter().map(|jump| jump.1));
        joins.sort_unstable();
        for &(origin, jump) in &self.computed {
            let next_join = joins.get(joins.partition_point(|&it| it <= origin));
            if next_join.is_some_and(|&it| it <= jump) {
                self.graph.gaps.push((jump, Gap::AmbiguousJump));
            }
        }
    }
}

/// What `s_set_vgpr_msb` sets is also in MODE. This gives nothing if a register's value goes there.
fn msb_after(setreg: &Instruction, msb: u8) -> Option<u8> {
    const MODE: u16 = 1;
    let bits = setreg.hwreg().filter(|it| it.register == MODE);
    let bits = bits.map_or(0..0, |it| it.bits);
    let written = msb_of_mode(((1u64 << bits.end) - (1 << bits.start)) as u32);
    if written == 0 {
        return Some(msb);
    }
    let value = msb_of_mode((setreg.constant(Role::Imm)? << bits.start) as u32);
    Some(msb & !written | value & written)
}

/// Calls are followed only so deep, and never into a subroutine that is running already.
fn may_enter(frames: &[Frame], frame: u32, callee: u64) -> bool {
    let numbered = |frame: u32| frames.get(frame.checked_sub(1)? as usize);
    let callers = std::iter::successors(numbered(frame), |it| numbered(it.caller));
    callers
        .enumerate()
        .all(|(depth, it)| depth < CALL_DEPTH && it.callee != callee)
}

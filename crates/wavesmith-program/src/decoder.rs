//! Decodes each distinct instruction once, for all the routines of a target.

use foldhash::HashMap;
use wavesmith_isa::{Inst, Instruction, Target, Traits, Undecodable};

use crate::cache::{DecodeCache, Lookups};
use crate::{Entry, Graph, Program, Routine, apertures, explore, is_code};

/// With more instructions than this, a decoder is full.
const MOST_INSTRUCTIONS: usize = 1 << 16;
/// About as much code as has that many.
const MOST_CODE: u64 = 48 * MOST_INSTRUCTIONS as u64;

pub struct Decoder {
    cache: DecodeCache,
    pool: Pool,
}

/// The instructions so far. A step names one by its index.
#[derive(Default)]
pub(crate) struct Pool {
    pub instructions: Vec<Instruction>,
    /// For each, the first step that has it in the latest graph that does.
    pub first_steps: Vec<u32>,
    /// For an instruction and the operand of `s_set_vgpr_msb`, what that makes of it.
    with_msb: HashMap<(u32, u8), u32>,
    inst: Inst,
}

impl Decoder {
    /// For the routines of `program` that have this target, with its wave size.
    pub fn new(program: &Program, target: Target) -> Decoder {
        let code = program.object.sections.iter().filter(|it| is_code(it));
        let size = code.map(|it| it.data.len() as u64).sum();
        Decoder {
            cache: DecodeCache::new(target, MOST_CODE.min(size)),
            pool: Pool::default(),
        }
    }

    /// A full decoder still works. One who goes through a large library takes a new one for the
    /// next routine, so that memory stays bounded.
    pub fn is_full(&self) -> bool {
        self.pool.instructions.len() > MOST_INSTRUCTIONS
    }

    /// What can run after `routine` is entered at any entry that has code. The instructions of earlier graphs keep
    /// their indices, so what is known of them can be kept too.
    pub fn graph(&mut self, program: &Program, routine: &Routine) -> Graph<'_> {
        debug_assert_eq!(routine.target, self.cache.target);
        let lookups = self
            .cache
            .lookups(&program.object.section(routine.start.section).data);
        let has_code = |it: &Entry| it.site == routine.start || it.site.offset < routine.end;
        let entries = Vec::from_iter(routine.entries().filter(has_code));
        let mut graph = explore::explore(&mut self.pool, lookups, program, routine, &entries);
        if routine.target.hardware().has_flat_for_global {
            for step in apertures::find(&graph, &self.pool.instructions) {
                let step = &mut graph.steps[step as usize];
                let mut instruction = self.pool.instructions[step.instruction as usize].clone();
                instruction.traits.set(Traits::MAY_REACH_LDS, true);
                step.instruction = self.pool.add(instruction);
            }
        }
        graph.instructions = &self.pool.instructions;
        graph.find_distinct(&mut self.pool.first_steps);
        graph
    }
}

impl Pool {
    pub fn add(&mut self, instruction: Instruction) -> u32 {
        self.instructions.push(instruction);
        self.first_steps.push(0);
        self.instructions.len() as u32 - 1
    }

    /// The index of the instruction at `offset`, as it runs with these high bits for its VGPRs.
    #[inline]
    pub fn decode(
        &mut self,
        lookups: &mut Lookups,
        offset: usize,
        msb: u8,
    ) -> Result<u32, Undecodable> {
        let key = lookups.at(offset);
        let plain = match key.and_then(|it| it.find()) {
            Some(cached) => cached.value() as u32,
            None => {
                let target = &lookups.cache.target;
                self.inst
                    .decode_as_hardware(target, &lookups.code[offset..])?;
                let index = self.add(Instruction::new(&self.inst, target));
                key.map(|it| it.keep(&self.inst, index.into()));
                index
            }
        };
        Ok(if msb == 0 {
            plain
        } else {
            self.extend(plain, msb)
        })
    }

    fn extend(&mut self, plain: u32, msb: u8) -> u32 {
        if let Some(&index) = self.with_msb.get(&(plain, msb)) {
            return index;
        }
        let index = self.add(self.instructions[plain as usize].clone().with_vgpr_msb(msb));
        self.with_msb.insert((plain, msb), index);
        index
    }
}

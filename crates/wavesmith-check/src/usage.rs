//! The registers and the memory that a routine's code uses.

use std::ops::Range;

use wavesmith_isa::{Opcode, Registers, Role, Tags, Traits};
use wavesmith_program::{Call, Callee, Graph, Input, Inputs, Site};

const FLAT_SCRATCH: u16 = Registers::FLAT_SCRATCH;

/// The highest register of a file, and the first instruction that names it.
pub type Highest = Option<(u16, std::cmp::Reverse<Site>)>;

#[derive(Default)]
pub struct Usage {
    pub sgpr: Highest,
    pub vgpr: Highest,
    pub agpr: Highest,
    /// The highest VGPR that its own instructions read.
    pub read_vgpr: Highest,
    /// The highest that gives the distance of a 64-bit shift.
    pub shift: Highest,
    pub has_vcc: bool,
    pub has_flat_scratch: bool,
    /// Those of all its own instructions.
    pub traits: Traits,
    /// The last bytes of the arguments that a kernel loads by a constant offset.
    pub last_arguments: Option<(Range<u64>, Site)>,
    /// The highest constant offset into LDS.
    pub lds_offset: Option<(u64, Site)>,
    callees: Vec<usize>,
}

impl Usage {
    pub fn of(graph: &Graph, inputs: Option<&Inputs>) -> Usage {
        let function = |call: &Call| match call.callee {
            Callee::Function(index) => Some(index),
            _ => None,
        };
        let mut usage = Usage {
            callees: graph.calls.iter().filter_map(function).collect(),
            last_arguments: inputs.and_then(|it| last_arguments(graph, it)),
            ..Usage::default()
        };
        for &index in &graph.distinct {
            let instruction = graph.instruction(index);
            usage.traits = usage.traits | instruction.traits;
            if instruction.is(Traits::LDS) && !instruction.is(Traits::GDS | Traits::CROSSBAR) {
                let offset = instruction.modifier(Role::Offset) as u64;
                if usage.lds_offset.is_none_or(|it| it.0 < offset) && !is_in_lane_loop(graph, index)
                {
                    usage.lds_offset = Some((offset, graph.site(index)));
                }
            }
            for used in instruction.uses_with(Tags::VGPR | Tags::AGPR | Tags::SGPR | Tags::VCC) {
                let last = used.registers.end() - 1;
                let raise = |highest: &mut Highest| {
                    if highest.is_none_or(|it| it.0 < last) {
                        *highest = Some((last, std::cmp::Reverse(graph.site(index))));
                    }
                };
                match () {
                    _ if used.has(Tags::AGPR) => raise(&mut usage.agpr),
                    _ if used.has(Tags::VGPR) => raise(&mut usage.vgpr),
                    _ if used.has(Tags::SGPR) && last < FLAT_SCRATCH => raise(&mut usage.sgpr),
                    _ => usage.has_flat_scratch |= used.has(Tags::SGPR) && last < FLAT_SCRATCH + 2,
                }
                if used.has(Tags::VGPR) && used.has(Tags::READS) {
                    raise(&mut usage.read_vgpr);
                }
                usage.has_vcc |= used.has(Tags::VCC);
                if last % 8 == 7
                    && used.has(Tags::SRC0)
                    && used.has(Tags::VGPR)
                    && matches!(
                        instruction.opcode,
                        Opcode::v_lshlrev_b64 | Opcode::v_lshrrev_b64 | Opcode::v_ashrrev_i64
                    )
                {
                    raise(&mut usage.shift);
                }
            }
        }
        usage
    }

    /// Says whether that added anything.
    fn add(&mut self, other: &Usage) -> bool {
        let figures = |it: &Usage| {
            (
                it.sgpr,
                it.vgpr,
                it.agpr,
                it.shift,
                it.has_vcc,
                it.has_flat_scratch,
            )
        };
        let before = figures(self);
        self.sgpr = self.sgpr.max(other.sgpr);
        self.vgpr = self.vgpr.max(other.vgpr);
        self.agpr = self.agpr.max(other.agpr);
        self.shift = self.shift.max(other.shift);
        self.has_vcc |= other.has_vcc;
        self.has_flat_scratch |= other.has_flat_scratch;
        figures(self) != before
    }
}

/// Compilers unroll a loop that runs until no lane is left, even if no lane ever gets that far.
fn is_in_lane_loop(graph: &Graph, index: u32) -> bool {
    let last = graph.blocks.steps(graph.blocks.of(index)).end - 1;
    graph.instruction(last).opcode == Opcode::s_cbranch_execnz
}

/// Gives each routine the registers of those that it calls.
pub fn add_callees(usages: &mut [Usage]) {
    let mut callers = vec![Vec::new(); usages.len()];
    for (caller, usage) in usages.iter().enumerate() {
        usage
            .callees
            .iter()
            .filter(|&&it| it != caller)
            .for_each(|&it| callers[it].push(caller));
    }
    let mut changed = Vec::from_iter(0..usages.len());
    while let Some(callee) = changed.pop() {
        let usage = std::mem::take(&mut usages[callee]);
        changed.extend(
            callers[callee]
                .iter()
                .filter(|&&caller| usages[caller].add(&usage)),
        );
        usages[callee] = usage;
    }
}

/// Some path reaches each step through earlier steps alone. So up to the first step that changes
/// the pointer to the arguments, a load through its registers reads them.
fn last_arguments(graph: &Graph, inputs: &Inputs) -> Option<(Range<u64>, Site)> {
    let (pointer, _) = *inputs
        .all
        .iter()
        .find(|it| it.1 == Input::ArgumentsPointer)?;
    let (mut last, unit) = (
        None::<(Range<u64>, Site)>,
        if graph.target.hardware().has_word_offsets {
            4
        } else {
            1
        },
    );
    for (index, instruction) in graph.indices().map(|it| (it, graph.instruction(it))) {
        let mut addresses = instruction.uses_with(Tags::ADDRESS).map(|it| it.registers);
        if instruction.is(Traits::SMEM)
            && (addresses.next(), addresses.next()) == (Some(pointer), None)
        {
            let offset = [Role::SmemOffset, Role::LiteralOffset, Role::Offset]
                .map(|it| instruction.modifier(it));
            let start = unit * offset.into_iter().max().unwrap_or(0) as u64;
            if let Some(result) = instruction.uses_with(Tags::RESULT).next()
                && last.as_ref().is_none_or(|it| it.0.start < start)
            {
                last = Some((
                    start..start + 4 * u64::from(result.registers.count),
                    graph.site(index),
                ));
            }
        }
        let changes = instruction.filter & pointer.filter() != 0
            && instruction
                .uses_with(Tags::WRITES)
                .any(|it| it.registers.overlaps(pointer));
        if changes || graph.step(index).is_opaque_call || !instruction.is_valid() {
            break;
        }
    }
    last
}

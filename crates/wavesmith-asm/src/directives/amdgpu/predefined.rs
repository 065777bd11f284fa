//! The symbols that describe the target, and those that count the registers used so far.

use wavesmith_isa::RegisterCounts;
use wavesmith_object::{OsAbi, resources};
use wavesmith_text::{Fault, Span, Value};

use crate::assembler::Assembler;
use crate::symbols::{Stage, State, SymbolId};

const NEXT_FREE: [&str; 2] = [".amdgcn.next_free_vgpr", ".amdgcn.next_free_sgpr"];

const HSA_VERSION: [&str; 3] = [
    ".amdgcn.gfx_generation_number",
    ".amdgcn.gfx_generation_minor",
    ".amdgcn.gfx_generation_stepping",
];
const OTHER_VERSION: [&str; 3] = [
    ".option.machine_version_major",
    ".option.machine_version_minor",
    ".option.machine_version_stepping",
];

/// For the operand of `s_version`.
const MICROCODE: [(&str, i64); 7] = [
    ("UC_VERSION_GFX7", 0),
    ("UC_VERSION_GFX10", 4),
    ("UC_VERSION_GFX11", 6),
    ("UC_VERSION_GFX12", 9),
    ("UC_VERSION_W64_BIT", 0x2000),
    ("UC_VERSION_W32_BIT", 0x4000),
    ("UC_VERSION_MDP_BIT", 0x8000),
];

/// Runs before the first line, after any target in the options is set.
pub fn start(asm: &mut Assembler) {
    asm.amdgpu.predefined.reserve(20);
    for (name, value) in MICROCODE {
        predefine(asm, name, value);
    }
    predefine(asm, ".wavesmith", 1);
    describe_target(asm);
}

/// Runs again when the source names the target.
pub fn describe_target(asm: &mut Assembler) {
    let hsa = asm.output.abi == OsAbi::Hsa;
    // Old sources choose code object v2 only by the directives that they go on to use.
    let other = !hsa || asm.options.legacy;
    if let Some(target) = asm.output.target {
        let sets = [(hsa, HSA_VERSION), (other, OTHER_VERSION)];
        for (_, names) in sets.into_iter().filter(|set| set.0) {
            for (name, part) in names.into_iter().zip(target.processor().version) {
                predefine(asm, name, part.into());
            }
        }
        if other {
            start_kernel(asm);
        }
    }
    if hsa && asm.amdgpu.next_free.is_none() {
        let ids = NEXT_FREE.map(|name| predefine(asm, name, 0));
        for id in ids {
            (asm.symbols[id].redefinable, asm.symbols[id].is_counter) = (true, true);
        }
        asm.amdgpu.next_free = Some(ids);
    }
}

/// Whether `id` is there only in case the source turns out to be for code object v2. It can be
/// read, but `.ifdef` does not see it: sources for later versions define these names themselves.
pub fn is_provisional(asm: &Assembler, id: SymbolId) -> bool {
    let name = asm.symbols.name(id);
    (name.starts_with(b".option.") || name.starts_with(b".kernel."))
        && asm.output.abi == OsAbi::Hsa
        && asm.output.code_object_version > 2
        && asm.amdgpu.predefined.contains(&id)
}

/// A definition from the command line wins.
fn predefine(asm: &mut Assembler, name: &str, value: i64) -> SymbolId {
    let id = asm.symbols.intern(name.as_bytes());
    let symbol = &mut asm.symbols[id];
    if symbol.state == State::Undefined {
        symbol.state = State::Constant(value);
        // This makes an assignment replace the symbol, and mark the old one as temporary.
        symbol.referenced = true;
        symbol.redefinable = asm.options.legacy;
        asm.amdgpu.predefined.push(id);
        asm.symbols.epoch += 1;
    }
    id
}

pub fn start_kernel(asm: &mut Assembler) {
    count_kernel(asm, RegisterCounts::default());
}

/// Runs for every instruction, before its bytes are appended.
#[inline(always)]
pub fn instruction(asm: &mut Assembler, used: RegisterCounts, mnemonic: Span) {
    if let Some(ids) = asm.amdgpu.next_free {
        for (file, count) in [used.vgprs, used.sgprs].into_iter().enumerate() {
            let symbol = &asm.symbols[ids[file]];
            let covered = matches!(symbol.state, State::Constant(free) if free >= count.into());
            if !covered || symbol.temporary {
                raise_next_free(asm, file, count.into(), mnemonic);
            }
        }
    }
    if let Some(known) = asm.amdgpu.kernel_counts {
        let raised = known.union(used);
        if raised != known {
            count_kernel(asm, raised);
        }
    }
}

/// Whether several instructions can be counted as one, with none of them at fault.
pub fn counters_are_constants(asm: &Assembler) -> bool {
    let ids = asm.amdgpu.next_free.iter().flatten();
    let mut counters = ids.map(|&id| &asm.symbols[id]);
    counters.all(|it| !it.temporary && matches!(it.state, State::Constant(_)))
}

/// The source may have set the symbol to anything since the last instruction.
#[inline(never)]
fn raise_next_free(asm: &mut Assembler, file: usize, count: i64, mnemonic: Span) {
    let Some(mut ids) = asm.amdgpu.next_free.filter(|_| count != 0) else {
        return;
    };
    let name = NEXT_FREE[file];
    if asm.symbols[ids[file]].temporary {
        ids[file] = asm.symbols.intern(name.as_bytes());
        asm.amdgpu.next_free = Some(ids);
    }
    let free = match asm.symbols[ids[file]].state {
        State::Constant(free) => Some(free),
        State::Variable(id) => asm.number(Value::Deferred(id), Stage::Operand).ok(),
        _ => None,
    };
    match free {
        Some(free) if free < count => update(asm, ids[file], count),
        Some(_) => {}
        None => {
            let message = format!(
                "this instruction cannot raise `{name}`, which has been set to something that is not a constant"
            );
            asm.report_fault(Fault::error("not-constant", mnemonic, message));
        }
    }
}

fn count_kernel(asm: &mut Assembler, counts: RegisterCounts) {
    let Some(target) = asm.output.target else {
        return;
    };
    asm.amdgpu.kernel_counts = Some(counts);
    let has_agprs = target.hardware().has_agprs;
    let vgprs = resources::total_vgprs(&target, counts.agprs.into(), counts.vgprs.into());
    let symbols = [
        (".kernel.sgpr_count", counts.sgprs.into()),
        (".kernel.vgpr_count", vgprs as i64),
        (".kernel.agpr_count", counts.agprs.into()),
    ];
    for (name, count) in symbols.into_iter().take(2 + usize::from(has_agprs)) {
        let id = predefine(asm, name, count);
        asm.symbols[id].is_counter = true;
        update(asm, id, count);
    }
}

/// In place, so that it does not count as the source's own assignment.
fn update(asm: &mut Assembler, id: SymbolId, count: i64) {
    asm.symbols.set_constant(id, count);
    asm.symbols.epoch += 1;
}

/// Keeps predefined symbols out of the object. One that the source has set is a new symbol.
pub fn hide(asm: &mut Assembler) {
    for &id in &asm.amdgpu.predefined {
        asm.symbols[id].temporary = true;
    }
}

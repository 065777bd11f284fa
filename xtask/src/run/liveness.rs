//! Confirms live registers by running: overwriting every other register must change no result.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use wavesmith_asm::{NoIncludes, Options};
use wavesmith_isa::{Opcode, RegisterFile, Registers, Target};
use wavesmith_program::{Decoder, Graph, Liveness, Program, RegisterSet, Routine};
use wavesmith_stats::{FILES, Survey};

/// It is a NaN at every size, and no valid address.
const POISON: &str = "0xfff9ffed";

/// The registers that `stats` can call free.
fn candidates(program: &Program, routine: &Routine) -> Vec<u16> {
    let (target, counts) = (
        &routine.target,
        Survey::new(program, None).stats(routine).available,
    );
    let numbered = FILES
        .iter()
        .zip(counts)
        .flat_map(|(file, count)| file.1..file.1 + count);
    let special = [
        Registers::lane_mask(Registers::VCC, target),
        Registers::m0(target),
        Registers::one(Registers::SCC),
    ];
    numbered
        .chain(special.into_iter().flat_map(Registers::range))
        .collect()
}

/// What is live at each offset, in any call. With it, what may have a value just before: all that
/// was live at the step before or written by it, and at the start of a block, anything.
fn live_and_stale(graph: &Graph, liveness: &Liveness) -> BTreeMap<u32, [RegisterSet; 2]> {
    let mut all = BTreeMap::new();
    for (block, steps) in (0..).zip(graph.blocks.all()) {
        let (mut stale, mut is_indexed) = (RegisterSet::ALL, false);
        for (step, live) in steps.zip(liveness.in_block(block)) {
            let sets = all
                .entry(graph.step(step).offset)
                .or_insert([RegisterSet::EMPTY; 2]);
            *sets = [sets[0] | live, sets[1] | stale];
            let opcode = graph.instruction(step).opcode;
            is_indexed = opcode == Opcode::s_set_gpr_idx_on
                || is_indexed && opcode != Opcode::s_set_gpr_idx_off;
            stale = match opcode {
                // The index would turn the instructions that overwrite on other registers.
                _ if is_indexed => RegisterSet::EMPTY,
                Opcode::s_set_gpr_idx_off => RegisterSet::ALL,
                _ => live | liveness.written_by(step),
            };
        }
    }
    all
}

/// Overwrites registers in every lane. It borrows trap registers, which no kernel here uses.
fn overwrite(registers: &[u16], target: &Target) -> String {
    let (mut scalar, mut vector) = (String::new(), String::new());
    for register in registers.iter().map(|&it| Registers::one(it)) {
        let name = register.spell(None, target);
        match register.file() {
            _ if register.first == Registers::SCC => {
                scalar += "s_cselect_b32 ttmp2, 0, 1\ns_cmp_eq_u32 ttmp2, 1\n"
            }
            RegisterFile::Vector => vector += &format!("v_mov_b32 {name}, {POISON}\n"),
            RegisterFile::Accumulation => vector += &format!("v_accvgpr_write_b32 {name}, -13\n"),
            _ => scalar += &format!("s_mov_b32 {name}, {POISON}\n"),
        }
    }
    let (copy, saved, exec) = match target.lanes() {
        32 => ("s_mov_b32", "ttmp0", "exec_lo"),
        _ => ("s_mov_b64", "ttmp[0:1]", "exec"),
    };
    match vector.is_empty() {
        true => scalar,
        false => format!(
            "{scalar}{copy} {saved}, {exec}\n{copy} {exec}, -1\n{vector}{copy} {exec}, {saved}\n"
        ),
    }
}

/// The code object again, with each register overwritten as soon as it is no longer live. Also gives
/// how many such writes there are.
pub fn poisoned(code: &[u8]) -> Result<(Vec<u8>, usize)> {
    poisoned_unless(code, |live, register| live.has(register))
}

fn poisoned_unless(
    code: &[u8],
    is_kept: impl Fn(&RegisterSet, u16) -> bool,
) -> Result<(Vec<u8>, usize)> {
    // A listing has one instruction to a line, and its branches follow an edit.
    let listing = String::from_utf8(wavesmith::disassemble(code)?.into_bytes())?;
    let options = Options {
        source_map: true,
        ..Options::default()
    };
    let assembled = wavesmith_asm::assemble("", listing.as_bytes(), &options, &mut NoIncludes);
    let object = assembled.object.context("the listing does not assemble")?;
    let (program, mut count) = (Program::new(&object, Some(&assembled.source_map)), 0);
    let mut lines = Vec::from_iter(listing.lines().map(String::from));
    for routine in &program.routines {
        let (mut decoder, candidates) = (
            Decoder::new(&program, routine.target),
            candidates(&program, routine),
        );
        let graph = decoder.graph(&program, routine);
        let liveness = Liveness::new(&graph, routine.inputs(routine.first_entry()).as_ref());
        for (offset, [live, stale]) in live_and_stale(&graph, &liveness) {
            let dead = candidates
                .iter()
                .copied()
                .filter(|&it| stale.has(it) && !is_kept(&live, it));
            let statement = assembled
                .source_map
                .statement_at(graph.section, offset.into());
            let statement = statement.context("an instruction has no line")?;
            // The listing counts a distance from the label of an `s_getpc_b64`, so nothing may come between.
            let follows_label = statement.text.starts_with("s_get");
            if statement.offset == u64::from(offset) && !follows_label {
                let dead = Vec::from_iter(dead);
                count += dead.len();
                lines[statement.position.line as usize - 1]
                    .insert_str(0, &overwrite(&dead, &routine.target));
            }
        }
    }
    let options = wavesmith::Options::new().threads(1);
    Ok((
        wavesmith::assemble(lines.join("\n"), &options)?.into_bytes(),
        count,
    ))
}

#[cfg(test)]
mod tests {
    use wavesmith::Launch;

    use super::*;
    use crate::tools::{files_in, in_project};

    /// The buffers after a run with arguments that suit any of the examples; nothing if it has a fault.
    fn results(code: &[u8]) -> Option<Vec<Vec<u8>>> {
        let kernel = &wavesmith::info(code).unwrap()[0].kernels[0];
        let data = Vec::from_iter((0..2048).flat_map(|it| (it as f32).to_le_bytes()));
        let mut launch =
            Launch::new([1; 3], [kernel.max_workgroup_size as u32, 1, 1]).step_limit(100_000);
        for argument in &kernel.arguments {
            launch = match &*argument.kind {
                "global_buffer" => launch.buffer(&data),
                _ => launch.value(24u32.to_le_bytes()),
            };
        }
        let ran = wavesmith::run(code, &wavesmith::Options::new(), &launch).ok()?;
        let buffers = (0..kernel.arguments.len()).filter_map(|it| ran.buffer(it));
        Some(buffers.map(Vec::from).collect())
    }

    #[test]
    fn the_examples_need_their_live_registers_and_no_others() {
        for path in files_in(&in_project("examples"), "s").unwrap() {
            let source = std::fs::read(&path).unwrap();
            let code = wavesmith::assemble(source, &Default::default())
                .unwrap()
                .into_bytes();
            let expected = results(&code).unwrap_or_else(|| panic!("{path:?} does not run"));
            let (harmless, count) = poisoned(&code).unwrap();
            assert!(
                count > 10 && results(&harmless).as_ref() == Some(&expected),
                "{path:?}"
            );
            // The test can fail: each example keeps something in v1.
            let but_one = |live: &RegisterSet, it| live.has(it) && it != Registers::V0 + 1;
            let (harmful, _) = poisoned_unless(&code, but_one).unwrap();
            assert!(results(&harmful) != Some(expected), "{path:?}");
        }
    }
}

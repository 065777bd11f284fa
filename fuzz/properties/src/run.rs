//! Instruction bytes, after two that pick the GPU, run as a kernel.

use wavesmith_asm::{NoIncludes, Options, assemble};
use wavesmith_isa::{Features, Inst};
use wavesmith_program::Program;
use wavesmith_run::{Argument, Launch, Variation};

use crate::gpu;
pub use crate::instructions::words;

const LONGEST: usize = 256;

pub fn run(input: &[u8]) -> bool {
    let [machine, options, code @ ..] = input else {
        return false;
    };
    let Some(target) = gpu::from_bytes(*machine, *options) else {
        return false;
    };
    // What is sure to stop the run is left out, so that the rest is reached.
    let (mut inst, mut rest, mut source) = (
        Inst::default(),
        &code[..code.len().min(LONGEST)],
        "k:\n".to_string(),
    );
    while !rest.is_empty() {
        let decoded = inst.decode_as_hardware(&target, rest).map(|()| inst.size());
        let (bytes, after) = rest.split_at(decoded.as_ref().map_or_else(|it| it.size, |it| *it));
        if decoded.is_ok() && wavesmith_run::has_meaning(inst.opcode()) {
            source.extend(bytes.iter().map(|it| format!(".byte {it}\n")));
        }
        rest = after;
    }
    source += "s_endpgm\n.rodata\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_group_segment_fixed_size 256\n.amdhsa_private_segment_fixed_size 16\n.amdhsa_next_free_sgpr 8\n";
    source += match target.has(Features::GFX90A) {
        true => ".amdhsa_next_free_vgpr 512\n.amdhsa_accum_offset 256\n.end_amdhsa_kernel",
        false => ".amdhsa_next_free_vgpr 256\n.end_amdhsa_kernel",
    };
    let options = Options {
        target: Some(target),
        ..Options::default()
    };
    let Some(object) = assemble("k.s", source.as_bytes(), &options, &mut NoIncludes).object else {
        return false;
    };
    let program = Program::new(&object, None);
    let counts = |sanitizes, variation| {
        let launch = Launch {
            group_size: [70, 1, 1],
            step_limit: 300,
            sanitizes,
            variation,
            ..Launch::default()
        };
        let outcome =
            wavesmith_run::run(&program, &launch, &[Argument::Buffer(&[7; 64])], &|_, _| {});
        outcome.ok().map(|it| (it.counts, it.buffers))
    };
    counts(true, Some(Variation::Contents));
    let watched = counts(true, None);
    assert!(
        watched == counts(false, None),
        "the sanitizers change the run"
    );
    watched.is_some_and(|it| it.1.is_some())
}

pub fn seeds() -> Vec<Vec<u8>> {
    let can_run =
        |seed: &Vec<u8>| gpu::from_bytes(seed[0], seed[1]).is_some_and(|it| it.has(Features::GFX8));
    crate::instructions::seeds()
        .into_iter()
        .filter(can_run)
        .collect()
}

//! Graphs, loops, entries and live registers, on small kernels.

use wavesmith_asm::NoIncludes;
use wavesmith_isa::{Registers, Target};
use wavesmith_program::{Callee, Decoder, Gap, Graph, Input, Liveness, Loops, Program, Routine};

/// Assembles `code` as a kernel whose descriptor has `fields`, and hands over its first graph.
/// A statement's line is its place in `code`, from 1.
fn with_kernel<T>(
    gpu: &str,
    fields: &str,
    code: &str,
    look: impl FnOnce(&Program, &Routine, &Graph) -> T,
) -> T {
    let fields = fields
        .split_whitespace()
        .map(|it| format!(".amdhsa_{}\n", it.replace('=', " ")));
    let text = format!(
        "k: {}\n.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 32\n\
         .amdhsa_next_free_sgpr 32\n{}.end_amdhsa_kernel\n",
        code.replace(';', "\n"),
        String::from_iter(fields)
    );
    let options = wavesmith_asm::Options {
        target: Some(Target::parse(gpu).unwrap()),
        source_map: true,
        ..Default::default()
    };
    let assembled = wavesmith_asm::assemble("k.s", text.as_bytes(), &options, &mut NoIncludes);
    let object = assembled.object.as_ref();
    let object = object.unwrap_or_else(|| panic!("{:?}", assembled.diagnostics));
    let program = Program::new(object, Some(&assembled.source_map));
    let routine = &program.routines[0];
    let mut decoder = Decoder::new(&program, routine.target);
    look(&program, routine, &decoder.graph(&program, routine))
}

fn line(program: &Program, graph: &Graph, step: u32) -> u32 {
    program
        .statement_at(graph.site(step))
        .unwrap()
        .position
        .line
}

/// For each line that can run, how many loops it is in.
fn depths(code: &str) -> Vec<usize> {
    with_kernel("gfx900", "", code, |program, _, graph| {
        let loops = Loops::new(&graph.blocks);
        let mut lines = Vec::new();
        for block in 0..graph.blocks.count() {
            let depth = loops.around(block).count();
            let stated =
                loops.innermost[block as usize].map_or(0, |it| loops.all[it as usize].depth);
            assert_eq!(stated as usize, depth);
            lines.extend(
                graph
                    .blocks
                    .steps(block)
                    .map(|it| (line(program, graph, it), depth)),
            );
        }
        lines.sort_unstable();
        lines.into_iter().map(|it| it.1).collect()
    })
}

#[test]
fn loops_nest() {
    let nested = "s_nop 0; 1: s_nop 0; 2: s_cbranch_scc0 2b; 3: s_nop 0; s_cbranch_scc0 3b; s_cbranch_vccz 1b; s_endpgm";
    assert_eq!(depths(nested), [0, 1, 2, 2, 2, 1, 0]);
    // A jump back that closes no cycle, as to a shared exit.
    assert_eq!(
        depths("s_branch 2f; 1: s_endpgm; 2: s_branch 1b"),
        [0, 0, 0]
    );
    let test_at_bottom = "s_branch 2f; 1: s_nop 0; 2: s_cbranch_scc0 1b; s_endpgm";
    assert_eq!(depths(test_at_bottom), [0, 1, 1, 0]);
    let two_ways_in = "s_cbranch_scc0 2f; 1: s_nop 0; 2: s_nop 0; s_cbranch_scc1 1b; s_endpgm";
    assert_eq!(depths(two_ways_in), [0, 1, 1, 1, 0]);
}

#[test]
fn a_subroutine_has_steps_for_each_call() {
    let code = "s_call_b64 s[4:5], 1f; s_getpc_b64 s[6:7]; 2: s_add_u32 s6, s6, 1f - 2b; s_addc_u32 s7, s7, 0;\
                s_swappc_b64 s[4:5], s[6:7]; s_setpc_b64 s[8:9]; 1: s_nop 0; s_setpc_b64 s[4:5]";
    with_kernel("gfx900", "", code, |program, _, graph| {
        let lines = Vec::from_iter(graph.indices().map(|it| line(program, graph, it)));
        assert_eq!(lines, [1, 7, 8, 2, 3, 4, 5, 7, 8, 6]);
        let callees = Vec::from_iter(graph.calls.iter().map(|it| it.callee));
        assert_eq!(callees, [Callee::Subroutine(graph.site(1).offset); 2]);
        assert_eq!(graph.gaps, [(9, Gap::UnknownJump)]);
    });
}

/// For each entry, its offset and what each register holds.
fn inputs(gpu: &str, fields: &str) -> Vec<(u64, Vec<(String, Input)>)> {
    with_kernel(gpu, fields, "s_endpgm", |_, routine, _| {
        let named = |entry| {
            let all = routine.inputs(entry).unwrap().all.into_iter();
            all.map(|(registers, input)| (registers.to_string(), input))
                .collect()
        };
        routine
            .entries()
            .map(|it| (it.site.offset, named(it)))
            .collect()
    })
}

#[test]
fn entries_have_their_registers() {
    let list =
        |all: &[(&str, Input)]| Vec::from_iter(all.iter().map(|it| (it.0.to_string(), it.1)));
    let fields = "user_sgpr_private_segment_buffer=1 user_sgpr_kernarg_segment_ptr=1 \
                  system_sgpr_workgroup_id_z=1 system_vgpr_workitem_id=1";
    let expected = [
        ("s[0:3]", Input::ScratchResource),
        ("s[4:5]", Input::ArgumentsPointer),
        ("s6", Input::GroupId(0)),
        ("s7", Input::GroupId(2)),
        ("v0", Input::WorkitemId(0)),
        ("v1", Input::WorkitemId(1)),
    ];
    assert_eq!(inputs("gfx900", fields), [(0, list(&expected))]);

    let fields = "accum_offset=4 user_sgpr_kernarg_segment_ptr=1 user_sgpr_kernarg_preload_length=3 \
                  user_sgpr_kernarg_preload_offset=2";
    let preloaded = [
        ("s[0:1]", Input::ArgumentsPointer),
        ("s[2:4]", Input::Arguments(8)),
        ("s5", Input::GroupId(0)),
        ("v0", Input::WorkitemIds),
    ];
    let plain = [preloaded[0], preloaded[2], preloaded[3]];
    assert_eq!(
        inputs("gfx942", fields),
        [(0, list(&plain)), (256, list(&preloaded))]
    );

    let in_ttmps = inputs("gfx1201", "").remove(0).1;
    assert!(in_ttmps.contains(&("ttmp9".into(), Input::GroupId(0))));
}

/// The numbered registers that are live before the step of a line.
fn live(code: &str, wanted: u32) -> String {
    with_kernel("gfx900", "", code, |program, routine, graph| {
        let liveness = Liveness::new(graph, routine.inputs(routine.first_entry()).as_ref());
        let blocks = 0..graph.blocks.count();
        let mut steps = blocks.flat_map(|it| graph.blocks.steps(it).zip(liveness.in_block(it)));
        let (_, set) = steps
            .find(|it| line(program, graph, it.0) == wanted)
            .unwrap();
        let numbered = set
            .iter()
            .filter(|it| !(Registers::FLAT_SCRATCH..Registers::V0).contains(it));
        Vec::from_iter(numbered.map(|it| Registers::one(it).to_string())).join(" ")
    })
}

#[test]
fn a_register_lives_from_its_write_to_its_last_read() {
    let code =
        "v_mov_b32 v1, s0; v_add_u32 v2, v1, v0; v_mov_b32 v1, 0; ds_write_b32 v1, v2; s_endpgm";
    assert_eq!(
        [1, 2, 3, 4, 5].map(|it| live(code, it)),
        ["s0 v0", "v0 v1", "v2", "v1 v2", ""]
    );
    let in_loop =
        "s_mov_b32 s1, 9; 1: v_mov_b32 v1, s0; s_sub_u32 s1, s1, 1; s_cbranch_scc0 1b; s_endpgm";
    assert_eq!(live(in_loop, 4), "s0 s1");
}

#[test]
fn a_write_to_some_lanes_or_bits_keeps_the_rest_alive() {
    let around =
        |write| format!("v_mov_b32 v1, 0; s_nop 0; {write}; ds_write_b32 v0, v1; s_endpgm");
    for (write, expected) in [
        ("v_mov_b32 v1, 1", "v0"),
        (
            "s_and_saveexec_b64 s[2:3], vcc; v_mov_b32 v1, 1; s_mov_b64 exec, s[2:3]",
            "v0 v1",
        ),
        // Only the lanes that were written read it.
        ("s_and_saveexec_b64 s[2:3], vcc; v_mov_b32 v1, 1", "v0"),
        // All lanes are on again for the write.
        (
            "s_and_saveexec_b64 s[2:3], vcc; s_or_b64 exec, exec, s[2:3]; v_mov_b32 v1, 1; s_mov_b64 exec, -1",
            "v0",
        ),
        ("v_mov_b32 v1, v0 row_shr:1", "v0 v1"),
        ("ds_read_u16_d16_hi v1, v0", "v0 v1"),
        ("v_mad_u16 v1, v0, v0, v0", "v0 v1"),
    ] {
        assert_eq!(live(&around(write), 2), expected, "{write}");
    }
}

#[test]
fn what_cannot_be_followed_keeps_everything_alive() {
    let code = "v_mov_b32 v5, 0; s_nop 0; s_setpc_b64 vcc";
    assert_eq!(live(code, 2), "s0 v0 v5");
}

#[test]
fn a_graph_holds_both_entries_of_a_preloading_kernel() {
    let fields =
        "accum_offset=4 user_sgpr_kernarg_segment_ptr=1 user_sgpr_kernarg_preload_length=1";
    let code = "s_branch 1f; .p2align 8; s_nop 0; 1: s_nop 0; s_cbranch_scc0 1b; s_endpgm";
    with_kernel("gfx942", fields, code, |program, _, graph| {
        let starts = graph
            .blocks
            .entries
            .iter()
            .map(|&it| graph.blocks.steps(it).start);
        assert_eq!(
            Vec::from_iter(starts.map(|it| line(program, graph, it))),
            [1, 3]
        );
        // Straight on, round the loop, and against the flow.
        let distances = [(0, 3), (2, 1), (3, 0)].map(|(from, to)| graph.distance(from, to));
        assert_eq!(distances, [Some(3), Some(1), None]);
    });
}

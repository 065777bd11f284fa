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
    live_on("gfx900", code, wanted)
}

fn live_on(gpu: &str, code: &str, wanted: u32) -> String {
    let fields = if gpu == "gfx942" {
        "accum_offset=32"
    } else {
        ""
    };
    with_kernel(gpu, fields, code, |program, routine, graph| {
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

/// Whether the first value of v1 is live after its write, if `code` comes before a read of v1.
fn outlives(gpu: &str, code: &str) -> bool {
    let code = format!("v_mov_b32 v1, 0; s_nop 0; {code}; v_mov_b32 v2, v1; s_endpgm");
    live_on(gpu, &code, 2).contains("v1")
}

#[test]
fn a_write_that_may_miss_its_register_keeps_it_alive() {
    let with_mode = |value: u8| {
        format!(
            "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 12, 8), {value}; v_mov_b32 v1, 1; s_set_vgpr_msb 0"
        )
    };
    assert!(!outlives("gfx1250", &with_mode(0)));
    // This one writes v257.
    assert!(outlives("gfx1250", &with_mode(1)));
    // M0 chooses the registers of the block that are loaded.
    assert!(outlives(
        "gfx1201",
        "global_load_block v[0:31], v[40:41], off"
    ));
}

#[test]
fn masks_are_followed_through_branches_and_loops() {
    let narrow = |it: u8| {
        format!(
            "v_cmp_lt_u32 vcc, 9, v0; s_and_saveexec_b64 s[{it}:{}], vcc",
            it + 1
        )
    };
    let widen = |it: u8| format!("s_or_b64 exec, exec, s[{it}:{}]", it + 1);
    let (write, [outer, inner], [leave_outer, leave_inner]) =
        ("v_mov_b32 v1, 1", [2, 4].map(narrow), [2, 4].map(widen));
    let either = format!(
        "{outer}; s_xor_b64 s[2:3], exec, s[2:3]; s_cbranch_execz 1f; {inner}; {leave_inner}; 1:"
    );
    let repeat = |body: &str| {
        format!(
            "s_mov_b64 s[2:3], 0; 1: {body}; v_cmp_lt_u32 vcc, 9, v0; s_or_b64 s[2:3], vcc, s[2:3];\
             s_andn2_b64 exec, exec, s[2:3]; s_cbranch_execnz 1b; {leave_outer}"
        )
    };
    let all_lanes = "s_mov_b64 exec, -1";
    for (code, expected) in [
        (format!("{outer}; {write}; {inner}; {leave_inner}"), false),
        (format!("{outer}; {inner}; {write}; {leave_inner}"), true),
        (format!("{outer}; {write}; {inner}; {leave_outer}"), true),
        (format!("{outer}; {write}; s_mov_b64 exec, s[6:7]"), true),
        (format!("{outer}; {write}; v_readlane_b32 s9, v1, 3"), true),
        (
            format!("{outer}; {write}; v_mov_b32 v3, v1 row_shr:1"),
            true,
        ),
        (
            format!(
                "{either} s_andn2_saveexec_b64 s[2:3], s[2:3]; {leave_outer}; {write}; {all_lanes}"
            ),
            false,
        ),
        (
            format!(
                "{either} s_or_saveexec_b64 s[2:3], s[2:3]; s_xor_b64 exec, exec, s[2:3]; {leave_outer}; {write}; {all_lanes}"
            ),
            false,
        ),
        (
            format!("{either} s_andn2_saveexec_b64 s[2:3], s[2:3]; {write}; {leave_outer}"),
            true,
        ),
        (
            format!(
                "{}; {write}; {all_lanes}",
                repeat(&format!("{inner}; {leave_inner}"))
            ),
            false,
        ),
        // The saved mask has been spoiled, so lanes may still be off.
        (
            format!("{outer}; s_mov_b32 s3, 0; {leave_outer}; {write}; {all_lanes}"),
            true,
        ),
        (
            format!(
                "{outer}; s_mov_b32 s8, -1; s_mov_b32 s9, -1; s_mov_b64 exec, s[8:9]; {write}; {outer}; {all_lanes}"
            ),
            false,
        ),
    ] {
        assert_eq!(outlives("gfx900", &code), expected, "{code}");
    }
    // Lanes that were off at the entry keep the first value, for DPP to read.
    let whole_wave = "s_or_saveexec_b64 s[2:3], -1; v_mov_b32 v1, 0; s_mov_b64 exec, s[2:3]; v_mov_b32 v1, v0;\
                      s_mov_b64 exec, -1; v_mov_b32 v2, v1 row_shr:1; s_endpgm";
    assert_eq!(live(whole_wave, 4), "v0 v1");
}

#[test]
fn a_value_ends_only_when_both_its_halves_are_written() {
    let low = "v_cvt_pk_fp8_f32 v1, v0, v0";
    for (gpu, code, expected) in [
        ("gfx900", "v_add_f16 v1, v0, v0", false),
        ("gfx1030", "v_add_f16 v1, v0, v0", true),
        ("gfx1100", "v_add_f16 v1.h, v0.l, v0.l", true),
        (
            "gfx1100",
            "v_add_f16 v1.h, v0.l, v0.l; v_mov_b16 v1.l, 0",
            false,
        ),
        ("gfx942", low, true),
        ("gfx942", &format!("{low}; {low} op_sel:[0,0,1]"), false),
        ("gfx942", "v_cvt_sr_fp8_f32 v1, v0, v0", true),
        (
            "gfx900",
            "ds_read_u16_d16 v1, v0; ds_read_u16_d16_hi v1, v0",
            false,
        ),
        (
            "gfx900",
            "buffer_load_format_d16_x v1, off, s[0:3], 0",
            true,
        ),
        ("gfx900", "v_mov_b32_sdwa v1, v0 dst_sel:BYTE_1", true),
        (
            "gfx900",
            "v_mov_b32_sdwa v1, v0 dst_sel:BYTE_1 dst_unused:UNUSED_PAD",
            false,
        ),
    ] {
        assert_eq!(outlives(gpu, code), expected, "{gpu}: {code}");
    }
}

#[test]
fn a_write_that_may_miss_ends_nothing() {
    for (code, expected) in [
        (
            "s_set_gpr_idx_on s0, gpr_idx(DST); v_mov_b32 v1, 1; s_set_gpr_idx_off",
            true,
        ),
        (
            "s_set_gpr_idx_on s0, gpr_idx(DST); s_set_gpr_idx_off; v_mov_b32 v1, 1",
            false,
        ),
        ("s_setvskip s0, 0; v_mov_b32 v1, 1; s_setvskip 0, 0", true),
        ("s_setvskip s0, 0; s_setvskip 0, 0; v_mov_b32 v1, 1", false),
        ("s_swappc_b64 s[30:31], s[4:5]; v_mov_b32 v1, 1", true),
    ] {
        assert_eq!(outlives("gfx900", code), expected, "{code}");
    }
    assert!(outlives("gfx803", "v_movrels_b32 v3, v0; v_mov_b32 v1, 1"));
}

#[test]
fn a_load_holds_its_registers_until_it_lands() {
    let code = "ds_read_b64 v[2:3], v0; s_waitcnt vmcnt(0); s_waitcnt lgkmcnt(0); s_endpgm";
    assert_eq!([2, 3, 4].map(|it| live(code, it)), ["v2 v3", "v2 v3", ""]);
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

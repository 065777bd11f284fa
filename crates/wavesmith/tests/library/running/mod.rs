//! Running kernels. `cargo xtask run` compares far more instructions with the host's results.

mod examples;
mod mutants;

use wavesmith::{Error, Launch, Options, Run, run};

fn bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|it| u32::from_le_bytes(*it))
        .collect()
}

/// A kernel around `body`, whose statements are parted by `;`. Afterwards it stores v0 to v7 and then
/// s0 to s7 in its buffer, with 64 words for each. `cases.txt` says what it starts with.
fn kernel(gpu: &str, body: &str) -> String {
    let is_rdna = gpu.starts_with("gfx1");
    let exec = if is_rdna {
        "s_mov_b32 exec_lo, -1"
    } else {
        "s_mov_b64 exec, -1"
    };
    let wait = match gpu {
        "gfx1250" => "s_wait_idle",
        _ => "s_waitcnt 0",
    };
    let has_accum_offset = ["gfx90a", "gfx942", "gfx950"].contains(&gpu);
    format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{gpu}\"
        k: s_load_dwordx2 s[20:21], s[0:1], 0
        v_lshlrev_b32 v30, 2, v0
        {wait}
        {}
        {wait}
        {exec}
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7
            global_store_dword v30, v\\n, s[20:21] offset:256 * \\n
        .endr
        s_add_u32 s20, s20, 2048
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7
            v_mov_b32 v31, s\\n
            global_store_dword v30, v31, s[20:21] offset:256 * \\n
        .endr
        s_endpgm
        .rodata
        .amdhsa_kernel k
            .amdhsa_user_sgpr_kernarg_segment_ptr 1
            .amdhsa_group_segment_fixed_size 1024
            .amdhsa_private_segment_fixed_size 16
            .amdhsa_next_free_vgpr 64
            .amdhsa_next_free_sgpr 32
            {}
        .end_amdhsa_kernel",
        body.replace(';', "\n"),
        match () {
            _ if is_rdna && gpu != "gfx1250" => ".amdhsa_wavefront_size32 1",
            _ if has_accum_offset => ".amdhsa_accum_offset 32",
            _ => "",
        }
    )
}

fn run_case(gpu: &str, waves: u32, body: &str) -> Result<Run, Error> {
    let (buffer, lanes) = (
        bytes(0..2048),
        if gpu.starts_with("gfx1") { 32 } else { 64 },
    );
    let launch = Launch::new([1; 3], [waves * lanes, 1, 1]).buffer(&buffer);
    run(
        kernel(gpu, body),
        &Options::new(),
        &launch.step_limit(50_000),
    )
}

#[test]
fn cases_have_their_results_or_their_findings() {
    let (text, mut faults) = (include_str!("cases.txt").replace("\n  ", " "), Vec::new());
    for line in text.lines().filter(|it| it.starts_with("gfx")) {
        let (gpu, rest) = line.split_once(' ').unwrap();
        let (gpu, waves) = gpu
            .split_once('*')
            .map_or((gpu, 1), |it| (it.0, it.1.parse().unwrap()));
        let (body, expected) = rest.split_once("=>").unwrap();
        let (expected, result) = (expected.trim(), run_case(gpu, waves, body));
        let is_right = match (&result, expected.split_once(": ")) {
            (Err(error), Some((name, saying))) => {
                let first = &error.diagnostics()[0];
                first.name() == name && first.to_string().contains(saying)
            }
            (Ok(ran), None) => expected.split(' ').all(|claim| {
                let (register, value) = claim.split_once('=').unwrap();
                let (number, lane) = register[1..]
                    .split_once('@')
                    .unwrap_or((&register[1..], "0"));
                let number =
                    number.parse::<usize>().unwrap() + 8 * usize::from(register.starts_with('s'));
                let found =
                    words(ran.buffer(0).unwrap())[64 * number + lane.parse::<usize>().unwrap()];
                let wanted = match value.strip_prefix("0x") {
                    Some(digits) => u32::from_str_radix(digits, 16).unwrap(),
                    None if value.contains('.') => value.parse::<f32>().unwrap().to_bits(),
                    None => value.parse::<i32>().unwrap() as u32,
                };
                faults
                    .extend((found != wanted).then(|| format!("{line}\n{register} is {found:#x}")));
                true
            }),
            _ => false,
        };
        faults.extend(
            (!is_right).then(|| format!("{line}\n{:?}", result.err().map(|it| it.to_string()))),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn atomics_and_findings_do_not_depend_on_the_threads() {
    // Later workgroups get to the atomic sooner. Each stores its number where the counter says.
    let body =
        "s_sub_u32 s3, 40, s2; s_mul_i32 s3, s3, 8; 1: s_sub_u32 s3, s3, 1; s_cbranch_scc0 1b
        v_mov_b32 v1, 4; global_atomic_add v2, v0, v1, s[20:21] glc; s_waitcnt 0
        v_mov_b32 v1, s2; global_store_dword v2, v1, s[20:21] offset:4; s_endpgm";
    let (source, zeros) = (kernel("gfx900", body), [0; 4 * 33]);
    for threads in [1, 8] {
        let (options, launch) = (
            Options::new().threads(threads),
            Launch::new([32, 1, 1], [1; 3]),
        );
        let ran = run(&source, &options, &launch.clone().buffer(&zeros)).unwrap();
        assert_eq!(words(ran.buffer(0).unwrap())[1..], Vec::from_iter(0..32));
        let error = run(&source, &options, &launch.buffer(&zeros[..40])).unwrap_err();
        assert!(
            error
                .to_string()
                .contains("(workgroup 9,0,0, wave 0, lane 0)"),
            "{error}"
        );
    }
}

#[test]
fn bank_conflicts_follow_the_phases_of_each_gpu() {
    // With a stride of 16 bytes, the lanes of a phase fill the banks just once.
    for (gpu, access, stride, conflicts) in [
        ("gfx942", "ds_read_b32 v2, v1", 0, Some(0)),
        ("gfx942", "ds_read_b32 v2, v1", 8, Some(2)),
        ("gfx950", "ds_read_b32 v2, v1", 8, Some(1)),
        ("gfx942", "ds_read2_b32 v[2:3], v1 offset1:1", 8, Some(4)),
        ("gfx942", "ds_read_b128 v[2:5], v1", 16, Some(0)),
        ("gfx950", "ds_read_b128 v[2:5], v1", 16, Some(0)),
        ("gfx942", "ds_write_b32 v1, v1", 16, Some(6)),
        ("gfx1201", "ds_load_b128 v[2:5], v1", 32, Some(4)),
        ("gfx900", "ds_read_b32 v2, v1", 8, None),
    ] {
        let body = format!("v_mul_u32_u24 v1, {stride}, v0; {access}");
        let (buffer, lanes) = (bytes(0..2048), if gpu == "gfx1201" { 32 } else { 64 });
        let launch = Launch::new([1; 3], [lanes, 1, 1])
            .buffer(&buffer)
            .profile(true);
        let ran = run(kernel(gpu, &body), &Options::new(), &launch).unwrap();
        let found = ran
            .profile()
            .iter()
            .find(|it| it.instruction == access)
            .unwrap();
        assert_eq!(
            (found.count, found.bank_conflicts),
            (1, conflicts),
            "{gpu} {access}"
        );
    }
}

#[test]
fn a_result_from_an_unwritten_register_is_unstable() {
    let buffer = [0; 8];
    let launch = Launch::new([1; 3], [1; 3]).buffer(&buffer).vary(true);
    let store = |it| {
        kernel(
            "gfx900",
            &format!("global_store_dword v0, {it}, s[20:21]; s_endpgm"),
        )
    };
    run(store("v30"), &Options::new(), &launch).unwrap();
    let error = run(store("v9"), &Options::new(), &launch).unwrap_err();
    assert_eq!(error.diagnostics()[0].name(), "unstable-result");
    assert!(
        error.to_string().contains("argument 0 changes in 4 of 8"),
        "{error}"
    );
}

#[test]
fn a_launch_that_does_not_fit_is_refused() {
    let (source, buffer) = (include_str!("../../../../../examples/saxpy.s"), [0; 1024]);
    let launch = |size| {
        Launch::new([1; 3], [size, 1, 1])
            .buffer(&buffer)
            .buffer(&buffer)
            .value([0; 4])
    };
    for (launch, name, saying) in [
        (
            launch(256),
            "kernel-arguments",
            "saxpy(0 x: a buffer, 1 y: a buffer, 2 a: a value of 4 bytes, 3 n:",
        ),
        (
            launch(256).value([0; 8]),
            "kernel-arguments",
            "argument 3 must be a value of 4 bytes",
        ),
        (
            launch(257).value([0; 4]),
            "bad-launch",
            "can have 256 work-items",
        ),
        (launch(0).value([0; 4]), "bad-launch", "no work-items"),
        (
            launch(256).value([0; 4]).lds(1 << 20),
            "bad-launch",
            "allows 65536",
        ),
        (
            launch(256).value([0; 4]).only_group([1, 0, 0]),
            "bad-launch",
            "no workgroup 1,0,0",
        ),
        (
            launch(256).value([0; 4]).kernel("other"),
            "unknown-kernel",
            "`saxpy`",
        ),
        (
            launch(256).value([0; 4]).memory_limit(2000),
            "memory-limit",
            "memory limit",
        ),
    ] {
        let error = run(source, &Options::new(), &launch).unwrap_err();
        assert_eq!(error.diagnostics()[0].name(), name);
        assert!(error.to_string().contains(saying), "{error}");
    }
}

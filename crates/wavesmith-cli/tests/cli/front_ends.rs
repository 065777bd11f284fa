//! The command lines that other projects' builds give to LLVM's tools.

use wavesmith_object::Object;

use crate::Sandbox;

const KERNEL: &str = ".globl k\nk: s_endpgm\n";

#[test]
fn tensile_assembles_links_and_probes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.s",
        "v_add_co_u32 v0, vcc, v1, v2\nv_add_f16 v0.l, v1.h, v2.l",
    );
    let assemble = "amdclang++ -x assembler --target=amdgcn-amd-amdhsa '' -mcode-object-version=4 \
                    -c -mcpu=gfx1201 in.s -o out.o -Xclangas -target-feature -Xclangas +real-true16";
    sandbox
        .run(&format!("{assemble} -mno-wavefrontsize64"))
        .ends(1, "in.s:1:");
    assert_eq!(
        sandbox
            .run(&format!("{assemble} -mwavefrontsize64 -g"))
            .prints(),
        ""
    );
    sandbox.write("args.txt", "out.o");
    let link = "amdclang++ --target=amdgcn-amd-amdhsa -Xlinker --build-id=sha1 @args.txt -o out.co";
    assert_eq!(sandbox.run(link).prints(), "");
    let bytes = sandbox.read("out.co");
    let linked = Object::read(&bytes).unwrap();
    assert_eq!((linked.linked, linked.version), (true, 4));
    assert!(linked.section_named(".note.gnu.build-id").is_some());
    assert!(linked.section_named(".debug_line").is_some());

    let probe = "amdclang++ -x assembler -target amdgcn-amdhsa -mcpu=gfx900 -";
    assert_eq!(sandbox.feed(probe, "").prints(), "");
    assert_eq!(sandbox.feed(probe, "v_mac_f32 v0, v1, v2").prints(), "");
    sandbox
        .feed(probe, "v_fmac_f32 v0, v1, v2")
        .ends(1, "<stdin>:1:1: error: ");
    let version = sandbox.run("amdclang++ --version").prints();
    assert!(version.split_once("version ").unwrap().1.starts_with("22."));
}

#[test]
fn miopen_assembles_from_a_pipe() {
    let sandbox = Sandbox::new();
    let version = sandbox.run("clang --version").prints();
    assert!(
        version.lines().next().unwrap().contains("clang") && version.contains("\nTarget: amdgcn")
    );
    let line = "clang -x assembler -target amdgcn--amdhsa -mcpu=gfx90a:xnack- -mcumode -fPIC \
                -Wa,-defsym,N=0x2a --legacy - -o out";
    assert_eq!(sandbox.feed(line, ".long N").prints(), "");
    let bytes = sandbox.read("out");
    let linked = Object::read(&bytes).unwrap();
    assert_eq!(linked.target.to_string(), "gfx90a:xnack-");
    assert_eq!(*linked.section_named(".text").unwrap().data, [42, 0, 0, 0]);
    sandbox
        .feed(line, ".data\n.quad missing")
        .ends(1, "missing");
}

#[test]
fn every_front_end_gives_the_same_code_object() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", KERNEL);
    let expected = sandbox
        .run("wavesmith as --target gfx942 k.s && cat k.co")
        .succeeds();
    for line in [
        "clang-22 -mcpu=gfx942 -O3 k.s && cat a.out",
        "llvm-mc --triple amdgcn-amd-amdhsa --mcpu gfx942 -filetype=obj k.s -o k.o && \
         ld.lld -flavor gnu --threads=1 -shared k.o -o -",
        "wavesmith clang -c -mcpu=gfx942 k.s && wavesmith lld -shared k.o -o -",
    ] {
        assert!(sandbox.run(line).succeeds() == expected, "{line}");
    }
}

#[test]
fn what_would_give_another_result_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", KERNEL);
    for (line, why) in [
        ("clang -c k.hip", "needs a compiler"),
        ("clang -x cl k.s", "needs a compiler"),
        ("clang k.S", "preprocessor"),
        ("clang -mcpu=gfx900 -gz k.s", "`-gz` is not supported"),
        ("clang -mcpu=gfx900 -Wa,-L k.s", "`-L`"),
        ("clang -mcpu=gfx1030:xnack- k.s", "no `xnack`"),
        ("clang -mcpu=gfx900 -mcode-object-version=3 k.s", "--legacy"),
        ("clang --target=x86_64-linux k.s", "not an AMD GPU"),
        ("llvm-mc -mcpu=gfx900 -mattr=+dpp8 k.s", "`dpp8`"),
        (
            "llvm-mc -show-encodign k.s",
            "did you mean `-show-encoding`",
        ),
        ("ld.lld k.o", "-shared"),
        ("ld.lld -shared -T script k.o", "linker scripts"),
    ] {
        sandbox.run(line).ends(1, why);
    }
}

#[test]
fn a_trap_only_warns() {
    let line = "llvm-mc -arch=amdgcn -mcpu=gfx942 -show-encoding";
    let run = Sandbox::new().feed(line, "s_nop 0x10003");
    assert!(String::from_utf8_lossy(&run.stdout).contains("; encoding: [0x03,0x00,0x80,0xbf]"));
    run.ends(0, "<stdin>:1:7: warning: ");
}

#[test]
fn flags_that_change_no_code_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", KERNEL);
    let (clang, mc) = (
        "clang -mcpu=gfx900 k.s -o -",
        "llvm-mc -mcpu=gfx900 -filetype=obj k.s",
    );
    sandbox.run(&format!("{mc} -o k.o")).succeeds();
    for (line, flags) in [
        (
            clang,
            "--sysroot=/none -ferror-limit=3 -integrated-as -Wa,--noexecstack -Wl,-O2",
        ),
        (mc, "-mattr=-flat-for-global,+promote-alloca"),
        ("ld.lld -shared k.o -o -", "-O2"),
    ] {
        let expected = sandbox.run(line).succeeds();
        assert!(
            sandbox.run(&format!("{line} {flags}")).succeeds() == expected,
            "{flags}"
        );
    }
    sandbox.run(&format!("{mc} -mattr=-dpp")).ends(1, "`dpp`");
}

#[test]
fn a_link_takes_a_misspelt_triple_and_objects_from_the_linkers_arguments() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", KERNEL);
    sandbox.write("objects", "k.o");
    let expected = sandbox
        .run("clang -mcpu=gfx900 -c k.s; clang k.o -o -")
        .succeeds();
    for flags in ["-target amdcgn-amdhsa k.o", "-Wl,@objects"] {
        assert!(
            sandbox.run(&format!("clang {flags} -o -")).succeeds() == expected,
            "{flags}"
        );
    }
    for flags in [
        "-target amdcgn-amdhsa -mcpu=gfx900 k.s",
        "-target x86_64-linux k.o",
    ] {
        sandbox
            .run(&format!("clang {flags}"))
            .ends(1, "[unknown-target]");
    }
    sandbox.run("clang -Wl,--build-id").ends(1, "no object");
}

#[test]
fn clang_takes_old_version_flags_as_legacy_and_syntax_only_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", KERNEL);
    for (flag, version) in [("-mno-code-object-v3", 2), ("-mcode-object-v3", 3)] {
        let line = format!("clang -mcpu=gfx900 -c k.s -o - {flag}");
        sandbox.run(&line).ends(1, "--legacy");
        let object = sandbox.run(&format!("{line} --legacy")).succeeds();
        assert_eq!(Object::read(&object).unwrap().version, version);
    }
    sandbox
        .run("clang -mcpu=gfx900 -fsyntax-only k.s")
        .ends(0, "[ignored-option]");
    assert_eq!(sandbox.run("ls").prints(), "bin\nk.s\n");
}

#[test]
fn the_text_of_mc_assembles_to_the_same_object() {
    let sandbox = Sandbox::new();
    let source = ".macro pad n\n1: s_nop \\n\n.long 0xbf800001, 1b - .\ns_branch 1b\n.endm\npad N\npad 2\n.byte N";
    sandbox.write("k.s", source);
    let mc = "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900";
    for input in ["k.s -defsym N=3", "$EXAMPLES/vector_add.s"] {
        let direct = sandbox
            .run(&format!("{mc} {input} -filetype=obj"))
            .succeeds();
        let again = sandbox
            .run(&format!("{mc} {input} | {mc} -filetype=obj"))
            .succeeds();
        assert!(direct == again, "{input}");
    }
}

#[test]
fn outside_hsa_a_target_is_named_without_its_options() {
    let run = |system: &str| {
        let line =
            format!("llvm-mc -triple=amdgcn-{system} -mcpu=gfx900 -mattr=-xnack -filetype=obj");
        Sandbox::new().feed(
            &line,
            &format!(".amd_amdgpu_isa \"amdgcn-{system}--gfx900\""),
        )
    };
    let object = run("-").succeeds();
    let object = String::from_utf8_lossy(&object);
    assert!(object.contains("amdgcn----gfx900\0"), "{object:?}");
    run("amd-amdpal").succeeds();
    assert_eq!(run("amd-amdhsa").status, Some(1));
}

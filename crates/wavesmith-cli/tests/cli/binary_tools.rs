//! The stand-ins for LLVM's bundler, objcopy and readelf, objdump's tables, and raw output.

use crate::{Sandbox, in_crate};

const RECORDED: &str = "tests/objdump/tables.txt";
const HIP: &str = "hipv4-amdgcn-amd-amdhsa-";

fn with_objects() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.s",
        std::fs::read(in_crate("tests/objdump/tables.s")).unwrap(),
    );
    let build = "for tool in llvm-objdump llvm-objcopy llvm-readelf clang-offload-bundler; do
            ln -s wavesmith bin/$tool
        done
        for gpu in gfx803 gfx942 gfx1030 gfx1100 gfx1250; do
            sed s,//.$gpu:,, k.s | llvm-mc -mcpu=$gpu -filetype=obj -o $gpu.o
        done
        ld.lld -shared --build-id=0xc0de600d gfx942.o -o k.co; printf AAAA > a; printf BBBBBB > b";
    sandbox.run(build).succeeds();
    sandbox
}

/// The file has each command line after `$ `, and then what LLVM 22 printed for it.
fn print_as_recorded(suffix: &str) {
    let (sandbox, recorded) = (
        with_objects(),
        std::fs::read_to_string(in_crate(RECORDED)).unwrap(),
    );
    let runs = Vec::from_iter(recorded.split("$ ").skip(1));
    assert!(runs.len() > 5);
    for run in runs {
        let (line, expected) = run.split_once('\n').unwrap();
        let line = line.replacen(' ', &format!("{suffix} "), 1);
        assert_eq!(sandbox.run(&line).prints(), expected, "{line}");
    }
}

#[test]
fn tables_notes_and_descriptors_print_as_recorded() {
    print_as_recorded("");
}

#[test]
#[ignore = "needs llvm-22"]
fn llvm_prints_what_is_recorded() {
    print_as_recorded("-22");
}

#[test]
fn objcopy_and_raw_output_give_the_bytes_of_the_code() {
    let sandbox = with_objects();
    sandbox.write("trap.s", "top: s_nop 1\ns_branch top\n.data\n.long 1");
    for line in [
        "wavesmith as --raw --target gfx900 trap.s && cat trap.bin",
        "clang -mcpu=gfx900 trap.s -o t.co && llvm-objcopy --dump-section=.text=t.bin t.co && cat t.bin",
        "llvm-objcopy -O binary -j .text t.co -",
        "cp t.co same && llvm-objcopy -O binary --only-section=.text same && cat same",
    ] {
        assert_eq!(
            sandbox.run(line).succeeds(),
            [1, 0, 0x80, 0xbf, 0xfe, 0xff, 0x82, 0xbf],
            "{line}"
        );
    }
    for (line, why) in [
        (
            "--dump-section .text=ok --dump-section .bss=x k.co",
            "no section `.bss` with data",
        ),
        ("--dump-section .text=k.co k.co", "[output-is-input]"),
        ("-j .text k.co x", "need `-O binary`"),
        ("-O ihex k.co x", "expected `binary`"),
        ("-O binary k.s x", "[not-an-object]"),
    ] {
        sandbox.run(&format!("llvm-objcopy {line}")).ends(1, why);
    }
    assert!(!sandbox.path("ok").exists() && !sandbox.path("x").exists());
}

fn bundling(tool: &str, flags: &str) -> String {
    format!(
        "{tool} -type=o -targets=host-x86_64-unknown-linux-gnu,{HIP}-gfx906:xnack-,{HIP}-gfx1030 \
         -input=/dev/null -input=a -input=b {flags}"
    )
}

#[test]
fn the_bundler_packs_lists_and_unpacks() {
    let sandbox = with_objects();
    let plain = sandbox
        .run(&bundling("clang-offload-bundler", "-output=-"))
        .succeeds();
    // Of what LLVM 22 writes.
    assert!(format!("{:x}", md5::compute(plain)).starts_with("14c5f4c4aff347cb"));
    let bundler =
        |flags: &str| sandbox.run(&format!("clang-offload-bundler -type=o -input=all {flags}"));
    for (variable, version) in [("", 3), ("COMPRESSED_BUNDLE_FORMAT_VERSION=2", 2)] {
        let tool = format!("{variable} clang-offload-bundler");
        sandbox
            .run(&bundling(
                &tool,
                "--compress --bundle-align=4096 -output=all",
            ))
            .succeeds();
        assert_eq!(
            sandbox.read("all")[..8],
            [b'C', b'C', b'O', b'B', version, 0, 1, 0]
        );
        let ids = format!("host-x86_64-unknown-linux-gnu-\n{HIP}-gfx906:xnack-\n{HIP}-gfx1030\n");
        assert_eq!(bundler("-list").prints(), ids);
    }
    let unbundle = |id: &str| bundler(&format!("-unbundle -output=- -targets={id}"));
    assert_eq!(
        unbundle(&format!("{HIP}-gfx906:sramecc+:xnack-")).prints(),
        "AAAA"
    );
    assert_eq!(unbundle("hip-amdgcn-amd-amdhsa-gfx1030").prints(), "BBBBBB");
    assert_eq!(
        unbundle(&format!("{HIP}-gfx900 -allow-missing-bundles")).prints(),
        ""
    );
    unbundle(&format!("{HIP}-gfx906")).ends(1, "[no-code-object]");
    unbundle("gfx906").ends(1, "expected IDs");
    bundler("-type=s -list").ends(1, "`-type=s` is not supported");
    bundler(&format!("-targets={HIP}-gfx900,{HIP}-gfx906 -output=x")).ends(1, "an input for each");
    let line = "clang-offload-bundler -type=o -targets=host-x86_64-unknown-linux-gnu -input=k.co -output=x";
    sandbox.run(line).ends(1, "-fgpu-rdc");
}

#[test]
fn bundle_compresses() {
    let line = "wavesmith bundle k.co --compress -o small && wavesmith extract small -o . && cmp small-0-gfx942.co k.co";
    let sandbox = with_objects();
    sandbox.run(line).succeeds();
    assert!(sandbox.read("small").len() < sandbox.read("k.co").len());
}

#[test]
#[ignore = "needs llvm-22 and clang-tools-22"]
fn llvm_writes_the_same_files_and_reads_ours() {
    let sandbox = with_objects();
    let same = |line: &str| {
        let [ours, theirs] = ["", "-22"].map(|suffix| {
            let line = line.replacen(' ', &format!("{suffix} "), 1);
            sandbox
                .run(&format!("rm -f out; {line} && cat out"))
                .succeeds()
        });
        assert!(ours == theirs && !ours.is_empty(), "{line}");
    };
    for flags in [
        "-O binary",
        "-O binary -j .text -j .rodata",
        "-O binary -R .data",
    ] {
        same(&format!("llvm-objcopy {flags} k.co out"));
        same(&format!("llvm-objcopy {flags} gfx942.o out"));
    }
    same("llvm-objcopy --dump-section .symtab=x --dump-section=.note=out k.co /dev/null");
    same(&bundling("clang-offload-bundler", "-output=out"));
    same(&bundling(
        "clang-offload-bundler",
        "-output=out -bundle-align=4096",
    ));
    // A program is large, and has code, text and runs of zeros.
    let targets = format!("-type=o -targets=host-x86_64-unknown-linux-gnu,{HIP}-gfx900");
    let line = format!(
        "head -c 3000000 bin/wavesmith > big
        clang-offload-bundler {targets} -input=/dev/null -input=big -compress -output=small
        clang-offload-bundler-22 {targets} -unbundle -input=small -output=x -output=again; cmp big again"
    );
    sandbox.run(&line).succeeds();
    assert_eq!(sandbox.read("small")[6], 1, "the method is zstd");
}

/// Puts `k.co` into each kind of host file with LLVM's tools.
#[test]
#[ignore = "needs llvm-22 and lld-22"]
fn code_is_found_in_the_host_files_that_llvm_makes() {
    let sandbox = with_objects();
    let script = r#"set -e; PATH=bin:/usr/lib/llvm-22/bin:$PATH
        wavesmith bundle k.co --compress -o bundle
        llvm-offload-binary -o binary --image=file=k.co,triple=amdgcn-amd-amdhsa,arch=gfx942,kind=hip
        embed() {
            printf '.section %s,"%s"\n.incbin "%s"\n' $2 $3 $4 | llvm-mc-22 -triple=$1 -filetype=obj -o $5
        }
        embed x86_64-linux .llvm.offloading e binary new.o
        embed x86_64-windows-msvc .llvm.offloading dr binary new.obj
        embed x86_64-windows-msvc .hip_fatbin dr bundle old.obj
        embed aarch64-linux __CLANG_OFFLOAD_BUNDLE__hip_x e a other.o
        lld-link /dll /noentry old.obj /out:old.dll
        llvm-lib old.obj /out:old.lib
        llvm-ar rc new.a a other.o new.o
        for file in binary new.o new.obj old.obj old.dll old.lib new.a; do
            cmp k.co $(wavesmith extract $file --target gfx942 -o parts)
        done"#;
    sandbox.run(script).succeeds();
}

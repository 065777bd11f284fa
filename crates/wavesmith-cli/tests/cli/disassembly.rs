//! `mc -disassemble` and `objdump -d`.

use crate::{Sandbox, in_crate};

const MC: &str = "llvm-mc -triple=amdgcn -mcpu=gfx900 -disassemble";

#[test]
fn mc_reads_bytes_in_every_notation() {
    let input = "0x00 0x00 0x81 0xbf # a comment\n[3,0,0200,0b10111111]\n";
    let text = Sandbox::new()
        .feed(&format!("{MC} -show-encoding"), input)
        .prints();
    let expected = "\ts_endpgm                                ; encoding: [0x00,0x00,0x81,0xbf]\n\
                    \ts_nop 3                                 ; encoding: [0x03,0x00,0x80,0xbf]\n";
    assert_eq!(text, expected);
    let line = "llvm-mc -mcpu=gfx1200 -disassemble -hex";
    let text = Sandbox::new().feed(line, "096080b0").prints();
    assert_eq!(
        text,
        "\ts_version (UC_VERSION_GFX12|UC_VERSION_W64_BIT)|UC_VERSION_W32_BIT\n"
    );
}

#[test]
fn mc_prints_words_where_there_is_no_instruction() {
    let sandbox = Sandbox::new();
    let loose = sandbox.feed(MC, "0 0 0x81 0xbf\n 0xff 0xff 0xff 0xff 1");
    let text = String::from_utf8_lossy(&loose.stdout).into_owned();
    assert!(text.starts_with("\ts_endpgm\n\t.long 0xffffffff ") && text.contains("\t.byte 0x01 "));
    loose.ends(0, "<stdin>:2:2: warning: invalid instruction encoding");
    // The literal does not come from the next group.
    sandbox
        .feed(MC, "[0xff 0x02 0x06 0x7e] [0 0 0x81 0xbf]")
        .ends(1, "ends inside");
    sandbox
        .feed(MC, "1 256")
        .ends(1, "<stdin>:1:3: error: expected a byte");
    sandbox.feed(MC, "[0 0 0x81 0xbf").ends(1, "has no `]`");
    sandbox
        .feed("llvm-mc -disassemble", "")
        .ends(1, "needs a GPU");
}

fn with_objects() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", std::fs::read(in_crate("tests/objdump/k.s")).unwrap());
    let build = "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj k.s -o k.o \
                 && ln -s wavesmith bin/llvm-objdump";
    sandbox.run(build).succeeds();
    sandbox
}

#[test]
fn objdump_joins_scales_to_a_product_after_it_has_seen_them_alone() {
    let product = "v_wmma_scale_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], v[40:55], v1, v2";
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.s",
        format!("v_wmma_ld_scale_paired_b32 v1, v2\nv_nop\n{product}\n"),
    );
    let line = "wavesmith as -c --target gfx1250 k.s -o k.o && wavesmith objdump -d k.o";
    assert!(sandbox.run(line).prints().contains(product));
}

/// `recorded.txt` has each command line after `$ `, then what llvm-objdump 22 printed for it.
#[test]
fn objdump_prints_what_llvm_does() {
    let sandbox = with_objects();
    let recorded = std::fs::read_to_string(in_crate("tests/objdump/recorded.txt")).unwrap();
    let runs = Vec::from_iter(recorded.split("$ ").skip(1));
    assert!(runs.len() > 2);
    for run in runs {
        let (line, expected) = run.split_once('\n').unwrap();
        assert_eq!(sandbox.run(line).prints(), expected, "{line}");
    }
}

/// Repeats take another path through objdump than first sightings.
#[test]
fn objdump_prints_back_code_that_repeats() {
    let sandbox = with_objects();
    let statement = |index: u32| {
        let number = index.wrapping_mul(0x9e37_79b9) >> 22;
        match index % 3 {
            0 => format!("v_mov_b32_e32 v{}, v{}\n", number % 256, number / 256),
            1 => format!("v_mov_b32_e32 v1, {:#x}\n", 100 + index % 40_000),
            _ => format!("ds_read_b32 v{}, v0\n", number % 2),
        }
    };
    let source = String::from_iter((0..150_000).map(statement));
    let line = "llvm-mc -mcpu=gfx900 -filetype=obj | llvm-objdump -d - | sed -n 's|^\t\\(.*[^ ]\\) *//.*|\\1|p'";
    assert!(sandbox.feed(line, &source).prints() == source);
}

#[test]
fn objdump_says_what_it_cannot_do() {
    let sandbox = with_objects();
    sandbox.run("llvm-objdump k.o").ends(1, "say what to show");
    sandbox
        .run("llvm-objdump -dS k.o")
        .ends(1, "`-S` is not supported");
    sandbox.run("llvm-objdump -d k.s").ends(1, "`k.s`");
    sandbox
        .run("llvm-objdump --disassemble-symbols=gone k.o")
        .ends(0, "`gone`");
}

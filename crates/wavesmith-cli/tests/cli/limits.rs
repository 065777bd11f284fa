//! Each limit stops input that would take all time or memory, and has a flag.

use wavesmith_object::{Object, Section, elf};

use crate::Sandbox;

const AS: &str = "wavesmith as --target gfx900";
/// 1 GiB of address space, where the system can enforce that.
const CAP: &str = match cfg!(target_os = "linux") {
    true => "ulimit -v 1048576",
    false => "true",
};

fn metadata(yaml: &str) -> String {
    let head = ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: []";
    format!("{head}\n{yaml}\n.end_amdgpu_metadata")
}

/// A zstd frame of `blocks` times 128 KiB of zeros.
fn zeros(blocks: usize) -> Vec<u8> {
    let (header, run, end) = (b"\x28\xb5\x2f\xfd\0\x38", [2, 0, 0x10, 0], [1, 0, 0]);
    [&header[..], &run.repeat(blocks), &end].concat()
}

fn compressed_bundle(declared: u64, stream: &[u8]) -> Vec<u8> {
    let fields = [32 + stream.len() as u64, declared, 0].map(u64::to_le_bytes);
    [b"CCOB\x03\0\x01\0", fields.as_flattened(), stream].concat()
}

fn object_with(sandbox: &Sandbox, section: Section) -> Vec<u8> {
    let file = sandbox.feed(&format!("{AS} -c -"), "s_endpgm").succeeds();
    let mut object = Object::read(&file).unwrap();
    object.add_section(section);
    object.write()
}

fn compressed_object(sandbox: &Sandbox, blocks: usize) -> Vec<u8> {
    const ZSTD: u64 = 2;
    let header = [ZSTD, (blocks as u64) << 17, 1].map(u64::to_le_bytes);
    let mut section = Section::new(&b".debug_x"[..], elf::SHT_PROGBITS, elf::SHF_COMPRESSED);
    section.data = [header.as_flattened(), &zeros(blocks)].concat().into();
    object_with(sandbox, section)
}

#[test]
fn runaway_source_is_refused_under_a_memory_cap() {
    let sandbox = Sandbox::new();
    let forever = |body: &str| format!(".rept 99999\n.rept 99999\n{body}\n.endr\n.endr");
    for (name, source) in [
        ("macro-depth-limit", ".macro m\nm\n.endm\nm".into()),
        ("include-depth-limit", ".include \"k.s\"".into()),
        (
            "expression-depth-limit",
            format!(".long {}", "(".repeat(100_000)),
        ),
        ("metadata-depth-limit", metadata(&"[".repeat(100_000))),
        ("yaml-alias", metadata("a: &a [1, 1]\nb: &b [*a, *a]")),
        ("expansion-limit", ".rept 1 << 40\n.byte 0\n.endr".into()),
        ("section-size-limit", ".zero 1 << 40".into()),
        ("section-size-limit", ".long 0\n.org 1 << 40".into()),
        ("section-size-limit", forever(".fill 1000, 4, 1")),
        ("entries-limit", forever("1:")),
        ("diagnostics-limit", ".warning\n".repeat(250_000)),
    ] {
        sandbox.write("k.s", source);
        let line = format!("{CAP}; llvm-mc -mcpu=gfx900 -filetype=obj -no-warn k.s -o k.o");
        let stderr = sandbox.run(&line).ends(1, &format!("[{name}]"));
        assert!(stderr.starts_with("k.s:"), "{stderr}");
    }
}

#[test]
fn runaway_binaries_are_refused_under_a_memory_cap() {
    let sandbox = Sandbox::new();
    let blocks = 40_000;
    sandbox.write(
        "honest",
        compressed_bundle((blocks as u64) << 17, &zeros(blocks)),
    );
    sandbox.write("lying", compressed_bundle(1000, &zeros(blocks)));
    sandbox.write("packed.o", compressed_object(&sandbox, blocks));
    let mut section = Section::new(&b".rodata"[..], elf::SHT_PROGBITS, elf::SHF_ALLOC);
    (section.data, section.align) = (vec![1].into(), 1 << 40);
    sandbox.write("sparse.o", object_with(&sandbox, section));
    for (command, saying) in [
        ("info honest", "[decompressed-size-limit]"),
        ("extract honest -o out", "[decompressed-size-limit]"),
        ("dis lying", "expands past the 1000 bytes"),
        ("check packed.o", "[decompressed-size-limit]"),
        ("objdump -d packed.o", "[decompressed-size-limit]"),
        ("link packed.o -o out", "[decompressed-size-limit]"),
        ("link sparse.o -o out", "[output-size-limit]"),
    ] {
        sandbox
            .run(&format!("{CAP}; wavesmith {command}"))
            .ends(1, saying);
    }
}

#[test]
fn each_limit_on_source_has_a_flag_in_every_command() {
    let sandbox = Sandbox::new();
    sandbox.write("inner.s", ".include \"empty.s\"");
    sandbox.write("empty.s", "");
    for (limit, source) in [
        (
            "macro-depth",
            ".rept 1\n.rept 1\n.rept 1\n.long 1\n.endr\n.endr\n.endr",
        ),
        ("include-depth", ".include \"inner.s\""),
        ("expression-depth", ".long ((((1))))"),
        ("metadata-depth", &metadata("")),
        ("expansion", ".rept 100\n.long 1\n.endr"),
        ("section-size", ".fill 100, 4, 1"),
        ("entries", "a:\nb:\nc:"),
        ("diagnostics", ".warning \"a\"\n.warning \"b\""),
    ] {
        sandbox.write("k.s", format!(".data\n{source}"));
        for command in [
            format!("{AS} k.s --{limit}-limit "),
            format!("wavesmith check --target gfx900 k.s >&2 --{limit}-limit="),
            format!("llvm-mc -mcpu=gfx900 -filetype=obj k.s -{limit}-limit "),
            format!("clang -mcpu=gfx900 k.s --{limit}-limit="),
            format!("clang -mcpu=gfx900 k.s -Wa,--{limit}-limit="),
        ] {
            assert_eq!(
                sandbox.run(&format!("{command}9999")).status,
                Some(0),
                "{command}"
            );
            sandbox
                .run(&format!("{command}1"))
                .ends(1, &format!("[{limit}-limit]"));
            assert_ne!(sandbox.run(&format!("{command}many")).status, Some(0));
        }
    }
}

#[test]
fn each_limit_on_binaries_has_a_flag() {
    let sandbox = Sandbox::new();
    sandbox.write("k.o", compressed_object(&sandbox, 1));
    sandbox.write("k.s", ".fill 50000, 4, 1");
    for (command, limit) in [
        ("wavesmith info k.o", "decompressed-size"),
        ("wavesmith dis k.o", "decompressed-size"),
        ("wavesmith link k.o -o out", "decompressed-size"),
        ("ld.lld -shared k.o", "decompressed-size"),
        ("wavesmith link k.o -o out", "output-size"),
        ("ld.lld -shared k.o", "output-size"),
        (&format!("{AS} k.s"), "output-size"),
    ] {
        let with = |size| sandbox.run(&format!("{command} --{limit}-limit {size}"));
        with("1M").succeeds();
        with("100K").ends(1, &format!("[{limit}-limit]"));
    }
}

#[test]
fn arithmetic_that_has_no_value_is_a_located_error() {
    let sandbox = Sandbox::new();
    for (source, name) in [
        (".long 0\na = a + 1", "symbol-cycle"),
        (".long 0\n.long 1 / 0", "division-by-zero"),
        (".long 0\n.long 1 % later\nlater = 0", "division-by-zero"),
        (".long 0\n.quad 0x10000000000000000", "out-of-range"),
        (".long 0\n.quad (1 << 63) / -1", "division-by-zero"),
        (".long 0\n.quad (1 << 62) * 8", "overflow"),
    ] {
        let stderr = sandbox
            .feed(&format!("{AS} --deny-warnings -"), source)
            .ends(1, &format!("[{name}]"));
        assert!(stderr.starts_with("<stdin>:2:"), "{stderr}");
    }
}

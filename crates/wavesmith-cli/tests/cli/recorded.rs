//! Tests that are files. `BLESS=1` records them again, which for `debug/` needs `llvm-mc-22`.

use std::path::Path;

use wavesmith_object::Object;

use crate::{Sandbox, sources_in};

fn blessing() -> bool {
    std::env::var_os("BLESS").is_some()
}

/// Puts the source in a sandbox as `sub/case.s`, and gives the rest of each `// run:` line.
fn stage(source: &Path) -> (Sandbox, Vec<String>) {
    let (sandbox, text) = (Sandbox::new(), std::fs::read_to_string(source).unwrap());
    sandbox.write("sub/case.s", &text);
    let runs = text.lines().filter_map(|line| line.strip_prefix("// run:"));
    (sandbox, runs.map(String::from).collect())
}

fn debug_sections(source: &Path, assembler: &str) -> String {
    let ((sandbox, runs), mut text) = (stage(source), String::new());
    for flags in runs {
        let line = format!(
            "DEBUG_PRODUCER=test {assembler} -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj \
             -fdebug-compilation-dir=/src sub/case.s {flags}"
        );
        let run = sandbox.run(&line);
        assert_eq!(run.status, Some(0), "{source:?}: {}", run.stderr);
        let object = Object::read(&run.stdout).unwrap();
        text += &format!("run:{flags}\n");
        for section in object
            .sections
            .iter()
            .filter(|it| !it.name.starts_with(b".text"))
        {
            let hex = hex(&section.data);
            let name = section.name.escape_ascii();
            text += &format!("{name} {:#x} {} {hex}\n", section.flags, section.align);
            for it in &section.relocations {
                let (kind, name) = (it.kind.name(), object.name_of(it.referent).escape_ascii());
                text += &format!("  {} {kind} {name}+{}\n", it.offset, it.addend);
            }
        }
    }
    text
}

#[test]
fn debug_information_is_llvms() {
    for source in sources_in("tests/debug") {
        let recorded = source.with_extension("llvm");
        if blessing() {
            std::fs::write(&recorded, debug_sections(&source, "llvm-mc-22")).unwrap();
        }
        let recorded = std::fs::read_to_string(recorded).unwrap();
        assert_eq!(
            debug_sections(&source, "wavesmith mc"),
            recorded,
            "{source:?}"
        );
    }
}

#[test]
fn messages() {
    for source in sources_in("tests/messages") {
        let ((sandbox, runs), mut text) = (stage(&source), String::new());
        for flags in runs {
            let run = sandbox.run(&format!("wavesmith as --target gfx900 sub/case.s {flags}"));
            let (status, stdout) = (run.status.unwrap(), String::from_utf8_lossy(&run.stdout));
            text += &format!("run:{flags}\n{stdout}{}status {status}\n\n", run.stderr);
        }
        let recorded = source.with_extension("txt");
        if blessing() {
            std::fs::write(&recorded, &text).unwrap();
        }
        assert_eq!(
            text,
            std::fs::read_to_string(recorded).unwrap(),
            "{source:?}"
        );
    }
}

/// LLVM 22 lacks these directives. The bytes are those of the LLVM in Triton 3.9.
#[test]
fn newer_frame_rules_are_llvms() {
    for (rule, expected) in [
        (
            "register_pair 16, 62, 32, 63, 31",
            "101009903e9304903f9d1f00",
        ),
        (
            "vector_registers 16, 2600, 1, 32, 2601, 2, 32",
            "10100c90a8149d202090a9149d2040",
        ),
        ("vector_registers 65, 2600, 3, 32", "10410690a814e9050c"),
        (
            "vector_offset 2600, 32, 17, 64, 256",
            "10a8141190a81416e9058002e907119408e90c2040",
        ),
        (
            "vector_register_mask 2600, 3072, 32, 17, 64",
            "10a8140f90a814908018e907119408e90c2040",
        ),
    ] {
        let source = format!(".cfi_startproc\n.cfi_llvm_{rule}\n.cfi_endproc");
        let bytes = Sandbox::new()
            .feed("wavesmith as -c --target gfx942 -", &source)
            .succeeds();
        let object = Object::read(&bytes).unwrap();
        let frames = hex(&object.section_named(".eh_frame").unwrap().data);
        assert!(frames.contains(expected), "{rule}: {frames}");
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

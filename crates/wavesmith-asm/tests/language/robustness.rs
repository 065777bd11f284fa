//! Files as people save them, and input that is damaged or extreme.

use std::fs;

use crate::{folder, run};

fn faults(source: &[u8]) -> Vec<&'static str> {
    run(source, &[])
        .diagnostics
        .iter()
        .map(|it| it.name)
        .collect()
}

#[test]
fn saved_forms_give_the_same_object() {
    let clean = ".macro m a, b\n .long \\a, \\b ; sum\n.endm\n.if 1\nx: m 1 2\n.endif\n.rept 2\ns_endpgm\n.endr\n";
    let expected = run(clean.as_bytes(), &[]).object.unwrap();
    let latin1 = clean
        .bytes()
        .map(|byte| if byte == b'u' { 0xfc } else { byte });
    let forms = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.replace(' ', "\t").into_bytes(),
        clean.replace("sum", "Σ\u{a0}−").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        clean.trim_end().into(),
        latin1.collect(),
    ];
    for form in forms {
        assert_eq!(
            run(&form, &[]).object.as_ref(),
            Some(&expected),
            "{}",
            form.escape_ascii()
        );
    }
}

#[test]
fn lines_are_counted_in_the_files_own_line_ends() {
    for ending in ["\n", "\r\n", "\r"] {
        let source = ["s_nop 0", "", " s_nonsense 1", "s_endpgm"].join(ending);
        let position = &run(source.as_bytes(), &[]).diagnostics[0].position;
        let found = (position.line, position.column, &*position.source_line);
        assert_eq!(found, (3, 2, " s_nonsense 1"), "{ending:?}");
    }
}

#[test]
fn other_encodings_are_named() {
    let units = || "\u{feff}s_endpgm\n".encode_utf16();
    assert_eq!(
        faults(&Vec::from_iter(units().flat_map(u16::to_le_bytes))),
        ["utf-16"]
    );
    assert_eq!(
        faults(&Vec::from_iter(units().skip(1).flat_map(u16::to_be_bytes))),
        ["utf-16"]
    );
    assert_eq!(faults(b"\x7fELF\x02\x01\x01\x40"), ["binary-input"]);
    assert_eq!(faults(b"\x1f\x8b\x08\0\0\0"), ["binary-input"]);
    assert_eq!(faults(b".long\xa01\n"), ["non-ascii"]);
}

#[test]
fn depth_never_exhausts_the_stack() {
    for opener in ["(", "-", "max("] {
        let source = format!(".long {}1", opener.repeat(100_000));
        assert_eq!(faults(source.as_bytes()), ["expression-depth-limit"]);
    }
    let sum = format!(".long n{}\nn = 1\n", "+n".repeat(49_999));
    let links = (0..50_000).map(|at| format!(".Ls{at} = .Ls{}+1\n", at + 1));
    let chain = format!(".long .Ls0\n{}.Ls50000 = 0\n", String::from_iter(links));
    for source in [sum, chain] {
        let object = run(source.as_bytes(), &[]).object.unwrap();
        assert_eq!(*object.sections[0].data, 50_000u32.to_le_bytes());
    }
}

#[test]
fn damaged_cases_give_an_object_or_an_error() {
    const PIECES: &[&str] = &[
        "\\",
        "\"",
        "'",
        "(",
        "/*",
        "\n",
        ",",
        "-",
        "<",
        "!",
        "%",
        "@",
        ".",
        "=",
        "0x",
        "9999999999",
        "\u{a0}",
        "1f",
    ];
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) as usize % limit
    };
    for entry in fs::read_dir(folder("llvm")).unwrap() {
        let text = fs::read_to_string(entry.unwrap().path()).unwrap();
        let cases = text
            .split("\n=== ")
            .filter_map(|case| case.split_once('\n')?.1.split_once("---\n"));
        for (source, _) in cases {
            for _ in 0..40 {
                let mut bytes = source.as_bytes().to_vec();
                let at = below(bytes.len());
                let end = [at, at + 1, bytes.len()][below(3)];
                bytes.splice(at..end, PIECES[below(PIECES.len())].bytes());
                let result = run(&bytes, &["--small-limits"]);
                assert_ne!(
                    result.object.is_some(),
                    result.has_errors(),
                    "{}",
                    bytes.escape_ascii()
                );
            }
        }
    }
}

#[test]
fn pasted_characters_in_metadata_are_named() {
    let found = |line: &str| {
        let head = ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels: []";
        let source = format!("{head}\n{line}\n.end_amdgpu_metadata");
        let assembled = run(source.as_bytes(), &[]);
        let named = assembled
            .diagnostics
            .iter()
            .any(|it| it.name == "non-ascii");
        (named, assembled.object.is_some())
    };
    assert_eq!(found("a: name\u{a0}"), (true, true));
    assert_eq!(found("a:\n  – b: 1\n    c: 2"), (true, false));
    assert_eq!(found("a: '\u{a0}'\nb: x–y # \u{a0}"), (false, true));
}

#[test]
fn metadata_from_a_macro_counts_for_more_than_its_length() {
    let block = format!(
        ".amdgpu_pal_metadata\na: [{}]\n.end_amdgpu_pal_metadata",
        "1,".repeat(2000)
    );
    let flags = ["--small-limits", "-triple=amdgcn-amd-amdpal"];
    assert!(run(block.as_bytes(), &flags).object.is_some());
    let repeated = run(format!(".rept 1\n{block}\n.endr").as_bytes(), &flags);
    assert_eq!(repeated.diagnostics[0].name, "expansion-limit");
}

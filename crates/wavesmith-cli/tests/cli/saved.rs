//! Files as people save and name them.

use crate::{Sandbox, sources_in};

const AS: &str = "wavesmith as --target gfx900";

fn utf_16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn forms(clean: &str) -> [(&'static str, Vec<u8>); 8] {
    let (code, yaml) = clean.split_at(clean.find(".amdgpu_metadata").unwrap());
    let commented = |comment: &[u8]| {
        let lines = clean.lines().map(str::as_bytes);
        let end = [b" ; ", comment, b"\n"].concat();
        [Vec::from_iter(lines).join(&*end), end].concat()
    };
    [
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("a byte-order mark", format!("\u{feff}{clean}").into()),
        ("no final newline", clean.trim_end().into()),
        ("tabs", (code.replace("    ", "\t") + yaml).into()),
        ("tabs after commas", clean.replace(", ", ",\t").into()),
        ("trailing blanks", clean.replace('\n', " \t\n").into()),
        ("Latin-1", commented(b"d\xe9j\xe0 vu\xa0\x85\xff")),
        ("UTF-8", commented("Σ − \u{a0}\u{2028}波 🌊".as_bytes())),
    ]
}

#[test]
fn every_form_of_every_example_gives_the_same_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("outer.s", ".include \"k.s\"");
    for path in sources_in("../../examples") {
        let clean = std::fs::read_to_string(&path).unwrap();
        sandbox.write("k.s", &clean);
        let expected = sandbox.run("wavesmith as k.s -o -").succeeds();
        for (form, bytes) in forms(&clean) {
            sandbox.write("k.s", bytes);
            for input in ["k.s", "outer.s", "- < k.s"] {
                let found = sandbox.run(&format!("wavesmith as {input} -o -"));
                let is_same = found.stdout == expected && found.stderr.is_empty();
                assert!(is_same, "{path:?} with {form}: {}", found.stderr);
            }
        }
    }
}

#[test]
fn paths_may_have_spaces_and_accents() {
    let sandbox = Sandbox::new();
    let expected = sandbox.feed(&format!("{AS} -"), ".long 1, 2").succeeds();
    let source = ".include \"près d'ici.inc\"\n.include \"größe 波.inc\"";
    sandbox.write("mes noyaux/été 1.s", source);
    sandbox.write("mes noyaux/près d'ici.inc", ".long 1");
    sandbox.write("en-têtes à part/größe 波.inc", ".long 2");
    let arguments = "'mes noyaux/été 1.s' -I 'en-têtes à part' --out-dir 'déjà fait'";
    sandbox.write("liste à lire", format!("\u{feff}{arguments}\r\n"));
    for arguments in [arguments, "'@liste à lire'"] {
        let line = format!("rm -rf déj*; {AS} {arguments} && cat 'déjà fait/été 1.co'");
        assert!(sandbox.run(&line).succeeds() == expected, "{line}");
    }
}

#[test]
fn what_is_not_plain_text_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("outer.s", ".include \"k.s\"");
    let object = sandbox.feed(&format!("{AS} -"), "s_endpgm").succeeds();
    let space = "non-breaking space";
    for (contents, cause) in [
        (utf_16("s_endpgm\n"), "UTF-16"),
        (utf_16("s_endpgm\n").split_off(2), "UTF-16"),
        (object, "binary"),
        (b"\x1f\x8b\x08\0\0\0\0\0".into(), "binary"),
        ("s_mov_b32\u{a0}s0, 1".into(), space),
        ("\u{a0}\u{a0}s_endpgm".into(), space),
        (b"s_mov_b32 s0,\xa01".into(), space),
        (
            ".amdhsa_kernel k\n\u{a0}.amdhsa_next_free_vgpr 1\n.end_amdhsa_kernel".into(),
            space,
        ),
        (
            ".macro m a\n.long \\a\n.endm\nm −1".into(),
            "typographic minus",
        ),
        (
            ".amdgpu_metadata\na:\n  b: 1\n\tc: 2\n.end_amdgpu_metadata".into(),
            "not tabs",
        ),
        ("v_add_f32 v0, −1.0, v1".into(), "typographic minus"),
        (".ascii “text”".into(), "typographic quote"),
    ] {
        sandbox.write("k.s", contents);
        for line in [
            &format!("{AS} k.s"),
            &format!("{AS} outer.s"),
            "llvm-mc -mcpu=gfx900 k.s",
        ] {
            assert!(sandbox.run(line).ends(1, cause).starts_with("k.s:"));
        }
    }
    sandbox.write("list", utf_16("k.s\r\n"));
    sandbox
        .run(&format!("{AS} @list"))
        .ends(1, "`list` is UTF-16");
    sandbox.write("list", "k.s\0");
    sandbox
        .run(&format!("{AS} @list"))
        .ends(1, "`list` is binary");
}

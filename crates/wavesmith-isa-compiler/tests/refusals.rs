//! A fault in a table stops the build, with the file that has it.

use std::path::Path;

/// The smallest tables that compile.
const TABLES: [(&str, &str); 11] = [
    (
        "targets.txt",
        "family gfx6 -\ngpu gfx600 gfx6 6.0.0 20\nfeature gfx11 later\n",
    ),
    ("encodings.txt", "sopp gfx6 31:23=17f op=22:16 imm=15:0\n"),
    ("operands.txt", "keyword off\n"),
    ("forms.txt", "form sop imm:imm_\nset sopp sop sopp\n"),
    ("signatures/all.txt", "number imm\n"),
    ("instructions/all.txt", "s_nop number sopp gfx6=00\n"),
    ("names.txt", ""),
    ("effects.txt", "trait salu scalar\n"),
    ("hardware.txt", "has quirk gfx6 : it has one\n"),
    ("counters.txt", "counter load loads\n"),
    ("hazards.txt", "hazard close too close\n"),
];

/// Compiles the tables with one more row.
fn compile_with(case: &str, file: &str, row: &str) -> Result<(), String> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("tables")
        .join(case);
    for (name, text) in TABLES {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, [text, if name == file { row } else { "" }].concat()).unwrap();
    }
    wavesmith_isa_compiler::compile(&folder).map(drop)
}

#[test]
fn faulty_rows_are_refused() {
    let rows = "instructions/all.txt";
    assert_eq!(
        compile_with("sound", rows, "s_sleep number sopp gfx6=0e"),
        Ok(())
    );
    let cases = [
        (
            "encodings.txt",
            "a gfx6 31:16=0 op=16:0",
            "`op=16:0` overlaps another field",
        ),
        (
            "encodings.txt",
            "a gfx6 31:16=0 op=14:0",
            "no field covers bit 15",
        ),
        (
            "signatures/all.txt",
            "spare imm",
            "no instruction has the signature `spare`",
        ),
        (
            rows,
            "s_twin number sopp gfx6=00",
            "`s_nop` has the same encoding",
        ),
        (
            rows,
            "s_wide number sopp gfx6=80",
            "the opcode 80 is too wide for its field",
        ),
        (
            rows,
            "s_odd numbr sopp gfx6=01",
            "unknown signature `numbr`",
        ),
        (rows, "s_odd number sopp gfx7=01", "unknown family `gfx7`"),
        ("effects.txt", "v_* : salu", "no instruction matches `v_*`"),
        (
            "hardware.txt",
            "has other gfx9?? : none has",
            "`gfx9??` names no GPU",
        ),
        (
            "counters.txt",
            "drains quirk s_nop store",
            "unknown counter `store`",
        ),
        (
            "hazards.txt",
            "  any salu:writes s_nop 1",
            "effects.txt does not declare `writes`",
        ),
    ];
    for (index, (file, row, message)) in cases.into_iter().enumerate() {
        assert_eq!(
            compile_with(&index.to_string(), file, row),
            Err(format!("{file}:2: {message}"))
        );
    }
}

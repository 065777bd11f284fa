//! The short cuts against the general path, which `Options::short_cuts` chooses between.

use fastrand::Rng;
use wavesmith_asm::{
    Assembled, Included, Includes, Limits, NoIncludes, Options, Series, Traps, assemble,
};
use wavesmith_isa::Target;

const NAMES: [&str; 4] = ["a", "size", "vgprValuC", "a_name_of_over_sixteen_bytes"];
const OPERATORS: [&str; 20] = [
    "||", "&&", "==", "!=", "<>", "<", "<=", ">", ">=", "+", "-", "|", "!", "^", "&", "*", "<<",
    ">>", "/", "%",
];
/// `N` stands for a name, `D` for a digit and `#` for the number of the line.
const SOUND_LINES: &[&str] = &[
    "v_mov_b32 vD, vD",
    "V_MOV_B32 v[N], N",
    "v_add_f32 v[N+D], s[N], vD",
    "v_fma_f32 vD, -|v[N]|, s[N/1], v[max(N, D)]",
    "s_mov_b32 sD, 0xD000D",
    "s_mov_b32 s1, ';'",
    "s_mov_b32 s1, /* ; */ D",
    "s_mov_b32 s1, /*\n*/ D",
    "s_mov_b32 s1, \"quoted;name\"",
    "s_mov_b32 s1, late+D",
    "s_mov_b32 s1, variable",
    "s_mov_b32 s1, .amdgcn.next_free_vgpr",
    "s_mov_b32 s1, .-1b",
    "s_mov_b32 s1, 0<<6D",
    "s_waitcnt vmcnt(N) lgkmcnt(D)",
    "ds_read_b32 vD, v1 offset:N*4",
    "v_sqrt_f64 v[0:1], 0.D",
    "s_branch 1b",
    "s_cbranch_scc0 1f",
    "1:",
    "label#: v_nop",
    "\"v_nop\"",
    "N = D",
    "s_mov_b32 s1, wide",
    "wide = D << 14",
    "s_mov_b32 s1, a+size+vgprValuC+wide+.wavesmith+.amdgcn.gfx_generation_minor+a_name_of_over_sixteen_bytes",
    ".set N, D",
    ".set .amdgcn.next_free_vgpr, D",
    ".long .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr",
    ".macro v_nop\n s_nop D\n.endm\nv_nop\n.purgem v_nop",
    "v_nop",
    ".rept 3\n v_mov_b32 v[N], D\n N = (N + 1) % 8\n.endr",
    ".if N & 1\n v_mov_b32 v1, v1\n.endif",
    "/*\nv_mov_b32 vD, vD\n*/",
    ".data\nv_nop\n.text",
    ".loc 1 #",
];
const FAULTY_LINES: [&str; 5] = [
    "v_nop\"",
    "v_mov_b32 v[N-4], v1",
    "s_mov_b64 s[N:N+1], 0",
    "v_mov_b32 v1, v1 /",
    "v_nop\x0c",
];
const ENDINGS: [&str; 7] = ["\n", "\n", "\n\t", "\r\n", "\r", " ; a/b\n", " // c;\r\n"];

fn pick<'t>(rng: &mut Rng, choices: &[&'t str]) -> &'t str {
    choices[rng.usize(..choices.len())]
}

fn options(short_cuts: bool) -> Options {
    Options {
        target: Some(Target::parse("gfx90a").unwrap()),
        traps: Traps::Warn,
        threads: std::num::NonZeroUsize::new(3),
        short_cuts,
        ..Options::default()
    }
}

fn assert_same(fast: &Assembled, general: &Assembled, source: &str) {
    let shown = &source[..source.len().min(2000)];
    assert!(fast.diagnostics == general.diagnostics, "{shown}");
    assert!(fast.object == general.object, "{shown}");
    let [fast, general] = [fast, general].map(|it| it.source_map.statements());
    assert!(fast.eq(general), "{shown}");
}

fn same_with(source: &str, change: impl Fn(&mut Options)) -> Assembled {
    let [fast, general] = [true, false].map(options).map(|mut options| {
        change(&mut options);
        assemble("in.s", source.as_bytes(), &options, &mut NoIncludes)
    });
    assert_same(&fast, &general, source);
    fast
}

fn same_both_ways(source: &str) -> Assembled {
    same_with(source, |_| {})
}

fn program(rng: &mut Rng, lines: &[&str], count: usize) -> String {
    let mut source = NAMES.map(|name| format!("{name} = 2\n")).concat();
    source += ".file 1 \"k.c\"\nwide = 0\nvariable = late\n\"quoted;name\" = 3\n1:\n";
    for number in 1..=count {
        let name = pick(rng, &NAMES);
        for character in pick(rng, lines).chars() {
            match character {
                'N' => source += name,
                'D' => source.push(rng.digit(8)),
                '#' => source += &number.to_string(),
                _ => source.push(character),
            }
        }
        source += pick(rng, &ENDINGS);
        if number == count / 2 {
            source += "late = 7\n";
        }
    }
    source + "1:"
}

#[test]
fn remembered_instructions_are_those_read_afresh() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let result = same_both_ways(&program(rng, SOUND_LINES, 1500));
        assert!(result.object.is_some(), "{:?}", result.diagnostics);
        let mixed = [SOUND_LINES, &FAULTY_LINES].concat();
        assert!(same_both_ways(&program(rng, &mixed, 500)).has_errors());
    }
}

/// Definitions of `w`. Most wrap one instruction, and the rest only seem to.
const WRAPPERS: &[&str] = &[
    "w to, from=v1\n v_mov_b32 \\to, \\from",
    "w to, from=v2\n v_mov_b32 \\to, \\from",
    "w to from\n /* a */ v_not_b32 \\to, v3 ; b\n",
    "w to:req, rest:vararg\n v_mov_b32 \\to, a",
    "w to, from\n v_mov_b32 \\to, \\@",
    "w to, from\n v_mov_b32 \\to, \\+",
    "w to, from\n v_mov_b32 \\to, late",
    "w to, from\n v_mov_b32 \\to, v1\n v_nop",
    "w to, from\n v_nop",
    "w to, from\n v_nop = 1",
    "w to, from\n v_mov_b32 v1, to",
];
const CALLS: &[&str] = &[
    "w vD, vD",
    "w v[N+1], N",
    "w v1, v2",
    "w v1, v2",
    "w v1, \"v2\"",
    "w v[.amdgcn.next_free_vgpr & 127], v1",
    "w v1, ';'",
    "v_mov_b32 v1, v2",
    "N = D",
    ".long .amdgcn.next_free_vgpr",
    ".set .amdgcn.next_free_vgpr, 0",
    ".macro count\n.long \\@\n.endm\ncount\n.purgem count",
    ".macro v_mov_b32 x, y\n s_nop D\n.endm\nw v1, v2\n.purgem v_mov_b32",
    ".altmacro\nw v1, v2\n.noaltmacro",
];
/// These are faulty with some definitions, values or line endings.
const RISKY_CALLS: &[&str] = &["w from=v1, to=v[N]", "w v1, v2 /* c */", "w v[N-1], v1"];

#[test]
fn remembered_calls_are_those_expanded_afresh() {
    let (mut fast, mut general) = (options(true), options(false));
    // Some sources reach this limit, and must do so at the same call.
    (fast.limits.expansion, general.limits.expansion) = (19_000, 19_000);
    let (mut series, mut sound, mut stopped) = (Series::new(&fast), 0, 0);
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let [first, second] = [(); 2].map(|()| format!(".macro {}\n.endm", pick(rng, WRAPPERS)));
        let calls = [CALLS, if seed % 4 == 0 { RISKY_CALLS } else { &[] }].concat();
        let calls = program(rng, &calls, 400).replace("late = 7", &format!(".purgem w\n{second}"));
        let source = format!("to = 1\n{first}\n{calls}\nlate = 1");
        let alone = assemble("in.s", source.as_bytes(), &general, &mut NoIncludes);
        assert_same(
            &series.assemble("in.s", source.as_bytes(), &mut NoIncludes),
            &alone,
            &source,
        );
        sound += usize::from(alone.object.is_some());
        stopped += usize::from(
            alone
                .diagnostics
                .iter()
                .any(|it| it.name == "expansion-limit"),
        );
    }
    assert!(
        sound > 10 && stopped > 5,
        "{sound} assembled, {stopped} stopped"
    );
}

#[test]
fn a_definition_ends_where_its_own_source_says() {
    let block = |open| format!(".macro m\n s_nop 1\n.if 0\n {open}\n.endif\n.endm");
    let (fast, general) = (options(true), options(false));
    let mut series = Series::new(&fast);
    for (open, close) in [("x \"", "; \""), ("x /*", "; */"), ("", "acro"), ("", " x")] {
        for after in ["", close] {
            let source = format!("{}{after}\nm", block(open));
            let alone = assemble("in.s", source.as_bytes(), &general, &mut NoIncludes);
            assert_same(
                &series.assemble("in.s", source.as_bytes(), &mut NoIncludes),
                &alone,
                &source,
            );
        }
    }
}

/// In bodies, `N` may also be a parameter.
const BODY_LINES: &[&str] = &[
    "N = (N + 1) % 4",
    "N = (N * 3 + D) & 7",
    ".set a, -(~size & 3) + 4",
    "s_mov_b32 s[N], N * 0x40000000 & 0xffffffff",
    "s_mov_b32 s1, 8 / (N | 1) << N",
    "v_fma_f32 v[N+1], -|v[a]|, s[size], |N|",
    "s_waitcnt vmcnt(N) & lgkmcnt(size)",
    "v_mfma_f32_4x4x1f32 a[N*4:N*4+3], v[N], v[a], a[N*4:N*4+3] cbsz:a&1 abid:a&1 blgp:a&1",
    "s_mov_b32 s1, .amdgcn.next_free_vgpr + N",
    // The reference makes the next assignment replace the symbol.
    "size = late\n.long size\nsize = D",
    "s_mov_b32 s1, late + N",
    "1: s_branch 1b",
    ".long N, \\+",
    "v_nop",
    ".macro v_nop\n s_nop D\n.endm\nv_nop\n.purgem v_nop",
    ".altmacro",
    ".noaltmacro",
];

fn body(rng: &mut Rng, names: &[&str], macros: usize, depth: u32, faulty: bool) -> String {
    let mut text = String::new();
    for _ in 0..rng.u32(1..5) {
        let name = pick(rng, names);
        let inner = |rng: &mut Rng, names: &[&str]| body(rng, names, macros, depth - 1, faulty);
        text += &match rng.u32(..if depth == 0 { 5 } else { 9 }) {
            0 if macros > 0 => format!("m{} {name}", rng.usize(..macros)),
            1 if faulty => pick(
                rng,
                &["v_mov_b32 v[N-1], v1", "a = 4 / N", ".exitm", ".else"],
            )
            .into(),
            ..5 => pick(rng, BODY_LINES).into(),
            5 => format!(".rept {}\n{}.endr", rng.u32(..5), inner(rng, names)),
            6 => format!(
                ".irp q{depth}, a, size, a, a\n{}.endr",
                inner(rng, &[&format!("\\q{depth}")])
            ),
            _ => {
                let [first, second, third] = [(); 3].map(|()| inner(rng, names));
                format!(".if N & 1\n{first}.elseif N > 1\n{second}.else\n{third}.endif")
            }
        }
        .replace('N', name)
        .replace('D', &rng.u32(..4).to_string());
        text += pick(rng, &ENDINGS[..4]);
    }
    text
}

#[test]
fn macros_and_repeats_give_the_same() {
    let mut sound = 0;
    for seed in 0..300 {
        let (rng, faulty) = (&mut Rng::with_seed(seed), seed % 4 == 0);
        let mut source = NAMES.map(|name| format!("{name} = 2\n")).concat();
        for index in 0..3 {
            let body = body(rng, &["a", "size", "\\p", "\\p"], index, 1, faulty);
            source += &format!(".macro m{index} p\n{body}.endm\n");
        }
        source += &format!(
            ".rept 6\n{}m2 a\n.endr\nlate = 3",
            body(rng, &NAMES, 3, 2, faulty)
        );
        sound += usize::from(same_both_ways(&source).object.is_some());
    }
    assert!(sound > 200, "only {sound} programs assembled");
}

#[test]
fn remembered_instructions_are_mapped_and_described_like_others() {
    let source = program(&mut Rng::with_seed(0), SOUND_LINES, 1500);
    assert!(
        same_with(&source, |it| it.source_map = true)
            .source_map
            .len()
            > 1500
    );
    let source = source.replace(".file", ";").replace(".loc", ";");
    assert!(
        same_with(&source, |it| it.debug_info = true)
            .object
            .is_some()
    );
}

/// One name, with other contents from one source to the next.
struct Changing(u64);

impl Includes for Changing {
    fn read(&mut self, name: &str, _: &str) -> Result<Included, String> {
        let number = self.0 % 3;
        let text = format!(".macro shared to=v{number}\n v_mov_b32 \\to, a+{number}\n.endm");
        let (path, bytes) = (name.into(), text.into());
        Ok(Included { path, bytes })
    }
}

#[test]
fn sources_in_a_series_are_those_assembled_alone() {
    let [fast, general] = [true, false].map(|short_cuts| Options {
        target: None,
        ..options(short_cuts)
    });
    let mut series = Series::new(&fast);
    for seed in 0..24 {
        let rng = &mut Rng::with_seed(seed);
        let gpu = pick(rng, &["gfx803", "gfx90a", "gfx1100"]);
        let lines = [SOUND_LINES, &["shared", "shared vD"]].concat();
        let lines = program(rng, &lines, 300).replace(" = 2", &format!(" = {}", seed % 3));
        let dialect = pick(rng, &[".altmacro", ""]);
        let source = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{gpu}\"\n.include \"a.inc\"\n{dialect}\n{lines}"
        );
        let alone = assemble("in.s", source.as_bytes(), &general, &mut Changing(seed));
        assert!(alone.object.is_some(), "{:?}", alone.diagnostics);
        let among_others = series.assemble("in.s", source.as_bytes(), &mut Changing(seed));
        assert_same(&among_others, &alone, &source);
    }
}

#[test]
fn runs_of_data_are_their_lines_one_by_one() {
    let directives = [
        ".long", ".long", ".long", ".byte", ".quad", ".short", ".LONG",
    ];
    let plain = ["0", "7", "255", "0x1", "0xfF"];
    let odd = [
        "256",
        "0xC0120700",
        "0x123456789",
        "0xffffffffffffffff",
        "0x1ffffffffffffffff",
        "010",
        "0x",
        "1f",
        "1 f",
        "0x1g",
        "-1",
        "1+1",
        "1.5",
        "",
        "1 2",
        "= 1",
        ": 1",
        "/**/ 1",
    ];
    let mut sound = 0;
    for seed in 0..400 {
        let (rng, mut source) = (&mut Rng::with_seed(seed), String::new());
        let mut directive = ".long";
        for _ in 0..30 {
            if rng.u32(..6) == 0 {
                directive = pick(rng, &directives);
            }
            let items = (0..rng.u32(1..4)).map(|_| match rng.u32(..60) {
                0 => pick(rng, &odd),
                _ => pick(rng, &plain),
            });
            let items = Vec::from_iter(items).join(pick(rng, &[", ", ",", " , "]));
            source += &format!("{directive} {items}{}", pick(rng, &ENDINGS));
        }
        let limits = Limits {
            section_size: rng.u64(100..1000),
            ..Limits::default()
        };
        sound += usize::from(
            same_with(&(source + "1:"), |it| it.limits = limits)
                .object
                .is_some(),
        );
    }
    assert!((100..300).contains(&sound), "{sound} programs assembled");
}

/// Long comments make a file large enough for threads. What they assume changes half way.
#[test]
fn threads_change_nothing() {
    let is_calm = |line: &&str| !line.starts_with(".macro") && !line.starts_with(".loc");
    let mut calm = Vec::from_iter(SOUND_LINES.iter().copied().filter(is_calm));
    calm.extend([SOUND_LINES[0], "v_nop", "s_nop D + 1"].repeat(20));
    let changes = [
        "",
        ".macro v_nop\n s_nop 1\n.endm",
        ".set .amdgcn.next_free_vgpr, unknown\nv_mov_b32 v1, v1\nv_mov_b32 v2, v2",
        "v_mov_b32 v300, 0",
        ".loc 1 1",
        ".end",
    ];
    for (change, seed) in changes.into_iter().zip(0..) {
        let source = program(&mut Rng::with_seed(seed), &calm, 12_000)
            .replace("a/b", &"a/b ".repeat(250))
            .replace("late = 7", &format!("late = 7\n{change}"));
        assert!(source.len() > 3 << 19);
        let is_faulty = change.contains("v_mov_b32");
        assert_eq!(same_both_ways(&source).has_errors(), is_faulty, "{change}");
    }
}

#[test]
fn a_change_of_target_forgets_the_encodings() {
    let line = "v_cmp_eq_u32 vcc_lo, v1, v2\n";
    let target = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"";
    let change = ".wavesmith_options wavefrontsize64+";
    for (lines, faulty) in [
        (format!("{line}{change}\n{line}{:64}", ""), 4),
        (format!(".macro m\n{line}.endm\nm\nm\n{change}\nm"), 3),
    ] {
        let source = format!("{target}\n{lines}");
        let result = assemble(
            "in.s",
            source.as_bytes(),
            &Options::default(),
            &mut NoIncludes,
        );
        let faults = Vec::from_iter(result.diagnostics.iter().map(|it| it.position.line));
        assert_eq!(faults, [faulty]);
    }
}

#[test]
fn a_memo_that_fills_up_stays_right() {
    // Long lines fill its records, and many values its versions.
    let lines = format!(".rept 20000\ns_movk_i32 s2, \\+{:220}\n.endr\n", "");
    let values = "n = 0\n.rept 29000\ns_nop n\nn = n + 1\n.endr\nn = 7\ns_nop n\n";
    let source = format!("{lines}{}{values}", lines.replace("20000", "100"));
    assert!(same_both_ways(&source).object.is_some());
}

fn expression(rng: &mut Rng, depth: u32) -> String {
    let operand = |rng: &mut Rng| match rng.u32(..if depth == 0 { 4 } else { 6 }) {
        0 => rng.u32(..70).to_string(),
        1 => format!("{:#x}", rng.u64(..) >> rng.u32(..64)),
        2 => pick(rng, &NAMES).into(),
        3 => format!(
            "{}{}",
            pick(rng, &["-", "~", "- ~", "!", "+"]),
            rng.u32(..9)
        ),
        4 => format!("({})", expression(rng, depth - 1)),
        _ => format!("-( {} )", expression(rng, depth - 1)),
    };
    let mut text = operand(rng);
    for _ in 0..rng.u32(..4) {
        let blank = pick(rng, &["", " ", " /**/ "]);
        text += &format!("{blank}{} {}", pick(rng, &OPERATORS), operand(rng));
    }
    text
}

#[test]
fn folded_constants_are_those_the_parser_gives() {
    let rng = &mut Rng::with_seed(1);
    let mut sound = 0;
    for _ in 0..5_000 {
        let mut text = expression(rng, 2);
        if rng.u32(..8) == 0 {
            text.remove(rng.usize(..text.len()));
        }
        let values = NAMES.map(|name| format!("{name} = {}\n", rng.i32(-9..9)));
        let result = same_both_ways(&format!("{}.quad {text}", values.concat()));
        sound += usize::from(result.object.is_some());
    }
    assert!(sound > 3_500, "only {sound} expressions had a value");
}

#[test]
fn the_memo_rests_where_no_line_repeats_and_changes_nothing() {
    let lines = (0..12_000).map(|number| format!("s_mov_b32 s1, {number} + size\n"));
    let lines = String::from_iter(lines);
    let result = same_both_ways(&format!("size = 1\n{lines}size = 2\n{lines}{lines}"));
    assert!(result.object.is_some());
}

#[test]
fn runs_of_words_are_those_read_one_by_one() {
    let usual = [".long 0xDDabCDEF", ".long 0xDDDDDDDD, 0xfDDDDDDD"];
    let odd = [
        ".long 0xDDDDDDDD+1",
        ".long 0xDDDDDDDD, D",
        ".long 0x0DDDDDDDD",
        ".long 0xDDDDDDDD,0xDDDDDDDD",
        ".long  0xDDDDDDDD ; a",
        ".quad 0xDDDDDDDD",
        ".long 0xDDDDDDDg",
    ];
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let (ending, odd) = (pick(rng, &ENDINGS), &odd[..odd.len() - seed as usize % 2]);
        let mut source = String::new();
        for _ in 0..400 {
            let choices = if rng.u8(..50) == 0 { odd } else { &usual };
            let line = pick(rng, choices).chars();
            source.extend(line.map(|it| if it == 'D' { rng.digit(16) } else { it }));
            source += ending;
        }
        assert!(same_both_ways(&source).object.is_some() || seed % 2 == 0);
        assert!(same_with(&source, |it| it.limits.section_size = 1001).has_errors());
    }
}

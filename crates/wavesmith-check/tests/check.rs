//! The checker against cases written for it, and against llc's recorded guards.

use wavesmith_asm::NoIncludes;
use wavesmith_check::Options;
use wavesmith_check::fix::{Fixed, fix};
use wavesmith_check::source::{Located, Source};
use wavesmith_isa::Target;

fn with_source<T>(target: &str, text: &str, run: impl FnOnce(&mut Source) -> T) -> T {
    let options = wavesmith_asm::Options {
        target: Some(Target::parse(target).unwrap()),
        ..Default::default()
    };
    run(&mut Source {
        name: "k.s",
        text: text.as_bytes(),
        options: &options,
        includes: &mut NoIncludes,
    })
}

fn findings(target: &str, text: &str, slack: bool) -> Vec<Located> {
    with_source(target, text, |source| {
        let (assembled, findings) = source.check(&Options {
            slack,
            ..Options::default()
        });
        assert!(
            assembled.object.is_some(),
            "{text}\n{:?}",
            assembled.diagnostics
        );
        findings
    })
}

fn fixed(target: &str, text: &str) -> Fixed {
    with_source(target, text, |source| {
        fix(source, "fixed.s", &Options::default()).unwrap()
    })
}

fn expand(line: &str) -> String {
    let Some(fields) = line.strip_prefix("KERNEL ") else {
        return format!("{line}\n");
    };
    let (fields, expected) = fields.split_at(fields.find("//").unwrap_or(fields.len()));
    let fields = String::from_iter(
        fields
            .split_whitespace()
            .map(|it| format!(".amdhsa_{}\n", it.replace('=', " "))),
    );
    format!(".rodata\n.p2align 6\n.amdhsa_kernel k {expected}\n{fields}.end_amdhsa_kernel\n")
}

#[test]
fn cases_give_their_findings() {
    let mut failures = String::new();
    for case in include_str!("cases.txt").split("\n== ").skip(1) {
        let (head, body) = case.split_once('\n').unwrap();
        let (target, title) = head.split_once(' ').unwrap();
        let text = format!(
            ".p2align 8\n{}",
            String::from_iter(body.lines().map(expand))
        );
        let mut found = findings(target, &text, title.starts_with("slack"));
        for (number, line) in (1..).zip(text.lines()) {
            for expected in line.split("//! ").skip(1) {
                let (name, part) = expected.trim().split_once(' ').unwrap();
                let fits = |Located { diagnostic: it, .. }: &Located| {
                    (it.name, it.position.line) == (name, number)
                        && (it.message.contains(part)
                            || it.help.iter().any(|help| help.contains(part)))
                };
                match found.iter().position(fits) {
                    Some(at) => drop(found.remove(at)),
                    None => failures += &format!("{head}: no {expected}\n"),
                }
            }
        }
        failures.extend(found.iter().map(|it| {
            format!(
                "{head}: line {}: {:?}\n",
                it.diagnostic.position.line, it.finding
            )
        }));
    }
    assert!(failures.is_empty(), "{failures}");
}

/// One wait state less, or nothing.
fn weakened(guard: &str) -> String {
    let count = guard
        .strip_prefix("s_nop ")
        .and_then(|it| it.parse::<u8>().ok()?.checked_sub(1));
    count.map(|it| format!("s_nop {it}")).unwrap_or_default()
}

#[test]
fn each_of_llcs_guards_is_needed_and_enough() {
    for row in include_str!("llc.txt").lines().skip(1) {
        let [config, names, code] = Vec::from_iter(row.split(" | "))[..] else {
            panic!("{row}")
        };
        let target = config.replace(",+wavefrontsize64", ":wavefrontsize64+");
        let lines = Vec::from_iter(code.split("; "));
        let source = |change: &dyn Fn(usize, &str) -> String| {
            let lines = lines.iter().enumerate().map(|(at, it)| {
                it.strip_prefix('+')
                    .map_or(it.to_string(), |guard| change(at, guard))
                    + "\n"
            });
            format!(
                ".type f,@function\nf:\n{}s_endpgm",
                String::from_iter(lines)
            )
        };
        let faults = |text: &str| {
            Vec::from_iter(
                findings(&target, text, false)
                    .iter()
                    .filter(|it| it.finding.is_fault())
                    .map(|it| it.finding.name),
            )
        };
        assert!(
            faults(&source(&|_, guard| guard.into())).is_empty(),
            "{row}"
        );
        for weak in (0..lines.len()).filter(|&at| lines[at].starts_with('+')) {
            let found = faults(&source(&|at, guard| {
                if at == weak {
                    weakened(guard)
                } else {
                    guard.into()
                }
            }));
            assert!(
                !found.is_empty() && found.iter().all(|it| names.contains(it)),
                "{row}: {found:?}"
            );
        }
        let cured = fixed(&target, &source(&|_, _| String::new()));
        assert!(
            cured.inserted != 0 && !cured.findings.iter().any(|it| it.finding.is_fault()),
            "{row}"
        );
    }
}

#[test]
fn every_finding_is_tested_and_documented() {
    let (cases, recorded) = (include_str!("cases.txt"), include_str!("llc.txt"));
    let manual = include_str!("../../../docs/check.md");
    for name in wavesmith_check::names() {
        let is_recorded = recorded
            .lines()
            .filter_map(|it| it.split(" | ").nth(1))
            .any(|it| it.split(',').any(|it| it == name));
        assert!(
            is_recorded
                || [format!("//! {name} "), format!("--allow {name}`")]
                    .iter()
                    .any(|it| cases.contains(it)),
            "{name} has no test"
        );
        assert!(
            manual.contains(&format!("`{name}`")),
            "{name} is not in the manual"
        );
    }
}

#[test]
fn fix_keeps_layout_and_counts_a_wait_as_a_wait_state() {
    let text = "\tds_read_b32 v1, v0 ; \u{e9}\r\n\tv_mov_b32 v2, 0\r\nl: v_add_f32_dpp v3, v2, v1 row_shr:1 // use\r\n";
    let cured = "\tds_read_b32 v1, v0 ; \u{e9}\r\n\tv_mov_b32 v2, 0\r\nl: s_waitcnt lgkmcnt(0)\r\n   s_nop 0\r\n   v_add_f32_dpp v3, v2, v1 row_shr:1 // use\r\n";
    assert_eq!(
        String::from_utf8(fixed("gfx900", text).text).unwrap(),
        cured
    );
}

#[test]
fn fix_goes_between_labels_and_beside_counted_distances() {
    let text = "ds_read_b32 v1, v0\ns_cbranch_scc0 1f\nUSE\n.p2align 6\n1: .long 0xbf820001\ns_nop 0\ns_endpgm";
    let with = |line| text.replace("USE", line);
    let cured = fixed("gfx900", &with("v_mov_b32 v2, v1")).text;
    assert_eq!(
        cured,
        with("s_waitcnt lgkmcnt(0)\nv_mov_b32 v2, v1").as_bytes()
    );
}

#[test]
fn fix_does_not_guess() {
    for (text, why) in [
        (
            ".macro use\nv_mov_b32 v2, v1\n.endm\nds_read_b32 v1, v0\nuse",
            "in a macro",
        ),
        (
            "ds_read_b32 v1, v0\ns_cbranch_scc0 1\nv_mov_b32 v2, v1\ns_endpgm",
            "distance",
        ),
        (
            "ds_read_b32 v1, v0\n.long 0xbf840001\nv_mov_b32 v2, v1\ns_endpgm",
            "distance",
        ),
        (
            "n = 1\nds_read_b32 v1, v0\ns_cbranch_scc0 n + 0\nv_mov_b32 v2, v1\ns_endpgm",
            "distance",
        ),
        (
            "ds_read_b32 v1, v0\ns_getpc_b64 s[4:5]\ns_add_u32 s4, s4, 12\nv_mov_b32 v2, v1\ns_endpgm\ns_endpgm",
            "distance",
        ),
        (
            "s_load_dword s3, s[0:1], 0\ns_getpc_b64 s[4:5]\ns_mov_b32 s6, s3\ns_add_u32 s4, s4, x@rel32@lo+8",
            "distance",
        ),
    ] {
        let Fixed {
            text: written,
            findings,
            ..
        } = fixed("gfx900", text);
        assert_eq!((&*written, findings.len()), (text.as_bytes(), 1));
        assert!(
            findings[0].diagnostic.help.as_ref().unwrap().contains(why),
            "{text}"
        );
    }
}

#[test]
fn any_bytes_are_checked_without_a_panic() {
    let mut seed = 1u64;
    let mut word = || {
        seed = seed
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        // A third are scalar control instructions with small operands, branches among them.
        let (kind, bits) = (seed >> 62, (seed >> 28) as u32);
        format!(
            ".long {}\n",
            if kind == 0 {
                0xbf80_0000 | bits & 0x007f_000f
            } else {
                bits
            }
        )
    };
    for target in [
        "gfx600",
        "gfx803",
        "gfx950",
        "gfx1010",
        "gfx1100:wavefrontsize64+",
        "gfx1250",
    ] {
        let texts = (0..100).map(|_| String::from_iter((0..100).map(|_| word())));
        assert!(
            texts
                .map(|it| findings(target, &it, true).len())
                .sum::<usize>()
                > 100
        );
    }
}

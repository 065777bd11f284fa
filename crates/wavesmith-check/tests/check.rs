//! The checker against cases written for it, and against llc's recorded guards.

use wavesmith_asm::NoIncludes;
use wavesmith_check::fix::{Fixed, fix};
use wavesmith_check::source::{Located, Source};
use wavesmith_check::{Baseline, Basis, Options, Report};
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

/// `title` asks for `slack`, or for findings that are not strict by `plain`.
fn options(title: &str) -> Options {
    Options {
        slack: title.starts_with("slack"),
        strict: !title.starts_with("plain"),
        ..Options::default()
    }
}

fn report(target: &str, text: &str, options: &Options) -> Report<Located> {
    with_source(target, text, |source| {
        let (assembled, report) = source.check(options);
        assert!(
            assembled.object.is_some(),
            "{text}\n{:?}",
            assembled.diagnostics
        );
        report
    })
}

fn findings(target: &str, text: &str, title: &str) -> Vec<Located> {
    report(target, text, &options(title)).findings
}

fn fixed(target: &str, text: &str) -> Fixed {
    with_source(target, text, |source| {
        fix(source, "fixed.s", &options("")).unwrap()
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
    format!(
        ".globl k\n.rodata\n.p2align 6\n.amdhsa_kernel k {expected}\n{fields}.end_amdhsa_kernel\n"
    )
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
        let mut found = findings(target, &text, title);
        for (number, line) in (1..).zip(text.lines()) {
            for expected in line.split("//! ").skip(1) {
                let (name, part) = expected.trim().split_once(' ').unwrap();
                let fits = |Located { diagnostic: it, .. }: &Located| {
                    (it.name, it.position.line) == (name, number)
                        && (it.message.contains(part)
                            || format!("{:?}", it.level) == part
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
            let all = findings(&target, text, "").into_iter().map(|it| it.finding);
            Vec::from_iter(all.filter(|it| it.is_fault()))
        };
        let guarded = faults(&source(&|_, guard| guard.into()));
        assert!(
            guarded.iter().all(|it| it.basis == Basis::BeyondLlvm),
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
                !found.is_empty() && found.iter().all(|it| names.contains(it.name)),
                "{row}: {found:?}"
            );
        }
        let cured = fixed(&target, &source(&|_, _| String::new()));
        assert!(
            cured.inserted != 0 && !cured.report.findings.iter().any(|it| it.finding.is_fault()),
            "{row}"
        );
    }
}

#[test]
fn each_hazard_in_the_manual_has_a_true_example_and_cure() {
    let manual = include_str!("../../../docs/check.md");
    let (errors, strict) = manual.split_once("### Only under `--strict`").unwrap();
    let entries = |part: &'static str| part.split("\n#### `").skip(1);
    let mut count = 0;
    for (entry, title) in
        (entries(errors).map(|it| (it, "plain"))).chain(entries(strict).map(|it| (it, "")))
    {
        let name = entry.split('`').next().unwrap();
        let example = entry.split("```").nth(1).unwrap();
        let (target, cured) = example
            .strip_prefix("asm\n// ")
            .unwrap()
            .split_once('\n')
            .unwrap();
        let has_it = |text: &str, title| {
            let found = findings(target, &format!("{text}s_endpgm"), title);
            found.iter().any(|it| it.finding.name == name)
        };
        let faulty = cured
            .split_inclusive('\n')
            .filter(|it| !it.contains("// the cure"));
        let faulty = String::from_iter(faulty);
        assert!(has_it(&faulty, title) && !has_it(cured, ""), "{name}");
        assert_eq!(has_it(&faulty, "plain"), title == "plain", "{name}");
        count += 1;
    }
    assert_eq!(count, wavesmith_isa::hazards::HAZARDS.len());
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
            ".macro use\ns_nop 0\nv_mov_b32 v2, v1\n.endm\nds_read_b32 v1, v0\nuse\nuse",
            "not every expansion",
        ),
        (
            ".macro s_waitcnt x\ns_nop 0\n.endm\nds_read_b32 v1, v0\nv_mov_b32 v2, v1",
            "a macro has the name",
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
            report: Report { findings, .. },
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
                .map(|it| findings(target, &it, "slack").len())
                .sum::<usize>()
                > 100
        );
    }
}

#[test]
fn fix_goes_into_a_macro_or_before_its_call() {
    for (text, cured) in [
        // Every expansion needs the wait.
        (
            ".macro m\nds_read_b32 v1, v0\n{}v_mov_b32 v2, v1\n.endm\nm\nm",
            1,
        ),
        (".rept 3\nds_read_b32 v1, v0\n{}v_mov_b32 v2, v1\n.endr", 1),
        // One expansion does, before its first instruction.
        (
            ".macro m\nv_mov_b32 v2, v1\n.endm\nm\nds_read_b32 v1, v0\n{}m\nm",
            1,
        ),
    ] {
        let fixed = fixed("gfx900", &text.replace("{}", ""));
        let expected = text.replace("{}", "s_waitcnt lgkmcnt(0)\n");
        assert_eq!(String::from_utf8(fixed.text).unwrap(), expected);
        assert_eq!((fixed.inserted, fixed.report.findings.len()), (cured, 0));
    }
}

#[test]
fn fix_keeps_carriage_returns() {
    let text = "  ds_read_b32 v1, v0\r  v_mov_b32 v2, v1\r".repeat(3);
    let cured = text.replace("v_mov", "s_waitcnt lgkmcnt(0)\r  v_mov");
    assert_eq!(fixed("gfx900", &text).text, cured.as_bytes());
}

#[test]
fn fix_leaves_the_second_entry_where_it_is() {
    let kernel = |padding| {
        let descriptor = expand(
            "KERNEL next_free_vgpr=8 next_free_sgpr=16 accum_offset=8 user_sgpr_kernarg_segment_ptr=1 user_sgpr_kernarg_preload_length=1",
        );
        format!(
            ".p2align 8\nk: s_load_dword s8, s[0:1], 0\ns_mov_b32 s2, s8\ns_branch 1f\n{padding}\ns_nop 0\n1: s_endpgm\n{descriptor}"
        )
    };
    let aligned = fixed("gfx942", &kernel(".p2align 8"));
    assert_eq!((aligned.inserted, aligned.report.findings.len()), (1, 0));
    let counted = fixed("gfx942", &kernel(".fill 60, 4, 0xbf800000"));
    assert_eq!((counted.inserted, counted.report.findings.len()), (0, 1));
}

#[test]
fn what_only_llvm_guards_is_counted() {
    let text = "v_add_co_u32 v1, vcc, v1, v2\nv_addc_co_u32 v3, vcc, v3, v4, vcc\n".repeat(3);
    let counts = |options: &Options| {
        let report = report("gfx942", &text, options);
        (report.findings.len(), report.llvm_only)
    };
    assert_eq!(
        [counts(&options("plain")), counts(&options(""))],
        [(0, 3), (3, 0)]
    );
    let allow = vec!["llvm-only".into()];
    assert_eq!(
        counts(&Options {
            allow,
            ..options("plain")
        }),
        (0, 0)
    );
}

#[test]
fn fix_goes_before_a_call_inside_a_macro() {
    let text = ".macro use r\nv_mov_b32 v0, \\r\n.endm\n\
        .macro load\ns_load_dword s2, s[0:1], 0\nuse s2\n.endm\n\
        load\nuse s9\nload\ns_endpgm\n";
    let cured = text.replace("use s2", "s_waitcnt lgkmcnt(0)\nuse s2");
    assert_eq!(
        str::from_utf8(&fixed("gfx900:xnack-", text).text),
        Ok(&*cured)
    );
}

#[test]
fn a_baseline_hides_no_worse_fault() {
    let since = |old: &str, new: &str| {
        let mut baseline = Baseline::default();
        let old = with_source("gfx900", old, |source| source.assemble(source.text));
        baseline.add(&old.object.unwrap(), &options(""));
        let options = Options {
            since: Some(baseline.into()),
            ..options("")
        };
        report("gfx900", new, &options).findings.len()
    };
    let dpp = |gap| format!("v_mov_b32 v1, 0\n{gap}\nv_mov_b32 v2, v1 row_shr:1\ns_endpgm");
    assert_eq!(since(&dpp("s_nop 0"), &dpp("")), 1);
    assert_eq!(since(&dpp(""), &dpp("s_nop 0")), 0);
    let load = |it| format!("{it}\nv_mov_b32 v2, v1\ns_endpgm");
    assert_eq!(
        since(
            &load("global_load_dword v1, v0, s[0:1]"),
            &load("ds_read_b32 v1, v0")
        ),
        1
    );
}

#[test]
fn a_baseline_leaves_only_the_findings_of_a_patch() {
    let fault = |tag: u32| {
        format!("s_mov_b32 s9, {tag}\nds_read_b32 v1, v0\nv_mov_b32 v2, v1\ns_mov_b32 s9, {tag}\n")
    };
    let text =
        |tags: &[u32]| String::from_iter(tags.iter().map(|&it| fault(it) + &"s_nop 0\n".repeat(8)));
    let mut baseline = Baseline::default();
    let old = with_source("gfx900", &text(&[1, 2, 3]), |source| {
        source.assemble(source.text)
    });
    baseline.add(&old.object.unwrap(), &options(""));
    let options = Options {
        since: Some(baseline.into()),
        ..options("")
    };
    let lines = |tags: &[u32]| {
        let findings = report("gfx900", &text(tags), &options).findings;
        Vec::from_iter(findings.iter().map(|it| it.diagnostic.position.line))
    };
    assert_eq!(lines(&[3, 1, 2]), []);
    // The new one reads just as the old ones do, and comes among them.
    assert_eq!(lines(&[1, 7, 2, 3]), [15]);
    let cured = with_source("gfx900", &text(&[1, 7, 2, 3]), |source| {
        fix(source, "", &options).unwrap()
    });
    assert_eq!(cured.inserted, 1);
}

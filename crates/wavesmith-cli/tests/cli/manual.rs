//! The pages of the manual whose commands can run anywhere.
//!
//! An `asm` block is saved, and a `diff` block applied, to the last file that the text before it names.
//! In a `console` block, each line of output must start one of the command's, in order; `...` stands for
//! what is left out.

use crate::{Sandbox, in_crate};

/// The last name of a source that some text has in backquotes.
fn file_in(text: &str) -> &str {
    let mut quoted = text
        .split('`')
        .skip(1)
        .step_by(2)
        .collect::<Vec<_>>()
        .into_iter();
    quoted.rfind(|it| it.ends_with(".s")).expect(text)
}

fn apply(patch: &str, text: &str) -> String {
    let side = |other| {
        let lines = patch.lines().filter(|it| !it.starts_with(other));
        String::from_iter(lines.map(|it| format!("{}\n", &it[1..])))
    };
    assert_eq!(text.matches(&side('+')).count(), 1, "{patch}");
    text.replace(&side('+'), &side('-'))
}

fn run(sandbox: &Sandbox, command: &str, expected: &str) {
    let run = sandbox.run(&format!("exec 2>&1; {command}"));
    let output = String::from_utf8(run.stdout).unwrap();
    let mut lines = output.lines();
    for line in expected.lines().filter(|&it| it != "...") {
        let start = line.trim_end_matches("...");
        assert!(
            lines.any(|it| it.starts_with(start)),
            "{command}: no `{line}` in\n{output}"
        );
    }
    let fails = expected.contains("error: ") || command.starts_with("wavesmith diff");
    assert_eq!(run.status, Some(fails.into()), "{command}\n{output}");
}

/// Gives the number of commands.
fn follow(page: &str) -> usize {
    let (sandbox, mut count) = (Sandbox::new(), 0);
    sandbox.run("ln -s \"$EXAMPLES\" examples").succeeds();
    let page = std::fs::read_to_string(in_crate("../../docs").join(page)).unwrap();
    for parts in Vec::from_iter(page.split("```")).chunks_exact(2) {
        match parts[1].split_once('\n').unwrap() {
            ("asm", source) => sandbox.write(file_in(parts[0]), source),
            ("diff", patch) => {
                let text = String::from_utf8(sandbox.read(file_in(parts[0]))).unwrap();
                sandbox.write(file_in(parts[0]), apply(patch, &text));
            }
            ("console", session) => {
                for step in format!("\n{session}").split("\n$ ").skip(1) {
                    let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
                    run(&sandbox, command, expected);
                    count += 1;
                }
            }
            _ => {}
        }
    }
    count
}

#[test]
fn the_tutorial_goes_as_it_says() {
    assert!(follow("tutorial.md") >= 10);
}

#[test]
fn the_page_on_stats_shows_true_output() {
    assert!(follow("stats.md") >= 3);
}

/// Tensile ignores the variable and TensileLite has no such flag, and each would then run clang.
#[test]
fn the_recipes_give_each_generator_its_assembler_in_the_way_that_it_reads() {
    let page = std::fs::read_to_string(in_crate("../../docs/build-systems.md")).unwrap();
    let recipe = |program| page.split("```sh").find(|it| it.contains(program)).unwrap();
    assert!(recipe("python3 Tensile/bin/").contains("--assembler ~/"));
    assert!(recipe("python3 tensilelite/").contains("export TENSILE_ROCM_ASSEMBLER_PATH="));
}

/// The lines of a page's `sh` blocks that call Wavesmith. An indented block is a step of a walk-through
/// on a vendor's library, and a line with `...` is not whole.
fn calls_in(page: &str) -> Vec<String> {
    let page = page
        .replace("\\\n", "")
        .replace("cargo run --release --", "wavesmith");
    let blocks = page.split("\n```sh\n").skip(1);
    let lines = blocks.flat_map(|it| it.lines().take_while(|&it| it != "```"));
    let calls = lines.filter(|it| it.starts_with("wavesmith ") && !it.contains("..."));
    Vec::from_iter(calls.map(String::from))
}

#[test]
fn the_calls_on_every_page_succeed() {
    // These stand for the reader's own files.
    let files = "ln -s \"$EXAMPLES\" examples; mkdir -p .zfunc .config/fish/completions
        for name in kernel new a; do cp examples/tiled_gemm.s $name.s; done
        sed s/tiled_gemm/other/g a.s > b.s; echo s_endpgm > k.s; echo a.s b.s > kernels.txt
        for name in k vendor; do wavesmith as a.s -o $name.co; done
        wavesmith bundle k.co -o librocsparse.so";
    let pages = std::fs::read_dir(in_crate("../../docs")).unwrap();
    let pages = pages.map(|it| it.unwrap().path());
    let pages = pages.filter(|it| it.extension().is_some_and(|it| it == "md"));
    let mut count = 0;
    for page in pages.chain([in_crate("../../README.md")]) {
        let sandbox = Sandbox::new();
        sandbox.run(files).succeeds();
        for call in calls_in(&std::fs::read_to_string(&page).unwrap()) {
            let run = sandbox.run(&format!("HOME=$PWD; {call}"));
            assert_eq!(run.status, Some(0), "{}: {call}: {run:?}", page.display());
            count += 1;
        }
    }
    assert!(count >= 25);
}

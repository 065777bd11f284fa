//! `--help`, the man page and the shells' completions.

use crate::Sandbox;

/// The files that the examples name.
const FILES: &str = r#"
cp "$EXAMPLES/vector_add.s" kernel.s; echo kernel.s > kernels.txt; mkdir inc
wavesmith as kernel.s -o kernel.co; cp kernel.co gfx900.co; wavesmith as -c kernel.s -o a.o
echo s_endpgm > b.s; wavesmith as -c --target gfx900 --code-object-version 5 b.s
wavesmith as --target gfx942 b.s -o gfx942.co; wavesmith bundle gfx900.co gfx942.co -o all.hipfb
printf '\0\0\201\277' > code.bin"#;

/// Each command's name and its help.
fn commands(sandbox: &Sandbox) -> Vec<(String, String)> {
    let help = sandbox.run("wavesmith --help").prints();
    let lines = help.lines().skip_while(|it| *it != "Commands:").skip(1);
    let names = lines.map_while(|it| it.split_whitespace().next());
    let commands = Vec::from_iter(names.filter(|it| *it != "help").map(|name| {
        let help = sandbox.run(&format!("wavesmith {name} --help")).prints();
        (name.to_string(), help)
    }));
    assert!(commands.len() >= 14);
    commands
}

#[test]
fn every_command_has_examples_that_run() {
    let sandbox = Sandbox::new();
    sandbox.run(FILES).succeeds();
    let own = (String::new(), sandbox.run("wavesmith --help").prints());
    for (name, help) in commands(&sandbox).into_iter().chain([own]) {
        let lines = help.lines().skip_while(|it| *it != "Examples:").skip(1);
        let examples =
            Vec::from_iter(lines.map_while(|it| it.strip_prefix("  ")?.split("  ").next()));
        assert!(!examples.is_empty(), "`{name}` has no examples");
        // The reference's own tests write the site, which is slow in a debug build.
        for example in examples.into_iter().filter(|it| !it.contains("--html")) {
            assert!(example.contains(&format!("wavesmith {name}")), "{example}");
            sandbox.write("example", example);
            let run = sandbox.run("bash example");
            // The protocol's status for an editor that leaves without a word.
            let expected = i32::from(name == "lsp");
            assert_eq!(
                (run.status, &*run.stderr),
                (Some(expected), ""),
                "{example}"
            );
        }
    }
}

#[test]
fn the_man_page_has_every_command_and_flag() {
    let sandbox = Sandbox::new();
    let page = sandbox.run("wavesmith man").prints().replace("\\-", "-");
    for (name, help) in commands(&sandbox) {
        let heading =
            |it: &&str| it.trim_start_matches('"').split([' ', '"']).nth(1) == Some(&name);
        let section = page.split("\n.SS ").find(heading).expect(&name);
        let lines = help
            .lines()
            .map(str::trim_start)
            .filter(|it| it.starts_with('-'));
        let words = lines.flat_map(|it| it.split([' ', '[']).take(2));
        for flag in words.filter(|it| it.starts_with("--") && *it != "--help") {
            assert!(section.contains(flag), "{name} {flag}");
        }
        assert!(section.contains("Examples:"), "{name}");
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let sandbox = Sandbox::new();
    sandbox.write("inc/a.inc", "");
    let complete = |line: &str| {
        let script = format!(
            "source <(wavesmith completions bash); COMP_WORDS=({line})
            COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _wavesmith wavesmith ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[*]}}"
        );
        sandbox.feed("bash", &script).prints()
    };
    assert_eq!(complete("wavesmith l"), "link lsp lld\n");
    assert_eq!(complete("wavesmith as --out-"), "--out-dir\n");
    assert_eq!(complete("wavesmith dis --target gfx90a"), "gfx90a\n");
    assert_eq!(complete("wavesmith completions z"), "zsh\n");
}

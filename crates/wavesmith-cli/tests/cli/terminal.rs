//! Colour and progress, on a real terminal.

use std::fs::File;
use std::io::Read;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::Sandbox;
use crate::binaries::KERNEL;

const AS: &str = "wavesmith as --target gfx900";
const BAR: char = '█';

/// What a terminal gets from a line of shell.
fn shown(sandbox: &Sandbox, line: &str) -> String {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
    let setup = format!("unset NO_COLOR; export TERM=xterm; exec > {name} 2>&1");
    std::thread::scope(|scope| {
        // The last byte is a mark, since systems differ in how a terminal ends.
        let line = format!("{setup}; {line}; printf '\\001'");
        scope.spawn(move || sandbox.run(&line));
        let (mut screen, mut piece, mut master) = (Vec::new(), [0; 4096], File::from(master));
        while screen.last() != Some(&1) {
            let length = master.read(&mut piece).unwrap();
            assert_ne!(length, 0);
            screen.extend(&piece[..length]);
        }
        screen.pop();
        String::from_utf8(screen).unwrap()
    })
}

#[test]
fn colour_follows_the_terminal_and_no_color() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.s", ".error \"s_endpgm\"");
    sandbox.write("code", 0xbf81_0000u32.to_le_bytes());
    sandbox.write("racy.s", "ds_read_b32 v0, v1\nv_mov_b32 v2, v0 ; s_endpgm");
    for command in [
        format!("{AS} bad.s"),
        "wavesmith dis --raw --target gfx900 code".into(),
        "wavesmith check --target gfx900 racy.s".into(),
    ] {
        for (before, after, is_coloured) in [
            ("", "", true),
            ("NO_COLOR=", "", true),
            ("NO_COLOR=1", "", false),
            ("TERM=dumb", "", false),
            ("", "--color never", false),
            ("", "2>&1 | cat", false),
            ("NO_COLOR=1", "--color always", true),
            ("", "--color always 2>&1 | cat", true),
        ] {
            let line = format!("{before} {command} {after}");
            let screen = shown(&sandbox, &line);
            assert!(screen.contains("s_endpgm"), "{line}: {screen:?}");
            assert_eq!(screen.contains('\x1b'), is_coloured, "{line}: {screen:?}");
        }
    }
}

#[test]
fn a_batch_shows_a_bar_and_clears_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a.s", "s_endpgm");
    sandbox.write("b.s", ".warning \"careful\"");
    sandbox.write("c.s", "s_endpgm");
    let line = format!("{AS} -j 1 --color never a.s b.s c.s --out-dir out");
    let screen = shown(&sandbox, &line);
    assert!(screen.contains(BAR) && screen.contains("1/3"), "{screen:?}");
    // What is left is what follows the last erasure on each line.
    let left = screen.lines().filter_map(|it| it.rsplit("\x1b[2K").next());
    let left = String::from_iter(left);
    assert!(
        left.starts_with("b.s:1:1: warning") && !left.contains(BAR),
        "{screen:?}"
    );
    for quiet in [
        format!("{line} --format json"),
        format!("{line} 2>&1 | cat"),
        format!("TERM=dumb {line}"),
        format!("{AS} b.s"),
    ] {
        let screen = shown(&sandbox, &quiet);
        assert!(
            screen.contains("careful") && !screen.contains(BAR),
            "{quiet}"
        );
    }
}

#[test]
fn a_long_pass_over_a_library_shows_a_bar() {
    let sandbox = Sandbox::new();
    let source = KERNEL.replace("_Z4spinPf", &"k".repeat(20_000));
    let line = format!("{AS} - -o k.co && wavesmith bundle k.co -o -");
    sandbox.write("many", sandbox.feed(&line, &source).succeeds().repeat(20));
    // A slow reader holds the command up for longer than it waits before showing progress.
    let line = "wavesmith info many | (head -c 1; sleep 0.5; cat) > /dev/null";
    let screen = shown(&sandbox, line);
    assert!(
        screen.contains(BAR) && screen.ends_with("\x1b[2K"),
        "{screen:?}"
    );
}

//! Archives in the linker.

use wavesmith_object::{Binding, Definition, Object};

use crate::Sandbox;

/// Assembles a source for each name, which defines and uses symbols. `?` marks a weak one.
fn write_objects(sandbox: &Sandbox, objects: &[(String, String, String)]) {
    for (name, defines, uses) in objects {
        let mut source = String::from(".data\n");
        for symbol in defines.split_whitespace() {
            let (binding, symbol) = symbol
                .strip_prefix('?')
                .map_or(("globl", symbol), |it| ("weak", it));
            source += &format!(".{binding} {symbol}\n{symbol}: .ascii \"in {name};\"\n");
        }
        for symbol in uses.split_whitespace() {
            source.extend(symbol.strip_prefix('?').map(|it| format!(".weak {it}\n")));
            source += &format!(".quad {}\n", symbol.trim_start_matches('?'));
        }
        sandbox.write(&format!("{name}.s"), source);
    }
    sandbox
        .run("wavesmith as -c --target gfx900 *.s")
        .succeeds();
}

#[test]
fn only_the_members_that_are_needed_are_linked() {
    let sandbox = Sandbox::new();
    let objects = [
        ("main", "main", "first ?hint"),
        ("second", "second", ""),
        ("first", "first", "second"),
        ("twin", "second", ""),
        ("hint", "hint", ""),
    ];
    write_objects(
        &sandbox,
        &objects.map(|(a, b, c)| (a.into(), b.into(), c.into())),
    );
    sandbox
        .run("ar rcS libk.a second.o first.o twin.o hint.o; ar rcS libh.a hint.o")
        .succeeds();
    let defined = |line: &str| {
        let bytes = sandbox.run(&format!("{line} -o -")).succeeds();
        let symbols = Object::read(&bytes).unwrap().symbols.into_iter();
        let symbols = symbols
            .filter(|it| it.definition != Definition::Undefined && it.binding != Binding::Local);
        let mut names = Vec::from_iter(symbols.map(|it| it.name.escape_ascii().to_string()));
        names.sort();
        names.join(" ")
    };
    for line in [
        "wavesmith link main.o libk.a",
        "ld.lld -shared -lk main.o -L.",
        "clang main.o -L . -l:libk.a",
    ] {
        assert_eq!(defined(line), "first main second", "{line}");
    }
    let line = "clang main.o -Wl,--whole-archive libh.a -Wl,--no-whole-archive libk.a";
    assert_eq!(defined(line), "first hint main second");
    for (line, why) in [
        (
            "wavesmith link libk.a --whole-archive",
            "libk.a(second.o) (.data+0x0) and libk.a(twin.o)",
        ),
        ("wavesmith link libk.a", "`--whole-archive` takes all"),
        (
            "ld.lld -shared main.o -lk",
            "`libk.a` is in none of the folders",
        ),
        (
            "ar rcST thin.a hint.o; wavesmith link thin.a",
            "a thin archive",
        ),
        (
            "ar rcS text.a main.s; wavesmith link main.o text.a",
            "`text.a(main.s)`",
        ),
    ] {
        sandbox.run(&format!("{line} -o out")).ends(1, why);
    }
}

#[test]
#[ignore = "needs lld-22"]
fn lld_takes_the_same_members_in_the_same_order() {
    let mut state = 1u64;
    let mut random = |below: u64| {
        state = state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (state >> 33) % below
    };
    let mut linked = 0;
    for _ in 0..30 {
        let sandbox = Sandbox::new();
        let objects = Vec::from_iter((0..9).map(|index| {
            let mut symbols = Vec::from_iter(0..12);
            let mut pick = |count, weak_in_four| {
                let name = |_| {
                    let mark = if random(4) < weak_in_four { "?" } else { "" };
                    format!(
                        "{mark}x{} ",
                        symbols.swap_remove(random(symbols.len() as u64) as usize)
                    )
                };
                String::from_iter((0..count).map(name))
            };
            (format!("o{index}"), pick(2, 3), pick(2, 1))
        }));
        write_objects(&sandbox, &objects);
        sandbox
            .run("ar rcS a.a o1.o o2.o o3.o; ar rcS b.a o5.o o6.o o7.o o8.o")
            .succeeds();
        let comment = concat!(
            "LLD_VERSION='Linker: Wavesmith ",
            env!("CARGO_PKG_VERSION"),
            "'"
        );
        let [ours, theirs] = ["ld.lld", "ld.lld-22"]
            .map(|tool| sandbox.run(&format!("{comment} {tool} -shared a.a o0.o b.a o4.o -o -")));
        assert!(
            (ours.status, &ours.stdout) == (theirs.status, &theirs.stdout),
            "{objects:?}"
        );
        linked += usize::from(ours.status == Some(0));
    }
    assert!(linked >= 15);
}

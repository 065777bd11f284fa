//! An inspection says what an assembly does, and more.

use wavesmith_asm::{Meaning, NoIncludes, Options, assemble, inspect};

const SOURCE: &str = r#".amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.macro step
    x = x + 1
    s_nop x
.endm
x = 1
start: step
.p2align 4
    step
end: s_branch start
x = end - start
x = end + 4
"#;

#[test]
fn statements_are_those_of_the_listing() {
    let (plain, mut includes) = (Options::default(), NoIncludes);
    let listed = Options {
        source_map: true,
        ..Options::default()
    };
    let map = assemble("a.s", SOURCE.as_bytes(), &listed, &mut NoIncludes).source_map;
    let expected = Vec::from_iter(map.statements());
    assert!(map.files().eq([("a.s", SOURCE.as_bytes())]));
    let placed = map.placed_statements().map(|it| {
        let called_from = it.called_from.map(|call| call.line);
        (it.text, it.offset, it.size, it.position.line, called_from)
    });
    assert_eq!(
        Vec::from_iter(placed),
        [
            ("s_nop x".into(), 0, 4, 4, Some(7)),
            (".p2align 4".into(), 4, 12, 8, None),
            ("s_nop x".into(), 16, 4, 4, Some(9)),
            ("s_branch start".into(), 20, 4, 10, None),
        ]
    );
    let found = inspect("a.s", SOURCE.as_bytes(), &plain, &mut includes, None);
    let all = (0..found.source_map().len()).map(|number| found.statement(number).unwrap());
    assert_eq!(Vec::from_iter(all), expected);
    for statement in expected.into_iter().filter(|it| it.size > 0) {
        let last_byte = statement.offset + statement.size - 1;
        assert_eq!(
            found
                .source_map()
                .statement_at(statement.section, last_byte),
            Some(statement)
        );
    }
}

#[test]
fn a_symbol_has_a_history_even_after_an_error() {
    let source = format!("{SOURCE}s_nonsense\n");
    let (options, mut includes) = (Options::default(), NoIncludes);
    let mut found = inspect(
        "a.s",
        source.as_bytes(),
        &options,
        &mut includes,
        Some(b"x"),
    );
    assert!(found.object().is_none() && found.partial_object().is_some());
    let mut expected = Vec::from([1, 2, 3, 16 + 4].map(Meaning::Number));
    expected.push(Meaning::Address {
        section: ".text".into(),
        offset: 24,
    });
    let history = found.history();
    assert_eq!(
        Vec::from_iter(history.iter().map(|it| it.1.clone())),
        expected
    );
    let origins = found.source_map().origins(history[1].0 - 1);
    let lines = origins.map(|(_, bytes)| source[bytes].trim());
    assert_eq!(Vec::from_iter(lines), ["x = x + 1", "step"]);
}

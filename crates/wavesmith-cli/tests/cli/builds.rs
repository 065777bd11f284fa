//! The examples, and the recipes of `docs/build-systems.md`.

use wavesmith_object::Object;

use crate::{Sandbox, sources_in};

#[test]
fn every_example_is_a_complete_kernel() {
    for source in sources_in("../../examples") {
        let name = source.file_stem().unwrap().display();
        let bytes = Sandbox::new()
            .run(&format!("wavesmith as \"$EXAMPLES/{name}.s\" -o -"))
            .succeeds();
        let object = Object::read(&bytes).unwrap();
        let descriptor = format!("{name}.kd");
        assert!(
            object
                .symbols
                .iter()
                .any(|it| *it.name == *descriptor.as_bytes())
        );
        assert!(object.linked && object.section_named(".note").is_some());
    }
}

#[test]
#[ignore = "needs ninja"]
fn ninja_rebuilds_after_an_include_changes() {
    let sandbox = Sandbox::new();
    sandbox
        .run("cp -R \"$EXAMPLES\" e && ninja -C e/ninja")
        .succeeds();
    let before = sandbox.read("e/ninja/library.co");
    assert!(
        sandbox
            .run("ninja -C e/ninja")
            .prints()
            .contains("no work to do")
    );
    sandbox
        .run("sleep 1; echo '.set SIZE, 99' > e/ninja/size.inc; ninja -C e/ninja")
        .succeeds();
    assert!(before != sandbox.read("e/ninja/library.co"));
}

#[test]
#[ignore = "needs cmake and ninja"]
fn cmake_builds_a_code_object() {
    let sandbox = Sandbox::new();
    sandbox
        .run("cmake -G Ninja -S \"$EXAMPLES/cmake\" -B b && cmake --build b")
        .succeeds();
    let direct = "wavesmith as \"$EXAMPLES/unrolled_copy.s\" -D UNROLL=8 -o -";
    assert!(sandbox.read("b/copy.co") == sandbox.run(direct).succeeds());
}

#[test]
fn a_dependency_file_never_replaces_a_source() {
    let sandbox = Sandbox::new();
    let line = "cp \"$EXAMPLES/saxpy.s\" k.co.d; ! wavesmith as k.co.d -o k.co -MD 2>said \
                && grep -q output-is-input said && cmp \"$EXAMPLES/saxpy.s\" k.co.d";
    sandbox.run(line).succeeds();
}

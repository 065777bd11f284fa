//! Links that must be refused, and what they say.

use wavesmith_object::RelocationKind::*;
use wavesmith_object::elf::*;
use wavesmith_object::link::{Options, link};
use wavesmith_object::{
    Binding, Definition, Object, Referent, RelocationKind, Section, SectionId, Visibility,
};

use crate::samples::*;

fn outcome(objects: &[Object], options: &Options) -> String {
    let errors = link(&inputs(objects), options).err().unwrap_or_default();
    let lines = errors
        .iter()
        .map(|it| format!("{}: {it}; {}\n", it.name, it.help.as_deref().unwrap_or("")));
    lines.collect()
}

#[track_caller]
fn refused(objects: &[Object], expected: &str) {
    let said = outcome(objects, &Options::default());
    assert!(said.contains(expected), "{said}");
}

fn referring(
    kind: RelocationKind,
    to: impl Fn(&mut Builder) -> Referent,
    addend: i64,
) -> Object<'static> {
    let mut it = Builder::new("gfx942");
    let text = it.section(".text", CODE, 4, &[0; 8]);
    let referent = to(&mut it);
    it.relocate(text, 0, kind, referent, addend);
    it.0
}

#[test]
fn duplicate_symbol() {
    refused(
        &[kernel().0, kernel().0],
        "duplicate-symbol: `kernel` is defined in both a.o (.text+0x0) and b.o (.text+0x0)",
    );
}

#[test]
fn undefined_symbol() {
    let calling = |name| [referring(Rel32Lo, |it| it.import(name), 0), library()];
    refused(
        &calling("label"),
        "undefined-symbol: a.o (.text+0x0): this refers to `label`, which no input defines; b.o has a local",
    );
    refused(
        &calling("helpre"),
        "did you mean `helper`, which b.o defines?",
    );
    let strict = Options {
        no_undefined: true,
        ..Options::default()
    };
    assert!(
        outcome(&[program(), library()], &strict)
            .contains("a.o (.text+0xc): this refers to `outside`")
    );
}

#[test]
fn reference_into_a_replaced_group() {
    let mut second = Builder(library());
    second.relocate(SectionId(0), 0, Rel32, Referent::Section(SectionId(1)), 0);
    refused(
        &[program(), second.0],
        "in `.text.inline` of b.o, but its COMDAT group gives way to the one in a.o",
    );
}

#[test]
fn mixed_targets() {
    let objects = |targets: [&str; 3]| targets.map(|target| Builder::new(target).0);
    refused(
        &objects(["gfx942", "gfx942", "gfx90a"]),
        "mixed-targets: a.o is for gfx942 (code object v6), but c.o is for gfx90a",
    );
    refused(
        &objects(["gfx942", "gfx942:xnack+", "gfx942:xnack-"]),
        "b.o is for gfx942:xnack+ (code object v6), but c.o is for gfx942:xnack-",
    );
    refused(
        &[
            library(),
            Object {
                version: 5,
                ..program()
            },
        ],
        "b.o is for gfx942 (code object v5)",
    );
    let file = linked(
        &objects(["gfx942", "gfx942:sramecc+", "gfx942:xnack-"]),
        &Options::default(),
    );
    let object = Object::read(&file).unwrap();
    assert_eq!(object.target.to_string(), "gfx942:sramecc+:xnack-");
    refused(&[object], "already-linked: a.o");
    refused(&[], "no-input");
}

#[test]
fn each_field_takes_exactly_its_range() {
    let here = |_: &mut Builder| Referent::Section(SectionId(0));
    let zero = |_: &mut Builder| Referent::Nothing;
    let cases = [
        (
            Rel16,
            here as fn(&mut Builder) -> Referent,
            -32767 * 4,
            32768 * 4,
            4,
        ),
        (Rel32, here, -1 << 31, (1 << 31) - 1, 1),
        (Abs32, zero, -1 << 31, (1 << 32) - 1, 1),
    ];
    for (kind, to, min, max, step) in cases {
        for (fits, beyond) in [(min, min - step), (max, max + step)] {
            assert_eq!(
                outcome(&[referring(kind, to, fits)], &Options::default()),
                ""
            );
            refused(
                &[referring(kind, to, beyond)],
                "relocation-out-of-range: a.o (.text+0x0)",
            );
        }
    }
    refused(
        &[referring(Rel16, here, 6)],
        "a branch moves by multiples of 4",
    );
    refused(
        &[referring(GotPcRel, |it| it.import("far"), 1 << 31)],
        "relocation-out-of-range",
    );
    let strings =
        |it: &mut Builder| Referent::Section(it.strings(".rodata.str", SHF_ALLOC, b"a\0"));
    refused(
        &[referring(Rel32Lo, strings, 3)],
        "outside that merged section",
    );
}

#[test]
fn references_that_no_loader_could_honour() {
    refused(
        &[referring(Rel32Lo, |it| it.import("counter"), 0), library()],
        "against `counter` of b.o needs a fixed distance",
    );
    refused(
        &[referring(Abs64, |_| Referent::Section(SectionId(0)), 0)],
        "an address that only the loader knows",
    );
    let hidden = |definition| {
        move |it: &mut Builder| it.symbol("it", Binding::Global, Visibility::Hidden, definition)
    };
    refused(
        &[referring(Rel32, hidden(Definition::Absolute(7)), 0)],
        "the distance to a constant",
    );
    refused(
        &[referring(Abs32Lo, hidden(Definition::Absolute(7)), 0)],
        "R_AMDGPU_ABS32_LO against `it` cannot be resolved",
    );
    refused(
        &[referring(Abs32, hidden(Definition::Lds { align: 4 }), 0)],
        "an offset in LDS",
    );
}

#[test]
fn bad_sections() {
    let with = |change: &dyn Fn(&mut Section)| {
        let mut it = Builder::new("gfx942");
        let id = it.strings(".rodata", SHF_ALLOC, b"text\0");
        change(it.0.section_mut(id));
        [kernel().0, it.0]
    };
    refused(
        &with(&|it| it.data.to_mut().truncate(4)),
        "bad-section: b.o: section `.rodata` holds strings, but",
    );
    refused(
        &with(&|it| it.entry_size = 2),
        "not a whole number of 2-byte entries",
    );
    refused(&with(&|it| it.flags |= SHF_TLS), "thread-local");
    refused(
        &with(&|it| it.name = b".eh_frame".into()),
        "the entry at .eh_frame+0x0 is cut off",
    );
    refused(
        &with(&|it| it.kind = 0x7000_0001),
        "section-type-mismatch: section `.rodata` has type 0x1 in a.o, but 0x70000001 in b.o",
    );
    refused(&with(&|it| it.align = 1 << 36), "output-size-limit");
}

#[test]
fn an_object_without_xnack_goes_with_no_setting_in_either_order() {
    let (on, mut fixed) = (Builder::new("gfx1250:xnack+").0, Builder::new("gfx1250").0);
    fixed.target.fix_xnack();
    let mut objects = [on, fixed];
    refused(&objects, "mixed-targets: a.o is for gfx1250:xnack+");
    objects.reverse();
    refused(&objects, "mixed-targets: b.o is for gfx1250:xnack+");
}

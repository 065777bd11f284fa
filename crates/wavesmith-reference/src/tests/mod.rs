mod answers;
mod descriptions;

use crate::scope::{Scope, id};
use crate::{Field, Form, glossary};
use std::collections::{BTreeSet, HashSet};
use wavesmith_asm::{NoIncludes, Options};
use wavesmith_isa::Target;
use wavesmith_isa::catalog::{self, Entry, Mnemonic};

fn all_forms(target: &Target) -> impl Iterator<Item = Entry> {
    Mnemonic::all().flat_map(|name| catalog::forms(name, target))
}

/// The code of a source that `wavesmith as` takes without a word.
fn assemble(source: &str, target: Target) -> Vec<u8> {
    let options = Options {
        target: Some(target),
        ..Options::default()
    };
    let assembled =
        wavesmith_asm::assemble("examples", source.as_bytes(), &options, &mut NoIncludes);
    let first = assembled
        .diagnostics
        .first()
        .map(|it| (&it.position.source_line, &it.message));
    assert_eq!(first, None, "{}", id(&target));
    let object = assembled.object.unwrap();
    let text = object.sections.iter().find(|it| *it.name == *b".text");
    text.unwrap().data.to_vec()
}

/// Half of the groups, so that two tests share the work.
fn examples_assemble(half: usize) {
    let scope = Scope::everything();
    assert!(scope.members.len() > 100);
    for (group, target) in scope.groups.iter().enumerate().skip(half).step_by(2) {
        let (mut source, mut code) = (String::new(), Vec::new());
        for entry in all_forms(target) {
            let (statement, inst) = entry
                .example()
                .unwrap_or_else(|| panic!("{}: no example for {entry:?}", id(target)));
            source += &(statement + "\n");
            code.extend_from_slice(inst.bytes());
        }
        assert!(source.lines().count() > 1000);
        for (member, _) in scope.members.iter().filter(|it| it.1 == group) {
            assert!(assemble(&source, *member) == code, "{}", id(member));
        }
    }
}

#[test]
fn every_example_assembles_on_every_target_of_the_even_groups() {
    examples_assemble(0);
}

#[test]
fn every_example_assembles_on_every_target_of_the_odd_groups() {
    examples_assemble(1);
}

/// A form of each shape that a family has.
fn sample() -> Vec<(Entry, Form)> {
    let (mut seen, mut forms) = (HashSet::new(), Vec::new());
    for target in &Scope::new(None, false).groups {
        for entry in all_forms(target).filter(|it| seen.insert((target.family() as u8, it.shape())))
        {
            forms.push((entry, Form::new(&entry, entry.modifiers(None)).unwrap()));
        }
    }
    forms
}

fn assert_covers(fields: &[Field], size: usize, example: &str) {
    let mut bits = Vec::from_iter(
        fields
            .iter()
            .flat_map(|it| &it.bits)
            .map(|&it| usize::from(it)),
    );
    bits.sort_unstable();
    assert_eq!(bits, Vec::from_iter(0..8 * size), "{example}");
}

#[test]
fn fields_and_names_are_complete_and_true() {
    let (mut unexplained, mut used) = (BTreeSet::new(), BTreeSet::new());
    for (entry, form) in sample() {
        assert_covers(&form.fields, form.size, &form.example);
        for field in form.fields.iter().filter(|it| it.value.is_some()) {
            assert_eq!(
                field.value,
                Some(field.value_in(&form.bytes)),
                "{}: {field:?}",
                form.example
            );
        }
        let inst = entry.example().unwrap().1;
        assert_covers(
            &inst.fields(entry.target(), &form.bytes),
            form.bytes.len(),
            &form.example,
        );
        // A form has a word for all bits but a cache policy's, and those that the hardware ignores.
        for (field, shown) in entry.fields().iter().zip(&form.fields) {
            let is_cache =
                ["glc", "sc0", "scc", "sc1", "nv", "scale_offset"].contains(&&*field.name);
            let is_inert = form.example.starts_with("v_cvt_pkrtz")
                && ["clamp", "omod"].contains(&&*field.name);
            // The name of a signed dot product allows one value of this.
            let is_forced = form.example.contains("_i32_i") && field.name == "neg_lo";
            assert!(
                field.kind == shown.kind || is_cache || is_inert || is_forced,
                "{} on {}: {}",
                form.example,
                id(entry.target()),
                field.name
            );
        }
        let modifiers = form
            .modifiers
            .iter()
            .flat_map(|it| [&*it.name, it.role.name()]);
        let modifiers = modifiers.chain(form.operands.iter().flat_map(|it| it.modifiers.clone()));
        let names = modifiers
            .map(|it| ("modifier", it))
            .chain(form.encoding.split('+').map(|it| ("encoding", it)));
        used.extend(names.map(|(kind, name)| (kind, name.to_string())));
        let classes = form.operands.into_iter().map(|it| it.class);
        unexplained.extend(classes.filter(|it| glossary::class_meaning(it).is_none()));
    }
    assert_eq!(
        unexplained,
        BTreeSet::new(),
        "classes that glossary.txt lacks"
    );
    let listed = ["modifier", "encoding"].map(|kind| {
        glossary::names(kind)
            .into_iter()
            .map(move |it| (kind, it.to_string()))
    });
    let listed = BTreeSet::from_iter(listed.into_iter().flatten());
    let odd = Vec::from_iter(used.symmetric_difference(&listed));
    assert!(
        odd.is_empty(),
        "in only one of the tables and glossary.txt: {odd:?}"
    );
}

#[test]
fn an_editor_is_offered_what_the_target_takes() {
    let names = |mnemonic, target| {
        let modifiers = crate::modifiers(mnemonic, &Target::parse(target).unwrap());
        Vec::from_iter(modifiers.into_iter().map(|it| it.name)).join(" ")
    };
    assert_eq!(names("global_load_dword", "gfx942"), "offset sc0 nt sc1");
    assert_eq!(names("GLOBAL_LOAD_DWORD", "gfx1201"), "offset th scope");
    assert_eq!(names("ds_read_b32", "gfx900"), "offset gds");
    assert_eq!(names("ds_read_b32", "gfx90a"), "offset");
    assert_eq!(
        names("v_mov_b64_dpp", "gfx942"),
        "row_newbcast row_mask bank_mask bound_ctrl"
    );
    assert_eq!(names("v_nonsense", "gfx942"), "");
    let target = Target::parse("gfx900").unwrap();
    let form = &crate::forms("s_addc_u32", &target)[0];
    assert_eq!(
        form.signature(),
        "s_addc_u32 dst:sreg_b32, src0:ssrc_b32, src1:ssrc_b32"
    );
    assert_eq!(form.implicit_text(), "reads scc; writes scc");
    let mnemonics = crate::mnemonics(&target);
    assert!(mnemonics.contains(&"ds_read_b32") && !mnemonics.contains(&"ds_load_b32"));
}

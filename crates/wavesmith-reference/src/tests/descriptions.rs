//! The tables of sentences are complete, and have no row to spare.

use crate::form::add;
use crate::meaning::Meaning;
use crate::scope::Scope;
use std::collections::BTreeSet;
use wavesmith_isa::catalog::{self, Mnemonic};
use wavesmith_isa::{Opcode, Role, Target, Traits};

fn meaning(name: &str, target: &str) -> Meaning {
    let scope = Scope::new(Some(Target::parse(target).unwrap()), false);
    let behaviour = scope.behaviour(Mnemonic::named(name).unwrap());
    scope.foremost(&behaviour.meanings).unwrap().clone()
}

#[test]
fn every_instruction_has_a_description_its_offsets_a_unit_and_a_matrix_its_layout() {
    let (scope, mut faults, mut count) = (Scope::new(None, true), Vec::new(), 0);
    for name in Mnemonic::all() {
        let behaviour = scope.behaviour(name);
        let mut fault = |what: &str| add(&mut faults, format!("{name}: {what}"));
        for (meaning, groups) in &behaviour.meanings {
            count += 1;
            if !meaning.description.ends_with('.') || meaning.description.contains('$') {
                fault("needs an `is` row in tables/descriptions.txt");
            }
            let operation = meaning.operation.as_deref().unwrap_or_default();
            let has = |letter| {
                operation
                    .split([' ', '(', ')', '.', ',', '[', ']'])
                    .any(|it| it == letter)
            };
            for letter in ["a", "b", "c", "d", "k", "m", "flag"]
                .into_iter()
                .filter(|&it| has(it))
            {
                if !meaning
                    .letters
                    .iter()
                    .any(|it| it.starts_with(&format!("{letter} is")))
                {
                    fault(&format!("`{letter}` is no operand"));
                }
            }
            for &group in [groups[0], groups[groups.len() - 1]].iter() {
                let entry = catalog::forms(name, &scope.groups[group])[0];
                let offsets = [Role::SmemOffset, Role::Soffset, Role::Label];
                let has_offset = entry.operand_roles().iter().any(|it| offsets.contains(it))
                    || ["offset", "offset0"]
                        .iter()
                        .any(|it| !entry.modifiers(Some(it)).is_empty());
                let units = behaviour
                    .notes
                    .iter()
                    .filter(|it| it.0.kind == "offset" && it.1.contains(&group));
                match (has_offset, units.count()) {
                    (true, 0) => fault("needs an `offset` row"),
                    (_, 2..) => fault("has two `offset` rows"),
                    _ => {}
                }
                let traits = Opcode::named(entry.printed().name()).map(Opcode::traits);
                let is_matrix = traits.is_some_and(|it| it.has(Traits::MFMA | Traits::WMMA));
                if is_matrix == behaviour.matrices.is_empty() {
                    fault("needs a `matrix` row in meanings.txt");
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(count > 2500);
}

#[test]
fn every_row_fits_an_instruction() {
    let scope = Scope::new(None, false);
    let descriptions = scope.descriptions();
    let mut spare = Vec::from_iter(&descriptions.table.rows);
    for name in Mnemonic::all() {
        for (row, _) in descriptions.about(name) {
            spare.retain(|it| !std::ptr::eq(*it, row));
        }
    }
    let spare = Vec::from_iter(spare.iter().map(|it| &it.patterns));
    assert!(spare.is_empty(), "{spare:?}");
    let kinds = BTreeSet::from_iter(descriptions.table.rows.iter().map(|it| it.kind));
    assert_eq!(
        Vec::from_iter(kinds),
        [
            "also", "differs", "is", "offset", "passes", "shape", "types"
        ]
    );
}

#[test]
fn a_name_means_what_it_does_on_the_target() {
    let addition = |target| meaning("v_add_u32", target).operation.unwrap();
    assert_eq!(addition("gfx900"), "d = a + b");
    assert!(addition("gfx803").contains("flag"));
    assert!(
        meaning("v_add_i32", "gfx700")
            .description
            .contains("bit of carry")
    );
    assert!(!meaning("v_add_i32", "gfx900").description.contains("carry"));
    assert!(meaning("ds_read_b32", "gfx1201") == meaning("ds_load_b32", "gfx1201"));
    assert_eq!(meaning("image_sample", "gfx900").operation, None);
}

#[test]
fn the_letters_of_an_operation_name_their_operands() {
    for (name, target, letters) in [
        (
            "v_fmamk_f32",
            "gfx1100",
            "d is dst (f32), a is src0 (f32), b is k_middle (f32), c is src1 (f32)",
        ),
        (
            "v_fmac_f32",
            "gfx942",
            "d is dst (f32), a is src0 (f32), b is src1 (f32), c is the old dst (f32)",
        ),
        (
            "s_cmpk_lt_i32",
            "gfx900",
            "a is dst (i32), b is imm (i16), flag is SCC",
        ),
        (
            "s_and_saveexec_b64",
            "gfx900",
            "d is the new EXEC (b64), a is src0 (b64), b is the old EXEC (b64), flag is SCC",
        ),
        (
            "v_cmpx_lt_f32",
            "gfx1030",
            "a is src0 (f32), b is src1 (f32), flag is the lane's bit of EXEC",
        ),
        (
            "v_cndmask_b32",
            "gfx900",
            "d is dst (u32), a is src0 (u32), b is src1 (u32), k is the lane's bit of cond",
        ),
    ] {
        assert_eq!(meaning(name, target).letters.join(", "), letters);
    }
}

#[test]
fn every_term_has_a_summary_and_every_value_is_a_term() {
    let scope = Scope::new(None, false);
    let terms = scope.terms();
    let bare = terms
        .all
        .iter()
        .filter(|it| terms.summary(&it.0).is_empty());
    let mut missing = BTreeSet::from_iter(bare.map(|it| it.0.name.clone()));
    let is_term = |name: &str| terms.all.iter().any(|it| it.0.name.ends_with(name));
    let words = scope.groups.iter().flat_map(catalog::names);
    let mut names = BTreeSet::from_iter(
        words
            .filter(|it| it.set != "dpp_controls")
            .map(|it| it.name.to_string()),
    );
    for (_, form) in super::sample() {
        let values = form.modifiers.into_iter().flat_map(|it| it.values);
        names.extend(values.filter(|it| it.starts_with(char::is_uppercase)));
    }
    assert!(names.contains("UNUSED_PAD") && names.contains("HW_REG_MODE"));
    missing.extend(names.into_iter().filter(|it| !is_term(it)));
    assert!(missing.is_empty(), "tables/terms.txt lacks {missing:?}");
}

#[test]
fn no_two_fields_share_a_bit() {
    let scope = Scope::new(None, false);
    for group in scope.shown() {
        let mut taken = BTreeSet::new();
        for (field, _) in scope
            .terms()
            .all
            .iter()
            .filter(|it| it.0.kind == "field" && it.1.contains(&group))
        {
            let bits = Vec::from_iter(
                field.facts[0]
                    .1
                    .split(':')
                    .map(|it| it.parse::<u8>().unwrap()),
            );
            for bit in bits[bits.len() - 1]..=bits[0] {
                assert!(taken.insert((&field.owners[0], bit)), "{}", field.name);
            }
        }
        assert!(taken.len() > 128);
    }
}

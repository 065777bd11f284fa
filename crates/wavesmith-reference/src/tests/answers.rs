//! What is worked out about forms, matrices and pairs of targets.

use crate::scope::Scope;
use crate::subject::Subject;
use std::collections::HashSet;
use wavesmith_isa::catalog::{self, Mnemonic};
use wavesmith_isa::{Role, Target};

fn scope_of(targets: &[&str]) -> Scope {
    let mut scope = Scope::new(None, false);
    (scope.groups, scope.members) = (Vec::new(), Vec::new());
    for target in targets {
        scope.add(Target::parse(target).unwrap());
    }
    scope
}

#[test]
fn a_layout_has_each_element_once_within_its_operand() {
    let scope = scope_of(&[
        "gfx90a",
        "gfx950",
        "gfx1100",
        "gfx1100:wavefrontsize64+",
        "gfx1201",
        "gfx1201:wavefrontsize64+",
        "gfx1250",
    ]);
    let mut count = 0;
    for name in Mnemonic::all().filter(|it| it.name().contains("ma")) {
        for (matrix, groups) in scope.behaviour(name).matrices {
            let operands = catalog::forms(name, &scope.groups[groups[0]])[0].operands(None);
            for tile in &matrix.tiles {
                let operand = operands
                    .iter()
                    .find(|it| it.role.name() == tile.operands[0])
                    .unwrap();
                let places = HashSet::<_>::from_iter(
                    tile.runs.iter().map(|it| (it.place.lane, it.place.bit)),
                );
                let elements = tile.rows * tile.columns * matrix.product.blocks;
                assert_eq!(
                    places.len() * matrix.product.n,
                    elements,
                    "{name}: {}",
                    tile.title()
                );
                let size = usize::from(*operand.bits.iter().max().unwrap());
                let fits = |it: &(usize, usize)| {
                    it.0 + matrix.product.n <= matrix.lanes && it.1 + tile.bits <= size
                };
                assert!(places.iter().all(fits), "{name}: {}", tile.title());
                count += 1;
            }
        }
    }
    assert!(count > 500);
}

#[test]
fn a_load_with_tfe_has_the_size_that_the_assembler_takes() {
    let target = Target::parse("gfx900").unwrap();
    let size = |name| {
        crate::forms(name, &target)[0]
            .operands
            .iter()
            .find(|it| it.role == Role::Dst)
            .unwrap()
            .bits_with_tfe
    };
    assert_eq!(size("buffer_load_dwordx3"), Some(128));
    assert_eq!(size("tbuffer_load_format_xyz"), None);
    let code = super::assemble("buffer_load_dwordx3 v[0:3], off, s[0:3], 0 tfe", target);
    assert_eq!(code.len(), 8);
}

/// The site asks about all targets and all subjects at once, and the command about one.
#[test]
fn asking_about_many_at_once_changes_no_answer() {
    let scope = scope_of(&["gfx942", "gfx950", "gfx1030", "gfx1100"]);
    let together = scope.gaps(&scope.shown());
    for [here, there] in [[1, 0], [3, 2]] {
        let between = |gaps: &crate::difference::Gaps| {
            let own = gaps
                .iter()
                .filter(|it| it.1[0].contains(&here) && it.1[1].contains(&there));
            HashSet::<_>::from_iter(own.map(|it| crate::json::gap(&it.0).to_string()))
        };
        let alone = between(&scope.gaps(&vec![there, here]));
        assert!(alone.len() > 100 && alone == between(&together));
    }
    let names = [
        "vreg96",
        "matrix",
        "gfx950",
        "lds",
        "vmcnt",
        "unused_pad",
        "th",
        "dpp_ctrl",
        "sdwa",
    ];
    let subjects: Vec<Subject> = names
        .iter()
        .map(|it| scope.subjects(it).remove(0))
        .collect();
    let survey = scope.survey(&subjects, &scope.shown());
    for (subject, name) in subjects.iter().zip(names) {
        let [alone, together] = [
            scope.topic(subject, name),
            scope.topic_from(&survey, subject, name),
        ];
        assert!(
            alone.instructions == together.instructions && alone.values == together.values,
            "{name}"
        );
    }
}

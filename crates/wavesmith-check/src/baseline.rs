//! The findings of an older version of some code, to tell a patch's own from them.
//!
//! Addresses and lines change with any edit, so a finding is known by its kernel, its words and its
//! instructions. Unrolled code has many that are alike in these. They are told apart by the code
//! around them, and failing that by their order.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use wavesmith_object::Object;
use wavesmith_program::Program;

use crate::{Finding, Options, Report};

/// How many bytes on each side of a finding are compared.
const CONTEXT: usize = 32;

#[derive(Debug, Default)]
pub struct Baseline {
    /// For each GPU, by its name.
    gpus: HashMap<&'static str, Old>,
}

#[derive(Debug, Default)]
struct Old {
    routines: HashSet<String>,
    findings: Vec<Fingerprint>,
    llvm_only: usize,
}

#[derive(Debug)]
struct Fingerprint {
    routine: String,
    /// A hash of what is wrong.
    fault: u64,
    shortfall: u8,
    /// Hashes of the bytes before it, and of those from it on.
    context: [u64; 2],
}

impl Fingerprint {
    fn new(finding: &Finding, object: &Object) -> Fingerprint {
        let (hasher, site) = (FixedState::default(), finding.place.site);
        let code = object
            .sections
            .get(site.section.0 as usize)
            .map_or(&[][..], |it| &it.data);
        let (before, after) = code.split_at(code.len().min(site.offset as usize));
        let context = [
            &before[before.len().saturating_sub(CONTEXT)..],
            &after[..after.len().min(CONTEXT)],
        ];
        // A patch can change which of several loads is the latest, so only their counters count.
        let cure = finding.cure.as_ref();
        let waits = cure
            .filter(|it| it.is_wait)
            .map(|it| it.instructions.concat());
        let counters = waits.map(|it| it.replace(|it: char| it.is_ascii_digit(), ""));
        let fault = hasher.hash_one((
            finding.name,
            &finding.message,
            finding.place.shape,
            counters,
        ));
        Fingerprint {
            routine: finding.routine.clone(),
            fault,
            shortfall: cure.map_or(0, |it| it.shortfall),
            context: context.map(|it| hasher.hash_one(it)),
        }
    }
}

fn names(program: &Program) -> impl Iterator<Item = String> {
    program
        .routines
        .iter()
        .map(|it| String::from_utf8_lossy(it.name).into())
}

impl Baseline {
    /// Takes in the findings of an object. A comment that allows one does not make it new.
    pub fn add(&mut self, object: &Object, options: &Options) {
        let program = Program::new(object, None);
        let report = crate::check_program(&program, options);
        let old = self.gpus.entry(object.target.processor().name).or_default();
        old.routines.extend(names(&program));
        (old.findings).extend(
            report
                .findings
                .iter()
                .map(|it| Fingerprint::new(it, object)),
        );
        old.llvm_only += report.llvm_only;
    }

    /// Each old finding takes away at most one of the report's, and none that has got worse.
    pub(crate) fn subtract_from(&self, report: &mut Report, program: &Program) {
        let Some(old) = self.gpus.get(program.object.target.processor().name) else {
            return;
        };
        report.llvm_only = report.llvm_only.saturating_sub(old.llvm_only);
        let routines = HashSet::from_iter(names(program));
        let new = Vec::from_iter(
            report
                .findings
                .iter()
                .map(|it| Fingerprint::new(it, program.object)),
        );
        let (mut is_new, mut is_spent) = (vec![true; new.len()], vec![false; old.findings.len()]);
        for sides in [[true, true], [true, false], [false, true], [false, false]] {
            // A kernel that only one version has may be one of the other's, under a new name.
            let key = |it: &Fingerprint| {
                let is_in_both =
                    routines.contains(&it.routine) && old.routines.contains(&it.routine);
                let context = [0, 1].map(|side| sides[side].then_some(it.context[side]));
                (is_in_both.then(|| it.routine.clone()), it.fault, context)
            };
            let mut unspent = HashMap::<_, Vec<_>>::default();
            for (index, finding) in old
                .findings
                .iter()
                .enumerate()
                .rev()
                .filter(|it| !is_spent[it.0])
            {
                unspent.entry(key(finding)).or_default().push(index);
            }
            for (finding, is_new) in new.iter().zip(&mut is_new).filter(|it| *it.1) {
                let is_as_bad = |&it: &usize| old.findings[it].shortfall >= finding.shortfall;
                if let Some(alike) = unspent.get_mut(&key(finding))
                    && let Some(at) = alike.iter().rposition(is_as_bad)
                {
                    (is_spent[alike.remove(at)], *is_new) = (true, false);
                }
            }
        }
        let mut is_new = is_new.into_iter();
        report.findings.retain(|_| is_new.next() == Some(true));
    }
}

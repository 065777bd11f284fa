//! The targets that a question is about, in groups that have the same features.

use crate::glossary;
use crate::meaning::Descriptions;
use crate::term::Terms;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use wavesmith_isa::catalog::{self, Entry, Feature, Modifier};
use wavesmith_isa::{Features, Processor, Target, TargetOption};

/// Numbers of groups, in rising order.
pub(crate) type Groups = Vec<usize>;

pub struct Scope {
    /// The first target of each group, which stands for the rest.
    pub(crate) groups: Vec<Target>,
    /// Each target, with its group.
    pub(crate) members: Vec<(Target, usize)>,
    /// The target that the user named, and its group.
    pub(crate) chosen: Option<(Target, usize)>,
    pub(crate) features: Vec<Feature>,
    /// The patterns of the instructions that belong to a feature by their kind.
    pub(crate) feature_members: Vec<(Feature, &'static str)>,
    descriptions: OnceCell<Descriptions>,
    terms: OnceCell<Terms>,
    /// Trying modifiers on the assembler is slow, so it is done once for a group and a shape.
    tried: RefCell<HashMap<(usize, u64), Vec<Modifier>>>,
}

/// The options in which a target differs from its processor, as in `:real-true16+`.
fn options(target: &Target) -> String {
    let usual = Target::new(target.processor());
    let mut text = String::new();
    for option in TargetOption::ALL {
        let is_on = target.has(option.feature());
        // The wave size that is on says that the other is off.
        let is_implied = !is_on && matches!(option, TargetOption::Wave32 | TargetOption::Wave64);
        if is_on != usual.has(option.feature()) && !is_implied {
            text += &format!(":{}{}", option.name(), if is_on { '+' } else { '-' });
        }
    }
    text
}

/// As `--target` takes it.
pub(crate) fn id(target: &Target) -> String {
    target.processor().name.to_string() + &options(target)
}

/// The target with the other wave size, and with register halves the other way, where it has the
/// choice; each with the option that does it.
pub(crate) fn alternatives(target: &Target) -> Vec<(String, Target)> {
    let real = (target.alternatives())
        .filter(|(it, other)| it.option != TargetOption::Wave64 || other.has_real_wave_size());
    real.map(|(it, other)| (it.to_string(), other)).collect()
}

impl Scope {
    /// Every processor with its usual options. With `chosen`, answers show only what that has.
    pub fn new(chosen: Option<Target>, legacy: bool) -> Scope {
        let mut scope = Scope::empty();
        let mut add = |mut target: Target| {
            target.set_legacy(legacy);
            (target, scope.add(target))
        };
        for processor in Processor::all().iter().filter(|it| it.machine != 0) {
            add(Target::new(processor));
        }
        scope.chosen = chosen.map(add);
        scope
    }

    /// Every processor, with each wave size and each setting of register halves that it has.
    pub fn everything() -> Scope {
        let mut scope = Scope::new(None, false);
        let mut next = 0;
        while let Some(&(target, _)) = scope.members.get(next) {
            for (_, other) in alternatives(&target) {
                scope.add(other);
            }
            next += 1;
        }
        scope
    }

    /// The same question, with an option on wherever it can be. Groups keep their numbers.
    pub(crate) fn with_option(&self, option: Features) -> Scope {
        let adjust = |mut target: Target| {
            target.set_legacy(option == Features::LEGACY || target.has(Features::LEGACY));
            let mut options = TargetOption::ALL.into_iter();
            if let Some(it) = options.find(|it| it.feature() == option && !it.is_in_target_id()) {
                // A processor that lacks the option stays as it is.
                _ = target.set(it, true);
            }
            target
        };
        let mut scope = Scope::empty();
        scope.groups.extend(self.groups.iter().copied().map(adjust));
        scope.chosen = self.chosen.map(|(target, group)| (adjust(target), group));
        for &(target, group) in &self.members {
            scope.add_member(adjust(target), group);
        }
        scope
    }

    fn empty() -> Scope {
        let features = catalog::features();
        let members = |&it: &Feature| Some((it, glossary::meaning("members", it.name)?));
        Scope {
            groups: Vec::new(),
            members: Vec::new(),
            chosen: None,
            feature_members: features
                .iter()
                .filter(|it| it.kind == "feature")
                .filter_map(members)
                .collect(),
            features,
            descriptions: OnceCell::new(),
            terms: OnceCell::new(),
            tried: RefCell::default(),
        }
    }

    pub(crate) fn descriptions(&self) -> &Descriptions {
        (self.descriptions).get_or_init(|| Descriptions::new(&self.features))
    }

    pub(crate) fn terms(&self) -> &Terms {
        (self.terms).get_or_init(|| Terms::new(&self.groups, &self.features))
    }

    /// Gives the target's group.
    pub(crate) fn add(&mut self, target: Target) -> usize {
        let agrees = |other: &Target| {
            let mut bits = self.features.iter().map(|it| it.bit);
            bits.all(|bit| other.has(bit) == target.has(bit))
        };
        let group = self.groups.iter().position(agrees).unwrap_or_else(|| {
            self.groups.push(target);
            self.groups.len() - 1
        });
        self.add_member(target, group);
        group
    }

    fn add_member(&mut self, target: Target, group: usize) {
        let name = target.processor().name;
        let mut own = self
            .members
            .iter()
            .filter(|it| it.0.processor().name == name);
        if own.all(|it| options(&it.0) != options(&target)) {
            self.members.push((target, group));
        }
    }

    /// The groups whose forms are shown.
    pub(crate) fn shown(&self) -> Groups {
        match self.chosen {
            Some((_, group)) => vec![group],
            None => self.having(&|_| true),
        }
    }

    pub(crate) fn having(&self, has: &dyn Fn(&Target) -> bool) -> Groups {
        Vec::from_iter((0..self.groups.len()).filter(|&group| has(&self.groups[group])))
    }

    pub(crate) fn is_shown(&self, groups: &Groups) -> bool {
        self.chosen
            .map_or(!groups.is_empty(), |it| groups.contains(&it.1))
    }

    /// As `Entry::modifiers`, for an entry of this group.
    pub(crate) fn modifiers(&self, group: usize, entry: &Entry) -> Vec<Modifier> {
        let mut tried = self.tried.borrow_mut();
        let known = tried.entry((group, entry.shape()));
        known.or_insert_with(|| entry.modifiers(None)).clone()
    }

    /// Each target of these groups.
    pub(crate) fn ids(&self, groups: &Groups) -> Vec<String> {
        let members = self.members.iter().filter(|it| groups.contains(&it.1));
        members.map(|it| id(&it.0)).collect()
    }

    /// The targets of these groups in few words, with options only where they make the difference.
    pub(crate) fn summary(&self, groups: &Groups) -> String {
        let members = self.members.iter().filter(|it| groups.contains(&it.1));
        let members = Vec::from_iter(members.map(|it| (it.0.processor().name, options(&it.0))));
        let mut by_options: Vec<(&str, Vec<&str>)> = Vec::new();
        for (name, options) in &members {
            let is_simpler =
                |it: &(&str, String)| it.0 == *name && it.1 != *options && options.contains(&it.1);
            match by_options.iter_mut().find(|it| it.0 == options) {
                _ if members.iter().any(is_simpler) => {}
                Some((_, names)) => names.push(name),
                None => by_options.push((options, vec![name])),
            }
        }
        let part = |(options, names): &(&str, Vec<&str>)| {
            // That leaves out generic processors, which have what their members share.
            match catalog::availability(&|target| names.contains(&target.processor().name)) {
                None => names.join(", ") + options,
                Some(availability) if options.is_empty() || names.len() == 1 => {
                    availability + options
                }
                Some(availability) => format!("{availability} with {options}"),
            }
        };
        Vec::from_iter(by_options.iter().map(part)).join("; ")
    }
}

/// Notes that a group has `item`, beside the others that have an equal one.
pub(crate) fn merge<T: PartialEq>(merged: &mut Vec<(T, Groups)>, item: T, group: usize) {
    match merged.iter_mut().find(|known| known.0 == item) {
        Some((_, groups)) => include(groups, group),
        None => merged.push((item, vec![group])),
    }
}

pub(crate) fn include(groups: &mut Groups, group: usize) {
    if let Err(at) = groups.binary_search(&group) {
        groups.insert(at, group);
    }
}

//! From what the user wrote to answers: names, patterns and near misses.

use crate::form::add;
use crate::scope::{Groups, Scope, id};
use crate::subject::Subject;
use crate::{Answer, LookupError, glossary};
use wavesmith_isa::Processor;
use wavesmith_isa::catalog::{self, Mnemonic};

const MOST_SUGGESTIONS: usize = 6;
/// Those that pick among an instruction's forms. One that ends in another comes before it.
pub(crate) const SUFFIXES: [&str; 5] = ["_e64_dpp", "_e32", "_e64", "_dpp", "_sdwa"];

pub(crate) fn is_pattern(name: &str) -> bool {
    name.contains(['*', '?', '['])
}

/// Whether a name fits a pattern with `*`, `?` and sets such as `[iu]` or `[0-3]`.
pub(crate) fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.as_bytes(), name.as_bytes());
    // Only the last `*` ever needs to take more, which keeps this from blowing up.
    let (mut at, mut next, mut retry) = (0, 0, None);
    while next < name.len() {
        let rest = &pattern[at..];
        let set_end = rest.iter().position(|&it| it == b']');
        let length = match (rest.first(), set_end) {
            (Some(b'*'), _) => {
                at += 1;
                retry = Some((at, next + 1));
                continue;
            }
            (Some(b'['), Some(end)) => is_in_set(&rest[1..end], name[next]).then_some(end + 1),
            (Some(&wanted), _) => (wanted == b'?' || wanted == name[next]).then_some(1),
            (None, _) => None,
        };
        match (length, retry) {
            (Some(length), _) => (at, next) = (at + length, next + 1),
            (None, Some(again)) => ((at, next), retry) = (again, Some((again.0, again.1 + 1))),
            (None, None) => return false,
        }
    }
    pattern[at..].iter().all(|&it| it == b'*')
}

fn is_in_set(set: &[u8], letter: u8) -> bool {
    match set {
        [b'!' | b'^', rest @ ..] => !is_in_set(rest, letter),
        _ => {
            set.contains(&letter)
                || set
                    .windows(3)
                    .any(|it| it[1] == b'-' && (it[0]..=it[2]).contains(&letter))
        }
    }
}

impl Scope {
    /// Answers for a name or a pattern, and for a statement's mnemonic. A pattern gives a list of
    /// instructions, or with `in_full` each of them.
    pub fn look_up(
        &self,
        written: &str,
        in_full: bool,
        give: &mut dyn FnMut(&Scope, Answer),
    ) -> Result<(), LookupError> {
        let mut name = written.trim().to_ascii_lowercase();
        if let Some((first, _)) = name.split_once(char::is_whitespace)
            && catalog::find(first).is_some()
        {
            name.truncate(first.len());
        }
        // Of a pasted `hwreg(HW_REG_MODE)` or `vmcnt(0)`, the last name says most.
        if name.contains(['(', ':']) && !is_pattern(&name) {
            let is_name = |it: &&str| it.starts_with(|first: char| first.is_ascii_alphabetic());
            let last = name.split(['(', ')', ':', ',', ' ']).rfind(is_name);
            name = last.map_or(name.clone(), String::from);
        }
        if is_pattern(&name) {
            return self.look_up_pattern(&name, in_full, give);
        }
        let (mut is_found, mut elsewhere) = (false, Groups::new());
        if let Some((mnemonic, suffix)) = catalog::find(&name) {
            let instruction = self.instruction(mnemonic, suffix, &self.aliases());
            elsewhere.clone_from(&instruction.heading.targets);
            is_found = self.is_shown(&elsewhere);
            if is_found {
                give(self, Answer::Instruction(instruction));
            }
        }
        for subject in self.subjects(&name) {
            let own = self.scope_for(&subject);
            let scope = own.as_ref().unwrap_or(self);
            let topic = scope.topic(&subject, &name);
            if scope.is_shown(&topic.targets) {
                is_found = true;
                give(scope, Answer::Topic(topic));
            } else if elsewhere.is_empty() {
                elsewhere = topic.targets;
            }
        }
        match is_found {
            true => Ok(()),
            false => Err(self.not_found(&name, &elsewhere)),
        }
    }

    /// Lists the forms that use a class, a modifier or a feature.
    pub fn uses(
        &self,
        written: &str,
        give: &mut dyn FnMut(&Scope, Answer),
    ) -> Result<(), LookupError> {
        let (name, mut is_known) = (written.to_ascii_lowercase(), false);
        for subject in self.subjects(&name) {
            if !subject.has_users() {
                continue;
            }
            let own = self.scope_for(&subject);
            let scope = own.as_ref().unwrap_or(self);
            let uses = scope.users(&subject, &name);
            if !uses.users.is_empty() || !scope.topic(&subject, &name).targets.is_empty() {
                is_known = true;
                give(scope, Answer::Uses(uses));
            }
        }
        if is_known {
            return Ok(());
        }
        let help = match catalog::find(&name) {
            Some(_) => Some(format!("it is an instruction: run `wavesmith isa {name}`")),
            None if self.subjects(&name).iter().any(|it| !it.has_users()) => {
                Some(format!("no instruction has it: run `wavesmith isa {name}`"))
            }
            None => suggestions(&name, &self.topic_names()),
        };
        let message = format!(
            "`{}` is no operand class, modifier or feature",
            name.escape_debug()
        );
        Err(LookupError {
            name: "unknown-name",
            message,
            help,
        })
    }

    /// What needs an option is seen only with the option on.
    pub(crate) fn scope_for(&self, subject: &Subject) -> Option<Scope> {
        match subject {
            Subject::Feature(feature) if feature.kind == "option" => {
                Some(self.with_option(feature.bit))
            }
            _ => None,
        }
    }

    fn look_up_pattern(
        &self,
        pattern: &str,
        in_full: bool,
        give: &mut dyn FnMut(&Scope, Answer),
    ) -> Result<(), LookupError> {
        let names = Mnemonic::all().filter(|it| matches(pattern, it.name()));
        let mut headings = Vec::from_iter(names.map(|name| self.heading(name, "")));
        // Only now do suffixes count, or `v_*32` would find all that have an `_e32` form.
        if headings.is_empty() {
            for name in Mnemonic::all() {
                let fitting = SUFFIXES
                    .iter()
                    .rev()
                    .filter(|it| matches(pattern, &format!("{name}{it}")));
                let all = fitting
                    .map(|it| self.heading(name, it))
                    .filter(|it| !it.targets.is_empty());
                headings.extend(all.min_by_key(|it| !self.is_shown(&it.targets)));
            }
        }
        let exists = |group: &usize| headings.iter().any(|it| it.targets.contains(group));
        let elsewhere = Vec::from_iter((0..self.groups.len()).filter(exists));
        headings.retain(|it| self.is_shown(&it.targets));
        if headings.len() > 1 && !in_full {
            give(self, Answer::Listing(headings));
        } else if !headings.is_empty() {
            let aliases = self.aliases();
            for heading in headings {
                give(
                    self,
                    Answer::Instruction(self.instruction(heading.name, heading.suffix, &aliases)),
                );
            }
        } else {
            let others = self.topic_names();
            let others = others
                .iter()
                .filter(|it| matches(pattern, &it.to_ascii_lowercase()));
            let found = others.filter(|name| self.look_up(name, in_full, give).is_ok());
            if found.count() == 0 {
                return Err(self.not_found(pattern, &elsewhere));
            }
        }
        Ok(())
    }

    /// The classes that forms have, and the modifiers, features, encodings and terms.
    pub(crate) fn topic_names(&self) -> Vec<String> {
        let mut names = Vec::from_iter(glossary::names("modifier").into_iter().map(String::from));
        let others = self
            .features
            .iter()
            .map(|it| it.name)
            .chain(glossary::names("encoding"));
        for name in others.chain(self.terms().all.iter().map(|it| &*it.0.name)) {
            add(&mut names, name.into());
        }
        let mut seen = Vec::new();
        for target in &self.groups {
            for entry in Mnemonic::all().flat_map(|name| catalog::forms(name, target)) {
                if let Err(at) = seen.binary_search(&entry.shape()) {
                    seen.insert(at, entry.shape());
                    for operand in entry.operands(None) {
                        add(&mut names, operand.class);
                    }
                }
            }
        }
        names
    }

    /// `elsewhere` has the name, though the chosen target lacks it.
    fn not_found(&self, name: &str, elsewhere: &Groups) -> LookupError {
        let shown = name.escape_debug();
        if let Some((target, group)) = self.chosen.filter(|_| !elsewhere.is_empty()) {
            let mut help = format!("it exists on {}", self.summary(elsewhere));
            let others = catalog::find(name).map_or(Vec::new(), |it| self.other_names(it.0));
            let renamed = others.iter().find(|it| it.1.contains(&group));
            help.extend(renamed.map(|it| format!("; here it is called `{}`", it.0)));
            let message = format!("{} does not have `{shown}`", id(&target));
            return LookupError {
                name: "not-on-target",
                message,
                help: Some(help),
            };
        }
        let (message, help) = match catalog::find(name) {
            _ if is_pattern(name) => (format!("no name matches `{shown}`"), None),
            Some((mnemonic, suffix)) if !suffix.is_empty() => (
                format!("`{mnemonic}` has no `{suffix}` form"),
                Some(format!(
                    "`wavesmith isa {mnemonic}` shows the forms that it has"
                )),
            ),
            Some(_) => (
                format!("`{shown}` is on no target with its usual options"),
                Some(
                    "try `--legacy`, or a target with options, such as gfx1201:real-true16+".into(),
                ),
            ),
            None if Processor::named(name).is_some() => (
                format!("`{shown}` is a GPU"),
                Some(format!(
                    "`wavesmith isa --target {name}` lists its instructions"
                )),
            ),
            None => {
                let is_shown = |&name: &Mnemonic| self.is_shown(&self.heading(name, "").targets);
                let mut known =
                    Vec::from_iter(Mnemonic::all().filter(is_shown).map(|it| it.to_string()));
                known.append(&mut self.topic_names());
                let message =
                    format!("`{shown}` is no instruction, and no other name in the reference");
                (message, suggestions(name, &known))
            }
        };
        LookupError {
            name: "unknown-name",
            message,
            help,
        }
    }
}

/// The names that `name` is a part of, or else the nearest spellings.
fn suggestions(name: &str, known: &[String]) -> Option<String> {
    let known = Vec::from_iter(known.iter().map(|it| it.to_ascii_lowercase()));
    let mut rest = Vec::from_iter(known.iter().map(String::as_str));
    let mut near = Vec::from_iter(
        rest.iter()
            .copied()
            .filter(|it| name.len() > 2 && it.contains(name)),
    );
    if near.len() > MOST_SUGGESTIONS {
        return Some(format!(
            "{} names contain it, such as `{}`: try '*{name}*'",
            near.len(),
            near[0]
        ));
    }
    let bare = SUFFIXES.iter().find_map(|it| name.strip_suffix(it));
    let wanted = if near.is_empty() { 3 } else { 0 };
    while near.len() < wanted
        && let Some(next) =
            wavesmith_text::nearest(bare.unwrap_or(name).as_bytes(), rest.iter().copied())
    {
        near.push(next);
        rest.retain(|it| *it != next);
    }
    let last = near.pop()?;
    Some(match near.is_empty() {
        true => format!("did you mean `{last}`?"),
        false => format!("did you mean `{}` or `{last}`?", near.join("`, `")),
    })
}

#[test]
fn patterns() {
    for (pattern, name, is_match) in [
        ("*", "", true),
        ("v_*_f32", "v_add_f32", true),
        ("v_*_f32", "v_cvt_f32_f16", false),
        ("*a*b", "aabab", true),
        ("v_add_?32", "v_add_f32", true),
        ("v_add_[iu]32", "v_add_f32", false),
        ("v_add_[!iu]32", "v_add_f32", true),
        ("x[2-4]", "x3", true),
        ("x[", "x[", true),
        (&"*a".repeat(40), &"a".repeat(39), false),
    ] {
        assert_eq!(matches(pattern, name), is_match, "{pattern} on {name}");
    }
}

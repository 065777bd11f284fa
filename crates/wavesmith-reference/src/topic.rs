//! The answers about a subject: what it is, and which forms use it.

use crate::form::{add, shown_name};
use crate::glossary;
use crate::meaning::{Note, settle};
use crate::scope::{Groups, Scope, include, merge};
use crate::subject::{Subject, Usage};
use crate::survey::{Survey, Surveyed};
use crate::term::Term;
use std::collections::HashSet;
use wavesmith_isa::catalog::Mnemonic;

#[derive(Default)]
pub struct Topic {
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    pub(crate) meaning: String,
    /// What a class takes, or how a modifier is written.
    pub(crate) values: Vec<(String, Groups)>,
    pub(crate) targets: Groups,
    /// The mnemonics that use it, unless it is nothing that an instruction has.
    pub(crate) instructions: Option<Vec<(Mnemonic, Groups)>>,
    /// What a term belongs to.
    pub(crate) owners: Vec<String>,
    pub(crate) facts: Vec<((&'static str, String), Groups)>,
    pub(crate) notes: Vec<(Note, Groups)>,
    /// The terms that belong to it.
    pub(crate) members: Vec<(Member, Groups)>,
}

#[derive(PartialEq)]
pub(crate) struct Member {
    pub kind: &'static str,
    pub name: String,
    /// Its number, bits or default, if it has any.
    pub fact: String,
    pub summary: String,
}

pub struct Uses {
    pub(crate) kind: &'static str,
    pub(crate) name: String,
    pub(crate) users: Vec<(User, Groups)>,
}

#[derive(PartialEq)]
pub(crate) struct User {
    pub mnemonic: Mnemonic,
    pub suffix: &'static str,
    pub encoding: &'static str,
    /// The names of all its operands, and of those through which it uses the subject.
    pub operands: Vec<&'static str>,
    pub matching: Vec<&'static str>,
}

impl Survey {
    /// Gives `visit` each form that uses the subject.
    fn scan(&self, subject: &Subject, visit: &mut dyn FnMut(&Surveyed, &Usage)) {
        let usages = Vec::from_iter(self.shapes.iter().map(|it| subject.usage(it)));
        for form in &self.forms {
            if let Some(usage) = usages[form.shape]
                .as_ref()
                .filter(|_| subject.is_in(form.group))
            {
                visit(form, usage);
            }
        }
    }
}

impl Scope {
    pub(crate) fn users(&self, subject: &Subject, name: &str) -> Uses {
        let survey = self.survey(std::slice::from_ref(subject), &self.shown());
        let mut users: Vec<(User, Groups)> = Vec::new();
        let mut own: Vec<(User, Groups)> = Vec::new();
        survey.scan(subject, &mut |&Surveyed {
                                       group,
                                       entry,
                                       shape,
                                   },
                                   usage| {
            if own
                .first()
                .is_some_and(|it| it.0.mnemonic != entry.written())
            {
                users.append(&mut own);
            }
            let user = User {
                mnemonic: entry.written(),
                suffix: entry.suffix(),
                encoding: entry.encoding(),
                operands: survey.shapes[shape]
                    .operands
                    .iter()
                    .map(shown_name)
                    .collect(),
                matching: usage.operands.clone(),
            };
            merge(&mut own, user, group);
        });
        users.append(&mut own);
        Uses {
            kind: subject.kind(),
            name: subject.term().map_or(name, |it| &it.name).into(),
            users,
        }
    }

    pub(crate) fn topic(&self, subject: &Subject, name: &str) -> Topic {
        let groups = self.having(&|_| subject.has_users());
        self.topic_from(
            &self.survey(std::slice::from_ref(subject), &groups),
            subject,
            name,
        )
    }

    /// The survey must have been made for this subject, among any others.
    pub(crate) fn topic_from(&self, survey: &Survey, subject: &Subject, name: &str) -> Topic {
        let (mut topic, shown) = (Topic::default(), self.shown());
        let (mut instructions, mut seen) = (Vec::<(Mnemonic, Groups)>::new(), HashSet::new());
        survey.scan(subject, &mut |&Surveyed {
                                       group,
                                       entry,
                                       shape,
                                   },
                                   usage| {
            include(&mut topic.targets, group);
            if shown.binary_search(&group).is_err() {
                return;
            }
            match instructions.last_mut().filter(|it| it.0 == entry.written()) {
                Some((_, groups)) => include(groups, group),
                None => instructions.push((entry.written(), vec![group])),
            }
            if !usage.values.is_empty() && seen.insert((group, shape)) {
                for value in &usage.values {
                    merge(&mut topic.values, value.clone(), group);
                }
            }
        });
        topic.instructions = subject.has_users().then_some(instructions);
        if let Subject::Feature(feature) = subject {
            topic.targets = self.having(&|target| target.has(feature.bit));
        } else if !subject.has_users() || subject.is_counter() {
            topic.targets = Vec::from_iter((0..self.groups.len()).filter(|&it| subject.is_in(it)));
        }
        self.describe(subject, name, topic)
    }

    /// Adds what needs no survey to a topic that has its targets.
    pub(crate) fn describe(&self, subject: &Subject, name: &str, mut topic: Topic) -> Topic {
        topic.kind = subject.kind();
        topic.name = subject.term().map_or(name, |it| &it.name).into();
        let meaning = match subject {
            Subject::Class {
                class,
                bits: Some(bits),
                ..
            } => glossary::meaning("class", class).map(|it| format!("{it}; {bits} bits")),
            Subject::Class { .. } => glossary::class_meaning(name),
            Subject::Modifier(_) | Subject::Encoding(_) => {
                glossary::meaning(topic.kind, name).map(String::from)
            }
            Subject::Feature(feature) => Some(feature.meaning.into()),
            Subject::Term(variants) => self.describe_term(variants, &mut topic),
        };
        topic.meaning = meaning.unwrap_or_default();
        let (terms, shown) = (self.terms(), self.shown());
        // A field may have the name of a modifier, but nothing belongs to it.
        let is_member =
            |it: &&(Term, _)| topic.kind != "field" && it.0.owners.contains(&topic.name);
        for (term, groups) in terms.all.iter().filter(is_member) {
            let (kind, summary) = (term.kind, terms.summary(term));
            let fact = term
                .facts
                .first()
                .map_or(String::new(), |it| format!("{} {}", it.0, it.1));
            for &group in groups
                .iter()
                .filter(|it| topic.targets.contains(it) && shown.contains(it))
            {
                let (name, fact, summary) = (term.name.clone(), fact.clone(), summary.clone());
                merge(
                    &mut topic.members,
                    Member {
                        kind,
                        name,
                        fact,
                        summary,
                    },
                    group,
                );
            }
        }
        topic
    }

    /// Gives its summary.
    fn describe_term(&self, variants: &[(Term, Groups)], topic: &mut Topic) -> Option<String> {
        let summary = self
            .terms()
            .summary(self.foremost(variants).unwrap_or(&variants[0].0));
        topic.notes = self.term_notes(&topic.name, &topic.targets);
        for (term, groups) in variants {
            let own = self.terms().summary(term);
            for &group in groups.iter().filter(|it| topic.targets.contains(it)) {
                if own != summary {
                    let (kind, text) = ("differs", own.clone());
                    merge(&mut topic.notes, Note { kind, text }, group);
                }
                for fact in &term.facts {
                    merge(&mut topic.facts, fact.clone(), group);
                }
            }
            if self.is_shown(groups) {
                term.owners
                    .iter()
                    .for_each(|it| add(&mut topic.owners, it.clone()));
            }
        }
        settle(&mut topic.notes, &topic.targets);
        topic.facts.retain(|it| self.is_shown(&it.1));
        topic.facts.sort_by_key(|it| it.0.0);
        Some(summary)
    }
}

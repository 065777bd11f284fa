//! Findings as diagnostics in the source that an object was assembled from.

use wavesmith_asm::{Assembled, Diagnostic, Includes, Label, Level, Position, Statement, StepKind};
use wavesmith_object::Object;

use crate::{Finding, Options, Site};

pub const ALLOW: &str = "wavesmith: allow(";

/// A source, and all that it takes to assemble it again.
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
    pub options: &'a wavesmith_asm::Options,
    pub includes: &'a mut dyn Includes,
}

#[derive(Clone, Debug)]
pub struct Located {
    pub finding: Finding,
    pub diagnostic: Diagnostic,
}

/// Statements that have bytes, in the order of their places.
pub(crate) struct Statements(pub Vec<Statement>);

/// The names that a comment allows, on the statement's line or on one that led to it.
fn allowed(statement: &Statement) -> impl Iterator<Item = &str> {
    let lines = statement.chain.iter().map(|step| &step.position);
    let lines = lines.chain([&statement.position]).map(|it| &it.source_line);
    // Few lines have one, and `contains` is much the quicker search.
    let lines = lines.filter(|it| it.contains(ALLOW));
    let lists = lines.filter_map(|it| it.split_once(ALLOW)?.1.split_once(')'));
    lists.flat_map(|(names, _)| names.split(',')).map(str::trim)
}

impl Statements {
    pub fn new(mut statements: Vec<Statement>) -> Statements {
        statements.retain(|it| it.size != 0);
        statements.sort_by_key(|it| (it.section, it.offset));
        Statements(statements)
    }

    /// The index of the statement whose bytes hold `site`, or of the nearest before it.
    pub fn index_of(&self, site: Site) -> Option<usize> {
        let after = self
            .0
            .partition_point(|it| (it.section, it.offset) <= (site.section, site.offset));
        after
            .checked_sub(1)
            .filter(|&it| self.0[it].section == site.section)
    }

    fn at(&self, site: Site) -> Option<&Statement> {
        Some(&self.0[self.index_of(site)?])
    }

    pub fn allows(&self, name: &str, site: Site) -> bool {
        self.at(site)
            .is_some_and(|it| allowed(it).any(|it| it == name))
    }

    pub fn check(&self, object: &Object, options: &Options) -> Vec<Finding> {
        crate::check_where(object, options, &|name, site| self.allows(name, site)).findings
    }

    pub fn locate(&self, finding: Finding, file: &str) -> Located {
        let statement = self.at(finding.place.site);
        let mut labels = Vec::new();
        if let Some((cause, first)) = finding
            .cause
            .as_ref()
            .and_then(|it| Some((it, self.at(it.place.site)?)))
        {
            labels.push(Label {
                position: first.position.clone(),
                text: cause.message.clone(),
            });
            labels.extend(first.chain.iter().map(|step| {
                let text = match &step.kind {
                    StepKind::Macro(name) => format!("that is in the macro `{name}`, called here"),
                    StepKind::Repeat => "that is in the block repeated here".into(),
                    StepKind::Include => "that is in the file included here".into(),
                };
                Label {
                    position: step.position.clone(),
                    text,
                }
            }));
        }
        let start = || Position {
            file: file.into(),
            line: 1,
            column: 1,
            ..Position::default()
        };
        let is_expanded = |it: &&Statement| {
            it.is_instruction && !it.position.source_line.contains(it.text.trim())
        };
        let diagnostic = Diagnostic {
            name: finding.name,
            level: if finding.is_fault() {
                Level::Error
            } else {
                Level::Warning
            },
            trap: false,
            message: finding.message.clone(),
            position: statement.map_or_else(start, |it| it.position.clone()),
            labels,
            help: finding.help.clone(),
            fix: None,
            expanded: statement
                .filter(is_expanded)
                .map(|it| it.text.trim().into()),
            chain: statement.map(|it| it.chain.clone()).unwrap_or_default(),
        };
        Located {
            finding,
            diagnostic,
        }
    }
}

impl Source<'_> {
    /// Assembles `text` in place of the source, keeping track of its statements.
    pub(crate) fn trace(&mut self, text: &[u8]) -> Assembled {
        let mut options = self.options.clone();
        options.source_map = true;
        options.text = wavesmith_asm::TextOutput::None;
        // The source has kept to this limit once; the statements add to what it counts.
        options.limits.entries = options.limits.entries.saturating_mul(4);
        wavesmith_asm::assemble(self.name, text, &options, self.includes)
    }

    /// `object` is what the source assembled to.
    pub fn check(&mut self, object: &Object, options: &Options) -> Vec<Located> {
        // Statements are slow to keep, and clean code needs none.
        let mut findings = crate::check(object, options).findings;
        if findings.is_empty() {
            return Vec::new();
        }
        let statements = Statements::new(self.trace(self.text).source_map.statements().collect());
        if statements.0.iter().any(|it| allowed(it).next().is_some()) {
            findings = statements.check(object, options);
        }
        findings
            .into_iter()
            .map(|it| statements.locate(it, self.name))
            .collect()
    }
}

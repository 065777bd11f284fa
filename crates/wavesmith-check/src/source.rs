//! Findings as diagnostics in the source that an object was assembled from.

use wavesmith_asm::{
    Assembled, Diagnostic, Includes, Label, Level, Position, SourceMap, Statement, StepKind,
};
use wavesmith_object::Object;
use wavesmith_program::Program;

use crate::{Basis, Finding, Options, Report};

pub const ALLOW: &str = "wavesmith: allow(";

/// A source, and all that it takes to assemble it.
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

/// Checks what the file called `file` assembled to.
pub fn check(object: &Object, map: &SourceMap, file: &str, options: &Options) -> Report<Located> {
    let program = Program::new(object, Some(map));
    crate::check_program(&program, options).map(|it| locate(it, &program, file))
}

impl Source<'_> {
    /// Assembles `text` in place of the source, with a source map.
    pub fn assemble(&mut self, text: &[u8]) -> Assembled {
        let mut options = self.options.clone();
        if !std::mem::replace(&mut options.source_map, true) {
            // The map counts against this limit, and must not refuse what assembles without it.
            options.limits.entries = options.limits.entries.saturating_mul(4);
        }
        wavesmith_asm::assemble(self.name, text, &options, self.includes)
    }

    /// What the source assembles to, and the findings in that.
    pub fn check(&mut self, options: &Options) -> (Assembled, Report<Located>) {
        let assembled = self.assemble(self.text);
        let check = |object| check(object, &assembled.source_map, self.name, options);
        let findings = assembled.object.as_ref().map(check).unwrap_or_default();
        (assembled, findings)
    }

    /// Warns of kernels that cannot be loaded or launched. `object` is what the source assembled
    /// to. Builds seldom have such a kernel, so only then is it assembled again for a source map.
    pub fn launch_warnings(&mut self, object: &Object, options: &Options) -> Vec<Located> {
        let report = crate::check_launch(&Program::new(object, None), options);
        if !report.findings.iter().any(Finding::is_fault) {
            return Vec::new();
        }
        let map = self.assemble(self.text).source_map;
        let program = Program::new(object, Some(&map));
        let warn = |mut finding: Finding| {
            finding.basis = Basis::Advice;
            locate(finding, &program, self.name)
        };
        crate::check_launch(&program, options).map(warn).findings
    }
}

/// Whether any comment could allow a finding. Few sources have one, and then no line is looked at.
pub(crate) fn has_allowances(map: &SourceMap) -> bool {
    map.files()
        .any(|(_, text)| memchr::memmem::find(text, ALLOW.as_bytes()).is_some())
}

/// The names that a comment allows, on the statement's line or on one that led to it.
pub fn allowances(statement: &Statement) -> impl Iterator<Item = &str> {
    let lines = statement.chain.iter().map(|step| &step.position);
    let lines = lines.chain([&statement.position]).map(|it| &it.source_line);
    let lists = lines.filter_map(|it| it.split_once(ALLOW)?.1.split_once(')'));
    lists.flat_map(|(names, _)| names.split(',')).map(str::trim)
}

pub fn locate(finding: Finding, program: &Program, file: &str) -> Located {
    let mut labels = Vec::new();
    if let Some(cause) = &finding.cause
        && let Some(first) = program.statement_at(cause.place.site)
    {
        let text = match cause
            .place
            .instruction
            .as_ref()
            .filter(|_| !first.is_instruction)
        {
            Some(instruction) => format!("`{instruction}`: {}", cause.describe()),
            None => cause.describe(),
        };
        labels.push(Label {
            position: first.position,
            text,
        });
        labels.extend(first.chain.into_iter().map(|step| Label {
            position: step.position,
            text: match step.kind {
                StepKind::Macro(name) => format!("that is in the macro `{name}`, called here"),
                StepKind::Repeat => "that is in the block repeated here".into(),
                StepKind::Include => "that is in the file included here".into(),
            },
        }));
    }
    let mut diagnostic = Diagnostic {
        name: finding.name,
        level: if finding.is_fault() {
            Level::Error
        } else {
            Level::Warning
        },
        trap: false,
        message: finding.message.clone(),
        position: Position {
            file: file.into(),
            line: 1,
            column: 1,
            ..Position::default()
        },
        labels,
        help: finding.help.clone(),
        fix: None,
        expanded: None,
        chain: Vec::new(),
    };
    if let Some(statement) = program.statement_at(finding.place.site) {
        let text = statement.text.trim();
        diagnostic.expanded = match statement.is_instruction {
            true => (!statement.position.source_line.contains(text)).then(|| text.into()),
            // An instruction that is written as a number says nothing to a reader.
            false => finding.place.instruction.clone().filter(|it| it != text),
        };
        (diagnostic.position, diagnostic.chain) = (statement.position, statement.chain);
    }
    Located {
        finding,
        diagnostic,
    }
}

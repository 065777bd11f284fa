//! What `check` finds, in source and in code objects.

use std::collections::HashMap;

use serde_json::{Value, json};
use wavesmith_asm::Level;
use wavesmith_check::source::Located;
use wavesmith_check::{Finding, Place, Report};
use wavesmith_object::Object;

use super::{Format, Reporter, json, printable};
use crate::failure::Failure;

/// A report in text has no more lines than this, unless all of it is asked for.
const MOST_LINES: usize = 200;
const CLOSING_LINES: usize = 3;

/// Where a code object came from.
pub struct Origin<'a> {
    pub file: &'a str,
    pub bundle: Option<usize>,
    pub object: &'a Object<'a>,
}

impl Origin<'_> {
    /// In a relocatable object, the offset in its section.
    fn address(&self, place: &Place) -> u64 {
        let section = self.object.sections.get(place.site.section.0 as usize);
        section
            .map_or(0, |it| it.address)
            .wrapping_add(place.site.offset)
    }

    fn line(&self, place: &Place) -> String {
        let section = self.object.sections.get(place.site.section.0 as usize);
        let data = || {
            format!(
                "(in {})",
                section.map_or(&[][..], |it| &it.name).escape_ascii()
            )
        };
        format!(
            "{:#x}  {}",
            self.address(place),
            place.instruction.clone().unwrap_or_else(data)
        )
    }
}

/// The fields are promised stable: add to them, never change one.
fn with_fields(mut fields: Value, finding: &Finding, origin: Option<&Origin>) -> String {
    let address = |place| origin.map(|it| it.address(place));
    fields["kernel"] = json!(finding.routine);
    fields["instruction"] = json!(finding.place.instruction);
    fields["address"] = json!(address(&finding.place));
    fields["cause"] = json!(finding.cause.as_ref().map(|cause| json!({
        "message": cause.message,
        "instruction": cause.place.instruction,
        "address": address(&cause.place),
        "distance": cause.distance,
    })));
    fields["cure"] = json!(finding.cure.as_ref().map(|cure| &cure.instructions));
    fields["target"] = json!(origin.map(|it| it.object.target.to_string()));
    fields["bundle"] = json!(origin.and_then(|it| it.bundle));
    format!("{fields}\n")
}

/// Findings of one kind that have one cause, or that stand on one line of source.
struct Group {
    name: &'static str,
    rank: u8,
    /// The first of them, rendered.
    text: String,
    count: usize,
}

/// Gathers the findings of a run, and writes them worst first.
pub struct Findings {
    reporter: Reporter,
    shows_all: bool,
    json: String,
    groups: Vec<Group>,
    /// By a name, and a place that is spelt as text.
    indices: HashMap<(&'static str, u8, String), usize>,
    errors: usize,
    llvm_only: usize,
}

impl Findings {
    pub fn new(reporter: &Reporter, shows_all: bool) -> Findings {
        Findings {
            reporter: *reporter,
            shows_all: shows_all || !reporter.groups_repeats,
            json: String::new(),
            groups: Vec::new(),
            indices: HashMap::new(),
            errors: 0,
            llvm_only: 0,
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors != 0
    }

    pub fn add_source(&mut self, report: &Report<Located>) {
        self.llvm_only += report.llvm_only;
        for Located {
            finding,
            diagnostic,
        } in &report.findings
        {
            let has_own_cause = finding.cure.is_some() && !diagnostic.labels.is_empty();
            let cause = if has_own_cause {
                &diagnostic.labels[0].position
            } else {
                &diagnostic.position
            };
            let message = if has_own_cause { "" } else { &finding.message };
            let place = || format!("{}:{} {message}", cause.file, cause.line);
            self.add(finding, place, |reporter, out| match reporter.format {
                Format::Text => reporter.renderer().diagnostic(diagnostic, out),
                Format::Json => {
                    *out += &with_fields(json::diagnostic_fields(diagnostic), finding, None)
                }
            });
        }
    }

    pub fn add_object(&mut self, report: &Report, origin: &Origin) {
        self.llvm_only += report.llvm_only;
        for finding in &report.findings {
            let cause = finding.cause.as_ref().filter(|_| finding.cure.is_some());
            let place = || match cause {
                Some(cause) => format!(
                    "{:?} {} {:?}",
                    origin.bundle, origin.object.target, cause.place.site
                ),
                None => format!(
                    "{:?} {} {} {}",
                    origin.bundle, origin.object.target, finding.routine, finding.message
                ),
            };
            self.add(finding, place, |reporter, out| {
                reporter.object_finding(finding, origin, out)
            });
        }
    }

    fn add(
        &mut self,
        finding: &Finding,
        place: impl Fn() -> String,
        render: impl Fn(&Reporter, &mut String),
    ) {
        self.errors += usize::from(finding.is_fault());
        if self.reporter.quiet && !finding.is_fault() {
            return;
        } else if self.reporter.format == Format::Json {
            return render(&self.reporter, &mut self.json);
        }
        let (name, rank, next) = (finding.name, finding.rank(), self.groups.len());
        let index = if self.shows_all {
            next
        } else {
            *self.indices.entry((name, rank, place())).or_insert(next)
        };
        if index == next {
            let mut text = String::new();
            render(&self.reporter, &mut text);
            self.groups.push(Group {
                name,
                rank,
                text,
                count: 0,
            });
        }
        self.groups[index].count += 1;
    }

    /// The JSON so far. That needs no order, so a large library's need not be held back.
    pub fn take_json(&mut self) -> String {
        std::mem::take(&mut self.json)
    }

    /// Appends the report. What `out` has already counts towards its length.
    pub fn finish(mut self, out: &mut String) {
        *out += &self.json;
        if self.reporter.format == Format::Json {
            return;
        }
        let renderer = self.reporter.renderer();
        self.groups.sort_by_key(|it| it.rank);
        for group in self.groups.iter_mut().filter(|it| it.count > 1) {
            renderer.note(
                &format!("{} more have the same cause", group.count - 1),
                &mut group.text,
            );
        }
        let is_shown =
            self.choose((MOST_LINES - CLOSING_LINES).saturating_sub(out.lines().count()));
        let shown = self.groups.iter().zip(&is_shown).filter(|it| *it.1);
        out.extend(shown.clone().map(|it| &*it.0.text));
        self.count(out);
        let total: usize = self.groups.iter().map(|it| it.count).sum();
        if let hidden @ 1.. = total - shown.count() {
            *out += &format!(
                "{hidden} of these {} not shown; `wavesmith check --all` shows each\n",
                if hidden == 1 { "is" } else { "are" }
            );
        }
        if self.llvm_only != 0 && !self.reporter.quiet {
            let places = counted(self.llvm_only, "place");
            *out += &format!(
                "left out: {places} with a hazard that only LLVM guards; `--strict` reports those\n"
            );
        }
    }

    /// Which groups to show in so many lines: the first of each kind, then the second, and so on.
    fn choose(&self, mut room: usize) -> Vec<bool> {
        let mut turns = HashMap::<_, usize>::new();
        let mut order = Vec::from_iter(self.groups.iter().enumerate().map(|(index, group)| {
            let turn = turns
                .entry((group.name, group.rank))
                .and_modify(|it| *it += 1)
                .or_default();
            (group.is_advice(), *turn, index)
        }));
        order.sort_unstable();
        let mut is_shown = vec![self.shows_all; order.len()];
        for (number, (.., index)) in order.into_iter().enumerate() {
            match room.checked_sub(self.groups[index].text.lines().count()) {
                // The worst is shown however long it is.
                left if left.is_some() || number == 0 => {
                    (room, is_shown[index]) = (left.unwrap_or(0), true)
                }
                _ => break,
            }
        }
        is_shown
    }

    /// Appends how many findings there are of each kind.
    fn count(&self, out: &mut String) {
        let mut kinds = Vec::<(&str, usize)>::new();
        for group in &self.groups {
            match kinds.iter_mut().find(|it| it.0 == group.name) {
                Some(kind) => kind.1 += group.count,
                None => kinds.push((group.name, group.count)),
            }
        }
        let warnings = kinds.iter().map(|it| it.1).sum::<usize>() - self.errors;
        let levels = [(self.errors, "error"), (warnings, "warning")]
            .into_iter()
            .filter(|it| it.0 != 0);
        let levels = Vec::from_iter(levels.map(|it| counted(it.0, it.1))).join(" and ");
        if !kinds.is_empty() {
            let kinds = Vec::from_iter(kinds.iter().map(|(name, count)| format!("{count} {name}")));
            *out += &format!("{levels}: {}\n", kinds.join(", "));
        }
    }
}

impl Group {
    fn is_advice(&self) -> bool {
        self.rank == Finding::ADVICE_RANK
    }
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

impl Reporter {
    fn object_finding(&self, finding: &Finding, origin: &Origin, out: &mut String) {
        let level = if finding.is_fault() {
            Level::Error
        } else {
            Level::Warning
        };
        let failure = Failure {
            help: finding.help.clone(),
            ..Failure::new(finding.name, &finding.message)
        };
        if self.format == Format::Json {
            let mut fields = json::failure_fields(level, &failure);
            fields["file"] = json!(origin.file);
            return *out += &with_fields(fields, finding, Some(origin));
        }
        let bundle = origin
            .bundle
            .map(|number| format!(", bundle {number}"))
            .unwrap_or_default();
        let place = format!(
            "{}{bundle}, {}, {}",
            origin.file, origin.object.target, finding.routine
        );
        let cause = finding
            .cause
            .iter()
            .map(|it| format!("{}    <- {}", origin.line(&it.place), it.describe()));
        let lines = Vec::from_iter(
            cause
                .chain([origin.line(&finding.place)])
                .map(|it| printable(&it)),
        );
        self.renderer()
            .with_lines(&place, level, &failure, &lines, out);
    }
}

//! What `check` finds, in source and in code objects.

use serde_json::{Value, json};
use wavesmith_asm::Level;
use wavesmith_check::source::Located;
use wavesmith_check::{Finding, Place};
use wavesmith_object::Object;

use super::{Format, Reporter, json, printable};
use crate::failure::Failure;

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
        format!(
            "{:#x}  {}",
            self.address(place),
            place.instruction.as_deref().unwrap_or("(the descriptor)")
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
    })));
    fields["cure"] = json!(finding.cure.as_ref().map(|cure| &cure.instructions));
    fields["target"] = json!(origin.map(|it| it.object.target.to_string()));
    fields["bundle"] = json!(origin.and_then(|it| it.bundle));
    format!("{fields}\n")
}

impl Reporter {
    pub fn findings(&self, findings: &[Located], out: &mut String) {
        match self.format {
            _ if findings.is_empty() => {}
            // Findings on different lines need different cures, even if their words are the same.
            Format::Text => self.render(findings.iter().map(|it| &it.diagnostic), false, out),
            Format::Json => {
                out.extend(findings.iter().map(|it| {
                    with_fields(json::diagnostic_fields(&it.diagnostic), &it.finding, None)
                }))
            }
        }
    }

    pub fn object_finding(&self, finding: &Finding, origin: &Origin, out: &mut String) {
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
            .map(|it| format!("{}    <- {}", origin.line(&it.place), it.message));
        let lines = Vec::from_iter(
            cause
                .chain([origin.line(&finding.place)])
                .map(|it| printable(&it)),
        );
        self.renderer()
            .with_lines(&place, level, &failure, &lines, out);
    }
}

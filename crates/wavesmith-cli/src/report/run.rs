//! What `run` finds, counts and compares. The JSON fields are promised stable.

use serde_json::{Value, json};
use wavesmith::pipeline::array::{Difference, Mismatch};
use wavesmith::pipeline::{Executed, Ran, RunFinding, Spot};
use wavesmith_asm::Level;

use super::{Format, Reporter, json, printable};
use crate::failure::Failure;

pub(super) fn line(spot: &Spot) -> String {
    let place = match &spot.position {
        Some(position) => format!("{}:{}", position.file, position.line),
        None => format!("{:#x}", spot.address),
    };
    printable(&format!(
        "{place}  {}",
        spot.instruction.as_deref().unwrap_or("(no instruction)")
    ))
}

pub(super) fn spot_fields(spot: &Spot, file: &str) -> Value {
    json!({
        "file": spot.position.as_ref().map_or(file, |it| &it.file),
        "line": spot.position.as_ref().map(|it| it.line),
        "address": spot.address,
        "instruction": spot.instruction,
    })
}

impl Reporter {
    /// A line for people, which JSON leaves out.
    pub fn remark(&self, text: &str, out: &mut String) {
        if self.format == Format::Text {
            *out += &(printable(text) + "\n");
        }
    }

    pub fn run(&self, ran: &Ran, file: &str, out: &mut String) {
        let has_conflicts = ran.profile.iter().any(|it| it.conflicts.is_some());
        if has_conflicts {
            self.remark(&format!("{:>12}{:>12}", "count", "conflicts"), out);
        }
        for Executed {
            spot,
            count,
            conflicts,
        } in &ran.profile
        {
            *out += &match (self.format, conflicts) {
                (Format::Text, Some(cycles)) => {
                    format!("{count:>12}{cycles:>12}  {}\n", line(spot))
                }
                (Format::Text, None) if has_conflicts => {
                    format!("{count:>12}{:14}{}\n", "", line(spot))
                }
                (Format::Text, None) => format!("{count:>12}  {}\n", line(spot)),
                (Format::Json, _) => {
                    let mut fields = spot_fields(spot, file);
                    fields["count"] = json!(count);
                    fields["bank_conflicts"] = json!(conflicts);
                    format!("{fields}\n")
                }
            };
        }
        ran.findings
            .iter()
            .for_each(|it| self.run_finding(it, &ran.kernel, file, out));
        if ran.findings.is_empty() {
            self.remark(
                &format!(
                    "`{}` ran {} instructions, with no findings",
                    ran.kernel, ran.instructions
                ),
                out,
            );
        }
    }

    fn run_finding(&self, found: &RunFinding, kernel: &str, file: &str, out: &mut String) {
        let (finding, failure) = (
            &found.finding,
            Failure::new(found.finding.name, &found.finding.message),
        );
        let earlier = found.earlier.as_ref().zip(finding.earlier.as_ref());
        let mut fields = match (self.format, &found.diagnostic) {
            (Format::Text, Some(diagnostic)) => {
                return self.diagnostics(std::slice::from_ref(diagnostic), out);
            }
            (Format::Text, None) => {
                let earlier =
                    earlier.map(|(spot, it)| format!("{}    <- {}", line(spot), it.message));
                let lines = Vec::from_iter(earlier.into_iter().chain([line(&found.spot)]));
                return self.renderer().with_lines(
                    &format!("{file}, {kernel}"),
                    Level::Error,
                    &failure,
                    &lines,
                    out,
                );
            }
            (Format::Json, Some(diagnostic)) => json::diagnostic_fields(diagnostic),
            (Format::Json, None) => json::failure_fields(Level::Error, &failure),
        };
        if found.diagnostic.is_none() {
            fields["file"] = json!(file);
        }
        fields["kernel"] = json!(kernel);
        fields["instruction"] = json!(found.spot.instruction);
        fields["address"] = json!(found.spot.address);
        fields["cause"] = json!(earlier.map(|(spot, it)| json!({
            "message": it.message,
            "instruction": spot.instruction,
            "address": spot.address,
        })));
        fields["group"] = json!(finding.group);
        fields["wave"] = json!(finding.wave);
        fields["lane"] = json!(finding.lane);
        *out += &format!("{fields}\n");
    }

    pub fn mismatch(
        &self,
        failure: &Failure,
        argument: usize,
        mismatch: &Mismatch,
        out: &mut String,
    ) {
        if self.format == Format::Text {
            return self.failure(Level::Error, failure, out);
        }
        // The values are text, because JSON has no NaN.
        let difference = |it: &Difference| json!({ "index": it.index, "found": it.found, "expected": it.expected });
        let mut fields = json::failure_fields(Level::Error, failure);
        fields["argument"] = json!(argument);
        fields["differing"] = json!(mismatch.count);
        fields["elements"] = json!(mismatch.total);
        fields["first"] = difference(&mismatch.first);
        fields["worst"] = difference(&mismatch.worst);
        *out += &format!("{fields}\n");
    }
}

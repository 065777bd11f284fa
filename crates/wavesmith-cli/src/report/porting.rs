//! What keeps code from moving to another GPU, for `check` and `dis`.

use serde_json::json;
use wavesmith::pipeline::Code;
use wavesmith_asm::Level;
use wavesmith_isa::Target;

use super::place::{self, counted};
use super::{Format, Reporter, json, printable};
use crate::failure::Failure;

impl Reporter {
    /// Empty unless all the code is for other GPUs than `to`. It follows the error that says so, and
    /// leaves any fault of the file to that.
    pub fn porting(&self, code: Code, file: &str, to: Target, kernel: Option<&str>) -> String {
        let Ok(Some((from, obstacles))) = code.port(to, kernel) else {
            return String::new();
        };
        let mut out = String::new();
        for it in &obstacles {
            let failure = Failure {
                help: it.help.clone(),
                ..Failure::new(it.name, &it.message)
            };
            if self.format == Format::Json {
                let mut fields = json::failure_fields(Level::Error, &failure);
                fields["count"] = json!(it.count);
                fields["kernel"] = json!(it.routine);
                fields["first"] = json!(it.place.as_ref().map(place::as_json));
                out += &format!("{fields}\n");
                continue;
            }
            let (routine, first) = (
                place::routine(it.routine.as_bytes()),
                if it.count == 1 { "" } else { ", first" },
            );
            let line = match &it.place {
                Some(at) => {
                    let count = counted(it.count, "instruction");
                    format!(
                        "{count}{first} at {} in `{routine}`: {}",
                        place::long(at),
                        printable(&at.text)
                    )
                }
                None => format!("{}{first}: `{routine}`", counted(it.count, "kernel")),
            };
            self.renderer()
                .with_lines(file, Level::Error, &failure, &[line], &mut out);
        }
        let (from, to) = (from.processor().name, to.processor().name);
        let summary = match obstacles.len() as u64 {
            0 => format!("nothing was found that keeps the code for {from} from moving to {to}"),
            count => format!("{} between {from} and {to}", counted(count, "obstacle")),
        };
        self.remark(
            &format!("{summary}; once it has moved, check its waits and hazards again"),
            &mut out,
        );
        out
    }
}

//! `wavesmith info`.

use std::fmt::Write;

use serde_json::{Value, json};
use wavesmith::pipeline::Found;
use wavesmith_disasm::{Limit, Summary, demangle};
use wavesmith_object::{Object, OsAbi};

use super::binary::FileFlags;
use super::either::{FILE_HELP, SourceFlags, TARGET_HELP};
use crate::failure::Outcome;
use crate::files;
use crate::report::{Format, Reporter, printable};

const COLUMNS: [&str; 10] = [
    "code",
    "wave",
    "VGPRs",
    "AGPRs",
    "SGPRs",
    "LDS",
    "scratch",
    "arguments",
    "occupancy",
    "limit",
];

#[derive(clap::Args)]
#[command(mut_arg("path", |it| it.help(FILE_HELP)), mut_arg("target", |it| it.help(TARGET_HELP)))]
pub struct Flags {
    #[command(flatten)]
    file: FileFlags,
    /// List each kernel's arguments too; JSON always has them
    #[arg(long)]
    arguments: bool,
    /// Show symbols as they are, not demangled
    #[arg(long)]
    mangled: bool,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    reporter: Reporter,
}

pub fn run(flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    let file = flags.file.open(reporter)?;
    let loaded = flags.source.load(&file, flags.file.target, reporter)?;
    let Some(code) = loaded.code() else {
        return Ok(false);
    };
    // On a terminal the tables themselves show the progress.
    if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        file.end_progress();
    }
    let mut separator = "";
    code.info(|found, object, kernels| {
        files::print(&match flags.reporter.format {
            Format::Json => format!("{}\n", as_json(found, object, &kernels)),
            Format::Text => {
                String::from(std::mem::replace(&mut separator, "\n"))
                    + &flags.table(found, object, &kernels)
            }
        })
    })?;
    Ok(true)
}

fn as_json(found: &Found, object: &Object, kernels: &[Summary]) -> Value {
    let kernels = kernels.iter().map(
        |Summary {
             code_size,
             kernel,
             occupancy,
             ..
         }| {
            let arguments = kernel.arguments.iter().map(|it| {
                json!({
                    "name": it.name,
                    "type": it.type_name,
                    "offset": it.offset,
                    "size": it.size,
                    "kind": it.kind,
                    "address_space": it.address_space,
                })
            });
            json!({
                "name": kernel.name,
                "demangled_name": demangle(kernel.name.as_bytes()),
                "code_size": code_size,
                "wavefront_size": kernel.wavefront_size,
                "vgprs": kernel.vgprs,
                "agprs": kernel.agprs,
                "sgprs": kernel.sgprs,
                "vgpr_spills": kernel.vgpr_spills,
                "sgpr_spills": kernel.sgpr_spills,
                "lds_size": kernel.group_segment_size,
                "scratch_size": kernel.private_segment_size,
                "uses_dynamic_stack": kernel.uses_dynamic_stack,
                "max_workgroup_size": kernel.max_workgroup_size,
                "kernarg_size": kernel.kernarg_size,
                "arguments": Vec::from_iter(arguments),
                "occupancy": occupancy.waves,
                "max_occupancy": occupancy.most,
                "occupancy_limit": occupancy.limit.map(Limit::name),
            })
        },
    );
    json!({
        "bundle": found.entry.map(|it| it.0),
        "id": found.entry.map(|it| it.1.id),
        "target": object.target.to_string(),
        "code_object_version": (object.abi == OsAbi::Hsa).then_some(object.version),
        "linked": object.linked,
        "size": found.bytes.len(),
        "kernels": Vec::from_iter(kernels),
    })
}

fn cells(
    Summary {
        code_size,
        kernel,
        occupancy,
        ..
    }: &Summary,
) -> [String; COLUMNS.len()] {
    let explicit = kernel
        .arguments
        .iter()
        .filter(|it| !it.kind.starts_with("hidden_"));
    [
        code_size.to_string(),
        kernel.wavefront_size.to_string(),
        kernel.vgprs.to_string(),
        kernel.agprs.to_string(),
        kernel.sgprs.to_string(),
        kernel.group_segment_size.to_string(),
        format!(
            "{}{}",
            kernel.private_segment_size,
            if kernel.uses_dynamic_stack { "+" } else { "" }
        ),
        format!("{} ({} B)", explicit.count(), kernel.kernarg_size),
        format!("{}/{}", occupancy.waves, occupancy.most),
        occupancy.limit.map_or("-", Limit::name).into(),
    ]
}

impl Flags {
    fn table(&self, found: &Found, object: &Object, kernels: &[Summary]) -> String {
        let mut out = found
            .entry
            .map(|it| format!("bundle {}: ", it.0))
            .unwrap_or_default();
        _ = write!(out, "{}, ", object.target);
        if object.abi == OsAbi::Hsa {
            _ = write!(out, "code object v{}, ", object.version);
        }
        let stage = if object.linked {
            "linked"
        } else {
            "relocatable"
        };
        let plural = if kernels.len() == 1 { "" } else { "s" };
        _ = writeln!(out, "{stage}, {} kernel{plural}", kernels.len());
        if kernels.is_empty() {
            return out;
        }
        let rows = Vec::from_iter(kernels.iter().map(cells));
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].len())
                .fold(COLUMNS[column].len(), usize::max)
        };
        let widths: [usize; COLUMNS.len()] = std::array::from_fn(width);
        let line = |row: &[String], name: &str, out: &mut String| {
            for (cell, width) in row.iter().zip(widths) {
                _ = write!(out, "{cell:>width$}  ");
            }
            _ = writeln!(out, "{}", printable(name));
        };
        line(&COLUMNS.map(String::from), "kernel", &mut out);
        for (row, Summary { kernel, .. }) in rows.iter().zip(kernels) {
            let plain = (!self.mangled)
                .then(|| demangle(kernel.name.as_bytes()))
                .flatten();
            line(row, plain.as_deref().unwrap_or(&kernel.name), &mut out);
            for it in kernel.arguments.iter().filter(|_| self.arguments) {
                let text = format!(
                    "{:>10}: {:>3} B  {} {} {}",
                    it.offset, it.size, it.kind, it.type_name, it.name
                );
                _ = writeln!(out, "{}", printable(text.trim_end()));
            }
        }
        out
    }
}

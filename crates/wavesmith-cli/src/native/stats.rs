//! `wavesmith stats`.

use std::path::PathBuf;

use wavesmith_stats::Stretch;

use super::binary::FileFlags;
use super::either::{FILE_HELP, Loaded, SourceFlags, TARGET_HELP};
use crate::failure::{Failure, Outcome};
use crate::report::stats::{dot, html, json, text};
use crate::report::{Format, Reporter};
use crate::{assembler, files};

pub const EXAMPLES: &str = "\
Examples:
  wavesmith stats kernel.s                        entry registers, loops and the peak
  wavesmith stats kernel.s --free 20-24           the registers that a patch there can use
  wavesmith stats kernel.co --live                live registers at each instruction
  wavesmith stats kernel.co --html kernel.html    a page with register pressure beside the code
  wavesmith stats kernel.co --dot kernel.dot      the control-flow graph, for Graphviz";

/// A library's report is printed in parts of about this size.
const PART: usize = 64 << 10;

#[derive(clap::Args)]
#[command(mut_arg("path", |it| it.help(FILE_HELP)), mut_arg("target", |it| it.help(TARGET_HELP)))]
pub struct Flags {
    #[command(flatten)]
    file: FileFlags,
    /// Only this kernel or function; its symbol or its demangled name
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Also list each instruction, with how many registers are live before it
    #[arg(long, conflicts_with_all = ["dot", "html"])]
    live: bool,
    /// List the registers that are free at a line (40), over lines (40-60) or over addresses (0x1a00-0x1a80)
    #[arg(long, value_name = "WHERE", value_parser = stretch, conflicts_with_all = ["live", "dot", "html"])]
    free: Option<Stretch>,
    /// Write one kernel's control-flow graph for Graphviz; - is standard output
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Write a page with one kernel's register pressure beside its code; - is standard output
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    reporter: Reporter,
}

fn stretch(text: &str) -> Result<Stretch, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let address = |it: &str| u64::from_str_radix(it.strip_prefix("0x")?, 16).ok();
    let line = |it: &str| it.parse().ok().filter(|&it| it != 0);
    match (
        address(first).zip(address(last)),
        line(first).zip(line(last)),
    ) {
        (Some((first, last)), _) if first <= last => Ok(Stretch::Addresses(first..=last)),
        (_, Some((first, last))) if first <= last => Ok(Stretch::Lines(first..=last)),
        (None, None) => {
            Err("expected a line, as in 40 or 40-60, or an address, as in 0x1a00 or 0x1a00-0x1a80")
        }
        _ => Err("the end comes before the start"),
    }
}

pub fn run(flags: Flags, reporter: &mut Reporter) -> Outcome {
    *reporter = flags.reporter;
    let file = flags.file.open(reporter)?;
    let loaded = flags.source.load(&file, flags.file.target, reporter)?;
    let Some(code) = loaded.code() else {
        return Ok(false);
    };
    let (kernel, mut inputs) = (flags.kernel.as_deref(), vec![&*flags.file.path]);
    match (&loaded, &flags.free) {
        (Loaded::Source(assembled), _) => inputs.extend(assembler::included(assembled)),
        (_, Some(Stretch::Lines(_))) => {
            let help = "give an address, as in `--free 0x1a00`; `--live` lists them";
            return Err(Failure::usage("a code object has no lines").with_help(help));
        }
        _ => {}
    }
    if flags.dot.is_some() || flags.html.is_some() {
        if flags.dot == flags.html {
            return Err(Failure::usage("`--dot` and `--html` name the same file"));
        }
        files::refuse_overwriting(inputs, flags.dot.iter().chain(&flags.html).map(|it| &**it))?;
        code.stats_of_one(kernel, |stats| {
            file.end_progress();
            (flags.dot.iter()).try_for_each(|it| files::write(it, dot::graph(stats).as_bytes()))?;
            (flags.html.iter()).try_for_each(|it| files::write(it, html::page(stats).as_bytes()))
        })?;
        return Ok(true);
    }
    // On a terminal the report itself shows the progress.
    if std::io::IsTerminal::is_terminal(&std::io::stdout()) {
        file.end_progress();
    }
    let (mut out, mut separator) = (String::new(), "");
    let result = code.stats(kernel, flags.free.as_ref(), |bundle, stats| {
        match reporter.format {
            Format::Json => json::line(stats, bundle, flags.live, &mut out),
            Format::Text => {
                out += std::mem::replace(&mut separator, "\n");
                text::report(stats, bundle, flags.live, &mut out);
            }
        }
        match out.len() < PART {
            true => Ok(()),
            false => files::print(&std::mem::take(&mut out)),
        }
    });
    files::print(&out)?;
    result.map(|()| true)
}

//! What is said about statements that must be refused: whether the cause is specific, and whether
//! each fix gives a line that assembles.

use crate::config::Config;
use crate::tools::{files_in, in_project};
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use regex_lite::Regex;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use wavesmith_asm::{Diagnostic, Level, NoIncludes, TextOutput, Traps};

const LEAST_SPECIFIC: f64 = 99.0;

#[derive(clap::Args)]
pub struct Options {
    /// Tables of statements, plain or gzipped, named for their configurations [default: the core cases]
    files: Vec<PathBuf>,
    /// Also print this many refusals, chosen at random
    #[arg(long, default_value = "0")]
    sample: usize,
    #[arg(long, default_value = "1")]
    seed: u64,
    /// Also print every refusal that counts as a catch-all
    #[arg(long)]
    catch_alls: bool,
}

struct Refusal {
    config: String,
    statement: String,
    diagnostic: Diagnostic,
    /// The statement after the fix, and whether it then assembles.
    fixed: Option<(String, bool)>,
}

#[derive(Default)]
struct Tally {
    all: usize,
    specific: usize,
    helped: usize,
    fixed: usize,
}

pub fn run(options: &Options) -> Result<()> {
    let files = match options.files.is_empty() {
        true => files_in(&in_project("crates/wavesmith-cli/tests/conformance"), "tsv")?,
        false => options.files.clone(),
    };
    let files = files.par_iter().map(|path| refusals_in(path));
    let refusals: Vec<Vec<Refusal>> = files.collect::<Result<_>>()?;
    let refusals: Vec<Refusal> = refusals.into_iter().flatten().collect();
    ensure!(!refusals.is_empty(), "these files refuse nothing");

    let causes = causes()?;
    let mut verdicts = HashMap::new();
    let (mut tallies, mut total) = (BTreeMap::<_, Tally>::new(), Tally::default());
    for refusal in &refusals {
        let Diagnostic {
            name,
            message,
            help,
            ..
        } = &refusal.diagnostic;
        let is_specific = *verdicts.entry((name, message)).or_insert_with(|| {
            let mut own = causes.iter().filter(|(cause, _)| cause == name);
            own.any(|(_, pattern)| pattern.is_match(message))
        });
        if options.catch_alls && !is_specific {
            refusal.print();
        }
        for tally in [tallies.entry(*name).or_default(), &mut total] {
            tally.all += 1;
            tally.specific += usize::from(is_specific);
            tally.helped += usize::from(help.is_some());
            tally.fixed += usize::from(matches!(refusal.fixed, Some((_, true))));
        }
    }
    let mut random = fastrand::Rng::with_seed(options.seed);
    (0..options.sample).for_each(|_| refusals[random.usize(..refusals.len())].print());

    println!("{:20}  refused specific     help    fixed", "");
    for (name, tally) in tallies.iter().chain([(&"all", &total)]) {
        let Tally {
            all,
            specific,
            helped,
            fixed,
        } = tally;
        println!("{name:20} {all:8} {specific:8} {helped:8} {fixed:8}");
    }
    let share = 100.0 * total.specific as f64 / total.all as f64;
    println!("{share:.2}% have a specific cause");

    let futile: Vec<_> = refusals.iter().filter(|it| it.has_futile_fix()).collect();
    futile.iter().take(20).for_each(|refusal| refusal.print());
    ensure!(futile.is_empty(), "{} fixes leave an error", futile.len());
    ensure!(
        share >= LEAST_SPECIFIC,
        "fewer than {LEAST_SPECIFIC}% have a specific cause: see --catch-alls and causes.txt"
    );
    Ok(())
}

/// The messages that count as specific, by name.
fn causes() -> Result<Vec<(&'static str, Regex)>> {
    let lines = include_str!("causes.txt").lines();
    let rows = lines.filter(|line| !line.starts_with('#'));
    rows.filter_map(|row| row.split_once(' '))
        .map(|(name, pattern)| Ok((name, Regex::new(&format!("^{}$", pattern.trim()))?)))
        .collect()
}

fn refusals_in(path: &Path) -> Result<Vec<Refusal>> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let config = Config(name.trim_end_matches(".gz").trim_end_matches(".tsv").into());
    // With `-f`, gzip passes a plain file through.
    let unpacked = Command::new("gzip").arg("-dcf").arg(path).output()?;
    ensure!(unpacked.status.success(), "cannot unpack {name}");
    let mut options = wavesmith_asm::Options::default();
    (options.target, options.text) = (Some(config.target()?), TextOutput::Encodings);
    options.traps = Traps::Warn;
    let first_error = |statement: &str| {
        let done = wavesmith_asm::assemble("", statement.as_bytes(), &options, &mut NoIncludes);
        done.diagnostics
            .into_iter()
            .find(|it| it.level == Level::Error)
    };
    let refusal = |statement: &str| {
        let diagnostic = first_error(statement);
        let diagnostic = diagnostic.with_context(|| format!("{} takes {statement}", config.0))?;
        let fixed = diagnostic.fix.as_ref().map(|fix| {
            let mut line = statement.to_string();
            line.replace_range(fix.position.underline.clone(), &fix.replacement);
            let assembles = first_error(&line).is_none();
            (line, assembles)
        });
        Ok(Refusal {
            config: config.0.clone(),
            statement: statement.into(),
            diagnostic,
            fixed,
        })
    };
    let table = String::from_utf8_lossy(&unpacked.stdout);
    let rows = table.lines().filter_map(|row| row.split_once('\t'));
    rows.filter(|(_, result)| result.starts_with("error"))
        .map(|(statement, _)| refusal(statement))
        .collect()
}

impl Refusal {
    /// A new spelling is offered whatever else is wrong; any other fix must cure the line.
    fn has_futile_fix(&self) -> bool {
        let help = self.diagnostic.help.as_deref().unwrap_or_default();
        matches!(self.fixed, Some((_, false))) && !help.starts_with("did you mean")
    }

    /// Configuration, statement, name, underlined text, message, help and fixed statement.
    fn print(&self) {
        let Diagnostic {
            name,
            position,
            message,
            help,
            ..
        } = &self.diagnostic;
        let columns = [
            self.config.as_str(),
            &self.statement,
            *name,
            &position.source_line[position.underline.clone()],
            message,
            help.as_deref().unwrap_or_default(),
            self.fixed.as_ref().map_or("", |(line, _)| line),
        ];
        println!("{}", columns.join("\t"));
    }
}

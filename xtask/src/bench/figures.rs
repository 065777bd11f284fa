//! What was measured, held against the targets, as a Markdown table.

use super::workloads::Workload;
use crate::tools::{LLVM_MC, output_of};
use anyhow::Result;
use std::fmt;
use std::process::Command;

/// The most that time and memory may grow when a workload is `GROWTH_SCALE` times the size.
pub const GROWTH_LIMIT: f64 = 12.0;
pub const GROWTH_SCALE: usize = 10;
/// The most memory to use, as a share of llvm-mc's.
pub const MEMORY_LIMIT: f64 = 1.0 / 3.0;
const BINARY_MEGABYTES_LIMIT: f64 = 12.0;
const CORES: [&str; 2] = ["two cores", "one core"];

pub const HEADING: &str = "\
| workload | against | LLVM | Wavesmith | two cores | one core | gain of short cuts | peak memory, of LLVM's | time, memory at 10× size | targets |
| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |
";

pub struct Row {
    pub workload: &'static Workload,
    /// On two cores and on one: Wavesmith's, then LLVM's.
    pub seconds: [Option<[f64; 2]>; 2],
    /// On the fewest cores that were timed.
    pub short_cuts: Option<f64>,
    /// Wavesmith's, then LLVM's.
    pub megabytes: [f64; 2],
    /// Of time, then of memory.
    pub growth: Option<[f64; 2]>,
}

/// How many times as fast as LLVM Wavesmith is, and should be.
pub struct Speed {
    pub cores: &'static str,
    pub ratio: f64,
    pub goal: Option<f64>,
}

impl Row {
    pub fn speeds(&self) -> [Option<Speed>; 2] {
        [0, 1].map(|index| {
            self.seconds[index].map(|[ours, theirs]| Speed {
                cores: CORES[index],
                ratio: theirs / ours,
                goal: self.workload.goals[index],
            })
        })
    }

    fn missed(&self) -> Vec<&'static str> {
        let speeds = self.speeds().into_iter().flatten();
        let slow = speeds.filter(|speed| speed.goal.is_some_and(|goal| speed.ratio < goal));
        let mut missed = Vec::from_iter(slow.map(|speed| speed.cores));
        let [ours, theirs] = self.megabytes;
        if self.workload.against.contains("llvm-") && ours / theirs >= MEMORY_LIMIT {
            missed.push("memory");
        }
        if self.growth.iter().flatten().any(|&it| it > GROWTH_LIMIT) {
            missed.push("growth");
        }
        missed
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "| {} | {} ", self.workload.name, self.workload.against)?;
        let times = self.seconds.iter().flatten().take(1).flatten();
        for seconds in Vec::from_iter(times).into_iter().rev() {
            write!(f, "| {:.1} ms ", seconds * 1e3)?;
        }
        for speed in self.speeds() {
            match speed.map(|speed| (speed.ratio, speed.goal)) {
                Some((ratio, Some(goal))) => write!(f, "| {ratio:.1}× (target {goal}) ")?,
                Some((ratio, None)) => write!(f, "| {ratio:.1}× ")?,
                None => write!(f, "| ")?,
            }
        }
        match self.short_cuts {
            Some(gain) => write!(f, "| {gain:.1}× ")?,
            None => write!(f, "| ")?,
        }
        let [ours, theirs] = self.megabytes;
        let percent = ours / theirs * 100.0;
        write!(f, "| {ours:.0} of {theirs:.0} MB, {percent:.0}% ")?;
        match self.growth {
            Some([time, memory]) => write!(f, "| {time:.1}×, {memory:.1}× ")?,
            None => write!(f, "| not measured ")?,
        }
        writeln!(f, "| {} |", verdict(&self.missed()))
    }
}

pub fn verdict(missed: &[&str]) -> String {
    match missed {
        [] => "met".into(),
        _ => format!("missed: {}", missed.join(", ")),
    }
}

/// The size of the binary, and what the figures were measured with.
pub fn footing(binary_bytes: u64) -> Result<String> {
    let megabytes = binary_bytes as f64 / 1e6;
    let verdict = match megabytes < BINARY_MEGABYTES_LIMIT {
        true => "met",
        false => "missed",
    };
    let version = output_of(Command::new(LLVM_MC).arg("--version"))?;
    let mut words = version.split_whitespace();
    let version = words.find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
    let processors = std::fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find(|it| it.starts_with("model name"));
    let model = model.and_then(|line| line.split_once(": "));
    Ok(format!(
        "\nThe binary is {megabytes:.2} MB (target under {BINARY_MEGABYTES_LIMIT}: {verdict}). \
         Processor: {}. LLVM: {}.\n",
        model.map_or("unknown", |(_, name)| name),
        version.unwrap_or("unknown"),
    ))
}

#[cfg(test)]
mod tests {
    use super::super::workloads::WORKLOADS;
    use super::*;

    #[test]
    fn each_missed_target_is_named() {
        let mut row = Row {
            workload: &WORKLOADS[0],
            seconds: [Some([0.01, 0.6]), Some([0.01, 0.4])],
            short_cuts: Some(3.0),
            megabytes: [30.0, 100.0],
            growth: Some([11.0, 9.0]),
        };
        assert_eq!(
            row.to_string(),
            "| flat-gfx90a | llvm-mc | 600.0 ms | 10.0 ms | 60.0× (target 50) | 40.0× (target 35) \
             | 3.0× | 30 of 100 MB, 30% | 11.0×, 9.0× | met |\n"
        );
        (row.seconds[1], row.megabytes[0]) = (Some([0.01, 0.3]), 34.0);
        row.growth = Some([9.0, 13.0]);
        assert_eq!(row.missed(), ["one core", "memory", "growth"]);
    }
}

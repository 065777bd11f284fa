//! Wall time and peak memory of whole processes.

use crate::tools::output_of;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

/// A command line, and the folder that it runs in.
#[derive(Clone)]
pub struct Job {
    pub folder: PathBuf,
    pub words: Vec<String>,
    /// A folder that each run finds empty, as in a clean build.
    pub clean_folder: Option<PathBuf>,
}

impl Job {
    /// Old outputs are only moved aside: freeing thousands of files keeps a disk busy for seconds.
    fn clean(&self) -> Result<()> {
        let Some(folder) = &self.clean_folder else {
            return Ok(());
        };
        let mut names = (0..).map(|number: u32| folder.with_extension(number.to_string()));
        fs::rename(
            folder,
            names.find(|it| !it.exists()).context("no name is free")?,
        )?;
        Ok(fs::create_dir(folder)?)
    }

    pub fn seconds(&self) -> Result<f64> {
        self.clean()?;
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&self.folder);
        let start = Instant::now();
        output_of(&mut command)?;
        Ok(start.elapsed().as_secs_f64())
    }

    /// How many times as long this takes without the assembler's short cuts, if it assembles.
    pub fn gain_of_short_cuts(&self, rounds: usize) -> Result<Option<f64>> {
        if self.words[1] != "as" {
            return Ok(None);
        }
        let mut general = self.clone();
        general.words.push("--no-short-cuts".into());
        let [with, without] = median_seconds([self, &general], rounds)?;
        Ok(Some(without / with))
    }

    /// The peak resident size of the job's largest process.
    pub fn megabytes(&self) -> Result<f64> {
        self.clean()?;
        let mut time = Command::new("time");
        output_of(
            time.args(["-f", "%M", "-o", "peak"])
                .args(&self.words)
                .current_dir(&self.folder),
        )?;
        let kibibytes: f64 = fs::read_to_string(self.folder.join("peak"))?
            .trim()
            .parse()?;
        Ok(kibibytes * 1024.0 / 1e6)
    }
}

/// A job is run again and again until its turn has lasted this long.
const TURN: Duration = Duration::from_millis(300);
/// No further round starts after this long.
const PATIENCE: Duration = Duration::from_secs(20);

/// The median time of each job. They take turns, so that a change in the machine's load falls on
/// all alike.
pub fn median_seconds<const N: usize>(jobs: [&Job; N], rounds: usize) -> Result<[f64; N]> {
    let mut samples = jobs.map(|_| Vec::new());
    let start = Instant::now();
    for _ in (0..rounds).take_while(|_| start.elapsed() < PATIENCE) {
        for (job, samples) in jobs.iter().zip(&mut samples) {
            let turn = Instant::now();
            samples.push(job.seconds()?);
            while turn.elapsed() < TURN {
                samples.push(job.seconds()?);
            }
        }
    }
    Ok(samples.map(median))
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2].midpoint(samples[(samples.len() - 1) / 2])
}

/// Two of the cores that this process may use.
pub struct Cores(Vec<String>);

impl Cores {
    pub fn find() -> Result<Cores> {
        let status = fs::read_to_string("/proc/self/status")?;
        let list = status
            .lines()
            .find_map(|line| line.strip_prefix("Cpus_allowed_list:"));
        let cores = list.context("no list of cores")?.trim().split([',', '-']);
        let cores: Vec<_> = cores.take(2).map(String::from).collect();
        ensure!(cores.len() == 2, "the benchmark needs two cores");
        Ok(Cores(cores))
    }

    /// Confines this process, and so its jobs: `taskset` around each job would be timed too.
    pub fn confine_to(&self, count: usize) -> Result<()> {
        let arguments = [self.0[..count].join(","), std::process::id().to_string()];
        output_of(Command::new("taskset").args(["-p", "-c"]).args(arguments)).map(drop)
    }
}

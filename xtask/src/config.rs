//! A GPU and its `-mattr` features, written as in `gfx1100,+wavefrontsize64,-real-true16`.

use crate::tools::{LLVM_MC, TRIPLE};
use anyhow::Result;
use wavesmith_isa::{Features, Processor, Target};

const NEWER: &str = ",+newer-encodings";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Config(pub String);

impl Config {
    /// Every GPU that llvm-mc is the reference for.
    pub fn all() -> Vec<Config> {
        Config::of(gpus())
    }

    /// What LLVM 24 is the reference for: its own GPUs, and the older ones with its encodings.
    pub fn newer() -> Vec<Config> {
        let has = |gpu, feature| Target::new(gpu).has(feature);
        let own = Processor::all()
            .iter()
            .filter(|gpu| has(gpu, Features::LLVM24));
        let older = Config::of(gpus().filter(|gpu| !has(gpu, Features::LLVM19)));
        let older = older.iter().map(|it| Config(format!("{}{NEWER}", it.0)));
        Config::of(own).into_iter().chain(older).collect()
    }

    /// The GPUs, with each wave size and true16 setting that they have.
    fn of(gpus: impl Iterator<Item = &'static Processor>) -> Vec<Config> {
        let mut configs = Vec::new();
        for gpu in gpus {
            let target = Target::new(gpu);
            let waves: &[_] = match target.has(Features::GFX10) {
                true => &["", ",+wavefrontsize64"],
                false => &[""],
            };
            let halves: &[_] = match (target.has(Features::GFX11), target.has(Features::TRUE16)) {
                (true, true) => &["", ",-real-true16"],
                (true, false) => &["", ",+real-true16"],
                (false, _) => &[""],
            };
            for wave in waves {
                configs.extend(
                    halves
                        .iter()
                        .map(|half| Config(format!("{}{wave}{half}", gpu.name))),
                );
            }
        }
        configs
    }

    pub fn gpu(&self) -> &str {
        self.0.split(',').next().unwrap_or_default()
    }

    pub fn target(&self) -> Result<Target> {
        let mut target = Target::parse(self.gpu())?;
        for feature in self.0.split(',').skip(1) {
            target.set_option(
                feature.trim_start_matches(['+', '-']),
                feature.starts_with('+'),
            )?;
        }
        Ok(target)
    }

    /// The arguments that select this in llvm-mc.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![format!("-triple={TRIPLE}"), format!("-mcpu={}", self.gpu())];
        flags.extend(
            self.0
                .split_once(',')
                .map(|(_, features)| format!("-mattr={features}")),
        );
        flags
    }

    /// For a GPU that LLVM 22 has dropped, the GPU with the same encodings that it still has.
    pub fn successor(&self) -> Option<Config> {
        matches!(self.gpu(), "gfx940" | "gfx941")
            .then(|| Config(self.0.replace(self.gpu(), "gfx942")))
    }

    /// Whether LLVM 24 is its reference.
    pub fn is_newer(&self) -> bool {
        self.target().is_ok_and(|it| it.has(Features::NEWER))
    }

    /// The same as LLVM 24 spells it. It has other defaults for true16.
    pub fn for_llvm24(&self) -> String {
        let has_halves = self.target().is_ok_and(|it| it.has(Features::TRUE16));
        let sign = if has_halves { '+' } else { '-' };
        format!("{},{sign}real-true16", self.0.replace(NEWER, ""))
    }

    /// What LLVM 22 has that is nearest to one of `newer`.
    pub fn predecessors(&self) -> Vec<Config> {
        let gpus = match self.gpu() {
            "gfx1154" => vec!["gfx1153"],
            "gfx1170" | "gfx1171" | "gfx1172" | "gfx11-7-generic" => vec!["gfx1153", "gfx1201"],
            "gfx1250-strict" | "gfx12-5-generic" => vec!["gfx1250"],
            gpu => vec![gpu],
        };
        let config = self.for_llvm24();
        let renamed = |gpu| Config(config.replacen(self.gpu(), gpu, 1));
        gpus.into_iter().map(renamed).collect()
    }

    /// The llvm-mc that is the reference for this GPU.
    pub fn reference(&self) -> &'static str {
        self.successor().map_or(LLVM_MC, |_| "llvm-mc-19")
    }
}

/// Every processor that a code object can name, and that LLVM 22 or an earlier one has.
pub fn gpus() -> impl Iterator<Item = &'static Processor> {
    let named = Processor::all().iter().filter(|gpu| gpu.machine != 0);
    named.filter(|gpu| !Target::new(gpu).has(Features::LLVM24))
}

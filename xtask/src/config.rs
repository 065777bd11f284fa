//! A GPU and its `-mattr` features, written as in `gfx1100,+wavefrontsize64,-real-true16`.

use crate::tools::{LLVM_MC, TRIPLE};
use anyhow::Result;
use wavesmith_isa::{Features, Processor, Target};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Config(pub String);

impl Config {
    /// Every GPU, with each wave size and true16 setting that it has.
    pub fn all() -> Vec<Config> {
        let mut configs = Vec::new();
        for gpu in gpus() {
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

    /// The llvm-mc that is the reference for this GPU.
    pub fn reference(&self) -> &'static str {
        self.successor().map_or(LLVM_MC, |_| "llvm-mc-19")
    }
}

/// Every processor that a code object can name.
pub fn gpus() -> impl Iterator<Item = &'static Processor> {
    Processor::all().iter().filter(|gpu| gpu.machine != 0)
}

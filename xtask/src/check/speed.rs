//! How the checker's time grows with the size of one kernel.

use super::mutants::routines;
use super::{assemble, compiled};
use crate::config::Config;
use anyhow::{Context, Result};
use std::time::Instant;

const SIZES: [usize; 3] = [10_000, 100_000, 1_000_000];

/// The kernel is clang's matrix kernels over and over, each ending where the next begins.
pub fn run(configs: &[Config]) -> Result<()> {
    println!(
        "{:26} millions of instructions a second, in kernels of {SIZES:?}",
        ""
    );
    for config in configs {
        let unit = compiled::units(config, &["-O2"])?
            .pop()
            .context("there is no kernel")?;
        let kernels = routines(&unit.text).into_iter().filter(|it| it.is_kernel);
        let body = Vec::from_iter(
            kernels
                .flat_map(|it| it.lines.into_iter().skip(1))
                .filter(|it| !it.starts_with("s_endpgm") && !it.ends_with("$local:")),
        );
        print!("{:26}", config.0);
        for size in SIZES {
            let copy = |number| body.join("\n").replace(".L", &format!(".L{number}_")) + "\n";
            let text = String::from_iter((0..size.div_ceil(body.len())).map(copy));
            let object = assemble(&text, &unit.options)?;
            let rates = (0..5).map(|_| {
                let start = Instant::now();
                wavesmith_check::check(&object, &Default::default()).instructions as f64
                    / start.elapsed().as_secs_f64()
            });
            print!(" {:6.2}", rates.fold(0.0, f64::max) / 1e6);
        }
        println!();
    }
    Ok(())
}

//! Warning of names in `--allow` that no diagnostic has.

use std::sync::Once;

use wavesmith_asm::Level;

use super::Reporter;

impl Reporter {
    /// It warns once, however many sources there are.
    pub fn check_names(&self, allowed: &[String]) {
        static CHECKED: Once = Once::new();
        CHECKED.call_once(|| {
            for warning in wavesmith::pipeline::unknown_names(allowed) {
                self.show(Level::Warning, &warning.into());
            }
        });
    }
}

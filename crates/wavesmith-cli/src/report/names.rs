//! The stable names of diagnostics.

use std::sync::Once;

use wavesmith_asm::Level;
use wavesmith_text::name;

use super::Reporter;
use crate::failure::Failure;

fn names() -> impl Iterator<Item = &'static str> {
    name::all().chain(wavesmith_check::names())
}

impl Reporter {
    /// Warns of each name that no diagnostic has, once however many sources there are. It is never
    /// an error: a build may allow a name that only a later release has.
    pub fn check_names(&self, allowed: &[String]) {
        static CHECKED: Once = Once::new();
        if allowed.iter().any(|name| name == name::UNKNOWN_DIAGNOSTIC) {
            return;
        }
        CHECKED.call_once(|| {
            for name in allowed
                .iter()
                .filter(|&it| names().all(|known| known != it))
            {
                let message = format!("`--allow {name}` names no diagnostic");
                let mut warning = Failure::new(name::UNKNOWN_DIAGNOSTIC, message);
                warning.help = wavesmith_text::nearest(name.as_bytes(), names())
                    .map(|nearest| format!("did you mean `{nearest}`?"));
                self.show(Level::Warning, &warning);
            }
        });
    }
}

//! Checking the names that a caller allows.

use wavesmith_object::Error;
use wavesmith_text::name;

fn known() -> impl Iterator<Item = &'static str> {
    name::all().chain(wavesmith_check::names())
}

/// A warning for each name that no diagnostic has. It is never an error, because a build may allow
/// a name that only a later release has.
pub fn unknown_names(allowed: &[String]) -> Vec<Error> {
    if allowed.iter().any(|it| it == name::UNKNOWN_DIAGNOSTIC) {
        return Vec::new();
    }
    let unknown = allowed.iter().filter(|&it| known().all(|name| name != it));
    let warning = |it: &String| Error {
        help: wavesmith_text::nearest(it.as_bytes(), known())
            .map(|it| format!("did you mean `{it}`?")),
        ..Error::new(
            name::UNKNOWN_DIAGNOSTIC,
            format!("`--allow {it}` names no diagnostic"),
        )
    };
    unknown.map(warning).collect()
}

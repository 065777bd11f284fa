//! The nearest spelling.

/// The entry of `known` that `written` is most likely a misspelling of.
pub fn nearest<'a>(written: &[u8], known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = String::from_utf8_lossy(written).to_ascii_lowercase();
    let limit = (written.len() / 3).clamp(1, 3);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(written.len()) <= limit)
        .map(|name| {
            (
                strsim::osa_distance(&written, &name.to_ascii_lowercase()),
                name,
            )
        })
        .filter(|&(distance, _)| distance <= limit)
        .min()
        .map(|(_, name)| name)
}

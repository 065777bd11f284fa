//! The nearest spelling.

/// The entry of `known` that `written` is most likely a misspelling of.
pub fn nearest<'a>(written: &[u8], known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = String::from_utf8_lossy(written).to_ascii_lowercase();
    let limit = (written.len() / 3).clamp(1, 3);
    let mut counts = [0u8; 64];
    let class = |byte: u8| usize::from(byte.to_ascii_lowercase() % 64);
    for byte in written.bytes() {
        counts[class(byte)] = counts[class(byte)].saturating_add(1);
    }
    // Each letter that a name has more of takes an edit. Counting them is far cheaper than the
    // distance, and rules out nearly all of the thousands of mnemonics.
    let may_be_near = |name: &str| {
        let (mut left, mut extra) = (counts, 0);
        for byte in name.bytes().filter(u8::is_ascii) {
            let left = &mut left[class(byte)];
            extra += usize::from(*left == 0);
            *left -= u8::from((1..u8::MAX).contains(left));
        }
        extra <= limit
    };
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(written.len()) <= limit && may_be_near(name))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_rules_out_no_name_that_is_near() {
        let spell = |number: u32| {
            let letters = (0..number.ilog(4)).map(|at| b"aB_1"[number as usize >> (2 * at) & 3]);
            String::from_iter(letters.map(char::from))
        };
        for written in (4..1 << 15).step_by(397).map(spell) {
            for name in (4..1 << 15).step_by(189).map(spell) {
                let distance = strsim::osa_distance(&written, &name);
                let is_near = distance <= (written.len() / 3).clamp(1, 3);
                assert_eq!(nearest(written.as_bytes(), [&*name]).is_some(), is_near);
            }
        }
    }
}

//! Names with wildcards: `*` is any text, and `?` is one letter.

pub fn matches(pattern: &str, name: &str) -> bool {
    fn from(pattern: &[u8], name: &[u8]) -> bool {
        match (pattern, name) {
            ([b'*', rest @ ..], _) => (0..=name.len()).any(|skip| from(rest, &name[skip..])),
            ([wanted, rest @ ..], [found, name @ ..]) => {
                (wanted == found || *wanted == b'?') && from(rest, name)
            }
            _ => pattern.is_empty() && name.is_empty(),
        }
    }
    from(pattern.as_bytes(), name.as_bytes())
}

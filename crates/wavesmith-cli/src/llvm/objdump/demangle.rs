//! C++ names in LLVM's spelling, where that differs from the demangling library's.

/// LLVM gives a template's number a suffix where the library puts a cast before it.
const SUFFIXES: [(&str, &str); 5] = [
    ("(unsigned int)", "u"),
    ("(long)", "l"),
    ("(unsigned long)", "ul"),
    ("(long long)", "ll"),
    ("(unsigned long long)", "ull"),
];

/// Nothing if the name is not a C++ one.
pub fn demangle(name: &[u8]) -> Option<Vec<u8>> {
    let (stem, ending) = name.split_at(name.iter().take_while(|&&it| it != b'.').count());
    let mut text = wavesmith_disasm::demangle(stem)?;
    while text.contains("> >") {
        text = text.replace("> >", ">>");
    }
    for (cast, suffix) in SUFFIXES {
        let mut pieces = text.split(cast);
        let mut respelt = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            match piece.find(|it: char| it != '-' && !it.is_ascii_digit()) {
                Some(end @ 1..) => respelt.extend([&piece[..end], suffix, &piece[end..]]),
                _ => respelt.extend([cast, piece]),
            }
        }
        text = respelt;
    }
    Some(match ending {
        [] => text.into_bytes(),
        _ => [text.as_bytes(), b" (", ending, b")"].concat(),
    })
}

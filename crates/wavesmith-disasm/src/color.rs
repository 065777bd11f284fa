//! Colours the lines of a listing for a terminal.

use wavesmith_text::is_name_part;
use wavesmith_text::print::Print;

const COMMENT: &str = "\x1b[2m";
const LABEL: &str = "\x1b[1;33m";
const DIRECTIVE: &str = "\x1b[35m";
const MNEMONIC: &str = "\x1b[1m";
const REGISTER: &str = "\x1b[36m";
const NUMBER: &str = "\x1b[32m";
const PLAIN: &str = "\x1b[0m";

/// `text` is whole lines.
pub fn paint(text: &[u8], out: &mut Vec<u8>) {
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let (mut rest, mut is_first, mut is_statement) = (line, true, false);
        while let [first, after @ ..] = rest {
            let length = match first {
                b';' => rest.trim_ascii_end().len(),
                b'"' => wavesmith_text::lex::string_length(rest).unwrap_or(rest.len()),
                _ if is_name_part(*first) => {
                    1 + after.iter().take_while(|&&it| is_name_part(it)).count()
                }
                _ => 1,
            };
            let (token, after) = rest.split_at(length);
            let color = match token {
                [b';', ..] => COMMENT,
                _ if !is_name_part(*first) && *first != b'"' => "",
                [b'.', b'L', ..] => LABEL,
                _ if is_first && !is_statement && after.starts_with(b":") => LABEL,
                [b'.', ..] if is_first => DIRECTIVE,
                _ if is_first && is_statement => MNEMONIC,
                [b'0'..=b'9', ..] => NUMBER,
                [b'v' | b's' | b'a', b'0'..=b'9', ..] => REGISTER,
                b"v" | b"s" | b"a" | b"vcc" | b"vcc_lo" | b"exec" | b"exec_lo" | b"m0" => REGISTER,
                _ => "",
            };
            is_statement |= *first == b'\t';
            is_first = *first == b'\t' || is_first && *first == b' ';
            out.text(color);
            out.extend_from_slice(token);
            out.text(if color.is_empty() { "" } else { PLAIN });
            rest = after;
        }
    }
}

//! Edits to the text of a source, in its own layout and line ends.

use std::collections::BTreeMap;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The line end that the text uses, judged by its first line.
fn line_end(text: &[u8]) -> &'static [u8] {
    match text.iter().position(is_line_end).map(|at| &text[at..]) {
        Some([b'\r', b'\n', ..]) => b"\r\n",
        Some([b'\r', ..]) => b"\r",
        _ => b"\n",
    }
}

/// Puts instructions before the statement at each offset, which moves down a line for each. Gives
/// the text, and where each instruction is in it.
pub fn instructions(text: &[u8], lines: &BTreeMap<usize, &[String]>) -> (Vec<u8>, Vec<usize>) {
    // A statement far along its line gets no more indentation than this.
    const DEEPEST: usize = 80;
    let (mut out, mut offsets, mut copied, end) = (
        Vec::with_capacity(text.len()),
        Vec::new(),
        0,
        line_end(text),
    );
    for (&offset, instructions) in lines {
        let near = &text[offset.saturating_sub(DEEPEST)..offset];
        let before = near.rsplit(is_line_end).next().unwrap_or_default();
        let before = before.strip_prefix(BYTE_ORDER_MARK).unwrap_or(before);
        out.extend_from_slice(&text[copied..offset]);
        copied = offset;
        for instruction in *instructions {
            offsets.push(out.len());
            out.extend_from_slice(instruction.as_bytes());
            out.extend_from_slice(end);
            out.extend(
                before
                    .iter()
                    .map(|&byte| if byte == b'\t' { byte } else { b' ' }),
            );
        }
    }
    out.extend_from_slice(&text[copied..]);
    (out, offsets)
}

/// Puts a file's contents in place of the `.include` at `offset`, which stays as a comment.
pub fn file(text: &[u8], offset: usize, contents: &[u8]) -> Vec<u8> {
    let (before, rest) = text.split_at(offset);
    let (directive, after) = rest.split_at(rest.iter().position(is_line_end).unwrap_or(rest.len()));
    let (contents, end) = (
        contents.strip_prefix(BYTE_ORDER_MARK).unwrap_or(contents),
        line_end(text),
    );
    let last_end = if contents.last().is_some_and(is_line_end) {
        &[][..]
    } else {
        end
    };
    [
        before,
        b"// start of ",
        directive,
        end,
        contents,
        last_end,
        b"// end of ",
        directive,
        after,
    ]
    .concat()
}

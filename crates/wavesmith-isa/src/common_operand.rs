//! Reads the commonest operands, such as `v12`, `s[4:5]`, `-v3` and `16`, from a window of the text.
//!
//! The window is long enough for any of them, so reading needs no bounds checks. Whatever is spelt
//! in another way, or is at fault, is left to the general parser.

use crate::Target;
use crate::operand::{Operand, kind};
use crate::register::{File, tuple};

pub(crate) type Window = [u8; 16];

/// Stores the operand that `window` starts with, and returns its length. The caller must check that
/// no letter of a name follows it, and no operator if it is a number.
#[inline(always)]
pub(crate) fn read(window: &Window, target: &Target, operand: &mut Operand) -> Option<usize> {
    match window[0] {
        b'v' => numbered(File::Vector, window, 1, target, operand).or_else(|| vcc(window, operand)),
        b's' => numbered(File::Scalar, window, 1, target, operand),
        b'0'..=b'9' => {
            let (value, end) = index(window, 0)?;
            *operand = Operand::integer(value);
            Some(end)
        }
        b'-' if window[1] == b'v' => {
            let end = numbered(File::Vector, window, 2, target, operand)?;
            operand.kind |= kind::NEG;
            Some(end)
        }
        b'a' => {
            let at = if window.starts_with(b"acc") { 3 } else { 1 };
            numbered(File::Accumulation, window, at, target, operand)
        }
        _ => None,
    }
}

#[inline(always)]
fn vcc(window: &Window, operand: &mut Operand) -> Option<usize> {
    let (dwords, length) = match window {
        _ if window.starts_with(b"vcc_lo") => (1, 6),
        _ if window.starts_with(b"vcc") => (2, 3),
        _ => return None,
    };
    *operand = Operand::vcc(dwords);
    Some(length)
}

/// Reads `12` or `[4:5]` from `at`.
#[inline(always)]
fn numbered(
    file: File,
    window: &Window,
    at: usize,
    target: &Target,
    operand: &mut Operand,
) -> Option<usize> {
    if window[at] != b'[' {
        let (only, end) = digits(window, at)?;
        *operand = tuple(file, only, only, target)?;
        return Some(end);
    }
    let (first, colon) = index(window, at + 1).filter(|&(_, end)| window[end] == b':')?;
    let (last, close) = index(window, colon + 1).filter(|&(_, end)| window[end] == b']')?;
    // `.h` may follow a range of one register, even after a blank.
    if last == first {
        return None;
    }
    *operand = tuple(file, first, last, target)?;
    Some(close + 1)
}

/// As [`digits`], where a leading zero would make the number octal.
#[inline(always)]
fn index(window: &Window, at: usize) -> Option<(i64, usize)> {
    digits(window, at).filter(|&(_, end)| window[at] != b'0' || end == at + 1)
}

/// The value of one to three decimal digits at `at`, and where they end. It works on all of them at
/// once, because a branch on their count would often be mispredicted.
#[inline(always)]
fn digits(window: &Window, at: usize) -> Option<(i64, usize)> {
    if !window[at].is_ascii_digit() {
        return None;
    }
    let values = u32::from_le_bytes(*window[at..].first_chunk()?) ^ 0x3030_3030;
    // The top bit of each byte that is above 9, and of the fourth byte in any case.
    let others = (values.wrapping_add(0x7676_7676) | values) & 0x0080_8080 | 0x8000_0000;
    let count = others.trailing_zeros() / 8;
    // With the digits in the top bytes, one product sums pairs of them, and another the two pairs.
    let aligned = values << (32 - 8 * count);
    let pairs = aligned.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff;
    let value = pairs.wrapping_mul(100 << 16 | 1) >> 16;
    Some((value.into(), at + count as usize))
}

#[cfg(test)]
mod tests {
    use crate::{Inst, Target};
    use wavesmith_text::{Cursor, Literals};

    /// What the parser makes of a statement that has `operand` in it.
    fn parsed(operand: &str, padding: usize, target: &Target) -> String {
        let text = format!("v_mov_b32 {operand}\n{:padding$}", "");
        let (mut cursor, mut inst) = (Cursor::new(text.as_bytes()), Inst::default());
        let mnemonic = cursor.token_span();
        cursor.name();
        let result = inst.parse(target, mnemonic, &mut cursor, &mut Literals::default());
        format!("{result:?} {:?} {}", inst.operands(), cursor.pos)
    }

    /// Without padding, nearly every text here is shorter than a window and goes the general way.
    #[test]
    fn the_general_parser_agrees() {
        let indices = [
            "0", "1", "07", "9", "10", "12", "101", "103", "255", "256", "1000", "x", "cc",
            "cc_lo", "cc_hi",
        ];
        let singles = indices.map(String::from);
        let ranges = indices.map(|first| indices.map(|last| format!("[{first}:{last}]")));
        let mut taken = 0;
        for gpu in ["gfx803", "gfx1250"] {
            let target = Target::parse(gpu).unwrap();
            for index in singles.iter().chain(ranges.as_flattened()) {
                for prefix in ["v", "s", "a", "acc", "-v", ""] {
                    for after in [
                        "", ",", ", 1", ", ;", "  ;", ".h", " .l", "_x", "]", "+1", " + 1",
                        " // 1", " /**/ ,",
                    ] {
                        let operand = format!("{prefix}{index}{after}");
                        let [general, quick] = [0, 16].map(|it| parsed(&operand, it, &target));
                        assert_eq!(general, quick, "{operand}");
                        let window = format!("{operand:16}").into_bytes();
                        let window = window.first_chunk().unwrap();
                        let found = super::read(window, &target, &mut Default::default());
                        taken += usize::from(found.is_some());
                    }
                }
            }
        }
        assert!(taken > 2000, "only {taken} were read from the window");
    }
}

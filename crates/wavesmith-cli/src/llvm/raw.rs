//! Printing bytes as numbers.

use wavesmith_text::print::Print;

/// The eight hexadecimal digits of a word, all worked out at once.
#[inline(always)]
pub fn digits(word: u32, is_upper: bool) -> [u8; 8] {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let mut spread = u64::from(word);
    spread = (spread | spread << 16) & 0x0000_ffff_0000_ffff;
    spread = (spread | spread << 8) & 0x00ff_00ff_00ff_00ff;
    spread = (spread | spread << 4) & (15 * ONES);
    let letters = (spread + 6 * ONES) >> 4 & ONES;
    let gap = if is_upper { b'A' } else { b'a' } - b'9' - 1;
    (spread + u64::from(b'0') * ONES + letters * u64::from(gap)).to_be_bytes()
}

pub fn print_bytes(bytes: &[u8], separator: &str, out: &mut Vec<u8>) {
    for (index, &byte) in bytes.iter().enumerate() {
        out.text(if index == 0 { "" } else { separator });
        out.text("0x");
        out.extend(&digits(byte.into(), false)[6..]);
    }
}

/// `.long` for whole words, and `.byte` for less than one.
pub fn print_directive(bytes: &[u8], out: &mut Vec<u8>) {
    if bytes.len() < 4 {
        out.text(".byte ");
        return print_bytes(bytes, ", ", out);
    }
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        out.text(if index == 0 { ".long 0x" } else { ", 0x" });
        out.extend(digits(u32::from_le_bytes(*word), false));
    }
}

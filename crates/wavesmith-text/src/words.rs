//! Many lines such as `.long 0xD3D94000, 0x18000080`, in which whole kernels are stored.
//!
//! One loop gathers the digits of some lines, and a second turns all of those into bytes. The
//! compiler makes vector code of the second.

use std::hint::select_unpredictable;

/// The most words that are gathered at once.
pub const BATCH: usize = 64;

/// Appends up to [`BATCH`] words of eight hexadecimal digits, and gives the length of their lines.
/// Before each word comes either a comma or `lead`, which ends a line and starts the next.
#[inline]
pub fn read_lines(text: &[u8], lead: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let mut digits = [[b'0'; 8]; BATCH];
    let (length, count) = gather(text, lead, &mut digits).filter(|it| it.1 != 0)?;
    let (mut bytes, mut is_valid) = ([0; 4 * BATCH], true);
    let digits = digits[..count].as_flattened();
    for digit in digits {
        is_valid &= (digit.wrapping_sub(b'0') < 10) | ((digit | 32).wrapping_sub(b'a') < 6);
    }
    for (byte, pair) in bytes.iter_mut().zip(digits.as_chunks().0) {
        let pair = u16::from_le_bytes(*pair);
        // Bit 6 of a digit is set if it is a letter.
        let nibbles = (pair & 0x0f0f) + (pair >> 6 & 0x0101) * 9;
        *byte = (nibbles << 4 | nibbles >> 8) as u8;
    }
    let words = bytes.as_chunks_mut().0[..count].iter_mut();
    words.for_each(|word| *word = u32::from_be_bytes(*word).to_le_bytes());
    is_valid.then(|| out.extend_from_slice(&bytes[..4 * count]))?;
    Some(length)
}

/// Gives the length of some lines, and the number of their words. A line counts only once the next
/// `lead` shows that nothing follows its last word.
#[inline(always)]
fn gather(text: &[u8], lead: &[u8], digits: &mut [[u8; 8]; BATCH]) -> Option<(usize, usize)> {
    (matches!(lead, [b'\n' | b'\r', ..]) && lead.len() <= 16 && text.starts_with(lead))
        .then_some(())?;
    let mask = u128::MAX >> (128 - 8 * lead.len());
    let pattern = u128::from_le_bytes(*text.first_chunk()?) & mask;
    let (mut at, mut whole) = (0, (0, 0));
    for (count, word) in digits.iter_mut().enumerate() {
        let Some(next) = text[at..].first_chunk::<32>() else {
            break;
        };
        // Lines of one word and of two come in no order, so a branch would be mispredicted.
        let gap = select_unpredictable(next[0] == b',', 2, lead.len());
        let is_line = u128::from_le_bytes(next.as_chunks().0[0]) & mask == pattern;
        whole = select_unpredictable(is_line, (at, count), whole);
        let (prefix, rest) = next[gap..].split_first_chunk()?;
        if !((is_line | next.starts_with(b", ")) & (prefix == b"0x")) {
            break;
        }
        *word = *rest.first_chunk()?;
        at += gap + 10;
    }
    Some(whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words and the length of the lines that are read, after a line that is always whole.
    fn read(line: &str) -> Option<(Vec<u32>, usize)> {
        let text = format!(
            "\n.long 0x01234567, 0x89abcDEF\n.long {line}\n.long {:32}",
            "x"
        );
        let mut bytes = Vec::new();
        let length = read_lines(text.as_bytes(), b"\n.long ", &mut bytes)?;
        let words = bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it));
        Some((words.collect(), length))
    }

    #[test]
    fn only_whole_lines_of_plain_words_are_read() {
        let first = vec![0x0123_4567, 0x89ab_cdef];
        assert_eq!(
            read("0xfedcBA98"),
            Some(([&first[..], &[0xfedc_ba98]].concat(), 46))
        );
        for line in [
            "0x123456789",
            "0x12345678+1",
            "0x12345678, 1",
            "0x12345678,",
            "0X12345678",
        ] {
            assert_eq!(read(line), Some((first.clone(), 29)), "{line}");
        }
        for other in (0..128)
            .map(char::from)
            .filter(|it| !it.is_ascii_hexdigit())
        {
            assert_eq!(read(&format!("0x1234{other}678")), None, "{other}");
        }
    }
}

//! The text of recent instructions. Compiled code repeats itself, and copying beats decoding.

const ENTRY_BITS: u32 = 16;
const LONGEST_TEXT: usize = 62;

/// One cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Entry {
    text: [u8; LONGEST_TEXT],
    length: u8,
    /// Of the instruction, in bytes.
    size: u8,
}

/// Holds instructions of one or two words, each in the one place that its words hash to.
pub struct Recent {
    /// The words, and where in `entries` their text is, counted from 1.
    places: Vec<(u64, u32)>,
    entries: Vec<Entry>,
}

#[inline(always)]
fn place_of(words: u64) -> usize {
    (words.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - ENTRY_BITS)) as usize
}

#[inline(always)]
fn words_of(bytes: &[u8], size: usize) -> Option<u64> {
    let words = u64::from_le_bytes(*bytes.first_chunk()?);
    Some(if size == 4 {
        words & 0xffff_ffff
    } else {
        words
    })
}

impl Recent {
    pub fn new() -> Recent {
        Recent {
            places: vec![(0, 0); 1 << ENTRY_BITS],
            entries: Vec::new(),
        }
    }

    /// Appends the text of the instruction that `bytes` start with, and returns its size.
    #[inline(always)]
    pub fn print(&self, bytes: &[u8], out: &mut Vec<u8>) -> Option<usize> {
        let find = |size: u8| {
            let words = words_of(bytes, size.into())?;
            let (held, number) = self.places[place_of(words)];
            let index = (number as usize).wrapping_sub(1);
            self.entries
                .get(index)
                .filter(|entry| held == words && entry.size == size)
        };
        let entry = find(4).or_else(|| find(8))?;
        // Copying a fixed length and cutting it back is faster than copying the right one.
        let end = out.len() + usize::from(entry.length);
        out.extend_from_slice(&entry.text);
        out.truncate(end);
        Some(entry.size.into())
    }

    pub fn remember(&mut self, bytes: &[u8], size: usize, text: &[u8]) {
        let Some(words) = words_of(bytes, size).filter(|_| size <= 8 && text.len() <= LONGEST_TEXT)
        else {
            return;
        };
        let mut entry = Entry {
            text: [0; LONGEST_TEXT],
            length: text.len() as u8,
            size: size as u8,
        };
        entry.text[..text.len()].copy_from_slice(text);
        let (held, number) = &mut self.places[place_of(words)];
        *held = words;
        if *number == 0 {
            self.entries.push(entry);
            *number = self.entries.len() as u32;
        } else {
            self.entries[*number as usize - 1] = entry;
        }
    }
}

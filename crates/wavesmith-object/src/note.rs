//! The records of a `.note` section.

use wavesmith_text::name;

use crate::{Error, Object, elf};

/// An owner's name and a type number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind<'a>(pub &'a [u8], pub u32);

pub const V2_VERSION: Kind = Kind(b"AMD", 1);
pub const V2_ISA_VERSION: Kind = Kind(b"AMD", 3);
/// YAML text.
pub const V2_METADATA: Kind = Kind(b"AMD", 10);
pub const ISA_NAME: Kind = Kind(b"AMD", 11);
/// Pairs of 32-bit register numbers and values.
pub const PAL_REGISTERS: Kind = Kind(b"AMD", 12);
/// MessagePack, for HSA and for PAL.
pub const METADATA: Kind = Kind(b"AMDGPU", 32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note<'a> {
    pub kind: Kind<'a>,
    pub contents: &'a [u8],
}

impl Note<'_> {
    /// Appends the record to a section, whose start must be aligned to four bytes.
    pub fn write(&self, section: &mut Vec<u8>) {
        let Kind(owner, number) = self.kind;
        section.reserve(owner.len() + self.contents.len() + 20);
        for word in [owner.len() as u32 + 1, self.contents.len() as u32, number] {
            section.extend(word.to_le_bytes());
        }
        section.extend(owner);
        section.resize((section.len() + 1).next_multiple_of(4), 0);
        section.extend(self.contents);
        section.resize(section.len().next_multiple_of(4), 0);
    }
}

/// The records of one section.
pub fn read(section: &[u8]) -> Result<Vec<Note<'_>>, Error> {
    let mut notes = Vec::new();
    let mut offset = 0;
    while let Some(rest @ [_, ..]) = section.get(offset..) {
        let (note, size) = read_one(rest).ok_or_else(|| {
            let message =
                format!("the note at offset {offset:#x} runs past the end of its section");
            Error::new(name::DAMAGED_NOTE, message)
        })?;
        notes.push(note);
        offset += size;
    }
    Ok(notes)
}

fn read_one(bytes: &[u8]) -> Option<(Note<'_>, usize)> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let owner = bytes.get(12..)?.get(..word(0)? as usize)?;
    let start = 12 + owner.len().next_multiple_of(4);
    let contents = bytes.get(start..)?.get(..word(4)? as usize)?;
    let kind = Kind(owner.strip_suffix(&[0]).unwrap_or(owner), word(8)?);
    let size = start + contents.len().next_multiple_of(4);
    Some((Note { kind, contents }, size))
}

/// The contents of an object's notes of one kind. A link keeps one for each of its inputs.
pub fn find<'a>(object: &'a Object, kind: Kind) -> Result<Vec<&'a [u8]>, Error> {
    let mut found = Vec::new();
    for section in &object.sections {
        if section.kind == elf::SHT_NOTE {
            let notes = read(&section.data)?.into_iter();
            found.extend(
                notes
                    .filter(|note| note.kind == kind)
                    .map(|note| note.contents),
            );
        }
    }
    Ok(found)
}

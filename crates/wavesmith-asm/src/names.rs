//! Interned names.

use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use hashbrown::HashTable;
use wavesmith_text::Span;
use wavesmith_text::hash::same_name;

#[inline(always)]
pub fn hash(text: &[u8]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(text);
    hasher.finish()
}

/// Names are numbered from zero, in the order in which they came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NameId(pub u32);

#[derive(Default)]
pub struct Names {
    /// Each with its place in `text`.
    table: HashTable<(Span, NameId)>,
    text: Vec<u8>,
}

impl Names {
    pub fn len(&self) -> usize {
        self.table.len()
    }

    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<NameId> {
        let found = self.table.find(
            hash(name),
            #[inline(always)]
            |known| same_name(known.0.of(&self.text), name),
        );
        found.map(|known| known.1)
    }

    #[inline]
    pub fn intern(&mut self, name: &[u8]) -> NameId {
        self.find(name).unwrap_or_else(|| {
            let (id, start) = (NameId(self.len() as u32), self.text.len());
            self.text.extend_from_slice(name);
            let rehash = |known: &(Span, _)| hash(known.0.of(&self.text));
            // Growing hashes every name again, so it starts with room for a kernel's.
            self.table
                .reserve(usize::from(self.table.is_empty()) * 200, rehash);
            let entry = (Span::new(start, self.text.len()), id);
            self.table.insert_unique(hash(name), entry, rehash);
            id
        })
    }
}

impl NameId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

//! Expansions that come again with the same arguments, and so have the same text.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::names::hash;
use crate::source::{Origin, Text};

/// With this many bytes of text kept, or hashes noted, keeping starts afresh.
const MOST_BYTES: usize = 4 << 20;
const MOST_HASHES: usize = 1 << 12;

#[derive(Default)]
pub struct Kept<'a> {
    /// What the expansion in hand follows from: its body, dialect and arguments.
    pub recipe: Vec<u8>,
    /// Most expansions never come again, so the first time leaves only a hash.
    hashes: HashSet<u64>,
    texts: HashMap<Box<[u8]>, Rc<Text<'a>>>,
    bytes: usize,
}

impl<'a> Kept<'a> {
    #[inline]
    pub fn text(&self) -> Option<&Rc<Text<'a>>> {
        self.texts.get(&self.recipe[..])
    }

    /// Notes the recipe. A wrong yes costs only time.
    #[inline]
    pub fn comes_again(&mut self) -> bool {
        if self.hashes.len() >= MOST_HASHES {
            self.hashes.clear();
        }
        !self.hashes.insert(hash(&self.recipe))
    }

    pub fn keep(&mut self, text: &Rc<Text<'a>>) {
        // An expansion holds on to those that its body came from.
        let (mut bytes, mut held) = (self.recipe.len(), &**text);
        while let Origin::Expansion { body, marks } = &held.origin {
            bytes += size_of::<Text>() + held.bytes.len() + size_of_val(&marks[..]);
            held = body;
        }
        if bytes > MOST_BYTES / 16 {
            return;
        }
        if self.bytes + bytes > MOST_BYTES {
            self.texts.clear();
            self.bytes = 0;
        }
        self.bytes += bytes;
        self.texts.insert(self.recipe[..].into(), text.clone());
    }
}

//! The definitions of macros, kept from one source of a series to the next.
//!
//! The sources of a library include the same files, or their generator writes the same macros into
//! each. A definition is recognised by its whole text, so one that changes is another definition.

use std::sync::Arc;

use foldhash::HashMap;
use wavesmith_text::{Cursor, Fault, Span};

use super::macros::Definition;
use crate::lex;
use crate::names::hash;

/// With this much text, the library starts afresh.
const MOST_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Library {
    /// By the hash of its first line: where a block is in `text`, and what it defines.
    known: HashMap<u64, (Span, Arc<Definition>)>,
    text: Vec<u8>,
    /// How many wrappers have been numbered.
    wrappers: u16,
}

impl Library {
    /// Takes the block that the directive at `opening` starts.
    pub fn read(&mut self, opening: Span, cursor: &mut Cursor) -> Result<Arc<Definition>, Fault> {
        let (start, rest) = (cursor.pos, cursor.rest());
        let key = hash(&rest[..lex::line_end(rest, 0)]);
        if let Some((block, definition)) = self.known.get(&key)
            && let Some(after) = rest.strip_prefix(block.of(&self.text))
            && Cursor::new(after).at_statement_end()
        {
            cursor.pos += rest.len() - after.len();
            return Ok(definition.clone());
        }
        let mut definition = Definition::read(opening, cursor)?;
        let block = &cursor.text[start..cursor.pos];
        if block.len() > MOST_BYTES / 4 || !lex::is_closed(block) {
            return Ok(Arc::new(definition));
        }
        if self.text.len() + block.len() > MOST_BYTES {
            self.known.clear();
            self.text.clear();
        }
        if let Some(mnemonic) = definition.sole_mnemonic(block) {
            self.wrappers = self.wrappers.saturating_add(1);
            definition.wrapper = Some((mnemonic, self.wrappers));
        }
        let place = Span::new(self.text.len(), self.text.len() + block.len());
        self.text.extend_from_slice(block);
        let entry = self
            .known
            .entry(key)
            .insert_entry((place, Arc::new(definition)));
        Ok(entry.get().1.clone())
    }
}

//! Telling what a word is without reading its statement, for an editor's colours.

use wavesmith_text::Cursor;

/// Whether a text starts with what some GPU would read as a register.
pub fn starts_with_register(text: &[u8]) -> bool {
    crate::register::starts(&Cursor::new(text))
}

//! `--listing`: address, bytes and source side by side.

use wavesmith_asm::SourceMap;
use wavesmith_object::Object;

use crate::report::printable;

/// More than the longest instruction. The rest of a block of data is left out.
const BYTES_SHOWN: usize = 20;
/// Three words.
const BYTES_WIDTH: usize = 26;

pub fn render(name: &str, map: &SourceMap, object: &Object) -> String {
    let (mut text, mut current) = (String::new(), None);
    for statement in map.statements() {
        let section = object.section(statement.section);
        if current.replace(statement.section) != Some(statement.section) {
            let section = String::from_utf8_lossy(&section.name);
            text += &printable(&format!("; {name}, section {section}"));
            text.push('\n');
        }
        let rest = section
            .data
            .get(statement.offset as usize..)
            .unwrap_or_default();
        let bytes = &rest[..rest.len().min(statement.size as usize)];
        let word = |word: &[u8]| String::from_iter(word.iter().map(|byte| format!("{byte:02x}")));
        let mut words: Vec<_> = bytes.chunks(4).take(BYTES_SHOWN / 4).map(word).collect();
        words.extend((bytes.len() > BYTES_SHOWN).then(|| "...".into()));
        let line = statement
            .called_from
            .as_ref()
            .unwrap_or(&statement.position)
            .line;
        let mark = if statement.called_from.is_some() {
            '+'
        } else {
            ' '
        };
        let (offset, words, source) = (
            statement.offset,
            words.join(" "),
            printable(&statement.text),
        );
        text += &format!("{offset:08x}  {words:BYTES_WIDTH$} {line:5}{mark} {source}\n");
    }
    text
}

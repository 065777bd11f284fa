//! Gives the errors of a link the lines of source that cause them.

use wavesmith_asm::{Diagnostic, Fix, Level, SourceMap};
use wavesmith_object::{Definition, Error, Object, Referent, SectionId};
use wavesmith_text::is_name_part;

/// Whether a link of this object alone may lack a symbol. It is cheap, and seldom true.
pub fn lacks_symbols(object: &Object) -> bool {
    (object.symbols.iter()).any(|it| it.definition == Definition::Undefined)
}

/// The error of a link of `object` alone, at the statement that holds its relocation.
pub fn locate(error: &Error, object: &Object, map: &SourceMap) -> Option<Diagnostic> {
    let site = error.site.as_deref()?;
    let mut sections = (0..).map(SectionId).zip(&object.sections);
    let (section, relocation) = sections.find_map(|(id, section)| {
        let mut own = section.relocations.iter();
        let found = own.find(|&it| *section.name == *site.section && *it == site.relocation);
        Some((id, found?))
    })?;
    let statement = map.statement_at(section, relocation.offset)?;
    let mut diagnostic = Diagnostic {
        name: error.name,
        level: Level::Error,
        trap: false,
        message: site.message.clone(),
        position: statement.position,
        labels: Vec::new(),
        help: error.help.clone(),
        fix: None,
        expanded: None,
        chain: statement.chain,
    };
    if let Referent::Symbol(id) = relocation.referent {
        let symbol = &object.symbols[id.0 as usize];
        let is_written = underline(&mut diagnostic, &symbol.name);
        let known = (object.symbols.iter()).filter(|it| it.definition != Definition::Undefined);
        let known = known.filter_map(|it| str::from_utf8(&it.name).ok());
        if symbol.definition == Definition::Undefined
            && let Some(meant) = wavesmith_text::nearest(&symbol.name, known)
        {
            diagnostic.help = Some(format!("did you mean `{meant}`?"));
            diagnostic.fix = is_written.then(|| Fix {
                position: diagnostic.position.clone(),
                replacement: meant.into(),
            });
        }
    }
    Some(diagnostic)
}

/// Narrows the diagnostic to the name, if the statement spells it out.
fn underline(diagnostic: &mut Diagnostic, name: &[u8]) -> bool {
    let position = &mut diagnostic.position;
    let (line, old) = (position.source_line.as_bytes(), position.underline.clone());
    let is_part = |at: usize| {
        line.get(at)
            .is_some_and(|&it| is_name_part(it) && it != b'@')
    };
    let is_name = |&at: &usize| {
        line[at..].starts_with(name) && !is_part(at.wrapping_sub(1)) && !is_part(at + name.len())
    };
    let found = old.clone().find(is_name);
    if let Some(start) = found {
        position.column += (start - old.start) as u32;
        position.offset += (start - old.start) as u32;
        position.underline = start..start + name.len();
    }
    found.is_some()
}

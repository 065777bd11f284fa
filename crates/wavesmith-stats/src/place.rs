//! An instruction as a reader finds it: by its address, its line and its text.

use wavesmith_isa::{Inst, Target, Undecodable};
use wavesmith_program::{Program, Site};

#[derive(Clone, Debug)]
pub struct Place {
    pub address: u64,
    /// As the source has it. Without one, a branch has its target's address.
    pub text: String,
    pub line: Option<Line>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub file: String,
    /// Inside a macro, this is in its definition.
    pub number: u32,
    /// The line of the main file that led here through macros, repeats or includes.
    pub called_from: Option<u32>,
}

/// Before linking, the offset in the section.
pub fn address(program: &Program, site: Site) -> u64 {
    let section = program.object.section(site.section);
    section.address.wrapping_add(site.offset)
}

impl Place {
    pub fn new(program: &Program, target: &Target, site: Site) -> Place {
        let (address, statement) = (address(program, site), program.statement_at(site));
        let line = statement.as_ref().map(|it| Line {
            file: it.position.file.clone(),
            number: it.position.line,
            called_from: it.called_from.as_ref().map(|it| it.line),
        });
        let text = match statement.filter(|it| it.is_instruction) {
            Some(statement) => Vec::from_iter(statement.text.split_whitespace()).join(" "),
            None => disassemble(program.code_at(site), target, address),
        };
        Place {
            address,
            text,
            line,
        }
    }
}

fn disassemble(code: &[u8], target: &Target, address: u64) -> String {
    let mut inst = Inst::default();
    if let Err(why) = inst.decode_as_hardware(target, code) {
        return as_words(code, &why);
    }
    let end = address.wrapping_add(inst.size() as u64);
    let label = (inst.branch_offset()).map(|it| format!("{:#x}", end.wrapping_add_signed(it)));
    print(&inst, target, label.as_deref())
}

/// With `symbol` in place of its label or its literal.
pub(crate) fn print(inst: &Inst, target: &Target, symbol: Option<&str>) -> String {
    let mut text = Vec::with_capacity(64);
    match symbol {
        Some(symbol) => inst.print_with(target, symbol.as_bytes(), &mut text),
        None => inst.print_plain(target, &mut text),
    }
    String::from_utf8_lossy(text.trim_ascii()).into()
}

/// The start of `code`, which is no instruction.
pub(crate) fn as_words(code: &[u8], why: &Undecodable) -> String {
    let (words, rest) = code[..why.size.min(code.len())].as_chunks();
    let word = |it: &[u8; 4]| format!("{:#010x}", u32::from_le_bytes(*it));
    match words {
        [] => format!(
            ".byte {}",
            Vec::from_iter(rest.iter().map(u8::to_string)).join(", ")
        ),
        _ => format!(
            ".long {}",
            Vec::from_iter(words.iter().map(word)).join(", ")
        ),
    }
}

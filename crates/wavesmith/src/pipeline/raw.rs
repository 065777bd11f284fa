//! Bare machine code, for a loader that takes no ELF file.

use wavesmith_object::{Error, Object, Section, elf};
use wavesmith_text::name;

/// The bytes of an object's one section of code, which must be complete without a linker.
pub fn raw_code<'a>(object: &'a Object) -> Result<&'a [u8], Error> {
    let is_code = |it: &&Section| it.has(elf::SHF_EXECINSTR) && !it.data.is_empty();
    let mut sections = object.sections.iter().filter(is_code);
    let Some(code) = sections.next() else {
        return Ok(&[]);
    };
    let refuse =
        |message: String, help| Err(Error::new(name::NOT_RAW_CODE, message).with_help(help));
    if let Some(other) = sections.next() {
        let [first, second] = [code, other].map(|it| it.name.escape_ascii());
        let message = format!("there is code in both `{first}` and `{second}`");
        return refuse(message, "raw code is one section");
    } else if let Some(relocation) = code.relocations.first() {
        let message = format!(
            "the code at offset {:#x} refers to `{}`, whose address only a linker knows",
            relocation.offset,
            object.name_of(relocation.referent).escape_ascii()
        );
        return refuse(
            message,
            "define it beside the code, and use its distance from a label there",
        );
    }
    Ok(&code.data)
}

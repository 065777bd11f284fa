//! What `llvm-objdump` prints apart from code: sections, symbols, relocations and contents.

use std::fmt::Write;

use wavesmith_object::elf::raw::{Place, RawFile, RawSection, RawSymbol};
use wavesmith_object::{Binding, Error, Object, elf};

use super::Options;
use crate::report::printable;

/// Writing to a `String` cannot fail.
macro_rules! line {
    ($out:expr, $($format:tt)*) => { _ = writeln!($out, $($format)*) };
}

fn shown(name: &[u8]) -> String {
    printable(&String::from_utf8_lossy(name))
}

/// Every table that `options` ask for, in LLVM's order.
pub fn print(file: &RawFile, object: &Object, options: &Options) -> Result<String, Error> {
    let mut out = String::new();
    let sections = file.sections.iter().enumerate();
    let sections = Vec::from_iter(sections.filter(|(_, it)| options.wants_section(it.name)));
    if options.shows_headers {
        headers(&sections, &mut out);
    }
    for (is_wanted, kind, title) in [
        (options.shows_symbols, elf::SHT_SYMTAB, "SYMBOL"),
        (
            options.shows_dynamic_symbols,
            elf::SHT_DYNSYM,
            "DYNAMIC SYMBOL",
        ),
    ] {
        if is_wanted {
            line!(out, "\n{title} TABLE:");
            for entry in file.symbols(kind)? {
                symbol(file, &entry, kind == elf::SHT_DYNSYM, options, &mut out);
            }
        }
    }
    if options.shows_relocations && !options.disassembles && !object.linked {
        relocations(object, options, &mut out);
    }
    if options.shows_contents {
        sections
            .iter()
            .for_each(|(_, section)| contents(section, &mut out));
    }
    Ok(out)
}

fn headers(sections: &[(usize, &RawSection)], out: &mut String) {
    let width = sections
        .iter()
        .map(|(_, it)| it.name.len())
        .fold(13, usize::max)
        .min(u16::MAX.into());
    line!(
        out,
        "\nSections:\nIdx {:width$} Size     VMA              Type",
        "Name"
    );
    for (index, section) in sections {
        let has = |flag| section.flags & flag != 0;
        let is_empty = section.kind == elf::SHT_NOBITS;
        let kinds = [
            ("TEXT", has(elf::SHF_EXECINSTR)),
            (
                "DATA",
                has(elf::SHF_ALLOC) && !has(elf::SHF_EXECINSTR) && !is_empty,
            ),
            ("BSS", has(elf::SHF_ALLOC | elf::SHF_WRITE) && is_empty),
            (
                "DEBUG",
                section.name.starts_with(b".debug") || section.name.starts_with(b".zdebug"),
            ),
        ];
        let kinds = Vec::from_iter(kinds.iter().filter(|it| it.1).map(|it| it.0)).join(", ");
        let (name, size, address) = (shown(section.name), section.size, section.address);
        line!(
            out,
            "{index:3} {name:width$} {size:08x} {address:016x} {kinds}"
        );
    }
}

fn symbol(
    file: &RawFile,
    symbol: &RawSymbol,
    is_dynamic: bool,
    options: &Options,
    out: &mut String,
) {
    // A common symbol shows its size as its address, and its alignment as its size.
    let (place, address, size) = match symbol.place {
        Place::Section(index) => (file.sections[index].name, symbol.value, symbol.size),
        Place::Absolute => (&b"*ABS*"[..], symbol.value, symbol.size),
        Place::Common => (&b"*COM*"[..], symbol.size, symbol.value),
        Place::Undefined | Place::Lds => (&b"*UND*"[..], symbol.value, symbol.size),
    };
    if !(options.addresses.start..=options.addresses.end).contains(&address) {
        return;
    }
    let is = |binding: Binding| symbol.binding == binding as u8;
    let scope = match symbol.place {
        _ if is(Binding::Unique) => 'u',
        Place::Undefined | Place::Common | Place::Lds => ' ',
        _ if is(Binding::Weak) => ' ',
        _ if is(Binding::Local) => 'l',
        _ => 'g',
    };
    let weak = if is(Binding::Weak) { 'w' } else { ' ' };
    let indirect = if symbol.kind == elf::STT_AMDGPU_HSA_KERNEL {
        'i'
    } else {
        ' '
    };
    let table = match symbol.kind {
        _ if is_dynamic => 'D',
        elf::STT_SECTION | elf::STT_FILE => 'd',
        _ => ' ',
    };
    let kind = match symbol.kind {
        elf::STT_FILE => 'f',
        elf::STT_FUNC => 'F',
        elf::STT_OBJECT | elf::STT_COMMON => 'O',
        _ => ' ',
    };
    let visibility = match symbol.other {
        0 => String::new(),
        1 => " .internal".into(),
        2 => " .hidden".into(),
        3 => " .protected".into(),
        other => format!(" {other:#04x}"),
    };
    let name = if symbol.kind == elf::STT_SECTION {
        place
    } else {
        symbol.name
    };
    let (place, name) = (shown(place), shown(&options.name(name)));
    line!(
        out,
        "{address:016x} {scope}{weak}  {indirect}{table}{kind} {place}\t{size:016x}{visibility} {name}"
    );
}

fn relocations(object: &Object, options: &Options, out: &mut String) {
    for section in &object.sections {
        if section.relocations.is_empty() || !options.wants_section(&section.name) {
            continue;
        }
        line!(out, "\nRELOCATION RECORDS FOR [{}]:", shown(&section.name));
        line!(out, "OFFSET           TYPE                     VALUE");
        for it in &section.relocations {
            let value = shown(&super::relocation_value(object, it, options));
            line!(out, "{:016x} {:24} {value}", it.offset, it.kind.name());
        }
    }
}

fn contents(section: &RawSection, out: &mut String) {
    if section.size == 0 || section.kind == elf::SHT_NULL {
        return;
    }
    line!(out, "Contents of section {}:", shown(section.name));
    if section.kind == elf::SHT_NOBITS {
        let (start, end) = (section.address, section.address.wrapping_add(section.size));
        line!(
            out,
            "<skipping contents of bss section at [{start:04x}, {end:04x})>"
        );
    }
    for (row, bytes) in section.data.chunks(16).enumerate() {
        _ = write!(
            out,
            " {:04x}",
            section.address.wrapping_add(16 * row as u64)
        );
        for column in 0..16 {
            out.extend((column % 4 == 0).then_some(' '));
            match bytes.get(column) {
                Some(byte) => _ = write!(out, "{byte:02x}"),
                None => *out += "  ",
            }
        }
        *out += "  ";
        out.extend(
            bytes
                .iter()
                .map(|&byte| char::from(super::as_character(byte))),
        );
        out.push('\n');
    }
}

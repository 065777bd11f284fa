//! `-g`: writing the compilation unit that describes the source.

use gimli::constants::*;

use super::file_table::FileTable;
use super::tables::{ADDRESS_SIZE, SourceLines};
use super::writer::{Encode, Writer};
use crate::output::backend::Backend;
use crate::symbols::{Place, SymbolId};

const PRODUCER: &str = concat!("Wavesmith ", env!("CARGO_PKG_VERSION"));
const UNIT_ENTRY: u8 = 1;
const LABEL_ENTRY: u8 = 2;

/// A section's own symbol, and its size.
type Range = (SymbolId, u64);

/// Gives the label that the line table must define, unless there is no code to describe.
pub fn write(backend: &mut Backend, source: &SourceLines, files: &FileTable) -> Option<SymbolId> {
    let sections = source
        .sections
        .iter()
        .map(|&id| &backend.output.sections[id]);
    let ranges: Vec<Range> = sections.map(|it| (it.symbol, it.size)).collect();
    let &(first, first_size) = ranges.first()?;
    let (version, options) = (backend.output.dwarf.version, backend.reports.options);
    let scattered = ranges.len() > 1 && version >= 3;
    let directory = &files.compilation_directory;

    let unit = Writer::new(backend, ".debug_info", 0).here();
    let abbreviations = abbreviations(backend, scattered, !directory.is_empty());
    address_ranges(backend, unit, &ranges);
    let range_list = scattered.then(|| range_list(backend, &ranges));
    let line_table = backend.symbols.unnamed();

    let mut out = Writer::new(backend, ".debug_info", 0);
    out.open();
    out.number(version.into(), 2);
    if version >= 5 {
        out.extend([DW_UT_compile.0, ADDRESS_SIZE]);
    }
    out.reference(abbreviations, 4);
    if version < 5 {
        out.push(ADDRESS_SIZE);
    }
    out.push(UNIT_ENTRY);
    out.symbol(line_table, 0, 4);
    if let Some(range_list) = range_list {
        out.reference(range_list, 4);
    } else {
        out.symbol(first, 0, ADDRESS_SIZE);
        out.symbol(first, first_size, ADDRESS_SIZE);
    }
    if let Some(parent) = files.directories.first() {
        out.extend(parent.iter().chain(b"/"));
    }
    let main = files.files.get(&1).or(files.root.as_ref());
    out.string(main.map_or(&[], |file| &file.name));
    if !directory.is_empty() {
        out.string(directory);
    }
    out.string(
        options
            .debug_producer
            .as_deref()
            .unwrap_or(PRODUCER)
            .as_bytes(),
    );
    out.number(DW_LANG_Mips_Assembler.0.into(), 2);
    for label in &source.labels {
        let name = out.backend.symbols.name(label.symbol);
        let name = name.strip_prefix(b"_").unwrap_or(name).to_vec();
        out.push(LABEL_ENTRY);
        out.string(&name);
        out.number(label.file.into(), 4);
        out.number(label.line.into(), 4);
        out.address(label.place);
    }
    out.push(0);
    out.close(unit);
    Some(line_table)
}

fn abbreviations(backend: &mut Backend, scattered: bool, has_directory: bool) -> Place {
    let offset = match backend.output.dwarf.version {
        4.. => DW_FORM_sec_offset,
        _ => DW_FORM_data4,
    };
    let unit = [
        (DW_AT_stmt_list, offset, true),
        (DW_AT_ranges, offset, scattered),
        (DW_AT_low_pc, DW_FORM_addr, !scattered),
        (DW_AT_high_pc, DW_FORM_addr, !scattered),
        (DW_AT_name, DW_FORM_string, true),
        (DW_AT_comp_dir, DW_FORM_string, has_directory),
        (DW_AT_producer, DW_FORM_string, true),
        (DW_AT_language, DW_FORM_data2, true),
    ];
    let label = [
        (DW_AT_name, DW_FORM_string, true),
        (DW_AT_decl_file, DW_FORM_data4, true),
        (DW_AT_decl_line, DW_FORM_data4, true),
        (DW_AT_low_pc, DW_FORM_addr, true),
    ];
    let mut out = Writer::new(backend, ".debug_abbrev", 0);
    let start = out.here();
    for (code, tag, children, attributes) in [
        (UNIT_ENTRY, DW_TAG_compile_unit, DW_CHILDREN_yes, &unit[..]),
        (LABEL_ENTRY, DW_TAG_label, DW_CHILDREN_no, &label[..]),
    ] {
        out.push(code);
        out.uleb(tag.0);
        out.push(children.0);
        for (attribute, form, _) in attributes.iter().filter(|(.., present)| *present) {
            out.uleb(attribute.0);
            out.uleb(form.0);
        }
        out.extend([0, 0]);
    }
    out.push(0);
    start
}

fn address_ranges(backend: &mut Backend, unit: Place, ranges: &[Range]) {
    const VERSION: u64 = 2;
    let mut out = Writer::new(backend, ".debug_aranges", 0);
    let start = out.open();
    out.number(VERSION, 2);
    out.reference(unit, 4);
    // No segments; then padding to the size of a pair.
    out.extend([ADDRESS_SIZE, 0, 0, 0, 0, 0]);
    for &(section, size) in ranges {
        out.symbol(section, 0, ADDRESS_SIZE);
        out.number(size, ADDRESS_SIZE);
    }
    out.extend([0; 2 * ADDRESS_SIZE as usize]);
    out.close(start);
}

fn range_list(backend: &mut Backend, ranges: &[Range]) -> Place {
    if backend.output.dwarf.version < 5 {
        let mut out = Writer::new(backend, ".debug_ranges", 0);
        let list = out.here();
        for &(section, size) in ranges {
            // A new base address, and a range from it.
            out.number(u64::MAX, ADDRESS_SIZE);
            out.symbol(section, 0, ADDRESS_SIZE);
            out.number(0, ADDRESS_SIZE);
            out.number(size, ADDRESS_SIZE);
        }
        out.extend([0; 2 * ADDRESS_SIZE as usize]);
        return list;
    }
    let mut out = Writer::new(backend, ".debug_rnglists", 0);
    let table = out.open();
    out.number(5, 2);
    // No segments, and no table of offsets.
    out.extend([ADDRESS_SIZE, 0, 0, 0, 0, 0]);
    let list = out.here();
    for &(section, size) in ranges {
        out.push(DW_RLE_start_length.0);
        out.symbol(section, 0, ADDRESS_SIZE);
        out.uleb(size);
    }
    out.push(DW_RLE_end_of_list.0);
    out.close(table);
    list
}

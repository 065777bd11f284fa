//! Writing `.debug_line` and `.debug_line_str`.

use foldhash::HashMap;
use gimli::constants::*;
use wavesmith_object::elf;

use super::file_table::{File, FileTable};
use super::tables::{ADDRESS_SIZE, Entry, Row, WORD};
use super::writer::{self, Encode, Writer};
use crate::output::backend::Backend;
use crate::output::sections::SectionId;
use crate::symbols::Place;

const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
/// Of the standard opcodes, which are numbered from 1.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const FIRST_SPECIAL: u64 = OPERAND_COUNTS.len() as u64 + 1;
/// The words that `DW_LNS_const_add_pc` advances by.
const CONSTANT_ADVANCE: u64 = (255 - FIRST_SPECIAL) / LINE_RANGE;

/// Gives the start of the table.
pub fn write(backend: &mut Backend, files: &FileTable) -> Place {
    let version = backend.output.dwarf.version;
    let sections = std::mem::take(&mut backend.output.dwarf.lines.sections);
    let mut out = Writer::new(backend, ".debug_line", 0);
    let table = out.open();
    out.number(version.into(), 2);
    if version >= 5 {
        out.extend([ADDRESS_SIZE, 0]);
    }
    let header = out.open();
    out.push(WORD as u8);
    if version >= 4 {
        // Operations in an instruction.
        out.push(1);
    }
    let is_statement = Row::default().is_statement.into();
    out.extend([
        is_statement,
        LINE_BASE as u8,
        LINE_RANGE as u8,
        FIRST_SPECIAL as u8,
    ]);
    out.extend(OPERAND_COUNTS);
    match version {
        5.. => described_names(&mut out, files),
        _ => plain_names(&mut out, files),
    }
    out.close(header);
    for entries in &sections {
        sequences(&mut out, entries, version);
    }
    out.close(table);
    table
}

/// What is to be added to `.debug_line_str`, each string once.
struct Strings<'t> {
    section: SectionId,
    bytes: Vec<u8>,
    offsets: HashMap<&'t [u8], usize>,
}

impl<'t> Strings<'t> {
    fn new(backend: &mut Backend) -> Self {
        let flags = elf::SHF_MERGE | elf::SHF_STRINGS;
        let (sections, name) = (&mut backend.output.sections, b".debug_line_str");
        let section = sections.named(name, elf::SHT_PROGBITS, flags, backend.symbols);
        sections[section].entry_size = 1;
        Strings {
            section,
            bytes: Vec::new(),
            offsets: HashMap::default(),
        }
    }

    fn refer(&mut self, out: &mut Writer, text: &'t [u8]) {
        let offset = *self.offsets.entry(text).or_insert(self.bytes.len());
        if offset == self.bytes.len() {
            self.bytes.string(text);
        }
        let section = &out.backend.output.sections[self.section];
        let (symbol, offset) = (section.symbol, section.size + offset as u64);
        out.symbol(symbol, offset, 4);
    }

    fn write(self, backend: &mut Backend) {
        backend.output.sections.push();
        backend.output.sections.switch(self.section, 0);
        backend.output.emit_bytes(&self.bytes);
        backend.output.sections.pop();
    }
}

fn plain_names(out: &mut Writer, table: &FileTable) {
    for directory in &table.directories {
        out.string(directory);
    }
    out.push(0);
    for file in table.files.values() {
        out.string(&file.name);
        out.uleb(file.directory);
        // No time and no size.
        out.extend([0, 0]);
    }
    out.push(0);
}

fn described_names(out: &mut Writer, table: &FileTable) {
    let mut strings = Strings::new(out.backend);
    let describe = |out: &mut Writer, columns: &[(DwLnct, DwForm)]| {
        out.push(columns.len() as u8);
        for (content, form) in columns {
            out.uleb(content.0);
            out.uleb(form.0);
        }
    };
    let mut columns = vec![(DW_LNCT_path, DW_FORM_line_strp)];
    describe(out, &columns);
    out.uleb(table.directories.len() as u64 + 1);
    for directory in [&table.compilation_directory]
        .into_iter()
        .chain(&table.directories)
    {
        strings.refer(out, directory);
    }

    columns.push((DW_LNCT_directory_index, DW_FORM_udata));
    columns.extend((!table.any_without_checksum).then_some((DW_LNCT_MD5, DW_FORM_data16)));
    columns.extend((table.any_with_source).then_some((DW_LNCT_LLVM_source, DW_FORM_line_strp)));
    describe(out, &columns);
    let root = table.root.as_ref().or(table.files.get(&1));
    let files: Vec<&File> = root.into_iter().chain(table.files.values()).collect();
    out.uleb(files.len() as u64);
    for file in files {
        strings.refer(out, &file.name);
        out.uleb(file.directory);
        if let Some(checksum) = file.checksum.filter(|_| !table.any_without_checksum) {
            out.extend(checksum.to_be_bytes());
        }
        if table.any_with_source {
            strings.refer(out, file.source.as_deref().unwrap_or_default());
        }
    }
    strings.write(out.backend);
}

/// Writes the entries of one section.
fn sequences(out: &mut Writer, entries: &[(Place, Entry)], version: u8) {
    let mut previous: Option<(u64, Row)> = None;
    let mut is_exact = true;
    for &(place, entry) in entries {
        let offset = out.backend.offset_of(place);
        match entry {
            Entry::Break(label) => {
                if let Some((from, _)) = previous.take() {
                    end_sequence(out, offset.wrapping_sub(from) / WORD);
                }
                writer::define_named(out.backend, label);
            }
            Entry::Row(row) => {
                let (from, before) = previous.unwrap_or((offset, Row::default()));
                set_registers(out, &before, &row, version);
                if previous.is_none() {
                    out.extend([0, 1 + ADDRESS_SIZE, DW_LNE_set_address.0]);
                    out.address(place);
                }
                if is_exact {
                    is_exact = check_advance(out, offset.wrapping_sub(from), place);
                }
                let lines = i64::from(row.line) - i64::from(before.line);
                add_row(out, lines, offset.wrapping_sub(from) / WORD);
                previous = Some((offset, row));
            }
        }
    }
    if let (Some((from, _)), Some(&(place, _))) = (previous, entries.last()) {
        let end = out.backend.output.sections[out.backend.output.sections.section_of(place)].size;
        end_sequence(out, end.wrapping_sub(from) / WORD);
    }
}

/// Says whether the table can hold the distance to the row at `place`, and reports it if not.
fn check_advance(out: &mut Writer, distance: u64, place: Place) -> bool {
    let is_exact = distance.is_multiple_of(WORD);
    if !is_exact {
        let section =
            out.backend.output.sections[out.backend.output.sections.section_of(place)].location;
        let at = out.backend.writer_of(place.part, place.offset as usize);
        out.backend
            .reports
            .report_at(at.unwrap_or(section), writer::rounded_address("this"));
    }
    is_exact
}

fn set_registers(out: &mut Vec<u8>, before: &Row, row: &Row, version: u8) {
    let set = |out: &mut Vec<u8>, opcode: DwLns, old: u32, new: u32| {
        if old != new {
            out.push(opcode.0);
            out.uleb(new);
        }
    };
    set(out, DW_LNS_set_file, before.file, row.file);
    set(
        out,
        DW_LNS_set_column,
        before.column.into(),
        row.column.into(),
    );
    if row.discriminator != 0 && version >= 4 {
        let mut operation = vec![DW_LNE_set_discriminator.0];
        operation.uleb(row.discriminator);
        out.extend([0, operation.len() as u8]);
        out.extend(operation);
    }
    set(out, DW_LNS_set_isa, before.isa.into(), row.isa.into());
    let flags = [
        (row.is_statement != before.is_statement, DW_LNS_negate_stmt),
        (row.basic_block, DW_LNS_set_basic_block),
        (row.prologue_end, DW_LNS_set_prologue_end),
        (row.epilogue_begin, DW_LNS_set_epilogue_begin),
    ];
    out.extend(
        flags
            .iter()
            .filter(|(wanted, _)| *wanted)
            .map(|(_, opcode)| opcode.0),
    );
}

fn add_row(out: &mut Vec<u8>, mut lines: i64, words: u64) {
    let far = !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines);
    if far {
        out.push(DW_LNS_advance_line.0);
        out.sleb(std::mem::take(&mut lines));
    }
    let standing = FIRST_SPECIAL + (lines - LINE_BASE) as u64;
    let special =
        |words: u64| u8::try_from(words.checked_mul(LINE_RANGE)?.checked_add(standing)?).ok();
    if lines == 0 && words == 0 {
        out.push(DW_LNS_copy.0);
    } else if let Some(opcode) = special(words) {
        out.push(opcode);
    } else if let Some(opcode) = words.checked_sub(CONSTANT_ADVANCE).and_then(special) {
        out.extend([DW_LNS_const_add_pc.0, opcode]);
    } else {
        out.push(DW_LNS_advance_pc.0);
        out.uleb(words);
        out.push(if far { DW_LNS_copy.0 } else { standing as u8 });
    }
}

fn end_sequence(out: &mut Vec<u8>, words: u64) {
    match words {
        0 => {}
        CONSTANT_ADVANCE => out.push(DW_LNS_const_add_pc.0),
        _ => {
            out.push(DW_LNS_advance_pc.0);
            out.uleb(words);
        }
    }
    out.extend([0, 1, DW_LNE_end_sequence.0]);
}

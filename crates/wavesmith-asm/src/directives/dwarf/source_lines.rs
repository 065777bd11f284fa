//! `-g`: taking note of the source's own lines and labels.

use wavesmith_object::elf;
use wavesmith_text::{Cursor, Span};

use crate::assembler::Assembler;
use crate::files::FrameKind;
use crate::lex;
use crate::output::dwarf::file_table::{File, FileTable};
use crate::output::dwarf::tables::{Label, Marker, ROW_COST, Row, SourceLines};
use crate::symbols::SymbolId;

pub fn start(asm: &mut Assembler) {
    let (main, directory) = (
        &asm.input.reports.files.all[0],
        &asm.options.compilation_directory,
    );
    let mut path = main.path.clone();
    if let Some(name) = &asm.options.debug_main_file {
        path.replace_range(path.rfind('/').map_or(0, |slash| slash + 1).., name);
    }
    let inside = path.strip_prefix(directory.trim_end_matches('/'));
    let inside = inside.filter(|_| !directory.is_empty());
    let name = inside.and_then(|it| it.strip_prefix('/')).unwrap_or(&path);
    let checksum = || u128::from_be_bytes(md5::compute(&*main.bytes).0);
    let root = File {
        name: name.into(),
        checksum: (asm.output.dwarf.version >= 5).then(checksum),
        ..File::default()
    };
    let mut table = FileTable::default();
    table.set_root(directory.clone().into(), root);
    asm.output.dwarf.files = Some(table);
    asm.output.dwarf.source = Some(SourceLines {
        markers: markers(&main.bytes),
        ..SourceLines::default()
    });
    asm.output.dwarf.watching = true;
}

fn markers(text: &[u8]) -> Vec<Marker> {
    let marker = |(at, line): (u32, &[u8])| {
        let mut cursor = Cursor::new(line.strip_prefix(b"#")?);
        cursor.skip_blanks();
        let line = super::files::integer(&mut cursor, "").ok()? as u32;
        let name = lex::raw_string(&mut cursor).ok()?.into();
        Some(Marker { at, line, name })
    };
    let lines = text.split(|&byte| byte == b'\n');
    (1..).zip(lines).filter_map(marker).collect()
}

pub fn instruction(asm: &mut Assembler, mnemonic: Span) {
    if asm.output.dwarf.source.is_none() || !in_code(asm) {
        return;
    }
    // All that a macro or a repeat expands to is on the line that started it.
    let here = asm.locate(mnemonic);
    let calls = asm.input.reports.files.chain(here);
    let calls = calls.filter(|(kind, _)| *kind != FrameKind::File);
    let location = calls.last().map_or(here, |(_, call)| call);
    let line = asm.input.reports.files.all[location.file as usize].debug_line(location.start);
    let marked = (location.file == 0).then_some(line);
    let (file, shift) = current_file(asm, marked, true);
    let row = Row {
        file,
        line: line.wrapping_add(shift),
        ..Row::default()
    };
    asm.output.dwarf.announce(row, &asm.output.sections);
    if let Some(source) = &mut asm.output.dwarf.source {
        source.sections.insert(asm.output.sections.current_id());
    }
    asm.input.reports.charge(ROW_COST);
}

pub fn label(asm: &mut Assembler, symbol: SymbolId, name: Span) {
    if asm.output.dwarf.source.is_none() {
        return;
    }
    let location = asm.locate(name);
    let line = asm.input.reports.files.all[location.file as usize].debug_line(location.start);
    let (file, _) = current_file(asm, (location.file == 0).then_some(line), false);
    let (wanted, place) = (
        in_code(asm) && !asm.symbols[symbol].temporary,
        asm.output.sections.here(),
    );
    if let Some(source) = asm.output.dwarf.source.as_mut().filter(|_| wanted) {
        source.labels.push(Label {
            symbol,
            place,
            file,
            line,
        });
    }
}

fn in_code(asm: &Assembler) -> bool {
    let code = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
    asm.output.sections[asm.output.sections.current_id()].flags & code == code
}

/// The file's number, and what to add to a line, after the markers before `line` of the main file.
/// As in LLVM, only an instruction `follows` a marker into another file.
fn current_file(asm: &mut Assembler, line: Option<u32>, follows: bool) -> (u32, u32) {
    let version = asm.output.dwarf.version;
    let (Some(source), Some(table)) = (&mut asm.output.dwarf.source, &mut asm.output.dwarf.files)
    else {
        return (0, 0);
    };
    let passed = source
        .markers
        .partition_point(|marker| Some(marker.at) < line);
    let passed = &source.markers[..passed];
    let named = |marker: &Marker| File {
        name: marker.name.clone(),
        ..File::default()
    };
    let file = source.file.get_or_insert_with(|| {
        if let Some(first) = passed.first() {
            table.set_root(table.compilation_directory.clone(), named(first));
        }
        table.number(table.root.clone().unwrap_or_default(), version)
    });
    match passed.last().filter(|_| follows) {
        Some(marker) => {
            *file = table.number(named(marker), version);
            (*file, marker.line.wrapping_sub(marker.at + 1))
        }
        None => (*file, 0),
    }
}

//! Writing `.eh_frame` and `.debug_frame`.

use gimli::constants::*;
use wavesmith_object::elf;

use super::tables::{ADDRESS_SIZE, Frame, PROGRAM_COUNTER, Pointer, Step, WORD};
use super::writer::{self, Encode, Writer};
use crate::output::backend::Backend;
use crate::symbols::Place;

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Exceptions,
    Debug,
}

impl Table {
    fn address_size(self) -> u8 {
        match self {
            Table::Exceptions => 4,
            Table::Debug => ADDRESS_SIZE,
        }
    }
}

pub fn write(backend: &mut Backend) {
    let mut frames = std::mem::take(&mut backend.output.dwarf.frames);
    for &index in &frames.open {
        let message = "this frame has no `.cfi_endproc`";
        backend
            .reports
            .error_at(frames.all[index].location, "cfi-frame", message);
    }
    if frames.all.is_empty() {
        return;
    }
    frames
        .all
        .sort_by_cached_key(|frame| common_part(backend, frame));
    let (exceptions, debug) = frames.sections.unwrap_or((true, false));
    if exceptions {
        let mut out = Writer::new(backend, ".eh_frame", elf::SHF_ALLOC);
        write_table(&mut out, &frames.all, Table::Exceptions);
    }
    if debug {
        write_table(
            &mut Writer::new(backend, ".debug_frame", 0),
            &frames.all,
            Table::Debug,
        );
    }
}

/// What frames that share an entry of `.eh_frame` agree in, ordered as LLVM orders them.
fn common_part(backend: &Backend, frame: &Frame) -> impl Ord + use<> {
    let encoding = |pointer: Option<Pointer>| pointer.map(|it| it.encoding.0);
    (
        frame
            .personality
            .map(|it| backend.symbols.name(it.symbol).to_vec()),
        encoding(frame.personality),
        encoding(frame.language_data),
        frame.signal,
        frame.simple,
        frame.return_column.map_or(u32::MAX, |(column, _)| column),
    )
}

fn write_table(out: &mut Writer, frames: &[Frame], table: Table) {
    let mut common = out.here();
    for (index, frame) in frames.iter().enumerate() {
        let differs =
            |from: &Frame| common_part(out.backend, from) != common_part(out.backend, frame);
        if index == 0 || table == Table::Exceptions && differs(&frames[index - 1]) {
            common = common_entry(out, frame, table);
        }
        let entry = frame_entry(out, frame, common, table);
        let is_last = index + 1 == frames.len();
        out.align(
            if is_last {
                ADDRESS_SIZE
            } else {
                table.address_size()
            }
            .into(),
        );
        out.close(entry);
    }
}

fn common_entry(out: &mut Writer, frame: &Frame, table: Table) -> Place {
    let (id, version) = match (table, out.backend.output.dwarf.version) {
        (Table::Exceptions, _) => (0, 1),
        (Table::Debug, ..3) => (u64::MAX, 1),
        (Table::Debug, version) => (u64::MAX, version.min(4)),
    };
    let entry = out.open();
    out.number(id, 4);
    out.push(version);
    if table == Table::Exceptions {
        let letters = [
            (b'z', true),
            (b'P', frame.personality.is_some()),
            (b'L', frame.language_data.is_some()),
            (b'R', true),
            (b'S', frame.signal),
        ];
        out.extend(
            letters
                .iter()
                .filter(|(_, present)| *present)
                .map(|(letter, _)| letter),
        );
    }
    out.push(0);
    if version >= 4 {
        out.extend([ADDRESS_SIZE, 0]);
    }
    // The units of code and of data offsets.
    out.extend([WORD as u8; 2]);
    let (column, location) = frame
        .return_column
        .unwrap_or((PROGRAM_COUNTER, frame.location));
    if version > 1 {
        out.uleb(column);
    } else {
        out.push(column as u8);
        if column > u8::MAX.into() {
            let message = format!("the return column is {column}, but this table holds 0 to 255");
            out.backend.trap(location, "truncated-value", message);
        }
    }
    if table == Table::Exceptions {
        let personality = frame.personality.map_or(0, |it| 1 + it.width);
        out.push(personality + u8::from(frame.language_data.is_some()) + 1);
        if let Some(personality) = frame.personality {
            out.push(personality.encoding.0);
            pointer(out, personality);
        }
        out.extend(frame.language_data.map(|it| it.encoding.0));
        out.push((DW_EH_PE_pcrel | DW_EH_PE_sdata4).0);
    }
    out.align(table.address_size().into());
    out.close(entry);
    entry
}

fn frame_entry(out: &mut Writer, frame: &Frame, common: Place, table: Table) -> Place {
    let entry = out.open();
    if table == Table::Exceptions {
        let distance = out.here().offset - common.offset;
        out.number(distance.into(), 4);
        let start = writer::label_at(out.backend, frame.start);
        out.relative(start, table.address_size());
    } else {
        out.reference(common, 4);
        out.address(frame.start);
    }
    let mut offset = out.backend.offset_of(frame.start);
    let size = out.backend.offset_of(frame.end).wrapping_sub(offset);
    out.number(size, table.address_size());
    if table == Table::Exceptions {
        out.push(frame.language_data.map_or(0, |it| it.width));
        if let Some(language_data) = frame.language_data {
            pointer(out, language_data);
        }
    }
    for (place, step) in &frame.steps {
        if !out
            .backend
            .offset_of(*place)
            .wrapping_sub(offset)
            .is_multiple_of(WORD)
        {
            out.backend.reports.report_at(
                frame.location,
                writer::rounded_address("a rule of this frame"),
            );
        }
        let before = std::mem::replace(&mut offset, out.backend.offset_of(*place));
        advance(out, offset.wrapping_sub(before) / WORD);
        match step {
            Step::Instruction(bytes) => out.extend(bytes),
            Step::Label(label) => writer::define_named(out.backend, *label),
        }
    }
    entry
}

fn pointer(out: &mut Writer, pointer: Pointer) {
    match pointer.encoding.application() == DW_EH_PE_pcrel {
        true => out.relative(pointer.symbol, pointer.width),
        false => out.symbol(pointer.symbol, 0, pointer.width),
    }
}

fn advance(out: &mut Vec<u8>, words: u64) {
    let (opcode, width) = match words {
        0 => return,
        1..0x40 => (DW_CFA_advance_loc.0 | words as u8, 0),
        0x40..0x100 => (DW_CFA_advance_loc1.0, 1),
        0x100..0x1_0000 => (DW_CFA_advance_loc2.0, 2),
        _ => (DW_CFA_advance_loc4.0, 4),
    };
    out.push(opcode);
    out.number(words, width);
}

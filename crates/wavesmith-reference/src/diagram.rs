//! Bit fields as text.

use crate::{Field, FieldKind};

/// A field's bits as runs, each with its highest bit and its lowest; the most significant first.
pub(crate) fn runs(field: &Field) -> Vec<[u8; 2]> {
    let runs = field
        .bits
        .chunk_by(|low, high| low.checked_add(1) == Some(*high));
    runs.rev().map(|run| [run[run.len() - 1], run[0]]).collect()
}

/// One 32-bit word, two columns a bit. A name that does not fit is a letter, explained below.
pub(crate) fn word(fields: &[Field], word: usize) -> String {
    // From the highest bit: the field that has it, and its place in the field's value.
    let owner = |bit: usize| {
        let place = |field: &Field| field.bits.iter().position(|&it| usize::from(it) == bit);
        fields
            .iter()
            .enumerate()
            .find_map(|(index, field)| Some((bit, index, place(field)?)))
    };
    let owners = Vec::from_iter((32 * word..32 * word + 32).rev().filter_map(owner));
    let (mut numbers, mut legend) = (String::new(), Vec::new());
    let [mut borders, mut names, mut values] = [const { Vec::new() }; 3];
    for cell in owners.chunk_by(|one, next| one.1 == next.1) {
        let (field, width) = (&fields[cell[0].1], 2 * cell.len() - 1);
        let (high, low) = (cell[0].0.to_string(), cell[cell.len() - 1].0.to_string());
        let start = 1 + 2 * (31 - cell[0].0 % 32);
        if numbers.len() < start {
            numbers = format!("{numbers:start$}{high}");
        }
        if cell.len() > 1 && numbers.len() + low.len() < start + width {
            numbers = format!("{numbers:0$}{low}", start + width - low.len());
        }
        let name = match &*field.name {
            // The drawing names what can be set, and what has a value for a reason.
            "encoding" | "reserved" => String::new(),
            name if field.kind == FieldKind::Fixed
                && (name.len() > width || field.value == Some(0)) =>
            {
                String::new()
            }
            name if name.len() <= width => name.into(),
            name => {
                crate::form::add(&mut legend, name);
                letter(legend.iter().position(|it| *it == name).unwrap_or_default()).into()
            }
        };
        let digit = |place: usize| {
            field
                .value
                .map_or("·", |it| ["0", "1"][(it >> place & 1) as usize])
        };
        borders.push("─".repeat(width));
        names.push(format!("{name:^width$}"));
        values.push(Vec::from_iter(cell.iter().map(|it| digit(it.2))).join(" "));
    }
    let mut lines = vec![
        numbers,
        format!("┌{}┐", borders.join("┬")),
        format!("│{}│", names.join("│")),
        format!("│{}│", values.join("│")),
        format!("└{}┘", borders.join("┴")),
    ];
    for (index, name) in legend.iter().enumerate() {
        let key = format!(" {}={name}", letter(index));
        match lines.last_mut() {
            Some(line) if index > 0 && line.len() + key.len() <= 65 => *line += &key,
            _ => lines.push(key),
        }
    }
    lines.join("\n")
}

fn letter(index: usize) -> char {
    char::from(b'A' + index as u8)
}

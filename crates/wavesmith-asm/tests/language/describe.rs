//! Results as text that does not depend on the order of symbols.

use wavesmith_asm::{Assembled, Position};
use wavesmith_object::{Definition, Object, elf};

/// In words, with a run of equal ones counted.
fn hex(bytes: &[u8]) -> String {
    let word = |word: &[u8]| word.iter().map(|byte| format!("{byte:02x}")).collect();
    let words: Vec<String> = bytes.chunks(4).map(word).collect();
    let runs = words.chunk_by(|a, b| a == b).map(|run| match run.len() {
        1 => format!(" {}", run[0]),
        count => format!(" {}*{count}", run[0]),
    });
    runs.collect()
}

pub fn object(object: &Object) -> String {
    let mut lines = Vec::new();
    for section in &object.sections {
        let (name, kind, flags) = (section.name.escape_ascii(), section.kind, section.flags);
        let mut line = format!(
            "section {name} type={kind:#x} flags={flags:#x} align={}",
            section.align
        );
        if section.entry_size + section.reserved > 0 {
            line += &format!(
                " entry={} reserved={}",
                section.entry_size, section.reserved
            );
        }
        if let Some(group) = section.group.map(|id| object.groups[id.0 as usize]) {
            line += &format!(
                " group={} comdat={}",
                object.name_of(group.signature).escape_ascii(),
                group.comdat
            );
        }
        if let Some(link) = section.link {
            line += &format!(" link={}", object.section(link).name.escape_ascii());
        }
        match kind {
            elf::SHT_LLVM_ADDRSIG => line.extend(section.data.iter().map(|&index| {
                format!(
                    " {}",
                    object.symbols[usize::from(index)].name.escape_ascii()
                )
            })),
            _ => line += &hex(&section.data),
        }
        lines.push(line);
        lines.extend(section.relocations.iter().map(|it| {
            let referent = object.name_of(it.referent).escape_ascii();
            format!(
                "relocation {name}+{:#04x} {:?} {referent}{:+}",
                it.offset, it.kind, it.addend
            )
        }));
    }
    lines.extend(object.symbols.iter().map(|it| {
        let value = match it.definition {
            Definition::InSection { section, offset } => {
                format!("{}+{offset}", object.section(section).name.escape_ascii())
            }
            other => format!("{other:?}"),
        };
        let name = it.name.escape_ascii();
        format!(
            "symbol {name} {value} {:?} {:?} type={} size={}",
            it.binding, it.visibility, it.kind, it.size
        )
    }));
    lines.sort();
    lines.join("\n") + "\n"
}

fn place(at: &Position) -> String {
    format!(
        "{}:{}:{} `{}`",
        at.file,
        at.line,
        at.column,
        &at.source_line[at.underline.clone()]
    )
}

pub fn assembled(result: &Assembled) -> String {
    let mut text =
        String::from_utf8_lossy(&[&result.printed[..], &result.text].concat()).into_owned();
    for it in &result.diagnostics {
        text += &format!(
            "{} {:?} [{}] {}\n",
            place(&it.position),
            it.level,
            it.name,
            it.message
        );
        text.extend(
            it.expanded
                .iter()
                .map(|line| format!("  expanded: {line}\n")),
        );
        text.extend(
            it.labels
                .iter()
                .map(|label| format!("  {} {}\n", place(&label.position), label.text)),
        );
        text.extend(
            it.chain
                .iter()
                .take(3)
                .map(|step| format!("  from {} {:?}\n", place(&step.position), step.kind)),
        );
        text.extend(it.help.iter().map(|help| format!("  help: {help}\n")));
    }
    text + &result.object.as_ref().map(object).unwrap_or_default()
}

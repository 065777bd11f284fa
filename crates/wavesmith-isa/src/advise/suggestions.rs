//! The edits that might fix a fault, likeliest first.

use super::candidate::{Edit, Piece};
use super::renames;
use crate::catalog::Mnemonic;
use crate::parse::split_suffix;
use crate::{Target, register};
use wavesmith_text::{Cursor, Fault, Span, is_name_part, name};

pub(super) struct Suggestion {
    pub edit: Edit,
    /// `None` if the fault's own help already describes the edit.
    pub help: Option<String>,
    /// The advice holds even if something else is wrong with the statement.
    pub is_certain: bool,
}

/// `is_first` says that `text` is still what its author wrote.
pub(super) fn of(fault: &Fault, text: &[u8], target: &Target, is_first: bool) -> Vec<Suggestion> {
    let (gpu, is_unavailable) = (target.processor().name, fault.name == name::NOT_ON_TARGET);
    let mut suggestions = Vec::from_iter(own_fix(fault, text).or_else(|| reordering(fault, text)));
    let mut offer = |edit, help, is_certain| {
        let help = Some(help);
        suggestions.push(Suggestion {
            edit,
            help,
            is_certain,
        })
    };
    let word_at = |pos| {
        let (bare, _) = split_suffix(Cursor { text, pos }.peek_name());
        let name = String::from_utf8_lossy(bare).to_ascii_lowercase();
        (Span::new(pos, pos + bare.len()), name)
    };
    let other_names = |name: &str| {
        let others = Mnemonic::named(name).map(|it| renames::of_instruction(it, target));
        others.into_iter().flatten().map(Mnemonic::name)
    };
    let at = fault.span.start as usize;
    let (mnemonic, name) = word_at(0);
    if is_unavailable {
        let (span, word) = word_at(at);
        for other in other_names(&word) {
            offer(
                Edit::new(span, other),
                format!("on {gpu} it is `{other}`"),
                true,
            );
        }
        for (length, other, note) in renames::of_modifier(&text[at..]) {
            let note = if note.is_empty() {
                String::new()
            } else {
                format!(": {note}")
            };
            let edit = Edit::new(Span::new(at, at + length), other);
            // Which hint is right shows only once the whole statement has been read.
            let is_certain = !other.starts_with("th:");
            offer(edit, format!("on {gpu} it is `{other}`{note}"), is_certain);
        }
    } else if is_first {
        // Some names have meant several instructions.
        for other in other_names(&name) {
            let help = format!("on {gpu}, the instruction with these operands is `{other}`");
            offer(Edit::new(mnemonic, other), help, false);
        }
    }
    // From gfx12, some operands that took constants take only registers.
    if fault.span.of(text).trim_ascii_end() == b"0" && target.has(crate::Features::GFX12) {
        let edit = Edit::new(Span::new(at, at + 1), "null");
        offer(edit, format!("on {gpu}, write `null` for this 0"), false);
    }
    let (symbol, cursor) = (word_at(at).0, Cursor { text, pos: at });
    let is_lone_symbol =
        fault.span.of(text).trim_ascii_end() == symbol.of(text) && !register::starts(&cursor);
    if fault.name == name::OPERAND_MISMATCH && at > 0 && is_lone_symbol {
        for file in ["v", "s"] {
            let (open, close) = (Piece::New(format!("{file}[")), Piece::New("]".into()));
            let (span, pieces) = (symbol, vec![open, Piece::Copied(symbol), close]);
            let name = symbol.of(text).escape_ascii();
            let help = format!("if `{name}` is a register's number, write `{file}[{name}]`");
            offer(Edit { span, pieces }, help, false);
        }
    }
    let suffix = Span::new(mnemonic.end as usize, Cursor::new(text).peek_name().len());
    // If the number of operands is wrong, dropping the suffix could reach a form with another
    // meaning, such as one that writes VCC.
    if suffix.start < suffix.end && fault.name != name::OPERAND_COUNT {
        let written = suffix.of(text).escape_ascii();
        let help = format!("another encoding takes these operands: leave `{written}` out");
        offer(Edit::new(suffix, ""), help, false);
    }
    suggestions
}

fn own_fix(fault: &Fault, text: &[u8]) -> Option<Suggestion> {
    let (span, new) = fault.fix.as_ref()?.edit(text, fault.span)?;
    let mut suggestion = Suggestion {
        edit: Edit::new(span, new),
        help: None,
        is_certain: false,
    };
    if matches!(fault.name, name::REGISTER_WIDTH | name::OPERAND_MISMATCH)
        && register::starts(&Cursor::new(new.as_bytes()))
    {
        suggestion.edit = register_edit(text, span, new)?;
    }
    Some(suggestion)
}

/// Makes the register within `operand` the one printed as `new`. Input modifiers stay, and so does
/// an expression for the first index.
fn register_edit(text: &[u8], operand: Span, new: &str) -> Option<Edit> {
    let starts = |&pos: &usize| {
        !text[..pos].last().copied().is_some_and(is_name_part)
            && register::starts(&Cursor { text, pos })
    };
    let start = (operand.start as usize..operand.end as usize).find(starts)?;
    let name = Cursor { text, pos: start }.peek_name();
    let open = start + name.len();
    if text.get(open) != Some(&b'[') {
        return Some(Edit::new(Span::new(start, open), new));
    }
    let close = open + text[open..].iter().position(|&byte| byte == b']')?;
    let end = close
        + 1
        + Cursor {
            text,
            pos: close + 1,
        }
        .peek_name()
        .len();
    let first = text[open + 1..close]
        .split(|&byte| byte == b':')
        .next()?
        .trim_ascii_end();
    if first.trim_ascii().iter().all(u8::is_ascii_digit) {
        return Some(Edit::new(Span::new(start, end), new));
    }
    let after = Span::new(open + 1 + first.len(), end);
    let Some((low, high)) = new
        .split_once('[')
        .and_then(|(_, range)| range.split_once(':'))
    else {
        let half = new.find('.').map_or("", |dot| &new[dot..]);
        return Some(Edit::new(after, format!("]{half}")));
    };
    let more = high.trim_end_matches(']').parse::<u16>().ok()? - low.parse::<u16>().ok()?;
    // Appending `+N` is safe only if no operator in the expression binds less tightly.
    let is_sum = |byte: &u8| is_name_part(*byte) || b"+-*() ".contains(byte);
    first.iter().all(is_sum).then(|| Edit {
        span: after,
        pieces: vec![
            Piece::New(":".into()),
            Piece::Copied(Span::new(open + 1, after.start as usize)),
            Piece::New(format!("+{more}]")),
        ],
    })
}

/// Puts a late modifier before the one that the fault's label marks.
fn reordering(fault: &Fault, text: &[u8]) -> Option<Suggestion> {
    let &(before, _) = fault
        .labels
        .first()
        .filter(|_| fault.name == name::MODIFIER_ORDER)?;
    let trimmed = |start: u32, end: u32| {
        let text = Span { start, end }.of(text).trim_ascii_end();
        let end = start + text.strip_suffix(b",").unwrap_or(text).len() as u32;
        Span { start, end }
    };
    let late = trimmed(fault.span.start, fault.span.end);
    let between = trimmed(before.start, late.start);
    let pieces = vec![
        Piece::Copied(late),
        Piece::New(" ".into()),
        Piece::Copied(between),
    ];
    let span = before.to(late);
    Some(Suggestion {
        edit: Edit { span, pieces },
        help: None,
        is_certain: false,
    })
}

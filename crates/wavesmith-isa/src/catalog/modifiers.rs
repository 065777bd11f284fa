//! The modifiers of a form. Each is assembled once, so that those that a rule refuses are left out.

use super::operands::range;
use super::{Entry, printed};
use crate::modifier;
use crate::tables::{Role, Slot, Syntax};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Modifier {
    /// The word that it starts with: `glc`, `row_shl`.
    pub name: String,
    /// Several words may share a role, as `glc` and `slc` do.
    pub role: Role,
    /// What may follow the colon: words, a range as `0..15`, or a list as `[n,n]`. A flag has none.
    pub values: Vec<String>,
    /// Whether the form needs this, or another required modifier of the role.
    pub is_required: bool,
    /// One way to write it.
    pub example: String,
}

/// The words that a role's modifiers may start with.
fn spellings(role: Role) -> Vec<&'static str> {
    match (role, role.info().syntax) {
        (Role::NegList, _) => vec!["neg"],
        // The keyword table has `scc` as a register, so the role's own words lack it.
        (Role::Cache, _) => role.info().words().chain(["scc"]).collect(),
        (_, Syntax::Custom | Syntax::Shared) => role.info().words().collect(),
        _ => vec![role.info().name],
    }
}

/// Values whose texts, between them, have every word that the slot can take.
fn candidates(slot: &Slot) -> Vec<i64> {
    let (least, most) = range(slot);
    let values: Vec<i64> = match (slot.role, slot.tag.info().syntax) {
        (Role::Cache, _) => (1..=33).chain([64, 65]).collect(),
        (Role::DppCtrl, _) => [0x1b].into_iter().chain(0x101..0x170).collect(),
        (Role::Dpp8, _) => vec![0o1234567],
        (Role::Omod, _) => (1..=3).collect(),
        (Role::Format, _) => vec![22],
        (Role::Swizzle, _) => vec![0x801b],
        (Role::NegList, _) | (_, Syntax::Bits) => {
            let flips = (0..slot.dwords).map(|bit| i64::from(slot.default) & most ^ 1 << bit);
            flips.collect()
        }
        (Role::Dim, _) => (0..=most).collect(),
        (_, Syntax::Choice) => (0..slot.tag.info().words().count() as i64).collect(),
        _ => vec![least.max(1)],
    };
    let has_bits = |value: &i64| value & !i64::from(slot.field.mask) == 0 || least == *value;
    let values = values.into_iter().filter(|&value| value <= slot.max);
    values.filter(has_bits).collect()
}

/// Turns a sample value into what the reference shows for all like it, such as `0..15` or `[n,n]`.
fn pattern(slot: &Slot, value: &str) -> Vec<String> {
    let numbers = || match range(slot) {
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least}..{most}"),
    };
    match slot.role {
        Role::Swizzle => vec![numbers(), "swizzle(...)".into()],
        Role::Format | Role::BoundCtrl => vec![numbers()],
        _ if slot.tag.info().syntax == Syntax::Number => vec![numbers()],
        _ if value.starts_with('[') => vec![value.replace(|c: char| c.is_ascii_digit(), "n")],
        _ if value.is_empty() => Vec::new(),
        _ => vec![value.into()],
    }
}

/// Writes a long run of numbers as a range.
fn shorten(values: &mut Vec<String>) {
    if let [first, _, .., last] = &values[..]
        && first.parse::<u8>().is_ok()
    {
        *values = vec![format!("{first}..{last}")];
    }
}

impl Entry {
    /// In the order in which they must be written; with `only`, those of that name or role.
    pub fn modifiers(&self, only: Option<&str>) -> Vec<Modifier> {
        let (layout, builder) = (self.form.layout(), self.builder());
        let only_role = only.and_then(Role::named);
        let is_wanted = |role: Role| {
            role.is_modifier()
                && only.is_none_or(|it| only_role == Some(role) || spellings(role).contains(&it))
        };
        let mut found: Vec<Modifier> = Vec::new();
        if !layout.slots().any(|slot| is_wanted(slot.role)) {
            return found;
        }
        let Ok(plain) = builder.plain() else {
            return found;
        };
        for (index, slot) in layout.slots().enumerate().filter(|it| is_wanted(it.1.role)) {
            let mut plain = plain.clone();
            if slot.role == Role::Compr {
                // Each register is written twice.
                (plain[2], plain[4]) = (plain[1].clone(), plain[3].clone());
            }
            let mut values = candidates(slot);
            if matches!(slot.role, Role::OpSel | Role::Dmask) {
                // These must agree with the operands, as they do in the plain statement.
                let own = builder
                    .assembled(&plain)
                    .map(|it| slot.field.get(&it.words));
                values.extend(own.filter(|&it| it != 0).map(i64::from));
            }
            for value in values {
                let text = self.spell(slot, value);
                let split = |word| (word, str::split_once(word, ':').unwrap_or((word, "")));
                let mut words: Vec<_> = text.split(' ').map(split).collect();
                words.retain(|(_, (name, value))| {
                    let is_known = |known: &Modifier| {
                        let has = |value: &String| known.values.contains(value);
                        known.name == *name && pattern(slot, value).iter().all(has)
                    };
                    !found.iter().any(is_known)
                });
                // A value that has no name is printed as a comment, or as nothing.
                let is_spelt = text.starts_with(char::is_alphabetic);
                if !is_spelt || words.is_empty() || builder.with(&plain, index, &text).is_none() {
                    continue;
                }
                for (word, (name, value)) in words {
                    let mut values = pattern(slot, value);
                    if slot.role == Role::Format {
                        values.extend(self.words(slot).iter().map(|word| format!("[{word}]")));
                    }
                    match found.iter_mut().find(|known| known.name == name) {
                        Some(known) => known.values.extend(values),
                        None => found.push(Modifier {
                            name: name.into(),
                            role: slot.role,
                            values,
                            is_required: !slot.has(Slot::OPTIONAL)
                                || slot.role == Role::Cache && plain[index].starts_with(name),
                            example: word.into(),
                        }),
                    }
                }
            }
        }
        found.retain(|it| only.is_none_or(|only| it.name == only || only_role == Some(it.role)));
        found.iter_mut().for_each(|it| shorten(&mut it.values));
        found
    }

    /// The names inside a symbolic operand, as `HW_REG_MODE` is; a long series as `param0..31`.
    pub(super) fn words(&self, slot: &Slot) -> Vec<String> {
        let mut words: Vec<String> = Vec::new();
        for value in 0..=range(slot).1.min(0xff) {
            let text = self.spell(slot, value);
            for word in text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
                let is_name = word.len() > 1 && word.starts_with(char::is_alphabetic);
                let is_new = word != slot.tag.info().name && !words.iter().any(|it| it == word);
                if is_name && is_new && !text.contains("invalid") {
                    words.push(word.into());
                }
            }
        }
        let stem = |word: &str| word.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let mut short = Vec::new();
        for series in words.chunk_by(|one, next| one[..stem(one)] == next[..stem(next)]) {
            match series {
                [first, _, _, _, .., last] => {
                    short.push(format!("{first}..{}", &last[stem(last)..]))
                }
                _ => short.extend_from_slice(series),
            }
        }
        short
    }

    pub(super) fn spell(&self, slot: &Slot, value: i64) -> String {
        printed(&|out| modifier::print(slot, value, self.form.layout(), &self.target, out))
    }
}

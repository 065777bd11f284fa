//! What the tables' names mean. `tables/glossary.txt` has the words.

fn rows() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let row = |line: &'static str| {
        let (kind, rest) = line.split_once(' ')?;
        let (names, meaning) = rest.split_once(' ')?;
        Some((kind, names, meaning))
    };
    include_str!("../tables/glossary.txt")
        .lines()
        .filter_map(row)
}

/// Every name of a kind: `class`, `modifier`, `field`, `encoding` and so on.
pub fn names(kind: &str) -> Vec<&'static str> {
    let own = rows().filter(|row| row.0 == kind);
    own.flat_map(|row| row.1.split(',')).collect()
}

pub fn meaning(kind: &str, name: &str) -> Option<&'static str> {
    let row = rows().find(|row| row.0 == kind && row.1.split(',').any(|it| it == name));
    row.map(|row| row.2)
}

/// Parts `vsrc_f32` into its class and its type, which is empty if there is none.
pub(crate) fn split_class(name: &str) -> (&str, &str) {
    let is_type = |ty: &str| {
        let digits = ty.trim_start_matches(char::is_alphabetic);
        ty == "mask" || digits.bytes().take(2).filter(u8::is_ascii_digit).count() == 2
    };
    name.rsplit_once('_')
        .filter(|it| is_type(it.1))
        .unwrap_or((name, ""))
}

/// What a class takes, and then what its type holds.
pub fn class_meaning(name: &str) -> Option<String> {
    let (class, ty) = split_class(name);
    let class = meaning("class", class)?;
    if ty.is_empty() {
        return Some(class.into());
    }
    let (element, count) = ty.split_once('x').unwrap_or((ty, ""));
    let letters = element.trim_end_matches(|c: char| c.is_ascii_digit());
    let size = &element[letters.len()..];
    let held = meaning("type", letters)?.replace('N', size);
    Some(match count {
        "" => format!("{class}; holds {held}"),
        "n" => format!("{class}; other operands say how many"),
        _ => {
            let bits = count
                .parse::<u32>()
                .ok()?
                .checked_mul(size.parse::<u32>().ok()?.max(32))?;
            format!("{class}; holds {bits} bits, for which a constant is {held}")
        }
    })
}

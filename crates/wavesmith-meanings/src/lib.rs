//! What each instruction computes, as text. Internal to Wavesmith: no stable API.
//!
//! `meanings.txt` has the rows and their legend. The build of `wavesmith-run` turns them into code.
//! This crate needs nothing else, so that whatever explains an instruction can print its row, and the
//! layout of its [`matrix`] operands.

#![forbid(unsafe_code)]

pub mod matrix;

const TABLE: &str = include_str!("../meanings.txt");

/// A row, with its braces and its `T` filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub mnemonics: Vec<String>,
    /// The types, or the kind of a row that names a function.
    pub types: String,
    pub options: Vec<String>,
    pub operation: String,
    pub sentence: &'static str,
}

impl Row {
    /// What a `matrix` row multiplies.
    pub fn product(&self) -> Option<matrix::Product> {
        (self.types == "matrix").then(|| matrix::Product::parse(&self.operation))?
    }
}

/// # Panics
///
/// On a faulty row, which stops the build of `wavesmith-run`.
pub fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    let mut lines = (1..).zip(TABLE.lines()).peekable();
    while let Some((number, line)) = lines.next() {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let columns = line.split("  ").map(str::trim).filter(|it| !it.is_empty());
        let [mnemonics, types, operation, sentence] = Vec::from_iter(columns)[..] else {
            panic!("meanings.txt:{number}: a row has four columns");
        };
        let mut mnemonics = mnemonics.to_string();
        while let Some((_, more)) = lines.next_if(|it| it.1.starts_with(' ')) {
            mnemonics += more;
        }
        let choices = types.split(' ').find_map(|it| it.strip_prefix("T="));
        for choice in choices.unwrap_or("T").split(',') {
            let words = types.split(' ').filter(|it| !it.starts_with("T="));
            let mut words = words.map(|it| it.replace('T', choice));
            let mnemonics = mnemonics.replace('T', choice);
            rows.push(Row {
                mnemonics: mnemonics.split_whitespace().flat_map(expand).collect(),
                types: words.next().unwrap_or_default(),
                options: words.collect(),
                operation: fill_in(operation, choice),
                sentence,
            });
        }
    }
    rows
}

/// Every word that the braces stand for.
fn expand(pattern: &str) -> Vec<String> {
    let Some(open) = pattern.find('{') else {
        return vec![pattern.into()];
    };
    let (mut depth, mut start, mut choices) = (0, open + 1, Vec::new());
    for (at, letter) in pattern.char_indices().skip(open) {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        if depth == 0 || depth == 1 && letter == ',' {
            choices.push(&pattern[start..at]);
            start = at + 1;
        }
        if depth == 0 {
            break;
        }
    }
    let whole = |choice| {
        expand(&format!(
            "{}{choice}{}",
            &pattern[..open],
            &pattern[start..]
        ))
    };
    choices.into_iter().flat_map(whole).collect()
}

/// Replaces `T`, and the facts about it, in an operation.
fn fill_in(operation: &str, choice: &str) -> String {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let fill = |piece: &str| {
        let word = piece.trim_end_matches(|it| !is_in_word(it));
        let filled = match word.split_once('_') {
            _ if word == "T" => choice.into(),
            Some(("T", "BITS")) => choice[1..].into(),
            Some(("T", "FORMAT")) => choice.to_uppercase(),
            Some((_, "IS_SIGNED")) => choice.starts_with('i').to_string(),
            _ => word.into(),
        };
        filled + &piece[word.len()..]
    };
    let pieces = operation.split_inclusive(|it| !is_in_word(it));
    pieces.map(fill).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_nest_and_multiply() {
        assert_eq!(
            expand("{a,b{1,2}}_{,x}"),
            ["a_", "a_x", "b1_", "b1_x", "b2_", "b2_x"]
        );
    }

    #[test]
    fn a_row_stands_for_each_of_its_types() {
        let row = rows().into_iter().find(|it| it.mnemonics == ["v_bfe_i32"]);
        let row = row.unwrap();
        assert_eq!(row.types, "i32:3");
        assert_eq!(row.operation, "d = field(a, b & 31, c & 31, true)");
    }
}

//! Reads the tables of sentences, whose rows pick names by patterns. `tables/descriptions.txt` has
//! their legend.

use wavesmith_isa::catalog::Feature;
use wavesmith_isa::{Features, Target};

pub(crate) struct Table {
    pub rows: Vec<Row>,
    /// Each word with its set and its phrase.
    words: Vec<(&'static str, String, String)>,
}

pub(crate) struct Row {
    pub kind: &'static str,
    /// With their braces expanded.
    pub patterns: Vec<String>,
    /// Any of these must hold: features, each with whether it must be there.
    gpus: Vec<Vec<(Features, bool)>>,
    pub text: String,
}

/// A row that fits a name, with its text filled in.
pub(crate) type Fitting<'a> = (&'a Row, String);

impl Row {
    pub fn is_for_all(&self) -> bool {
        self.gpus.is_empty()
    }

    pub fn holds_on(&self, target: &Target) -> bool {
        let holds = |all: &Vec<(Features, bool)>| all.iter().all(|it| target.has(it.0) == it.1);
        self.is_for_all() || self.gpus.iter().any(holds)
    }
}

/// Every word that the braces stand for.
fn expand(pattern: &str) -> Vec<String> {
    let braces = pattern.split_once('{');
    let Some((start, (choices, end))) = braces.and_then(|it| Some((it.0, it.1.split_once('}')?)))
    else {
        return vec![pattern.into()];
    };
    let whole = |choice| expand(&[start, choice, end].concat());
    choices.split(',').flat_map(whole).collect()
}

impl Table {
    /// # Panics
    ///
    /// On a faulty row. The tables are built in, and every test reads them.
    pub fn new(text: &'static str, features: &[Feature]) -> Table {
        let (mut rows, mut words) = (Vec::new(), Vec::new());
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let columns = line.split("  ").map(str::trim).filter(|it| !it.is_empty());
            let (kind, patterns, gpus, text) = match Vec::from_iter(columns)[..] {
                [kind, patterns, text] => (kind, patterns, "", text),
                [kind, patterns, gpus, text] if gpus.starts_with('@') => {
                    (kind, patterns, &gpus[1..], text)
                }
                _ => panic!("a row has a kind, patterns, perhaps @GPUS, and a text: {line}"),
            };
            let mut text = text.to_string();
            while let Some(more) = lines.next_if(|it| it.starts_with(' ')) {
                text.extend([" ", more.trim()]);
            }
            if kind == "words" {
                for entry in text.split("; ") {
                    let (word, phrase) = entry.split_once('=').unwrap_or((entry, entry));
                    words.push((patterns, word.into(), phrase.into()));
                }
                continue;
            }
            let condition = |word: &str| {
                let name = word.trim_start_matches('!');
                let feature = features.iter().find(|it| it.name == name);
                let feature = feature.unwrap_or_else(|| panic!("`{name}` is no feature: {line}"));
                (feature.bit, name == word)
            };
            let all_of = |words: &str| words.split(',').map(condition).collect();
            rows.push(Row {
                kind,
                patterns: patterns.split(' ').flat_map(expand).collect(),
                gpus: gpus.split_whitespace().map(all_of).collect(),
                text,
            });
        }
        Table { rows, words }
    }

    /// The rows that fit any of the names of one thing.
    pub fn about(&self, names: &[&str]) -> Vec<Fitting<'_>> {
        let fit = |pattern: &str| names.iter().find_map(|name| self.fit(pattern, name));
        let filled = |row: &Row| {
            let phrases = row.patterns.iter().find_map(|it| fit(it))?;
            let mut refused = row.patterns.iter().filter_map(|it| it.strip_prefix('!'));
            let fill = |text: String, (number, phrase): (u8, &str)| {
                text.replace(&format!("${number}"), phrase)
            };
            (refused.all(|it| fit(it).is_none()))
                .then(|| (1..).zip(phrases).fold(row.text.clone(), fill))
        };
        let rows = self.rows.iter();
        rows.filter_map(|row| Some((row, filled(row)?))).collect()
    }

    /// If the name fits, the phrase for each `<...>` of the pattern.
    fn fit<'a>(&'a self, pattern: &str, name: &'a str) -> Option<Vec<&'a str>> {
        let is_same = |(wanted, letter): &(u8, u8)| wanted == letter;
        let same = pattern
            .bytes()
            .zip(name.bytes())
            .take_while(is_same)
            .count();
        let (pattern, name) = (&pattern[same..], &name[same..]);
        if let Some(rest) = pattern.strip_prefix('*') {
            return (0..=name.len()).find_map(|at| self.fit(rest, &name[at..]));
        }
        let Some((set, rest)) = pattern.strip_prefix('<').and_then(|it| it.split_once('>')) else {
            return (pattern.is_empty() && name.is_empty()).then(Vec::new);
        };
        let go_on = |word: &str, phrase: &'a str| {
            let mut phrases = self.fit(rest, name.strip_prefix(word)?)?;
            phrases.insert(0, phrase);
            Some(phrases)
        };
        if set == "n" {
            let number = &name[..name.bytes().take_while(u8::is_ascii_digit).count()];
            return go_on(number, number).filter(|_| !number.is_empty());
        }
        let mut words = self.words.iter().filter(|it| it.0 == set);
        words.find_map(|(_, word, phrase)| go_on(word, phrase))
    }
}

#[test]
fn patterns_fill_in_their_text() {
    let text = "words  type  a=an A; a_b=an AB; c\nis  x{,y}_<type>_<n>* !*z  Takes $2\n  of $1.";
    let table = Table::new(text, &[]);
    let about = |name| table.about(&[name]).pop().map(|it| it.1);
    assert_eq!(about("xy_a_b_12").as_deref(), Some("Takes 12 of an AB."));
    assert_eq!(about("x_c_3_more").as_deref(), Some("Takes 3 of c."));
    assert_eq!(["x_c_3z", "x_c_", "x_d_3"].map(about), [None, None, None]);
}

//! `names.txt`: the words of symbolic operands.

use crate::table::{Result, Row, Table};
use crate::targets::{Condition, Targets};

/// All words go in one array and all spellings in one string; a set is a range of the array.
pub fn compile(table: &Table, targets: &Targets) -> Result<String> {
    let mut spellings = String::new();
    let mut words = Vec::new();
    let mut sets = Vec::new();
    for row in table.rows() {
        match (row.indented, &row.words[..]) {
            (false, ["set", name]) => sets.push((name.to_uppercase(), words.len())),
            (true, [name, value, rest @ ..]) if !sets.is_empty() => {
                let (indices, rest) = indices(&row, rest)?;
                let condition = match rest {
                    [] => Condition::default(),
                    [condition] => targets.condition(&row, condition)?,
                    _ => return Err(row.error("expected at most one condition")),
                };
                words.push(format!(
                    "Word {{ start: {}, length: {}, value: {}, indices: {indices:?}, condition: {} }},\n",
                    spellings.len(),
                    name.len(),
                    row.number(value)?,
                    condition.emit(),
                ));
                spellings += name;
            }
            _ => return Err(row.error("expected `set NAME`, or an indented word and its value")),
        }
    }
    let (count, rows) = (words.len(), words.concat());
    let mut code = format!(
        "static SPELLINGS: &str = {spellings:?};\nstatic WORDS: [Word; {count}] = [\n{rows}];\n"
    );
    for (index, (name, start)) in sets.iter().enumerate() {
        let end = sets.get(index + 1).map_or(count, |next| next.1);
        code += &format!("pub(super) const {name}: Set = Set {{ start: {start}, end: {end} }};\n");
    }
    let named = sets
        .iter()
        .map(|it| format!("({:?}, {}),", it.0.to_lowercase(), it.0));
    let (count, named) = (sets.len(), String::from_iter(named));
    Ok(code + &format!("static SETS: [(&str, Set); {count}] = [{named}];\n"))
}

type Indices = Option<(i64, i64)>;

/// Splits off a leading `FIRST..LAST`.
fn indices<'a>(row: &Row, words: &'a [&'a str]) -> Result<(Indices, &'a [&'a str])> {
    match words.first().and_then(|word| word.split_once("..")) {
        Some((first, last)) => Ok((Some((row.number(first)?, row.number(last)?)), &words[1..])),
        None => Ok((None, words)),
    }
}

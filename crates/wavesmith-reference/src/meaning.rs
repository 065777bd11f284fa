//! What an instruction does: its sentence and operation from the table that `run` is built from,
//! and what `tables/descriptions.txt` adds.

use crate::glossary;
use crate::matrix::Matrix;
use crate::prose::{Fitting, Table};
use crate::scope::{Groups, Scope, merge};
use std::collections::HashMap;
use wavesmith_isa::catalog::{self, Entry, Feature, Mnemonic};
use wavesmith_isa::{Opcode, Role, Traits};
use wavesmith_meanings::Row;
use wavesmith_meanings::matrix::Product;

/// The operands that an operation calls a, b and c.
const SOURCES: [Role; 6] = [
    Role::Src0,
    Role::Src1,
    Role::Src2,
    Role::K,
    Role::KMiddle,
    Role::Imm,
];

pub(crate) struct Descriptions {
    pub table: Table,
    rows: Vec<Row>,
    row_of: HashMap<String, usize>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Meaning {
    /// Empty only if the tables lack it, which a test refuses.
    pub description: String,
    /// Only for what `run` executes.
    pub operation: Option<String>,
    /// A clause for each letter of the operation.
    pub letters: Vec<String>,
    /// One for each function that it calls.
    pub functions: Vec<&'static str>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Note {
    /// `offset` for the units of offsets, `differs` for what holds on only some of the GPUs that
    /// have the instruction, or else `note`.
    pub kind: &'static str,
    pub text: String,
}

/// What a mnemonic does on each of the targets that have it.
#[derive(Default)]
pub(crate) struct Behaviour {
    pub meanings: Vec<(Meaning, Groups)>,
    pub notes: Vec<(Note, Groups)>,
    pub matrices: Vec<(Matrix, Groups)>,
}

impl Descriptions {
    pub fn new(features: &[Feature]) -> Descriptions {
        let (rows, mut row_of) = (wavesmith_meanings::rows(), HashMap::new());
        for (index, row) in rows.iter().enumerate() {
            row_of.extend(row.mnemonics.iter().map(|it| (it.clone(), index)));
        }
        Descriptions {
            table: Table::new(include_str!("../tables/descriptions.txt"), features),
            rows,
            row_of,
        }
    }

    pub fn row(&self, name: Mnemonic) -> Option<&Row> {
        self.row_of.get(name.name()).map(|&it| &self.rows[it])
    }

    /// The rows of `descriptions.txt` for a mnemonic as it is printed.
    pub fn about(&self, name: Mnemonic) -> Vec<Fitting<'_>> {
        let mut names = vec![name.to_string()];
        if let Some(row) = self.row(name) {
            let is_half = traits(name).has(Traits::HALF_RESULT)
                && types(row).first().is_some_and(|it| it.ends_with("16"));
            let options = row.options.iter().filter(|it| is_half || *it != "keeps");
            names.extend(options.map(|it| format!(":{it}")));
            if is_half && !row.options.iter().any(|it| it == "keeps") {
                names.push(":clears".into());
            }
        }
        (self.table).about(&Vec::from_iter(names.iter().map(String::as_str)))
    }
}

fn traits(name: Mnemonic) -> Traits {
    Opcode::named(name.name()).map_or(Traits::NONE, Opcode::traits)
}

/// Those of the result and of each source; none for a row that is no formula.
fn types(row: &Row) -> Vec<&str> {
    match row.types.split_once(':') {
        Some((each, count)) => vec![each; 1 + count.parse().unwrap_or(0)],
        None if row.types.contains('<') => row.types.split(['<', ',']).collect(),
        None => Vec::new(),
    }
}

fn words(operation: &str) -> impl Iterator<Item = &str> {
    operation.split(|it: char| !it.is_ascii_alphanumeric() && it != '_')
}

/// Where the bit that comes in or goes out is: in one of `wanted`, or in an implicit register.
fn bit(roles: &[Role], wanted: &[Role], implicit: Option<&str>) -> Option<String> {
    let role = roles.iter().find(|it| wanted.contains(it));
    match role.map(|it| it.name()).or(implicit)? {
        "SCC" => Some("SCC".into()),
        mask => Some(format!("the lane's bit of {mask}")),
    }
}

/// A formula as it holds for this form, and which operand each of its letters is.
fn formula(row: &Row, entry: &Entry) -> (String, Vec<String>) {
    let (traits, roles) = (traits(entry.printed()), entry.operand_roles());
    let is_scalar = traits.has(Traits::SALU);
    let (result, sources) = if row.options.iter().any(|it| it == "atomic") {
        let data = match traits.has(Traits::SWAP_IF_EQUAL) {
            true => ["the first half of data", "the second half of data"],
            false => ["data", "data1"],
        };
        let old = "the old value in memory";
        ("the new value in memory", vec![old, data[0], data[1]])
    } else {
        let is_source =
            |it: &&Role| SOURCES.contains(it) || **it == Role::Dst && traits.has(Traits::NO_RESULT);
        let mut sources = Vec::from_iter(roles.iter().filter(is_source).map(|it| it.name()));
        let (result, old) = match is_scalar && traits.has(Traits::WRITES_EXEC) {
            true => ("the new EXEC", "the old EXEC"),
            false => ("dst", "the old dst"),
        };
        sources.push(old);
        (result, sources)
    };
    let implicit_flag = match () {
        _ if traits.has(Traits::WRITES_SCC) => Some("SCC"),
        _ => traits.has(Traits::WRITES_EXEC).then_some("EXEC"),
    };
    let flag = bit(&roles, &[Role::Carry, Role::Cmp], implicit_flag);
    let operation = match row.operation.split_once("; flag = ") {
        Some((rest, _)) if flag.is_none() => rest.into(),
        _ if traits.has(Traits::WRITES_SCC) && words(&row.operation).all(|it| it != "flag") => {
            format!("{}; flag = d != 0", row.operation)
        }
        _ => row.operation.clone(),
    };
    let typed = |(place, ty): (&str, &str)| match ty {
        "h2" => format!("{place} (two halves)"),
        _ => format!("{place} ({ty})"),
    };
    let places = [result].into_iter().chain(sources).zip(types(row));
    let mut letters = Vec::from_iter(["d", "a", "b", "c"].into_iter().zip(places.map(typed)));
    let modifier = row.options.iter().find_map(|it| it.strip_prefix("m="));
    let is_meant = |it: &str| modifier.is_some_and(|m| it.replace('_', "").eq_ignore_ascii_case(m));
    let modifier = modifier.and_then(|_| {
        glossary::names("modifier")
            .into_iter()
            .find(|it| is_meant(it))
    });
    let condition = if is_scalar { "SCC" } else { "VCC" };
    letters.extend(modifier.map(|it| ("m", it.into())));
    letters.extend(bit(&roles, &[Role::Cond], Some(condition)).map(|it| ("k", it)));
    letters.extend(flag.map(|it| ("flag", it)));
    letters.retain(|it| words(&operation).any(|word| word == it.0));
    let clauses = letters.iter().map(|it| format!("{} is {}", it.0, it.1));
    (operation.clone(), clauses.collect())
}

fn product(row: Option<&Row>, rows: &[&Fitting]) -> Option<Product> {
    match rows.iter().find(|it| it.0.kind == "shape") {
        Some((_, text)) => Product::parse(text),
        None => row?.product(),
    }
}

/// `rows` are those of `descriptions.txt` that hold for the entry.
fn meaning(entry: &Entry, row: Option<&Row>, rows: &[&Fitting]) -> Meaning {
    let of = |kind| rows.iter().filter(move |it| it.0.kind == kind);
    let own = of("is").next();
    let row = row.filter(|_| own.is_none_or(|it| it.0.is_for_all()));
    let is_formula = row.is_some_and(|it| !types(it).is_empty());
    let mut sentences = Vec::from_iter(own.map(|it| &*it.1).or(row.map(|it| it.sentence)));
    sentences.extend(
        of("types")
            .next()
            .filter(|_| is_formula && own.is_none())
            .map(|it| &*it.1),
    );
    let shape = product(row, rows).map(crate::matrix::shape);
    sentences.extend(shape.as_deref());
    if !sentences.is_empty() {
        sentences.extend(of("also").map(|it| &*it.1));
    }
    let (operation, letters) = match row {
        Some(row) if is_formula => Some(formula(row, entry)).unzip(),
        _ => (row.map(|it| it.operation.clone()), None),
    };
    let mut functions = Vec::new();
    for word in words(operation.as_deref().unwrap_or_default()).filter(|it| it.len() > 2) {
        if let Some(function) = glossary::meaning("function", word) {
            crate::form::add(&mut functions, function);
        }
    }
    Meaning {
        description: sentences.join(" "),
        operation,
        letters: letters.unwrap_or_default(),
        functions,
    }
}

/// A row of the kind `differs` that holds on all of `whole` is no difference.
pub(crate) fn settle(notes: &mut [(Note, Groups)], whole: &Groups) {
    for (note, groups) in notes.iter_mut() {
        if note.kind == "differs" && groups == whole {
            note.kind = "note";
        }
    }
    notes.sort_by_key(|it| {
        ["note", "offset", "differs"]
            .iter()
            .position(|kind| *kind == it.0.kind)
    });
}

impl Scope {
    pub(crate) fn behaviour(&self, name: Mnemonic) -> Behaviour {
        let (descriptions, mut behaviour) = (self.descriptions(), Behaviour::default());
        let (mut whole, mut rows_of, mut known) = (Groups::new(), HashMap::new(), HashMap::new());
        for (group, target) in self.groups.iter().enumerate() {
            // An alias means what it stands for there.
            let Some(&entry) = catalog::forms(name, target).first() else {
                continue;
            };
            let (printed, row) = (entry.printed(), descriptions.row(entry.printed()));
            let rows = rows_of
                .entry(printed)
                .or_insert_with(|| descriptions.about(printed));
            let holding = Vec::from_iter(rows.iter().map(|it| it.0.holds_on(target)));
            let rows = Vec::from_iter(rows.iter().filter(|it| it.0.holds_on(target)));
            let meaning = known
                .entry((printed, holding, entry.operand_roles()))
                .or_insert_with(|| meaning(&entry, row, &rows));
            merge(&mut behaviour.meanings, meaning.clone(), group);
            if let Some(product) = product(row, &rows) {
                let mut matrix = Matrix::new(product, &entry);
                let own = rows.iter().find(|it| it.0.kind == "passes");
                matrix.passes = own.and_then(|it| it.1.parse().ok()).or(matrix.passes);
                merge(&mut behaviour.matrices, matrix, group);
            }
            for (row, text) in rows
                .into_iter()
                .filter(|it| ["offset", "differs"].contains(&it.0.kind))
            {
                let (kind, text) = (row.kind, text.clone());
                merge(&mut behaviour.notes, Note { kind, text }, group);
            }
            whole.push(group);
        }
        settle(&mut behaviour.notes, &whole);
        behaviour.matrices.retain(|it| self.is_shown(&it.1));
        behaviour
    }

    /// The one of several that holds on the chosen target, or else on the most.
    pub(crate) fn foremost<'a, T>(&self, all: &'a [(T, Groups)]) -> Option<&'a T> {
        let shown = all.iter().filter(|it| self.is_shown(&it.1));
        shown.max_by_key(|it| it.1.len()).map(|it| &it.0)
    }
}

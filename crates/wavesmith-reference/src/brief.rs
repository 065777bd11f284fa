//! What an editor shows of an instruction or a term on one target, as Markdown.

use crate::Scope;
use crate::subject::Subject;
use crate::term::Term;
use crate::text::{matrix::write_tile, noun};
use crate::topic::Topic;
use wavesmith_isa::{Features, Target, catalog};

fn scope(target: &Target) -> Scope {
    Scope::new(Some(*target), target.has(Features::LEGACY))
}

fn block(code: &str) -> String {
    format!("```asm\n{}\n```", code.trim_end())
}

/// The description, the operation, the notes and the layout of matrices.
pub fn describe_instruction(mnemonic: &str, target: &Target) -> Option<String> {
    let (scope, name) = (
        scope(target),
        catalog::find(&mnemonic.to_ascii_lowercase())?.0,
    );
    let behaviour = scope.behaviour(name);
    let meaning = scope.foremost(&behaviour.meanings)?;
    let mut parts = vec![meaning.description.clone()];
    if let Some(operation) = &meaning.operation {
        let letters = Some(meaning.letters.join(", ")).filter(|it| !it.is_empty());
        let remarks = letters
            .as_deref()
            .into_iter()
            .chain(meaning.functions.iter().copied());
        parts.push(block(
            &remarks.fold(operation.clone(), |text, it| format!("{text}\n// {it}")),
        ));
    }
    let rows = scope.behaviour_rows(&behaviour).into_iter();
    let notes = rows.filter(|it| !["description", "operation", "where"].contains(&&*it[0]));
    parts.extend(notes.map(|mut it| it.remove(1)));
    for (matrix, _) in &behaviour.matrices {
        let mut text = format!(
            "// {}. i counts the lanes of a cell from 0.\n",
            matrix.summary()
        );
        matrix
            .tiles
            .iter()
            .for_each(|it| write_tile(matrix, it, &mut text));
        parts.push(block(&text));
    }
    Some(parts.join("\n\n"))
}

/// A counter, a hardware register, a message, a descriptor directive or a value, as source spells it.
pub fn describe_term(word: &str, target: &Target) -> Option<String> {
    let scope = scope(target);
    // Source has no fields, and spells a term in full. `null` there is as a rule the register.
    let is_meant = |it: &Subject| {
        let is_spelt = |it: &Term| match it.kind {
            "list" => it.name == word && word.starts_with('.'),
            "field" => false,
            _ => it.name == word && word != "null" || it.other_names.iter().any(|it| it == word),
        };
        it.term().is_some_and(is_spelt) && it.is_in(scope.shown()[0])
    };
    let subject = scope
        .subjects(&word.to_ascii_lowercase())
        .into_iter()
        .find(is_meant)?;
    let targets = Vec::from_iter((0..scope.groups.len()).filter(|&it| subject.is_in(it)));
    let topic = scope.describe(
        &subject,
        word,
        Topic {
            targets,
            ..Topic::default()
        },
    );
    let mut parts = vec![format!(
        "`{}` ({}): {}",
        topic.name,
        noun(topic.kind),
        topic.meaning
    )];
    let notes = topic.notes.iter().filter(|it| scope.is_shown(&it.1));
    parts.extend(notes.map(|it| it.0.text.clone()));
    let facts = topic
        .facts
        .iter()
        .map(|((label, text), _)| format!("- {label}: `{text}`"));
    let fields = topic.members.iter().filter(|it| it.0.kind == "field");
    let fields = fields.map(|(it, _)| format!("- `{}`, {}: {}", it.name, it.fact, it.summary));
    parts.push(Vec::from_iter(facts.chain(fields)).join("\n"));
    Some(parts.join("\n\n").trim_end().into())
}

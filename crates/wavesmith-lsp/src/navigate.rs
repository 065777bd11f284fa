//! Definitions and references.

use serde_json::Value;

use crate::scan::{Role, Token};
use crate::scope::{Referent, Scope, is_definition};
use crate::server::Query;
use crate::store::File;

pub fn definition(query: &mut Query) -> Option<Value> {
    let (scope, file) = (Scope::of(query), &query.file);
    let token = file.scan().token_at(query.offset()?)?;
    if token.role == Role::Path {
        return Some(vec![scope.included(file, token)?.location(0..0)].into());
    }
    let mut mentions = scope.mentions(token);
    let made = match scope.referent(file, token)? {
        Referent::Symbol(name) if !mentions.iter().any(|it| is_definition(it.1)) => {
            made_by_macro(&scope, name, &mentions)
        }
        _ => None,
    };
    mentions.retain(|it| is_definition(it.1));
    let written = mentions.iter().map(|(file, it)| file.location(it.range()));
    Some(written.chain(made).collect())
}

/// Where a symbol got its first value, if no statement spells that out: the call that has its name
/// as an argument, or else the statement that puts the name together.
fn made_by_macro(scope: &Scope, name: &[u8], mentions: &[(&File, Token)]) -> Option<Value> {
    scope.symbols.get(name)?;
    scope.unit?.inspect(scope.store, Some(name), |found| {
        let statement = found.history().first()?.0.checked_sub(1)?;
        let argument = found
            .source_map()
            .origins(statement)
            .find_map(|(path, bytes)| {
                let mut here = mentions.iter().filter(|it| it.0.name == path);
                let line = here.clone().next()?.0.text.line_at(bytes.start);
                here.find(|it| line.contains(&it.1.range().start))
            });
        match (argument, found.source_map().origins(statement).next()?) {
            (Some((file, token)), _) => Some(file.location(token.range())),
            (None, (path, bytes)) => Some(scope.store.by_name(path)?.location(bytes)),
        }
    })
}

pub fn references(query: &mut Query) -> Option<Value> {
    let scope = Scope::of(query);
    let mut mentions = scope.mentions(query.file.scan().token_at(query.offset()?)?);
    if query.params["context"]["includeDeclaration"] == false {
        mentions.retain(|it| !is_definition(it.1));
    }
    let locations = mentions.iter().map(|(file, it)| file.location(it.range()));
    Some(locations.collect())
}

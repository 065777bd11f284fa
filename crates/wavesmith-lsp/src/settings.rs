//! What the editor's user can choose.

use std::path::PathBuf;

use serde_json::Value;
use wavesmith_asm::{Limits, Options};
use wavesmith_isa::Target;

use crate::json::items;

/// Each with what it takes.
const NAMES: [(&str, &str); 12] = [
    ("target", "a GPU, such as \"gfx942\""),
    ("includeDirs", "a list of paths"),
    ("defines", "names with integer values"),
    ("legacy", "true or false"),
    ("codeObjectVersion", "a number from 2 to 6"),
    ("allow", "a list of names of diagnostics"),
    ("check", "true or false"),
    ("slack", "true or false"),
    ("strict", "true or false"),
    ("fullLimits", "true or false"),
    ("valueHints", "true or false"),
    ("liveHints", "true or false"),
];

#[derive(Clone, Default)]
pub struct Settings {
    pub target: Option<Target>,
    pub include_dirs: Vec<PathBuf>,
    defines: Vec<(String, i64)>,
    legacy: bool,
    code_object_version: Option<u8>,
    allow: Vec<String>,
    pub skips_check: bool,
    slack: bool,
    strict: bool,
    pub full_limits: bool,
    pub hides_values: bool,
    pub hides_live: bool,
}

/// Lua cannot tell an empty list from an empty map, and VS Code sends what is not set.
fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        _ => false,
    }
}

fn strings(value: &Value) -> Option<Vec<String>> {
    let strings = items(value).iter().map(|it| Some(it.as_str()?.into()));
    value.as_array().and(strings.collect())
}

impl Settings {
    /// Takes the settings in `given` or under its `wavesmith`, and says what is wrong with them.
    pub fn apply(&mut self, given: &Value) -> Vec<String> {
        let own = given.get("wavesmith").or_else(|| {
            // Otherwise these are the settings of some other program.
            NAMES.iter().find_map(|it| given.get(it.0)).and(Some(given))
        });
        let members = own.and_then(Value::as_object).into_iter().flatten();
        let outcomes = members.map(|(name, value)| self.take(name, value));
        outcomes.filter_map(Result::err).collect()
    }

    fn take(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let Some((_, expected)) = NAMES.iter().find(|it| it.0 == name) else {
            let names = NAMES.map(|it| it.0).join(", ");
            return Err(format!(
                "unknown setting `{name}`; the settings are {names}"
            ));
        };
        if is_unset(value) {
            self.reset(name);
            return Ok(());
        }
        if let ("target", Some(id)) = (name, value.as_str()) {
            let target = Target::parse(id).map_err(|why| format!("the setting `target`: {why}"));
            self.target = Some(target?);
            return Ok(());
        }
        let misfit = || format!("the setting `{name}` takes {expected}, and is {value}");
        self.set(name, value).ok_or_else(misfit)
    }

    /// The user has cleared a setting, which the server may have started with.
    fn reset(&mut self, name: &str) {
        match name {
            "target" => self.target = None,
            "includeDirs" => self.include_dirs.clear(),
            "defines" => self.defines.clear(),
            "codeObjectVersion" => self.code_object_version = None,
            "allow" => self.allow.clear(),
            "check" | "valueHints" | "liveHints" => _ = self.set(name, &Value::Bool(true)),
            _ => _ = self.set(name, &Value::Bool(false)),
        }
    }

    fn set(&mut self, name: &str, value: &Value) -> Option<()> {
        match name {
            "includeDirs" => {
                self.include_dirs = strings(value)?.into_iter().map(Into::into).collect();
            }
            "defines" => {
                let members = value.as_object()?.iter();
                let defines = members.map(|(name, value)| Some((name.clone(), value.as_i64()?)));
                self.defines = defines.collect::<Option<_>>()?;
            }
            "legacy" => self.legacy = value.as_bool()?,
            "codeObjectVersion" => {
                let version = value.as_u64().filter(|it| (2..=6).contains(it))?;
                self.code_object_version = Some(version as u8);
            }
            "allow" => self.allow = strings(value)?,
            "check" => self.skips_check = !value.as_bool()?,
            "slack" => self.slack = value.as_bool()?,
            "strict" => self.strict = value.as_bool()?,
            "fullLimits" => self.full_limits = value.as_bool()?,
            "valueHints" => self.hides_values = !value.as_bool()?,
            "liveHints" => self.hides_live = !value.as_bool()?,
            _ => return None,
        }
        Some(())
    }

    pub fn assembling(&self, target: Option<Target>) -> Options {
        Options {
            target,
            defines: self.defines.clone(),
            legacy: self.legacy,
            code_object_version: self.code_object_version,
            allow: self.allow.clone(),
            limits: self.limits(),
            ..Options::default()
        }
    }

    pub fn checking(&self) -> wavesmith_check::Options {
        wavesmith_check::Options {
            slack: self.slack,
            strict: self.strict,
            since: None,
            allow: self.allow.clone(),
        }
    }

    /// A half-typed repeat count must not hold up the next key for long.
    pub fn limits(&self) -> Limits {
        match self.full_limits {
            true => Limits::default(),
            false => Limits {
                expansion: 32 << 20,
                section_size: 16 << 20,
                entries: 2_000_000,
                diagnostics: 2000,
                ..Limits::default()
            },
        }
    }
}

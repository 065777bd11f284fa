//! What may be written at the cursor.

use foldhash::HashSet;
use serde_json::Value;
use wavesmith_isa::{Target, catalog::Mnemonic};
use wavesmith_object::descriptor::FIELDS;
use wavesmith_reference::glossary;
use wavesmith_text::is_name_part;

use crate::json::object;
use crate::scan::{BlockKind, Role, is_plain};
use crate::scope::{Kind, Scope, name};
use crate::server::Query;

const METHOD: u8 = 2;
const FUNCTION: u8 = 3;
const FIELD: u8 = 5;
const VARIABLE: u8 = 6;
const PROPERTY: u8 = 10;
const KEYWORD: u8 = 14;
const ENUM_MEMBER: u8 = 20;
const CONSTANT: u8 = 21;

/// The items so far.
struct Completions<'a> {
    typed: &'a [u8],
    /// What an item replaces. Editors would not count a `.` as part of the word.
    range: Value,
    seen: HashSet<Vec<u8>>,
    items: Vec<Value>,
}

impl Completions<'_> {
    /// Adds an item only if it has the typed letters in order. The editor filters further.
    fn add(&mut self, label: &[u8], kind: u8, detail: &str) {
        let mut rest = label.iter();
        let has = |typed: &u8| rest.any(|it| it.eq_ignore_ascii_case(typed));
        if self.typed.iter().all(has) && self.seen.insert(label.into()) {
            let label = &*String::from_utf8_lossy(label);
            let edit = object! { "range": self.range.clone(), "newText": label };
            let item = object! { "label": label, "kind": kind, "detail": detail, "textEdit": edit };
            self.items.push(item);
        }
    }

    fn add_statements(&mut self, scope: &Scope) {
        for name in scope.macros.keys() {
            self.add(name, METHOD, "macro");
        }
        let mnemonics = match scope.target() {
            Some(target) => wavesmith_reference::mnemonics(&target),
            None => Mnemonic::all().map(Mnemonic::name).collect(),
        };
        for name in mnemonics {
            self.add(name.as_bytes(), KEYWORD, "instruction");
        }
        for name in wavesmith_asm::directive_names() {
            self.add(name.as_bytes(), KEYWORD, "directive");
        }
    }

    fn add_fields(&mut self, target: Option<Target>) {
        let fields = FIELDS.iter();
        for field in fields.filter(|field| target.is_none_or(|it| field.gpus.include(&it))) {
            let detail = if field.is_required() {
                "required"
            } else {
                "optional"
            };
            self.add(format!(".amdhsa_{}", field.name).as_bytes(), FIELD, detail);
        }
        self.add(b".end_amdhsa_kernel", KEYWORD, "directive");
    }

    /// After `key` and a colon, the words that this modifier takes.
    fn add_modifiers(&mut self, mnemonic: &[u8], key: Option<&[u8]>, target: &Target) {
        for modifier in wavesmith_reference::modifiers(&String::from_utf8_lossy(mnemonic), target) {
            let meaning = glossary::meaning("modifier", &modifier.name).unwrap_or("modifier");
            if key.is_none() {
                let colon = if modifier.values.is_empty() { "" } else { ":" };
                self.add(
                    [&modifier.name, colon].concat().as_bytes(),
                    PROPERTY,
                    meaning,
                );
            } else if key == Some(modifier.name.as_bytes()) {
                let words = modifier.values.iter().map(String::as_bytes);
                for word in words.filter(|it| is_plain(it)) {
                    self.add(word, ENUM_MEMBER, &modifier.name);
                }
            }
        }
    }

    /// Such as `vmcnt` and `HW_REG_MODE`.
    fn add_operand_words(&mut self, mnemonic: &[u8], target: &Target) {
        let forms = wavesmith_reference::forms(&String::from_utf8_lossy(mnemonic), target);
        for operand in forms.iter().flat_map(|it| &it.operands) {
            for word in &operand.words {
                self.add(word.as_bytes(), ENUM_MEMBER, operand.role.name());
            }
        }
    }

    fn add_symbols(&mut self, scope: &Scope) {
        for (name, kind) in scope.symbols.iter().filter(|it| is_plain(it.0)) {
            match kind {
                Kind::Label => self.add(name, FUNCTION, "label"),
                _ => self.add(name, CONSTANT, "symbol"),
            }
        }
    }
}

pub fn items(query: &mut Query) -> Option<Value> {
    let (file, end) = (&*query.file, query.offset()?);
    let (scan, line) = (file.scan(), file.text.line_at(end).start);
    let before = &file.text.bytes[line..end];
    let start = end
        - before
            .iter()
            .rev()
            .take_while(|&&it| is_name_part(it))
            .count();
    let (before, typed) = before.split_at(start - line);
    let is_prose = scan.within(end..end).iter().any(|it| {
        it.range().start < end
            && matches!(
                it.role,
                Role::Comment | Role::String | Role::Path | Role::Foreign
            )
    });
    if is_prose || typed.first().is_some_and(u8::is_ascii_digit) {
        return None;
    }
    let scope = Scope::of(query);
    let mut menu = Completions {
        typed,
        range: file.text.range(start..end),
        seen: HashSet::default(),
        items: Vec::new(),
    };
    let earlier = scan.within(line..start).iter().copied();
    let mut earlier = earlier.filter(|it| it.range().start < start && it.role != Role::Comment);
    let is_first = earlier.clone().all(|it| it.role == Role::Label);
    let key = earlier
        .clone()
        .next_back()
        .filter(|it| it.role == Role::Key);
    let key = key.filter(|_| before.trim_ascii_end().ends_with(b":"));
    let head = earlier
        .rfind(|it| it.role == Role::Head)
        .map(|it| name(file, it));
    if before.ends_with(b"\\") {
        for parameter in scan.blocks_at(start).flat_map(|it| scan.parameters(it)) {
            menu.add(name(file, parameter), VARIABLE, "parameter");
        }
    } else if is_first
        && scan
            .blocks_at(start)
            .any(|it| it.kind == BlockKind::Descriptor)
    {
        menu.add_fields(scope.target());
    } else if is_first || before.trim_ascii_end().ends_with(b"::") {
        menu.add_statements(&scope);
    } else {
        let mnemonic = head.filter(|&it| !scope.macros.contains_key(it));
        if let Some((mnemonic, target)) = mnemonic.zip(scope.target()) {
            menu.add_modifiers(mnemonic, key.map(|it| name(file, it)), &target);
            menu.add_operand_words(mnemonic, &target);
        }
        menu.add_symbols(&scope);
    }
    Some(menu.items.into())
}

//! One way to write an instruction on one target.

use wavesmith_isa::catalog::{self, Entry, Field, FieldKind, Mnemonic, Modifier, Operand, Use};
use wavesmith_isa::{Instruction, Modes, Opcode, Role, Target, Traits};

/// A syntax line spells out a modifier's values up to this length.
const SHORT_VALUES: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    pub mnemonic: &'static str,
    /// As `_e64`; empty if the form needs none.
    pub suffix: &'static str,
    pub encoding: &'static str,
    pub opcode: u32,
    /// In bytes, without a literal or further image addresses.
    pub size: usize,
    /// For a half of a dual instruction, whether it comes after the `::`.
    pub is_second_half: Option<bool>,
    pub operands: Vec<Operand>,
    pub modifiers: Vec<Modifier>,
    /// The registers that it uses without naming them.
    pub implicit: Vec<(String, Use)>,
    /// The wait counters that it raises.
    pub counters: Vec<&'static str>,
    pub fields: Vec<Field>,
    pub example: String,
    /// What the example assembles to.
    pub bytes: Vec<u8>,
}

/// The mnemonics and aliases that a target takes, sorted and without suffixes.
pub fn mnemonics(target: &Target) -> Vec<&'static str> {
    let exists = |&it: &Mnemonic| !catalog::forms(it, target).is_empty();
    Mnemonic::all().filter(exists).map(Mnemonic::name).collect()
}

/// The instruction that a mnemonic is no more than another name for.
pub fn alias_of(mnemonic: &str, target: &Target) -> Option<Mnemonic> {
    let entries = entries(mnemonic, target);
    let is_alias = entries.iter().all(Entry::is_alias);
    entries.first().filter(|_| is_alias).map(Entry::printed)
}

/// The forms of a mnemonic, which may be in any case; with a suffix, those that this reaches.
pub fn forms(mnemonic: &str, target: &Target) -> Vec<Form> {
    let form = |entry: &Entry| Form::new(entry, entry.modifiers(None));
    entries(mnemonic, target).iter().filter_map(form).collect()
}

/// The modifiers that any of those forms takes, each name once.
pub fn modifiers(mnemonic: &str, target: &Target) -> Vec<Modifier> {
    let mut all: Vec<Modifier> = Vec::new();
    for modifier in entries(mnemonic, target)
        .iter()
        .flat_map(|it| it.modifiers(None))
    {
        match all.iter_mut().find(|known| known.name == modifier.name) {
            Some(known) => modifier
                .values
                .into_iter()
                .for_each(|it| add(&mut known.values, it)),
            None => all.push(modifier),
        }
    }
    all
}

/// Appends an item that is not there yet.
pub(crate) fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

pub(crate) fn entries(mnemonic: &str, target: &Target) -> Vec<Entry> {
    let written = mnemonic.to_ascii_lowercase();
    let Some((name, suffix)) = catalog::find(&written) else {
        return Vec::new();
    };
    let mut entries = catalog::forms(name, target);
    entries.retain(|entry| entry.answers_to(suffix));
    entries
}

/// The wait counters that a form raises, in the modes that a wave starts with.
pub(crate) fn counters(entry: &Entry) -> Vec<&'static str> {
    // Most forms are arithmetic, which raises none, and making an example takes time.
    let traits = Opcode::named(entry.printed().name()).map(Opcode::traits);
    let (target, mut names) = (entry.target(), Vec::new());
    if let Some((_, inst)) = traits
        .filter(|it| !it.has(Traits::VALU))
        .and_then(|_| entry.example())
    {
        for event in Instruction::new(&inst, target).events(target, Modes::NONE) {
            add(&mut names, event.counter.name(target));
        }
    }
    names
}

/// What stands for an operand in a line of syntax.
pub(crate) fn shown_name(operand: &Operand) -> &'static str {
    if operand.accepts == ["off"] {
        "off"
    } else {
        operand.role.name()
    }
}

/// A modifier with its values, as in `mul:2|4`.
pub(crate) fn spelt(modifier: &Modifier) -> String {
    match &modifier.values[..] {
        [] => modifier.name.clone(),
        values => format!("{}:{}", modifier.name, values.join("|")),
    }
}

impl Form {
    /// Nothing for a form that no statement reaches, because an earlier one takes them all.
    pub(crate) fn new(entry: &Entry, modifiers: Vec<Modifier>) -> Option<Form> {
        let (example, inst) = entry.example()?;
        let mut fields = entry.fields();
        // A modifier that a rule or the target refuses still has a field, which is shown as fixed.
        for field in fields
            .iter_mut()
            .filter(|it| it.kind == FieldKind::Modifier)
        {
            if !modifiers
                .iter()
                .any(|it| it.name == field.name || it.role == field.role)
            {
                (field.kind, field.value) = (FieldKind::Fixed, Some(field.value_in(inst.bytes())));
            }
        }
        Some(Form {
            mnemonic: entry.written().name(),
            suffix: entry.suffix(),
            encoding: entry.encoding(),
            opcode: entry.opcode(),
            size: entry.size(),
            is_second_half: entry.is_second_half(),
            operands: entry.operands(Some(&inst)),
            modifiers,
            implicit: entry.implicit(&inst),
            counters: counters(entry),
            fields,
            example,
            bytes: inst.bytes().into(),
        })
    }

    /// As in `v_add_f32_e64 dst, src0, src1 [clamp] [mul:2|4] [div:2]`.
    pub fn syntax(&self) -> String {
        self.line(false, &self.modifier_syntax())
    }

    /// The syntax with each operand's class, as in `v_add_f32_e32 dst:vreg_b32, src0:vsrc_f32...`.
    pub fn signature(&self) -> String {
        self.line(true, &self.modifier_syntax())
    }

    /// As in `reads exec; writes vcc`; empty if it uses no register without naming it.
    pub fn implicit_text(&self) -> String {
        let part = |verb: &str, test: fn(Use) -> bool| {
            let used = self.implicit.iter().filter(|it| test(it.1));
            let names: Vec<_> = used.map(|it| it.0.as_str()).collect();
            (!names.is_empty()).then(|| format!("{verb} {}", names.join(", ")))
        };
        let parts = [part("reads", |it| it.reads), part("writes", |it| it.writes)];
        Vec::from_iter(parts.into_iter().flatten()).join("; ")
    }

    pub(crate) fn line(&self, with_classes: bool, modifiers: &str) -> String {
        let (mut line, mut separator) = ([self.mnemonic, self.suffix].concat(), " ");
        for operand in &self.operands {
            let text = match with_classes && !operand.class.starts_with(shown_name(operand)) {
                true => format!("{}:{}", operand.role.name(), operand.class),
                false => shown_name(operand).into(),
            };
            line += separator;
            line += &if operand.is_optional {
                format!("[{text}]")
            } else {
                text
            };
            separator = if operand.role == Role::ExportTarget {
                " "
            } else {
                ", "
            };
        }
        match self.is_second_half {
            None => line + modifiers,
            Some(false) => format!("{line}{modifiers} :: ..."),
            Some(true) => format!("... :: {line}{modifiers}"),
        }
    }

    fn modifier_syntax(&self) -> String {
        let mut text = String::new();
        let are_alternatives = |one: &Modifier, next: &Modifier| {
            one.role == next.role && one.is_required && next.is_required
        };
        for choices in self.modifiers.chunk_by(are_alternatives) {
            let (first, full) = (&choices[0], spelt(&choices[0]));
            let word = match () {
                _ if choices.len() > 1 => first.role.name().into(),
                _ if full.len() > first.name.len() + SHORT_VALUES => format!("{}:...", first.name),
                _ => full,
            };
            text += &if first.is_required {
                format!(" {word}")
            } else {
                format!(" [{word}]")
            };
        }
        text
    }
}

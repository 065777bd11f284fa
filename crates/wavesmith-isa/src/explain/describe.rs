//! Slots and operands in words.

use super::nearest::is_lane_mask;
use crate::operand::{Operand, kind};
use crate::tables::{Codec, Form, Role, Slot, Syntax, variant};
use crate::{Target, register};

/// "a, b or c"
pub(crate) fn alternatives(words: &[impl AsRef<str>]) -> String {
    match &Vec::from_iter(words.iter().map(AsRef::as_ref))[..] {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        few => few.concat(),
    }
}

/// A modifier by the name under which it is written.
pub(super) fn modifier(role: Role) -> String {
    match role {
        Role::Cache => "a cache policy".into(),
        Role::Omod => "an output modifier (`mul`, `div`)".into(),
        Role::DppCtrl => "a DPP control".into(),
        Role::NegList => "`neg`".into(),
        _ => format!("`{}`", role.info().name),
    }
}

/// How a modifier that needs a value is written.
pub(crate) fn example(role: Role) -> Option<String> {
    let info = role.info();
    let value = match (role, info.syntax) {
        (Role::DppCtrl, _) => return Some("row_shl:1".into()),
        (Role::Omod, _) => return Some("mul:2".into()),
        (Role::Dim, _) => "SQ_RSRC_IMG_2D",
        (Role::Dpp8, _) => "[0,1,2,3,4,5,6,7]",
        (Role::BoundCtrl | Role::Format, _) | (_, Syntax::Number) => "1",
        (_, Syntax::Bits) => "[0,1]",
        (_, Syntax::Choice) => info.words().next()?,
        _ => return None,
    };
    Some(format!("{}:{value}", info.name))
}

/// The encoding of a form, where that limits its operands.
pub(super) fn encoding(form: Form) -> &'static str {
    match form.variants() {
        bits if bits & variant::SDWA != 0 => " with SDWA",
        bits if bits & (variant::DPP | variant::E64_DPP) != 0 => " with DPP",
        bits if bits & variant::E32 != 0 && form.layout().has(crate::tables::rule::SUFFIX_E32) => {
            " in the 32-bit encoding"
        }
        _ => "",
    }
}

const FILES: [(u64, &str); 3] = [
    (kind::VGPR, "vector"),
    (kind::AGPR, "accumulation"),
    (kind::SGPR, "scalar"),
];

/// What a slot takes.
pub(super) fn slot(slot: &Slot) -> String {
    let name = slot.tag.info().name;
    match slot.codec {
        Codec::Branch => return "a label".into(),
        Codec::Number if slot.role.is_modifier() => return modifier(slot.tag),
        Codec::Number if !name.is_empty() => return format!("the {name} operand"),
        Codec::Number => return "an integer".into(),
        Codec::Literal => return "a constant".into(),
        Codec::Source => {}
    }
    let files = FILES.iter().filter(|(bit, _)| slot.accepts_any(*bit));
    let files = alternatives(&Vec::from_iter(files.map(|(_, file)| file)));
    let widths = (1..=32).filter(|&dwords| slot.accepts_any(kind::width(dwords)));
    let widths = Vec::from_iter(widths.map(|dwords| dwords.to_string()));
    let vcc = if slot.dwords == 1 {
        "`vcc_lo`"
    } else {
        "`vcc`"
    };
    let mut choices = Vec::new();
    match &widths[..] {
        _ if files.is_empty() => {
            let named = [(kind::VCC, vcc), (kind::M0, "`m0`"), (kind::NULL, "`null`")];
            let named = named.iter().filter(|(bit, _)| slot.accepts_any(*bit));
            choices.extend(named.map(|(_, name)| name.to_string()));
        }
        [one] if one == "1" => choices.push(format!("1 {files} register")),
        all if all.len() == 32 => choices.push(format!("{files} registers")),
        some => choices.push(format!("{} {files} registers", alternatives(some))),
    }
    let constant = match slot.accepts_any(kind::LITERAL) {
        true => "a constant",
        false => "an inline constant",
    };
    let others = [
        (kind::HALF, "a register half such as `v0.l`"),
        (kind::OFF, "`off`"),
        (kind::LIST, "a list of addresses"),
        (kind::SMALL, constant),
    ];
    let others = others.iter().filter(|(bit, _)| slot.accepts_any(*bit));
    choices.extend(others.map(|(_, words)| words.to_string()));
    if is_lane_mask(slot) && !files.is_empty() {
        choices.insert(0, vcc.into());
    }
    alternatives(&choices)
}

/// A register as it is written.
pub(crate) fn register(operand: &Operand, target: &Target) -> String {
    let mut text = Vec::new();
    register::print(operand, target, &mut text);
    String::from_utf8_lossy(&text).into()
}

/// What kind of thing was written.
pub(super) fn operand(operand: &Operand, target: &Target) -> String {
    let plural = if operand.dwords == 1 { "" } else { "s" };
    let counted = |file| format!("{} {file} register{plural}", operand.dwords);
    match () {
        _ if operand.is(kind::VGPR) => counted("vector"),
        _ if operand.is(kind::AGPR) => counted("accumulation"),
        _ if operand.is(kind::NUMBERED) => counted("scalar"),
        _ if operand.is(kind::HALF) => "a register half".into(),
        _ if operand.is(kind::REGISTER | kind::UNUSABLE) => {
            format!("the special register `{}`", register(operand, target))
        }
        _ if operand.is(kind::FLOAT) => {
            format!("the float {:?}", f64::from_bits(operand.value as u64))
        }
        _ if operand.is(kind::CONSTANT) => format!("the constant {}", operand.value),
        _ if operand.is(kind::SYMBOL) => "a symbol that has no value at this line".into(),
        _ if operand.is(kind::OFF) => "`off`".into(),
        _ if operand.is(kind::LIST) => "a list of addresses".into(),
        _ => modifier(operand.tag),
    }
}

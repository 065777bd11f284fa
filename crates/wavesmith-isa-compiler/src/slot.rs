//! One operand of a form as a run-time `Slot`.

use crate::encodings::{Bits, deposit};
use crate::item::Operand;
use crate::layout::{Resolver, Step, Stop};
use crate::operands::Type;
use crate::targets::camel_case;

impl<'a> Resolver<'a, '_> {
    pub fn slot(&self, operand: &Operand<'a>, all: &[Operand], base: &mut u128) -> Step<String> {
        let role = operand.role;
        let forms = &self.tables.forms;
        let unknown = |message| Stop::Error(format!("{message} on `{role}`"));
        forms.check_flags(&operand.flags).map_err(unknown)?;
        let mut field = self.field_of(operand, all)?;
        let default = operand.default.unwrap_or(0);
        deposit(base, &field, default as u64);
        let mut flags = operand.flags.clone();
        if self.is_optional(operand) {
            flags.push("optional");
        }
        let body = match (self.syntax(operand), operand.class) {
            ("plain", Some(class)) if class != "imm" && class != "label" => {
                self.register_or_constant(operand, class, &mut field)?
            }
            (syntax, class) => {
                let (min, max) = operand.range.unwrap_or((0, (1 << field.len()) - 1));
                let (accepts, codec, tag) = match (syntax, class) {
                    ("plain", Some("label")) => ("CONSTANT | SYMBOL", "Branch", "none"),
                    ("plain", _) => ("CONSTANT", "Number", "none"),
                    ("shared", _) => ("NAMED", "Number", self.tables.operands.syntaxes[role].1[0]),
                    _ => ("NAMED", "Number", role),
                };
                format!(
                    "accepts: {accepts}, codec: Codec::{codec}, tag: Role::{}, min: {min}, max: {max}, default: {default}, dwords: {}",
                    camel_case(tag),
                    field.len(),
                )
            }
        };
        Ok(format!(
            "Slot {{ role: Role::{}, {body}, field: {}, flags: {}, ..Slot::EMPTY }}.finished()",
            camel_case(role),
            emit_field(&field).map_err(Stop::Error)?,
            forms.emit_flags(&flags),
        ))
    }

    /// A field that ends in `*` has a bit for each source, then for the result if it ends in `**`.
    pub fn field_of(&self, operand: &Operand, all: &[Operand]) -> Step<Bits> {
        let text = operand.field.unwrap_or(operand.role);
        let Some((name, with_result)) = text.split_once('*') else {
            return if text.is_empty() {
                Ok(Bits::new())
            } else {
                self.field(text)
            };
        };
        let whole = self.field(name)?;
        let sources = all.iter().filter(|operand| operand.has("listed")).count();
        let result = whole.get(3).filter(|_| with_result == "*");
        Ok(whole.iter().take(sources).chain(result).copied().collect())
    }

    /// An operand's type, and the numbers of registers that it can have.
    fn type_of(&self, operand: &Operand) -> Step<(&Type<'a>, Vec<u8>)> {
        let mut text = operand.ty.unwrap_or_default();
        let unknown = Stop::Error(format!("unknown type `{text}` for `{}`", operand.role));
        if text == "mask" {
            text = match () {
                _ if self.has("gfx10")? && self.has("wave32")? => "b32",
                // LLVM lets gfx1250, which has only waves of 32 lanes, keep that size when told otherwise.
                _ if self.has("gfx1250")? => "b32x2.1",
                _ => "b64",
            };
        }
        let (name, counts) = text.split_once('x').unwrap_or((text, "1"));
        let Some(ty) = self.tables.operands.types.get(name) else {
            return Err(unknown);
        };
        let widths = counts
            .split('.')
            .map(|count| Some(count.parse::<u8>().ok()? * ty.dwords));
        Ok((ty, widths.collect::<Option<_>>().ok_or(unknown)?))
    }

    /// The kinds of register and constant that a class has for an operand.
    fn kinds(&self, operand: &Operand, class: &str, dwords: u8) -> Step<Vec<&'a str>> {
        let unknown = || Stop::Error(format!("unknown class `{class}` for `{}`", operand.role));
        let listed = self
            .tables
            .operands
            .classes
            .get(class)
            .ok_or_else(unknown)?
            .iter();
        let mut kinds: Vec<_> = listed
            .filter(|(_, only)| only.is_none_or(|only| only == dwords))
            .map(|&(kind, _)| kind)
            .collect();
        if kinds.contains(&"vgpr") || kinds.contains(&"agpr") {
            let is_low = operand.has("half") && self.has("gfx11")?;
            if !(is_low && self.form.traits.contains(&"short")) {
                kinds.push("upper");
            }
            if operand.has("unaligned") || !self.has("aligned_tuples")? {
                kinds.push("odd");
            }
        }
        if self.halves && operand.has("half") {
            kinds.retain(|&kind| kind != "vgpr");
            kinds.extend(["half", "high_half"]);
        }
        Ok(kinds)
    }

    /// The one-bit field named after the operand and `suffix`, such as `src0_neg`.
    fn companion_bit(&self, operand: &Operand, suffix: &str) -> Option<u8> {
        let covers_abs = |role| self.tables.forms.role_flags(role).contains(&"over_abs");
        let is_taken = suffix == "abs"
            && self.form.traits.contains(&"vop3")
            && self.signature.roles().any(covers_abs);
        let is_mute = suffix == "sext" && operand.has("mute");
        self.encoding.field(&format!("{}_{suffix}", operand.role))?[0]
            .filter(|_| !is_taken && !is_mute)
    }

    fn input_modifiers(&self, operand: &Operand, ty: &Type) -> Vec<&'static str> {
        let is_explicit = ["plain", "neg", "abs", "sext"]
            .iter()
            .any(|flag| operand.has(flag));
        let has_bit = |suffix| self.companion_bit(operand, suffix).is_some();
        let takes = |&modifier: &&'static str| match is_explicit {
            true => operand.has(modifier) && (has_bit(modifier) || has_bit("neg")),
            false => ty.is_float != (modifier == "sext") && has_bit(modifier),
        };
        ["neg", "abs", "sext"]
            .into_iter()
            .filter(|_| operand.has("source"))
            .filter(takes)
            .collect()
    }

    fn register_or_constant(
        &self,
        operand: &Operand,
        class: &str,
        field: &mut Bits,
    ) -> Step<String> {
        let (ty, mut widths) = self.type_of(operand)?;
        let dwords = widths[0];
        let mut kinds = self.kinds(operand, class, dwords)?;
        let is_vector = ["vgpr", "agpr", "half"]
            .iter()
            .any(|kind| kinds.contains(kind));
        let modifiers = self.input_modifiers(operand, ty);

        let mut companions = modifiers.clone();
        companions.push("scalar");
        if kinds.contains(&"half") {
            companions.push("hi");
        }
        if kinds.contains(&"agpr") && kinds.contains(&"vgpr") {
            companions.push("acc");
            kinds.retain(|&kind| kind != "agpr" || self.companion_bit(operand, "acc").is_some());
        }
        let companion_field = |suffix: &str| {
            Some(format!(
                ", {suffix}: {}",
                self.companion_bit(operand, suffix)?
            ))
        };
        let companions: String = companions.into_iter().filter_map(companion_field).collect();

        let is_plain_word = ty.element == "b32" && dwords == 1 && modifiers.is_empty();
        if kinds.contains(&"literal") && (is_plain_word || operand.has("symbol")) {
            kinds.extend(["symbol", "compound"]);
        }
        // See the rule `loose_widths`.
        let is_dpp_source =
            class == "vreg" && !modifiers.is_empty() && self.form.traits.contains(&"dpp");
        if is_dpp_source && self.has("dpp64")? && !(operand.has("half") && self.has("gfx11")?) {
            widths.extend([1, 2]);
        }
        kinds.extend(modifiers);
        if operand.has("implied") {
            kinds = vec!["named"];
        }

        let width_bits = match operand.has("sized") && widths.len() == 1 {
            true => !0 << 32,
            false => widths
                .iter()
                .fold(0u64, |bits, dwords| bits | 1 << (31 + dwords)),
        };
        // A field too short for a register's number holds its upper bits: tuples are aligned.
        let number_bits: usize = if is_vector { 8 } else { 7 };
        while (1..number_bits).contains(&field.len()) {
            field.insert(0, None);
        }
        Ok(format!(
            "accepts: {} | {width_bits:#x}, codec: Codec::{}, element: Element::{}, dwords: {dwords}{companions}",
            kinds.join(" | ").to_uppercase(),
            if class == "kimm" { "Literal" } else { "Source" },
            camel_case(ty.element),
        ))
    }
}

/// A field as runs of bits that lie together in the value and in one word of the instruction.
pub fn emit_field(bits: &Bits) -> std::result::Result<String, String> {
    let mut pieces: Vec<[u8; 3]> = Vec::new();
    for (from, at) in (0u8..)
        .zip(bits)
        .filter_map(|(from, at)| Some((from, (*at)?)))
    {
        match pieces.last_mut() {
            Some([start, width, first])
                if *start + *width == at && *first + *width == from && at % 32 != 0 =>
            {
                *width += 1
            }
            _ => pieces.push([at, 1, from]),
        }
    }
    if pieces.len() > 4 {
        return Err("a field has more than four pieces".into());
    }
    pieces.resize(4, [0; 3]);
    let ones = |width: u8| ((1u64 << width) - 1) as u32;
    let mask = (pieces.iter()).fold(0, |all, &[_, width, from]| all | ones(width) << from);
    let [at, width, from] = pieces[0];
    Ok(format!(
        "Field {{ mask: {mask:#x}, first: {:#x}, word: {}, rotation: {}, others: {:?} }}",
        ones(width) << (at % 32),
        at / 32,
        at.wrapping_sub(from) % 32,
        &pieces[1..],
    ))
}

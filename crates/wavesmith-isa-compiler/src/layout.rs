//! Puts a signature into a form: the slots that the matcher walks, for one family.

use crate::Tables;
use crate::encodings::{Bits, Encoding, deposit};
use crate::forms::{Form, Signature};
use crate::item::{Item, Items, Operand, When};
use crate::table::Result;
use crate::targets::{Condition, camel_case};

/// Slots and layout as Rust expressions, so that equal ones are easy to share.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Layout<'a> {
    pub slots: Vec<String>,
    pub roles: Vec<&'a str>,
    pub fields: String,
    /// The instruction's bits with opcode 0, and its opcode field.
    pub base: u128,
    pub opcode: Bits,
    /// The bits that neither the opcode nor an operand can change.
    pub fixed: u128,
    pub words: u8,
    /// Decoded in place of other forms that fit the same bits.
    pub is_preferred: bool,
}

pub struct Resolver<'a, 't> {
    pub tables: &'t Tables<'a>,
    pub family: usize,
    pub form: &'t Form<'a>,
    pub encoding: &'t Encoding<'a>,
    pub signature: &'t Signature<'a>,
    /// Whether this is the variant in which `/half` operands name register halves.
    pub halves: bool,
    /// What is settled about the target's features.
    pub known: Condition,
}

enum Stop {
    /// The result depends on this feature.
    Split(u64),
    Absent,
    Error(String),
}

type Step<T> = std::result::Result<T, Stop>;

/// Flags that the run-time `Slot` carries.
const SLOT_FLAGS: [&str; 8] = [
    "strict", "optional", "implied", "always", "hex", "auto", "sized", "source",
];
const OTHER_FLAGS: [&str; 10] = [
    "mute",
    "required",
    "plain",
    "neg",
    "abs",
    "sext",
    "half",
    "low",
    "unaligned",
    "symbol",
];

impl<'a> Resolver<'a, '_> {
    /// The layout under each combination of the features that it depends on.
    pub fn layouts(&mut self, when: &When) -> Result<Vec<(Condition, Layout<'a>)>> {
        let feature = match self.layout(when) {
            Ok(layout) => return Ok(vec![(Condition::default(), layout)]),
            Err(Stop::Absent) => return Ok(Vec::new()),
            Err(Stop::Error(message)) => {
                return Err(self
                    .signature
                    .row
                    .error(format!("in form {}: {message}", self.form.name)));
            }
            Err(Stop::Split(feature)) => feature,
        };
        let known = self.known;
        let sides = [
            Condition {
                need: feature,
                refuse: 0,
            },
            Condition {
                need: 0,
                refuse: feature,
            },
        ];
        let mut results = Vec::new();
        for side in sides {
            self.known = known.and(side);
            results.push(self.layouts(when)?);
        }
        self.known = known;
        if results[0] == results[1] {
            return Ok(results.swap_remove(0));
        }
        let narrowed = |(side, layouts): (Condition, Vec<(Condition, Layout<'a>)>)| {
            layouts
                .into_iter()
                .map(move |(condition, layout)| (condition.and(side), layout))
        };
        Ok(sides.into_iter().zip(results).flat_map(narrowed).collect())
    }

    fn holds(&self, when: &[(&str, bool)]) -> Step<bool> {
        let mut open = None;
        for &(name, wanted) in when {
            let holds = match self.tables.targets.feature_named(name) {
                Some(bit) if (self.known.need | self.known.refuse) & bit == 0 => {
                    open = Some(bit);
                    continue;
                }
                Some(bit) => self.known.need & bit != 0,
                None if name == "halves" => self.halves,
                None if self.tables.traits.contains(name) => self.form.traits.contains(&name),
                None if self.encoding.field(name).is_some()
                    || name.starts_with("src")
                    || matches!(name, "cond" | "dst") =>
                {
                    self.signature.has_role(name)
                }
                None => return Err(Stop::Error(format!("`{name}` is no feature, form or role"))),
            };
            if holds != wanted {
                return Ok(false);
            }
        }
        open.map_or(Ok(true), |bit| Err(Stop::Split(bit)))
    }

    fn has(&self, name: &str) -> Step<bool> {
        self.holds(&[(name, true)])
    }

    fn applicable<'i>(&self, items: &'i Items<'a>) -> Step<Vec<&'i Item<'a>>> {
        let mut applicable = Vec::new();
        for (item, when) in items {
            if self.holds(when)? {
                applicable.push(item);
            }
        }
        Ok(applicable)
    }

    fn field(&self, text: &str) -> Step<Bits> {
        self.encoding
            .field(text)
            .ok_or_else(|| Stop::Error(format!("no field `{text}` on {}", self.family_name())))
    }

    fn family_name(&self) -> &str {
        &self.tables.targets.families[self.family].name
    }

    fn layout(&self, when: &When) -> Step<Layout<'a>> {
        if !self.holds(when)? || self.halves && !self.has("gfx11")? {
            return Err(Stop::Absent);
        }
        let mut base = self.encoding.base;
        let mut rules = Vec::new();
        // For each role, in the form's order: what the form says, and what the signature says.
        let mut roles: Vec<(&Operand, Option<&Operand>, bool)> = Vec::new();
        for (items, is_form) in [(&self.form.items, true), (&self.signature.items, false)] {
            for item in self.applicable(items)? {
                let find = |roles: &[(&Operand, _, _)], name| {
                    roles.iter().position(|role| role.0.role == name)
                };
                match item {
                    Item::Never => return Err(Stop::Absent),
                    Item::Set(field, value) => {
                        deposit(&mut base, &self.field(field)?, (*value).into())
                    }
                    Item::Rule(rule) => rules.push(*rule),
                    Item::Without(name) => {
                        rules.retain(|rule| rule != name);
                        if let Some(at) = find(&roles, *name) {
                            roles[at].2 = false;
                        }
                    }
                    Item::Operand(operand) => match (find(&roles, operand.role), is_form) {
                        (Some(at), true) => roles[at] = (operand, None, operand.always),
                        (None, true) => roles.push((operand, None, operand.always)),
                        (Some(at), false) => roles[at] = (roles[at].0, Some(operand), true),
                        (None, false) => {}
                    },
                }
            }
        }
        let present = roles.into_iter().filter(|role| role.2);
        let operands: Vec<_> = present
            .map(|(form, signature, _)| signature.map_or(form.clone(), |own| form.refined_by(own)))
            .collect();
        let has_halves = || operands.iter().any(|operand| operand.has("half"));
        if self.halves
            && !(has_halves() && (rules.contains(&"always_halves") || self.has("true16")?))
        {
            return Err(Stop::Absent);
        }
        let slots = operands
            .iter()
            .map(|operand| self.slot(operand, &operands, &mut base))
            .collect::<Step<_>>()?;
        let opcode = self.encoding.field("op").unwrap_or_default();
        let fields = self.summary(&operands, &rules, base, &opcode)?;
        Ok(Layout {
            slots,
            roles: operands.iter().map(|operand| operand.role).collect(),
            fields,
            base,
            opcode,
            fixed: self.fixed_bits(&operands)?,
            words: self.encoding.bits / 32,
            is_preferred: self.halves && self.has("true16")?
                || self.form.traits.contains(&"preferred"),
        })
    }

    fn fixed_bits(&self, operands: &[Operand]) -> Step<u128> {
        // Rules, or the other half of a dual instruction, fill these.
        let mut names = [
            "op", "other", "enable", "more", "addr1", "addr2", "addr3", "addr4",
        ]
        .map(String::from)
        .to_vec();
        let mut fixed = !0 >> (128 - self.encoding.bits);
        for operand in operands {
            deposit(&mut fixed, &self.field_of(operand, operands)?, 0);
            let sides = ["neg", "abs", "sext", "acc", "scalar"]
                .into_iter()
                .chain(self.halves.then_some("hi"));
            names.extend(sides.map(|side| format!("{}_{side}", operand.role)));
        }
        for field in names.iter().filter_map(|name| self.encoding.field(name)) {
            deposit(&mut fixed, &field, 0);
        }
        Ok(fixed)
    }

    fn syntax(&self, operand: &Operand) -> &str {
        self.tables
            .operands
            .syntaxes
            .get(operand.role)
            .map_or("plain", |(syntax, _)| syntax)
    }

    fn is_positional(&self, operand: &Operand) -> bool {
        matches!(self.syntax(operand), "plain" | "operand")
    }

    /// The run-time `Layout`'s fields, but for the place of its slots.
    fn summary(
        &self,
        operands: &[Operand],
        rules: &[&str],
        base: u128,
        opcode: &Bits,
    ) -> Step<String> {
        let mut rule_bits = 0u64;
        for rule in rules {
            let bit = self
                .tables
                .forms
                .rules
                .iter()
                .position(|(name, _)| name == rule);
            rule_bits |= 1 << bit.ok_or_else(|| Stop::Error(format!("unknown rule `{rule}`")))?;
        }
        let written: Vec<_> = operands
            .iter()
            .filter(|operand| self.is_positional(operand) && !operand.has("implied"))
            .collect();
        let special = |position: usize| match written.get(position) {
            Some(operand) if self.syntax(operand) == "operand" => {
                format!("Role::{}", camel_case(operand.role))
            }
            _ => "Role::None".into(),
        };
        let has_words = operands
            .iter()
            .any(|operand| matches!(self.syntax(operand), "flag" | "custom"));
        let required = written
            .iter()
            .filter(|operand| !operand.has("optional"))
            .count();
        Ok(format!(
            "base: {:?}, opcode: {}, rules: {rule_bits:#x}, size: {}, special: [{}], flags_from: {}",
            [0, 32, 64, 96].map(|shift| (base >> shift) as u32),
            emit_field(opcode).map_err(Stop::Error)?,
            self.encoding.bits / 8,
            [0, 1, 2].map(special).join(", "),
            if has_words { required } else { 255 },
        ))
    }

    fn slot(&self, operand: &Operand<'a>, all: &[Operand], base: &mut u128) -> Step<String> {
        let role = operand.role;
        if let Some(flag) = operand
            .flags
            .iter()
            .find(|flag| !SLOT_FLAGS.contains(flag) && !OTHER_FLAGS.contains(flag))
        {
            return Err(Stop::Error(format!("unknown flag `{flag}` on `{role}`")));
        }
        let field = self.field_of(operand, all)?;
        let default = operand.default.unwrap_or(0);
        deposit(base, &field, default as u64);
        let mut flags: Vec<_> = SLOT_FLAGS
            .into_iter()
            .filter(|flag| operand.has(flag))
            .collect();
        if !self.is_positional(operand) && !operand.has("required") || operand.has("implied") {
            flags.push("optional");
        }
        let body = match (self.syntax(operand), operand.class) {
            ("plain", Some(class)) if class != "imm" && class != "label" => {
                self.register_or_constant(operand, class, &field)?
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
        let flags: Vec<_> = flags
            .iter()
            .map(|flag| format!("Slot::{}", flag.to_uppercase()))
            .collect();
        Ok(format!(
            "Slot {{ role: Role::{}, {body}, field: {}, flags: {}, ..Slot::EMPTY }}",
            camel_case(role),
            emit_field(&field).map_err(Stop::Error)?,
            if flags.is_empty() {
                "0".into()
            } else {
                flags.join(" | ")
            },
        ))
    }

    /// A field that ends in `*` has a bit for each source, then for the result if it ends in `**`.
    fn field_of(&self, operand: &Operand, all: &[Operand]) -> Step<Bits> {
        let text = operand.field.unwrap_or(operand.role);
        let Some((name, with_result)) = text.split_once('*') else {
            return if text.is_empty() {
                Ok(Bits::new())
            } else {
                self.field(text)
            };
        };
        let whole = self.field(name)?;
        let sources = all
            .iter()
            .filter(|operand| matches!(operand.role, "src0" | "src1" | "src2" | "cond"))
            .count();
        let result = whole.get(3).filter(|_| with_result == "*");
        Ok(whole.iter().take(sources).chain(result).copied().collect())
    }

    fn register_or_constant(&self, operand: &Operand, class: &str, field: &Bits) -> Step<String> {
        let tables = &self.tables.operands;
        let unknown = |what, name: &str| {
            Stop::Error(format!("unknown {what} `{name}` for `{}`", operand.role))
        };
        let kinds = tables
            .classes
            .get(class)
            .ok_or_else(|| unknown("class", class))?;
        let mut type_name = operand.ty.ok_or_else(|| unknown("type", ""))?;
        if type_name == "mask" {
            let is_wave32 = self.has("gfx10")? && self.has("wave32")?;
            // LLVM lets gfx1250, which has only waves of 32 lanes, keep that size when told otherwise.
            let is_either = !is_wave32 && self.has("gfx1250")?;
            type_name = if is_wave32 {
                "b32"
            } else if is_either {
                "b32x2.1"
            } else {
                "b64"
            };
        }
        // `f32x4` is four of `f32`; `b32x1.2.4` is any of those counts.
        let (name, counts) = type_name.split_once('x').unwrap_or((type_name, "1"));
        let ty = tables
            .types
            .get(name)
            .ok_or_else(|| unknown("type", name))?;
        let counts: Option<Vec<u8>> = counts.split('.').map(|count| count.parse().ok()).collect();
        let mut widths: Vec<_> = counts
            .ok_or_else(|| unknown("type", type_name))?
            .iter()
            .map(|count| count * ty.dwords)
            .collect();

        let is_half = self.halves && operand.has("half");
        let taken = kinds
            .iter()
            .filter(|(_, only)| only.is_none_or(|dwords| dwords == widths[0]));
        let mut accepts: Vec<&str> = taken.map(|&(kind, _)| kind).collect();
        let is_vector = accepts.contains(&"vgpr") || accepts.contains(&"agpr");
        if is_half {
            accepts.retain(|&kind| kind != "vgpr");
            accepts.extend(["half", "high_half"]);
        }
        let is_short = self.form.traits.contains(&"short");
        if is_vector
            && !(is_short && (operand.has("low") || operand.has("half") && self.has("gfx11")?))
        {
            accepts.push("upper");
        }
        if is_vector && (operand.has("unaligned") || !self.has("aligned_tuples")?) {
            accepts.push("odd");
        }

        let side = |suffix: &str| {
            let bits = self.encoding.field(&format!("{}_{suffix}", operand.role));
            // A carry takes the place of the bits for abs.
            bits.and_then(|bits| bits[0]).filter(|_| {
                suffix != "abs"
                    || !(self.signature.has_role("carry")
                        && !is_short
                        && self.form.traits.contains(&"vop3"))
            })
        };
        let is_explicit = ["plain", "neg", "abs", "sext"]
            .iter()
            .any(|flag| operand.has(flag));
        let takes_literal = accepts.contains(&"literal");

        let mut sides = String::new();
        for modifier in ["neg", "abs", "sext"] {
            let is_wanted = if is_explicit {
                operand.has(modifier)
            } else {
                ty.is_float != (modifier == "sext")
            };
            if !is_wanted || !operand.has("source") {
                continue;
            }
            if let Some(bit) = side(modifier).filter(|_| modifier != "sext" || !operand.has("mute"))
            {
                sides += &format!(", {modifier}: {bit}");
                accepts.push(modifier);
            } else if is_explicit && side("neg").is_some() {
                accepts.push(modifier);
            }
        }
        for (name, applies) in [
            ("hi", is_half),
            (
                "acc",
                accepts.contains(&"agpr") && accepts.contains(&"vgpr"),
            ),
            ("scalar", true),
        ] {
            if let Some(bit) = side(name).filter(|_| applies) {
                sides += &format!(", {name}: {bit}");
            }
        }
        if accepts.contains(&"agpr") && accepts.contains(&"vgpr") && side("acc").is_none() {
            accepts.retain(|&kind| kind != "agpr");
        }
        let has_modifiers = accepts.iter().any(|kind| ["neg", "sext"].contains(kind));
        if takes_literal
            && (operand.has("symbol") || ty.element == "b32" && widths[0] == 1 && !has_modifiers)
        {
            accepts.extend(["symbol", "compound"]);
        }
        if operand.has("implied") {
            accepts = vec!["named"];
        }

        if has_modifiers
            && class == "vreg"
            && self.form.traits.contains(&"dpp")
            && self.has("dpp64")?
            && !(operand.has("half") && self.has("gfx11")?)
        {
            widths.extend([1, 2]);
        }
        let accepts: Vec<_> = accepts.iter().map(|kind| kind.to_uppercase()).collect();
        let width_bits = if operand.has("sized") && widths.len() == 1 {
            !0 << 32
        } else {
            widths
                .iter()
                .fold(0u64, |bits, dwords| bits | 1 << (31 + dwords))
        };
        // A field too short for a register's number holds its upper bits: tuples are aligned.
        let shift = if field.is_empty() {
            0
        } else {
            (if is_vector { 8usize } else { 7 }).saturating_sub(field.len())
        };
        let codec = match class {
            "kimm" => "Inlaid",
            _ => "Source",
        };
        Ok(format!(
            "accepts: {} | {width_bits:#x}, codec: Codec::{codec}, element: Element::{}, dwords: {}, shift: {shift}{sides}",
            accepts.join(" | "),
            camel_case(ty.element),
            widths[0],
        ))
    }
}

/// Runs of bits that lie together in the value and in one word of the instruction.
fn emit_field(bits: &Bits) -> std::result::Result<String, String> {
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
    Ok(format!("Field({pieces:?})"))
}

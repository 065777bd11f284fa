//! Puts a signature into a form: the slots that the matcher walks, for one family.

use crate::Tables;
use crate::decode_index::TOP_BITS;
use crate::encodings::{Bits, Encoding, deposit};
use crate::forms::{Form, Signature};
use crate::item::{Item, Items, Operand, When};
use crate::slot::emit_field;
use crate::table::Result;
use crate::targets::{Condition, camel_case};

/// Slots and layout as Rust expressions, so that equal ones are easy to share.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Layout<'a> {
    pub slots: Vec<String>,
    pub roles: Vec<&'a str>,
    /// The classes of the operands. They are moved out, to a description, before layouts are shared.
    pub classes: Vec<String>,
    pub fields: String,
    /// The instruction's bits with opcode 0, and its opcode field.
    pub base: u128,
    pub opcode: Bits,
    /// The bits that neither the opcode nor an operand can change.
    pub fixed: u128,
    /// The bits of the opcode's word that tell this instruction from others, if they are fixed.
    pub selecting: u32,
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
    /// The features that the target is known to have, or to lack.
    pub known: Condition,
}

/// Why a layout cannot be resolved.
pub enum Stop {
    /// The result depends on this feature.
    Split(u64),
    /// The instruction does not have this form.
    Absent,
    Error(String),
}

pub type Step<T> = std::result::Result<T, Stop>;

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
                None if self.tables.roles.contains(name) => {
                    self.signature.roles().any(|role| role == name)
                }
                None => return Err(Stop::Error(format!("`{name}` is no feature, form or role"))),
            };
            if holds != wanted {
                return Ok(false);
            }
        }
        open.map_or(Ok(true), |bit| Err(Stop::Split(bit)))
    }

    pub fn has(&self, name: &str) -> Step<bool> {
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

    pub fn field(&self, text: &str) -> Step<Bits> {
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
        let (mut rules, mut given) = (Vec::new(), Vec::new());
        // For each role, in the form's order: the form's item, the signature's item, and whether
        // the instruction has the role.
        let mut roles: Vec<(&Operand, Option<&Operand>, bool)> = Vec::new();
        for (items, is_form) in [(&self.form.items, true), (&self.signature.items, false)] {
            for item in self.applicable(items)? {
                let find = |roles: &[(&Operand, _, _)], name| {
                    roles.iter().position(|role| role.0.role == name)
                };
                match item {
                    Item::Never => return Err(Stop::Absent),
                    Item::Set(field, value) => {
                        given.push(*field);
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
        let mut operands: Vec<_> = present
            .map(|(form, signature, _)| signature.map_or(form.clone(), |own| form.refined_by(own)))
            .collect();
        for operand in &mut operands {
            (operand.flags).extend(self.tables.forms.role_flags(operand.role));
        }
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
            classes: operands
                .iter()
                .filter(|it| self.is_positional(it))
                .map(Operand::class_name)
                .collect(),
            fields,
            base,
            selecting: self.selecting_bits(&opcode),
            opcode,
            fixed: self.fixed_bits(&operands, &given)?,
            words: self.encoding.bits / 32,
            is_preferred: self.halves && self.has("true16")?
                || self.form.traits.contains(&"preferred"),
        })
    }

    fn selecting_bits(&self, opcode: &Bits) -> u32 {
        let (names, mut bits) = (self.tables.forms.selecting.iter(), 0);
        for field in names.filter_map(|name| self.encoding.field(name)) {
            deposit(&mut bits, &field, !0);
        }
        let word = opcode.iter().flatten().next().map_or(0, |bit| bit / 32);
        (bits >> (32 * word)) as u32 | TOP_BITS
    }

    /// `given` holds the fields that an item gives a value, which no rule then computes.
    fn fixed_bits(&self, operands: &[Operand], given: &[&str]) -> Step<u128> {
        let computed = self.tables.forms.computed.iter();
        let computed = computed.filter(|it| !given.contains(it)).chain(&["op"]);
        let mut names: Vec<_> = computed.map(|name| name.to_string()).collect();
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

    pub fn syntax(&self, operand: &Operand) -> &str {
        self.tables
            .operands
            .syntaxes
            .get(operand.role)
            .map_or("plain", |(syntax, _)| syntax)
    }

    pub fn is_positional(&self, operand: &Operand) -> bool {
        matches!(self.syntax(operand), "plain" | "operand")
    }

    pub fn is_optional(&self, operand: &Operand) -> bool {
        let is_optional_modifier = !self.is_positional(operand) && !operand.has("required");
        is_optional_modifier || operand.has("optional") || operand.has("implied")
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
        let last_required = operands.iter().rposition(|it| !self.is_optional(it));
        Ok(format!(
            "base: {:?}, opcode: {}, rules: {rule_bits:#x}, size: {}, special: [{}], flags_from: {}, optional_from: {}",
            [0, 32, 64, 96].map(|shift| (base >> shift) as u32),
            emit_field(opcode).map_err(Stop::Error)?,
            self.encoding.bits / 8,
            [0, 1, 2].map(special).join(", "),
            if has_words { required } else { 255 },
            last_required.map_or(0, |index| index + 1),
        ))
    }
}

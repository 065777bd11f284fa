//! A statement for every form, made from its slots.

use crate::catalog::Mnemonic;
use crate::inst::Inst;
use crate::operand::kind;
use crate::tables::{Codec, Form, Layout, Role, Slot, rule, variant};
use crate::{Features, Target, modifier, register};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Literals};

/// One statement for each form that the target has, with as many of its modifiers as go together.
/// A form for which none assembles is an `Err` with the closest attempt.
pub fn examples(target: &Target) -> impl Iterator<Item = Result<String, String>> {
    Mnemonic::all().flat_map(move |mnemonic| {
        let forms = Form::all_of(mnemonic.0, target).filter(|form| form.is_on(target));
        // An alias shares all its forms, so one statement shows it.
        let shown = forms
            .enumerate()
            .filter(move |(index, form)| form.mnemonic() == mnemonic.0 || *index == 0);
        shown.flat_map(move |(_, form)| {
            let build = |accumulates| {
                Example {
                    mnemonic,
                    form,
                    target,
                    accumulates,
                }
                .build()
            };
            // Registers that must be of one file cannot change it one at a time.
            let is_tied = form.layout().has(rule::SAME_FILE)
                && form
                    .layout()
                    .slots()
                    .filter(|slot| slot.accepts_any(kind::AGPR))
                    .count()
                    > 1;
            std::iter::once(build(false)).chain(is_tied.then(|| build(true)))
        })
    })
}

pub(crate) struct Example<'a> {
    pub mnemonic: Mnemonic,
    pub form: Form,
    pub target: &'a Target,
    /// Whether to start from accumulation registers.
    pub accumulates: bool,
}

/// What to write for each slot, in its place; empty for nothing.
pub(crate) type Parts = Vec<String>;

impl Example<'_> {
    fn build(&self) -> Result<String, String> {
        let (mut parts, layout) = (self.plain()?, self.form.layout());
        for (index, slot) in layout.slots().enumerate() {
            for choice in self.choices(index, slot, layout).into_iter().skip(1) {
                parts = self.with(&parts, index, &choice).unwrap_or(parts);
            }
        }
        Ok(self.text(&parts))
    }

    /// The plainest statement that reaches the form, or else the text that was tried.
    pub fn plain(&self) -> Result<Parts, String> {
        let layout = self.form.layout();
        let first = |(index, slot)| self.choices(index, slot, layout).into_iter().next();
        let parts: Parts = layout.slots().enumerate().filter_map(first).collect();
        match self.assembles(&parts) {
            true => Ok(parts),
            false => self.resized(&parts).ok_or_else(|| self.text(&parts)),
        }
    }

    /// The statement with `text` in one slot, and registers of the sizes that this calls for.
    pub fn with(&self, parts: &Parts, index: usize, text: &str) -> Option<Parts> {
        let mut other = parts.clone();
        other[index] = text.into();
        match self.assembles(&other) {
            true => Some(other),
            false => self.resized(&other),
        }
    }

    /// Tries other sizes for an operand whose size a rule gives.
    fn resized(&self, parts: &Parts) -> Option<Parts> {
        let slots = self.form.layout().slots().enumerate();
        let mut flexible = slots.filter(|(_, slot)| {
            (slot.accepts & kind::WIDTHS).count_ones() > 1 && !slot.has(Slot::SOURCE)
        });
        flexible.find_map(|(index, slot)| {
            let tuples = (1..=16).map(|dwords| tuple("v", vector_index(index), dwords));
            let lists = LISTS
                .iter()
                .filter(|_| slot.accepts_any(kind::LIST))
                .map(|sizes| list(sizes));
            lists.chain(tuples).find_map(|text| {
                let mut other = parts.clone();
                other[index] = text;
                self.assembles(&other).then_some(other)
            })
        })
    }

    /// The plainest text for a slot, then richer ones in rising order of preference.
    fn choices(&self, index: usize, slot: &Slot, layout: &Layout) -> Vec<String> {
        if slot.has(Slot::IMPLIED) {
            return vec![String::new()];
        } else if self.accumulates && slot.accepts_any(kind::AGPR) {
            return vec![tuple("a", vector_index(index), slot.dwords)];
        } else if slot.role == Role::Data && layout.has(rule::GATHER) {
            return vec![tuple("v", vector_index(index), 4)];
        } else if matches!(slot.role, Role::Src0 | Role::Src1) && layout.has(rule::MATRIX_FORMATS) {
            // The default format has the largest elements.
            return vec![tuple("v", vector_index(index), 2 * slot.dwords)];
        } else if slot.codec == Codec::Source {
            return source_choices(index, slot, self.form.variants() & variant::DUAL_Y != 0);
        } else if slot.codec == Codec::Literal {
            return vec!["0x1234".into()];
        }
        let is_gfx12 = self.target.has(Features::GFX12);
        let values: &[i64] = match slot.role {
            Role::Cache if self.accumulates => &[1],
            Role::Cache if is_gfx12 => &[1, 0x11, 0x12, 0x31, 0x32, 0x71, 0x72],
            Role::Cache if self.target.has(Features::GFX10) => &[1, 2, 3, 6, 7],
            Role::Cache => &[1, 2, 3, 10, 11],
            Role::Dim if layout.has(rule::MULTISAMPLE) => &[6],
            Role::DppCtrl if layout.has(rule::WIDE_DPP) => &[0x151],
            Role::DppCtrl => &[0x103],
            Role::LiteralOffset => &[0x1234],
            Role::Dpp8 => &[0o1234567],
            Role::InterpAttr => &[0x85],
            Role::NegLo if layout.has(rule::SIGNED_DOT) => &[3],
            Role::OpSel | Role::OpSelHi | Role::NegLo | Role::NegHi => &[4, 1, 2, 5, 8, 9, 13],
            Role::Offset | Role::SmemOffset => &[1, 0x34, 0x234, -0x34],
            _ => &[1, 2, 3, 5],
        };
        let print = |&value: &i64| {
            let mut out = Vec::new();
            if slot.accepts_any(kind::NAMED) {
                modifier::print(slot, value, layout, self.target, &mut out);
            } else {
                out.decimal(value);
            }
            String::from_utf8_lossy(&out).into_owned()
        };
        let is_needed = slot.role == Role::Dmask
            || slot.role == Role::Cache && layout.has(rule::RETURNING)
            || slot.role == Role::NegLo && layout.has(rule::SIGNED_DOT);
        let absent = (slot.has(Slot::OPTIONAL) && !is_needed).then(String::new);
        let first =
            (slot.role == Role::Dmask && layout.slot(0).dwords == 2 && layout.has(rule::ATOMIC))
                .then(|| print(&3));
        absent
            .into_iter()
            .chain(first)
            .chain(values.iter().map(print))
            .collect()
    }

    pub fn text(&self, parts: &Parts) -> String {
        let (layout, variants) = (self.form.layout(), self.form.variants());
        let mut text = self.mnemonic.to_string();
        let suffixes = [
            (variant::E64_DPP, "_e64_dpp"),
            (variant::SDWA, "_sdwa"),
            (variant::E64, "_e64"),
        ];
        let needs_suffix =
            layout.has(rule::SUFFIX_E64) || variants & variant::E64 == 0 || self.has_e32_form();
        text.extend(
            suffixes
                .iter()
                .find(|(bit, _)| variants & bit != 0 && needs_suffix)
                .map(|(_, suffix)| *suffix),
        );
        let mut separator = " ";
        for (slot, part) in layout
            .slots()
            .zip(parts)
            .filter(|(_, part)| !part.is_empty())
        {
            text += if slot.role.is_modifier() {
                " "
            } else {
                separator
            };
            text += part;
            separator = if slot.role == Role::ExportTarget {
                " "
            } else {
                ", "
            };
        }
        // The long encoding is the only one in which both results may be even.
        let partner = if variants & variant::DUAL3 != 0 {
            100
        } else {
            101
        };
        match variants & (variant::DUAL_X | variant::DUAL_Y) {
            // A partner that only the short encoding has.
            variant::DUAL_X if layout.has(rule::PREFERS_LONG) && partner == 101 => {
                format!("{text} :: v_dual_fmaak_f32 v101, v103, v105, 0x1234")
            }
            variant::DUAL_X => format!("{text} :: v_dual_mov_b32 v{partner}, v103"),
            variant::DUAL_Y => format!("v_dual_mov_b32 v{partner}, v103 :: {text}"),
            _ => text,
        }
    }

    pub fn has_e32_form(&self) -> bool {
        let mut forms = Form::all_of(self.mnemonic.0, self.target);
        forms.any(|form| form.variants() & variant::E32 != 0)
    }

    fn assembles(&self, parts: &Parts) -> bool {
        self.assembled(parts).is_some()
    }

    /// The instruction, if the statement reaches this form with no trap.
    pub fn assembled(&self, parts: &Parts) -> Option<Inst> {
        let text = self.text(parts);
        let (mut cursor, mut literals, mut inst) = (
            Cursor::new(text.as_bytes()),
            Literals::default(),
            Inst::default(),
        );
        let mnemonic = cursor.token_span();
        cursor.name();
        let is_reached = inst
            .parse(self.target, mnemonic, &mut cursor, &mut literals)
            .is_ok()
            && literals.reported.is_empty()
            && inst.halves().any(|(form, _)| form == self.form);
        is_reached.then_some(inst)
    }
}

/// The sizes of the entries of the address lists that are worth trying.
const LISTS: [&[u8]; 17] = [
    &[1, 1],
    &[1, 1, 1],
    &[1, 1, 1, 1],
    &[1, 1, 1, 1, 1],
    &[1, 1, 1, 2],
    &[1, 1, 1, 3],
    &[1, 1, 1, 4],
    &[1, 1, 1, 5],
    &[1, 1, 1, 6],
    &[1, 1, 1, 1, 2],
    &[1, 1, 1, 1, 1, 1],
    &[1, 1, 3, 3],
    &[2, 1, 3, 3],
    &[1, 1, 3, 3, 3],
    &[2, 1, 3, 3, 3],
    &[2, 2, 3, 3, 1],
    &[2, 2, 3, 3, 2],
];

fn list(sizes: &[u8]) -> String {
    let entries: Vec<_> = (0..)
        .zip(sizes)
        .map(|(index, &dwords)| tuple("v", 40 + 7 * index, dwords))
        .collect();
    format!("[{}]", entries.join(", "))
}

/// Far enough apart for the widest tuples, and below 128.
fn vector_index(slot: usize) -> u16 {
    [2, 36, 70, 88, 122, 124][slot.min(5)]
}

fn tuple(prefix: &str, first: u16, dwords: u8) -> String {
    let mut out = Vec::new();
    register::print_tuple(prefix, first, dwords, &mut out);
    String::from_utf8_lossy(&out).into_owned()
}

fn source_choices(index: usize, slot: &Slot, is_second_half: bool) -> Vec<String> {
    let vector = vector_index(index + usize::from(is_second_half && index > 2));
    let plain = match () {
        _ if slot.accepts_any(kind::OFF) && slot.role == Role::Addr => "off".into(),
        _ if slot.accepts_any(kind::HALF) => {
            format!(
                "v{vector}.{}",
                if index.is_multiple_of(2) { 'h' } else { 'l' }
            )
        }
        _ if slot.accepts_any(kind::VGPR) => tuple("v", vector, slot.dwords),
        _ if slot.accepts_any(kind::AGPR) => tuple("a", vector, slot.dwords),
        _ if slot.accepts_any(kind::SMALL) && slot.role == Role::Src1 && slot.has(Slot::SOURCE) => {
            "7".into()
        }
        _ if slot.accepts_any(kind::NUMBERED) => {
            tuple("s", [4, 24, 40, 52, 60, 68][index.min(5)], slot.dwords)
        }
        _ if slot.accepts_any(kind::VCC) => if slot.dwords == 1 { "vcc_lo" } else { "vcc" }.into(),
        _ if slot.accepts_any(kind::M0) => "m0".into(),
        _ if slot.accepts_any(kind::NULL) => "null".into(),
        _ => "off".into(),
    };
    let mut choices = vec![plain.clone()];
    let is_first = slot.role == Role::Src0;
    let richer = [
        (
            kind::AGPR,
            slot.role != Role::Src1,
            tuple("a", vector, slot.dwords),
        ),
        (kind::LITERAL, is_first, "0x1234".into()),
        (kind::LITERAL, is_first, "1.5".into()),
        (kind::SEXT, is_first, format!("sext({plain})")),
        (kind::NEG, true, format!("-{plain}")),
        (kind::ABS, !is_first, format!("|{plain}|")),
    ];
    choices.extend(
        richer
            .into_iter()
            .filter(|(kind, wanted, _)| *wanted && slot.accepts_any(*kind))
            .map(|(.., text)| text),
    );
    choices
}

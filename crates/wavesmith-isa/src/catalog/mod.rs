//! The tables as the instruction reference reads them. None of this runs while assembling.

mod descriptions;
mod fields;
mod mnemonic;
mod modifiers;
mod operands;

pub use crate::advise::renames::{Renames, modifier_names};
pub use crate::symbolic::{Name, names};
pub use descriptions::{Feature, features};
pub use fields::{Field, FieldKind};
pub use mnemonic::Mnemonic;
pub use modifiers::Modifier;
pub use operands::{Operand, Use};

use crate::example::Example;
use crate::tables::{Form, rule, variant};
use crate::{Features, Inst, Target, parse};

/// Splits a lower-case mnemonic from the suffix, such as `_e64`, that follows it.
pub fn find(written: &str) -> Option<(Mnemonic, &str)> {
    let (bare, suffix) = written.split_at(parse::split_suffix(written.as_bytes()).0.len());
    Some((Mnemonic::named(bare)?, suffix))
}

/// The forms that a mnemonic without a suffix reaches, in the order in which they are tried.
pub fn forms(mnemonic: Mnemonic, target: &Target) -> Vec<Entry> {
    let mut forms = family_forms(mnemonic, target);
    forms.retain(|entry| entry.form.is_on(target));
    forms
}

/// As `forms`, with those that only other processors or options of the family have.
pub fn family_forms(mnemonic: Mnemonic, target: &Target) -> Vec<Entry> {
    let entry = |form| Entry {
        written: mnemonic,
        form,
        target: *target,
    };
    Form::all_of(mnemonic.0, target).map(entry).collect()
}

/// The processors for which `has` holds, in few words, as in `gfx8 to gfx10, gfx11.0`.
pub fn availability(has: &dyn Fn(&Target) -> bool) -> Option<String> {
    Some(crate::explain::Availability::of(has)?.list())
}

/// One form of one mnemonic on one target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    written: Mnemonic,
    form: Form,
    target: Target,
}

impl Entry {
    /// The mnemonic that it was found under.
    pub fn written(&self) -> Mnemonic {
        self.written
    }

    /// The mnemonic that it is printed with; another than `written` for an alias.
    pub fn printed(&self) -> Mnemonic {
        Mnemonic(self.form.mnemonic())
    }

    pub fn is_alias(&self) -> bool {
        self.printed() != self.written
    }

    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The suffix that tells it from the mnemonic's other forms; empty if it needs none.
    pub fn suffix(&self) -> &'static str {
        let (layout, variants) = (self.form.layout(), self.form.variants());
        match () {
            _ if variants & variant::E64_DPP != 0 => "_e64_dpp",
            _ if variants & variant::SDWA != 0 => "_sdwa",
            _ if variants & variant::DPP != 0 => "_dpp",
            _ if layout.has(rule::SUFFIX_E32) => "_e32",
            _ if layout.has(rule::SUFFIX_E64) => "_e64",
            _ if variants & variant::E64 != 0 && self.builder().has_e32_form() => "_e64",
            _ => "",
        }
    }

    /// Whether the mnemonic reaches this form when `suffix` follows it.
    pub fn answers_to(&self, suffix: &str) -> bool {
        suffix.is_empty() || self.form.variants() & parse::split_suffix(suffix.as_bytes()).1 != 0
    }

    /// For a half of a dual instruction, whether it comes after the `::`.
    pub fn is_second_half(&self) -> Option<bool> {
        let place = self.form.variants() & (variant::DUAL_X | variant::DUAL_Y);
        (place != 0).then_some(place == variant::DUAL_Y)
    }

    /// As in `tables/encodings.txt`; `+` joins an extension on.
    pub fn encoding(&self) -> &'static str {
        descriptions::encoding(self.form)
    }

    pub fn opcode(&self) -> u32 {
        self.form.opcode_bits()
    }

    /// In bytes, without a literal or further image addresses.
    pub fn size(&self) -> usize {
        self.form.layout().size.into()
    }

    /// Whether, within its family, only targets with this feature have it.
    pub fn needs(&self, feature: Features) -> bool {
        let other_size = match feature {
            Features::WAVE32 => Features::WAVE64,
            Features::WAVE64 => Features::WAVE32,
            _ => Features::default(),
        };
        let condition = self.form.condition();
        condition.need.0 & feature.0 != 0 || condition.refuse.0 & other_size.0 != 0
    }

    /// On one target, forms of one shape have the same operands, modifiers and rules.
    pub fn shape(&self) -> u64 {
        let (layout, description) = (
            self.form.layout_index() as u64,
            descriptions::description_start(self.form),
        );
        layout << 32 | u64::from(description) << 16 | u64::from(self.form.variants())
    }

    /// The plainest statement that reaches it, unless an earlier form takes every one.
    pub fn example(&self) -> Option<(String, Inst)> {
        let builder = self.builder();
        let parts = builder.plain().ok()?;
        Some((builder.text(&parts), builder.assembled(&parts)?))
    }

    fn builder(&self) -> Example<'_> {
        Example {
            mnemonic: self.written,
            form: self.form,
            target: &self.target,
            accumulates: false,
        }
    }
}

fn printed(print: &dyn Fn(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    print(&mut out);
    String::from_utf8_lossy(&out).into_owned()
}

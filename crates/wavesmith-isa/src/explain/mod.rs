//! Why a statement matched no form. None of this runs for a statement that assembles.

mod operand;

use crate::matcher;
use crate::operand::Operand;
use crate::parse::{Mnemonic, SUFFIXES, split_suffix};
use crate::tables::{Form, KEYWORD_INDEX, MNEMONICS, Role, Slot, rule, variant};
use crate::{Features, Processor, Target};
use operand::refusal_of;
use wavesmith_text::{Cursor, Fault, Span};

/// The processors for which `has` holds, with whole generations by their name.
fn homes(has: impl Fn(&Target) -> bool) -> Vec<String> {
    let gpus = Processor::all()
        .iter()
        .filter(|gpu| gpu.machine != 0 && !gpu.is_generic());
    let (with, without): (Vec<_>, Vec<_>) = gpus.partition(|gpu| has(&Target::new(gpu)));
    let mut names: Vec<String> = Vec::new();
    for gpu in with {
        let all = |same: &dyn Fn(&Processor) -> bool| !without.iter().any(|other| same(other));
        let name = match () {
            _ if all(&|other| other.version[0] == gpu.version[0]) => {
                format!("gfx{}", gpu.version[0])
            }
            _ if gpu.version[0] >= 10 && all(&|other| other.version[..2] == gpu.version[..2]) => {
                format!("gfx{}.{}", gpu.version[0], gpu.version[1])
            }
            _ => gpu.name.into(),
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

#[cold]
pub(crate) fn not_on_target(
    span: Span,
    what: &str,
    target: &Target,
    has: impl Fn(&Target) -> bool,
) -> Fault {
    let fault = Fault::error(
        "not-on-target",
        span,
        format!("{} does not have {what}", target.processor().name),
    );
    match homes(has) {
        homes if homes.is_empty() => fault,
        homes => fault.with_help(format!("it exists on {}", homes.join(", "))),
    }
}

fn exists(mnemonic: usize, target: &Target) -> bool {
    Form::all_of(mnemonic, target).any(|form| form.is_on(target))
}

#[cold]
pub(crate) fn unknown_mnemonic(name: &[u8], span: Span, target: &Target) -> Fault {
    let known = MNEMONICS
        .names()
        .enumerate()
        .filter(|&(index, _)| exists(index, target));
    let fault = Fault::error(
        "unknown-instruction",
        span,
        format!("unknown instruction `{}`", String::from_utf8_lossy(name)),
    );
    fault.suggesting(split_suffix(name).0, known.map(|(_, name)| name))
}

#[cold]
pub(crate) fn absent_mnemonic(mnemonic: Mnemonic, target: &Target) -> Fault {
    let name = MNEMONICS.name(mnemonic.index);
    not_on_target(mnemonic.span, &format!("`{name}`"), target, |other| {
        exists(mnemonic.index, other)
    })
}

#[cold]
pub(crate) fn unknown_modifier(cursor: &Cursor, mnemonic: Mnemonic, target: &Target) -> Fault {
    let word = cursor.peek_name();
    let own: Vec<_> = mnemonic
        .forms(target)
        .flat_map(|form| form.layout().slots())
        .map(|slot| slot.tag.info().name)
        .collect();
    let message = format!("unknown modifier `{}`", word.escape_ascii());
    Fault::error("unknown-modifier", cursor.token_span(), message)
        .suggesting(word, own.into_iter().chain(KEYWORD_INDEX.names()))
}

fn is_reached(form: Form, mnemonic: Mnemonic, target: &Target) -> bool {
    form.variants() & mnemonic.variant != 0 && form.is_on(target)
}

fn matches(mnemonic: Mnemonic, operands: &[Operand], target: &Target) -> bool {
    matching(mnemonic, operands, target).is_some()
}

fn matching(mnemonic: Mnemonic, operands: &[Operand], target: &Target) -> Option<Form> {
    let fits = |form: Form| matcher::place(form.layout(), &mut operands.to_vec(), target).is_ok();
    mnemonic
        .forms(target)
        .find(|&form| is_reached(form, mnemonic, target) && fits(form))
}

#[cold]
pub(crate) fn pair_mismatch(
    mnemonics: [Mnemonic; 2],
    operands: [&mut [Operand]; 2],
    target: &Target,
    end: usize,
) -> Fault {
    let places = [(variant::DUAL_X, "first"), (variant::DUAL_Y, "second")];
    for ((mnemonic, operands), (variant, place)) in mnemonics.into_iter().zip(operands).zip(places)
    {
        let half = Mnemonic {
            variant,
            ..mnemonic
        };
        if !mnemonic
            .forms(target)
            .any(|form| is_reached(form, half, target))
        {
            return Fault::error(
                "dual-pair",
                mnemonic.span,
                format!("this cannot be the {place} half of a dual instruction"),
            );
        } else if !matches(half, operands, target) {
            return mismatch(half, operands, target, end);
        }
    }
    let message = "these halves have no encoding in common: a literal, or a suffix, does not go with input modifiers or a third source";
    Fault::error("dual-pair", mnemonics[1].span, message)
        .with_label(mnemonics[0].span, "the first half")
}

#[cold]
pub(crate) fn mismatch(
    mnemonic: Mnemonic,
    operands: &mut [Operand],
    target: &Target,
    end: usize,
) -> Fault {
    if !exists(mnemonic.index, target) {
        return with_option_hint(
            absent_mnemonic(mnemonic, target),
            mnemonic,
            operands,
            target,
        );
    }
    // The form that gets furthest; of equals the last, which takes the most.
    let progress = |form: &Form| {
        let placed = matcher::place(form.layout(), &mut operands.to_vec(), target)
            .err()
            .unwrap_or(0);
        let is_near = operands.get(placed).is_some_and(|operand| {
            form.layout()
                .slots()
                .any(|slot| slot.tag == operand.tag && operand.tag != Role::None)
        });
        let is_plain = form.variants() & (variant::SDWA | variant::DPP | variant::E64_DPP) == 0;
        let is_implied = form.layout().slots().any(|slot| slot.has(Slot::IMPLIED));
        (placed, is_near, !is_implied, is_plain)
    };
    let Some(form) = mnemonic
        .forms(target)
        .filter(|&form| is_reached(form, mnemonic, target))
        .max_by_key(progress)
    else {
        let suffix = SUFFIXES
            .iter()
            .find(|(_, variant)| *variant == mnemonic.variant)
            .map_or("", |(suffix, _)| suffix);
        let what = format!("a `{suffix}` form of `{}`", MNEMONICS.name(mnemonic.index));
        return not_on_target(mnemonic.span, &what, target, |other| {
            mnemonic
                .forms(other)
                .any(|form| is_reached(form, mnemonic, other))
        });
    };
    let placed = matcher::place(form.layout(), operands, target)
        .err()
        .unwrap_or(0);
    let fault = refusal_of(form, operands, placed, mnemonic, target, end);
    with_option_hint(fault, mnemonic, operands, target)
}

const TODAYS_SPELLINGS: [(u64, &str); 5] = [
    (
        rule::OLD_ADDRESS,
        "with a scalar base, name only the first register of the address",
    ),
    (
        rule::OLD_LDS,
        "a load to LDS has no result: leave the first operand out",
    ),
    (rule::OLD_OP_SEL, "leave op_sel and op_sel_hi out"),
    (
        rule::OLD_BYTE_SEL,
        "write byte_sel:N, where N is twice the first entry of op_sel plus the second",
    ),
    (
        rule::OLD_SEXT,
        "leave sext out, and extend the source in an instruction before",
    ),
];

/// Says so if the statement is right as it stands under another option, or without its suffix.
fn with_option_hint(
    fault: Fault,
    mnemonic: Mnemonic,
    operands: &[Operand],
    target: &Target,
) -> Fault {
    let is_wave32 = target.has(Features::WAVE32);
    let options = [
        (
            "wavefrontsize64",
            is_wave32,
            "this is right for waves of 64 lanes, but the target has 32",
        ),
        (
            "wavefrontsize32",
            !is_wave32,
            "this is right for waves of 32 lanes, but the target has 64",
        ),
        (
            "real-true16",
            !target.has(Features::TRUE16),
            "register halves need the target option real-true16",
        ),
    ];
    for (option, _, hint) in options.into_iter().filter(|option| option.1) {
        let mut other = *target;
        if other.set_option(option, true).is_ok() && matches(mnemonic, operands, &other) {
            return fault.with_help(hint);
        }
    }
    let mut legacy = *target;
    legacy.set_legacy(true);
    if let Some(form) = matching(mnemonic, operands, &legacy) {
        let today = TODAYS_SPELLINGS
            .iter()
            .find(|(rule, _)| form.layout().has(*rule));
        let today = today.map_or(
            "LLVM has dropped this form, and nothing replaces it",
            |(_, today)| today,
        );
        return fault.with_help(format!("{today}; --legacy takes it as older LLVM did"));
    } else if matches(
        Mnemonic {
            variant: variant::UNSUFFIXED,
            ..mnemonic
        },
        operands,
        target,
    ) {
        return fault.with_help("another encoding takes these operands: leave the suffix out");
    }
    fault
}

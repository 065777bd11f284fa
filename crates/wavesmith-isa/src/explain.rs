//! Why a statement matched no form. None of this runs for a statement that assembles.

use crate::constant::Misfit;
use crate::matcher::{self, Refusal};
use crate::operand::{Operand, kind};
use crate::parse::{Mnemonic, SUFFIXES, split_suffix};
use crate::rules::registers;
use crate::tables::{Codec, Form, KEYWORD_INDEX, MNEMONICS, Role, Slot, rule, variant};
use crate::{Features, Processor, Target};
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

/// What is wrong with the first operand that found no slot, or which one is missing.
fn refusal_of(
    form: Form,
    operands: &[Operand],
    placed: usize,
    mnemonic: Mnemonic,
    target: &Target,
    end: usize,
) -> Fault {
    let layout = form.layout();
    let next = placed
        .checked_sub(1)
        .map_or(0, |last| usize::from(operands[last].slot) + 1);
    let mut rest = layout
        .slots()
        .skip(next)
        .filter(|slot| !slot.has(Slot::IMPLIED));
    let required = rest.clone().find(|slot| !slot.has(Slot::OPTIONAL));
    let missing = |slot, span| {
        Fault::error(
            "operand-count",
            span,
            format!("{} is missing", describe(slot)),
        )
    };
    let Some(operand) = operands.get(placed) else {
        return required.map_or_else(
            || absent_mnemonic(mnemonic, target),
            |slot| missing(slot, Span::new(end, end)),
        );
    };
    let span = operand.span;
    if !operand.tag.is_modifier() {
        return match rest.find(|slot| !slot.role.is_modifier()) {
            Some(slot) => slot_refusal(
                slot,
                operand,
                matcher::refusal(slot, operand, layout, target),
            ),
            None if operand.is(kind::SYMBOL) => Fault::error(
                "unknown-modifier",
                span,
                "this is not a modifier of the instruction",
            ),
            None => Fault::error(
                "operand-count",
                span,
                "the instruction has no more operands",
            ),
        };
    }
    let name = if operand.tag == Role::Cache {
        "a cache policy".into()
    } else {
        format!("`{}`", operand.tag.info().name)
    };
    let takes = |form: Form| form.layout().slots().any(|slot| slot.tag == operand.tag);
    let own = rest.find(|slot| slot.tag == operand.tag);
    match (own, required) {
        (Some(slot), _) if matcher::refusal(slot, operand, layout, target).is_some() => {
            slot_refusal(slot, operand, Some(Refusal::Range))
        }
        (_, Some(slot)) if own.is_some() || !slot.role.is_modifier() => missing(slot, span),
        _ if operands[..placed]
            .iter()
            .any(|earlier| earlier.tag == operand.tag) =>
        {
            Fault::error("repeated-modifier", span, format!("{name} is given twice"))
        }
        _ if takes(form) => {
            let order: Vec<_> = layout
                .slots()
                .filter(|slot| slot.role.is_modifier())
                .map(|slot| slot.tag.info().name)
                .collect();
            Fault::error("modifier-order", span, format!("{name} comes too late"))
                .with_help(format!("the order is {}", order.join(", ")))
        }
        _ if mnemonic
            .forms(target)
            .any(|form| form.is_on(target) && takes(form)) =>
        {
            Fault::error(
                "modifier-conflict",
                span,
                format!(
                    "no encoding of this instruction has {name} together with what comes before it"
                ),
            )
        }
        _ => not_on_target(
            span,
            &format!("{name} on this instruction"),
            target,
            |other| {
                mnemonic
                    .forms(other)
                    .any(|form| form.is_on(other) && takes(form))
            },
        ),
    }
}

fn slot_refusal(slot: &Slot, operand: &Operand, refusal: Option<Refusal>) -> Fault {
    let span = operand.span;
    let bits = slot.element.bits();
    let (name, message) = match refusal {
        Some(Refusal::Range) if slot.tag == Role::Cache => ("cache-policy", "this instruction has no bit for this cache policy".into()),
        Some(Refusal::Range) if slot.has(Slot::STRICT) => ("out-of-range", "this list has a 1 for a source that cannot take it".into()),
        Some(Refusal::Range) if slot.codec == Codec::Branch => return Fault::out_of_range(span, "the distance", operand.value, -0x8000, 0xffff),
        Some(Refusal::Range) => return Fault::out_of_range(span, &describe(slot), operand.value, slot.min, slot.max),
        Some(Refusal::Constant(misfit)) => match misfit {
            Misfit::TooWide => ("out-of-range", format!("{:#x} does not fit in a literal of {} bits", operand.value, bits.min(32))),
            Misfit::FloatRange => ("out-of-range", "this number is too large or too small for the operand's floating-point type".into()),
            Misfit::FloatForInteger => ("literal", "a 64-bit integer operand takes a float only if it is an inline constant".into()),
            Misfit::NotInline => ("literal", "this operand takes only inline constants: -16 to 64, and 0.5, 1, 2 and 4 with either sign".into()),
            Misfit::Unfoldable => ("input-modifier", "here a double takes neg and abs only if written with a point".into()),

        },
        _ => kind_refusal(slot, operand),
    };
    Fault::error(name, span, message)
}

fn kind_refusal(slot: &Slot, operand: &Operand) -> (&'static str, String) {
    let excess = operand.kind & !slot.accepts & !(kind::LIT | kind::LIT64);
    let only = |kinds: u64| excess & !kinds == 0;
    if only(kind::INPUT_MODIFIERS) {
        let name = [(kind::NEG, "neg"), (kind::ABS, "abs"), (kind::SEXT, "sext")]
            .into_iter()
            .find(|(bit, _)| excess & bit != 0);
        (
            "input-modifier",
            format!(
                "this operand does not take {}",
                name.map_or("", |(_, name)| name)
            ),
        )
    } else if only(kind::ODD) {
        (
            "register-alignment",
            format!(
                "on this GPU a tuple starts at an even register, not at {}",
                operand.index()
            ),
        )
    } else if only(kind::UPPER) {
        (
            "register-range",
            "in this encoding a 16-bit operand reaches only v0 to v127".into(),
        )
    } else if only(kind::WIDTHS | kind::ODD | kind::UPPER) {
        (
            "register-width",
            format!(
                "expected {}, found {}",
                describe(slot),
                registers(operand.dwords)
            ),
        )
    } else if only(kind::COMPOUND) {
        (
            "operand-mismatch",
            "a branch takes a label or a number of words, not an expression of labels".into(),
        )
    } else if operand.is(kind::SYMBOL) {
        (
            "not-constant",
            format!(
                "expected {}, found a symbol that has no value at this line",
                describe(slot)
            ),
        )
    } else {
        ("operand-mismatch", format!("expected {}", describe(slot)))
    }
}

/// What a slot takes, in words.
fn describe(slot: &Slot) -> String {
    let name = slot.tag.info().name;
    match slot.codec {
        Codec::Branch => return "a label".into(),
        Codec::Number if slot.role.is_modifier() => return format!("`{name}`"),
        Codec::Number if !name.is_empty() => return format!("the {name} operand"),
        Codec::Number => return "an integer".into(),
        Codec::Inlaid => return "a constant".into(),
        Codec::Source => {}
    }
    let widths: Vec<_> = (1..=32)
        .filter(|&dwords| slot.accepts_any(kind::width(dwords)))
        .map(|dwords| dwords.to_string())
        .collect();
    let files: Vec<_> = [
        (kind::VGPR, "vector"),
        (kind::AGPR, "accumulation"),
        (kind::SGPR, "scalar"),
    ]
    .into_iter()
    .filter_map(|(bit, file)| slot.accepts_any(bit).then_some(file))
    .collect();
    let mut choices = Vec::new();
    if !files.is_empty() {
        let count = if widths.len() == 32 {
            String::new()
        } else {
            widths.join(" or ") + " "
        };
        choices.push(format!(
            "{count}{} register{}",
            files.join(" or "),
            if count == "1 " { "" } else { "s" }
        ));
    } else if slot.accepts_any(kind::VCC) {
        choices.push(
            if slot.dwords == 1 {
                "`vcc_lo`"
            } else {
                "`vcc`"
            }
            .into(),
        );
    }
    let others = [
        (kind::HALF, "a register half such as v0.l"),
        (kind::OFF, "`off`"),
        (kind::LIST, "a list of addresses"),
    ];
    choices.extend(
        others
            .into_iter()
            .filter(|(bit, _)| slot.accepts_any(*bit))
            .map(|(_, words)| words.into()),
    );
    if slot.accepts_any(kind::SMALL) {
        choices.push(
            if slot.accepts_any(kind::LITERAL) {
                "a constant"
            } else {
                "an inline constant"
            }
            .into(),
        );
    }
    choices.join(", or ")
}

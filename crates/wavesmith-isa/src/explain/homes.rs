//! What this target lacks: which GPUs have it, or which option gives it.

use crate::{Features, Processor, Target};
use wavesmith_text::{Fault, Span};

/// The target with one option the other way.
pub(super) struct Alternative {
    pub target: Target,
    /// What it has, and the real target lacks.
    pub setting: &'static str,
    pub option: &'static str,
}

pub(super) fn alternatives(target: &Target) -> impl Iterator<Item = Alternative> {
    let options = [
        ("waves of 64 lanes", "wavefrontsize64+"),
        ("waves of 32 lanes", "wavefrontsize32+"),
        ("register halves", "real-true16+"),
        ("whole registers for 16-bit values", "real-true16-"),
    ];
    options.into_iter().filter_map(|(setting, option)| {
        let mut other = *target;
        let name = &option[..option.len() - 1];
        other.set_option(name, option.ends_with('+')).ok()?;
        // LLVM takes the option for gfx1250, which has no such waves.
        let is_real = other.has(Features::WAVE32) || !other.has(Features::GFX1250);
        (other != *target && is_real).then_some(Alternative {
            target: other,
            setting,
            option,
        })
    })
}

/// The GPUs that have something.
pub(crate) struct Homes {
    /// Each run of neighbours, with whole generations by their name.
    runs: Vec<Vec<String>>,
    /// The last generation to have it, if all of that does.
    last_generation: Option<u8>,
}

impl Homes {
    /// The processors for which `has` holds, if there are any.
    pub fn of(mut has: impl FnMut(&Target) -> bool) -> Option<Homes> {
        let mut gpus: Vec<(&Processor, bool)> = Vec::new();
        for gpu in Processor::all()
            .iter()
            .filter(|gpu| gpu.machine != 0 && !gpu.is_generic())
        {
            let twin = gpus.last().filter(|(last, _)| last.is_like(gpu));
            gpus.push((
                gpu,
                twin.map_or_else(|| has(&Target::new(gpu)), |twin| twin.1),
            ));
        }
        Homes::among(gpus)
    }

    fn among(mut gpus: Vec<(&Processor, bool)>) -> Option<Homes> {
        gpus.sort_by_key(|(gpu, _)| gpu.version);
        let last = gpus.iter().rfind(|(_, has)| *has)?.0.version[0];
        let is_whole = gpus.iter().all(|(gpu, has)| *has || gpu.version[0] != last);
        let mut runs = vec![Vec::new()];
        let mut rest = &gpus[..];
        while let [(gpu, has), ..] = rest {
            let [major, minor, _] = gpu.version;
            let whole = |parts: usize| {
                let is_kin = |other: &Processor| other.version[..parts] == gpu.version[..parts];
                let mut kin = gpus.iter().filter(|(other, _)| is_kin(other));
                kin.try_fold(0, |count, (_, has)| has.then_some(count + 1))
            };
            let (name, count) = match (has, whole(1), whole(2)) {
                (false, ..) => (None, 1),
                (_, Some(count), _) => (Some(format!("gfx{major}")), count),
                (_, _, Some(count)) if major >= 10 => (Some(format!("gfx{major}.{minor}")), count),
                _ => (Some(gpu.name.into()), 1),
            };
            match name {
                Some(name) => runs.last_mut()?.push(name),
                None => runs.push(Vec::new()),
            }
            rest = &rest[count..];
        }
        Some(Homes {
            runs,
            last_generation: is_whole.then_some(last),
        })
    }

    pub fn list(&self) -> String {
        let runs = self.runs.iter().flat_map(|run| match &run[..] {
            [first, _, .., last] => vec![format!("{first} to {last}")],
            few => few.to_vec(),
        });
        Vec::from_iter(runs).join(", ")
    }
}

#[cold]
pub(crate) fn not_on_target(
    span: Span,
    what: &str,
    target: &Target,
    has: impl Fn(&Target) -> bool,
) -> Fault {
    lacking(span, what, target, &has)
}

fn lacking(span: Span, what: &str, target: &Target, has: &dyn Fn(&Target) -> bool) -> Fault {
    let gpu = target.processor();
    let fault = |message| Fault::error("not-on-target", span, message);
    if let Some(other) = alternatives(target).find(|other| has(&other.target)) {
        let message = format!("{} has {what} only with {}", gpu.name, other.setting);
        return fault(message).with_help(format!("set the target option `{}`", other.option));
    }
    let message = format!("{} does not have {what}", gpu.name);
    let Some(homes) = Homes::of(has) else {
        return fault(format!("{message}, and nor does any other GPU"));
    };
    let message = match homes.last_generation {
        Some(last) if last < gpu.version[0] => format!("{message}; it ends with gfx{last}"),
        _ => message,
    };
    fault(message).with_help(format!("it exists on {}", homes.list()))
}

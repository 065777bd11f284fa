//! What this target lacks: which GPUs have it, or which option gives it.

use crate::{Alternative, Processor, Target};
use wavesmith_text::{Fault, Span};

/// The changes of one option that are worth suggesting.
pub(super) fn alternatives(target: &Target) -> impl Iterator<Item = (Alternative, Target)> {
    (target.alternatives()).filter(|(_, other)| other.has_real_wave_size())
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
    if let Some((option, _)) = alternatives(target).find(|(_, other)| has(other)) {
        let message = format!("{} has {what} only with {}", gpu.name, option.effect);
        return fault(message).with_help(format!("set the target option `{option}`"));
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

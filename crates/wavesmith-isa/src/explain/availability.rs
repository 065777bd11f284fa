//! For something that this target lacks, says which GPUs have it or which option turns it on.

use crate::{Alternative, Processor, Target};
use wavesmith_text::{Fault, Span};

/// The changes of one option that are worth suggesting.
pub(super) fn alternatives(target: &Target) -> impl Iterator<Item = (Alternative, Target)> {
    (target.alternatives()).filter(|(_, other)| other.has_real_wave_size())
}

/// The GPUs that have something.
pub(crate) struct Availability {
    /// Runs of consecutive GPUs that have it. A generation in which all have it stands as one name.
    runs: Vec<Vec<String>>,
    /// The last generation that has it, provided that every GPU of that generation does.
    last_generation: Option<u8>,
}

impl Availability {
    /// The processors for which `has` holds, if there are any.
    pub fn of(mut has: impl FnMut(&Target) -> bool) -> Option<Availability> {
        let mut gpus: Vec<(&Processor, bool)> = Vec::new();
        for gpu in Processor::all()
            .iter()
            .filter(|gpu| gpu.machine != 0 && !gpu.is_generic())
        {
            let same = gpus.last().filter(|(last, _)| last.is_like(gpu));
            gpus.push((
                gpu,
                same.map_or_else(|| has(&Target::new(gpu)), |same| same.1),
            ));
        }
        Availability::among(gpus)
    }

    fn among(mut gpus: Vec<(&Processor, bool)>) -> Option<Availability> {
        gpus.sort_by_key(|(gpu, _)| gpu.version);
        let last = gpus.iter().rfind(|(_, has)| *has)?.0.version[0];
        let is_whole = gpus.iter().all(|(gpu, has)| *has || gpu.version[0] != last);
        let mut runs = vec![Vec::new()];
        let mut rest = &gpus[..];
        while let [(gpu, has), ..] = rest {
            let [major, minor, _] = gpu.version;
            let whole = |parts: usize| {
                let is_same_series =
                    |other: &Processor| other.version[..parts] == gpu.version[..parts];
                let mut related = gpus.iter().filter(|(other, _)| is_same_series(other));
                related.try_fold(0, |count, (_, has)| has.then_some(count + 1))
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
        Some(Availability {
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
    unavailable(span, what, target, &has)
}

fn unavailable(span: Span, what: &str, target: &Target, has: &dyn Fn(&Target) -> bool) -> Fault {
    let gpu = target.processor();
    let fault = |message| Fault::error("not-on-target", span, message);
    if let Some((option, _)) = alternatives(target).find(|(_, other)| has(other)) {
        let message = format!("{} has {what} only with {}", gpu.name, option.effect);
        return fault(message).with_help(format!("set the target option `{option}`"));
    }
    let message = format!("{} does not have {what}", gpu.name);
    let Some(availability) = Availability::of(has) else {
        return fault(format!("{message}, and nor does any other GPU"));
    };
    let message = match availability.last_generation {
        Some(last) if last < gpu.version[0] => format!("{message}; it ends with gfx{last}"),
        _ => message,
    };
    fault(message).with_help(format!("it exists on {}", availability.list()))
}

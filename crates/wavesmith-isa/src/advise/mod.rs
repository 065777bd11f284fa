//! Finds a fix for an instruction that does not assemble. It edits a copy of the statement, parses
//! that again, and goes on with the next fault until the copy assembles.

mod candidate;

pub(crate) mod renames;
mod spelling;
mod suggestions;

use crate::explain::{Availability, exists};
use crate::parse::split_suffix;
use crate::tables::MNEMONICS;
use crate::{Features, Target, TargetOption};
use candidate::Candidate;
pub use spelling::nearest_register;
use wavesmith_text::{Cursor, Expressions, Fault, Fix, Span, name};

const LONGEST_STATEMENT: usize = 400;
const TRIALS: usize = 24;

/// Improves a fault that [`Inst::parse`](crate::Inst::parse) gave for the statement that starts with
/// `mnemonic`. A [`Fix::Replace`] in the result makes the statement assemble.
#[cold]
pub fn advise(
    fault: Fault,
    target: &Target,
    mnemonic: Span,
    source: &[u8],
    expressions: &mut dyn Expressions,
) -> Fault {
    let mut fault = spelling::refine(fault, source, mnemonic.of(source), target);
    if let Some(Fix::Respell { .. }) = fault.fix {
        return fault;
    }
    fault.0.fix = None;
    let start = mnemonic.start as usize;
    let mut end = Cursor {
        text: source,
        pos: start,
    };
    while !end.at_statement_end() && end.pos - start <= LONGEST_STATEMENT {
        end.advance(1);
    }
    if end.pos - start > LONGEST_STATEMENT {
        return fault;
    }
    let written = Candidate::of(source, Span::new(start, end.pos));
    let mut search = Search {
        target,
        source,
        expressions,
        trials: 0,
    };
    let Some(first) = search.fault_of(&written) else {
        return fault;
    };
    let mut certain = None;
    for suggestion in suggestions::of(&first, &written.text, target, true) {
        let candidate = written.edited(&suggestion.edit);
        let next = search.fault_of(&candidate);
        let is_only_edit = next.is_none();
        let is_still_unavailable =
            |it: &Fault| it.name == name::NOT_ON_TARGET && it.span.start == first.span.start;
        if next.as_ref().is_some_and(is_still_unavailable) {
            continue;
        } else if suggestion.is_certain
            && certain.is_none()
            && next
                .as_ref()
                .is_none_or(|it| it.name != name::NOT_ON_TARGET)
        {
            certain.clone_from(&suggestion.help);
        }
        if let Some(fixed) = search.finish(candidate, next) {
            let (span, text) = written.difference(&fixed);
            let span = Span::new(start + span.start as usize, start + span.end as usize);
            let mut fault = with_advice(fault, suggestion.help);
            if let Some(help) = fault.0.help.as_mut().filter(|_| !is_only_edit) {
                let line = String::from_utf8_lossy(fixed.text.trim_ascii_end());
                *help += &format!("; in all, the line becomes `{line}`");
            }
            return fault.with_fix(span, String::from_utf8_lossy(text));
        }
    }
    let word = String::from_utf8_lossy(first.span.of(&written.text)).to_ascii_lowercase();
    let instead = || {
        renames::instead(
            word.trim_end_matches("_e32").trim_end_matches("_e64"),
            target,
        )
    };
    let instead = (fault.name == name::NOT_ON_TARGET).then(instead).flatten();
    let gpu = target.processor().name;
    let instead = instead.map(|advice| format!("on {gpu}, {advice}"));
    match certain.or(instead) {
        None if fault.help.is_none() && first.name != name::SYNTAX => {
            let availability = search
                .availability(&written)
                .map(|availability| availability.list());
            with_advice(
                fault,
                availability.map(|availability| format!("this line assembles for {availability}")),
            )
        }
        advice => with_advice(fault, advice),
    }
}

/// Replaces the fault's help with `advice`, but keeps a help that lists the GPUs that have the thing.
fn with_advice(fault: Fault, advice: Option<String>) -> Fault {
    let help = match (advice, &fault.help) {
        (None, _) => return fault,
        (Some(advice), Some(availability)) if fault.name == name::NOT_ON_TARGET => {
            format!("{advice}; as written, {availability}")
        }
        (Some(advice), _) => advice,
    };
    fault.with_help(help)
}

struct Search<'a> {
    target: &'a Target,
    source: &'a [u8],
    expressions: &'a mut dyn Expressions,
    trials: usize,
}

impl Search<'_> {
    fn fault_of(&mut self, candidate: &Candidate) -> Option<Fault> {
        self.trials += 1;
        candidate.fault(self.target, self.source, self.expressions)
    }

    /// The GPUs that take `candidate` as it is, at the target's wave size.
    fn availability(&mut self, candidate: &Candidate) -> Option<Availability> {
        let name = Cursor::new(&candidate.text).peek_name();
        let mnemonic = MNEMONICS.find(split_suffix(name).0)?;
        let is_wave64 = self.target.has(Features::WAVE64);
        Availability::of(|gpu| {
            let mut gpu = *gpu;
            let is_set = !is_wave64 || gpu.set(TargetOption::Wave64, true).is_ok();
            is_set
                && exists(mnemonic, &gpu)
                && candidate
                    .fault(&gpu, self.source, self.expressions)
                    .is_none()
        })
    }

    /// Fixes the faults that are left in `candidate`, of which `fault` is the first.
    fn finish(&mut self, candidate: Candidate, fault: Option<Fault>) -> Option<Candidate> {
        let Some(fault) = fault else {
            return Some(candidate);
        };
        for suggestion in suggestions::of(&fault, &candidate.text, self.target, false) {
            if self.trials >= TRIALS {
                break;
            }
            let next = candidate.edited(&suggestion.edit);
            let fault = self.fault_of(&next);
            if let Some(fixed) = self.finish(next, fault) {
                return Some(fixed);
            }
        }
        None
    }
}

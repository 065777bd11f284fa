//! The way out of a faulty instruction, found by trial: edit a copy of the statement, read it
//! again, and go on with the next fault until it assembles.

mod draft;
pub(crate) mod other_names;
mod remedies;
mod renames;
mod words;

use crate::explain::{Homes, exists};
use crate::parse::split_suffix;
use crate::tables::MNEMONICS;
use crate::{Features, Target, TargetOption};
use draft::Draft;
use wavesmith_text::{Cursor, Expressions, Fault, Fix, Span};
pub use words::nearest_register;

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
    let mut fault = words::reconsider(fault, source, mnemonic.of(source), target);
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
    let written = Draft::of(source, Span::new(start, end.pos));
    let mut search = Search {
        target,
        source,
        expressions,
        trials: 0,
    };
    let Some(first) = search.fault_of(&written) else {
        return fault;
    };
    let mut sure = None;
    for remedy in remedies::of(&first, &written.text, target, true) {
        let draft = written.edited(&remedy.edit);
        let next = search.fault_of(&draft);
        let is_only_edit = next.is_none();
        let is_as_foreign =
            |it: &Fault| it.name == "not-on-target" && it.span.start == first.span.start;
        if next.as_ref().is_some_and(is_as_foreign) {
            continue;
        } else if remedy.is_sure && sure.is_none() {
            sure.clone_from(&remedy.help);
        }
        if let Some(cured) = search.finish(draft, next) {
            let (span, text) = written.difference(&cured);
            let span = Span::new(start + span.start as usize, start + span.end as usize);
            let mut fault = with_advice(fault, remedy.help);
            if let Some(help) = fault.0.help.as_mut().filter(|_| !is_only_edit) {
                let line = String::from_utf8_lossy(cured.text.trim_ascii_end());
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
    let instead = (fault.name == "not-on-target").then(instead).flatten();
    let gpu = target.processor().name;
    let instead = instead.map(|advice| format!("on {gpu}, {advice}"));
    match sure.or(instead) {
        None if fault.help.is_none() && first.name != "syntax" => {
            let homes = search.homes(&written).map(|homes| homes.list());
            with_advice(
                fault,
                homes.map(|homes| format!("this line assembles for {homes}")),
            )
        }
        advice => with_advice(fault, advice),
    }
}

/// Puts `advice` in place of the fault's help. Which GPUs have a thing is always worth keeping.
fn with_advice(fault: Fault, advice: Option<String>) -> Fault {
    let help = match (advice, &fault.help) {
        (None, _) => return fault,
        (Some(advice), Some(homes)) if fault.name == "not-on-target" => {
            format!("{advice}; as written, {homes}")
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
    fn fault_of(&mut self, draft: &Draft) -> Option<Fault> {
        self.trials += 1;
        draft.fault(self.target, self.source, self.expressions)
    }

    /// The GPUs that take `draft` as it is, at the target's wave size.
    fn homes(&mut self, draft: &Draft) -> Option<Homes> {
        let name = Cursor::new(&draft.text).peek_name();
        let mnemonic = MNEMONICS.find(split_suffix(name).0)?;
        let is_wave64 = self.target.has(Features::WAVE64);
        Homes::of(|gpu| {
            let mut gpu = *gpu;
            let is_set = !is_wave64 || gpu.set(TargetOption::Wave64, true).is_ok();
            is_set
                && exists(mnemonic, &gpu)
                && draft.fault(&gpu, self.source, self.expressions).is_none()
        })
    }

    /// Cures the faults that are left in `draft`, of which `fault` is the first.
    fn finish(&mut self, draft: Draft, fault: Option<Fault>) -> Option<Draft> {
        let Some(fault) = fault else {
            return Some(draft);
        };
        for remedy in remedies::of(&fault, &draft.text, self.target, false) {
            if self.trials >= TRIALS {
                break;
            }
            let next = draft.edited(&remedy.edit);
            let fault = self.fault_of(&next);
            if let Some(cured) = self.finish(next, fault) {
                return Some(cured);
            }
        }
        None
    }
}

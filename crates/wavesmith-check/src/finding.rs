//! What the analyses find, and where.

use foldhash::HashSet;
use wavesmith_isa::{Inst, Target};
use wavesmith_object::{Object, SectionId};

use crate::routines::Routine;

pub(crate) const MISSING_WAIT: &str = "missing-wait";
pub(crate) const SLACK: &str = "slack";
pub(crate) const UNCHECKED: &str = "unchecked";
/// No finding has this name. Allowing it allows the rows of the table of hazards that are so marked.
pub(crate) const LLVM_ONLY: &str = "llvm-only";

/// Those that are not in the table of hazards.
pub(crate) const NAMES: [&str; 13] = [
    MISSING_WAIT,
    SLACK,
    UNCHECKED,
    "runs-off-end",
    "unwritten-register",
    "undeclared-register",
    "accum-offset",
    "shift-amount-register",
    "kernel-entry",
    "lds-size",
    "metadata-mismatch",
    "overlapping-arguments",
    "argument-out-of-range",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub section: SectionId,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub site: Site,
    /// Absent for a descriptor.
    pub instruction: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub name: &'static str,
    /// The kernel or function that it was found in.
    pub routine: String,
    pub place: Place,
    pub message: String,
    pub help: Option<String>,
    pub cause: Option<Cause>,
    pub cure: Option<Cure>,
}

/// The earlier of two instructions, or the descriptor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub place: Place,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cure {
    pub before: Site,
    pub instructions: Vec<String>,
}

impl Finding {
    /// Anything else is only advice.
    pub fn is_fault(&self) -> bool {
        self.name != SLACK && self.name != UNCHECKED
    }

    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Finding {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn cause(&mut self, site: Site, message: impl Into<String>) -> &mut Finding {
        let (place, message) = (
            Place {
                site,
                instruction: None,
            },
            message.into(),
        );
        self.cause = Some(Cause { place, message });
        self
    }

    pub(crate) fn cure(&mut self, before: Site, instructions: Vec<String>) -> &mut Finding {
        let what = match &instructions[..] {
            [first, rest @ ..] if !rest.is_empty() && rest.iter().all(|it| it == first) => {
                format!("{} of `{first}`", instructions.len())
            }
            all => format!("`{}`", all.join("` and `")),
        };
        let place = if before == self.place.site {
            "it"
        } else {
            "its `s_clause`"
        };
        self.cure = Some(Cure {
            before,
            instructions,
        });
        self.help(format!("insert {what} before {place}"))
    }
}

pub(crate) struct Findings<'a> {
    object: &'a Object<'a>,
    pub is_allowed: &'a dyn Fn(&str, Site) -> bool,
    routine: &'a [u8],
    target: Target,
    /// Each with the target that decodes its instructions.
    found: Vec<(Finding, Target)>,
}

impl<'a> Findings<'a> {
    pub fn new(object: &'a Object<'a>, is_allowed: &'a dyn Fn(&str, Site) -> bool) -> Self {
        Findings {
            object,
            is_allowed,
            routine: b"",
            target: object.target,
            found: Vec::new(),
        }
    }

    pub fn enter(&mut self, routine: &Routine<'a>) {
        (self.routine, self.target) = (routine.name, routine.target);
    }

    pub fn add(
        &mut self,
        name: &'static str,
        site: Site,
        message: impl Into<String>,
    ) -> &mut Finding {
        let finding = Finding {
            name,
            routine: String::from_utf8_lossy(self.routine).into(),
            place: Place {
                site,
                instruction: None,
            },
            message: message.into(),
            help: None,
            cause: None,
            cure: None,
        };
        &mut self.found.push_mut((finding, self.target)).0
    }

    pub fn finish(mut self) -> Vec<Finding> {
        self.found
            .retain(|(it, _)| !(self.is_allowed)(it.name, it.place.site));
        self.found.sort_by_key(|(it, _)| it.place.site);
        // Code that several routines share is looked at once for each.
        let mut told = HashSet::default();
        self.found
            .retain(|(it, _)| told.insert((it.place.site, it.message.clone(), it.help.clone())));
        let quote = |(mut finding, target): (Finding, Target)| {
            let cause = finding.cause.as_mut().map(|cause| &mut cause.place);
            for place in cause.into_iter().chain([&mut finding.place]) {
                place.instruction = instruction_at(self.object, place.site, &target);
            }
            finding
        };
        self.found.into_iter().map(quote).collect()
    }
}

fn instruction_at(object: &Object, site: Site, target: &Target) -> Option<String> {
    let section = Some(object.section(site.section)).filter(|it| crate::routines::is_code(it))?;
    let (mut inst, mut text) = (Inst::default(), Vec::new());
    crate::op::decode(&mut inst, target, section.data.get(site.offset as usize..)?).ok()?;
    inst.print_plain(target, &mut text);
    Some(String::from_utf8_lossy(text.trim_ascii()).into())
}

//! What the analyses find, and where.

use foldhash::HashSet;
use wavesmith_isa::Target;
use wavesmith_program::{Program, Site};

use crate::source;

/// No finding has this name. Allowing it allows the rows of the table of hazards that are so marked.
pub(crate) const LLVM_ONLY: &str = "llvm-only";

/// The names of the findings that are not in the table of hazards.
pub(crate) mod name {
    macro_rules! names {
        ($($constant:ident = $name:literal,)*) => {
            $(pub const $constant: &str = $name;)*
            pub const ALL: &[&str] = &[$($name),*];
        };
    }

    names! {
        MISSING_WAIT = "missing-wait",
        SLACK = "slack",
        UNCHECKED = "unchecked",
        RUNS_OFF_END = "runs-off-end",
        UNWRITTEN_REGISTER = "unwritten-register",
        UNDECLARED_REGISTER = "undeclared-register",
        ACCUM_OFFSET = "accum-offset",
        SHIFT_AMOUNT_REGISTER = "shift-amount-register",
        KERNEL_ENTRY = "kernel-entry",
        LDS_SIZE = "lds-size",
        METADATA_MISMATCH = "metadata-mismatch",
        OVERLAPPING_ARGUMENTS = "overlapping-arguments",
        ARGUMENT_OUT_OF_RANGE = "argument-out-of-range",
    }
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
    is_fault: bool,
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
    /// Whether they wait for counters, as against curing a hazard.
    pub is_wait: bool,
}

impl Finding {
    /// Anything else is only advice.
    pub fn is_fault(&self) -> bool {
        self.is_fault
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

    pub(crate) fn cure(
        &mut self,
        before: Site,
        instructions: Vec<String>,
        is_wait: bool,
    ) -> &mut Finding {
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
            is_wait,
        });
        self.help(format!("insert {what} before {place}"))
    }
}

pub(crate) struct Findings<'a> {
    program: &'a Program<'a>,
    /// The names that are allowed everywhere.
    allow: &'a [String],
    has_allowances: bool,
    routine: &'a [u8],
    target: Target,
    /// Each with the target that decodes its instructions.
    found: Vec<(Finding, Target)>,
}

impl<'a> Findings<'a> {
    pub fn new(program: &'a Program<'a>, allow: &'a [String]) -> Self {
        Findings {
            program,
            allow,
            has_allowances: program.source.is_some_and(source::has_allowances),
            routine: b"",
            target: program.object.target,
            found: Vec::new(),
        }
    }

    /// Names the routine that the next findings are in.
    pub fn enter(&mut self, routine: &'a [u8], target: Target) {
        (self.routine, self.target) = (routine, target);
    }

    /// Whether the user lets a finding of this name stand at this place.
    pub fn is_allowed(&self, name: &str, site: Site) -> bool {
        let by_comment = || {
            let statement = self.program.statement_at(site);
            statement.is_some_and(|it| source::allowances(&it).any(|it| it == name))
        };
        self.allow.iter().any(|it| it == name) || self.has_allowances && by_comment()
    }

    /// Adds a finding that is only advice.
    pub fn warn(
        &mut self,
        name: &'static str,
        site: Site,
        message: impl Into<String>,
    ) -> &mut Finding {
        let finding = self.add(name, site, message);
        finding.is_fault = false;
        finding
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
            is_fault: true,
        };
        &mut self.found.push_mut((finding, self.target)).0
    }

    pub fn finish(mut self) -> Vec<Finding> {
        let mut found = std::mem::take(&mut self.found);
        found.retain(|(it, _)| !self.is_allowed(it.name, it.place.site));
        found.sort_by_key(|(it, _)| it.place.site);
        // Code that several routines share is looked at once for each.
        let mut told = HashSet::default();
        found.retain(|(it, _)| told.insert((it.place.site, it.message.clone(), it.help.clone())));
        let quote = |(mut finding, target): (Finding, Target)| {
            let cause = finding.cause.as_mut().map(|cause| &mut cause.place);
            for place in cause.into_iter().chain([&mut finding.place]) {
                place.instruction = self.program.text_at(place.site, &target);
            }
            finding
        };
        found.into_iter().map(quote).collect()
    }
}

//! What the analyses find, and where.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::fast::FixedState;
use wavesmith_isa::{Inst, Instruction, Target};
use wavesmith_program::{Graph, Program, Site};

use crate::{Options, Report, source};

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
        LDS_BARRIER = "lds-barrier",
        UNPAIRED_BARRIER = "unpaired-barrier",
        LDS_OFFSET = "lds-offset",
        UNLOADABLE = "unloadable",
        UNLAUNCHABLE = "unlaunchable",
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
    /// Absent for a descriptor, and for other data.
    pub instruction: Option<String>,
    /// A hash of the instruction's opcode and registers, which do not change when code moves.
    pub(crate) shape: u64,
}

/// Who says that a finding is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// A manual, the counters, or a measurement on hardware.
    Documented,
    /// The same, of a hazard that LLVM 22 leaves unguarded.
    BeyondLlvm,
    LlvmOnly,
    /// Nobody: it is a warning.
    Advice,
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
    pub basis: Basis,
}

/// The earlier of two instructions, or the descriptor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    pub place: Place,
    pub message: String,
    /// How many instructions it comes before the finding, on the shortest path.
    pub distance: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cure {
    pub before: Site,
    pub instructions: Vec<String>,
    /// Whether they wait for counters, as against curing a hazard.
    pub is_wait: bool,
    /// The wait states or vector instructions that a hazard lacks.
    pub(crate) shortfall: u8,
}

impl Place {
    pub fn new(site: Site) -> Place {
        Place {
            site,
            instruction: None,
            shape: 0,
        }
    }

    pub fn decode(&mut self, program: &Program, target: &Target) {
        let (code, mut inst, mut text) = (program.code_at(self.site), Inst::default(), Vec::new());
        if code.is_empty() {
            return;
        }
        if let Err(why) = inst.decode_as_hardware(target, code) {
            let words = code[..why.size]
                .as_chunks()
                .0
                .iter()
                .map(|it| format!("{:#010x}", u32::from_le_bytes(*it)));
            self.instruction = Some(format!(".long {}", Vec::from_iter(words).join(", ")));
            return;
        }
        inst.print_plain(target, &mut text);
        self.instruction = Some(String::from_utf8_lossy(text.trim_ascii()).into());
        let uses = Instruction::new(&inst, target).uses;
        let registers = Vec::from_iter(uses.iter().map(|it| it.registers));
        self.shape = FixedState::default().hash_one((inst.opcode(), registers));
    }
}

impl Cause {
    /// The message, and how far back the cause lies.
    pub fn describe(&self) -> String {
        match self.distance {
            None => self.message.clone(),
            Some(1) => format!("{}; it is the instruction before", self.message),
            Some(count) => format!("{}; it is {count} instructions back", self.message),
        }
    }
}

impl Finding {
    pub const ADVICE_RANK: u8 = 4;

    /// Anything else is only advice.
    pub fn is_fault(&self) -> bool {
        self.basis != Basis::Advice
    }

    /// Lowest for the worst. A kernel that cannot start never gets to its other faults, and a
    /// missing wait spoils a result far more often than a hazard does.
    pub fn rank(&self) -> u8 {
        match (self.basis, &self.cure) {
            (Basis::Advice, _) => Finding::ADVICE_RANK,
            (Basis::LlvmOnly, _) => 3,
            (_, Some(Cure { is_wait: false, .. })) => 2,
            (_, Some(_)) => 1,
            (_, None) => 0,
        }
    }

    pub(crate) fn help(&mut self, help: impl Into<String>) -> &mut Finding {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn cause(&mut self, site: Site, message: impl Into<String>) -> &mut Finding {
        self.cause = Some(Cause {
            place: Place::new(site),
            message: message.into(),
            distance: None,
        });
        self
    }

    /// For a cause that is the first of two steps, of which the finding is at the second.
    pub(crate) fn follows(
        &mut self,
        graph: &Graph,
        [first, second]: [u32; 2],
        message: impl Into<String>,
    ) -> &mut Finding {
        self.cause = Some(Cause {
            place: Place::new(graph.site(first)),
            message: message.into(),
            distance: graph.distance(first, second),
        });
        self
    }

    /// `place` is what the help calls the instruction at `before`.
    pub(crate) fn cure(
        &mut self,
        (before, place): (Site, &str),
        instructions: Vec<String>,
        is_wait: bool,
    ) -> &mut Finding {
        let what = match &instructions[..] {
            [first, rest @ ..] if !rest.is_empty() && rest.iter().all(|it| it == first) => {
                format!("{} of `{first}`", instructions.len())
            }
            all => format!("`{}`", all.join("` and `")),
        };
        self.cure = Some(Cure {
            before,
            instructions,
            is_wait,
            shortfall: 0,
        });
        self.help(format!("insert {what} before {place}"))
    }
}

pub(crate) struct Findings<'a> {
    program: &'a Program<'a>,
    pub options: &'a Options,
    has_allowances: bool,
    routine: &'a [u8],
    target: Target,
    /// Each with the target that decodes its instructions.
    found: Vec<(Finding, Target)>,
    /// The places of the hazards that are left out because only LLVM guards them.
    pub llvm_only: HashSet<Site>,
}

impl<'a> Findings<'a> {
    pub fn new(program: &'a Program<'a>, options: &'a Options) -> Self {
        Findings {
            program,
            options,
            has_allowances: program.source.is_some_and(source::has_allowances),
            routine: b"",
            target: program.object.target,
            found: Vec::new(),
            llvm_only: HashSet::default(),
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
        self.options.allow.iter().any(|it| it == name) || self.has_allowances && by_comment()
    }

    /// Adds a finding that is only advice.
    pub fn warn(
        &mut self,
        name: &'static str,
        site: Site,
        message: impl Into<String>,
    ) -> &mut Finding {
        let finding = self.add(name, site, message);
        finding.basis = Basis::Advice;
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
            place: Place::new(site),
            message: message.into(),
            help: None,
            cause: None,
            cure: None,
            basis: Basis::Documented,
        };
        &mut self.found.push_mut((finding, self.target)).0
    }

    pub fn finish(mut self, instructions: usize) -> Report {
        let mut found = std::mem::take(&mut self.found);
        found.retain(|(it, _)| !self.is_allowed(it.name, it.place.site));
        found.sort_by_key(|(it, _)| it.place.site);
        // Code that several routines share is looked at once for each.
        let mut told = HashSet::default();
        found.retain(|(it, _)| told.insert((it.place.site, it.message.clone(), it.help.clone())));
        let quote = |(mut finding, target): (Finding, Target)| {
            let cause = finding.cause.as_mut().map(|cause| &mut cause.place);
            for place in cause.into_iter().chain([&mut finding.place]) {
                place.decode(self.program, &target);
            }
            finding
        };
        let mut report = Report {
            findings: found.into_iter().map(quote).collect(),
            llvm_only: self.llvm_only.len(),
            instructions,
        };
        if let Some(baseline) = &self.options.since {
            baseline.subtract_from(&mut report, self.program);
        }
        report
    }
}

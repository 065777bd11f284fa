//! What keeps code for one GPU from moving to another.
//!
//! Each instruction is printed and assembled again for the other GPU. That finds what is missing,
//! with the assembler's own advice. [`CHANGES`] lists what assembles on both and means something else.

use foldhash::{HashMap, HashSet};
use wavesmith_isa::{Features, Inst, Instruction, Target, Traits, advise};
use wavesmith_object::descriptor::{Descriptor, FIELDS};
use wavesmith_program::{Callee, Decoder, Graph, Input, Kind, Program, Routine, Site};
use wavesmith_text::{Cursor, Fault, Literals, Severity, name};

use crate::changes::CHANGES;
use crate::place::{self, Place};

pub struct Obstacle {
    pub name: &'static str,
    pub message: String,
    pub help: Option<String>,
    /// How many instructions it stands for; for a fault of a descriptor, how many kernels.
    pub count: u64,
    /// The routine that has the first.
    pub routine: String,
    /// The first instruction, if it is about instructions.
    pub place: Option<Place>,
}

/// Gathers the obstacles of any number of programs, each kind once.
pub struct Port {
    to: Target,
    obstacles: Vec<Obstacle>,
    /// By what makes two the same.
    indices: HashMap<String, usize>,
}

impl Port {
    pub fn new(to: Target) -> Port {
        Port {
            to,
            obstacles: Vec::new(),
            indices: HashMap::default(),
        }
    }

    /// What does not assemble comes first, and the most frequent of each sort.
    pub fn finish(mut self) -> Vec<Obstacle> {
        let rank = |it: &Obstacle| (it.name == name::CHANGED_MEANING, u64::MAX - it.count);
        self.obstacles.sort_by_key(rank);
        self.obstacles
    }

    /// Takes in the routines with these indices.
    pub fn add(&mut self, program: &Program, routines: &[usize]) {
        // For each wave size, a decoder and the obstacles of each instruction that it has met.
        let mut shared = [None, None];
        for routine in routines.iter().map(|&it| &program.routines[it]) {
            let shared = &mut shared[usize::from(routine.target.lanes() == 32)];
            shared.take_if(|(decoder, _): &mut (Decoder, _)| decoder.is_full());
            let (decoder, known) = shared.get_or_insert_with(|| {
                (
                    Decoder::new(program, routine.target),
                    HashMap::<u32, Vec<usize>>::default(),
                )
            });
            let graph = decoder.graph(program, routine);
            let mut steps = graph.steps.clone();
            steps.sort_by_key(|it| it.offset);
            steps.dedup_by_key(|it| it.offset);
            for step in steps {
                let site = Site {
                    offset: step.offset.into(),
                    ..routine.start
                };
                let instruction = &graph.instructions[step.instruction as usize];
                let found = known.entry(step.instruction);
                for &index in
                    &*found.or_insert_with(|| self.examine(program, routine, site, instruction))
                {
                    self.obstacles[index].count += 1;
                }
            }
            for (site, instruction) in unreached(program, routine, &graph) {
                for index in self.examine(program, routine, site, &instruction) {
                    self.obstacles[index].count += 1;
                }
            }
            if let Kind::Kernel(descriptor, _) = &routine.kind {
                for (name, message, help) in self.of_descriptor(routine, descriptor) {
                    let index = self.index_of(message.clone(), routine, || {
                        (name, message, Some(help), None)
                    });
                    self.obstacles[index].count += 1;
                }
            }
        }
    }

    /// The new GPU, with the routine's wave size if it has that.
    fn target_for(&self, routine: &Routine) -> Target {
        let is_wave32 = routine.target.lanes() == 32;
        Some(self.to.with_wave32(is_wave32))
            .filter(Target::has_real_wave_size)
            .unwrap_or(self.to)
    }

    fn index_of(
        &mut self,
        key: String,
        routine: &Routine,
        describe: impl FnOnce() -> (&'static str, String, Option<String>, Option<Place>),
    ) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            let (name, message, help, place) = describe();
            self.obstacles.push(Obstacle {
                name,
                message,
                help,
                count: 0,
                routine: String::from_utf8_lossy(routine.name).into(),
                place,
            });
            self.obstacles.len() - 1
        })
    }

    /// The indices of the obstacles that an instruction meets.
    fn examine(
        &mut self,
        program: &Program,
        routine: &Routine,
        site: Site,
        instruction: &Instruction,
    ) -> Vec<usize> {
        let (from, mut to) = (routine.target, self.target_for(routine));
        let (gpus, place) = ([from, to].map(|it| it.processor().name), || {
            Some(Place::new(program, &from, site))
        });
        let (mut inst, mut indices) = (Inst::default(), Vec::new());
        if inst
            .decode_as_hardware(&from, program.code_at(site))
            .is_err()
        {
            let message = format!(
                "bytes that are no instruction of {} cannot be tried on {}",
                gpus[0], gpus[1]
            );
            return vec![self.index_of(message.clone(), routine, || {
                (name::NOT_PORTABLE, message, None, place())
            })];
        }
        // Code names the halves of registers only if both GPUs can.
        let mut spelling = from;
        if !to.with_true16().has(Features::TRUE16) || !from.has(Features::TRUE16) {
            _ = spelling.set_option("real-true16", false);
            _ = to.set_option("real-true16", false);
        } else {
            to = to.with_true16();
        }
        if inst
            .decode_as_hardware(&spelling, program.code_at(site))
            .is_err()
        {
            _ = inst.decode_as_hardware(&from, program.code_at(site));
            spelling = from;
        }
        let text = place::print(&inst, &spelling, None);
        if let Some((fault, advised)) = refusal(&text, &to) {
            let word = String::from_utf8_lossy(fault.span.of(text.as_bytes()));
            // A modifier is missing from every instruction alike.
            let is_modifier = fault.name == name::NOT_ON_TARGET && fault.span.start != 0;
            let key = match word.split([':', '(']).next() {
                Some(word) if is_modifier => word.into(),
                _ => format!(
                    "{} {} {}",
                    instruction.opcode,
                    fault.name,
                    instruction.is(Traits::TO_LDS)
                ),
            };
            indices.push(self.index_of(key, routine, || {
                let fault = advised(fault.clone());
                if instruction.is(Traits::TO_LDS) && fault.name != name::NOT_ON_TARGET {
                    let message = format!("{} has no `{}` into LDS", gpus[1], instruction.opcode);
                    let help = "load into registers, and write those to LDS";
                    return (name::NOT_PORTABLE, message, Some(help.into()), place());
                }
                let message = match fault.name {
                    name::NOT_ON_TARGET => fault.message.clone(),
                    _ => format!(
                        "{} does not take `{}` in this form: {}",
                        gpus[1], instruction.opcode, fault.message
                    ),
                };
                (name::NOT_PORTABLE, message, fault.help.clone(), place())
            }));
        }
        for change in &CHANGES {
            if let [Some(old), Some(new)] =
                [from, to].map(|it| (change.behaviour)(instruction, &it))
                && old != new
            {
                let message = format!(
                    "on {}, {} {old}; on {}, {} {new}",
                    gpus[0], change.what, gpus[1], change.what
                );
                let help = Some(change.help.into());
                indices.push(self.index_of(message.clone(), routine, || {
                    (name::CHANGED_MEANING, message, help, place())
                }));
            }
        }
        indices
    }

    /// Each with its name, its message and its help.
    fn of_descriptor(
        &self,
        routine: &Routine,
        descriptor: &Descriptor,
    ) -> Vec<(&'static str, String, String)> {
        let (from, to, mut found) = (&routine.target, self.target_for(routine), Vec::new());
        let (gpu, limits) = (to.processor().name, to.hardware());
        let mut refuse =
            |message, help: &str| found.push((name::NOT_PORTABLE, message, help.into()));
        if to.lanes() != from.lanes() {
            let message = format!("{gpu} has no waves of {} lanes", from.lanes());
            refuse(
                message,
                "masks, and all that counts lanes, must be written anew",
            );
        }
        let value = |name| descriptor.get(from, name);
        for field in &FIELDS {
            match (
                value(field.name),
                descriptor.get(&to, field.name),
                field.name,
            ) {
                (Some(value), None, name)
                    if field.gpus.include(from)
                        && (field.is_required()
                            || value != 0 && value != field.default_for(from, 6)) =>
                {
                    refuse(
                        format!("{gpu} has no `.amdhsa_{name}`"),
                        "take it out, and look at the code that counts on it",
                    );
                }
                (None, Some(_), name) if field.is_required() => {
                    refuse(
                        format!("{gpu} needs `.amdhsa_{name}`"),
                        "add it to the descriptor",
                    );
                }
                _ => {}
            }
        }
        if value("group_segment_fixed_size") > Some(limits.lds_size().into()) {
            refuse(
                format!(
                    "a workgroup of {gpu} can have only {} bytes of LDS",
                    limits.lds_size()
                ),
                "use less",
            );
        }
        if descriptor.vgprs(from) > limits.addressable_vgprs {
            refuse(
                format!(
                    "a wave of {gpu} can have only {} VGPRs",
                    limits.addressable_vgprs
                ),
                "use fewer",
            );
        }
        let inputs = routine
            .inputs(routine.first_entry())
            .map(|it| it.all)
            .unwrap_or_default();
        let mut change =
            |message, help: &str| found.push((name::CHANGED_MEANING, message, help.into()));
        let has_rows = value("system_vgpr_workitem_id") != Some(0);
        if has_rows && from.hardware().has_packed_workitem_ids != limits.has_packed_workitem_ids {
            let place = if limits.has_packed_workitem_ids {
                "in v0, with ten bits each"
            } else {
                "in v0, v1 and v2"
            };
            change(
                format!("on {gpu}, the work-item's IDs arrive {place}"),
                "read them from there",
            );
        }
        let has_ids = inputs.iter().any(|it| matches!(it.1, Input::GroupId(_)));
        if has_ids && from.hardware().has_group_ids_in_ttmps != limits.has_group_ids_in_ttmps {
            let place = if limits.has_group_ids_in_ttmps {
                "in ttmp9 and ttmp7"
            } else {
                "after the user SGPRs"
            };
            change(
                format!("on {gpu}, the workgroup's IDs arrive {place}"),
                "read them from there",
            );
        }
        found
    }
}

/// The instructions of a routine that its graph lacks, if a jump or a call was not followed.
fn unreached(program: &Program, routine: &Routine, graph: &Graph) -> Vec<(Site, Instruction)> {
    if graph.gaps.is_empty() && graph.calls.iter().all(|it| it.callee != Callee::Unknown) {
        return Vec::new();
    }
    let reached = HashSet::from_iter(graph.steps.iter().map(|it| u64::from(it.offset)));
    let (mut site, mut inst, mut found) = (routine.start, Inst::default(), Vec::new());
    while site.offset < routine.end {
        let decoded = inst.decode_as_hardware(&routine.target, program.code_at(site));
        if decoded.is_ok() && !reached.contains(&site.offset) {
            let instruction = Instruction::new(&inst, &routine.target);
            found.extend((!instruction.is(Traits::FILLER)).then_some((site, instruction)));
        }
        site.offset += decoded.map_or_else(|why| why.size.max(1), |()| inst.size()) as u64;
    }
    found
}

/// Why `target` does not take a statement, and a way to add advice to that, which is slow.
fn refusal<'a>(text: &'a str, target: &'a Target) -> Option<(Fault, impl Fn(Fault) -> Fault + 'a)> {
    let (mut cursor, mut literals) = (Cursor::new(text.as_bytes()), Literals::default());
    let mnemonic = cursor.token_span();
    cursor.advance(mnemonic.of(text.as_bytes()).len());
    let fault = match Inst::default().parse(target, mnemonic, &mut cursor, &mut literals) {
        Err(fault) => fault,
        Ok(()) => literals
            .reported
            .into_iter()
            .find(|it| it.severity == Severity::Trap)?,
    };
    let advised = move |fault| {
        advise(
            fault,
            target,
            mnemonic,
            text.as_bytes(),
            &mut Literals::default(),
        )
    };
    Some((fault, advised))
}

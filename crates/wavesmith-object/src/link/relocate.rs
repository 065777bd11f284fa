//! Relocations: what each needs from the link, and then its value.

use foldhash::HashSet;
use wavesmith_text::name;

use super::dynamic::DynamicRelocation;
use super::parts::{Form, Liveness, Part};
use super::symbols::{Place, Symbol};
use super::{Errors, Linker};
use crate::elf::{SHF_ALLOC, SHF_WRITE, STT_SECTION};
use crate::error::{Site, shown};
use crate::{Binding, Error, Relocation, RelocationKind, Visibility};

/// What a relocation computes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Formula {
    Nothing,
    Address,
    /// From the place to the symbol.
    Distance,
    /// From the place to the symbol's slot in the global offset table.
    SlotDistance,
    /// Only a loader or a compiler's own linker handles these.
    Unlinkable,
}

fn formula(kind: RelocationKind) -> Formula {
    use RelocationKind::*;
    match kind {
        None => Formula::Nothing,
        Abs32 | Abs64 => Formula::Address,
        Rel16 | Rel32 | Rel32Lo | Rel32Hi | Rel64 => Formula::Distance,
        GotPcRel | GotPcRel32Lo | GotPcRel32Hi => Formula::SlotDistance,
        Abs32Lo | Abs32Hi | Relative64 => Formula::Unlinkable,
    }
}

/// What is stored for a value, or why it does not fit.
#[inline]
fn encode(kind: RelocationKind, value: i64) -> Result<i64, String> {
    let bounded = |value: i64, min: i64, max: i64, unit: &str| match (min..=max).contains(&value) {
        true => Ok(value),
        false => Err(format!(
            "comes to {value}{unit}, but the field holds {min} to {max}"
        )),
    };
    match kind {
        RelocationKind::Rel32Hi | RelocationKind::GotPcRel32Hi => Ok(value >> 32),
        RelocationKind::Abs32 => bounded(value, i32::MIN.into(), u32::MAX.into(), ""),
        RelocationKind::Rel32 | RelocationKind::GotPcRel => {
            bounded(value, i32::MIN.into(), i32::MAX.into(), " bytes")
        }
        RelocationKind::Rel16 if value % 4 != 0 => Err(format!(
            "comes to {value} bytes, but a branch moves by multiples of 4"
        )),
        RelocationKind::Rel16 => bounded(value / 4 - 1, i16::MIN.into(), i16::MAX.into(), " words"),
        _ => Ok(value),
    }
}

/// What debug information says in place of the address of dropped code.
fn tombstone(section: &[u8]) -> i64 {
    match section {
        // Zero would end a list.
        b".debug_loc" | b".debug_ranges" => 1,
        b".debug_names" => -1,
        _ => 0,
    }
}

impl Linker<'_> {
    /// Finds the slots and dynamic relocations that are needed, and the references that cannot work.
    pub(super) fn scan_relocations(&mut self, errors: &mut Errors) {
        let parts = self
            .parts
            .all
            .iter()
            .zip(0..)
            .filter(|(part, _)| part.is_live() && part.form == Form::Plain);
        let parts = parts.map(|(part, index)| (index, &part.section.relocations));
        let frames = self
            .frames
            .entries
            .iter()
            .map(|entry| (entry.part, &entry.relocations));
        let (mut got, mut dynamic) = (Vec::new(), Vec::new());
        let mut reported = HashSet::default();
        for (part_index, relocations) in parts.chain(frames) {
            let part = &self.parts[part_index];
            // `apply` checks the others, which are many and need nothing from this phase.
            if !part.section.has(SHF_ALLOC) {
                continue;
            }
            for relocation in relocations {
                let index = self.symbols.index(part.file, relocation.referent);
                let symbol = &self.symbols[index];
                if self.is_missing(symbol) {
                    if reported.insert(index) {
                        errors.add(|| self.undefined(part, relocation, symbol));
                    }
                    continue;
                }
                let writable = part.section.has(SHF_WRITE) && part.form == Form::Plain;
                let (fault, help) = match formula(relocation.kind) {
                    Formula::Nothing => continue,
                    _ if symbol.in_lds => (
                        "needs an offset in LDS, which the linker does not assign",
                        "give the variable a constant offset, within `.amdhsa_group_segment_fixed_size`",
                    ),
                    Formula::SlotDistance => {
                        got.push(index);
                        continue;
                    }
                    Formula::Address if symbol.is_absolute() && !symbol.preemptible => continue,
                    Formula::Address if relocation.kind == RelocationKind::Abs64 && writable => {
                        let (offset, addend) = (relocation.offset, relocation.addend);
                        dynamic.push(DynamicRelocation {
                            part: Some(part_index),
                            offset,
                            symbol: index,
                            addend,
                        });
                        continue;
                    }
                    Formula::Address => (
                        "needs an address that only the loader knows",
                        "the loader fills in only a `.quad` in a writable section such as `.data`; in code, use `@rel32@lo` and `@rel32@hi`",
                    ),
                    Formula::Distance if symbol.preemptible && !symbol.is_defined() => {
                        if reported.insert(index) {
                            errors.add(|| self.undefined(part, relocation, symbol));
                        }
                        continue;
                    }
                    Formula::Distance if symbol.preemptible => (
                        "needs a fixed distance, but the loader may replace a symbol of default visibility",
                        "mark the symbol `.protected` or `.hidden`, load its address through `@gotpcrel32@lo` and `@gotpcrel32@hi`, or link with `-Bsymbolic`",
                    ),
                    Formula::Distance if matches!(symbol.place, Place::Absolute(_)) => (
                        "needs the distance to a constant, which depends on where the code is loaded",
                        "define the constant before its use, in the same source",
                    ),
                    Formula::Distance => continue,
                    Formula::Unlinkable => (
                        "cannot be resolved in a shared code object",
                        "use `@rel32@lo` and `@rel32@hi` for an address; define a constant before its use",
                    ),
                };
                errors.add(|| {
                    self.faulty(name::UNLINKABLE_RELOCATION, part, relocation, fault)
                        .with_help(help)
                });
            }
        }
        got.sort_unstable();
        got.dedup();
        for (&index, offset) in got.iter().zip((0..).step_by(8)) {
            if self.symbols[index].preemptible || !self.symbols[index].is_absolute() {
                dynamic.push(DynamicRelocation {
                    part: None,
                    offset,
                    symbol: index,
                    addend: 0,
                });
            }
        }
        (self.dynamic.got, self.dynamic.relocations) = (got, dynamic);
    }

    /// Whether nothing, now or at load time, can give the symbol a value.
    fn is_missing(&self, symbol: &Symbol) -> bool {
        match symbol.place {
            Place::Undefined if symbol.binding == Binding::Weak => false,
            Place::Undefined => self.options.no_undefined || !symbol.preemptible,
            place => matches!(place, Place::Dropped { .. }),
        }
    }

    /// Patches `bytes`, which come from offset `start` of a part and will be loaded at `address`.
    pub(super) fn apply(
        &self,
        part: &Part,
        relocations: &[Relocation],
        bytes: &mut [u8],
        start: usize,
        address: u64,
        errors: &mut Errors,
    ) {
        let (loaded, debug) = (part.section.has(SHF_ALLOC), part.is_debug());
        for relocation in relocations {
            let Relocation { kind, addend, .. } = *relocation;
            let at = relocation.offset as usize - start;
            let (place, here) = (&mut bytes[at..at + kind.width()], address + at as u64);
            let index = self.symbols.index(part.file, relocation.referent);
            let symbol = &self.symbols[index];
            if let Place::Part { part: home, .. } = symbol.place
                && symbol.kind == STT_SECTION
                && self.parts[home].form == Form::Mergeable
                && addend as u64 > self.parts[home].size
            {
                let fault = format!("points to offset {addend}, outside that merged section");
                errors.add(|| self.faulty(name::RELOCATION_OUT_OF_RANGE, part, relocation, &fault));
                continue;
            }
            let value = match formula(kind) {
                Formula::Nothing => continue,
                Formula::Address if debug && !symbol.is_defined() => {
                    tombstone(&part.section.name) as u64
                }
                Formula::Address if loaded && (symbol.preemptible || !symbol.is_absolute()) => {
                    // The loader patches this place, so it keeps the bytes of the input's file.
                    if !self.inputs[part.file as usize].object.has_addend_fields() {
                        kind.store_addend(place, addend);
                    }
                    continue;
                }
                Formula::Address => self.value(symbol, addend),
                Formula::Distance => self.value(symbol, addend).wrapping_sub(here),
                Formula::SlotDistance if loaded => {
                    let slot = self.dynamic.got.partition_point(|&other| other < index) as u64;
                    (self.layout.got_address + 8 * slot)
                        .wrapping_add_signed(addend)
                        .wrapping_sub(here)
                }
                Formula::SlotDistance | Formula::Unlinkable => {
                    errors.add(|| {
                        self.faulty(
                            name::UNLINKABLE_RELOCATION,
                            part,
                            relocation,
                            "has no meaning in a section that is not loaded",
                        )
                    });
                    continue;
                }
            };
            match encode(kind, value as i64) {
                Ok(stored) => place.copy_from_slice(&stored.to_le_bytes()[..kind.width()]),
                Err(fault) => errors
                    .add(|| self.faulty(name::RELOCATION_OUT_OF_RANGE, part, relocation, &fault)),
            }
        }
    }

    /// As in `a.o (.text+0x10)`.
    fn error_at(
        &self,
        name: &'static str,
        part: &Part,
        relocation: &Relocation,
        message: String,
    ) -> Error {
        let (file, section) = (self.inputs[part.file as usize].name, &part.section.name);
        let place = format!("{file} ({}+{:#x})", shown(section), relocation.offset);
        Error {
            message: format!("{place}: {message}"),
            site: Some(Box::new(Site {
                section: section.to_vec(),
                relocation: *relocation,
                message,
            })),
            ..Error::new(name, "")
        }
    }

    fn referent_name(&self, part: &Part, relocation: &Relocation) -> String {
        shown(
            self.inputs[part.file as usize]
                .object
                .name_of(relocation.referent),
        )
    }

    fn faulty(
        &self,
        name: &'static str,
        part: &Part,
        relocation: &Relocation,
        fault: &str,
    ) -> Error {
        let symbol = &self.symbols[self.symbols.index(part.file, relocation.referent)];
        let home = match self.inputs.get(symbol.file as usize) {
            Some(input) if symbol.is_defined() && symbol.file != part.file => {
                format!(" of {}", input.name)
            }
            _ => String::new(),
        };
        let (kind, referent) = (relocation.kind.name(), self.referent_name(part, relocation));
        let message = format!("{kind} against `{referent}`{home} {fault}");
        self.error_at(name, part, relocation, message)
    }

    fn undefined(&self, part: &Part, relocation: &Relocation, symbol: &Symbol) -> Error {
        let name = self.referent_name(part, relocation);
        let file = |index: u32| self.inputs[index as usize].name;
        if let Place::Dropped { part: home } = symbol.place {
            let home = &self.parts[home];
            let why = match home.liveness {
                Liveness::Replaced { by } => {
                    format!("its COMDAT group gives way to the one in {}", file(by))
                }
                _ => "that section is left out of the link".into(),
            };
            let section = shown(&home.section.name);
            let message = format!(
                "this refers to `{name}` in `{section}` of {}, but {why}",
                file(home.file)
            );
            return self.error_at(name::DISCARDED_SYMBOL, part, relocation, message);
        }
        let hidden = if symbol.visibility == Visibility::Default {
            ""
        } else {
            " and the loader cannot supply at its visibility"
        };
        let message = format!("this refers to `{name}`, which no input defines{hidden}");
        let error = self.error_at(name::UNDEFINED_SYMBOL, part, relocation, message);
        let mut defined = self
            .symbols
            .all
            .iter()
            .filter(|it| it.is_defined() && it.file != u32::MAX);
        if let Some(local) = defined.clone().find(|it| it.name == symbol.name) {
            return error.with_help(format!(
                "{} has a local `{name}`; export it there with `.globl {name}`",
                file(local.file)
            ));
        }
        let globals = defined.clone().filter(|it| it.binding != Binding::Local);
        let nearest = wavesmith_text::nearest(
            symbol.name,
            globals.filter_map(|it| str::from_utf8(it.name).ok()),
        );
        match nearest.and_then(|nearest| defined.find(|it| it.name == nearest.as_bytes())) {
            Some(near) => error.with_help(format!(
                "did you mean `{}`, which {} defines?",
                shown(near.name),
                file(near.file)
            )),
            None => {
                let target = &self.inputs[part.file as usize].object.target;
                error.with_help(match wavesmith_isa::nearest_register(symbol.name, target) {
                    Some(register) => format!("did you mean the register `{register}`?"),
                    None => "add the object that defines it to the link".into(),
                })
            }
        }
    }
}

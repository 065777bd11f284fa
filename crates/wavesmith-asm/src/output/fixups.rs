//! Values that were not known when their bytes were written: now bytes, or relocations.

use wavesmith_object::{Binding, OsAbi, RelocationKind, elf};
use wavesmith_text::{ExprId, Fault, Span};

use super::backend::Backend;
use super::pending::{Fixup, FixupKind, Relocation};
use super::sections::SectionId;
use crate::files::Location;
use crate::number::{fits, misfit};
use crate::symbols::{Place, State, Sum, SymbolId, Unresolved};

enum Resolution {
    Bytes(i64),
    Relocation(Relocation),
}

fn fault(name: &'static str, message: impl Into<String>) -> Fault {
    Fault::error(name, Span::default(), message)
}

impl Backend<'_, '_> {
    /// Patches the bytes of each part, and gives what is left for the linker.
    pub fn apply_fixups(&mut self) -> Vec<Relocation> {
        let mut relocations = Vec::new();
        for fixup in std::mem::take(&mut self.output.fixups) {
            let section = self.output.sections.section_of(fixup.place);
            match self.resolve_fixup(&fixup) {
                Ok(Resolution::Bytes(value)) => self.patch(&fixup, value),
                Ok(_) if self.output.sections[section].kind == elf::SHT_NOBITS => {
                    self.report_stored_in_nobits(section, fixup.location);
                }
                Ok(Resolution::Relocation(relocation)) => {
                    if let Some(message) = self.misfit_of(&relocation, fixup.kind) {
                        self.trap(fixup.location, "truncated-value", message);
                    }
                    // Until it is linked, a branch goes to itself.
                    if fixup.kind == FixupKind::Branch {
                        self.patch(&fixup, -1);
                    }
                    relocations.push(relocation);
                }
                Err(fault) => self.reports.report_at(fixup.location, fault),
            }
        }
        relocations
    }

    /// Says so if a relocation would be applied outside its place, or lose part of its addend.
    fn misfit_of(&self, relocation: &Relocation, fixup: FixupKind) -> Option<String> {
        let Relocation {
            kind,
            offset,
            addend,
            ..
        } = *relocation;
        let width = kind.width() as u64;
        let room = match fixup {
            FixupKind::Explicit { .. } => self.output.sections[relocation.section]
                .size
                .saturating_sub(offset),
            _ => fixup.width().into(),
        };
        // Other ABIs keep the addend in the bytes that the relocation fills.
        let is_kept = self.output.abi == OsAbi::Hsa
            || match kind {
                RelocationKind::Rel16 => addend % 4 == 0 && i16::try_from(addend / 4 - 1).is_ok(),
                RelocationKind::Abs32Hi
                | RelocationKind::Rel32Hi
                | RelocationKind::GotPcRel32Hi => i32::try_from(addend).is_ok(),
                _ => width == 0 || fits(addend, width as u8),
            };
        if width > room {
            Some(format!(
                "{} fills {width} bytes, but there is room for {room}",
                kind.name()
            ))
        } else if !is_kept {
            Some(format!(
                "the addend is {addend}, which {} cannot hold with this OS ABI",
                kind.name()
            ))
        } else {
            None
        }
    }

    fn patch(&mut self, fixup: &Fixup, value: i64) {
        let (at, width) = (fixup.place.offset as usize, fixup.kind.width().into());
        let data = &mut self.output.sections.parts[fixup.place.part as usize].data;
        data[at..at + width].copy_from_slice(&value.to_le_bytes()[..width]);
    }

    fn final_sum(&mut self, expression: ExprId) -> Result<Sum, Fault> {
        let sum = self.evaluate(expression);
        sum.map_err(|why| self.explain(why))
    }

    fn resolve_fixup(&mut self, fixup: &Fixup) -> Result<Resolution, Fault> {
        let sum = self.final_sum(fixup.expression)?;
        let here = self.offset_of(fixup.place);
        let value = match fixup.kind {
            FixupKind::Explicit { .. } => None,
            FixupKind::Branch => {
                let distance = self.local_distance(&sum, fixup.place);
                distance.map(|distance| self.branch_offset(distance, &sum, fixup.location))
            }
            FixupKind::Literal { relative: true, .. } => {
                // LLVM relocates a constant that is defined after its use, to a wrong value.
                (sum.number().ok()).or_else(|| self.local_distance(&sum, fixup.place))
            }
            _ => sum.number().ok(),
        };
        let Some(value) = value else {
            return self.relocate(fixup, sum, here).map(Resolution::Relocation);
        };
        let width = fixup.kind.width();
        if fixup.kind != FixupKind::Branch && !fits(value, width) {
            self.trap(fixup.location, "truncated-value", misfit(value, width));
        }
        Ok(Resolution::Bytes(value))
    }

    /// How far `sum` is from `place`, if no linker can change that.
    pub fn local_distance(&self, sum: &Sum, place: Place) -> Option<i64> {
        let add = sum
            .add
            .filter(|_| sum.subtract.is_none() && sum.specifier.is_none())?;
        let named = sum.alias.map_or(add, |(alias, _)| alias);
        let offset = self.offset_in(add, self.output.sections.section_of(place))?;
        let distance = offset.wrapping_sub(self.offset_of(place)) as i64;
        (self.is_local(named)).then_some(distance.wrapping_add(sum.constant))
    }

    fn is_local(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        matches!(symbol.binding, None | Some(Binding::Local))
            && symbol.kind != elf::STT_AMDGPU_HSA_KERNEL
    }

    fn branch_offset(&mut self, distance: i64, sum: &Sum, location: Location) -> i64 {
        let words = distance.wrapping_sub(4) / 4;
        let fault = if i16::try_from(words).is_err() {
            let message = format!(
                "this branch goes {words} words ({distance} bytes), but a branch reaches only {} to {}",
                i16::MIN,
                i16::MAX
            );
            fault("branch-out-of-range", message)
                .with_help("jump with `s_getpc_b64`, an addition and `s_setpc_b64`, or through a nearer branch")
        } else if distance % 4 != 0 {
            let message = format!(
                "the target is {distance} bytes away, which is not a whole number of words"
            );
            Fault::trap("misaligned-branch", Span::default(), message)
                .with_help("put `.p2align 2` before the target")
        } else {
            return words;
        };
        let target = sum.add.map(|id| self.symbols[id].location);
        let labels = target
            .filter(|at| at.end > 0)
            .map(|at| (at, "the target".into()));
        self.reports
            .report_labelled(location, fault, labels.into_iter().collect());
        words
    }

    fn relocate(&mut self, fixup: &Fixup, sum: Sum, here: u64) -> Result<Relocation, Fault> {
        let (mut section, mut offset) = (self.output.sections.section_of(fixup.place), here);
        let mut addend = sum.constant;
        let mut relative = matches!(fixup.kind, FixupKind::Literal { relative: true, .. });
        if let Some(subtract) = sum.subtract {
            let from = self.offset_in(subtract, section);
            let from = from.ok_or_else(|| self.cannot_subtract(subtract))?;
            addend = addend.wrapping_add(here.wrapping_sub(from) as i64);
            relative = true;
        }
        let mut symbol = sum.add;
        if let Some((alias, share)) = sum.alias {
            (symbol, addend) = (Some(alias), addend.wrapping_sub(share));
        }
        let undefined = symbol.filter(|&id| self.symbols[id].state == State::Undefined);
        let is_scratch = |id| {
            matches!(
                self.symbols.name(id),
                b"SCRATCH_RSRC_DWORD0" | b"SCRATCH_RSRC_DWORD1"
            )
        };
        let kind = match (fixup.kind, sum.specifier, fixup.kind.width(), relative) {
            (FixupKind::Explicit { kind, offset: at }, ..) => {
                (section, offset) = self.explicit_offset(at, section)?;
                kind
            }
            _ if symbol.is_some_and(is_scratch) => RelocationKind::Abs32Lo,
            (_, Some(specifier), ..) => specifier.relocation(),
            (FixupKind::Branch, ..) => match (symbol, undefined) {
                (_, Some(id)) => return Err(self.undefined_label(id)),
                (None, _) => return Err(late_branch_constant()),
                _ => RelocationKind::Rel16,
            },
            (_, _, 4, true) => RelocationKind::Rel32,
            (_, _, 4, false) => RelocationKind::Abs32,
            (_, _, 8, true) => RelocationKind::Rel64,
            (_, _, 8, false) => RelocationKind::Abs64,
            (_, _, width, _) => {
                let why = Unresolved::Symbol(sum.add.or(sum.subtract).expect("not a number"));
                let help = format!("a relocation needs 4 or 8 bytes, and there are {width} here");
                return Err(self.explain(why).with_help(help));
            }
        };
        if let Some(id) = undefined.filter(|&id| self.symbols[id].temporary) {
            return Err(self.undefined_label(id));
        }
        // A local label is named by its section, unless the linker may move it within that.
        if let (Some(named), Some(label)) = (symbol, sum.add)
            && let State::Label(place) = self.symbols[label].state
            && self.is_local(named)
            && !matches!(fixup.kind, FixupKind::Explicit { .. })
        {
            let home = &self.output.sections[self.output.sections.section_of(place)];
            let merged = home.flags & elf::SHF_MERGE != 0 && addend != 0;
            if !merged && home.flags & elf::SHF_TLS == 0 {
                let share = sum.alias.map_or(0, |(_, share)| share);
                let label_offset = self.offset_of(place) as i64;
                addend = addend.wrapping_add(share).wrapping_add(label_offset);
                symbol = Some(home.symbol);
                if kind.uses_got() && share.wrapping_add(label_offset) != 0 {
                    self.reports
                        .report_at(fixup.location, self.slot_of_local(named));
                }
            }
        }
        Ok(Relocation {
            section,
            offset,
            kind,
            symbol,
            addend,
        })
    }

    /// The label's offset ends up added to the address of the slot, not to the address in it.
    fn slot_of_local(&self, id: SymbolId) -> Fault {
        let name = self.symbols.shown(id);
        let message = format!("`{name}` is local, so it has no slot in the GOT and this misses it");
        Fault::trap("got-of-local", Span::default(), message).with_help(
            "take its address with `@rel32@lo` and `@rel32@hi`, or make it `.globl` and `.hidden`",
        )
    }

    /// Where a `.reloc` in `section` applies.
    fn explicit_offset(
        &mut self,
        at: ExprId,
        section: SectionId,
    ) -> Result<(SectionId, u64), Fault> {
        let sum = self.final_sum(at)?;
        match (sum.add.map(|id| self.symbols[id].state), sum.subtract) {
            (None, None) => Ok((section, sum.constant as u64)),
            (Some(State::Label(place)), None) => {
                let offset = self.offset_of(place).wrapping_add(sum.constant as u64);
                Ok((self.output.sections.section_of(place), offset))
            }
            _ => Err(fault(
                "bad-relocation",
                "the offset must be a number or a label of this file",
            )),
        }
    }

    fn cannot_subtract(&self, id: SymbolId) -> Fault {
        let name = self.symbols.shown(id);
        if self.symbols[id].state == State::Undefined {
            let message = format!("`{name}` is never defined, so it cannot be subtracted");
            return self.symbols.suggest_symbol(
                fault("undefined-symbol", message),
                id,
                self.reports,
            );
        }
        let message = format!("`{name}` is in another section, so it cannot be subtracted here");
        fault("bad-relocation", message)
    }

    pub fn undefined_label(&self, id: SymbolId) -> Fault {
        let message = format!("the label `{}` is never defined", self.symbols.shown(id));
        self.symbols
            .suggest_symbol(fault("undefined-label", message), id, self.reports)
    }
}

fn late_branch_constant() -> Fault {
    fault(
        "not-constant",
        "this branch's target is a number that is defined after the branch",
    )
    .with_help("define it before this line, or branch to a label")
}

//! Data, and references as expressions.

use std::io;

use wavesmith_object::{OsAbi, RelocationKind as Kind, elf};
use wavesmith_program::Site;
use wavesmith_program::addresses::Part;
use wavesmith_text::print::Print;

use super::{Printer, text};
use crate::layout::Piece;
use crate::references::{Form, Goal, Reference};

/// How many bytes are listed between looks at the size of the text.
const STRETCH: u64 = 64 << 10;

/// The suffix that asks for a relocation.
pub fn specifier(kind: Kind) -> &'static str {
    match kind {
        Kind::Abs32Lo => "@abs32@lo",
        Kind::Abs32Hi => "@abs32@hi",
        Kind::Abs64 => "@abs64",
        Kind::Rel32Lo => "@rel32@lo",
        Kind::Rel32Hi => "@rel32@hi",
        Kind::Rel64 => "@rel64",
        Kind::GotPcRel => "@gotpcrel",
        Kind::GotPcRel32Lo => "@gotpcrel32@lo",
        Kind::GotPcRel32Hi => "@gotpcrel32@hi",
        _ => "",
    }
}

impl Printer<'_> {
    #[inline]
    pub(super) fn next_reference(&self) -> u64 {
        self.references
            .first()
            .map_or(u64::MAX, |it| it.place.offset)
    }

    /// Takes the first reference before `end` that `fits` a statement.
    pub(super) fn take_reference(
        &mut self,
        at: u64,
        end: u64,
        fits: impl Fn(&Self, &Reference) -> bool,
    ) -> Option<Reference> {
        let mut taken = None;
        while let Some((reference, rest)) = self
            .references
            .split_first()
            .filter(|_| self.next_reference() < end)
        {
            self.references = rest;
            match taken.is_none() && fits(self, reference) {
                true => taken = Some(*reference),
                false => self.explicit(at, reference),
            }
        }
        taken
    }

    pub(super) fn relocations_before(&mut self, at: u64, end: u64) {
        self.take_reference(at, end, |_, _| false);
    }

    /// A reference that no operand can say, as a line of its own.
    fn explicit(&mut self, at: u64, reference: &Reference) {
        match reference.form {
            Form::Relocation { kind, pc } => {
                text::directive(".reloc", &mut self.out);
                self.out.push(b'.');
                text::addend(
                    reference.place.offset.wrapping_sub(at) as i64,
                    &mut self.out,
                );
                self.out.text(&format!(", {}, ", kind.name()));
                self.goal(reference.goal);
                let from_pc = pc.map_or(0, |pc| (reference.place.offset - pc) as i64 - 4);
                text::addend(reference.addend.wrapping_add(from_pc), &mut self.out);
                self.out.push(b'\n');
            }
            Form::Lost(why) => self.out.text(&format!("\t; warning: {why}\n")),
            // Only a second claim on one field gets here, and the first has given its bytes.
            Form::Branch | Form::Distance { .. } => {}
        }
    }

    /// Whether an assembler leaves these bytes under a relocation.
    pub(super) fn is_blank(&self, reference: &Reference, width: usize) -> bool {
        let object = self.listing.object;
        let field = object
            .section(reference.place.section)
            .data
            .get(reference.place.offset as usize..);
        let field = field.and_then(|rest| rest.get(..width));
        let holds_value = object.linked || object.abi != OsAbi::Hsa;
        reference.goal != Goal::Nothing
            && field.is_some_and(|it| holds_value || it.iter().all(|&byte| byte == 0))
    }

    pub(super) fn goal(&mut self, goal: Goal) {
        match goal {
            Goal::Symbol(id) => self.listing.names.symbol(id).print(&mut self.out),
            Goal::Label(place) => self.listing.names.label("", place, &mut self.out),
            Goal::Hidden(place) => self.hidden_name(place),
            Goal::Nothing => self.out.push(b'0'),
        }
    }

    /// As the operand of an instruction.
    pub(super) fn operand(&mut self, reference: &Reference) {
        let (names, addend) = (&self.listing.names, reference.addend);
        let pc_label = |offset, out: &mut Vec<u8>| {
            names.label(
                "pc",
                Site {
                    offset,
                    ..reference.place
                },
                out,
            )
        };
        match (reference.form, reference.goal) {
            (
                Form::Distance {
                    pc,
                    base,
                    part,
                    negated,
                },
                goal,
            ) => {
                self.out.push(b'(');
                if negated {
                    pc_label(pc, &mut self.out);
                    self.out.push(b'-');
                    self.goal(goal);
                } else {
                    self.goal(goal);
                    self.out.push(b'-');
                    pc_label(pc, &mut self.out);
                }
                text::addend(
                    addend
                        + if negated {
                            i64::from(base)
                        } else {
                            -i64::from(base)
                        },
                    &mut self.out,
                );
                return self.out.text(match part {
                    Part::Low => ")&0xffffffff",
                    Part::High => ")>>32",
                    Part::Whole => ")",
                });
            }
            (Form::Relocation { kind, pc }, goal) => {
                match (goal, specifier(kind)) {
                    // Without quotes it might be read as a register.
                    (Goal::Symbol(id), "") => names.symbol(id).print_quoted(&mut self.out),
                    _ => self.goal(goal),
                }
                self.out.text(specifier(kind));
                if let Some(pc) = pc {
                    self.out.text("+(.-");
                    pc_label(pc, &mut self.out);
                    self.out.push(b')');
                }
            }
            (_, goal) => self.goal(goal),
        }
        text::addend(addend, &mut self.out);
    }

    /// The bytes of a piece from `at` to `end`.
    pub(super) fn data(&mut self, piece: &Piece, mut at: u64, end: u64) -> io::Result<()> {
        let section = self.listing.object.section(piece.section);
        while at < end {
            let fits = |this: &Self, it: &Reference| match it.form {
                Form::Relocation { kind, pc: None } => {
                    let (width, is_sayable) = (kind.width(), kind != Kind::Relative64);
                    is_sayable
                        && it.place.offset == at
                        && width >= 4
                        && at + width as u64 <= end
                        && this.is_blank(it, width)
                }
                _ => false,
            };
            self.marks_before(at, at + 1);
            if let Some(
                reference @ Reference {
                    form: Form::Relocation { kind, .. },
                    ..
                },
            ) = self.take_reference(at, at + 1, fits)
            {
                let next = at + kind.width() as u64;
                self.marks_before(at, next);
                text::directive(
                    if kind.width() == 8 { ".quad" } else { ".long" },
                    &mut self.out,
                );
                self.goal(reference.goal);
                self.out.text(match kind {
                    Kind::Abs64 => "",
                    Kind::Rel32 => "-.",
                    _ => specifier(kind),
                });
                text::addend(reference.addend, &mut self.out);
                self.out.push(b'\n');
                at = next;
                continue;
            }
            let mut next = end.min(self.next_mark()).min(self.next_reference());
            if section.kind == elf::SHT_NOBITS {
                text::zeros(next - at, &mut self.out);
            } else {
                next = next.min(at + STRETCH);
                text::data(&section.data[at as usize..next as usize], at, &mut self.out);
            }
            self.flush_if_full()?;
            at = next;
        }
        Ok(())
    }
}

//! Labels, and what source says about symbols.

use wavesmith_object::{Binding, Definition, Referent, SymbolId, Visibility, elf};
use wavesmith_program::Site;
use wavesmith_text::print::Print;

use super::{Printer, text};
use crate::Listing;
use crate::layout::Piece;
use crate::references::{Form, Goal};

const TYPES: [(&str, u8); 5] = [
    ("@object", elf::STT_OBJECT),
    ("@function", elf::STT_FUNC),
    ("@common", elf::STT_COMMON),
    ("@tls_object", elf::STT_TLS),
    ("@gnu_indirect_function", elf::STT_AMDGPU_HSA_KERNEL),
];

/// In the order that they take at one place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    End(SymbolId),
    Symbol(SymbolId),
    Hidden,
    Label,
    /// It shares the line of its instruction, so that no edit comes between them.
    Pc,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Unseen,
    Declared,
    Defined,
    /// An `.amdhsa_kernel` block has said all about it.
    Implied,
}

/// In order.
pub fn marks(listing: &Listing) -> Vec<(Site, Mark)> {
    let (object, mut marks) = (listing.object, Vec::new());
    for (symbol, id) in object.symbols.iter().zip((0..).map(SymbolId)) {
        if let Some(place) = Site::of_referent(object, Referent::Symbol(id)) {
            marks.push((place, Mark::Symbol(id)));
            if let Some(offset) = end_of(listing, place, symbol.size) {
                marks.push((Site { offset, ..place }, Mark::End(id)));
            }
        }
    }
    for reference in &listing.references.all {
        match reference.goal {
            Goal::Label(place) => marks.push((place, Mark::Label)),
            Goal::Hidden(place) => marks.push((place, Mark::Hidden)),
            _ => {}
        }
        if let Form::Relocation {
            pc: Some(offset), ..
        }
        | Form::Distance { pc: offset, .. } = reference.form
        {
            marks.push((
                Site {
                    offset,
                    ..reference.place
                },
                Mark::Pc,
            ));
        }
    }
    let followed = object.sections.iter().filter_map(|it| it.link);
    marks.extend(followed.map(|section| (Site { section, offset: 0 }, Mark::Label)));
    marks.sort_unstable();
    marks.dedup();
    marks
}

/// Where a symbol ends, unless its size must be given as a number.
fn end_of(listing: &Listing, start: Site, size: u64) -> Option<u64> {
    let end = start.offset.checked_add(size)?;
    (size > 0 && end <= listing.object.section(start.section).size()).then_some(end)
}

/// A symbol's end belongs to the piece before it.
pub fn within<'m>(marks: &'m [(Site, Mark)], piece: &Piece) -> &'m [(Site, Mark)] {
    let before = |offset| {
        let edge = (
            Site {
                section: piece.section,
                offset,
            },
            Mark::Symbol(SymbolId(0)),
        );
        marks.partition_point(|it| *it < edge)
    };
    let is_last = piece.start == piece.end;
    &marks[before(piece.start)..before(if is_last { u64::MAX } else { piece.end })]
}

impl Printer<'_> {
    /// Starts a line that names the symbol.
    pub(super) fn about(&mut self, directive: &str, id: SymbolId) {
        text::directive(directive, &mut self.out);
        self.listing.names.symbol(id).print(&mut self.out);
    }

    fn say(&mut self, directive: &str, id: SymbolId, more: &str) {
        self.about(directive, id);
        self.out.text(if more.is_empty() { "" } else { ", " });
        self.out.text(more);
        self.out.push(b'\n');
    }

    /// Binding, visibility and type, unless they have been given.
    pub(super) fn declare(&mut self, id: SymbolId) {
        if self.progress[id.0 as usize] != Progress::Unseen {
            return;
        }
        self.progress[id.0 as usize] = Progress::Declared;
        let (object, symbol) = (self.listing.object, self.listing.object.symbol(id));
        let is_hidden = matches!(symbol.visibility, Visibility::Hidden | Visibility::Internal);
        match symbol.binding {
            Binding::Weak => self.say(".weak", id, ""),
            // A linker makes hidden symbols local.
            Binding::Local if !(object.linked && is_hidden) => {}
            _ => self.say(".globl", id, ""),
        }
        match symbol.visibility {
            Visibility::Default => {}
            Visibility::Protected if self.is_protected_by_block(id) => {}
            Visibility::Protected => self.say(".protected", id, ""),
            Visibility::Hidden => self.say(".hidden", id, ""),
            Visibility::Internal => self.say(".internal", id, ""),
        }
        if symbol.kind == elf::STT_AMDGPU_HSA_KERNEL && self.has_headers() {
            self.say(".amdgpu_hsa_kernel", id, "");
        } else if symbol.binding == Binding::Unique {
            self.say(".type", id, "@gnu_unique_object");
        } else if let Some((name, _)) = TYPES.iter().find(|it| it.1 == symbol.kind) {
            self.say(".type", id, name);
        }
        let end = Site::of_referent(object, Referent::Symbol(id))
            .and_then(|it| end_of(self.listing, it, symbol.size));
        let is_allocated = matches!(
            symbol.definition,
            Definition::Common { .. } | Definition::Lds { .. }
        );
        if symbol.size > 0 && end.is_none() && !is_allocated {
            self.say(".size", id, &symbol.size.to_string());
        }
    }

    pub(super) fn hidden_name(&mut self, place: Site) {
        self.out.text("__unnamed_");
        self.listing.names.place(place, &mut self.out);
    }

    /// The symbols that lie in no section. A linker orders its GOT by first mention, so those
    /// symbols come first.
    pub(super) fn unplaced_symbols(&mut self) {
        let listing = self.listing;
        let object = listing.object;
        let is_listed = |it: Site| {
            listing.layout.lists(it.section) && listing.selection.has(listing.layout.piece_at(it))
        };
        for &goal in &listing.references.got {
            match goal {
                Goal::Symbol(id) if listing.selection.needs(id.0 as usize) => self.declare(id),
                Goal::Hidden(place) if is_listed(place) => {
                    for directive in [".globl", ".hidden"] {
                        text::directive(directive, &mut self.out);
                        self.hidden_name(place);
                        self.out.push(b'\n');
                    }
                }
                _ => {}
            }
        }
        let symbols = object.symbols.iter().zip((0..).map(SymbolId));
        for (symbol, id) in symbols.filter(|(_, id)| listing.selection.needs(id.0 as usize)) {
            let sized = |align: u64| format!("{}, {align}", symbol.size);
            let (directive, operands) = match symbol.definition {
                _ if symbol.kind == elf::STT_FILE => {
                    text::directive(".file", &mut self.out);
                    text::string(&symbol.name, &mut self.out);
                    self.out.push(b'\n');
                    continue;
                }
                Definition::InSection { .. } => continue,
                Definition::Undefined => {
                    self.declare(id);
                    continue;
                }
                Definition::Absolute(value) => (".set", format!("{value:#x}")),
                Definition::Common { align } => (".comm", sized(align)),
                Definition::Lds { align } => (".amdgpu_lds", sized(align)),
            };
            self.declare(id);
            self.say(directive, id, &operands);
        }
    }

    pub(super) fn address_significant_symbols(&mut self) {
        let object = self.listing.object;
        let table = object
            .sections
            .iter()
            .find(|it| it.kind == elf::SHT_LLVM_ADDRSIG);
        let Some(table) = table.filter(|_| self.listing.selection.is_whole()) else {
            return;
        };
        self.out.text("\n\t.addrsig\n");
        for uleb in table.data.split_inclusive(|byte| byte & 0x80 == 0) {
            let id = uleb
                .iter()
                .rev()
                .fold(0u32, |id, byte| id << 7 | u32::from(byte & 0x7f));
            if (id as usize) < object.symbols.len() {
                self.say(".addrsig_sym", SymbolId(id), "");
            }
        }
    }

    #[inline]
    pub(super) fn next_mark(&self) -> u64 {
        self.marks.first().map_or(u64::MAX, |mark| mark.0.offset)
    }

    /// The marks of the statement that takes the bytes from `at` to `end`.
    pub(super) fn marks_before(&mut self, at: u64, end: u64) {
        let names = &self.listing.names;
        while let Some((&(place, mark), rest)) =
            self.marks.split_first().filter(|_| self.next_mark() < end)
        {
            self.marks = rest;
            let inside = place.offset.wrapping_sub(at) as i64;
            match mark {
                Mark::End(id) => {
                    if self.progress[id.0 as usize] == Progress::Defined {
                        self.about(".size", id);
                        self.out.text(", .");
                        text::addend(inside, &mut self.out);
                        self.out.push(b'-');
                        names.symbol(id).print(&mut self.out);
                        self.out.push(b'\n');
                    }
                    continue;
                }
                Mark::Symbol(id) if self.progress[id.0 as usize] == Progress::Implied => continue,
                Mark::Symbol(id) => {
                    self.declare(id);
                    self.progress[id.0 as usize] = Progress::Defined;
                }
                _ => {}
            }
            if inside != 0 {
                text::directive(".set", &mut self.out);
            }
            match mark {
                Mark::Symbol(id) | Mark::End(id) => names.symbol(id).print(&mut self.out),
                Mark::Hidden => self.hidden_name(place),
                Mark::Label => names.label("", place, &mut self.out),
                Mark::Pc => names.label("pc", place, &mut self.out),
            }
            if inside != 0 {
                self.out.text(", .");
                text::addend(inside, &mut self.out);
                self.out.push(b'\n');
            } else {
                self.out.text(if mark == Mark::Pc { ":" } else { ":\n" });
            }
        }
    }
}

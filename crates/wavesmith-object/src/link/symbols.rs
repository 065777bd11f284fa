//! The symbols of all inputs in one list, with each global name resolved to one definition.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt};
use wavesmith_text::name;

use super::parts::{Liveness, MAX_SIZE, Parts};
use super::select::Selection;
use super::{Errors, Input, Options, Symbolic};
use crate::elf::*;
use crate::error::shown;
use crate::{Binding, Definition, Error, Referent, Visibility};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Undefined,
    /// It was in this part, which the link dropped.
    Dropped {
        part: u32,
    },
    Part {
        part: u32,
        offset: u64,
    },
    Absolute(u64),
    /// Exists only during symbol resolution, after which each common symbol gets a part.
    Common {
        align: u64,
    },
    /// An edge of an output section, by its index in `Symbols::boundaries`.
    Boundary(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    pub name: &'a [u8],
    pub place: Place,
    pub size: u64,
    /// Where it is defined, or else first named; `u32::MAX` for the linker itself.
    pub file: u32,
    pub binding: Binding,
    pub kind: u8,
    pub visibility: Visibility,
    /// Whether the loader, not the link, settles its address.
    pub preemptible: bool,
    /// Whether live code or data refers to it; known only after garbage collection.
    pub used: bool,
    /// Whether it is a variable in LDS, which has no place in a code object.
    pub in_lds: bool,
}

/// The start or end of the output section of this name; the file's header if there is none.
pub(super) struct Boundary<'a> {
    pub output: &'a [u8],
    pub end: bool,
}

pub(super) struct Symbols<'a> {
    /// Globals in order of first mention, then each file's locals and sections.
    pub all: Vec<Symbol<'a>>,
    pub global_count: usize,
    pub boundaries: Vec<Boundary<'a>>,
    by_name: HashMap<&'a [u8], u32>,
    /// Indices in `all`. Each file has a null entry, then one for each symbol and each section.
    indices: Vec<u32>,
    /// Where each file's symbols and sections start in `indices`.
    starts: Vec<(usize, usize)>,
}

impl<'a> Symbol<'a> {
    fn nameless(place: Place, file: u32) -> Symbol<'a> {
        Symbol {
            name: b"",
            place,
            size: 0,
            file,
            binding: Binding::Local,
            kind: STT_SECTION,
            visibility: Visibility::Default,
            preemptible: false,
            used: false,
            in_lds: false,
        }
    }

    fn from_input(symbol: &'a crate::Symbol<'a>, file: u32, parts: &Parts) -> Symbol<'a> {
        let place = match symbol.definition {
            Definition::Undefined => Place::Undefined,
            Definition::InSection { section, offset } => {
                in_part(parts, parts.index(file, section), offset)
            }
            Definition::Absolute(value) => Place::Absolute(value),
            // As in lld, symbol tables list it as absolute, with its alignment as its value.
            Definition::Lds { align } => Place::Absolute(align),
            Definition::Common { align } => Place::Common {
                align: align.max(1),
            },
        };
        Symbol {
            name: &symbol.name,
            size: symbol.size,
            binding: symbol.binding,
            kind: symbol.kind,
            visibility: symbol.visibility,
            in_lds: matches!(symbol.definition, Definition::Lds { .. }),
            ..Symbol::nameless(place, file)
        }
    }

    pub fn is_defined(&self) -> bool {
        !matches!(self.place, Place::Undefined | Place::Dropped { .. })
    }

    /// Whether its value stays the same wherever the code object is loaded.
    pub fn is_absolute(&self) -> bool {
        matches!(self.place, Place::Absolute(_)) || !self.is_defined()
    }

    /// Whether it is visible outside the code object.
    pub fn is_exported(&self) -> bool {
        self.binding != Binding::Local
            && matches!(self.visibility, Visibility::Default | Visibility::Protected)
    }

    /// Takes in another file's symbol of the same name. False if both are strong definitions.
    fn absorb(&mut self, other: Symbol<'a>) -> bool {
        // The name only held its place in the order of the symbols.
        if self.binding == Binding::Local {
            *self = other;
            return true;
        }
        let visibilities = [self.visibility, other.visibility].into_iter();
        let strictest = visibilities
            .filter(|&it| it != Visibility::Default)
            .min_by_key(|&it| it as u8);
        let visibility = strictest.unwrap_or(Visibility::Default);
        self.visibility = visibility;
        let strength = |symbol: &Symbol| match (symbol.place, symbol.binding) {
            (Place::Undefined, _) => 0,
            (Place::Dropped { .. }, _) => 1,
            (Place::Common { .. }, _) => 3,
            (_, Binding::Weak) => 2,
            _ => 4,
        };
        match (self.place, other.place) {
            (Place::Common { align }, Place::Common { align: other_align }) => {
                self.place = Place::Common {
                    align: align.max(other_align),
                };
                if other.size > self.size {
                    (self.size, self.file) = (other.size, other.file);
                }
            }
            (Place::Undefined, Place::Undefined) if other.binding != Binding::Weak => {
                self.binding = other.binding
            }
            (Place::Absolute(one), Place::Absolute(two))
                if one == two && one != 0 && strength(self) == 4 => {}
            _ if strength(self) == 4 && strength(&other) == 4 => return false,
            _ if strength(&other) > strength(self) => {
                *self = Symbol {
                    visibility,
                    ..other
                }
            }
            _ => {}
        }
        true
    }
}

fn in_part(parts: &Parts, part: u32, offset: u64) -> Place {
    match parts[part].liveness {
        Liveness::Replaced { .. } => Place::Dropped { part },
        _ => Place::Part { part, offset },
    }
}

impl<'a> Symbols<'a> {
    pub fn resolve(
        selection: &Selection<'a>,
        options: &Options,
        parts: &mut Parts,
        errors: &mut Errors,
    ) -> Symbols<'a> {
        let inputs = &*selection.inputs;
        let named = inputs.iter().flat_map(|input| &input.object.symbols);
        let total = named.clone().count() + parts.all.len() + inputs.len() + 1;
        let mut symbols = Symbols {
            all: Vec::with_capacity(total),
            global_count: 0,
            boundaries: Vec::new(),
            by_name: HashMap::with_capacity(
                named.filter(|it| it.binding != Binding::Local).count() + 1,
            ),
            indices: Vec::with_capacity(total),
            starts: Vec::with_capacity(inputs.len()),
        };
        for &name in &selection.names {
            symbols.add_global(Symbol {
                name,
                ..Symbol::nameless(Place::Undefined, u32::MAX)
            });
        }
        for (input, file) in inputs.iter().zip(0..) {
            let object = input.object;
            let start = symbols.indices.len() + 1;
            symbols.starts.push((start, start + object.symbols.len()));
            symbols
                .indices
                .resize(start + object.symbols.len() + object.sections.len(), 0);
            for (symbol, slot) in object.symbols.iter().zip(start..) {
                if symbol.binding != Binding::Local {
                    let symbol = Symbol::from_input(symbol, file, parts);
                    let (index, agrees) = symbols.add_global(symbol);
                    symbols.indices[slot] = index;
                    if !agrees {
                        errors.add(|| {
                            duplicate(inputs, parts, &symbols.all[index as usize], &symbol)
                        });
                    }
                }
            }
        }
        let dynamic = Symbol {
            name: b"_DYNAMIC",
            binding: Binding::Weak,
            kind: STT_NOTYPE,
            visibility: Visibility::Hidden,
            ..Symbol::nameless(symbols.add_mark(b".dynamic", false), u32::MAX)
        };
        symbols.add_global(dynamic);
        symbols.global_count = symbols.all.len();
        for symbol in &mut symbols.all {
            let bound = symbol.is_defined()
                && match options.symbolic {
                    Symbolic::None => false,
                    Symbolic::Functions => symbol.kind == STT_FUNC,
                    Symbolic::All => true,
                };
            symbol.preemptible = symbol.visibility == Visibility::Default && !bound;
        }
        symbols.add_locals(inputs, parts);
        parts.add_comment();
        symbols.allocate_commons(inputs, parts, errors);
        symbols
    }

    fn add_global(&mut self, symbol: Symbol<'a>) -> (u32, bool) {
        match self.by_name.entry(symbol.name) {
            Entry::Occupied(known) => {
                (*known.get(), self.all[*known.get() as usize].absorb(symbol))
            }
            Entry::Vacant(slot) => {
                self.all.push(symbol);
                (*slot.insert(self.all.len() as u32 - 1), true)
            }
        }
    }

    fn add_locals(&mut self, inputs: &[Input<'a>], parts: &Parts) {
        for (input, file) in inputs.iter().zip(0..) {
            let (start, sections_start) = self.starts[file as usize];
            let mut add = |slot: usize, symbol| {
                self.indices[slot] = self.all.len() as u32;
                self.all.push(symbol);
            };
            add(start - 1, Symbol::nameless(Place::Absolute(0), file));
            for (part, slot) in parts.of_file(file as usize).zip(sections_start..) {
                add(slot, Symbol::nameless(in_part(parts, part as u32, 0), file));
            }
            for (symbol, slot) in input.object.symbols.iter().zip(start..) {
                if symbol.binding == Binding::Local {
                    add(slot, Symbol::from_input(symbol, file, parts));
                }
            }
        }
    }

    fn allocate_commons(&mut self, inputs: &[Input], parts: &mut Parts, errors: &mut Errors) {
        for (input, &(start, _)) in inputs.iter().zip(&self.starts) {
            let is_common =
                |symbol: &crate::Symbol| matches!(symbol.definition, Definition::Common { .. });
            if !input.object.symbols.iter().any(is_common) {
                continue;
            }
            for &index in &self.indices[start..][..input.object.symbols.len()] {
                let symbol = &mut self.all[index as usize];
                if let Place::Common { align } = symbol.place {
                    if symbol.size.max(align) > MAX_SIZE {
                        let (file, name) = (inputs[symbol.file as usize].name, shown(symbol.name));
                        errors.add(|| Error::new(name::OUTPUT_SIZE_LIMIT, format!("{file}: the size or alignment of `{name}` is over {MAX_SIZE:#x}")));
                    }
                    symbol.place = Place::Part {
                        part: parts.add_common(symbol.file, symbol.size, align),
                        offset: 0,
                    };
                }
            }
        }
    }

    pub fn add_mark(&mut self, output: &'a [u8], end: bool) -> Place {
        self.boundaries.push(Boundary { output, end });
        Place::Boundary(self.boundaries.len() as u32 - 1)
    }

    /// Undefines the symbols whose bytes are not in the output.
    pub fn drop_dead(&mut self, parts: &Parts) {
        for symbol in &mut self.all {
            if let Place::Part { part, offset } = symbol.place {
                let owner = &parts[part];
                let dead_piece = symbol.kind != STT_SECTION
                    && owner
                        .piece_at(offset)
                        .is_some_and(|it| !owner.pieces[it].live);
                if !owner.is_live() || dead_piece {
                    symbol.place = Place::Dropped { part };
                }
            }
        }
    }

    #[inline]
    pub fn index(&self, file: u32, referent: Referent) -> u32 {
        let (symbols, sections) = self.starts[file as usize];
        self.indices[match referent {
            Referent::Symbol(id) => symbols + id.0 as usize,
            Referent::Section(id) => sections + id.0 as usize,
            Referent::Nothing => symbols - 1,
        }]
    }

    pub fn global(&self, name: &[u8]) -> Option<u32> {
        self.by_name.get(name).copied()
    }

    pub fn defined(&self, name: &[u8]) -> Option<u32> {
        self.global(name).filter(|&index| self[index].is_defined())
    }
}

impl<'a> std::ops::Index<u32> for Symbols<'a> {
    type Output = Symbol<'a>;

    fn index(&self, index: u32) -> &Symbol<'a> {
        &self.all[index as usize]
    }
}

fn duplicate(inputs: &[Input], parts: &Parts, first: &Symbol, second: &Symbol) -> Error {
    let site = |symbol: &Symbol| {
        let file = inputs[symbol.file as usize].name;
        match symbol.place {
            Place::Part { part, offset } => {
                format!("{file} ({}+{offset:#x})", shown(&parts[part].section.name))
            }
            _ => file.to_string(),
        }
    };
    let message = format!(
        "`{}` is defined in both {} and {}",
        shown(first.name),
        site(first),
        site(second)
    );
    Error::new(name::DUPLICATE_SYMBOL, message)
        .with_help("rename one, remove its `.globl`, or mark one `.weak`")
}

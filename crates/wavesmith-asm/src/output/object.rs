//! Making the object out of sections and symbols that are laid out.

use foldhash::HashMap;
use wavesmith_isa::Target;
use wavesmith_object::{
    self as model, Binding, Definition, Group, GroupId, Object, Referent, RelocationKind,
    SectionId, elf,
};
use wavesmith_text::Value;

use super::backend::Backend;
use super::pending::Relocation;
use crate::files::Location;
use crate::number::leb128;
use crate::symbols::{Node, State, Sum, SymbolId, Unresolved, stronger_kind};

/// The object, and the number in it of each symbol that it has so far.
struct Builder {
    object: Object<'static>,
    numbers: Vec<Option<model::SymbolId>>,
}

impl Backend<'_, '_> {
    pub fn build_object(&mut self, target: Target) -> Object<'static> {
        let mut relocations = self.apply_fixups();
        let mut builder = Builder {
            object: Object::new(target, self.output.abi, self.output.code_object_version),
            numbers: vec![None; self.symbols.len()],
        };
        for name in std::mem::take(&mut self.output.file_symbols) {
            let mut symbol = model::Symbol::new(name, Binding::Local, Definition::Absolute(0));
            symbol.kind = elf::STT_FILE;
            builder.object.add_symbol(symbol);
        }
        self.mark_weak_references();
        // A section's own symbol stands where the section was first opened.
        let mut symbols_before = HashMap::default();
        for id in self.symbols.ids() {
            if self.symbols[id].kind == elf::STT_SECTION {
                symbols_before.insert(id, builder.object.symbols.len() as u32);
            }
            if self.belongs_in_object(id) {
                self.export(id, &mut builder);
            }
        }
        let mut groups = HashMap::default();
        for id in (0..self.output.sections.all.len() as u32).map(SectionId) {
            let mut section = self.export_section(id, &mut groups, &mut builder);
            let before = symbols_before.get(&self.output.sections[id].symbol);
            section.symbols_before = before.copied().unwrap_or(0);
            builder.object.add_section(section);
        }
        if !self.output.call_graph.is_empty() {
            let id = SectionId(builder.object.sections.len() as u32);
            let section = self.call_graph_section(id, &mut relocations);
            builder.object.add_section(section);
        }
        for relocation in relocations {
            let symbol = relocation.symbol;
            let referent = symbol.map_or(Referent::Nothing, |id| self.referent(id, &mut builder));
            let section = builder.object.section_mut(relocation.section);
            section.relocations.push(model::Relocation {
                offset: relocation.offset,
                kind: relocation.kind,
                referent,
                addend: relocation.addend,
            });
        }
        if self.output.address_significant.0 {
            let section = self.address_significance_table(&builder);
            builder.object.add_section(section);
        }
        builder.object
    }

    fn export_section(
        &mut self,
        id: SectionId,
        groups: &mut HashMap<SymbolId, GroupId>,
        builder: &mut Builder,
    ) -> model::Section<'static> {
        let data = self.take_contents(id);
        let from = &self.output.sections[id];
        let mut section = model::Section::new(from.key.name.clone(), from.kind, from.flags);
        (section.align, section.entry_size) = (from.align, from.entry_size);
        section.data = data.into();
        if from.kind == elf::SHT_NOBITS {
            section.reserved = from.size;
        }
        if let Some(State::Label(place)) = from.key.link.map(|link| self.symbols[link].state) {
            section.link = Some(self.output.sections.section_of(place));
        }
        let comdat = from.comdat;
        section.group = from.key.group.map(|symbol| {
            *groups.entry(symbol).or_insert_with(|| {
                let group = GroupId(builder.object.groups.len() as u32);
                // A signature that nothing else names is local to its group.
                let unused = self.symbols[symbol].state == State::Undefined
                    && builder.numbers[symbol.0 as usize].is_none();
                let signature = self.referent(symbol, builder);
                if let (true, Referent::Symbol(number)) = (unused, signature) {
                    let symbol = &mut builder.object.symbols[number.0 as usize];
                    symbol.binding = Binding::Local;
                }
                builder.object.add_group(Group { signature, comdat });
                group
            })
        });
        section
    }

    /// The section that will be `id`: a count for each call, whose ends are two relocations.
    fn call_graph_section(
        &mut self,
        id: SectionId,
        relocations: &mut Vec<Relocation>,
    ) -> model::Section<'static> {
        let mut counts = Vec::new();
        for call in std::mem::take(&mut self.output.call_graph) {
            for (mut symbol, location) in call.ends {
                match (self.symbols[symbol].temporary, self.symbols[symbol].state) {
                    (true, State::Label(place)) => {
                        symbol = self.output.sections[self.output.sections.section_of(place)].symbol
                    }
                    (true, _) => self
                        .reports
                        .report_at(location, self.undefined_label(symbol)),
                    (false, _) => {}
                }
                relocations.push(Relocation {
                    section: id,
                    offset: counts.len() as u64,
                    kind: RelocationKind::None,
                    symbol: Some(symbol),
                    addend: 0,
                });
            }
            counts.extend(call.count.to_le_bytes());
        }
        let (name, kind) = (
            b".llvm.call-graph-profile",
            elf::SHT_LLVM_CALL_GRAPH_PROFILE,
        );
        let mut section = model::Section::new(name.as_slice(), kind, elf::SHF_EXCLUDE);
        (section.data, section.entry_size) = (counts.into(), 8);
        section
    }

    fn address_significance_table(&self, builder: &Builder) -> model::Section<'static> {
        let mut data = Vec::new();
        let symbols = self.output.address_significant.1.iter();
        for number in symbols.filter_map(|id| builder.numbers[id.0 as usize]) {
            leb128(number.0.into(), false, 0, &mut data);
        }
        let name = b".llvm_addrsig".as_slice();
        let mut section = model::Section::new(name, elf::SHT_LLVM_ADDRSIG, elf::SHF_EXCLUDE);
        section.data = data.into();
        section
    }

    /// An undefined symbol that is used only through `.weakref` is weak.
    fn mark_weak_references(&mut self) {
        for id in self.symbols.ids() {
            if let alias @ crate::symbols::Symbol {
                weak_reference: true,
                state: State::Variable(value),
                ..
            } = &self.symbols[id]
                && let Node::Symbol(target, _) = self.symbols.exprs.node(*value)
            {
                let used = alias.referenced;
                let target = &mut self.symbols[target];
                if used && target.state == State::Undefined && !target.referenced {
                    target.binding.get_or_insert(Binding::Weak);
                    target.declared = true;
                }
            }
        }
    }

    fn belongs_in_object(&mut self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        let listed = !symbol.temporary && symbol.kind != elf::STT_SECTION && !symbol.weak_reference;
        match symbol.state {
            State::Undefined => listed && (symbol.declared || symbol.referenced),
            State::Variable(_) => listed && self.variable_definition(id).is_some(),
            _ => listed,
        }
    }

    /// Nothing for a variable that stands for a symbol of another file.
    fn variable_definition(&mut self, id: SymbolId) -> Option<(Definition, Option<SymbolId>)> {
        let (State::Variable(value), location) =
            (self.symbols[id].state, self.symbols[id].location)
        else {
            return None;
        };
        let outcome = self.evaluate(value);
        let why = match outcome {
            Ok(sum @ Sum { subtract: None, .. }) => {
                let offset = sum.constant as u64;
                return match sum.add.map(|base| self.symbols[base].state) {
                    None => Some((Definition::Absolute(offset), None)),
                    Some(State::Label(place)) => {
                        let section = self.output.sections.section_of(place);
                        let offset = offset.wrapping_add(self.offset_of(place));
                        Some((Definition::InSection { section, offset }, sum.add))
                    }
                    Some(State::Common { .. } | State::Lds { .. }) => {
                        let message = "a common or LDS symbol cannot have an alias";
                        self.reports.error_at(location, "not-constant", message);
                        None
                    }
                    Some(_) => None,
                };
            }
            Ok(sum) => Unresolved::Symbol(sum.subtract?),
            Err(why) => why,
        };
        self.report_unresolved(why, location);
        None
    }

    fn referent(&mut self, id: SymbolId, builder: &mut Builder) -> Referent {
        match self.symbols[id].state {
            State::Label(place) if self.symbols[id].kind == elf::STT_SECTION => {
                Referent::Section(self.output.sections.section_of(place))
            }
            _ => Referent::Symbol(self.export(id, builder)),
        }
    }

    fn export(&mut self, id: SymbolId, builder: &mut Builder) -> model::SymbolId {
        if let Some(number) = builder.numbers[id.0 as usize] {
            return number;
        }
        let symbol = self.symbols[id].clone();
        let (mut kind, mut size) = (symbol.kind, symbol.size);
        let sized = |size: u64| Some((Value::Constant(size as i64), symbol.location));
        let definition = match symbol.state {
            State::Undefined => Definition::Undefined,
            State::Constant(value) => Definition::Absolute(value as u64),
            State::Label(place) => Definition::InSection {
                section: self.output.sections.section_of(place),
                offset: self.offset_of(place),
            },
            State::Common { size: bytes, align } => {
                size = sized(bytes);
                Definition::Common { align }
            }
            State::Lds { size: bytes, align } => {
                size = sized(bytes);
                Definition::Lds { align }
            }
            State::Variable(_) => {
                let found = self.variable_definition(id);
                if let Some((_, Some(base))) = found {
                    kind = stronger_kind(kind, self.symbols[base].kind);
                    size = size.or_else(|| self.inherited_size(id, base));
                }
                found.map_or(Definition::Undefined, |(definition, _)| definition)
            }
        };
        if let Definition::InSection { section, .. } = definition
            && self.output.sections[section].flags & elf::SHF_TLS != 0
        {
            kind = elf::STT_TLS;
        }
        let binding = symbol.binding.unwrap_or(match definition {
            Definition::InSection { .. } | Definition::Absolute(_) => Binding::Local,
            _ => Binding::Global,
        });
        let size = size.and_then(|(size, location)| self.final_number(size, location));
        let number = builder.object.add_symbol(model::Symbol {
            name: self.symbols.name(id).to_vec().into(),
            definition,
            size: size.unwrap_or(0) as u64,
            binding,
            kind,
            visibility: symbol.visibility,
        });
        builder.numbers[id.0 as usize] = Some(number);
        number
    }

    /// The size of the first symbol that has one, along a chain of plain aliases; else of `base`.
    fn inherited_size(&self, mut id: SymbolId, base: SymbolId) -> Option<(Value, Location)> {
        for _ in 0..self.reports.options.limits.expression_depth {
            let State::Variable(value) = self.symbols[id].state else {
                break;
            };
            let Node::Symbol(next, _) = self.symbols.exprs.node(value) else {
                break;
            };
            if self.symbols[next].size.is_some() {
                return self.symbols[next].size;
            }
            id = next;
        }
        self.symbols[base].size
    }
}

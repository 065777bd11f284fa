//! Directives about symbols and relocations.

use wavesmith_object::{Binding, RelocationKind, Visibility, elf};
use wavesmith_text::{Cursor, Fault, Span, Value};

use super::list;
use crate::fixups::{Fixup, FixupKind};
use crate::sections::{GapKind, Pattern};
use crate::source::Location;
use crate::symbols::{State, SymbolId};
use crate::{Assembler, lex};

#[derive(Clone, Copy)]
pub enum Attribute {
    None,
    Binding(Binding),
    Visibility(Visibility),
}

/// A `.symver`, which takes effect at the end.
pub struct Version {
    symbol: SymbolId,
    name: Vec<u8>,
    keep_original: bool,
    location: Location,
}

const STT_GNU_IFUNC: u8 = 10;

const TYPES: &[(&str, &str, u8)] = &[
    ("function", "STT_FUNC", elf::STT_FUNC),
    ("object", "STT_OBJECT", elf::STT_OBJECT),
    ("notype", "STT_NOTYPE", elf::STT_NOTYPE),
    ("tls_object", "STT_TLS", elf::STT_TLS),
    ("common", "STT_COMMON", elf::STT_OBJECT),
    ("gnu_indirect_function", "STT_GNU_IFUNC", STT_GNU_IFUNC),
    ("gnu_unique_object", "gnu_unique_object", elf::STT_OBJECT),
];

const GENERIC_RELOCATIONS: &[(&str, RelocationKind)] = &[
    ("BFD_RELOC_NONE", RelocationKind::None),
    ("BFD_RELOC_32", RelocationKind::Abs32),
    ("BFD_RELOC_64", RelocationKind::Abs64),
];

/// Of two symbol types, the one that says more.
pub fn stronger_kind(first: u8, second: u8) -> u8 {
    let order = [
        elf::STT_NOTYPE,
        elf::STT_OBJECT,
        elf::STT_FUNC,
        STT_GNU_IFUNC,
        elf::STT_TLS,
    ];
    let rank = |kind| {
        order
            .iter()
            .position(|&known| known == kind)
            .unwrap_or(order.len())
    };
    if rank(second) > rank(first) {
        second
    } else {
        first
    }
}

impl Assembler<'_> {
    pub(super) fn symbol(&mut self, cursor: &mut Cursor) -> Result<(SymbolId, Span), Fault> {
        let start = cursor.pos;
        let name = lex::symbol_name(cursor)?;
        Ok((self.symbols.intern(name), cursor.span_from(start)))
    }

    pub(super) fn set(&mut self, cursor: &mut Cursor, redefinable: bool) -> Result<(), Fault> {
        let start = cursor.pos;
        let name = lex::symbol_name(cursor)?;
        if name == b"." {
            let fault = Fault::error(
                "syntax",
                cursor.span_from(start),
                "`.` is not a symbol's name",
            );
            return Err(fault.with_help("move on with `.org` or `. =`"));
        }
        cursor.expect(b',')?;
        self.assignment(
            name,
            Span::new(start, start + name.len()),
            redefinable,
            cursor,
        )
    }

    pub(super) fn attributes(
        &mut self,
        cursor: &mut Cursor,
        attribute: Attribute,
    ) -> Result<(), Fault> {
        list(cursor, |cursor| {
            let (id, span) = self.symbol(cursor)?;
            self.symbols[id].declared = true;
            match attribute {
                Attribute::None => {}
                Attribute::Visibility(visibility) => self.symbols[id].visibility = visibility,
                Attribute::Binding(binding) => self.bind(id, binding, span)?,
            }
            self.check_entries(span)
        })
    }

    fn bind(&mut self, id: SymbolId, binding: Binding, span: Span) -> Result<(), Fault> {
        if binding == Binding::Global && self.symbols[id].temporary {
            let message = "a name that starts with `.L` stays in its file, and cannot be global";
            return Err(Fault::error("binding-change", span, message));
        }
        if let Some(old) = self.symbols[id]
            .binding
            .replace(binding)
            .filter(|&old| old != binding)
        {
            let name = self.symbols.shown(id);
            let change = format!("from {old:?} to {binding:?}").to_lowercase();
            if binding != Binding::Weak {
                let message = format!("`{name}` cannot change {change}");
                return Err(Fault::error("binding-change", span, message));
            }
            self.warn("binding-change", span, format!("`{name}` changes {change}"));
        }
        Ok(())
    }

    pub(super) fn symbol_type(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (id, _) = self.symbol(cursor)?;
        cursor.eat(b',');
        let start = cursor.pos;
        let _ = cursor.eat(b'@') || cursor.eat(b'%') || cursor.eat(b'#');
        let name =
            lex::symbol_name(cursor).map_err(|_| cursor.expected("a type such as `@function`"))?;
        let known = TYPES
            .iter()
            .find(|it| [it.0, it.1].map(str::as_bytes).contains(&name));
        let &(word, _, kind) = known.ok_or_else(|| {
            let message = format!("unknown symbol type `{}`", lex::lossy(name));
            Fault::error("bad-symbol-type", cursor.span_from(start), message)
                .with_help("a kernel is a `@function`, and data is an `@object`")
                .suggesting(name, TYPES.iter().map(|it| it.0))
        })?;
        let symbol = &mut self.symbols[id];
        (symbol.kind, symbol.declared) = (stronger_kind(symbol.kind, kind), true);
        if word == "gnu_unique_object" {
            symbol.binding = Some(Binding::Unique);
        }
        Ok(())
    }

    pub(super) fn symbol_size(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (id, _) = self.symbol(cursor)?;
        cursor.expect(b',')?;
        let (size, span) = self.value(cursor)?;
        self.symbols[id].size = Some((size, self.locate(span)));
        Ok(())
    }

    /// `.comm`, or with `local`, `.lcomm`.
    pub(super) fn common(&mut self, cursor: &mut Cursor, local: bool) -> Result<(), Fault> {
        let (id, span) = self.symbol(cursor)?;
        cursor.expect(b',')?;
        let size = self.bounded(cursor, "the size", 0, i64::MAX)?;
        let log2 = match !local && cursor.eat(b',') {
            true => self.bounded(cursor, "the power of two", 0, 31)? as u8,
            false => 0,
        };
        let location = self.locate(span);
        let symbol = &mut self.symbols[id];
        symbol.kind = elf::STT_OBJECT;
        if local {
            symbol.binding = Some(Binding::Local);
        }
        if *symbol.binding.get_or_insert(Binding::Global) != Binding::Local {
            let (size, align) = (size as u64, 1 << log2);
            if symbol.state != (State::Common { size, align }) {
                self.define(id, State::Common { size, align }, false, span);
            }
            return Ok(());
        }
        let (count, pattern) = (Value::Constant(size), Pattern::byte(0));
        symbol.size = Some((count, location));
        let bss = self.section(b".bss", elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE);
        self.sections.push();
        self.sections.switch(bss, 0);
        self.emit_alignment(log2, Some(pattern), 0, location);
        self.define(id, State::Label(self.sections.here()), false, span);
        self.sections.add_gap(
            GapKind::Fill { count, pattern },
            Some(size as u64),
            location,
        );
        self.sections.pop();
        Ok(())
    }

    pub(super) fn weak_reference(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (alias, span) = self.symbol(cursor)?;
        cursor.expect(b',')?;
        let (target, _) = self.symbol(cursor)?;
        let referenced = self.symbols[target].referenced;
        let value = self.reference(target, None);
        self.symbols[target].referenced = referenced;
        self.assign(alias, value, false, span);
        self.symbols[alias].weak_reference = true;
        Ok(())
    }

    pub(super) fn symbol_version(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (symbol, span) = self.symbol(cursor)?;
        cursor.expect(b',')?;
        let before = *cursor;
        let name = lex::symbol_name(cursor)?;
        if !name.contains(&b'@') {
            return Err(before.expected("a name with `@` and a version"));
        }
        let removed = cursor.eat(b',');
        if removed && !cursor.eat_name("remove") {
            return Err(cursor.expected("`remove`"));
        }
        let location = self.locate(span);
        self.symbols.versions.push(Version {
            symbol,
            name: name.into(),
            keep_original: !removed && memchr::memmem::find(name, b"@@@").is_none(),
            location,
        });
        Ok(())
    }

    /// A versioned name replaces the symbol's own, or stands beside it.
    pub fn apply_symbol_versions(&mut self) {
        for Version {
            symbol,
            mut name,
            keep_original,
            location,
        } in std::mem::take(&mut self.symbols.versions)
        {
            let defined = self.symbols[symbol].state != State::Undefined;
            if let Some(at) = memchr::memmem::find(&name, b"@@@") {
                name.drain(at..at + if defined { 1 } else { 2 });
            } else if !defined && memchr::memmem::find(&name, b"@@").is_some() {
                self.error_at(
                    location,
                    "undefined-symbol",
                    "a default version needs a defined symbol",
                );
            }
            if !defined || !keep_original {
                self.symbols.rename(symbol, &name);
                self.symbols[symbol].declared = true;
            } else if let Value::Deferred(value) = self.reference(symbol, None) {
                let (alias, original) = (self.symbols.intern(&name), self.symbols[symbol].clone());
                let alias = &mut self.symbols[alias];
                (alias.state, alias.location) = (State::Variable(value), location);
                (alias.binding, alias.visibility) = (original.binding, original.visibility);
            }
        }
    }

    pub(super) fn address_significant_symbol(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (id, _) = self.symbol(cursor)?;
        self.address_significant.1.push(id);
        Ok(())
    }

    pub(super) fn reloc(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (offset, span) = self.value(cursor)?;
        cursor.expect(b',')?;
        let name_span = cursor.token_span();
        let name = cursor
            .name()
            .ok_or_else(|| cursor.expected("a relocation's name"))?;
        let own = RelocationKind::ALL.iter().map(|&kind| (kind.name(), kind));
        let known = own.chain(GENERIC_RELOCATIONS.iter().copied());
        let (_, kind) = known
            .clone()
            .find(|it| it.0.as_bytes() == name)
            .ok_or_else(|| {
                let message = format!("unknown relocation `{}`", lex::lossy(name));
                Fault::error("bad-relocation", name_span, message)
                    .suggesting(name, known.map(|it| it.0))
            })?;
        let value = match cursor.eat(b',') {
            true => self.expression(cursor)?,
            false => Value::Constant(0),
        };
        let fixup = Fixup {
            place: self.sections.here(),
            kind: FixupKind::Explicit {
                kind,
                offset: self.exprs.id(offset),
            },
            expression: self.exprs.id(value),
            location: self.locate(span),
        };
        self.fixups.push(fixup);
        Ok(())
    }
}

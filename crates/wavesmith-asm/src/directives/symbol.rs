//! Directives about symbols and relocations.

use wavesmith_object::{Binding, RelocationKind, Visibility, elf};
use wavesmith_text::{Cursor, Expressions, Fault, Span, Value};

use crate::assembler::Assembler;
use crate::lex::{self, list};
use crate::output::pending::{Call, Fixup, FixupKind};
use crate::output::sections::{GapKind, Pattern};
use crate::symbols::{Node, STT_GNU_IFUNC, State, SymbolId, Version, stronger_kind};

#[derive(Clone, Copy)]
pub enum Attribute {
    None,
    Binding(Binding),
    Visibility(Visibility),
}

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
            let message = "`.` is not a symbol's name";
            let fault = Fault::error("syntax", cursor.span_from(start), message);
            return Err(fault.with_help("move on with `.org` or `. =`"));
        }
        cursor.expect(b',')?;
        let span = Span::new(start, start + name.len());
        self.assignment(name, span, redefinable, cursor)
    }

    /// Reads the value that `name` is given.
    #[inline]
    pub fn assignment(
        &mut self,
        name: &[u8],
        span: Span,
        redefinable: bool,
        cursor: &mut Cursor,
    ) -> Result<(), Fault> {
        let value = self.expression(cursor)?;
        lex::end_of_statement(cursor)?;
        if name == b"." {
            return self.org(value, 0, span);
        }
        if let Value::Deferred(id) = value
            && let Node::Symbol(_, Some(_)) = self.symbols.exprs.node(id)
        {
            let message = "a symbol cannot stand for another with a relocation suffix";
            return Err(Fault::error("bad-relocation", span, message)
                .with_help("put the suffix where the symbol is used"));
        }
        let symbol = self.symbols.intern(name);
        self.symbols
            .assign(symbol, value, redefinable, span, &mut self.input);
        Ok(())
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
        self.output.sections.push();
        self.output.sections.switch(bss, 0);
        self.output.emit_alignment(log2, Some(pattern), 0, location);
        self.define_label(id, span);
        self.output.sections.add_gap(
            GapKind::Fill { count, pattern },
            Some(size as u64),
            location,
        );
        self.output.sections.pop();
        Ok(())
    }

    pub(super) fn weak_reference(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (alias, span) = self.symbol(cursor)?;
        cursor.expect(b',')?;
        let (target, _) = self.symbol(cursor)?;
        let referenced = self.symbols[target].referenced;
        let value = self.symbols.reference(target, None);
        self.symbols[target].referenced = referenced;
        self.symbols
            .assign(alias, value, false, span, &mut self.input);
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
                self.input.reports.error_at(
                    location,
                    "undefined-symbol",
                    "a default version needs a defined symbol",
                );
            }
            if !defined || !keep_original {
                self.symbols.rename(symbol, &name);
                self.symbols[symbol].declared = true;
            } else if let Value::Deferred(value) = self.symbols.reference(symbol, None) {
                let (alias, original) = (self.symbols.intern(&name), self.symbols[symbol].clone());
                let alias = &mut self.symbols[alias];
                (alias.state, alias.location) = (State::Variable(value), location);
                (alias.binding, alias.visibility) = (original.binding, original.visibility);
            }
        }
    }

    pub(super) fn address_significant_symbol(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let (id, _) = self.symbol(cursor)?;
        self.output.address_significant.1.push(id);
        Ok(())
    }

    pub(super) fn call_graph_edge(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let mut end = || {
            let (id, span) = self.symbol(cursor)?;
            cursor.expect(b',')?;
            Ok::<_, Fault>((id, self.locate(span)))
        };
        let ends = [end()?, end()?];
        let count = self.constant_in(cursor, "the number of calls", 0, i64::MAX)? as u64;
        self.output.call_graph.push(Call { ends, count });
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
            place: self.output.sections.here(),
            kind: FixupKind::Explicit {
                kind,
                offset: self.symbols.exprs.id(offset),
            },
            expression: self.symbols.exprs.id(value),
            location: self.locate(span),
        };
        self.output.fixups.push(fixup);
        Ok(())
    }
}

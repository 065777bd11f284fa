//! Choosing the section to write to.

use wavesmith_object::elf::{
    SHF_ALLOC as A, SHF_EXCLUDE, SHF_EXECINSTR as X, SHF_GNU_RETAIN, SHF_GROUP, SHF_LINK_ORDER,
    SHF_MERGE as M, SHF_STRINGS as S, SHF_TLS as T, SHF_WRITE as W, SHT_FINI_ARRAY, SHT_INIT_ARRAY,
    SHT_NOBITS, SHT_NOTE, SHT_PREINIT_ARRAY, SHT_PROGBITS,
};
use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;
use crate::lex;
use crate::output::sections::{Pattern, SectionId, SectionKey};
use crate::symbols::{State, SymbolId};

/// A section's type, flags and entry size.
type Traits = (u32, u64, u64);

/// What these names imply, alone or followed by a dot and more.
const FAMILIES: &[(&str, u32, u64)] = &[
    (".text", SHT_PROGBITS, A | X),
    (".rodata", SHT_PROGBITS, A),
    (".data", SHT_PROGBITS, A | W),
    (".bss", SHT_NOBITS, A | W),
    (".tdata", SHT_PROGBITS, A | W | T),
    (".tbss", SHT_NOBITS, A | W | T),
    (".init_array", SHT_INIT_ARRAY, A | W),
    (".fini_array", SHT_FINI_ARRAY, A | W),
    (".preinit_array", SHT_PREINIT_ARRAY, A | W),
];

const FLAG_LETTERS: &[(u8, u64)] = &[
    (b'a', A),
    (b'w', W),
    (b'x', X),
    (b'M', M),
    (b'S', S),
    (b'T', T),
    (b'G', SHF_GROUP),
    (b'o', SHF_LINK_ORDER),
    (b'e', SHF_EXCLUDE),
    (b'R', SHF_GNU_RETAIN),
    (b'?', 0),
];

const FLAG_WORDS: &[(&str, u64)] = &[("alloc", A), ("write", W), ("execinstr", X), ("tls", T)];

const TYPES: &[(&str, u32)] = &[
    ("progbits", SHT_PROGBITS),
    ("nobits", SHT_NOBITS),
    ("note", SHT_NOTE),
    ("init_array", SHT_INIT_ARRAY),
    ("fini_array", SHT_FINI_ARRAY),
    ("preinit_array", SHT_PREINIT_ARRAY),
    ("unwind", 0x7000_0001),
    ("llvm_odrtab", 0x6fff_4c00),
    ("llvm_linker_options", 0x6fff_4c01),
    ("llvm_dependent_libraries", 0x6fff_4c04),
    ("llvm_sympart", 0x6fff_4c05),
    ("llvm_call_graph_profile", 0x6fff_4c09),
    ("llvm_bb_addr_map", 0x6fff_4c0a),
    ("llvm_offloading", 0x6fff_4c0b),
    ("llvm_lto", 0x6fff_4c0c),
    ("llvm_jt_sizes", 0x6fff_4c0d),
];

/// The type and flags that a name implies.
fn implied(name: &[u8]) -> (u32, u64) {
    let in_family =
        |family: &str| matches!(name.strip_prefix(family.as_bytes()), Some([] | [b'.', ..]));
    match (name, FAMILIES.iter().find(|(family, ..)| in_family(family))) {
        (_, Some(&(_, kind, flags))) => (kind, flags),
        (b".init" | b".fini", _) => (SHT_PROGBITS, A | X),
        (b".rodata1", _) => (SHT_PROGBITS, A),
        (b".data1", _) => (SHT_PROGBITS, A | W),
        _ if name.starts_with(b".note") => (SHT_NOTE, 0),
        _ => (SHT_PROGBITS, 0),
    }
}

/// The sections whose traits are fixed before the source says anything.
fn fixed(name: &[u8]) -> Option<Traits> {
    let (kind, flags) = implied(name);
    Some(match name {
        b".text" | b".data" | b".bss" | b".rodata" | b".tdata" | b".tbss" | b".data.rel.ro" => {
            (kind, flags, 0)
        }
        b".rodata.cst4" => (kind, A | M, 4),
        b".rodata.cst8" => (kind, A | M, 8),
        b".rodata.cst16" => (kind, A | M, 16),
        b".rodata.cst32" => (kind, A | M, 32),
        b".eh_frame" | b".gcc_except_table" => (kind, A, 0),
        b".debug_str" | b".debug_line_str" => (kind, M | S, 1),
        _ => return None,
    })
}

/// What a `.section` line says.
#[derive(Default)]
struct Request {
    key: SectionKey,
    subsection: u32,
    flags: u64,
    kind: Option<u32>,
    entry_size: u64,
    comdat: bool,
}

fn bad_section(span: Span, message: impl Into<String>) -> Fault {
    Fault::error("bad-section", span, message)
}

fn section_name<'t>(cursor: &mut Cursor<'t>) -> Result<&'t [u8], Fault> {
    if cursor.peek() == b'"' {
        return lex::raw_string(cursor);
    }
    let start = cursor.pos;
    while !cursor.at_statement_end()
        && !matches!(cursor.rest(), [b' ' | b'\t' | b',', ..] | [b'/', b'*', ..])
    {
        cursor.pos += 1;
    }
    if cursor.pos == start {
        return Err(cursor.expected("a section's name"));
    }
    let name = &cursor.text[start..cursor.pos];
    cursor.skip_blanks();
    Ok(name)
}

/// The whole of `text` as an integer.
fn whole_number(text: &[u8]) -> Option<u32> {
    let mut cursor = Cursor::new(text);
    let value = crate::number::integer(&mut cursor).ok()?;
    value.try_into().ok().filter(|_| cursor.rest().is_empty())
}

/// The flags, and whether `?` asks for the current section's group.
fn flags(cursor: &mut Cursor) -> Result<(u64, bool), Fault> {
    let (start, mut flags) = (cursor.pos, 0);
    if cursor.peek() == b'#' {
        while cursor.eat(b'#') {
            let word = FLAG_WORDS.iter().find(|(word, _)| cursor.eat_name(word));
            flags |= word
                .ok_or_else(|| cursor.expected("`alloc`, `write`, `execinstr` or `tls`"))?
                .1;
            if !cursor.eat(b',') {
                break;
            }
        }
        return Ok((flags, false));
    }
    let letters = lex::raw_string(cursor)?;
    if let Some(number) = whole_number(letters) {
        return Ok((number.into(), false));
    }
    for (at, &letter) in (start + 1..).zip(letters) {
        let known = FLAG_LETTERS.iter().find(|&&(known, _)| known == letter);
        let unknown = || {
            let message = format!("unknown section flag `{}`", letter.escape_ascii());
            bad_section(Span::new(at, at + 1), message)
                .with_help("the flags are a w x M S T G o e R ?")
        };
        flags |= known.ok_or_else(unknown)?.1;
    }
    Ok((flags, letters.contains(&b'?')))
}

fn section_type(cursor: &mut Cursor) -> Result<u32, Fault> {
    let start = cursor.pos;
    if cursor.peek() != b'"' && !cursor.eat(b'@') && !cursor.eat(b'%') {
        return Err(cursor.expected("a section type such as `@progbits`"));
    }
    let name = name_or_number(cursor)?;
    let known = TYPES.iter().find(|(known, _)| known.as_bytes() == name);
    (known.map(|&(_, kind)| kind).or_else(|| whole_number(name))).ok_or_else(|| {
        let message = format!("unknown section type `{}`", lex::lossy(name));
        bad_section(cursor.span_from(start), message).suggesting(name, TYPES.iter().map(|it| it.0))
    })
}

fn name_or_number<'t>(cursor: &mut Cursor<'t>) -> Result<&'t [u8], Fault> {
    if !cursor.peek().is_ascii_digit() {
        return lex::symbol_name(cursor);
    }
    let digits = cursor.token_span().of(cursor.text);
    cursor.advance(digits.len());
    Ok(digits)
}

fn comma_before(cursor: &mut Cursor, what: &str) -> Result<(), Fault> {
    match cursor.eat(b',') {
        true => Ok(()),
        false => Err(cursor.expected(&format!("`,` and {what}"))),
    }
}

impl Assembler<'_> {
    pub(super) fn standard_section(&mut self, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        let name = at.of(cursor.text);
        let subsection = self.subsection_number(cursor)?;
        let (kind, flags) = implied(name);
        let id = self.section(name, kind, flags);
        self.enter_section(id, subsection, at)
    }

    fn enter_section(&mut self, id: SectionId, subsection: u32, at: Span) -> Result<(), Fault> {
        if self.output.sections[id].location.end == 0 {
            self.output.sections[id].location = self.locate(at);
        }
        self.output.sections.switch(id, subsection);
        self.check_entries(at)
    }

    fn subsection_number(&mut self, cursor: &mut Cursor) -> Result<u32, Fault> {
        match cursor.at_statement_end() {
            true => Ok(0),
            false => self
                .bounded(cursor, "the subsection", 0, i32::MAX.into())
                .map(|it| it as u32),
        }
    }

    pub(super) fn subsection(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let at = cursor.token_span();
        let number = self.subsection_number(cursor)?;
        self.enter_section(self.output.sections.current_id(), number, at)
    }

    pub(super) fn pop_section(&mut self, at: Span) -> Result<(), Fault> {
        let message = "this `.popsection` has no `.pushsection`";
        let fault = || Fault::error("unopened-block", at, message);
        self.output.sections.pop().then_some(()).ok_or_else(fault)
    }

    pub(super) fn previous_section(&mut self, at: Span) -> Result<(), Fault> {
        let sections = &mut self.output.sections;
        let previous = sections.previous.as_mut();
        let previous =
            previous.ok_or_else(|| bad_section(at, "no section came before this one"))?;
        std::mem::swap(previous, &mut sections.current);
        Ok(())
    }

    pub(super) fn section_directive(
        &mut self,
        cursor: &mut Cursor,
        push: bool,
    ) -> Result<(), Fault> {
        let start = cursor.pos;
        let mut request = Request::default();
        request.key.name = section_name(cursor)?.into();
        let at = cursor.span_from(start);
        let mut more = cursor.eat(b',');
        if more && push && cursor.peek() != b'"' {
            request.subsection = self.bounded(cursor, "the subsection", 0, i32::MAX.into())? as u32;
            more = cursor.eat(b',');
        }
        if more {
            self.section_options(cursor, &mut request)?;
        }
        lex::end_of_statement(cursor)?;
        let subsection = request.subsection;
        let id = self.requested_section(request, at);
        if push {
            self.output.sections.push();
        }
        self.enter_section(id, subsection, at)
    }

    fn section_options(&mut self, cursor: &mut Cursor, request: &mut Request) -> Result<(), Fault> {
        let start = cursor.pos;
        let (flags, same_group) = flags(cursor)?;
        request.flags = flags & !SHF_GROUP;
        if same_group {
            if flags & SHF_GROUP != 0 {
                return Err(bad_section(
                    cursor.span_from(start),
                    "`G` and `?` both choose a group",
                ));
            }
            let current = &self.output.sections[self.output.sections.current_id()];
            (request.key.group, request.comdat) = (current.key.group, current.comdat);
        }
        if flags & (M | SHF_GROUP | SHF_LINK_ORDER) == 0 && cursor.peek() != b',' {
            return Ok(());
        }
        comma_before(cursor, "a section type such as `@progbits`")?;
        request.kind = Some(section_type(cursor)?);
        if flags & M != 0 {
            comma_before(cursor, "the size of an entry")?;
            request.entry_size = self.bounded(cursor, "the entry size", 1, u32::MAX.into())? as u64;
        }
        if flags & SHF_LINK_ORDER != 0 {
            comma_before(cursor, "the symbol that this section follows")?;
            request.key.link = self.linked_symbol(cursor)?;
        }
        if flags & SHF_GROUP != 0 {
            comma_before(cursor, "the group's name")?;
            request.key.group = Some(self.symbols.intern(name_or_number(cursor)?));
            request.comdat = cursor.eat(b',');
            if request.comdat && !cursor.eat_name("comdat") {
                return Err(cursor.expected("`comdat`"));
            }
        }
        if cursor.eat(b',') {
            if !cursor.eat_name_and("unique", b',') {
                return Err(cursor.expected("`unique,` and a number"));
            }
            let most = i64::from(u32::MAX - 1);
            request.key.unique = Some(self.bounded(cursor, "the number", 0, most)? as u32);
        }
        Ok(())
    }

    fn linked_symbol(&mut self, cursor: &mut Cursor) -> Result<Option<SymbolId>, Fault> {
        let start = cursor.pos;
        let name = name_or_number(cursor)?;
        match self.symbols.find(name) {
            Some(id) if matches!(self.symbols[id].state, State::Label(_)) => Ok(Some(id)),
            _ if name == b"0" => Ok(None),
            _ => {
                let message = format!("`{}` is not a label before this line", lex::lossy(name));
                Err(bad_section(cursor.span_from(start), message))
            }
        }
    }

    /// Finds or makes the section, and reports what the request would change in it.
    fn requested_section(&mut self, request: Request, at: Span) -> SectionId {
        let Request {
            key,
            kind,
            entry_size,
            ..
        } = request;
        let (implied_kind, implied_flags) = implied(&key.name);
        let wanted = (
            kind.unwrap_or(implied_kind),
            implied_flags | request.flags,
            entry_size,
        );
        let id = self.output.sections.find(&key).unwrap_or_else(|| {
            let plain = (key.group, key.link, key.unique) == (None, None, None);
            let (kind, flags, entry_size) = fixed(&key.name).filter(|_| plain).unwrap_or(wanted);
            let taken = self.symbols.find(&key.name).map(|id| &self.symbols[id]);
            if taken.is_some_and(|it| {
                it.state != State::Undefined && it.kind != wavesmith_object::elf::STT_SECTION
            }) {
                let message = format!("`{}` is already a symbol", lex::lossy(&key.name));
                self.report_fault(Fault::error("redefinition", at, message));
            }
            let sections = &mut self.output.sections;
            let id = sections.add(key, kind, flags, &mut self.symbols);
            (sections[id].entry_size, sections[id].comdat) = (entry_size, request.comdat);
            id
        });
        let section = &self.output.sections[id];
        let spelt_out = request.flags != 0 || kind.is_some() || section.key.group.is_some();
        let (what, was) = if kind.is_some_and(|kind| kind != section.kind) {
            let name = TYPES.iter().find(|it| it.1 == section.kind);
            let name = name.map_or(section.kind.to_string(), |it| format!("@{}", it.0));
            ("type", name)
        } else if spelt_out && wanted.1 != section.flags {
            let letters = FLAG_LETTERS.iter().filter(|it| it.1 & section.flags != 0);
            let letters = String::from_iter(letters.map(|it| char::from(it.0)));
            ("flags", format!("\"{letters}\""))
        } else if spelt_out && wanted.2 != section.entry_size {
            ("entry size", section.entry_size.to_string())
        } else {
            return id;
        };
        let earlier = (section.location.end > 0).then_some((section.location, "first used here"));
        let message = format!("this section's {what} cannot change from {was}");
        self.input.report(bad_section(at, message), earlier);
        id
    }

    pub(super) fn ident(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let at = cursor.token_span();
        let text = lex::raw_string(cursor)?;
        let id = self.section(b".comment", SHT_PROGBITS, M | S);
        if self.output.sections[id].flags & M != 0 {
            self.output.sections[id].entry_size = 1;
        }
        let first = !std::mem::replace(&mut self.output.sections.identified, true);
        let bytes = [&b"\0"[..first.into()], text, b"\0"].concat();
        self.reserve(bytes.len() as u64, at)?;
        self.output.sections.push();
        self.output.sections.switch(id, 0);
        self.output.emit_bytes(&bytes);
        self.output.sections.pop();
        Ok(())
    }

    pub(super) fn version_note(&mut self, at: Span, cursor: &mut Cursor) -> Result<(), Fault> {
        const NT_VERSION: u32 = 1;
        let name = lex::raw_string(cursor)?;
        let header = [name.len() as u32 + 1, 0, NT_VERSION].map(u32::to_le_bytes);
        let bytes = [header.as_flattened(), name, b"\0"].concat();
        self.reserve(bytes.len() as u64, at)?;
        let (id, location) = (self.section(b".note", SHT_NOTE, 0), self.locate(at));
        self.output.sections.push();
        self.output.sections.switch(id, 0);
        self.output.emit_bytes(&bytes);
        self.output
            .emit_alignment(2, Some(Pattern::byte(0)), 0, location);
        self.output.sections.pop();
        Ok(())
    }
}

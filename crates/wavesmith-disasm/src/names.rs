//! Names as source can spell them. A name in a binary may hold any bytes, and need not be unique.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashSet;
use wavesmith_object::{Binding, Definition, Error, Object, SectionId, Symbol, SymbolId, elf};
use wavesmith_program::Site;
use wavesmith_text::print::Print;
use wavesmith_text::{is_name_part, is_name_start};

use crate::layout::Layout;
use crate::print::text;

/// A short name can stand for a text that grows exponentially.
const LONGEST_DEMANGLED: usize = 16 << 10;

pub struct Names<'a> {
    symbols: Vec<Name<'a>>,
    sections: Vec<Name<'a>>,
    /// Starts each label, and no symbol.
    prefix: String,
    /// The section whose labels do without its number, and its address.
    main: Option<(SectionId, u64)>,
    pub warnings: Vec<Error>,
}

pub struct Name<'a> {
    pub text: Cow<'a, [u8]>,
    is_plain: bool,
}

impl<'a> Name<'a> {
    fn new(original: &'a [u8], warnings: &mut Vec<Error>) -> Name<'a> {
        let is_plain = original.first().is_some_and(|&byte| is_name_start(byte))
            && original
                .iter()
                .fold(true, |all, &byte| all & is_name_part(byte) & (byte != b'@'))
            && original != b".";
        let is_sayable = |c: char| !c.is_control() && !matches!(c, '"' | '\\');
        if is_plain
            || str::from_utf8(original)
                .is_ok_and(|it| !matches!(it, "" | ".") && it.chars().all(is_sayable))
        {
            return Name {
                text: original.into(),
                is_plain,
            };
        }
        Name::renamed(original, warnings)
    }

    fn renamed(original: &[u8], warnings: &mut Vec<Error>) -> Name<'a> {
        let mut text = String::from("_");
        for &byte in original {
            match byte.is_ascii_alphanumeric() || byte == b'_' {
                true => text.push(byte.into()),
                false => text += &format!("${byte:02x}"),
            }
        }
        let message = format!(
            "source cannot spell the name `{}`, so it becomes `{text}`",
            original.escape_ascii()
        );
        warnings.push(Error::new("renamed-symbol", message));
        Name {
            text: text.into_bytes().into(),
            is_plain: true,
        }
    }

    #[inline]
    pub fn print(&self, out: &mut Vec<u8>) {
        match self.is_plain {
            true => out.extend_from_slice(&self.text),
            false => self.print_quoted(out),
        }
    }

    pub fn print_quoted(&self, out: &mut Vec<u8>) {
        out.push(b'"');
        out.extend_from_slice(&self.text);
        out.push(b'"');
    }
}

/// Whether the assembler gives the name a meaning of its own that this symbol does not fit.
fn is_reserved(symbol: &Symbol) -> bool {
    const PREDEFINED: &str = ".amdgcn.next_free_ .amdgcn.gfx_generation_ .option.machine_version_ \
        .kernel.vgpr_count .kernel.sgpr_count .kernel.agpr_count .wavesmith UC_VERSION_";
    let is_predefined = |start: &str| symbol.name.starts_with(start.as_bytes());
    let is_label = matches!(symbol.definition, Definition::InSection { .. });
    symbol.name.starts_with(b".L") && symbol.binding != Binding::Local
        || is_label && PREDEFINED.split(' ').any(is_predefined)
}

impl<'a> Names<'a> {
    pub fn new(object: &'a Object, layout: &Layout) -> Names<'a> {
        let mut warnings = Vec::new();
        let sections = Vec::from_iter(
            object
                .sections
                .iter()
                .map(|it| Name::new(&it.name, &mut warnings)),
        );
        let mut symbols = Vec::from_iter(object.symbols.iter().map(|it| match it.kind {
            elf::STT_FILE => Name {
                text: Cow::default(),
                is_plain: true,
            },
            _ if is_reserved(it) => Name::renamed(&it.name, &mut warnings),
            _ => Name::new(&it.name, &mut warnings),
        }));
        // Local symbols of different inputs may share a name; the others keep theirs.
        let mut taken = HashSet::from_iter(sections.iter().map(|it| it.text.clone()));
        for local in [false, true] {
            for (index, (name, symbol)) in symbols.iter_mut().zip(&object.symbols).enumerate() {
                let is_turn =
                    (symbol.binding == Binding::Local) == local && symbol.kind != elf::STT_FILE;
                while is_turn && !taken.insert(name.text.clone()) {
                    name.text.to_mut().text(&format!(".{index}"));
                }
            }
        }
        let depths = symbols.iter().filter_map(|it| it.text.strip_prefix(b".L_"));
        let depth = depths
            .map(|rest| 1 + rest.iter().take_while(|&&byte| byte == b'_').count())
            .max();
        let mut code = object.sections.iter().zip((0..).map(SectionId));
        let main =
            code.find(|(it, id)| it.has(elf::SHF_EXECINSTR) && it.size() > 0 && layout.lists(*id));
        Names {
            symbols,
            sections,
            prefix: format!(".L_{}", "_".repeat(depth.unwrap_or(0))),
            main: main.map(|(section, id)| (id, section.address)),
            warnings,
        }
    }

    pub fn symbol(&self, id: SymbolId) -> &Name<'a> {
        &self.symbols[id.0 as usize]
    }

    pub fn section(&self, id: SectionId) -> &Name<'a> {
        &self.sections[id.0 as usize]
    }

    /// As in `.L_1a40`, where `tag` is empty.
    pub fn label(&self, tag: &str, place: Site, out: &mut Vec<u8>) {
        out.text(&self.prefix);
        out.text(tag);
        self.place(place, out);
    }

    pub fn place(&self, place: Site, out: &mut Vec<u8>) {
        match self.main {
            Some((section, address)) if section == place.section => {
                text::digits(address + place.offset, 1, out)
            }
            _ => {
                out.decimal(place.section.0);
                out.push(b'_');
                text::digits(place.offset, 1, out);
            }
        }
    }
}

/// What a mangled C++ name stands for, as one line of printable text.
pub fn demangle(name: &[u8]) -> Option<String> {
    struct Bounded(String);
    impl fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.push_str(text);
            (self.0.len() <= LONGEST_DEMANGLED)
                .then_some(())
                .ok_or(fmt::Error)
        }
    }
    if !name.starts_with(b"_Z") || !name.iter().all(u8::is_ascii_graphic) {
        return None;
    }
    let mut out = Bounded(String::with_capacity(2 * name.len()));
    let symbol = cpp_demangle::Symbol::new(name).ok()?;
    symbol
        .structured_demangle(&mut out, &Default::default())
        .ok()?;
    Some(out.0)
}

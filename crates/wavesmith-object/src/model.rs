//! A code object as plain data. Bytes and names are borrowed from a file or owned by their maker.

use std::borrow::Cow;

use wavesmith_isa::Target;

use crate::{RelocationKind, elf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object<'a> {
    pub target: Target,
    pub abi: OsAbi,
    /// The code object version, 2 to 6. It means something only under [`OsAbi::Hsa`].
    pub version: u8,
    /// The revision of a generic target such as `gfx11-generic`; 0 for any other.
    pub generic_version: u8,
    /// Whether this was read from a linked file, where sections have addresses.
    pub linked: bool,
    /// Without the symbol, string, relocation and group tables, which the writer makes.
    pub sections: Vec<Section<'a>>,
    /// In any order, and without section symbols: see [`Referent::Section`].
    pub symbols: Vec<Symbol<'a>>,
    pub groups: Vec<Group>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OsAbi {
    Hsa,
    Pal,
    Mesa3d,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    pub name: Cow<'a, [u8]>,
    /// One of `elf::SHT_*`.
    pub kind: u32,
    /// `elf::SHF_*` bits. The writer adds `SHF_GROUP` to a member of a group.
    pub flags: u64,
    /// A power of two.
    pub align: u64,
    pub entry_size: u64,
    /// Zero until linked.
    pub address: u64,
    pub group: Option<GroupId>,
    /// The section that `SHF_LINK_ORDER` ties this one to.
    pub link: Option<SectionId>,
    /// Empty in an `SHT_NOBITS` section.
    pub data: Cow<'a, [u8]>,
    /// The size of an `SHT_NOBITS` section; zero in any other.
    pub reserved: u64,
    pub relocations: Vec<Relocation>,
    /// How many of the object's symbols precede this section's own symbol, if it needs one.
    /// It changes only the order of the symbol table.
    pub symbols_before: u32,
}

/// Sections that a linker keeps or drops together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// A name that nothing defines is a local, undefined symbol.
    pub signature: Referent,
    pub comdat: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    pub name: Cow<'a, [u8]>,
    pub definition: Definition,
    pub size: u64,
    pub binding: Binding,
    /// One of `elf::STT_*`.
    pub kind: u8,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Undefined,
    /// The offset counts from the start of the section, in a linked object too.
    InSection {
        section: SectionId,
        offset: u64,
    },
    Absolute(u64),
    Common {
        align: u64,
    },
    /// Made by `.amdgpu_lds`.
    Lds {
        align: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local = 0,
    Global = 1,
    Weak = 2,
    Unique = 10,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default = 0,
    Internal = 1,
    Hidden = 2,
    Protected = 3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// From the start of the section, in a linked object too.
    pub offset: u64,
    pub kind: RelocationKind,
    pub referent: Referent,
    /// Always here: where the ABI keeps it in the section's bytes, the writer moves it there.
    pub addend: i64,
}

/// What a relocation adds its addend to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    Symbol(SymbolId),
    /// The start of a section.
    Section(SectionId),
    /// Zero; for [`RelocationKind::Relative64`], the address that the object is loaded at.
    Nothing,
}

impl<'a> Object<'a> {
    /// An empty relocatable object.
    pub fn new(target: Target, abi: OsAbi, version: u8) -> Self {
        Object {
            target,
            abi,
            version,
            generic_version: u8::from(target.processor().is_generic()),
            linked: false,
            sections: Vec::new(),
            symbols: Vec::new(),
            groups: Vec::new(),
        }
    }

    pub fn add_section(&mut self, section: Section<'a>) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    pub fn add_symbol(&mut self, symbol: Symbol<'a>) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub fn add_group(&mut self, group: Group) -> GroupId {
        self.groups.push(group);
        GroupId(self.groups.len() as u32 - 1)
    }

    pub fn section(&self, id: SectionId) -> &Section<'a> {
        &self.sections[id.0 as usize]
    }

    pub fn section_mut(&mut self, id: SectionId) -> &mut Section<'a> {
        &mut self.sections[id.0 as usize]
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol<'a> {
        &self.symbols[id.0 as usize]
    }

    /// The first section of that name.
    pub fn section_named(&self, name: &str) -> Option<&Section<'a>> {
        let mut sections = self.sections.iter();
        sections.find(|section| *section.name == *name.as_bytes())
    }

    /// The name of a symbol or a section.
    pub fn name_of(&self, referent: Referent) -> &[u8] {
        match referent {
            Referent::Symbol(id) => &self.symbol(id).name,
            Referent::Section(id) => &self.section(id).name,
            Referent::Nothing => &[],
        }
    }
}

impl<'a> Section<'a> {
    /// An empty section, aligned to one byte.
    pub fn new(name: impl Into<Cow<'a, [u8]>>, kind: u32, flags: u64) -> Self {
        Section {
            name: name.into(),
            kind,
            flags,
            align: 1,
            entry_size: 0,
            address: 0,
            group: None,
            link: None,
            data: Cow::Borrowed(&[]),
            reserved: 0,
            relocations: Vec::new(),
            symbols_before: 0,
        }
    }

    pub fn size(&self) -> u64 {
        match self.kind {
            elf::SHT_NOBITS => self.reserved,
            _ => self.data.len() as u64,
        }
    }

    /// Whether any of the `elf::SHF_*` bits in `flags` is set.
    pub fn has(&self, flags: u64) -> bool {
        self.flags & flags != 0
    }
}

impl<'a> Symbol<'a> {
    /// A symbol with no type or size, and default visibility.
    pub fn new(name: impl Into<Cow<'a, [u8]>>, binding: Binding, definition: Definition) -> Self {
        Symbol {
            name: name.into(),
            definition,
            size: 0,
            binding,
            kind: elf::STT_NOTYPE,
            visibility: Visibility::Default,
        }
    }
}

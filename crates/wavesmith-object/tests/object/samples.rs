//! Objects that between them use every feature of the linker.

use wavesmith_isa::Target;
use wavesmith_object::elf::*;
use wavesmith_object::link::{Input, Options, link};
use wavesmith_object::*;

pub const CODE: u64 = SHF_ALLOC | SHF_EXECINSTR;
pub const DATA: u64 = SHF_ALLOC | SHF_WRITE;

pub struct Builder(pub Object<'static>);

impl Builder {
    pub fn new(target: &str) -> Builder {
        Builder(Object::new(Target::parse(target).unwrap(), OsAbi::Hsa, 6))
    }

    pub fn section(
        &mut self,
        name: &'static str,
        flags: u64,
        align: u64,
        data: &[u8],
    ) -> SectionId {
        let section = Section::new(name.as_bytes(), SHT_PROGBITS, flags);
        self.0.add_section(Section {
            align,
            data: data.to_vec().into(),
            ..section
        })
    }

    pub fn strings(&mut self, name: &'static str, flags: u64, data: &[u8]) -> SectionId {
        let id = self.section(name, flags | SHF_MERGE | SHF_STRINGS, 1, data);
        self.0.section_mut(id).entry_size = 1;
        id
    }

    pub fn symbol(
        &mut self,
        name: &'static str,
        binding: Binding,
        visibility: Visibility,
        definition: Definition,
    ) -> Referent {
        let symbol = Symbol::new(name.as_bytes(), binding, definition);
        Referent::Symbol(self.0.add_symbol(Symbol {
            visibility,
            size: 4,
            ..symbol
        }))
    }

    pub fn define(
        &mut self,
        name: &'static str,
        visibility: Visibility,
        section: SectionId,
        offset: u64,
    ) -> Referent {
        self.symbol(
            name,
            Binding::Global,
            visibility,
            Definition::InSection { section, offset },
        )
    }

    pub fn import(&mut self, name: &'static str) -> Referent {
        self.symbol(
            name,
            Binding::Global,
            Visibility::Default,
            Definition::Undefined,
        )
    }

    pub fn relocate(
        &mut self,
        section: SectionId,
        offset: u64,
        kind: RelocationKind,
        referent: Referent,
        addend: i64,
    ) {
        let relocation = Relocation {
            offset,
            kind,
            referent,
            addend,
        };
        self.0.section_mut(section).relocations.push(relocation);
    }

    /// A function in a COMDAT group, with its debug and unwind information.
    fn inline_function(&mut self, fill: u8) -> Referent {
        let section = self.section(".text.inline", CODE, 4, &[fill; 8]);
        let definition = Definition::InSection { section, offset: 0 };
        let signature = self.symbol("inline", Binding::Weak, Visibility::Hidden, definition);
        self.0.section_mut(section).group = Some(self.0.add_group(Group {
            signature,
            comdat: true,
        }));
        let ranges = self.section(".debug_ranges", 0, 1, &[0; 8]);
        self.relocate(
            ranges,
            0,
            RelocationKind::Abs64,
            Referent::Section(section),
            4,
        );
        let common = b"\x10\0\0\0\0\0\0\0\x01zR\0\x04\x04\x10\x01\x1b\0\0\0";
        let own = b"\x10\0\0\0\x18\0\0\0\0\0\0\0\x08\0\0\0\0\0\0\0";
        let frames = self.section(".eh_frame", SHF_ALLOC, 8, &[&common[..], own].concat());
        self.relocate(
            frames,
            28,
            RelocationKind::Rel32,
            Referent::Section(section),
            0,
        );
        signature
    }
}

/// A kernel and its descriptor.
pub fn kernel() -> Builder {
    let mut it = Builder::new("gfx942");
    let text = it.section(".text", CODE, 256, &[0x11; 40]);
    let rodata = it.section(".rodata", SHF_ALLOC, 64, &[0; 64]);
    let note = it.section(".note", SHF_ALLOC, 4, b"\x04\0\0\0\0\0\0\0\x01\0\0\0AMD\0");
    it.0.section_mut(note).kind = SHT_NOTE;
    let entry = it.define("kernel", Visibility::Protected, text, 0);
    it.define("kernel.kd", Visibility::Default, rodata, 0);
    it.relocate(rodata, 16, RelocationKind::Rel64, entry, 16);
    it
}

/// A kernel that calls into [`library`], and uses its data.
pub fn program() -> Object<'static> {
    let mut it = kernel();
    let text = SectionId(0);
    let (helper, counter, outside) = (
        it.import("helper"),
        it.import("counter"),
        it.import("outside"),
    );
    let inline = it.inline_function(0x22);
    let strings = it.strings(".rodata.str1.1", SHF_ALLOC, b"alpha\0beta\0unused\0");
    it.relocate(text, 0, RelocationKind::Rel32Lo, helper, 4);
    it.relocate(
        text,
        4,
        RelocationKind::Rel32Hi,
        Referent::Section(strings),
        6,
    );
    it.relocate(text, 8, RelocationKind::GotPcRel32Lo, counter, 4);
    it.relocate(text, 12, RelocationKind::GotPcRel32Hi, outside, 12);
    it.relocate(text, 16, RelocationKind::GotPcRel, helper, 0);
    it.relocate(text, 20, RelocationKind::Rel16, inline, 0);
    let data = it.section(".data.table", DATA, 8, &[0; 24]);
    it.define("table", Visibility::Protected, data, 0);
    it.relocate(data, 0, RelocationKind::Abs64, counter, 1);
    it.relocate(
        data,
        8,
        RelocationKind::Abs64,
        Referent::Section(strings),
        7,
    );
    let start = it.symbol(
        "__init_array_start",
        Binding::Weak,
        Visibility::Hidden,
        Definition::Undefined,
    );
    it.relocate(data, 16, RelocationKind::Abs64, start, 0);
    it.symbol(
        "shared",
        Binding::Global,
        Visibility::Default,
        Definition::Common { align: 4 },
    );
    let fallback = Definition::InSection {
        section: data,
        offset: 8,
    };
    it.symbol("tuning", Binding::Weak, Visibility::Default, fallback);
    it.0
}

pub fn library() -> Object<'static> {
    let mut it = Builder::new("gfx942:xnack-");
    let text = it.section(".text", CODE, 4, &[0x33; 12]);
    it.symbol(
        "label",
        Binding::Local,
        Visibility::Default,
        Definition::InSection {
            section: text,
            offset: 8,
        },
    );
    let helper = it.define("helper", Visibility::Hidden, text, 4);
    it.inline_function(0x44);
    let unused = it.section(".text.unused", CODE, 4, &[0x55; 4]);
    it.define("unused", Visibility::Hidden, unused, 0);
    it.strings(".rodata.str1.1", SHF_ALLOC, b"beta\0gamma\0");
    let names = it.strings(".debug_str", 0, b"one\0two\0one\0");
    let info = it.section(".debug_info", 0, 1, &[0; 4]);
    it.relocate(info, 0, RelocationKind::Abs32, Referent::Section(names), 8);
    let data = it.section(".data", DATA, 4, &[7; 8]);
    it.define("counter", Visibility::Default, data, 0);
    it.define("tuning", Visibility::Default, data, 4);
    for (name, addend) in [(".init_array", 0), (".init_array.7", 4)] {
        let array = it.section(name, DATA, 8, &[0; 8]);
        it.0.section_mut(array).kind = SHT_INIT_ARRAY;
        it.relocate(array, 0, RelocationKind::Abs64, helper, addend);
    }
    let zeros = Section::new(&b".bss"[..], SHT_NOBITS, DATA);
    it.0.add_section(Section {
        reserved: 100,
        ..zeros
    });
    it.symbol(
        "shared",
        Binding::Global,
        Visibility::Protected,
        Definition::Common { align: 32 },
    );
    it.0
}

pub fn inputs<'a>(objects: &'a [Object<'a>]) -> Vec<Input<'a>> {
    let names = ["a.o", "b.o", "c.o"].into_iter();
    names
        .zip(objects)
        .map(|(name, object)| Input::new(name, object))
        .collect()
}

pub fn linked(objects: &[Object], options: &Options) -> Vec<u8> {
    link(&inputs(objects), options).unwrap()
}

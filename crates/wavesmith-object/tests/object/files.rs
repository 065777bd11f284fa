//! Writing and reading ELF files.

use wavesmith_isa::Target;
use wavesmith_object::elf::*;
use wavesmith_object::link::{HashStyle, Options};
use wavesmith_object::*;

use crate::samples::*;

/// OS ABI, ABI version and flags, from llvm-mc 22, and from llvm-mc 14 for v2 and v3.
#[test]
fn headers() {
    let recorded = [
        ("gfx906:xnack-", OsAbi::Hsa, 2, (64, 0, 0x22f)),
        ("gfx906:sramecc-", OsAbi::Hsa, 3, (64, 1, 0x12f)),
        ("gfx906", OsAbi::Hsa, 4, (64, 2, 0x52f)),
        ("gfx906:xnack+", OsAbi::Hsa, 4, (64, 2, 0x72f)),
        ("gfx906:sramecc-", OsAbi::Hsa, 4, (64, 2, 0x92f)),
        ("gfx11-generic", OsAbi::Hsa, 5, (64, 3, 0x54)),
        ("gfx9-4-generic", OsAbi::Hsa, 6, (64, 4, 0x100_055f)),
        ("gfx90a", OsAbi::Pal, 6, (65, 0, 0x33f)),
        ("gfx11-generic", OsAbi::Mesa3d, 6, (66, 0, 0x54)),
        ("gfx900", OsAbi::None, 6, (0, 0, 0x12c)),
    ];
    for (target, abi, version, expected) in recorded {
        let file = Object::new(Target::parse(target).unwrap(), abi, version).write();
        let flags = u32::from_le_bytes(file[48..52].try_into().unwrap());
        assert_eq!(
            (file[7], file[8], flags),
            expected,
            "{target} {abi:?} v{version}"
        );
        assert_eq!(Object::read(&file).unwrap().write(), file);
    }
}

#[test]
fn objects_read_back_as_written() {
    for object in [program(), library()] {
        assert_eq!(Object::read(&object.write()).unwrap(), object);
    }
}

#[test]
fn other_abis_keep_addends_in_place() {
    let object = Object {
        abi: OsAbi::Mesa3d,
        ..program()
    };
    let file = object.write();
    let read = Object::read(&file).unwrap();
    assert_eq!(read.sections[0].relocations, object.sections[0].relocations);
    assert_eq!(read.sections[0].data[..4], [4, 0, 0, 0]);
    assert_eq!(read.sections[0].data[20..22], [0xff, 0xff]);
}

#[test]
fn special_symbols_and_links() {
    let mut it = kernel();
    it.symbol(
        "lds",
        Binding::Global,
        Visibility::Default,
        Definition::Lds { align: 16 },
    );
    let signature = it.symbol(
        "signature",
        Binding::Local,
        Visibility::Default,
        Definition::Undefined,
    );
    let tied = it.section(".tied", SHF_LINK_ORDER, 1, &[1]);
    it.0.section_mut(tied).link = Some(SectionId(1));
    it.0.section_mut(tied).group = Some(it.0.add_group(Group {
        signature,
        comdat: false,
    }));
    let significant = it.section(".llvm_addrsig", SHF_EXCLUDE, 1, &[2]);
    it.0.section_mut(significant).kind = SHT_LLVM_ADDRSIG;
    let file = it.0.write();
    let read = Object::read(&file).unwrap();
    assert_eq!(read.section(tied), it.0.section(tied));
    assert_eq!(read.name_of(read.groups[0].signature), b"signature");
    // The local symbol has moved to the front.
    assert_eq!(
        read.symbols[usize::from(read.section(significant).data[0])],
        it.0.symbols[2]
    );
}

#[test]
fn more_sections_than_sixteen_bits_count() {
    let mut object = Builder::new("gfx900").0;
    for number in 0..66_000 {
        let name = format!("s{number}").into_bytes();
        let section = Section {
            data: vec![number as u8].into(),
            ..Section::new(name.clone(), SHT_PROGBITS, SHF_ALLOC)
        };
        let section = object.add_section(section);
        object.add_symbol(Symbol::new(
            name,
            Binding::Local,
            Definition::InSection { section, offset: 0 },
        ));
    }
    assert!(Object::read(&object.write()).unwrap() == object);
    let file = linked(&[object], &Options::default());
    let read = Object::read(&file).unwrap();
    let Definition::InSection { section, .. } = read.symbols[65_999].definition else {
        panic!("the last symbol has no section");
    };
    assert_eq!(*read.section(section).name, *b"s65999");
}

pub fn without_section_headers(mut file: Vec<u8>) -> Vec<u8> {
    file[40..48].fill(0);
    file[60..64].fill(0);
    file
}

#[test]
fn segments_alone_give_the_same_symbols_and_relocations() {
    let addresses = |object: &Object| {
        let exported = object
            .symbols
            .iter()
            .filter(|it| it.binding != Binding::Local);
        let symbols = exported.filter_map(|it| match it.definition {
            Definition::InSection { section, offset } => {
                Some((object.section(section).address + offset, it.name.to_vec()))
            }
            _ => None,
        });
        let relocations = object.sections.iter().flat_map(|section| {
            section.relocations.iter().map(|it| {
                (
                    section.address + it.offset,
                    object.name_of(it.referent).to_vec(),
                )
            })
        });
        let mut all: Vec<_> = symbols.chain(relocations).collect();
        all.sort();
        all
    };
    for hash_style in [HashStyle::Gnu, HashStyle::Sysv] {
        let file = linked(
            &[program(), library()],
            &Options {
                hash_style,
                ..Options::default()
            },
        );
        let bare = without_section_headers(file.clone());
        let (whole, bare) = (Object::read(&file).unwrap(), Object::read(&bare).unwrap());
        assert_eq!(addresses(&bare), addresses(&whole));
        for name in [".text", ".note", ".data"] {
            assert_eq!(
                bare.section_named(name).unwrap().data,
                whole.section_named(name).unwrap().data
            );
        }
    }
}

#[test]
fn the_oldest_objects_name_their_processor_in_a_note() {
    let mut it = Builder::new("generic");
    it.0.version = 2;
    let note = b"\x04\0\0\0\x1b\0\0\0\x03\0\0\0AMD\0\x04\0\x07\0\x08\0\0\0\0\0\0\0\x03\0\0\0AMD\0AMDGPU\0\0";
    let section = it.section(".note", SHF_ALLOC, 4, note);
    it.0.section_mut(section).kind = SHT_NOTE;
    assert_eq!(
        Object::read(&it.0.write()).unwrap().target.to_string(),
        "gfx803"
    );
}

#[test]
fn compressed_sections_expand_within_a_limit() {
    let header = [1u64, 1000, 4].map(u64::to_le_bytes).concat();
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&[9; 1000], 6);
    let mut it = Builder::new("gfx942");
    it.section(".debug_info", SHF_COMPRESSED, 8, &[header, packed].concat());
    let file = it.0.write();
    let section = &Object::read(&file).unwrap().sections[0];
    assert_eq!(
        (&*section.data, section.flags, section.align),
        (&[9; 1000][..], 0, 4)
    );
    assert_eq!(
        Object::read_with_limit(&file, 999).unwrap_err().name,
        "decompressed-size-limit"
    );
}

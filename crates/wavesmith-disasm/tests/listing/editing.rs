//! A listing that has been edited still points at the right places.

use wavesmith_disasm::Options;
use wavesmith_isa::Inst;
use wavesmith_object::{Definition, Object, Referent, elf};

use crate::{Stage, build, list};

/// A code object as a loader lays it out, at address 0.
fn load(object: &Object) -> Vec<u8> {
    let mut memory = vec![0; 1 << 16];
    for section in object.sections.iter().filter(|it| it.has(elf::SHF_ALLOC)) {
        let start = section.address as usize;
        memory[start..][..section.data.len()].copy_from_slice(&section.data);
        for relocation in &section.relocations {
            let base = match relocation.referent {
                Referent::Symbol(id) => address_of(object, object.symbol(id).definition),
                _ => 0,
            };
            let value = base as i64 + relocation.addend;
            memory[start + relocation.offset as usize..][..8].copy_from_slice(&value.to_le_bytes());
        }
    }
    memory
}

fn address_of(object: &Object, definition: Definition) -> usize {
    let Definition::InSection { section, offset } = definition else {
        panic!("{definition:?} has no address");
    };
    (object.section(section).address + offset) as usize
}

/// The address that each branch, call, table address, descriptor and pointer leads to, and the
/// number that it finds there.
fn destinations(file: &[u8]) -> Vec<(usize, u16)> {
    let object = Object::read(file).unwrap();
    let memory = load(&object);
    let quad = |at: usize| i64::from_le_bytes(*memory[at..].first_chunk().unwrap());
    let range = |name| {
        let section = object.section_named(name).unwrap();
        section.address as usize..(section.address + section.size()) as usize
    };
    let (mut found, mut inst, mut pair) = (Vec::new(), Inst::default(), 0i64);
    let mut at = range(".text").start;
    while at < range(".text").end {
        inst.decode(&object.target, &memory[at..]).unwrap();
        at += inst.size();
        let literal = inst.literal().map_or(0, |it| it.value as i64);
        match inst.opcode().mnemonic() {
            "s_getpc_b64" => pair = at as i64,
            "s_add_u32" => pair += literal,
            "s_addc_u32" => {
                let address = pair + (literal << 32);
                let is_slot = range(".got").contains(&(address as usize));
                found.push(if is_slot {
                    quad(address as usize)
                } else {
                    address
                });
            }
            _ => found.extend(inst.branch_offset().map(|distance| at as i64 + distance)),
        }
    }
    for name in ["sum.kd", "far.kd"] {
        let symbol = object
            .symbols
            .iter()
            .find(|it| *it.name == *name.as_bytes());
        let descriptor = address_of(&object, symbol.unwrap().definition);
        let entry = descriptor as i64 + quad(descriptor + 16);
        assert_eq!(
            (descriptor % 64, entry % 256),
            (0, 0),
            "{name} is not aligned"
        );
        found.push(entry);
    }
    found.extend([24, 16, 8].map(|back| quad(range(".data").end - back)));
    found
        .into_iter()
        .map(|at| (at as usize, quad(at as usize) as u16))
        .collect()
}

/// More code after every instruction, and more data at the start of every section.
fn grow(listing: &str) -> String {
    let more = |line: &str| match line.rsplit('\t').next().unwrap() {
        statement if statement.starts_with("s_") || statement.starts_with("v_") => {
            "\tv_nop\n\tv_mov_b32 v7, 0x1234\n"
        }
        statement if statement.starts_with(".section") && statement.contains("data") => {
            "\t.zero 192\n"
        }
        _ => "",
    };
    listing
        .lines()
        .map(|line| format!("{line}\n{}", more(line)))
        .collect()
}

#[test]
fn every_reference_follows_its_target() {
    const CODE: [u16; 11] = [101, 107, 1, 4, 5, 7, 1, 200, 201, 3, 5];
    const DESCRIPTORS: [u16; 2] = [2, 6];
    const POINTERS: [u16; 3] = [7, 103, 200];
    let source = include_str!("sources/calls.s");
    let before = destinations(&build(source, Stage::Linked));
    let numbers = |found: &[(usize, u16)]| Vec::from_iter(found.iter().map(|it| it.1));
    assert_eq!(
        numbers(&before),
        [&CODE[..], &DESCRIPTORS, &POINTERS].concat()
    );
    for stage in crate::STAGES {
        let listing = list(&build(source, stage), Default::default());
        let after = destinations(&build(&grow(&listing), Stage::Linked));
        assert_eq!(numbers(&after), numbers(&before), "{stage:?}");
        assert!(
            before.iter().zip(&after).all(|(old, new)| old.0 != new.0),
            "{stage:?}: some target did not move"
        );
    }
}

#[test]
fn unused_bits_stay_on_an_edited_instruction() {
    let source = |product: &str| {
        format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--gfx950\"\n.long 0xd3ac6000, 0x22715, {product}\n"
        )
    };
    let file = build(&source("0xd3ad0c2c, 0x8cb2d900"), Stage::Relocatable);
    let listed = |editable| {
        list(
            &file,
            Options {
                editable,
                ..Options::default()
            },
        )
    };
    assert!(listed(false).contains("0x8cb2d900 ") && listed(false).contains("; v_mfma_scale_f32"));
    let listing = listed(true);
    assert!(listing.contains("unused_bits:[0x6000]") && !listing.contains(".long"));
    let edited = build(&listing.replace("a[0:3]", "a[4:7]"), Stage::Relocatable);
    assert_eq!(
        edited,
        build(&source("0xd3ad0c2c, 0x8cb2d904"), Stage::Relocatable)
    );
}

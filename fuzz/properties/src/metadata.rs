//! Metadata. Every input is read both as YAML and as MessagePack.

use wavesmith_isa::Target;
use wavesmith_object::metadata::{self, Block, v2};
use wavesmith_object::note::{self, Note};
use wavesmith_object::{Object, OsAbi, Section, elf, pal};

use crate::{samples, source};

pub fn run(input: &[u8]) -> bool {
    let (is_yaml, is_note) = (as_yaml(input), as_note(input));
    is_yaml || is_note
}

fn as_yaml(text: &[u8]) -> bool {
    let (block, mut faults) = (Block::whole(text), Vec::new());
    let Some(root) = block.parse(&mut faults) else {
        assert!(!faults.is_empty(), "refused without a reason");
        return false;
    };
    let encoded = metadata::encode(&root);
    metadata::decode(&encoded).expect("a tree is read back");
    as_note(&encoded);
    let note = metadata::assemble(block, &mut faults).inspect(|it| _ = as_note(it));
    let old_note = v2::assemble(block, &mut faults);
    let mut pal = pal::Metadata::default();
    pal.set_tree(block, &mut faults);
    pal.into_note();
    for fault in &faults {
        assert!(fault.span.start <= fault.span.end, "{fault:?}");
    }
    note.is_some() || old_note.is_some()
}

fn as_note(contents: &[u8]) -> bool {
    for kind in [note::METADATA, note::V2_METADATA] {
        let mut section = Section::new(&b".note"[..], elf::SHT_NOTE, elf::SHF_ALLOC);
        Note { kind, contents }.write(section.data.to_mut());
        let mut object = Object::new(Target::parse("gfx900").unwrap(), OsAbi::Hsa, 6);
        object.add_section(section);
        _ = metadata::kernels(&object);
    }
    let Ok(root) = metadata::decode(contents) else {
        return false;
    };
    let is_control = |it: char| it.is_control() && it != '\n';
    let printed = metadata::print(&root);
    assert!(!printed.contains(is_control), "{printed:?}");
    metadata::disassemble(contents).is_ok_and(|yaml| {
        let again = metadata::assemble(Block::whole(yaml.as_bytes()), &mut Vec::new());
        assert!(again.as_deref() == Some(contents), "{yaml}");
        true
    })
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut all = samples::programs();
    all.extend(samples::cases());
    let blocks = all.iter().filter_map(|sample| {
        let (_, rest) = sample.source.split_once("_metadata\n")?;
        Some(rest.split_once(".end_amd")?.0.into())
    });
    let mut seeds: Vec<Vec<u8>> = blocks.collect();
    for object in source::objects(&all) {
        let notes = note::find(&object, note::METADATA).unwrap_or_default();
        seeds.extend(notes.into_iter().map(Vec::from));
    }
    seeds
}

pub fn words() -> Vec<Vec<u8>> {
    let marks = "- |? |: |\n  |\r\n|[|]|{|}|, |'|\"|\\x|\\u|\\U|&a |*a|!!str |!int |!float |!nil |>-\n|#|;|//|/*|---\n|...\n|%|~|\u{a0}";
    let mut words = Vec::from_iter(marks.split('|').chain(["|+2\n"]).map(Vec::from));
    words.extend(samples::edge_numbers());
    words.extend(samples::edge_integers());
    words.extend(samples::keywords("crates/wavesmith-object/src/metadata"));
    words
}

//! An ELF file. The last byte of its identification, which is padding, picks options.

use std::io::Cursor;

use wavesmith_disasm::Listing;
use wavesmith_object::Object;
use wavesmith_object::link::{self, BuildId, Input, Strip, Symbolic};

use crate::{SMALL, samples, source, switches};

const CHOICES: usize = 15;

pub fn run(input: &[u8]) -> bool {
    let object = Object::read_with_limit(input, SMALL);
    object.map(|it| is_usable(&it, input[CHOICES])).is_ok()
}

/// Does what `info`, `dis`, `check`, `link` and `as -c` do with an object.
pub(crate) fn is_usable(object: &Object, choices: u8) {
    let [one_kernel, verbose, slack, ..] = switches(choices);
    let kernels = wavesmith_disasm::summarize(object).unwrap_or_default();
    let kernel = kernels.first().map(|it| &*it.kernel.name);
    let options = wavesmith_disasm::Options {
        kernel: kernel.filter(|_| one_kernel),
        addresses: verbose,
        bytes: verbose,
        keep_debug: verbose,
        ..Default::default()
    };
    if let Ok(listing) = Listing::new(object, options) {
        let mut text = Vec::new();
        listing.write(&mut text).unwrap();
        let text = String::from_utf8(text).expect("a listing is UTF-8");
        let control = text.find(|it: char| it.is_control() && it != '\n' && it != '\t');
        assert_eq!(control, None, "the listing has a control character");
    }
    let options = wavesmith_check::Options {
        slack,
        ..Default::default()
    };
    wavesmith_check::check(object, &options);
    if !object.linked {
        object.write();
    }
    linked(object, choices);
}

fn linked(object: &Object, choices: u8) -> Option<Vec<u8>> {
    let [.., twice, gc_sections, stripped, symbolic, streamed] = switches(choices);
    let mut options = link::Options {
        gc_sections,
        max_size: 16 * SMALL,
        ..Default::default()
    };
    if stripped {
        options.strip = Strip::All;
    }
    if symbolic {
        (options.symbolic, options.build_id) = (Symbolic::All, BuildId::Fast);
    }
    let name = "k.o";
    let inputs = &[Input::new(name, object); 2][..1 + usize::from(twice)];
    let file = link::link(inputs, &options).ok()?;
    if streamed {
        let mut again = Cursor::new(Vec::new());
        link::link_into(inputs, &options, &mut again).unwrap();
        assert!(*again.get_ref() == file, "two ways to link differ");
    }
    Some(file)
}

pub fn seeds() -> Vec<Vec<u8>> {
    const SECTION_TABLE: std::ops::Range<usize> = 40..48;
    let mut seeds = Vec::new();
    for object in source::objects(&samples::programs()) {
        seeds.push(object.write());
        if let Some(mut file) = linked(&object, 0) {
            seeds.push(file.clone());
            file[SECTION_TABLE].fill(0);
            seeds.push(file);
        }
    }
    // Long runs of padding are slow to decode, and reach nothing new.
    let is_short = |object: &Object| object.sections.iter().all(|it| it.size() <= 512);
    let cases = samples::cases();
    seeds.extend(
        source::objects(&cases)
            .filter(is_short)
            .map(|it| it.write()),
    );
    seeds.retain(|it| it.len() < 8192);
    seeds
}

pub fn words() -> Vec<Vec<u8>> {
    let names = samples::keywords("crates/wavesmith-object/src/link");
    [names, samples::edge_integers()].concat()
}

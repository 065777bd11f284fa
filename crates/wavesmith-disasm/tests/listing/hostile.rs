//! Random code, damaged files and names that try to be source.

use std::fs;

use wavesmith_disasm::{Listing, Options, bare_code, summarize};
use wavesmith_isa::Target;
use wavesmith_object::Object;

use crate::{STAGES, Stage, build, list, list_object, sources};

#[test]
fn random_bytes_come_back_on_any_number_of_threads() {
    let gpus = "gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx950 gfx1010 gfx1030:wavefrontsize64+ gfx1100 gfx1201 gfx1250";
    let mut random = fastrand::Rng::with_seed(1);
    for gpu in gpus.split(' ') {
        let mut bytes = vec![0; 20_001];
        random.fill(&mut bytes);
        let object = bare_code(&bytes, Target::parse(gpu).unwrap());
        let again = build(
            &list_object(&object, Options::default()),
            Stage::Relocatable,
        );
        assert!(
            *Object::read(&again)
                .unwrap()
                .section_named(".text")
                .unwrap()
                .data
                == *bytes,
            "{gpu}"
        );
    }

    let mut source = String::from(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n");
    for function in 0..64 {
        source += &format!(".type f{function}, @function\nf{function}:\n");
        source.extend((0..512).map(|_| format!(".long {}\n", 0x0200_0100 + random.u32(..2000))));
    }
    let file = build(&source, Stage::Linked);
    let on = |threads: usize| {
        list(
            &file,
            Options {
                threads: threads.try_into().ok(),
                ..Default::default()
            },
        )
    };
    assert!(on(1) == on(4));

    // A full disk stops the thread that makes the text too.
    let (object, threads) = (Object::read(&file).unwrap(), 4.try_into().ok());
    let options = Options {
        threads,
        ..Default::default()
    };
    let written = (Listing::new(&object, options).unwrap()).write(&mut &mut [0; 100][..]);
    assert_eq!(written.unwrap_err().kind(), std::io::ErrorKind::WriteZero);
}

#[test]
fn a_damaged_file_gives_a_listing_or_an_error() {
    let (mut random, mut listed) = (fastrand::Rng::with_seed(2), 0);
    for path in sources() {
        for stage in STAGES {
            let original = build(&fs::read_to_string(&path).unwrap(), stage);
            for _ in 0..std::env::var("ROUNDS").map_or(150, |it| it.parse().unwrap()) {
                let mut file = original.clone();
                for _ in 0..random.usize(1..4) {
                    let (at, length) = (
                        random.usize(..file.len() - 8),
                        random.choice([1, 1, 8]).unwrap(),
                    );
                    let (small, any) = (random.u8(..8), random.u8(..));
                    file[at & !(length - 1)..][..length]
                        .fill(random.choice([0, 0xff, small, any]).unwrap());
                }
                let Ok(object) = Object::read(&file) else {
                    continue;
                };
                _ = summarize(&object);
                for kernel in [None, Some("sum")] {
                    if let Ok(listing) = Listing::new(
                        &object,
                        Options {
                            kernel,
                            ..Default::default()
                        },
                    ) {
                        listing.write(&mut std::io::sink()).unwrap();
                        listed += 1;
                    }
                }
            }
        }
    }
    assert!(listed > 1000, "only {listed} files got as far as a listing");
}

#[test]
fn names_stay_names() {
    let file = build(include_str!("sources/calls.s"), Stage::Relocatable);
    let mut object = Object::read(&file).unwrap();
    let text = object.section_named(".text").unwrap().data.to_vec();
    let names: [&[u8]; 6] = [
        b"a\n.error \"run\"\n",
        b"\x1b[2J",
        b"\xff\"",
        b"",
        b"twin",
        b"twin",
    ];
    for (symbol, name) in object.symbols.iter_mut().zip(names) {
        symbol.name = name.into();
    }
    let listing = list_object(&object, Options::default());
    assert!(listing.contains("warning: source cannot spell the name"));
    assert!(!listing.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    let again = build(&listing, Stage::Relocatable);
    let again = Object::read(&again).unwrap();
    assert_eq!(*again.section_named(".text").unwrap().data, *text);
    assert_eq!(again.symbols.len(), object.symbols.len());
}

#[test]
fn an_exported_name_that_looks_like_a_local_label_is_renamed() {
    for source in [
        ".globl x\nx: s_endpgm",
        ".weak x\nx: s_endpgm",
        ".weak x\n.data\n.quad x",
    ] {
        let source = format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n{source}");
        let file = build(&source, Stage::Relocatable);
        let mut object = Object::read(&file).unwrap();
        let symbol = object.symbols.iter_mut().find(|it| *it.name == *b"x");
        symbol.unwrap().name = b".Lx"[..].into();
        let listing = list_object(&object, Options::default());
        assert!(listing.contains("warning: source cannot spell"), "{source}");
        let again = build(&listing, Stage::Relocatable);
        assert_eq!(
            Object::read(&again).unwrap().symbols.len(),
            object.symbols.len()
        );
    }
}

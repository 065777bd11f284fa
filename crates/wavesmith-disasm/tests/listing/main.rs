//! Sends sources through the assembler, the disassembler and the assembler again.

mod editing;
mod hostile;

use std::fs;
use std::path::{Path, PathBuf};

use wavesmith_asm::NoIncludes;
use wavesmith_disasm::{Limit, Listing, Options, Summary, summarize};
use wavesmith_object::link::{self, Input, Strip};
use wavesmith_object::{Binding, Object, elf};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    Relocatable,
    Linked,
    Stripped,
}

const STAGES: [Stage; 3] = [Stage::Relocatable, Stage::Linked, Stage::Stripped];

fn sources() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/listing/sources");
    let mut paths = Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().path()));
    paths.retain(|it| it.extension() == Some("s".as_ref()));
    assert!(!paths.is_empty());
    paths
}

#[track_caller]
fn build(source: &str, stage: Stage) -> Vec<u8> {
    let options = Default::default();
    let assembled = wavesmith_asm::assemble("k.s", source.as_bytes(), &options, &mut NoIncludes);
    assert!(
        assembled.diagnostics.is_empty(),
        "{:#?}",
        assembled.diagnostics[0]
    );
    let object = &assembled.object.unwrap();
    let strip = match stage {
        Stage::Relocatable => return object.write(),
        Stage::Linked => Strip::None,
        Stage::Stripped => Strip::All,
    };
    link::link(
        &[Input::new("k.o", object)],
        &link::Options {
            strip,
            ..Default::default()
        },
    )
    .unwrap()
}

fn list_object(object: &Object, options: Options) -> String {
    let mut text = Vec::new();
    Listing::new(object, options)
        .unwrap()
        .write(&mut text)
        .unwrap();
    String::from_utf8(text).unwrap()
}

fn list(file: &[u8], options: Options) -> String {
    list_object(&Object::read(file).unwrap(), options)
}

/// The header, the loaded sections with their relocations, and the exported symbols.
fn facts(file: &[u8]) -> Vec<String> {
    let object = Object::read(file).unwrap();
    let mut facts = vec![format!("{:?} {:?}", &file[..20], &file[48..52])];
    for it in object
        .sections
        .iter()
        .filter(|it| it.has(elf::SHF_ALLOC) && it.size() > 0)
    {
        let name = it.name.escape_ascii();
        facts.push(format!(
            "{name} {:#x} {} {} {:?}",
            it.address,
            it.align,
            it.size(),
            it.data
        ));
        facts.extend(it.relocations.iter().map(|it| {
            let referent = object.name_of(it.referent).escape_ascii();
            format!(
                "{name} {} {:?} {referent} {}",
                it.offset, it.kind, it.addend
            )
        }));
    }
    facts.extend(
        object
            .symbols
            .iter()
            .filter(|it| it.binding != Binding::Local)
            .map(|it| {
                let traits = (it.size, it.kind, it.binding, it.visibility);
                format!("{} {traits:?}", it.name.escape_ascii())
            }),
    );
    facts.sort();
    facts
}

#[test]
fn every_source_comes_back_the_same() {
    for path in sources() {
        for stage in STAGES {
            let original = build(&fs::read_to_string(&path).unwrap(), stage);
            let options = Options {
                addresses: stage == Stage::Linked,
                bytes: stage == Stage::Linked,
                ..Default::default()
            };
            let again = build(&list(&original, options), stage);
            assert_eq!(facts(&again), facts(&original), "{path:?}, {stage:?}");
        }
    }
}

/// `BLESS=1` records them again.
#[test]
fn listings_are_as_recorded() {
    for path in sources() {
        let listing = list(
            &build(&fs::read_to_string(&path).unwrap(), Stage::Linked),
            Options::default(),
        );
        let lines = listing.lines().filter(|line| !line.contains("Linker: "));
        let listing = String::from_iter(lines.map(|line| format!("{line}\n")));
        if std::env::var_os("BLESS").is_some() {
            fs::write(path.with_extension("txt"), &listing).unwrap();
        }
        assert_eq!(
            listing,
            fs::read_to_string(path.with_extension("txt")).unwrap(),
            "{path:?}"
        );
    }
}

/// With addresses, every line takes the way of those that have labels.
#[test]
fn addresses_add_only_comments() {
    let mut random = fastrand::Rng::with_seed(3);
    // Some of these words are branches, to the start of an instruction or into one.
    let mut word = || match random.u32(..8) {
        0 => 0xbf85_0000 + random.u32(..50),
        1 => random.u32(..),
        _ => 0x0200_00f0 + random.u32(..300),
    };
    let words = String::from_iter((0..5000).map(|_| format!(".long {}\n", word())));
    let generated = format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"\n{words}");
    let written = sources().into_iter().map(fs::read_to_string);
    for source in written.map(Result::unwrap).chain([generated]) {
        let file = build(&source, Stage::Linked);
        let [plain, annotated] = [false, true].map(|addresses| {
            let options = Options {
                addresses,
                ..Default::default()
            };
            let code = |line: &str| line.split(';').next().unwrap().trim_end().to_owned();
            Vec::from_iter(list(&file, options).lines().map(code))
        });
        assert!(plain == annotated);
    }
}

#[test]
fn one_kernel_brings_what_it_reaches() {
    let file = build(include_str!("sources/calls.s"), Stage::Linked);
    let symbols_of = |kernel| {
        let listing = list(
            &file,
            Options {
                kernel: Some(kernel),
                ..Default::default()
            },
        );
        let rebuilt = build(&listing, Stage::Linked);
        let symbols = Object::read(&rebuilt).unwrap().symbols;
        let mut names = Vec::from_iter(symbols.iter().map(|it| it.name.escape_ascii().to_string()));
        names.sort();
        names.join(" ")
    };
    let sum = symbols_of("sum");
    assert!(
        sum.starts_with("_DYNAMIC _Z5twicei later")
            && sum.ends_with("primes private shared sum sum.kd"),
        "{sum}"
    );
    assert!(!sum.contains("far"));
    assert!(symbols_of("far").contains("far far.kd"));

    let object = Object::read(&file).unwrap();
    let missing = Listing::new(
        &object,
        Options {
            kernel: Some("sun"),
            ..Default::default()
        },
    );
    assert_eq!(missing.err().unwrap().name, "unknown-kernel");
}

#[test]
fn colour_adds_only_escapes() {
    let file = build(include_str!("sources/sections.s"), Stage::Linked);
    let colored = list(
        &file,
        Options {
            color: true,
            ..Default::default()
        },
    );
    assert!(colored.contains("\x1b[1ms_getpc_b64\x1b[0m"));
    let parts = colored.split('\x1b').enumerate();
    let plain = parts.map(|(index, part)| {
        if index == 0 {
            part
        } else {
            part.split_once('m').unwrap().1
        }
    });
    assert_eq!(String::from_iter(plain), list(&file, Options::default()));
}

#[test]
fn occupancy_follows_the_scarcest_resource() {
    let cases = [
        ("gfx900", 24, 16, 0, 10, None),
        ("gfx900", 65, 16, 0, 3, Some(Limit::Vgprs)),
        ("gfx900", 24, 96, 0, 7, Some(Limit::Sgprs)),
        ("gfx900", 24, 16, 40000, 4, Some(Limit::Lds)),
        ("gfx1100", 100, 16, 0, 12, Some(Limit::Vgprs)),
    ];
    for (gpu, vgprs, sgprs, lds, waves, limit) in cases {
        let source = format!(
            ".amdgcn_target \"amdgcn-amd-amdhsa--{gpu}\"\nk: s_endpgm\n.rodata\n.amdhsa_kernel k
             .amdhsa_next_free_vgpr {vgprs}\n.amdhsa_next_free_sgpr {sgprs}
             .amdhsa_group_segment_fixed_size {lds}\n.end_amdhsa_kernel"
        );
        let file = build(&source, Stage::Relocatable);
        let object = Object::read(&file).unwrap();
        let summary = summarize(&object).unwrap().remove(0);
        assert_eq!(summary.code.len(), 4);
        assert_eq!(
            (
                summary.occupancy.waves,
                summary.occupancy.limit,
                summary.code_size
            ),
            (waves, limit, 4)
        );
    }
}

/// The summary of a kernel with these fields in its descriptor, and these keys in its metadata.
fn summarized<T>(gpu: &str, fields: &str, keys: &str, look: fn(&Summary) -> T) -> T {
    let fields = fields.split(", ").map(|it| format!(".amdhsa_{it}\n"));
    let source = format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--{gpu}\"\nk: s_endpgm\n.rodata\n.amdhsa_kernel k\n{}.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
- {{ .name: k, .symbol: k.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 8, .wavefront_size: 64,
    .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, {keys} }}
.end_amdgpu_metadata",
        String::from_iter(fields)
    );
    let file = build(&source, Stage::Relocatable);
    look(&summarize(&Object::read(&file).unwrap()).unwrap()[0])
}

#[test]
fn occupancy_counts_whole_blocks_of_lds_and_whole_workgroups() {
    for (gpu, lds, items, expected) in [
        ("gfx950", 32768, 256, (4, Some(Limit::Lds))),
        ("gfx942", 13100, 256, (4, Some(Limit::Lds))),
        ("gfx942", 12800, 256, (5, Some(Limit::Lds))),
        ("gfx1100", 26200, 128, (4, Some(Limit::Lds))),
        ("gfx900", 0, 128, (8, Some(Limit::Workgroup))),
        ("gfx942", 0, 768, (6, Some(Limit::Workgroup))),
        // One wave takes no barrier, and the largest size is what a compiler says when it knows none.
        ("gfx900", 0, 64, (10, None)),
        ("gfx900", 0, 1024, (10, None)),
    ] {
        let mut fields =
            format!("next_free_vgpr 8, next_free_sgpr 8, group_segment_fixed_size {lds}");
        fields.extend(matches!(gpu, "gfx942" | "gfx950").then_some(", accum_offset 8"));
        let keys = format!(".sgpr_count: 14, .vgpr_count: 8, .max_flat_workgroup_size: {items}");
        let found = summarized(gpu, &fields, &keys, |it| {
            (it.occupancy.waves, it.occupancy.limit)
        });
        assert_eq!(found, expected, "{gpu} {lds} {items}");
    }
}

#[test]
fn registers_come_from_the_descriptor() {
    let look = |it: &Summary| {
        [
            it.kernel.vgprs,
            it.kernel.agprs,
            it.kernel.sgprs,
            it.occupancy.waves,
        ]
    };
    let small = ".sgpr_count: 16, .vgpr_count: 3, .max_flat_workgroup_size: 256";
    let found = summarized(
        "gfx900",
        "next_free_vgpr 3, next_free_sgpr 102",
        small,
        look,
    );
    assert_eq!(found, [3, 0, 112, 7]);
    let fields = "next_free_vgpr 256, next_free_sgpr 10, accum_offset 64";
    assert_eq!(summarized("gfx942", fields, small, look), [256, 192, 16, 2]);
}

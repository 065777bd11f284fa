//! Linked files, against what `ld.lld` 22.1.8 makes of the same objects.
//!
//! A file in `recorded/` describes lld's output: a hash of everything that a loader maps, and then
//! each section and symbol. To record again, set `WAVESMITH_RECORD_WITH` to the linker's path.

use std::fmt::Write;
use std::io::Cursor;
use std::path::Path;
use std::process::Command;

use wavesmith_object::elf::SHF_ALLOC;
use wavesmith_object::link::*;
use wavesmith_object::{Object, OsAbi};
use xxhash_rust::xxh3::xxh3_64;

use crate::samples::*;

/// Leaves out what names the linker: `.comment`, and so the offset of the section headers.
fn describe(file: &[u8]) -> String {
    let field = |at: usize| u64::from_le_bytes(file[at..at + 8].try_into().unwrap()) as usize;
    let segments = (0..usize::from(file[56])).map(|index| 64 + 56 * index);
    let loaded_end = segments
        .map(|at| field(at + 8) + field(at + 32))
        .max()
        .unwrap();
    let mut text = format!(
        "loaded {:016x}\n",
        xxh3_64(&[&file[..40], &file[48..loaded_end]].concat())
    );
    let object = Object::read(file).unwrap();
    for section in object.sections.iter().filter(|it| *it.name != *b".comment") {
        let (name, address, size) = (section.name.escape_ascii(), section.address, section.size());
        writeln!(
            text,
            "{name} at {address:#x} size {size:#x} data {:016x}",
            xxh3_64(&section.data)
        )
        .unwrap();
        for it in &section.relocations {
            let referent = object.name_of(it.referent).escape_ascii();
            writeln!(
                text,
                "  {:#x} {} {referent}{:+#x}",
                it.offset,
                it.kind.name(),
                it.addend
            )
            .unwrap();
        }
    }
    for it in &object.symbols {
        let name = it.name.escape_ascii();
        writeln!(
            text,
            "{name} {:?} {:?} size {} {:?}",
            it.binding, it.visibility, it.size, it.definition
        )
        .unwrap();
    }
    text
}

fn check(name: &str, objects: &[Object], flags: &str, options: Options) {
    let recorded =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/object/recorded/{name}.txt"));
    let files: Vec<Vec<u8>> = objects.iter().map(Object::write).collect();
    if let Some(linker) = std::env::var_os("WAVESMITH_RECORD_WITH") {
        let mut command = Command::new(linker);
        command
            .args(["-shared", "-o", "-"])
            .args(flags.split_whitespace());
        for (index, bytes) in files.iter().enumerate() {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{index}.o"));
            std::fs::write(&path, bytes).unwrap();
            command.arg(path);
        }
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", output.stderr.escape_ascii());
        std::fs::write(&recorded, describe(&output.stdout)).unwrap();
    }
    let ours = linked(objects, &options);
    assert_eq!(
        describe(&ours),
        std::fs::read_to_string(recorded).unwrap().replace('\r', "")
    );
    let reread: Vec<Object> = files
        .iter()
        .map(|bytes| Object::read(bytes).unwrap())
        .collect();
    assert!(
        linked(&reread, &options) == ours,
        "linking the files differs from linking the model"
    );
}

#[test]
fn one_kernel() {
    check("kernel", &[kernel().0], "", Options::default());
}

#[test]
fn an_empty_code_section_gets_no_segment() {
    let mut it = Builder::new("gfx900");
    it.section(".text", CODE, 4, &[]);
    check("empty", &[it.0], "", Options::default());
}

#[test]
fn two_objects() {
    check("pair", &[program(), library()], "", Options::default());
}

#[test]
fn garbage_collection() {
    let options = Options {
        gc_sections: true,
        strip: Strip::Debug,
        hash_style: HashStyle::Sysv,
        ..Options::default()
    };
    check(
        "collected",
        &[program(), library()],
        "--gc-sections -S --hash-style=sysv",
        options,
    );
}

#[test]
fn symbolic_and_stripped() {
    let options = Options {
        build_id: BuildId::parse("0x0123ab").unwrap(),
        strip: Strip::All,
        soname: Some("pair.co".into()),
        symbolic: Symbolic::All,
        hash_style: HashStyle::Gnu,
        ..Options::default()
    };
    let flags = "--build-id=0x0123ab -s -soname pair.co -Bsymbolic --hash-style=gnu";
    check("symbolic", &[library(), program()], flags, options);
}

#[test]
fn addends_kept_in_place() {
    let mut it = Builder::new("gfx1100");
    it.0.abi = OsAbi::Pal;
    let data = it.section(".data", DATA, 8, &[0; 8]);
    let outside = it.import("outside");
    it.relocate(
        data,
        0,
        wavesmith_object::RelocationKind::Abs64,
        outside,
        -3,
    );
    check("pal", &[it.0], "", Options::default());
}

/// Several hashed chunks long, with a gap longer than one.
fn large() -> [Object<'static>; 3] {
    let mut it = Builder::new("gfx942");
    let bytes: Vec<u8> = (0..2_500_000u32).map(|index| (index % 251) as u8).collect();
    it.section(".rodata", SHF_ALLOC, 2 << 20, &bytes);
    [program(), library(), it.0]
}

#[test]
fn streaming_gives_the_same_bytes() {
    let objects = large();
    for build_id in [BuildId::None, BuildId::Fast] {
        let options = Options {
            build_id,
            ..Options::default()
        };
        let mut file = Cursor::new(Vec::new());
        link_into(&inputs(&objects), &options, &mut file).unwrap();
        assert!(file.into_inner() == linked(&objects, &options));
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let errors = link_into(
        &inputs(&[kernel().0]),
        &Options::default(),
        &mut Cursor::new([0; 100]),
    )
    .unwrap_err();
    assert_eq!(errors[0].name, "io");
}

fn build_id(kind: &str, objects: &[Object]) -> (Vec<u8>, Vec<u8>) {
    let options = Options {
        build_id: BuildId::parse(kind).unwrap(),
        ..Options::default()
    };
    let mut file = linked(objects, &options);
    let object = Object::read(&file).unwrap();
    let note = object.section_named(".note.gnu.build-id").unwrap();
    let (start, id) = (note.address as usize + 16, note.data[16..].to_vec());
    file[start..][..id.len()].fill(0);
    (id, file)
}

#[test]
fn a_build_id_is_the_hash_of_the_hashes_of_each_mebibyte() {
    for (kind, size) in [("fast", 8), ("md5", 16), ("sha1", 20)] {
        let hash = |bytes: &[u8]| match kind {
            "fast" => xxh3_64(bytes).to_le_bytes().to_vec(),
            _ => blake3::hash(bytes).as_bytes()[..size].to_vec(),
        };
        let (id, file) = build_id(kind, &large());
        assert_eq!(
            id,
            hash(&file.chunks(1 << 20).flat_map(hash).collect::<Vec<u8>>())
        );
    }
}

#[test]
fn a_uuid_differs_each_time() {
    let [(one, _), (other, _)] = [(); 2].map(|()| build_id("uuid", &[kernel().0]));
    assert_eq!(one.len(), 16);
    assert_ne!(one, other);
    assert_eq!(BuildId::parse("sha256").or(BuildId::parse("0xfg")), None);
}

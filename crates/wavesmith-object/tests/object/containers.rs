//! The files besides bundles that hold code objects, and compression.

use wavesmith_object::bundle::{self, Bundles, Entry, HeaderVersion};
use wavesmith_object::metadata::{self, Node, Value};
use wavesmith_object::{Error, elf};

use crate::damage::mutations;
use crate::samples::*;

const ID: &str = "hip-amdgcn-amd-amdhsa--gfx90a:xnack-";

fn contents(file: &[u8]) -> Result<String, Error> {
    let mut text = String::new();
    for bundle in Bundles::new(file, 1 << 20)? {
        text.extend(
            bundle?
                .entries()
                .map(|it| format!("{}={} ", it.id, it.data.escape_ascii())),
        );
    }
    Ok(text)
}

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|it| it.to_le_bytes()).collect()
}

fn plain(data: &[u8]) -> Vec<u8> {
    bundle::write_exactly(&[Entry { id: ID, data }], 1).unwrap()
}

fn offload_binary(version: u64) -> Vec<u8> {
    let (count, pairs) = match version {
        1 => (40, [120, 127, 145, 150, 0, 0]),
        _ => (1, [120, 127, 17, 145, 150, 13]),
    };
    let header = [
        version << 32 | 0xad10_ff10,
        168,
        32,
        count,
        4 << 16 | 1,
        72,
        2,
        164,
        4,
    ];
    let strings = b"triple\0amdgcn-amd-amdhsa\0arch\0gfx90a:xnack-\0code";
    [&words(&header), &words(&pairs), &strings[..]].concat()
}

fn host(section: &'static str, data: &[u8]) -> Vec<u8> {
    let mut host = Builder::new("gfx900");
    host.section(section, elf::SHF_ALLOC, 8, data);
    let mut file = host.0.write();
    file[18] = 62; // x86-64
    file
}

/// A Windows file with one section. An object keeps the long name in its string table.
fn windows(is_program: bool, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    if is_program {
        file = [&b"MZ"[..], &[0; 58], &[64, 0, 0, 0], b"PE\0\0"].concat();
    }
    let (start, size) = (file.len() as u32 + 60, data.len() as u32);
    file.extend(
        [0x0001_8664, 0, start + size, 0, 0]
            .map(u32::to_le_bytes)
            .as_flattened(),
    );
    file.extend(if is_program {
        b".hip_fat"
    } else {
        b"/4\0\0\0\0\0\0"
    });
    file.extend(
        [size, 0, size, start, 0, 0, 0, 0]
            .map(u32::to_le_bytes)
            .as_flattened(),
    );
    [&file, data, b"\x10\0\0\0.hip_fatbin\0"].concat()
}

fn archive(members: &[&[u8]]) -> Vec<u8> {
    let member = |data: &&[u8]| {
        let header = format!("{:48}{:<10}`\n", "member.o/", data.len());
        [header.as_bytes(), data, &b"\n"[..data.len() % 2]].concat()
    };
    [
        b"!<arch>\n".into(),
        Vec::from_iter(members.iter().flat_map(member)),
    ]
    .concat()
}

fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> Value<'a> {
    let entry = |(key, value): (&'a str, Value<'a>)| (Node::from(text(key)), value.into());
    Value::Map(entries.into_iter().map(entry).collect())
}

fn text(text: &str) -> Value<'_> {
    Value::Text(text.as_bytes().into())
}

fn kpack(scheme: &str) -> Vec<u8> {
    // A count, a size, and a zstd frame of one plain block.
    let frames = b"\x01\0\0\0\x0d\0\0\0\x28\xb5\x2f\xfd\x20\x04\x21\0\0code";
    let entry = map([
        ("ordinal", Value::Unsigned(0)),
        ("original_size", Value::Unsigned(4)),
    ]);
    let blob = map([
        ("offset", Value::Unsigned(33)),
        ("size", Value::Unsigned(4)),
    ]);
    let index = map([
        ("toc", map([("hip", map([("gfx90a:xnack-", entry)]))])),
        ("compression_scheme", text(scheme)),
        ("zstd_offset", Value::Unsigned(16)),
        ("blobs", Value::List(vec![blob.into()])),
    ]);
    [
        &b"KPAK\x01\0\0\0"[..],
        &words(&[37]),
        frames,
        &metadata::encode(&index.into()),
    ]
    .concat()
}

fn every_kind() -> Vec<Vec<u8>> {
    let bundle = plain(b"code");
    vec![
        offload_binary(1),
        offload_binary(2),
        host(".llvm.offloading", &offload_binary(1)),
        host(
            "__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx90a:xnack-",
            b"code",
        ),
        windows(false, &bundle),
        windows(true, &bundle),
        archive(&[b"notes", &host(".text", b"host"), &windows(false, &bundle)]),
        kpack("none"),
        kpack("zstd-per-kernel"),
    ]
}

#[test]
fn every_kind_gives_its_code() {
    for file in every_kind() {
        assert_eq!(contents(&file).unwrap(), format!("{ID}=code "));
    }
    let found = contents(&archive(&[&library().write()])).unwrap();
    assert!(found.starts_with("hipv4-amdgcn-amd-amdhsa--gfx942:xnack-=\\x7fELF"));
}

#[test]
fn damage_is_an_error_and_never_a_panic() {
    for file in every_kind() {
        assert!(contents(&file[..file.len() - 20]).is_err());
        (0..file.len()).for_each(|length| drop(contents(&file[..length])));
        mutations(&file).for_each(|changed| drop(contents(&changed)));
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let paths = Value::List(vec![text("../.kpack/blas_gfx942.kpack").into()]);
    let reference = metadata::encode(&map([("kpack_search_paths", paths)]).into());
    for (file, expected) in [
        (
            host(".rocm_kpack_ref", &reference),
            "`../.kpack/blas_gfx942.kpack`",
        ),
        (host(".text", b"host"), "holds no GPU code"),
        (kpack("lz4"), "compression `lz4`"),
        (offload_binary(3), "version 3"),
        (b"\xcf\xfa\xed\xfe".into(), "Mach-O"),
        (b"\x50\xed\x55\xba".into(), "CUDA"),
    ] {
        let error = format!("{:?}", contents(&file).unwrap_err());
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn compression_keeps_any_bytes_and_finds_far_repeats() {
    let mut state = 1u32;
    let mut noise = |count: usize, mask: u8| {
        Vec::from_iter((0..count).map(|_| {
            state = state.wrapping_mul(1664525).wrapping_add(1013904223);
            (state >> 24) as u8 & mask
        }))
    };
    let kernel = noise(140_000, 0xff);
    // In its second block, every literal would be the same byte.
    let spaced = kernel.chunks(40).flat_map(|it| [it, &[7]].concat());
    for (data, most) in [
        (Vec::new(), 200),
        (vec![0; 300_000], 300),
        (noise(140_000, 1), 70_000),
        ([&kernel[..], &kernel].concat(), 145_000),
        (kernel.iter().copied().chain(spaced).collect(), 200_000),
    ] {
        let small = bundle::compress(&plain(&data), HeaderVersion::V2).unwrap();
        assert!(
            small.len() <= most && small[6] == 1,
            "{} of {most}",
            small.len()
        );
        let bundle = Bundles::new(&small, 1 << 20)
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        assert!(bundle.entries().next().unwrap().data == data);
    }
}

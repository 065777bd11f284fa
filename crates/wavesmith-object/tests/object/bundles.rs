//! Offload bundles.

use wavesmith_object::bundle::{self, Bundles, Entry};
use wavesmith_object::elf::SHF_ALLOC;
use wavesmith_object::{DEFAULT_MAX_DECOMPRESSED, Error};

use crate::damage::mutations;
use crate::samples::*;

// What clang-offload-bundler 22.1.8 makes of `AAAA` for gfx906:xnack- and `BBBBBB` for gfx1030.
const PLAIN: &str = "\
    5f5f434c414e475f4f46464c4f41445f42554e444c455f5f0300000000000000cc00000000000000000000000000\
    00001e00000000000000686f73742d7838365f36342d756e6b6e6f776e2d6c696e75782d676e752dcc0000000000\
    00000400000000000000260000000000000068697076342d616d6467636e2d616d642d616d646873612d2d676678\
    3930363a786e61636b2dd0000000000000000600000000000000200000000000000068697076342d616d6467636e\
    2d616d642d616d646873612d2d6766783130333041414141424242424242";
const ZSTD_V2: &str = "\
    43434f4202000100ae000000d600000014c5f4c4aff347cb28b52ffd20d66d0400f4065f5f434c414e475f4f4646\
    4c4f41445f42554e444c455f5f0300cc001e00686f73742d7838365f36342d756e6b6e6f776e2d6c696e75782d67\
    6e752d0426697076342d616d6467636e6873612d2d6766783930363a786e61636b2dd00006000020313033304141\
    41414242424242420c00411000c848b9385413bbb02ac10161200bb3220e0c18482c06c6";
const ZSTD_V3: &str = "\
    43434f4203000100b600000000000000d60000000000000014c5f4c4aff347cb28b52ffd20d66d0400f4065f5f43\
    4c414e475f4f46464c4f41445f42554e444c455f5f0300cc001e00686f73742d7838365f36342d756e6b6e6f776e\
    2d6c696e75782d676e752d0426697076342d616d6467636e6873612d2d6766783930363a786e61636b2dd0000600\
    002031303330414141414242424242420c00411000c848b9385413bbb02ac10161200bb3220e0c18482c06c6";

const CONTENTS: &str = "gfx906:xnack-=AAAA gfx1030=BBBBBB ";

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
        .collect()
}

/// The first header version, which has no total size, around zlib.
fn zlib_v1() -> Vec<u8> {
    let stream = miniz_oxide::deflate::compress_to_vec_zlib(&bytes(PLAIN), 6);
    [b"CCOB\x01\0\0\0", &bytes(ZSTD_V2)[12..24], &stream].concat()
}

fn contents(file: &[u8], limit: u64) -> Result<String, Error> {
    let mut text = String::new();
    for bundle in Bundles::new(file, limit)? {
        for entry in bundle?.entries() {
            if let Some(target) = entry.target() {
                text += &format!("{target}={} ", entry.data.escape_ascii());
            }
        }
    }
    Ok(text)
}

fn every_form() -> [Vec<u8>; 5] {
    let zstd_v1 = [b"CCOB\x01\0\x01\0", &bytes(ZSTD_V2)[12..]].concat();
    [
        zlib_v1(),
        zstd_v1,
        bytes(PLAIN),
        bytes(ZSTD_V2),
        bytes(ZSTD_V3),
    ]
}

#[test]
fn every_form_alone_and_in_a_host_library() {
    for file in every_form() {
        assert_eq!(contents(&file, DEFAULT_MAX_DECOMPRESSED).unwrap(), CONTENTS);
    }
    let mut host = Builder::new("gfx900");
    host.section(
        ".hip_fatbin",
        SHF_ALLOC,
        4096,
        &every_form().join(&[0; 37][..]),
    );
    let mut file = host.0.write();
    assert!(!bundle::is_container(&file));
    file[18] = 62; // x86-64
    assert_eq!(
        contents(&file, DEFAULT_MAX_DECOMPRESSED).unwrap(),
        CONTENTS.repeat(5)
    );
}

#[test]
fn written_bundles_read_back_from_page_boundaries() {
    let id = bundle::id_for(&library());
    assert_eq!(id, "hipv4-amdgcn-amd-amdhsa--gfx942:xnack-");
    let entry = Entry {
        id: &id,
        data: b"code",
    };
    let file = bundle::write(&[entry]).unwrap();
    assert_eq!(contents(&file, 0).unwrap(), "gfx942:xnack-=code ");
    assert_eq!(file[4096..], *b"code");
    assert_eq!(
        bundle::write(&[entry, entry]).unwrap_err().name,
        "duplicate-bundle-target"
    );
}

#[test]
fn ids_of_every_age_give_their_target() {
    for (id, expected) in [
        ("hip-amdgcn-amd-amdhsa-gfx803", Some("gfx803")),
        (
            "hipv4-amdgcn-amd-amdhsa--gfx10-3-generic",
            Some("gfx10-3-generic"),
        ),
        (
            "hipv4-amdgcn-amd-amdhsa-unknown-gfx90a:xnack+",
            Some("gfx90a:xnack+"),
        ),
        ("host-x86_64-unknown-linux", None),
    ] {
        assert_eq!(Entry { id, data: &[] }.target_id(), expected);
    }
}

#[test]
fn expansion_is_limited_whatever_the_header_claims() {
    let mut file = bytes(ZSTD_V3);
    assert_eq!(
        contents(&file, 213).unwrap_err().name,
        "decompressed-size-limit"
    );
    file[16] = 10;
    assert!(
        contents(&file, 213)
            .unwrap_err()
            .message
            .contains("expands past the 10 bytes")
    );
}

#[test]
fn damage_is_found() {
    for file in every_form() {
        for length in 0..file.len() {
            let error = contents(&file[..length], 1 << 20).unwrap_err();
            assert!(error.message.contains(" at offset 0x"), "{error}");
        }
        for changed in mutations(&file) {
            // Only a compressed bundle has a checksum.
            if let (Ok(text), true) = (contents(&changed, 1 << 20), file.starts_with(b"CCOB")) {
                assert_eq!(text, CONTENTS);
            }
        }
    }
}

//! Offload bundles: plain, compressed, or in a host's file.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use wavesmith_object::bundle::{self, Bundles, Entry};
use wavesmith_object::{Object, Section, elf};

use crate::{SMALL, samples, source};

pub fn run(input: &[u8]) -> bool {
    let Ok(bundles) = Bundles::new(input, SMALL) else {
        return false;
    };
    let mut accepted = false;
    for bundle in bundles.flatten() {
        let entries = Vec::from_iter(bundle.entries());
        let total: usize = entries.iter().map(|it| it.data.len()).sum();
        let room = input.len().max(SMALL as usize);
        assert!(total <= room, "`extract` would write more than there is");
        for entry in &entries {
            entry.target();
            _ = Object::read_with_limit(entry.data, SMALL);
        }
        if let Ok(packed) = bundle::write(&entries) {
            let again = Bundles::new(&packed, 0).unwrap().next().unwrap().unwrap();
            assert!(Vec::from_iter(again.entries()).ends_with(&entries));
        }
        accepted = true;
    }
    accepted
}

/// A bundle without the padding that [`bundle::write`] puts in, on which mutations would be wasted.
fn tight(entries: &[Entry]) -> Vec<u8> {
    let mut out = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    out.extend((entries.len() as u64).to_le_bytes());
    let mut offset = out.len() + entries.iter().map(|it| 24 + it.id.len()).sum::<usize>();
    for Entry { id, data } in entries {
        for field in [offset, data.len(), id.len()] {
            out.extend((field as u64).to_le_bytes());
        }
        out.extend(id.bytes());
        offset += data.len();
    }
    out.extend(entries.iter().flat_map(|it| it.data));
    out
}

fn compressed(plain: &[u8], version: u8, zstd: bool) -> Vec<u8> {
    let stream = match zstd {
        true => compress_to_vec(plain, CompressionLevel::Fastest),
        false => miniz_oxide::deflate::compress_to_vec_zlib(plain, 6),
    };
    let width = if version == 3 { 8 } else { 4 };
    let mut out = vec![b'C', b'C', b'O', b'B', version, 0, zstd.into(), 0];
    let sizes = [16 + 2 * width + stream.len(), plain.len()];
    for size in &sizes[usize::from(version == 1)..] {
        out.extend(&(*size as u64).to_le_bytes()[..width]);
    }
    [&out, &md5::compute(plain)[..8], &stream].concat()
}

pub fn seeds() -> Vec<Vec<u8>> {
    const MACHINE: usize = 18;
    const X86_64: u8 = 62;
    let mut seeds = Vec::new();
    for object in source::objects(&samples::programs()).take(8) {
        let (id, data) = (&bundle::id_for(&object), &object.write());
        let host = Entry {
            id: "host-x86_64-unknown-linux-gnu-",
            data: &[],
        };
        let plain = tight(&[host, Entry { id, data }]);
        for version in 1..=3 {
            seeds.extend([false, true].map(|zstd| compressed(&plain, version, zstd)));
        }
        let mut section = Section::new(&b".hip_fatbin"[..], elf::SHT_PROGBITS, elf::SHF_ALLOC);
        let both = [compressed(&plain, 1, true), tight(&[host])];
        section.data = both.join(&[0; 5][..]).into();
        let mut library = Object::new(object.target, object.abi, object.version);
        library.add_section(section);
        let mut library = library.write();
        library[MACHINE] = X86_64;
        seeds.extend([plain, library]);
    }
    seeds
}

pub fn words() -> Vec<Vec<u8>> {
    let parts = ["-amdgcn-", "unknown-", ":xnack-", "host-"].map(Vec::from);
    let names = samples::keywords("crates/wavesmith-object/src/bundle");
    [&parts[..], &names, &samples::edge_integers()].concat()
}

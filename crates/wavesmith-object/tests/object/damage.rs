//! Truncated and damaged files get errors, never a panic.

use wavesmith_object::Object;
use wavesmith_object::link::{Options, link};

use crate::files::without_section_headers;
use crate::samples::*;

/// `file` with one byte changed, in a few ways at each offset.
pub fn mutations(file: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let changes = (0..file.len()).flat_map(|offset| [0x01, 0x80, 0xff].map(|bits| (offset, bits)));
    changes.map(|(offset, bits)| {
        let mut changed = file.to_vec();
        changed[offset] ^= bits;
        changed
    })
}

#[test]
fn every_truncation_names_a_structure_and_an_offset() {
    let file = program().write();
    for length in 4..file.len() {
        let error = Object::read(&file[..length]).unwrap_err();
        assert_eq!(error.name, "damaged-file");
        assert!(error.message.contains(" at offset 0x"), "{error}");
    }
    let error = Object::read(&file[..20]).unwrap_err();
    assert_eq!(
        error.message,
        "the ELF header at offset 0x0 needs 64 bytes, but the data ends at offset 0x14"
    );
}

#[test]
fn other_kinds_of_file_are_named() {
    let kinds: [(&[u8], &str); 4] = [
        (b"", "empty"),
        (b"!<arch>\n", "archive"),
        (b"CCOB", "bundle"),
        (b"s_endpgm\n", "`s_endpgm\\n`"),
    ];
    for (file, expected) in kinds {
        let error = Object::read(file).unwrap_err();
        assert!(
            error.name == "not-an-object" && error.message.contains(expected),
            "{error}"
        );
    }
}

#[test]
fn any_changed_byte_is_read_or_refused() {
    let code_object = linked(&[program(), library()], &Options::default());
    let files = [
        program().write(),
        library().write(),
        without_section_headers(code_object.clone()),
        code_object,
    ];
    let options = Options {
        gc_sections: true,
        max_size: 1 << 20,
        ..Options::default()
    };
    let (mut unread, mut unlinked) = (0, 0);
    for changed in files.iter().flat_map(|file| mutations(file)) {
        match Object::read(&changed) {
            Ok(object) if object.linked => {}
            Ok(object) => {
                unlinked += usize::from(link(&inputs(&[object, library()]), &options).is_err())
            }
            Err(error) => {
                assert!(error.message.contains(" at offset 0x"), "{error}");
                unread += 1;
            }
        }
    }
    assert!(unread > 0 && unlinked > 0);
}

#[test]
fn sections_cannot_share_more_bytes_than_the_file_has() {
    let mut builder = Builder::new("gfx900");
    for name in [".a", ".b", ".c"] {
        builder.section(name, 0, 1, b"data");
    }
    let mut file = builder.0.write();
    Object::read(&file).unwrap();
    let length = file.len() as u64;
    let table = u64::from_le_bytes(*file[40..].first_chunk().unwrap()) as usize;
    // The three follow the null section and the string table.
    for header in file[table..].chunks_mut(64).skip(2).take(3) {
        header[24..40].copy_from_slice([0, length].map(u64::to_le_bytes).as_flattened());
    }
    let error = Object::read(&file).unwrap_err();
    assert!(
        error.message.contains("overlaps another section"),
        "{error}"
    );
}

//! Notes as the directives that make them, or else as bytes.

use foldhash::HashMap;
use wavesmith_object::metadata::{self, Block, Node, Value};
use wavesmith_object::note::{self, Note};
use wavesmith_object::{Error, Object, OsAbi, SectionId, elf, pal, resources};

use crate::print::text;

#[derive(Default)]
pub struct Notes {
    /// The source for a section's contents, in parts that end lines. Sections that are not here are listed as data.
    pub sections: HashMap<SectionId, Vec<Vec<u8>>>,
    pub warnings: Vec<Error>,
}

/// With `only`, the metadata of other kernels is left out.
pub fn list(object: &Object, only: Option<&[u8]>) -> Notes {
    let mut listed = Notes::default();
    let flags = if object.abi == OsAbi::Hsa {
        elf::SHF_ALLOC
    } else {
        0
    };
    // The directives write to this section alone.
    let Some(index) = object.sections.iter().position(|it| *it.name == *b".note") else {
        return listed;
    };
    let section = &object.sections[index];
    if (section.kind, section.flags) != (elf::SHT_NOTE, flags) || section.align < 4 {
        return listed;
    }
    let notes = match note::read(&section.data) {
        Ok(notes) => notes,
        Err(error) => {
            listed
                .warnings
                .push(error.with_help("the section is listed as bytes"));
            return listed;
        }
    };
    let (mut out, mut rest) = (Vec::new(), &*section.data);
    for note in notes {
        let Some((record, after)) = split_record(note, rest) else {
            break;
        };
        rest = after;
        match directive(object, note, only, rest.is_empty()) {
            Ok(Some(parts)) => out.extend(parts.map(String::into_bytes)),
            failed => {
                if let Err(error) = failed {
                    listed
                        .warnings
                        .push(error.with_help("the note is listed as bytes"));
                }
                let note::Kind(owner, number) = note.kind;
                let mut lines = format!(
                    "\t; A note of type {number} from \"{}\"\n",
                    owner.escape_ascii()
                )
                .into_bytes();
                text::data(record, 0, &mut lines);
                out.push(lines);
            }
        }
    }
    let mut lines = Vec::new();
    text::data(rest, 0, &mut lines);
    out.push(lines);
    listed.sections.insert(SectionId(index as u32), out);
    listed
}

/// The note's bytes and those after it, if it is laid out as an assembler would.
fn split_record<'a>(note: Note, bytes: &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let (mut head, size) = (Vec::new(), note.contents.len());
    let contents = &[];
    Note { contents, ..note }.write(&mut head);
    head[4..8].copy_from_slice(&(size as u32).to_le_bytes());
    let (record, after) = bytes.split_at_checked(head.len() + size.next_multiple_of(4))?;
    let padding = &record.strip_prefix(&head[..])?[size..];
    (padding.iter().all(|&byte| byte == 0)).then_some((record, after))
}

fn block(name: &str, yaml: String) -> [String; 3] {
    [format!("\t.{name}\n"), yaml, format!("\t.end_{name}\n")]
}

fn directive(
    object: &Object,
    note: Note,
    only: Option<&[u8]>,
    is_last: bool,
) -> Result<Option<[String; 3]>, Error> {
    let (hsa, contents) = (object.abi == OsAbi::Hsa, note.contents);
    let line = |text: String| [text + "\n", String::new(), String::new()];
    let words = Vec::from_iter(
        contents
            .as_chunks()
            .0
            .iter()
            .take(4)
            .map(|&it| u32::from_le_bytes(it)),
    );
    Ok(match (note.kind, &words[..]) {
        (note::METADATA, _) if hsa && object.version >= 3 => {
            let yaml = match only {
                Some(name) => metadata::disassemble(&with_one_kernel(contents, name)?),
                None => metadata::disassemble(contents),
            };
            Some(block("amdgpu_metadata", yaml?))
        }
        // Its directive writes at the end of the source.
        (note::METADATA, _) if object.abi == OsAbi::Pal && is_last => {
            let yaml = metadata::print(&metadata::decode(contents)?);
            let (mut again, mut faults) = (pal::Metadata::default(), Vec::new());
            again.set_tree(Block::whole(yaml.as_bytes()), &mut faults);
            let exact = faults.is_empty()
                && again
                    .into_note()
                    .is_some_and(|it| (it.0, &*it.1) == (note.kind, contents));
            exact.then(|| block("amdgpu_pal_metadata", yaml))
        }
        _ if !hsa || object.version != 2 => None,
        (note::V2_VERSION, [major, minor]) if contents.len() == 8 => {
            Some(line(format!("\t.hsa_code_object_version {major}, {minor}")))
        }
        (note::V2_ISA_VERSION, &[0x0007_0004, major, minor, stepping]) => {
            // The directive would mark xnack by raising an even stepping.
            let is_raised =
                (major, minor, stepping % 2) == (9, 0, 0) && resources::uses_xnack(&object.target);
            (contents[16..] == *b"AMD\0AMDGPU\0" && !is_raised).then(|| {
                line(format!(
                    "\t.hsa_code_object_isa {major}, {minor}, {stepping}, \"AMD\", \"AMDGPU\""
                ))
            })
        }
        (note::V2_METADATA, _) => {
            let again = metadata::v2::assemble(Block::whole(contents), &mut Vec::new());
            let is_text = |it: &&str| {
                !it.contains(|c: char| c.is_control() && c != '\n') && !it.contains(".end_")
            };
            let yaml = str::from_utf8(contents)
                .ok()
                .filter(is_text)
                .filter(|_| again.as_deref() == Some(contents));
            yaml.map(|yaml| block("amd_amdgpu_hsa_metadata", yaml.into()))
        }
        _ => None,
    })
}

fn with_one_kernel(contents: &[u8], name: &[u8]) -> Result<Vec<u8>, Error> {
    let mut root = metadata::decode(contents)?;
    let descriptor = [name, b".kd"].concat();
    if let Value::Map(entries) = &mut root.value {
        for (key, value) in entries {
            if let (Some(b"amdhsa.kernels"), Value::List(kernels)) = (key.text(), &mut value.value)
            {
                kernels.retain(|it| it.get(".symbol").and_then(Node::text) == Some(&descriptor));
            }
        }
    }
    Ok(metadata::encode(&root))
}

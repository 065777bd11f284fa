//! Links relocatable objects into a shared code object, laid out as `ld.lld -shared` does.
//!
//! Everything is decided before the first byte is written, so the file comes out front to back
//! and each input byte is copied once.
//!
//! A *part* is an input section, or the room for a common symbol. A *piece* is one string or
//! constant of a mergeable part. A *synthetic* section is one that the linker itself fills.

mod build_id;
mod dynamic;
mod eh_frame;
mod emit;
mod gc;
mod layout;
mod merge;
mod options;
mod outputs;
mod parts;
mod relocate;
mod select;
mod symbols;
mod symtab;
mod target;

use std::io::{self, Seek, SeekFrom, Write};

pub use options::{BuildId, HashStyle, Options, Strip, Symbolic};

use wavesmith_text::name;

use self::select::Selection;
use crate::elf::identity::Identity;
use crate::{Error, Object};

/// Past this many, more errors tell nothing new.
const MAX_ERRORS: usize = 50;

#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// What errors call the file.
    pub name: &'a str,
    pub object: &'a Object<'a>,
    /// As for a member of an archive: it is linked only if it defines a symbol that is missing.
    pub is_lazy: bool,
}

impl<'a> Input<'a> {
    pub fn new(name: &'a str, object: &'a Object<'a>) -> Input<'a> {
        Input {
            name,
            object,
            is_lazy: false,
        }
    }
}

/// The state of a link. Each phase, in the order of `plan`, fills in its fields.
struct Linker<'a> {
    inputs: &'a [Input<'a>],
    options: &'a Options,
    identity: Identity,
    parts: parts::Parts<'a>,
    symbols: symbols::Symbols<'a>,
    merged: Vec<merge::Merged<'a>>,
    frames: eh_frame::Frames,
    dynamic: dynamic::Dynamic,
    /// In the order of the file. The ELF index of each is its index here plus one.
    outputs: Vec<outputs::OutputSection<'a>>,
    symtab: symtab::Symtab,
    layout: layout::Layout,
}

#[derive(Default)]
struct Errors(Vec<Error>);

impl Errors {
    #[cold]
    fn add(&mut self, error: impl FnOnce() -> Error) {
        if self.0.len() < MAX_ERRORS {
            self.0.push(error());
        }
    }

    fn check(&mut self) -> Result<(), Vec<Error>> {
        match self.0.is_empty() {
            true => Ok(()),
            false => Err(std::mem::take(&mut self.0)),
        }
    }
}

/// The bytes of the linked code object.
pub fn link(inputs: &[Input], options: &Options) -> Result<Vec<u8>, Vec<Error>> {
    let selection = Selection::of(inputs);
    let linker = Linker::plan(&selection, options)?;
    let mut out = Vec::new();
    let size = linker.layout.file_size;
    out.try_reserve_exact(size as usize).map_err(|_| {
        vec![Error::new(
            name::OUTPUT_SIZE_LIMIT,
            format!("the output would be {size} bytes, more than memory holds"),
        )]
    })?;
    let (mut out, id) = linker.emit(out, None)?;
    if let Some((offset, id)) = id {
        out[offset as usize..][..id.len()].copy_from_slice(&id);
    }
    Ok(out)
}

/// Links into an empty file through a small buffer, which is faster than [`link`] for a large
/// output. After an error the file holds only a part.
pub fn link_into(
    inputs: &[Input],
    options: &Options,
    file: &mut (impl Write + Seek),
) -> Result<(), Vec<Error>> {
    let selection = Selection::of(inputs);
    let (_, id) = Linker::plan(&selection, options)?.emit(Vec::new(), Some(file))?;
    let Some((offset, id)) = id else {
        return Ok(());
    };
    let patched = file
        .seek(SeekFrom::Start(offset))
        .and_then(|_| file.write_all(&id));
    patched.map_err(write_failed)
}

fn write_failed(error: io::Error) -> Vec<Error> {
    vec![Error::new(
        name::IO,
        format!("cannot write the output: {error}"),
    )]
}

impl<'a> Linker<'a> {
    fn plan(selection: &'a Selection<'a>, options: &'a Options) -> Result<Linker<'a>, Vec<Error>> {
        let (inputs, errors) = (&*selection.inputs, &mut Errors::default());
        selection.refuse_empty().map_err(|error| vec![error])?;
        let identity = target::common_identity(inputs).map_err(|error| vec![error])?;
        let mut parts = parts::Parts::new(inputs, options, errors);
        errors.check()?;
        let symbols = symbols::Symbols::resolve(selection, options, &mut parts, errors);
        let mut linker = Linker {
            inputs,
            options,
            identity,
            parts,
            symbols,
            merged: Vec::new(),
            frames: Default::default(),
            dynamic: Default::default(),
            outputs: Vec::new(),
            symtab: Default::default(),
            layout: Default::default(),
        };
        linker.split_frames(errors);
        errors.check()?;
        if options.gc_sections {
            linker.collect_garbage();
        }
        linker.symbols.drop_dead(&linker.parts);
        linker.gather_outputs(errors);
        linker.define_boundaries();
        linker.select_frames();
        linker.scan_relocations(errors);
        errors.check()?;
        linker.select_dynamic_symbols();
        linker.select_symtab();
        linker.add_synthetic_sections();
        linker.lay_out().map_err(|error| vec![error])?;
        Ok(linker)
    }
}

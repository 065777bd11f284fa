//! Turns a code object into source that assembles back to it, and that still works after code is
//! added or removed. Internal to Wavesmith: no stable API.
//!
//! `layout` cuts sections into pieces at their symbols, `decode` reads the pieces of code on
//! several threads that share a cache, `references` finds what points where, `select` picks
//! pieces for one kernel, and `print` writes them out.

#![forbid(unsafe_code)]

mod color;
mod decode;
mod kernels;
mod layout;
mod lines;
mod names;
mod notes;
mod pipe;
mod print;
mod references;
mod select;
mod summary;

use std::io;
use std::num::NonZeroUsize;

use wavesmith_isa::{Features, Target, TargetOption};
use wavesmith_object::{Error, Object, OsAbi, Section, elf};
use wavesmith_program::Site;

pub use names::demangle;
pub use summary::{Summary, summarize};
pub use wavesmith_object::occupancy::Limit;

use crate::decode::Decoded;
use crate::layout::Layout;
use crate::names::Names;
use crate::references::References;
use crate::select::Selection;

/// Options that no file records. One is taken if it lets more of the code be written as text.
const DIALECTS: [(TargetOption, Features); 2] = [
    (TargetOption::Newer, Features::GFX10),
    (TargetOption::True16, Features::GFX11),
];

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Only this kernel, and what it reaches.
    pub kernel: Option<&'a str>,
    pub addresses: bool,
    pub bytes: bool,
    pub color: bool,
    /// Writes `unused_bits`, which LLVM lacks, on instructions that would else be `.long`.
    pub editable: bool,
    /// Lists the debug sections of a linked file, whose addresses cannot follow an edit.
    pub keep_debug: bool,
    /// Takes the target's options as they are, even if others suit the code better.
    pub keep_syntax: bool,
    /// One if absent.
    pub threads: Option<NonZeroUsize>,
    /// Told how many bytes of code have been decoded, and of how many.
    pub progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    /// Called now and then, when the pages of the input that have been touched are done with.
    pub release: Option<&'a (dyn Fn() + Sync)>,
}

impl Options<'_> {
    /// Tells that a pass over the input has gone from `before` to `after`.
    fn moved(&self, before: u64, after: u64) {
        const HELD: u64 = 512 << 10;
        if let Some(release) = self.release.filter(|_| before / HELD != after / HELD) {
            release();
        }
    }
}

/// A code object that has been analysed, and is ready to be written.
pub struct Listing<'a> {
    object: &'a Object<'a>,
    options: Options<'a>,
    /// The object's, with the syntax that its code needs.
    target: Target,
    layout: Layout<'a>,
    decoded: Decoded,
    references: References,
    selection: Selection,
    names: Names<'a>,
    notes: notes::Notes,
    warnings: Vec<Error>,
}

/// Bare instruction bytes as an object.
pub fn bare_code(bytes: &[u8], target: Target) -> Object<'_> {
    let mut object = Object::new(target, OsAbi::Hsa, 6);
    let flags = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
    let mut text = Section::new(&b".text"[..], elf::SHT_PROGBITS, flags);
    (text.data, text.align) = (bytes.into(), 4);
    object.add_section(text);
    object
}

/// Whether `name` picks a kernel of the object, as [`Options::kernel`].
pub fn has_kernel(object: &Object, name: &str) -> bool {
    let kernels = kernels::find(object);
    kernels.iter().any(|kernel| kernel.goes_by(name))
}

/// The symbol of the one kernel that `name` picks.
pub fn kernel_named<'a>(object: &'a Object<'a>, name: &str) -> Result<&'a [u8], Error> {
    let layout = Layout::new(object, false);
    Ok(layout.kernels[select::kernel(&layout, name)?].name)
}

impl<'a> Listing<'a> {
    pub fn new(object: &'a Object<'a>, options: Options<'a>) -> Result<Listing<'a>, Error> {
        let layout = Layout::new(object, options.keep_debug);
        let chosen = options.kernel.map(|name| select::kernel(&layout, name));
        let chosen = chosen.transpose()?;
        let mut target = object.target;
        let only = chosen.map(|index| layout.kernels[index].name);
        let rest = || (notes::list(object, only), Names::new(object, &layout));
        // The dialect is chosen first, so that `unused_bits` says only what none of them does.
        let plain = Options {
            editable: false,
            ..options
        };
        let (mut decoded, (notes, names)) = decode::all(object, &layout, target, &plain, rest);
        for (option, first_family) in DIALECTS {
            let mut other = target;
            let is_open =
                !options.keep_syntax && target.has(first_family) && !target.has(option.feature());
            if is_open
                && other.set(option, true).is_ok()
                && decoded.gains_from(object, &layout, other)
            {
                let (again, ()) = decode::all(object, &layout, other, &plain, || ());
                if again.undecodable < decoded.undecodable {
                    (target, decoded) = (other, again);
                }
            }
        }
        if options.editable && decoded.undecodable > 0 {
            (decoded, ()) = decode::all(object, &layout, target, &options, || ());
        }
        let references = References::resolve(object, &layout, &decoded);
        let selection = Selection::new(object, &layout, &decoded, &references, chosen);
        let mut listing = Listing {
            names,
            object,
            options,
            target,
            layout,
            decoded,
            references,
            selection,
            notes,
            warnings: Vec::new(),
        };
        listing.warnings = listing.find_warnings();
        Ok(listing)
    }

    /// What the listing cannot say. It says these too.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    pub fn write(&self, sink: &mut dyn io::Write) -> io::Result<()> {
        let make = |pipe: &mut dyn io::Write| print::listing(self, pipe);
        pipe::through(make, sink, self.decoded.is_parallel)
    }

    fn find_warnings(&self) -> Vec<Error> {
        const MOST_OF_A_KIND: usize = 20;
        let mut warnings = self.notes.warnings.clone();
        warnings.extend(self.names.warnings.iter().take(MOST_OF_A_KIND).cloned());
        let is_listed = |place: &&(Site, &str)| self.selection.has(self.layout.piece_at(place.0));
        let mut lost = self.references.lost.iter().filter(is_listed);
        for &(place, why) in lost.by_ref().take(MOST_OF_A_KIND) {
            let message = format!("at {}, {why}", self.describe(place));
            let help = "the bytes are kept, but will point elsewhere if an edit moves code or data";
            warnings.push(Error::new("unrecovered-reference", message).with_help(help));
        }
        if let more @ 1.. = lost.count() {
            let message = format!("{more} more references stay numbers; the listing marks each");
            warnings.push(Error::new("unrecovered-reference", message));
        }
        let listed = self.decoded.pieces.iter().enumerate();
        let listed = listed.filter(|&(index, _)| self.selection.has(index));
        if let count @ 1.. = listed
            .map(|(_, code)| code.undecodable.len())
            .sum::<usize>()
        {
            let message = format!("{count} of the instructions can be written only as `.long`");
            let warning = Error::new("undecodable-instruction", message);
            warnings.push(warning.with_help(match self.options.editable {
                true => "a comment on each says why",
                false => {
                    "a comment on each says why; `--editable` keeps those with unused bits as text"
                }
            }));
        }
        if self.layout.drops_debug {
            let message = "debug information is left out, as its addresses cannot follow an edit";
            let warning = Error::new("dropped-debug-info", message);
            warnings.push(warning.with_help("`--keep-debug` lists it as bytes"));
        }
        warnings
    }

    /// As in "`kernel`+0x40".
    fn describe(&self, place: Site) -> String {
        let piece = &self.layout.pieces[self.layout.piece_at(place)];
        let (name, start) = match piece.symbol {
            Some(id) => (&self.object.symbol(id).name, piece.start),
            None => (&self.object.section(place.section).name, 0),
        };
        format!("`{}`+{:#x}", name.escape_ascii(), place.offset - start)
    }
}

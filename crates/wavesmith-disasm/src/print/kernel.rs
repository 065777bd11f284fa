//! Kernel descriptors, and the headers of code object v2.

use std::io;

use wavesmith_isa::Features;
use wavesmith_object::descriptor::{Descriptor, ENTRY_OFFSET, FIELDS, Field, Role, kernel_code};
use wavesmith_object::{Binding, Object, OsAbi, Referent, SymbolId, Visibility, elf};
use wavesmith_program::Site;
use wavesmith_program::kernels::Settings;
use wavesmith_text::print::Print;

use super::Printer;
use super::symbols::Progress;
use crate::Listing;
use crate::kernels::Kernel;
use crate::layout::{Content, Piece};
use crate::references::{Form, Goal};

/// The words of a descriptor, by where they start.
const WORDS: [(u64, &str); 11] = [
    (0, "LDS"),
    (4, "scratch"),
    (8, "arguments"),
    (12, "reserved"),
    (16, "entry"),
    (24, "reserved"),
    (44, "COMPUTE_PGM_RSRC3"),
    (48, "COMPUTE_PGM_RSRC1"),
    (52, "COMPUTE_PGM_RSRC2"),
    (56, "properties"),
    (60, "reserved"),
];

/// Listed even at zero: an edit is likely to change them, or their default is not fixed.
const ALWAYS: [&str; 5] = [
    "group_segment_fixed_size",
    "private_segment_fixed_size",
    "wavefront_size32",
    "workgroup_processor_mode",
    "forward_progress",
];

/// An `.amdhsa_kernel` block, and the symbol of the code that it names.
pub struct Block<'a> {
    code: SymbolId,
    fields: &'a [u8],
}

/// The lines inside a kernel's block, unless its descriptor has bits that they cannot say.
pub fn fields(object: &Object, kernel: &Kernel) -> Option<Vec<u8>> {
    let Settings::Descriptor(descriptor) = kernel.settings else {
        return None;
    };
    let directives = descriptor.directives(&object.target, object.version);
    let (mut out, mut hint) = (Vec::with_capacity(512), 0);
    for (name, value) in directives.fields {
        hint = Field::find(name.as_bytes(), &object.target, hint).unwrap_or(hint);
        let field = &FIELDS[hint];
        let is_idle = value == 0 && field.default_for(&object.target, object.version) == 0;
        if field.role != Role::XnackMask
            && (!is_idle || field.is_required() || ALWAYS.contains(&name))
        {
            out.text("\t\t.amdhsa_");
            out.text(name);
            out.push(b' ');
            out.decimal(value);
            out.push(b'\n');
        }
    }
    directives.exact.then_some(out)
}

/// For each kernel, its block or why it has none.
pub fn blocks<'a>(listing: &'a Listing) -> Vec<Result<Block<'a>, &'static str>> {
    let kernels = listing.layout.kernels.iter().enumerate();
    kernels
        .map(|(index, kernel)| block(listing, index, kernel))
        .collect()
}

fn block<'a>(
    listing: &'a Listing,
    index: usize,
    kernel: &Kernel,
) -> Result<Block<'a>, &'static str> {
    const UNLIKE: &str = "its symbols are not those that the block would make";
    let Listing {
        object,
        layout,
        names,
        ..
    } = listing;
    let (Settings::Descriptor(descriptor), true) =
        (kernel.settings, layout.lists(kernel.place.section))
    else {
        return Err(UNLIKE);
    };
    let at = layout.piece_at(kernel.place);
    let piece = &layout.pieces[at];
    let entry = listing
        .references
        .within(piece)
        .iter()
        .find(|it| it.place.offset == piece.start + ENTRY_OFFSET as u64);
    let code = match entry.map(|it| (it.form, it.goal, it.addend)) {
        Some((Form::Relocation { .. }, Goal::Symbol(code), 16)) => code,
        _ => return Err(UNLIKE),
    };
    let (own, theirs) = (object.symbol(kernel.symbol), object.symbol(code));
    let made = match own.visibility {
        Visibility::Default => Visibility::Protected,
        other => other,
    };
    let is_like = piece.content == Content::Descriptor(index)
        && !has_headers(object)
        && names.symbol(kernel.symbol).text.strip_suffix(b".kd") == Some(&names.symbol(code).text)
        && (own.binding, own.kind, made) == (theirs.binding, elf::STT_OBJECT, theirs.visibility)
        && (object.linked || descriptor.entry_offset() == 0)
        // The block makes a symbol global if it comes first.
        && (own.binding != Binding::Local || !object.section(piece.section).has(elf::SHF_EXECINSTR))
        && (kernel.entry.is_none() || kernel.entry == Site::of_referent(object, Referent::Symbol(code)));
    if !is_like {
        return Err(UNLIKE);
    }
    let fields = listing.decoded.pieces[at].fields.as_deref();
    let fields = fields.ok_or("some of its bits have no directive")?;
    Ok(Block { code, fields })
}

fn has_headers(object: &Object) -> bool {
    object.abi != OsAbi::Hsa || object.version == 2
}

impl Printer<'_> {
    pub(super) fn has_headers(&self) -> bool {
        has_headers(self.listing.object)
    }

    /// Whether a block will make `code` protected. Saying so first would protect the descriptor.
    pub(super) fn is_protected_by_block(&self, code: SymbolId) -> bool {
        let Listing {
            object,
            layout,
            selection,
            ..
        } = self.listing;
        let place = Site::of_referent(object, Referent::Symbol(code));
        let first = layout.kernels.partition_point(|it| it.entry < place);
        let kernels = layout.kernels[first..].iter().zip(&self.blocks[first..]);
        kernels
            .take_while(|(it, _)| it.entry == place)
            .any(|(kernel, block)| {
                block.as_ref().is_ok_and(|block| block.code == code)
                    && object.symbol(kernel.symbol).visibility == Visibility::Default
                    && selection.has(layout.piece_at(kernel.place))
            })
    }

    pub(super) fn descriptor(&mut self, piece: &Piece, index: usize) -> io::Result<()> {
        let kernel = &self.listing.layout.kernels[index];
        let block = match (&self.blocks[index], kernel.settings) {
            (Ok(block), _) => block,
            (Err(why), Settings::Descriptor(descriptor)) => {
                return self.descriptor_words(piece, &descriptor, why);
            }
            (Err(_), Settings::Header(_)) => return self.data(piece, piece.start, piece.end),
        };
        self.declare(block.code);
        self.progress[kernel.symbol.0 as usize] = Progress::Implied;
        self.marks_before(piece.start, piece.end);
        self.take_reference(piece.start, piece.end, |_, it| {
            it.place.offset == piece.start + ENTRY_OFFSET as u64
        });
        self.about(".amdhsa_kernel", block.code);
        self.out.push(b'\n');
        self.out.extend_from_slice(block.fields);
        self.out.text("\t.end_amdhsa_kernel\n");
        Ok(())
    }

    /// Each word with the fields that are set in it.
    fn descriptor_words(
        &mut self,
        piece: &Piece,
        descriptor: &Descriptor,
        why: &str,
    ) -> io::Result<()> {
        let target = &self.listing.object.target;
        self.out.text(&format!(
            "; A kernel descriptor. `.amdhsa_kernel` cannot say it: {why}.\n"
        ));
        self.marks_before(piece.start, piece.start + 1);
        for (index, &(start, name)) in WORDS.iter().enumerate() {
            let end = WORDS
                .get(index + 1)
                .map_or(piece.end, |next| piece.start + next.0);
            self.out.text("\t; ");
            self.out.text(name);
            for field in FIELDS
                .iter()
                .filter(|it| start >= 44 && u64::from(it.bits.byte) == start && it.bits.width > 0)
            {
                if field.gpus.include(target)
                    && (field.is_required() || field.bits.get(&descriptor.0) != 0)
                {
                    let (low, high) = (field.bits.shift, field.bits.shift + field.bits.width - 1);
                    let bits = if low == high {
                        format!("bit {low}")
                    } else {
                        format!("bits {low}-{high}")
                    };
                    let meaning = match (field.role, descriptor.get(target, field.name)) {
                        (Role::Sgprs, _) if target.has(Features::GFX10) => {
                            "SGPR blocks, which this GPU ignores".into()
                        }
                        (_, value) => format!("{} {}", field.name, value.unwrap_or(0)),
                    };
                    self.out.text(&format!("\n\t;   {bits}: {meaning}"));
                }
            }
            self.out.push(b'\n');
            self.data(piece, piece.start + start, end)?;
        }
        Ok(())
    }

    /// An `.amd_kernel_code_t` block, or its bytes.
    pub(super) fn header(&mut self, piece: &Piece) -> io::Result<()> {
        let object = self.listing.object;
        let end = piece.start + piece.header_size;
        let bytes = &object.section(piece.section).data[piece.start as usize..end as usize];
        let target = self.listing.target.with_wave32(piece.wave32);
        let is_exact = bytes.len() == kernel_code::SIZE && self.has_headers() && {
            let mut again = kernel_code::defaults(&target, object.abi == OsAbi::Hsa);
            let allowed = kernel_code::FIELDS.iter().all(|field| {
                field.bits.set(&mut again, field.bits.get(bytes));
                field.unmet_need(field.bits.get(bytes), &target).is_none()
            });
            allowed && again == bytes
        };
        self.marks_before(piece.start, piece.start + 1);
        if !is_exact {
            self.out
                .text("\t; A kernel's header, with bits that `.amd_kernel_code_t` cannot say.\n");
            return self.data(piece, piece.start, end);
        }
        self.marks_before(piece.start, end);
        self.relocations_before(piece.start, end);
        self.out.text("\t.amd_kernel_code_t\n");
        for field in &kernel_code::FIELDS {
            self.out
                .text(&format!("\t\t{} = {}\n", field.name, field.bits.get(bytes)));
        }
        self.out.text("\t.end_amd_kernel_code_t\n");
        Ok(())
    }
}

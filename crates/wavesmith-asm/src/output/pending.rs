//! What the source has said, but that cannot be written until labels have their offsets.

use wavesmith_object::descriptor::{Settings, kernel_code};
use wavesmith_object::{RelocationKind, SectionId};
use wavesmith_text::{ExprId, Span, Value};

use crate::files::Location;
use crate::symbols::{Arena, Place, SymbolId};

#[derive(Clone, Copy)]
pub struct Fixup {
    pub place: Place,
    pub kind: FixupKind,
    pub expression: ExprId,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    Data {
        width: u8,
    },
    Literal {
        width: u8,
        relative: bool,
    },
    Branch,
    /// Made by `.reloc`, at `offset` instead of the fixup's place.
    Explicit {
        kind: RelocationKind,
        offset: ExprId,
    },
}

impl FixupKind {
    pub fn of(fixup: &wavesmith_isa::Fixup, exprs: &Arena) -> FixupKind {
        let literal = |width| FixupKind::Literal {
            width,
            relative: exprs.is_pc_relative(fixup.expression),
        };
        match fixup.kind {
            wavesmith_isa::FixupKind::Branch => FixupKind::Branch,
            wavesmith_isa::FixupKind::Literal32 => literal(4),
            wavesmith_isa::FixupKind::Literal64 => literal(8),
        }
    }

    pub fn width(self) -> u8 {
        match self {
            FixupKind::Data { width } | FixupKind::Literal { width, .. } => width,
            FixupKind::Branch => 2,
            FixupKind::Explicit { .. } => 0,
        }
    }
}

/// A relocation, before symbols have their numbers in the object.
pub struct Relocation {
    pub section: SectionId,
    pub offset: u64,
    pub kind: RelocationKind,
    pub symbol: Option<SymbolId>,
    pub addend: i64,
}

/// A kernel descriptor with fields that wait for symbols.
pub struct Descriptor {
    pub settings: Settings,
    pub late: Vec<LateField>,
    pub place: Place,
    /// Where the spans of the settings are, now that their text may be gone.
    pub locations: Vec<(Span, Location)>,
}

pub struct LateField {
    pub field: usize,
    pub expression: ExprId,
    pub span: Span,
}

/// A field of an `.amd_kernel_code_t` that waits for symbols.
pub struct KernelCodeField {
    pub field: &'static kernel_code::Field,
    pub value: Value,
    pub header: Place,
    pub location: Location,
}

/// A `.cg_profile`: how often one function calls another, for a linker that orders sections by it.
pub struct Call {
    /// The caller and the callee.
    pub ends: [(SymbolId, Location); 2],
    pub count: u64,
}

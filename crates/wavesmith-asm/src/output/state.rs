//! What the statements so far have produced.

use wavesmith_isa::Target;
use wavesmith_object::{OsAbi, pal};
use wavesmith_text::{Fault, Span, Value};

use super::dwarf::tables::Dwarf;
use super::pending::{Call, Descriptor, Fixup, FixupKind, KernelCodeField};
use super::sections::{GapKind, Pattern, Sections};
use super::source_map::Recorder;
use crate::files::Location;
use crate::options::Options;
use crate::report::Reports;
use crate::symbols::{Place, Program, Stage, SymbolId};

const DEFAULT_CODE_OBJECT_VERSION: u8 = 6;

pub struct Output {
    pub target: Option<Target>,
    pub abi: OsAbi,
    pub code_object_version: u8,
    pub sections: Sections,
    pub fixups: Vec<Fixup>,
    pub descriptors: Vec<Descriptor>,
    pub kernel_code_fields: Vec<KernelCodeField>,
    pub pal: pal::Metadata,
    /// The symbols of `.addrsig_sym`, once `.addrsig` has asked for their table.
    pub address_significant: (bool, Vec<SymbolId>),
    pub call_graph: Vec<Call>,
    /// Names for `STT_FILE` symbols.
    pub file_symbols: Vec<Vec<u8>>,
    pub dwarf: Dwarf,
    pub recorder: Recorder,
}

/// Offsets in a part have 32 bits.
pub fn size_limit(options: &Options) -> u64 {
    options.limits.section_size.min(u32::MAX.into())
}

#[cold]
pub fn too_large(span: Span, reports: &mut Reports) -> Fault {
    let limit = size_limit(reports.options);
    let message = format!("the sections would hold more than {limit} bytes");
    reports.past_limit("section-size-limit", span, message)
}

impl Output {
    pub fn new(options: &Options) -> Output {
        let version = options.code_object_version;
        Output {
            target: None,
            abi: options.abi.unwrap_or(OsAbi::Hsa),
            code_object_version: version.unwrap_or(DEFAULT_CODE_OBJECT_VERSION),
            sections: Sections::default(),
            fixups: Vec::new(),
            descriptors: Vec::new(),
            kernel_code_fields: Vec::new(),
            pal: pal::Metadata::default(),
            address_significant: (false, Vec::new()),
            call_graph: Vec::new(),
            file_symbols: Vec::new(),
            dwarf: Dwarf::new(options),
            recorder: Recorder::default(),
        }
    }

    /// What counts against the limit on entries.
    #[inline]
    pub fn weight(&self) -> usize {
        let lists = self.fixups.len() + self.address_significant.1.len() + self.call_graph.len();
        lists + self.sections.weight() + self.recorder.weight()
    }

    #[inline]
    pub fn emit_bytes(&mut self, bytes: &[u8]) {
        self.sections.data().extend_from_slice(bytes);
    }

    /// Appends the low `width` bytes of a value, which may be filled in later.
    pub fn emit_value(&mut self, value: Value, width: u8, location: Location) {
        let known = match value {
            Value::Constant(value) => value,
            Value::Deferred(expression) => {
                self.fixups.push(Fixup {
                    place: self.sections.here(),
                    kind: FixupKind::Data { width },
                    expression,
                    location,
                });
                0
            }
        };
        self.emit_bytes(&known.to_le_bytes()[..width.into()]);
    }

    /// Pads to a multiple of `1 << log2`, with `s_nop 0` where there is no pattern.
    pub fn emit_alignment(
        &mut self,
        log2: u8,
        pattern: Option<Pattern>,
        most: u32,
        location: Location,
    ) {
        let id = self.sections.current_id();
        self.sections[id].align = self.sections[id].align.max(1 << log2);
        let kind = GapKind::Align {
            log2,
            pattern,
            most,
        };
        self.sections.add_gap(kind, None, location);
    }

    /// Counts `bytes` that a directive is about to append against the limit.
    #[inline]
    pub fn reserve(&mut self, bytes: u64, span: Span, reports: &mut Reports) -> Result<(), Fault> {
        self.sections.bulk = self.sections.bulk.saturating_add(bytes);
        if self.sections.bulk > size_limit(reports.options) {
            return Err(too_large(span, reports));
        }
        Ok(())
    }
}

impl Program for Output {
    fn target(&self) -> Option<&Target> {
        self.target.as_ref()
    }

    fn here(&self) -> Place {
        self.sections.here()
    }

    fn distance(&self, from: Place, to: Place, stage: Stage) -> Option<i64> {
        let sections = &self.sections;
        let is_known = match stage {
            Stage::Operand => false,
            Stage::Reading => sections.rigid(from, to),
            Stage::LaidOut => sections.section_of(from) == sections.section_of(to),
        };
        is_known.then(|| (sections.offset_of(to)).wrapping_sub(sections.offset_of(from)) as i64)
    }
}

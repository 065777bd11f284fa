//! The state of one assembly, from its start to its result.

use wavesmith_isa::Target;
use wavesmith_object::OsAbi;
use wavesmith_text::{Fault, Span};

use crate::ahead::Ahead;
use crate::directives::{Call, Conditions};
use crate::expr::Arena;
use crate::fixups::Fixup;
use crate::listing::Listing;
use crate::macros::Macros;
use crate::memo::Memo;
use crate::report::Reports;
use crate::reread::Rereading;
use crate::sections::Sections;
use crate::source::{Location, Sources};
use crate::symbols::{SymbolId, Symbols};
use crate::{Assembled, Includes, Options, TextOutput, amdgpu, dwarf};

const DEFAULT_CODE_OBJECT_VERSION: u8 = 6;

pub struct Assembler<'a> {
    pub options: &'a Options,
    pub includes: &'a mut dyn Includes,
    pub target: Option<Target>,
    pub abi: OsAbi,
    pub code_object_version: u8,
    pub sources: Sources<'a>,
    pub macros: Macros<'a>,
    pub memo: Memo,
    pub rereading: Rereading,
    pub ahead: Ahead,
    pub conditions: Conditions,
    pub symbols: Symbols,
    pub exprs: Arena,
    pub sections: Sections,
    pub fixups: Vec<Fixup>,
    /// The symbols of `.addrsig_sym`, once `.addrsig` has asked for their table.
    pub address_significant: (bool, Vec<SymbolId>),
    pub call_graph: Vec<Call>,
    /// Names for `STT_FILE` symbols.
    pub file_symbols: Vec<Vec<u8>>,
    pub reports: Reports,
    pub listing: Listing,
    pub output: Assembled,
    pub amdgpu: amdgpu::State,
    pub dwarf: dwarf::State,
    /// Bytes of expansion so far.
    pub spent: u64,
    /// Set by a fault that makes going on pointless.
    pub abandoned: bool,
}

impl<'a> Assembler<'a> {
    pub fn new(options: &'a Options, includes: &'a mut dyn Includes) -> Self {
        let version = options.code_object_version;
        Assembler {
            options,
            includes,
            target: None,
            abi: options.abi.unwrap_or(OsAbi::Hsa),
            code_object_version: version.unwrap_or(DEFAULT_CODE_OBJECT_VERSION),
            sources: Sources::default(),
            macros: Macros::default(),
            memo: Memo::default(),
            rereading: Rereading::default(),
            ahead: Ahead::default(),
            conditions: Conditions::default(),
            symbols: Symbols::default(),
            exprs: Arena::default(),
            sections: Sections::default(),
            fixups: Vec::new(),
            address_significant: (false, Vec::new()),
            call_graph: Vec::new(),
            file_symbols: Vec::new(),
            reports: Reports::default(),
            listing: Listing::new(options),
            output: Assembled::default(),
            amdgpu: amdgpu::State::default(),
            dwarf: dwarf::State::default(),
            spent: 0,
            abandoned: false,
        }
    }

    pub fn start(&mut self, name: &str, source: &'a [u8]) {
        self.open_text_section();
        self.enter_main_file(name, source);
        if let Some(target) = self.options.target {
            self.set_target(target);
        }
        for (name, value) in &self.options.defines {
            let symbol = self.symbols.intern(name.as_bytes());
            self.symbols.set_constant(symbol, *value);
            self.symbols[symbol].redefinable = self.options.legacy;
        }
        amdgpu::start(self);
        dwarf::start(self);
    }

    pub fn set_target(&mut self, mut target: Target) {
        target.set_legacy(self.options.legacy);
        if self.target != Some(target) {
            self.memo.set_target(target);
            self.rereading.forget_encodings();
        }
        self.target = Some(target);
    }

    /// The target, for the statement at `span` that cannot do without one.
    #[inline]
    pub fn need_target(&mut self, span: Span) -> Result<Target, Fault> {
        match self.target {
            Some(target) => Ok(target),
            None => Err(self.no_target(span)),
        }
    }

    #[cold]
    fn no_target(&mut self, span: Span) -> Fault {
        let help = "pass `--target gfx942`, say, or start the source with \
                    `.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"`";
        self.fatal(Fault::error("no-target", span, "no GPU has been named yet").with_help(help))
    }

    /// Makes `fault` the last one: assembly stops after this statement.
    #[cold]
    pub fn fatal(&mut self, fault: Fault) -> Fault {
        self.abandoned = true;
        self.sources.switched = true;
        fault
    }

    #[cold]
    pub fn past_limit(&mut self, name: &'static str, span: Span, message: String) -> Fault {
        let help = format!(
            "if this is meant, raise the `{}` limit",
            name.trim_end_matches("-limit")
        );
        self.fatal(Fault::error(name, span, message).with_help(help))
    }

    /// Counts `bytes` of generated text, or work worth as much, against the limits.
    #[inline]
    pub fn spend(&mut self, bytes: u64, span: Span) -> Result<(), Fault> {
        self.spent = self.spent.saturating_add(bytes);
        let limits = &self.options.limits;
        if self.spent > limits.expansion {
            let message = format!("the source expands to more than {} bytes", limits.expansion);
            return Err(self.past_limit("expansion-limit", span, message));
        }
        self.check_entries(span)
    }

    #[inline]
    pub fn check_entries(&mut self, span: Span) -> Result<(), Fault> {
        let limit = self.options.limits.entries;
        let tables = self.macros.weight()
            + self.conditions.depth()
            + self.address_significant.1.len()
            + self.call_graph.len()
            + self.symbols.weight()
            + self.exprs.len()
            + self.sections.weight();
        if tables + self.fixups.len() + self.sources.weight() + self.listing.recorder.weight()
            > limit
        {
            let message = format!("more than {limit} symbols, unresolved terms and fixups");
            return Err(self.past_limit("entries-limit", span, message));
        }
        Ok(())
    }

    pub fn finish(&mut self) {
        if !self.abandoned {
            self.report_open_conditions(0);
            self.apply_symbol_versions();
            self.check_local_labels();
            amdgpu::finish(self);
        }
        let text_only = matches!(
            self.options.text,
            TextOutput::Instructions | TextOutput::Encodings
        );
        if !self.abandoned && !text_only {
            match self.need_target(Span::default()) {
                Ok(target) => self.make_object(target),
                Err(fault) => self.report_at(Location::default(), fault),
            }
        }
        if self.listing.maps_source {
            let recorder = std::mem::take(&mut self.listing.recorder);
            self.output.source_map = recorder.finish(&self.sources.files, &self.sections);
        }
    }

    fn make_object(&mut self, target: Target) {
        self.lay_out();
        if !self.abandoned {
            dwarf::finish(self);
            self.lay_out();
        }
        if self.abandoned {
            return;
        }
        amdgpu::after_layout(self);
        let object = self.build_object(target);
        self.report_late_wraps();
        let is_wanted = !self.reports.failed || self.listing.watch.is_some();
        self.output.object = is_wanted.then_some(object);
    }
}

//! One assembly: its input, its symbols and its output, and what statements need of all three.

use wavesmith_isa::{RegisterCounts, Target};
use wavesmith_object::SectionId;
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, ExprId, Expressions, Extent, Fault, Severity, Span, Value};

use crate::directives::amdgpu::predefined;
use crate::files::Location;
use crate::input::Input;
use crate::input::library::Library;
use crate::memo::{Memo, Reads};
use crate::names::Names;
use crate::number::{fits, misfit};
use crate::options::{Includes, Options, TextOutput};
use crate::output::{Backend, Output};
use crate::symbols::{Parser, Stage, State, SymbolId, Symbols, Unresolved, fold, print_name};

/// With more names than this, the next source of a series starts afresh.
const MOST_CARRIED_NAMES: usize = 1 << 14;

pub struct Assembler<'a> {
    pub options: &'a Options,
    pub input: Input<'a>,
    pub symbols: Symbols,
    pub output: Output,
    pub memo: Memo,
    /// Not before there is a target, nor when each instruction is to be printed.
    pub uses_memo: bool,
    /// What the expressions of the instruction in hand have depended on.
    pub reads: Reads,
    pub listing: Listing,
    pub amdgpu: Amdgpu,
}

/// What one source of a series leaves for the next. The memo holds the numbers of these names.
#[derive(Default)]
pub struct Carried {
    names: Names,
    memo: Memo,
    library: Library,
}

/// What is produced beside the object.
#[derive(Default)]
pub struct Listing {
    /// Whether statements are listed in any way.
    pub active: bool,
    pub maps_source: bool,
    /// What [`Options::text`] asks for.
    pub text: Vec<u8>,
    /// What `.print` wrote.
    pub printed: Vec<u8>,
    /// The name that an inspection follows.
    pub watched: Option<Vec<u8>>,
    /// What that name has stood for, each with how many statements had run.
    pub history: Vec<(usize, State)>,
    /// For an inspection, the same of every symbol that is no label.
    pub assignments: Option<Vec<(SymbolId, usize, State)>>,
}

/// What the directives for AMD GPUs keep between statements.
#[derive(Default)]
pub struct Amdgpu {
    pub predefined: Vec<SymbolId>,
    /// The symbols that count vector and scalar registers, under HSA.
    pub next_free: Option<[SymbolId; 2]>,
    /// What the `.kernel.` symbols say, where they exist.
    pub kernel_counts: Option<RegisterCounts>,
    pub lds: Vec<SymbolId>,
    /// Whether a directive has been used that code object v2 lacks.
    pub past_v2: bool,
    /// Whether `.wavesmith_options` has allowed code objects v2 and v3.
    pub legacy_abi: bool,
    /// Options that were given before there was a target.
    pub waiting_options: Vec<(&'static str, bool)>,
}

impl<'a> Assembler<'a> {
    pub fn new(options: &'a Options, includes: &'a mut dyn Includes, carried: Carried) -> Self {
        Assembler {
            options,
            input: Input::new(options, includes, carried.library),
            symbols: Symbols::new(carried.names),
            output: Output::new(options),
            memo: carried.memo,
            uses_memo: false,
            reads: Reads::default(),
            listing: Listing {
                active: options.text != TextOutput::None || options.source_map,
                maps_source: options.source_map,
                ..Listing::default()
            },
            amdgpu: Amdgpu::default(),
        }
    }

    pub fn into_carried(self) -> Carried {
        if self.symbols.names.len() > MOST_CARRIED_NAMES {
            return Carried::default();
        }
        Carried {
            names: self.symbols.names,
            memo: self.memo,
            library: self.input.library,
        }
    }

    pub fn backend(&mut self) -> Backend<'_, 'a> {
        Backend {
            output: &mut self.output,
            symbols: &mut self.symbols,
            reports: &mut self.input.reports,
        }
    }

    pub fn set_target(&mut self, mut target: Target) {
        target.set_legacy(self.options.legacy);
        self.memo.set_target(target);
        self.uses_memo = self.options.short_cuts && !self.options.text.prints_instructions();
        self.output.target = Some(target);
    }

    /// The target, for the statement at `span` that cannot do without one.
    #[inline]
    pub fn need_target(&mut self, span: Span) -> Result<Target, Fault> {
        self.output.target.ok_or_else(|| self.no_target(span))
    }

    #[cold]
    fn no_target(&mut self, span: Span) -> Fault {
        let help = "pass `--target gfx942`, say, or start the source with \
                    `.amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"`";
        self.fatal(Fault::error("no-target", span, "no GPU has been named yet").with_help(help))
    }

    pub fn locate(&mut self, span: Span) -> Location {
        self.input.locate(span)
    }

    /// Reports a fault whose spans are in the text being read.
    #[cold]
    pub fn report_fault(&mut self, fault: Fault) {
        self.input.report(fault, None);
    }

    #[cold]
    pub fn warn(&mut self, name: &'static str, span: Span, message: impl Into<String>) {
        self.report_fault(Fault::new(Severity::Warning, name, span, message));
    }

    /// Reports the trap that the value at `span` is cut, as LLVM cuts it in silence.
    #[cold]
    pub fn truncated(&mut self, span: Span, message: impl Into<String>) {
        self.report_fault(Fault::trap("truncated-value", span, message));
    }

    /// Parses an expression with a value here, of which only the low `width` bytes are used.
    pub fn low_bytes(&mut self, cursor: &mut Cursor, width: u8) -> Result<u64, Fault> {
        let (value, span) = self.absolute_at(cursor)?;
        if width > 0 && !fits(value, width) {
            self.truncated(span, misfit(value, width));
        }
        Ok(value as u64)
    }

    pub fn fatal(&mut self, fault: Fault) -> Fault {
        self.input.reports.fatal(fault)
    }

    #[inline]
    pub fn entries(&self) -> usize {
        self.input.weight() + self.symbols.weight() + self.output.weight()
    }

    #[inline]
    pub fn check_entries(&mut self, span: Span) -> Result<(), Fault> {
        self.input.reports.check_entries(self.entries(), span)
    }

    #[inline]
    pub fn reserve(&mut self, bytes: u64, span: Span) -> Result<(), Fault> {
        self.output.reserve(bytes, span, &mut self.input.reports)
    }

    pub fn section(&mut self, name: &[u8], kind: u32, flags: u64) -> SectionId {
        (self.output.sections).named(name, kind, flags, &mut self.symbols)
    }

    pub fn define(&mut self, id: SymbolId, state: State, redefinable: bool, span: Span) {
        (self.symbols).define(id, state, redefinable, span, &mut self.input);
    }

    pub fn define_label(&mut self, id: SymbolId, span: Span) {
        self.define(id, State::Label(self.output.sections.here()), false, span);
    }

    pub fn print_label(&mut self, symbol: SymbolId) {
        if self.options.text.prints_instructions() {
            print_name(self.symbols.name(symbol), &mut self.listing.text);
            self.listing.text.text(":\n");
        }
    }

    /// Whether constants are folded in one loop, which does not count the depth of an expression.
    #[inline(always)]
    pub fn folds(&self) -> bool {
        self.options.short_cuts && self.options.limits.expression_depth >= fold::DEEPEST
    }

    #[inline(always)]
    pub fn expression(&mut self, cursor: &mut Cursor) -> Result<Value, Fault> {
        self.parse(cursor, Extent::Whole)
    }

    pub fn number(&mut self, value: Value, stage: Stage) -> Result<i64, Unresolved> {
        (self.symbols).number(value, stage, &self.output, &mut self.input.reports)
    }

    pub fn explain(&self, why: Unresolved, stage: Stage, span: Span) -> Fault {
        self.symbols.explain(why, stage, span, &self.input.reports)
    }

    /// Parses an expression that must have a value here. Unlike an instruction's constant, it may
    /// use the distance between labels that have nothing elastic between them.
    #[inline]
    pub fn absolute(&mut self, cursor: &mut Cursor) -> Result<i64, Fault> {
        self.known(cursor, Stage::Reading)
    }

    /// The same, with its span.
    pub fn absolute_at(&mut self, cursor: &mut Cursor) -> Result<(i64, Span), Fault> {
        let start = cursor.pos;
        Ok((self.absolute(cursor)?, cursor.span_from(start)))
    }

    /// The same, refusing a value outside `min..=max`.
    pub fn bounded(
        &mut self,
        cursor: &mut Cursor,
        what: &str,
        min: i64,
        max: i64,
    ) -> Result<i64, Fault> {
        let (value, span) = self.absolute_at(cursor)?;
        match (min..=max).contains(&value) {
            true => Ok(value),
            false => Err(Fault::out_of_range(span, what, value, min, max)),
        }
    }

    #[inline(always)]
    fn known(&mut self, cursor: &mut Cursor, stage: Stage) -> Result<i64, Fault> {
        let start = cursor.pos;
        match self.expression(cursor)? {
            Value::Constant(value) => Ok(value),
            value => self.known_late(value, stage, cursor.span_from(start)),
        }
    }

    #[cold]
    fn known_late(&mut self, value: Value, stage: Stage, span: Span) -> Result<i64, Fault> {
        let number = self.number(value, stage);
        number.map_err(|why| self.explain(why, stage, span))
    }

    #[inline(never)]
    fn any_expression(&mut self, cursor: &mut Cursor, extent: Extent) -> Result<Value, Fault> {
        self.reads.more_than_constants();
        let (start, dot) = (cursor.pos, self.symbols.latest_dot);
        let parser = Parser::new(&mut self.symbols, &mut self.input, &self.output);
        let value = parser.parse(cursor, extent);
        if let Some(new) = self.symbols.latest_dot.filter(|&new| Some(new) != dot) {
            self.print_label(new);
        }
        if let Ok(Value::Deferred(_)) = value {
            self.check_entries(cursor.span_from(start))?;
        }
        value
    }
}

/// An instruction reaches the assembler only through this, so `reads` misses nothing.
impl Expressions for Assembler<'_> {
    #[inline(always)]
    fn parse(&mut self, cursor: &mut Cursor, extent: Extent) -> Result<Value, Fault> {
        if extent == Extent::Whole
            && self.folds()
            && let Some(value) = fold::constant(cursor, &self.symbols, |name| self.reads.add(name))
        {
            return Ok(Value::Constant(value));
        }
        self.any_expression(cursor, extent)
    }

    fn print(&self, id: ExprId, out: &mut Vec<u8>) {
        self.symbols.print_expression(id, out);
    }

    fn report(&mut self, fault: Fault) {
        self.reads.more_than_constants();
        self.report_fault(fault);
    }

    #[inline(always)]
    fn has_read_counter(&mut self) -> bool {
        self.symbols.has_read_counter && std::mem::take(&mut self.symbols.has_read_counter)
    }

    fn count_registers(&mut self, [vgprs, agprs, sgprs]: [u16; 3], span: Span) -> bool {
        let epoch = self.symbols.epoch;
        predefined::instruction(
            self,
            RegisterCounts {
                vgprs,
                agprs,
                sgprs,
            },
            span,
        );
        self.symbols.epoch != epoch
    }

    #[inline]
    fn constant(&mut self, cursor: &mut Cursor) -> Result<i64, Fault> {
        self.known(cursor, Stage::Operand)
    }
}

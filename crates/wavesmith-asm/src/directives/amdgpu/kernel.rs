//! `.amdhsa_kernel`: a kernel descriptor and its symbol.

use wavesmith_isa::Target;
use wavesmith_object::descriptor::{self, Entry, FIELDS, Field, Settings};
use wavesmith_object::{Binding, Visibility, elf};
use wavesmith_text::{Cursor, Fault, Severity, Span, Value};

use crate::assembler::Assembler;
use crate::lex;
use crate::output::pending::{Descriptor, LateField};
use crate::symbols::{Binary, Specifier, Stage, State};

const PREFIX: &str = ".amdhsa_";

struct Block {
    target: Target,
    settings: Settings,
    late: Vec<LateField>,
    /// The name of each field's line, if it has one.
    seen: [Option<Span>; FIELDS.len()],
    next_field: usize,
}

pub fn block(asm: &mut Assembler, directive: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let target = asm.need_target(directive)?;
    let start = cursor.pos;
    let name = lex::symbol_name(cursor).map_err(|fault| {
        asm.report_fault(fault);
        lex::skip_to_statement_end(cursor);
    });
    let name_span = cursor.span_from(start);
    let mut block = Block {
        target,
        settings: Settings::new(target, asm.output.code_object_version),
        late: Vec::new(),
        seen: [None; FIELDS.len()],
        next_field: 0,
    };
    let line = |asm: &mut Assembler, cursor: &mut Cursor| block.line(asm, cursor);
    let sound = super::block::each_line(asm, directive, ".end_amdhsa_kernel", cursor, line)?;
    let Ok(name) = name else { return Ok(()) };

    let mut faults = Vec::new();
    let bytes = block.settings.encode(name_span, &mut faults);
    // After a faulty line, these may be only its echo.
    if sound {
        faults.extend(block.missing(name_span));
        let is_final = |fault: &Fault| block.late.is_empty() || fault.severity == Severity::Error;
        faults
            .into_iter()
            .filter(is_final)
            .for_each(|fault| asm.report_fault(fault));
    }
    let place = asm.output.sections.here();
    let entry = define_symbols(asm, name, name_span);
    let location = asm.locate(name_span);
    asm.before_data();
    asm.output.emit_bytes(&bytes.0[..descriptor::ENTRY_OFFSET]);
    asm.output.emit_value(entry, 8, location);
    asm.output
        .emit_bytes(&bytes.0[descriptor::ENTRY_OFFSET + 8..]);
    if sound && !block.late.is_empty() {
        let locations = block
            .settings
            .spans()
            .map(|span| (span, asm.locate(span)))
            .collect();
        let Block { settings, late, .. } = block;
        asm.output.descriptors.push(Descriptor {
            settings,
            late,
            place,
            locations,
        });
    }
    asm.reserve(descriptor::SIZE as u64, directive)
}

/// Defines `NAME.kd` here, and gives the value of the descriptor's entry offset.
fn define_symbols(asm: &mut Assembler, name: &[u8], span: Span) -> Value {
    let code = asm.symbols.intern(name);
    let descriptor = asm.symbols.intern(&[name, b".kd"].concat());
    asm.define_label(descriptor, span);
    let location = asm.locate(span);

    let symbol = &mut asm.symbols[code];
    let undefined = symbol.state == State::Undefined;
    let binding = symbol.binding.unwrap_or(if undefined {
        Binding::Global
    } else {
        Binding::Local
    });
    let visibility = symbol.visibility;
    // The distance to the code is fixed at link time, so the code must not be preempted.
    if visibility == Visibility::Default {
        symbol.visibility = Visibility::Protected;
    }
    if undefined && !symbol.referenced {
        symbol.location = location;
    }

    let symbol = &mut asm.symbols[descriptor];
    symbol.binding = Some(binding);
    symbol.visibility = visibility;
    symbol.kind = elf::STT_OBJECT;
    symbol.size = Some((Value::Constant(descriptor::SIZE as i64), location));

    let distance = asm.symbols.reference(code, Specifier::named(b"rel64"));
    asm.symbols.exprs.binary(
        Binary::Add,
        distance,
        Value::Constant(descriptor::ENTRY_OFFSET as i64),
    )
}

impl Block {
    fn line(&mut self, asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Fault> {
        let start = cursor.pos;
        let name = cursor.peek_name();
        let name_span = Span::new(start, start + name.len());
        let short = name.strip_prefix(PREFIX.as_bytes());
        let Some(field) = short.and_then(|short| Field::find(short, &self.target, self.next_field))
        else {
            return Err(unknown_field(cursor, &self.target));
        };
        self.next_field = field + 1;
        if let Some(first) = self.seen[field].replace(name_span) {
            let message = format!("`{}` is given twice", lex::lossy(name));
            return Err(
                Fault::error("repeated-field", name_span, message).with_label(first, "first here")
            );
        }
        cursor.advance(name.len());
        let start = cursor.pos;
        let value = asm.expression(cursor)?;
        let span = cursor.span_from(start);
        if !cursor.at_statement_end() && cursor.peek() != b'.' {
            return lex::end_of_statement(cursor);
        }
        match (asm.number(value, Stage::Operand), value) {
            (Ok(value), _) => self.settings.add(Entry::new(field, value, span)),
            (Err(_), Value::Deferred(expression)) if FIELDS[field].may_be_late => {
                self.late.push(LateField {
                    field,
                    expression,
                    span,
                });
                self.settings.add(Entry {
                    late: true,
                    ..Entry::new(field, 0, span)
                })
            }
            (Err(why), _) => Err(asm.explain(why, Stage::Operand, span)),
        }
    }

    fn missing(&self, kernel: Span) -> impl Iterator<Item = Fault> {
        let fields = FIELDS.iter().zip(&self.seen);
        fields
            .filter(|(field, seen)| {
                field.is_required() && seen.is_none() && field.gpus.include(&self.target)
            })
            .map(|(field, _)| format!("`{PREFIX}{}`", field.name))
            .reduce(|list, name| format!("{list} and {name}"))
            .map(|names| {
                Fault::error(
                    "missing-field",
                    kernel,
                    format!("this kernel lacks {names}"),
                )
            })
            .into_iter()
    }
}

#[cold]
fn unknown_field(cursor: &Cursor, target: &Target) -> Fault {
    let (name, span) = (cursor.peek_name(), cursor.token_span());
    let short = name.strip_prefix(PREFIX.as_bytes()).unwrap_or(name);
    let shown = lex::lossy(name);
    let here = || FIELDS.iter().filter(|field| field.gpus.include(target));
    let rows: Vec<&Field> = FIELDS
        .iter()
        .filter(|field| field.name.as_bytes() == short)
        .collect();
    if let (Some(field), true) = (rows.first(), short != name) {
        let gpus: Vec<&str> = rows.iter().map(|field| field.gpus.description).collect();
        let (gpu, gpus) = (target.processor().name, gpus.join(", and "));
        let message = format!("{gpu} has no `{shown}`, which is for {gpus}");
        let renamed =
            here().find(|other| other.bits == field.bits && other.name.contains("private_segment"));
        let fault = Fault::error("unsupported-field", span, message);
        return match renamed.map(|other| format!("{PREFIX}{}", other.name)) {
            Some(name) => {
                (fault.with_help(format!("on {gpu} it is `{name}`"))).with_fix(span, name)
            }
            None => fault.with_help("leave the line out"),
        };
    }
    match (wavesmith_text::nearest(short, here().map(|field| field.name)), short != name) {
        (Some(near), _) => Fault::error("unknown-field", span, format!("unknown descriptor field `{shown}`"))
            .respelling(name, &format!("{PREFIX}{near}")),
        (None, true) => Fault::error("unknown-field", span, format!("unknown descriptor field `{shown}`")),
        (None, false) => cursor.expected("an `.amdhsa_` field or `.end_amdhsa_kernel`").with_help(
            "conditions and macros do not run inside the block: put them round it, or set symbols before it",
        ),
    }
}

/// The fault in a field that stands outside any block, if `name` is one.
#[cold]
pub fn stray_field(span: Span, name: &[u8]) -> Option<Fault> {
    let short = name.strip_prefix(PREFIX.as_bytes())?;
    FIELDS
        .iter()
        .any(|field| field.name.as_bytes() == short)
        .then(|| {
            let message = format!(
                "`{}` belongs between `.amdhsa_kernel` and `.end_amdhsa_kernel`",
                lex::lossy(name)
            );
            Fault::error("stray-field", span, message)
        })
}

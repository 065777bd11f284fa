//! `.amdhsa_kernel`: a kernel descriptor and its symbol.

use wavesmith_isa::Target;
use wavesmith_object::descriptor::{self, Entry, FIELDS, Field, Role, Settings};
use wavesmith_object::{Binding, Visibility, elf};
use wavesmith_text::{Cursor, ExprId, Fault, Severity, Span, Value};

use crate::expr::{Binary, Specifier, Stage};
use crate::fixups::{Fixup, FixupKind};
use crate::sections::Place;
use crate::source::Location;
use crate::symbols::State;
use crate::{Assembler, lex};

const PREFIX: &str = ".amdhsa_";

/// A descriptor with fields that wait for symbols.
pub struct Pending {
    settings: Settings,
    late: Vec<Late>,
    place: Place,
    /// Where the spans of the settings are, now that their text may be gone.
    locations: Vec<(Span, Location)>,
}

struct Late {
    field: usize,
    expression: ExprId,
    span: Span,
}

struct Block {
    target: Target,
    settings: Settings,
    late: Vec<Late>,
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
        settings: Settings::new(target, asm.code_object_version),
        late: Vec::new(),
        seen: [None; FIELDS.len()],
        next_field: 0,
    };
    let line = |asm: &mut Assembler, cursor: &mut Cursor| block.line(asm, cursor);
    let sound = super::each_line(asm, directive, ".end_amdhsa_kernel", cursor, line)?;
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
    let place = asm.sections.here();
    let entry = define_symbols(asm, name, name_span);
    let location = asm.locate(name_span);
    asm.before_data();
    asm.emit_bytes(&bytes.0[..descriptor::ENTRY_OFFSET]);
    asm.emit_value(entry, 8, location);
    asm.emit_bytes(&bytes.0[descriptor::ENTRY_OFFSET + 8..]);
    if sound && !block.late.is_empty() {
        let locations = block
            .settings
            .spans()
            .map(|span| (span, asm.locate(span)))
            .collect();
        let Block { settings, late, .. } = block;
        asm.amdgpu.kernels.push(Pending {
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
    asm.define(descriptor, State::Label(asm.sections.here()), false, span);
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

    let distance = asm.reference(code, Specifier::named(b"rel64"));
    asm.exprs.binary(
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
                self.late.push(Late {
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

impl Pending {
    pub fn complete(mut self, asm: &mut Assembler) {
        let locate = |span: Span| {
            let known = self.locations.iter().find(|known| known.0 == span);
            known.map(|known| known.1).unwrap_or_default()
        };
        let mut resolved = true;
        for &Late {
            field,
            expression,
            span,
        } in &self.late
        {
            match asm.number(Value::Deferred(expression), Stage::LaidOut) {
                Ok(value) => self.settings.resolve(field, value),
                Err(_) if FIELDS[field].role == Role::Size => {
                    let mut place = self.place;
                    place.offset += u32::from(FIELDS[field].bits.byte);
                    let (kind, location) = (FixupKind::Data { width: 4 }, locate(span));
                    asm.fixups.push(Fixup {
                        place,
                        kind,
                        expression,
                        location,
                    });
                }
                Err(why) => {
                    asm.report_unresolved(why, locate(span));
                    resolved = false;
                }
            }
        }
        let mut faults = Vec::new();
        let bytes = self.settings.encode(Span::default(), &mut faults);
        // Errors were reported when the block ended.
        for fault in faults
            .into_iter()
            .filter(|fault| resolved && fault.severity != Severity::Error)
        {
            let labels = fault
                .labels
                .iter()
                .map(|(span, text)| (locate(*span), text.clone()))
                .collect();
            asm.record(locate(fault.span), fault, labels, None);
        }
        let data = &mut asm.sections.parts[self.place.part as usize].data;
        data[self.place.offset as usize..][..descriptor::SIZE].copy_from_slice(&bytes.0);
    }
}

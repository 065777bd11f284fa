//! The fields of kernel descriptors that had to wait for symbols.

use wavesmith_object::descriptor::kernel_code::Field;
use wavesmith_object::descriptor::{self, FIELDS, Role};
use wavesmith_text::{Fault, Severity, Span, Value};

use super::backend::Backend;
use super::pending::{Descriptor, Fixup, FixupKind, LateField};

/// Gives a trap if the value had to be cut.
pub fn store(field: &Field, value: i64, header: &mut [u8], span: Span) -> Option<Fault> {
    field.bits.set(header, value as u64);
    let max = field.bits.max();
    let means_none = value == -1 && field.bits.width >= 16;
    (value as u64 > max && !means_none).then(|| {
        let message = format!("`{}` is {value}, but must be from 0 to {max}", field.name);
        Fault::trap("truncated-value", span, message)
    })
}

impl Backend<'_, '_> {
    pub fn complete_descriptors(&mut self) {
        for kernel in std::mem::take(&mut self.output.descriptors) {
            self.complete(kernel);
        }
        for late in std::mem::take(&mut self.output.kernel_code_fields) {
            let Some(value) = self.final_number(late.value, late.location) else {
                continue;
            };
            let data = &mut self.output.sections.parts[late.header.part as usize].data;
            let header = &mut data[late.header.offset as usize..];
            if let Some(trap) = store(late.field, value, header, Span::default()) {
                self.reports.report_at(late.location, trap);
            }
        }
    }

    fn complete(&mut self, mut kernel: Descriptor) {
        let locate = |span: Span| {
            let known = kernel.locations.iter().find(|known| known.0 == span);
            known.map(|known| known.1).unwrap_or_default()
        };
        let mut resolved = true;
        for &LateField {
            field,
            expression,
            span,
        } in &kernel.late
        {
            match self.number(Value::Deferred(expression)) {
                Ok(value) => kernel.settings.resolve(field, value),
                Err(_) if FIELDS[field].role == Role::Size => {
                    let mut place = kernel.place;
                    place.offset += u32::from(FIELDS[field].bits.byte);
                    let (kind, location) = (FixupKind::Data { width: 4 }, locate(span));
                    self.output.fixups.push(Fixup {
                        place,
                        kind,
                        expression,
                        location,
                    });
                }
                Err(why) => {
                    self.report_unresolved(why, locate(span));
                    resolved = false;
                }
            }
        }
        let mut faults = Vec::new();
        let bytes = kernel.settings.encode(Span::default(), &mut faults);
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
            self.reports
                .report_labelled(locate(fault.span), fault, labels);
        }
        let data = &mut self.output.sections.parts[kernel.place.part as usize].data;
        data[kernel.place.offset as usize..][..descriptor::SIZE].copy_from_slice(&bytes.0);
    }
}

//! A message: `sendmsg(MSG_GS, GS_OP_EMIT, 0)`, or a number.

use super::words::{GEOMETRY_OPERATIONS, MESSAGES, SYSTEM_OPERATIONS, Set};
use crate::{Features, Target};
use wavesmith_text::print::Print;
use wavesmith_text::{Cursor, Expressions, Fault};

const GS: i64 = 2;
const GS_DONE: i64 = 3;
const SYSMSG: i64 = 15;

#[derive(Clone, Copy)]
struct Message {
    id: i64,
    operation: i64,
    stream: i64,
}

impl Message {
    /// From gfx11 the ID takes the whole low byte, and nothing else is read.
    fn decode(value: i64, target: &Target) -> Message {
        let rest = if target.has(Features::GFX11) {
            0
        } else {
            value
        };
        Message {
            id: value & largest_id(target),
            operation: rest >> 4 & 7,
            stream: rest >> 8 & 3,
        }
    }

    fn encode(self) -> i64 {
        self.id | self.operation << 4 | self.stream << 8
    }

    fn operations(self) -> Set {
        if self.id == SYSMSG {
            SYSTEM_OPERATIONS
        } else {
            GEOMETRY_OPERATIONS
        }
    }

    fn is_geometry(self, target: &Target) -> bool {
        matches!(self.id, GS | GS_DONE) && !target.has(Features::GFX11)
    }

    fn takes_operation(self, target: &Target) -> bool {
        self.id == SYSMSG || self.is_geometry(target)
    }

    fn takes_stream(self, target: &Target) -> bool {
        self.is_geometry(target) && self.operation != 0
    }

    /// The operation's name, if this message may carry it.
    fn operation_name(self, target: &Target) -> Option<&'static str> {
        let allowed = self.takes_operation(target) && (self.id, self.operation) != (GS, 0);
        self.operations()
            .name_of(self.operation, target)
            .filter(|_| allowed)
    }
}

fn largest_id(target: &Target) -> i64 {
    if target.has(Features::GFX11) {
        0xff
    } else {
        0xf
    }
}

pub(crate) fn parse(
    cursor: &mut Cursor,
    target: &Target,
    expressions: &mut impl Expressions,
) -> Result<i64, Fault> {
    let start = cursor.pos;
    if !cursor.eat_name_and("sendmsg", b'(') {
        return expressions.constant_in(cursor, "the message", 0, 0xffff);
    }
    let (id, named) =
        MESSAGES.take_or_number(cursor, target, expressions, "a message", largest_id(target))?;
    let mut message = Message {
        id,
        operation: 0,
        stream: 0,
    };
    let has_operation = cursor.eat(b',');
    if has_operation {
        let operations = message.operations();
        (message.operation, _) =
            operations.take_or_number(cursor, target, expressions, "an operation", 7)?;
    }
    let has_stream = has_operation && cursor.eat(b',');
    if has_stream {
        message.stream = expressions.constant_in(cursor, "the stream", 0, 3)?;
    }
    cursor.expect(b')')?;

    // A message given by number may have any parts that fit their fields.
    let problem = match (has_operation, message.takes_operation(target)) {
        _ if !named => None,
        (true, false) => Some("takes no operation"),
        (false, true) => Some("needs an operation"),
        (true, true) if message.operation_name(target).is_none() => Some("has no such operation"),
        _ if has_stream && !message.takes_stream(target) => {
            Some("takes no stream with this operation")
        }
        _ => None,
    };
    let Some(problem) = problem else {
        return Ok(message.encode());
    };
    let name = MESSAGES.name_of(id, target).unwrap_or_default();
    let fault = Fault::error(
        "bad-message",
        cursor.span_from(start),
        format!("{name} {problem}"),
    );
    let operations: Vec<_> = (0..8)
        .filter_map(|operation| {
            Message {
                operation,
                ..message
            }
            .operation_name(target)
        })
        .collect();
    Err(match operations.is_empty() {
        true => fault.with_help(format!("write `sendmsg({name})`")),
        false => fault.with_help(format!("its operations are {}", operations.join(", "))),
    })
}

pub(crate) fn print(value: i64, target: &Target, out: &mut Vec<u8>) {
    let message = Message::decode(value, target);
    let operation = message.operation_name(target);
    let valid_operation =
        operation.is_some() || !message.takes_operation(target) && message.operation == 0;
    let valid = valid_operation && (message.takes_stream(target) || message.stream == 0);
    if let Some(name) = MESSAGES.name_of(message.id, target).filter(|_| valid) {
        out.text("sendmsg(");
        out.text(name);
        if let Some(operation) = operation {
            out.text(", ");
            out.text(operation);
        }
        if message.takes_stream(target) {
            out.text(", ");
            out.decimal(message.stream);
        }
        out.push(b')');
    } else if message.encode() == value {
        for (before, part) in [
            ("sendmsg(", message.id),
            (", ", message.operation),
            (", ", message.stream),
        ] {
            out.text(before);
            out.decimal(part);
        }
        out.push(b')');
    } else {
        out.decimal(value);
    }
}

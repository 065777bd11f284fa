//! Reads messages, and answers those that have no ID.
//!
//! `lsp_server`'s own reader trusts the length that it is told, and cannot go on after a faulty
//! header. Its responses cannot have a null ID.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde_json::Value;

use crate::json::object;

const LENGTH: &[u8] = b"content-length:";
const LONGEST_HEADER: u64 = 1 << 20;
const LONGEST_BODY: u64 = 256 << 20;

pub struct Malformed {
    /// Null if the message has none that can be read.
    id: Value,
    code: ErrorCode,
    why: String,
}

impl Malformed {
    fn unparsable(why: String) -> Malformed {
        let (id, code) = (Value::Null, ErrorCode::ParseError);
        Malformed { id, code, why }
    }

    pub fn answer(self, output: &mut dyn Write) -> io::Result<()> {
        let message = format!("a message cannot be read: {}", self.why);
        let error = object! { "code": self.code as i32, "message": message };
        let body = object! { "jsonrpc": "2.0", "id": self.id, "error": error }.to_string();
        write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        output.flush()
    }
}

/// Nothing at the end of the input.
pub fn read(input: &mut dyn BufRead) -> Option<Result<Message, Malformed>> {
    let length = read_header(input)?;
    if length > LONGEST_BODY {
        let why = format!("it claims {length} bytes, and the most is {LONGEST_BODY}");
        return Some(Err(Malformed::unparsable(why)));
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    (body.len() as u64 == length).then(|| parse(body))
}

/// Passes over everything up to an empty line that follows a length.
fn read_header(input: &mut dyn BufRead) -> Option<u64> {
    let (mut length, mut line) = (None, Vec::new());
    loop {
        line.clear();
        let count = input.take(LONGEST_HEADER).read_until(b'\n', &mut line);
        count.ok().filter(|&count| count > 0)?;
        line.make_ascii_lowercase();
        // A body whose length was wrong runs on into the next header.
        if let Some(at) = memchr::memmem::rfind(&line, LENGTH) {
            let digits = str::from_utf8(&line[at + LENGTH.len()..]);
            length = digits.ok().and_then(|it| it.trim().parse().ok());
        } else if length.is_some() && line.trim_ascii().is_empty() {
            return length;
        }
    }
}

/// By way of a plain value: the derived reader of `Message` is large, and copies a document's text
/// for each kind of message that it tries.
fn parse(mut body: Vec<u8>) -> Result<Message, Malformed> {
    let mut value: Value = loop {
        match serde_json::from_slice(&body) {
            Ok(value) => break value,
            Err(_) if replace_invalid_text(&mut body) => {}
            Err(error) => return Err(Malformed::unparsable(error.to_string())),
        }
    };
    let mut take = |name: &str| value.get_mut(name).map(Value::take);
    let (id, params) = (take("id"), take("params").unwrap_or_default());
    Ok(match (take("method"), id.as_ref().and_then(request_id)) {
        (Some(Value::String(method)), Some(id)) => Request { id, method, params }.into(),
        (Some(Value::String(method)), None) if id.is_none() => {
            Notification { method, params }.into()
        }
        // The server has no use for what the editor answers.
        (None, Some(id)) => Response {
            id,
            response_result: Ok(Value::Null),
        }
        .into(),
        _ => {
            return Err(Malformed {
                id: id
                    .filter(|it| it.is_string() || it.is_number())
                    .unwrap_or_default(),
                code: ErrorCode::InvalidRequest,
                why: "it is no request, notification or response".into(),
            });
        }
    })
}

pub fn request_id(id: &Value) -> Option<RequestId> {
    match id {
        Value::String(id) => Some(id.clone().into()),
        id => Some(i32::try_from(id.as_i64()?).ok()?.into()),
    }
}

/// Editors send stray bytes and halves of surrogate pairs as their buffers hold them. Each becomes
/// a character of the same width, since a lost edit would spoil every later one. Says
/// whether there were any.
fn replace_invalid_text(body: &mut [u8]) -> bool {
    let (mut at, mut has_replaced) = (0, false);
    while let Err(error) = str::from_utf8(&body[at..]) {
        at += error.valid_up_to();
        (body[at], has_replaced) = (b'?', true);
    }
    let unit = |body: &[u8], at: usize| {
        let digits = body.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    at = 0;
    while let Some(plain) = body.get(at..).and_then(|it| memchr::memchr(b'\\', it)) {
        at += plain;
        match (unit(body, at), unit(body, at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 6,
            (Some(0xd800..=0xdfff), _) => {
                body[at..at + 6].copy_from_slice(b"\\ufffd");
                has_replaced = true;
            }
            _ => {}
        }
        at += 2;
    }
    has_replaced
}

//! The tree that both YAML and MessagePack stand for.

use std::borrow::Cow;
use std::cmp::Ordering;

use wavesmith_text::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Node<'a> {
    pub value: Value<'a>,
    /// In YAML source, a scalar's text or a collection's first token.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// Written with a minus sign.
    Signed(i64),
    Unsigned(u64),
    Nil,
    Boolean(bool),
    Float(f64),
    Text(Cow<'a, [u8]>),
    Binary(&'a [u8]),
    List(Vec<Node<'a>>),
    Map(Vec<(Node<'a>, Node<'a>)>),
}

impl<'a> From<Value<'a>> for Node<'a> {
    fn from(value: Value<'a>) -> Self {
        Node {
            value,
            span: Span::default(),
        }
    }
}

impl<'a> Node<'a> {
    pub fn text(&self) -> Option<&[u8]> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn unsigned(&self) -> Option<u64> {
        match self.value {
            Value::Unsigned(number) => Some(number),
            Value::Signed(number) => number.try_into().ok(),
            _ => None,
        }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Node<'a>] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> &[(Node<'a>, Node<'a>)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        let mut entries = self.entries().iter();
        let entry = entries.find(|(known, _)| known.text() == Some(key.as_bytes()));
        entry.map(|(_, value)| value)
    }
}

impl Value<'_> {
    /// The order in which LLVM stores keys: by type, then by value.
    #[inline]
    pub(crate) fn key_order(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Text(a), Value::Text(b)) => a.cmp(b),
            (Value::Signed(a), Value::Signed(b)) => a.cmp(b),
            (Value::Unsigned(a), Value::Unsigned(b)) => a.cmp(b),
            (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
            (Value::Float(a), Value::Float(b)) => a.total_cmp(b),
            _ => self.rank().cmp(&other.rank()),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Value::Signed(_) => 0,
            Value::Unsigned(_) => 1,
            Value::Nil => 2,
            Value::Boolean(_) => 3,
            Value::Float(_) => 4,
            Value::Text(_) => 5,
            Value::Binary(_) | Value::List(_) | Value::Map(_) => 6,
        }
    }

    /// For "found ..." in a message.
    pub(crate) fn describe(&self) -> String {
        match self {
            Value::Signed(number) => format!("the integer {number}"),
            Value::Unsigned(number) => format!("the integer {number}"),
            Value::Nil => "nil".into(),
            Value::Boolean(truth) => format!("the boolean {truth}"),
            Value::Float(number) => format!("the float {number:?}"),
            Value::Text(text) => format!("`{}`", String::from_utf8_lossy(text).escape_debug()),
            Value::Binary(_) => "binary data".into(),
            Value::List(items) if items.is_empty() => "nothing".into(),
            Value::List(items) => format!("a list of {}", items.len()),
            Value::Map(_) => "a map".into(),
        }
    }
}

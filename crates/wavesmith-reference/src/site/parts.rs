//! Packs JSON in which most values are repeated.

use serde_json::Value;
use std::collections::HashMap;

/// Holds each distinct part of the data once. A list is `[0, items...]` and an object is
/// `[keys, values...]`, where each entry is the number of a part.
#[derive(Default)]
pub struct Parts {
    numbers: HashMap<String, usize>,
    pub text: String,
}

impl Parts {
    pub fn add(&mut self, value: &Value) -> usize {
        let mut join = |first: usize, items: &mut dyn Iterator<Item = &Value>| {
            let items = items.map(|it| format!(",{}", self.add(it)));
            format!("[{first}{}]", String::from_iter(items))
        };
        let part = match value {
            Value::Array(items) => join(0, &mut items.iter()),
            Value::Object(map) => {
                let values = join(0, &mut map.values());
                let keys = Vec::from_iter(map.keys().map(String::as_str)).join(" ");
                format!("[{}{}", self.add(&keys.into()), &values[2..])
            }
            _ => value.to_string(),
        };
        let next = self.numbers.len();
        *self.numbers.entry(part).or_insert_with_key(|part| {
            self.text += part;
            self.text += ",\n";
            next
        })
    }
}

//! Building JSON with less code than `json!` expands to.

use serde_json::Value;

/// An object; each value is anything that converts to JSON.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::from_members(&mut [$(($key, serde_json::Value::from($value))),*])
    };
}
pub(crate) use object;

#[inline(never)]
pub fn from_members(members: &mut [(&str, Value)]) -> Value {
    let mut map = serde_json::Map::new();
    for (key, value) in members {
        map.insert((*key).into(), value.take());
    }
    map.into()
}

/// The items of an array; anything else has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

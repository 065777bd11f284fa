//! Sharing equal values.

use std::collections::HashMap;
use std::hash::Hash;

/// Gives each distinct value a number.
pub struct Pool<T> {
    numbers: HashMap<T, usize>,
    pub values: Vec<T>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool {
            numbers: HashMap::new(),
            values: Vec::new(),
        }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    pub fn add(&mut self, value: T) -> usize {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }
}

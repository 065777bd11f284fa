//! Stores equal values once, so that tables can refer to them by number.

use std::collections::HashMap;
use std::hash::Hash;

/// Gives each distinct value a number.
pub struct Interner<T> {
    numbers: HashMap<T, usize>,
    pub values: Vec<T>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner {
            numbers: HashMap::new(),
            values: Vec::new(),
        }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub fn add(&mut self, value: T) -> usize {
        *self.numbers.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() - 1
        })
    }
}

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

/// An array in which equal runs are stored once.
#[derive(Default)]
pub struct Runs {
    starts: HashMap<Vec<u32>, u32>,
    pub values: Vec<u32>,
}

impl Runs {
    pub fn add(&mut self, run: Vec<u32>) -> u32 {
        *self.starts.entry(run).or_insert_with_key(|run| {
            self.values.extend(run);
            (self.values.len() - run.len()) as u32
        })
    }
}

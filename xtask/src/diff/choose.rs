//! Seeded choices of the numbers, words and registers that mutations put in.

use super::statement::Register;
use fastrand::Rng;
use std::collections::BTreeMap;
use std::sync::LazyLock;

static VOCABULARY: LazyLock<BTreeMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut lists = BTreeMap::<_, Vec<_>>::new();
    for line in include_str!("vocabulary.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
    {
        let mut words = line.split_whitespace();
        if let Some(list) = words.next() {
            lists.entry(list).or_default().extend(words);
        }
    }
    lists
});

const CONSTANTS: [&str; 9] = [
    "inline", "inline", "inline", "integer", "integer", "integer", "wide", "float", "symbol",
];

pub struct Mutator {
    pub rng: Rng,
}

impl Mutator {
    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn place_in<T>(&mut self, items: &[T]) -> Option<usize> {
        self.rng.choice(0..items.len())
    }

    /// Small, or next to a power of two: the edge of some field.
    pub fn number(&mut self) -> i64 {
        match self.rng.u32(..8) {
            0..4 => self.rng.i64(0..4),
            4 => self.rng.i64(-1..17),
            kind => {
                let power = self.pick(&[
                    3, 4, 5, 6, 7, 8, 8, 10, 11, 12, 12, 13, 15, 16, 16, 19, 20, 21, 23, 24, 31, 32,
                ]);
                let edge = (1 << power) + self.pick(&[-4, -1, -1, 0, 0, 1]);
                if kind == 5 { -edge } else { edge }
            }
        }
    }

    /// A word from one of `lists`, with its blanks filled in.
    pub fn word(&mut self, lists: &[&str]) -> String {
        let list = &VOCABULARY[self.pick(lists)];
        let template = self.pick(list);
        let mut word = String::new();
        for character in template.chars() {
            match character {
                '~' => word.push(' '),
                'N' if word.ends_with([':', '(', ',', '[']) && !template.contains("NEXT") => {
                    word += &self.number().to_string();
                }
                '%' => {
                    let count = self.pick(&[1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5]);
                    let bits: Vec<_> = (0..count).map(|_| self.pick(&["0", "1"])).collect();
                    word += &format!("[{}]", bits.join(","));
                }
                _ => word.push(character),
            }
        }
        word
    }

    pub fn constant(&mut self) -> String {
        let constant = match self.one_in(6) {
            true => self.number().to_string(),
            false => self.word(&CONSTANTS),
        };
        match self.one_in(8) {
            true => self.word(&["forced"]).replace('X', &constant),
            false => constant,
        }
    }

    pub fn any_register(&mut self) -> String {
        let (file, width) = (
            self.pick(&["v", "v", "s", "s", "a"]),
            self.pick(&[1, 1, 2, 2, 4]),
        );
        let first = self.rng.u32(..8) * width;
        Register {
            before: "",
            file,
            first,
            width,
            half: "",
            after: "",
        }
        .name()
    }
}

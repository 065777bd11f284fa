//! Builds the perfect hash that the run-time `NameIndex` reads.

use wavesmith_text::hash::{bucket, hash_name, place};

pub struct NameIndex<'a> {
    names: &'a [&'a str],
    seeds: Vec<u16>,
    places: Vec<u16>,
}

impl<'a> NameIndex<'a> {
    /// Hash and displace: each bucket, fullest first, takes the first seed that puts all its
    /// names on free places.
    pub fn new(names: &'a [&'a str]) -> Self {
        let mut seeds = vec![0; names.len().div_ceil(4).next_power_of_two()];
        let mut places = vec![None; (names.len() * 5 / 4).next_power_of_two()];
        let mut buckets = vec![Vec::new(); seeds.len()];
        for (index, name) in names.iter().enumerate() {
            let hash = hash_name(name.as_bytes());
            buckets[bucket(hash, seeds.len())].push((index as u16, hash));
        }
        let mut order: Vec<_> = (0..buckets.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(buckets[index].len()));
        for index in order {
            let fits = |seed: u16| {
                let mut wanted: Vec<_> = buckets[index]
                    .iter()
                    .map(|&(_, hash)| place(hash, seed, places.len()))
                    .collect();
                wanted.sort_unstable();
                wanted.windows(2).all(|pair| pair[0] != pair[1])
                    && wanted.iter().all(|&at| places[at].is_none())
            };
            seeds[index] = (0..=u16::MAX)
                .find(|&seed| fits(seed))
                .expect("distinct names have distinct hashes");
            for &(name, hash) in &buckets[index] {
                let at = place(hash, seeds[index], places.len());
                places[at] = Some(name);
            }
        }
        NameIndex {
            names,
            seeds,
            places: places.into_iter().map(Option::unwrap_or_default).collect(),
        }
    }

    pub fn emit(&self, name: &str) -> String {
        let mut starts = vec![0];
        for name in self.names {
            starts.push(starts[starts.len() - 1] + name.len());
        }
        // The text is padded, so that any name can be copied as a block of 32 bytes.
        format!(
            "pub(crate) const {name}: NameIndex = NameIndex {{ text: {:?}, starts: &{starts:?}, seeds: &{:?}, places: &{:?} }};\n",
            self.names.concat() + &" ".repeat(32),
            self.seeds,
            self.places,
        )
    }
}

//! The names that only the instruction reference needs: encodings, their fields, operand classes.
//! They are kept out of the layouts, so that forms that differ only in these names share a layout.

use crate::Tables;
use crate::interner::Interner;
use std::collections::{BTreeMap, BTreeSet};

/// A form's encoding, then the class of each operand that is not a modifier.
pub type Description = Vec<String>;

#[derive(Default)]
pub struct Descriptions<'a> {
    descriptions: Interner<Description>,
    /// For each layout, the description that it has under each mnemonic.
    uses: BTreeMap<usize, BTreeMap<&'a str, usize>>,
}

impl<'a> Descriptions<'a> {
    pub fn add(&mut self, description: Description) -> usize {
        self.descriptions.add(description)
    }

    pub fn attach(&mut self, description: usize, mnemonic: &'a str, layout: usize) {
        let uses = self.uses.entry(layout).or_default();
        uses.entry(mnemonic).or_insert(description);
    }

    /// `mnemonics` are in the order of their indices.
    pub fn emit(&self, tables: &Tables, mnemonics: &[&str]) -> String {
        let mut words = Interner::default();
        let (mut lists, mut starts) = (Vec::new(), Vec::new());
        for description in &self.descriptions.values {
            starts.push(lists.len());
            lists.extend(description.iter().map(|word| words.add(word.as_str())));
        }
        // To save space, each layout stores its commonest description, and a sorted list holds
        // the mnemonics that have another.
        let (mut usual, mut exceptions) = (Vec::new(), BTreeSet::new());
        for (&layout, uses) in &self.uses {
            let count = |description: &usize| uses.values().filter(|it| *it == description).count();
            let distinct = BTreeSet::from_iter(uses.values().copied());
            let commonest = distinct.into_iter().max_by_key(count).unwrap_or_default();
            usual.resize(layout, 0);
            usual.push(starts[commonest]);
            for (mnemonic, &description) in uses.iter().filter(|it| *it.1 != commonest) {
                let index = mnemonics.partition_point(|name| name < mnemonic);
                exceptions.insert([layout, index, starts[description]]);
            }
        }
        let (encodings, pieces) = self.encodings(tables, &mut words);
        let mut word_starts = vec![0];
        for word in &words.values {
            word_starts.push(word_starts[word_starts.len() - 1] + word.len());
        }
        [
            format!("const WORDS: &str = {:?};\n", words.values.concat()),
            format!("const FEATURES: &str = {:?};\n", tables.targets.legend()),
            array("WORD_STARTS", "u16", &word_starts),
            array("DESCRIPTIONS", "u16", &lists),
            array("USUAL_DESCRIPTIONS", "u16", &usual),
            array(
                "OTHER_DESCRIPTIONS",
                "[u16; 3]",
                &Vec::from_iter(exceptions),
            ),
            array("ENCODINGS", "(u16, u32, u16, u16)", &encodings),
            array("PIECES", "(u16, u8, u8)", &pieces),
        ]
        .concat()
    }

    /// Each encoding's name, a mask of families and a range of pieces; and the pieces.
    fn encodings<'w>(
        &self,
        tables: &Tables<'w>,
        words: &mut Interner<&'w str>,
    ) -> (Vec<EncodingRow>, Vec<Piece>) {
        let mut families: BTreeMap<(usize, Vec<Piece>), u32> = BTreeMap::new();
        let members = tables.forms.sets.values().flatten();
        for name in BTreeSet::from_iter(members.map(|member| member.encoding)) {
            for family in 0..tables.targets.families.len() {
                if let Some(encoding) = tables.encodings.get(name, family, &tables.targets) {
                    let pieces = encoding.pieces.iter();
                    let pieces = pieces.map(|&(field, high, low)| (words.add(field), high, low));
                    let pieces = pieces.collect();
                    *families.entry((words.add(name), pieces)).or_default() |= 1 << family;
                }
            }
        }
        let (mut rows, mut all) = (Vec::new(), Vec::new());
        for ((name, pieces), families) in families {
            rows.push((name, families, all.len(), all.len() + pieces.len()));
            all.extend(pieces);
        }
        (rows, all)
    }
}

type EncodingRow = (usize, u32, usize, usize);
/// A field's name, and the highest and the lowest bit of one run of it.
type Piece = (usize, u8, u8);

fn array(name: &str, ty: &str, rows: &[impl std::fmt::Debug]) -> String {
    format!("static {name}: [{ty}; {}] = {rows:?};\n", rows.len())
}

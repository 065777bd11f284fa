//! The instruction rows: every mnemonic's forms on every family.

use crate::Tables;
use crate::decode_index::{self, Pattern};
use crate::descriptions::Descriptions;
use crate::encodings::deposit;
use crate::interner::{Interner, Runs};
use crate::layout::{Layout, Resolver};
use crate::perfect_hash::NameIndex;
use crate::table::{Result, Row, Table};
use crate::targets::Condition;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The suffixes, and the VOPD places, that a form can answer to; the index is the run-time bit.
/// The bit after them marks a synonym.
const VARIANTS: [&str; 9] = [
    "unsuffixed",
    "to_e32",
    "to_e64",
    "to_sdwa",
    "to_dpp",
    "to_e64_dpp",
    "dual_x",
    "dual_y",
    "dual3",
];

const MAX_SLOTS: usize = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Form<'a> {
    name: &'a str,
    layout: usize,
    opcode: u32,
    variants: u64,
    condition: Condition,
}

#[derive(Default)]
pub struct Instructions<'a> {
    /// For each mnemonic and family, the forms in the order in which they are tried.
    forms: BTreeMap<&'a str, HashMap<usize, Vec<Form<'a>>>>,
    layouts: Interner<Layout<'a>>,
    pub descriptions: Descriptions<'a>,
    /// The forms of each signature, set and family, which many instructions share.
    expansions: HashMap<(&'a str, &'a str, usize), Expansion<'a>>,
}

/// Forms that still lack their mnemonic and its opcode, each with the number of its description.
type Expansion<'a> = Vec<(Form<'a>, usize)>;

impl<'a> Instructions<'a> {
    pub fn parse(files: &'a [Table], tables: &Tables<'a>) -> Result<Self> {
        let mut all = Instructions::default();
        let mut owners = HashMap::new();
        for row in files.iter().flat_map(Table::rows) {
            let gate = row.words.iter().find_map(|word| word.strip_prefix('@'));
            let gate = gate
                .map(|gate| tables.targets.condition(&row, gate))
                .transpose()?
                .unwrap_or_default();
            let words: Vec<_> = row
                .words
                .iter()
                .copied()
                .filter(|&word| !word.starts_with('@') && !word.starts_with("synonym"))
                .collect();
            let synonym = row
                .words
                .iter()
                .find_map(|word| word.strip_prefix("synonym"));
            let [name, signature, set, ref opcodes @ ..] = words[..] else {
                return Err(
                    row.error("expected a name, a signature, forms and opcodes, or NAME = OTHER")
                );
            };
            let opcodes = parse_opcodes(&row, opcodes, tables)?;
            for family in 0..tables.targets.families.len() {
                let Some(gate) = tables.targets.residual(gate, family) else {
                    continue;
                };
                let mut forms = if signature == "=" {
                    let other = all
                        .forms
                        .get(set)
                        .ok_or_else(|| row.error(format!("no earlier row for `{set}`")))?;
                    other.get(&family).cloned().unwrap_or_default()
                } else if let Some(&Some(opcode)) = tables
                    .targets
                    .ancestry(family)
                    .find_map(|family| opcodes.get(&family))
                {
                    let forms = all.expand(&row, tables, signature, set, family)?.clone();
                    let variants = u64::from(synonym.is_some()) << VARIANTS.len();
                    let name = synonym
                        .and_then(|rest| rest.strip_prefix('='))
                        .unwrap_or(name);
                    for (form, description) in &forms {
                        all.descriptions.attach(*description, name, form.layout);
                    }
                    let named = |(form, _): &(Form, usize)| Form {
                        name,
                        opcode: form.opcode + opcode,
                        variants: form.variants | variants,
                        ..*form
                    };
                    let forms: Vec<_> = forms.iter().map(named).collect();
                    all.claim(&row, &forms, family, gate, &mut owners)?;
                    forms
                } else {
                    continue;
                };
                forms
                    .iter_mut()
                    .for_each(|form| form.condition = form.condition.and(gate));
                all.forms
                    .entry(name)
                    .or_default()
                    .entry(family)
                    .or_default()
                    .extend(forms);
            }
        }
        let is_used = |name: &str| all.expansions.keys().any(|key| key.0 == name);
        let signatures = tables.signatures.iter();
        let unused = signatures.filter(|(name, it)| !it.is_included && !is_used(name));
        let faults: Vec<_> = unused
            .map(|(name, it)| {
                it.row
                    .error(format!("no instruction has the signature `{name}`"))
            })
            .collect();
        if faults.is_empty() {
            Ok(all)
        } else {
            Err(faults.join("; "))
        }
    }

    fn expand(
        &mut self,
        row: &Row,
        tables: &Tables<'a>,
        signature: &'a str,
        set: &'a str,
        family: usize,
    ) -> Result<&Expansion<'a>> {
        let key = (signature, set, family);
        if !self.expansions.contains_key(&key) {
            let signature = tables
                .signatures
                .get(signature)
                .ok_or_else(|| row.error(format!("unknown signature `{signature}`")))?;
            let members = tables
                .forms
                .sets
                .get(set)
                .ok_or_else(|| row.error(format!("unknown set of forms `{set}`")))?;
            let mut forms = Expansion::new();
            for member in members {
                let Some(encoding) =
                    &tables
                        .encodings
                        .get(member.encoding, family, &tables.targets)
                else {
                    continue;
                };
                let form = &tables.forms.forms[member.form];
                let variants = VARIANTS.iter().rev().fold(0, |bits, name| {
                    bits << 1 | u64::from(form.traits.contains(name))
                });
                // A form that names no spelling answers to the bare mnemonic and to `_e32`.
                let variants = if variants == 0 { 0b11 } else { variants };
                for halves in [false, true] {
                    let known = tables.targets.families[family].common;
                    let mut resolver = Resolver {
                        tables,
                        family,
                        form,
                        encoding,
                        signature,
                        halves,
                        known,
                    };
                    for (condition, mut layout) in resolver.layouts(&member.when)? {
                        let mut description = vec![member.encoding.into()];
                        description.append(&mut layout.classes);
                        let layout = self.layouts.add(layout);
                        let form = Form {
                            name: "",
                            layout,
                            opcode: member.opcode_offset,
                            variants,
                            condition,
                        };
                        if forms.iter().all(|(other, _)| *other != form) {
                            forms.push((form, self.descriptions.add(description)));
                        }
                    }
                }
            }
            self.expansions.insert(key, forms);
        }
        Ok(&self.expansions[&key])
    }

    /// Refuses an opcode that is too wide, or that another instruction has on the same processors.
    fn claim(
        &self,
        row: &Row,
        forms: &[Form<'a>],
        family: usize,
        gate: Condition,
        owners: &mut HashMap<(usize, u128, u64), (&'a str, Condition)>,
    ) -> Result<()> {
        for form in forms {
            let layout = &self.layouts.values[form.layout];
            if u64::from(form.opcode) >> layout.opcode.len() != 0 {
                return Err(row.error(format!(
                    "the opcode {:x} is too wide for its field",
                    form.opcode
                )));
            }
            let mut bits = layout.base;
            deposit(&mut bits, &layout.opcode, form.opcode.into());
            match owners.insert((family, bits, form.variants), (form.name, gate)) {
                Some((other, other_gate)) if other != form.name && other_gate == gate => {
                    return Err(row.error(format!("`{other}` has the same encoding")));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn roles(&self) -> BTreeSet<&'a str> {
        self.layouts
            .values
            .iter()
            .flat_map(|layout| layout.roles.iter().copied())
            .collect()
    }

    /// The mnemonics, sorted. A mnemonic's place in this list is its number at run time.
    pub fn mnemonics(&self) -> Vec<&'a str> {
        self.forms.keys().copied().collect()
    }

    /// The mnemonics that some form has for its own name, which an alias never is.
    pub fn opcodes(&self) -> BTreeSet<&'a str> {
        let forms = self.forms.values().flat_map(HashMap::values).flatten();
        forms.map(|form| form.name).collect()
    }

    pub fn emit(&self, families: usize) -> String {
        let names = self.mnemonics();
        let mut conditions = Interner::default();
        let (mut forms, mut entries) = (Vec::<u64>::new(), Vec::<u32>::new());
        let mut starts = HashMap::new();
        let mut patterns: Vec<Vec<Pattern>> = (0..families).map(|_| Vec::new()).collect();
        for (family, patterns) in patterns.iter_mut().enumerate() {
            for (mnemonic, by_family) in &self.forms {
                let own = by_family.get(&family).map_or(&[][..], Vec::as_slice);
                let start = *starts.entry(own).or_insert_with(|| {
                    forms.extend(own.iter().map(|form| {
                        let name = names.partition_point(|name| *name < form.name) as u64;
                        let condition = conditions.add(form.condition) as u64;
                        form.layout as u64
                            | name << 16
                            | u64::from(form.opcode) << 32
                            | condition << 44
                            | form.variants << 52
                    }));
                    forms.len() - own.len()
                });
                entries.push((start << 8 | own.len()) as u32);
                for (index, form) in (start..).zip(own) {
                    if form.name == *mnemonic && form.variants >> VARIANTS.len() & 1 == 0 {
                        patterns.push(Pattern::new(
                            index,
                            &self.layouts.values[form.layout],
                            form.opcode,
                        ));
                    }
                }
            }
        }
        let (mut slots, mut lists) = (Interner::default(), Runs::default());
        let mut layouts = String::new();
        for layout in &self.layouts.values {
            assert!(layout.slots.len() <= MAX_SLOTS, "too many slots");
            let list = layout.slots.iter().map(|slot| slots.add(slot) as u32);
            layouts += &format!(
                "Layout {{ {}, fixed: {:?}, first_slot: {}, slot_count: {} }},\n",
                layout.fields,
                [0, 32, 64, 96].map(|shift| (layout.fixed >> shift) as u32),
                lists.add(list.collect()),
                layout.slots.len()
            );
        }
        // Padding lets the reader take `MAX_SLOTS` from any list, and index conditions by a byte.
        let lists = [lists.values, vec![0; MAX_SLOTS]].concat();
        assert!(conditions.values.len() <= 256, "too many conditions");
        conditions.values.resize(256, Condition::default());
        let selecting = Vec::from_iter(self.layouts.values.iter().map(|it| it.selecting));
        let slot_rows: String = slots
            .values
            .iter()
            .map(|slot| format!("{slot},\n"))
            .collect();
        let condition_rows: String = conditions
            .values
            .iter()
            .map(|condition| condition.emit() + ",\n")
            .collect();
        [
            NameIndex::new(&names).emit("MNEMONICS"),
            decode_index::emit(&patterns),
            format!("static ENTRIES: [u32; {}] = {entries:?};\n", entries.len()),
            format!("static FORMS: [u64; {}] = {forms:?};\n", forms.len()),
            format!(
                "static CONDITIONS: [Condition; {}] = [\n{condition_rows}];\n",
                conditions.values.len()
            ),
            format!(
                "static LAYOUTS: [Layout; {}] = [\n{layouts}];\n",
                self.layouts.values.len()
            ),
            format!(
                "static SELECTING: [u32; {}] = {selecting:?};\n",
                selecting.len()
            ),
            format!("const MAX_SLOTS: usize = {MAX_SLOTS};\n"),
            format!("static SLOT_LISTS: [u16; {}] = {lists:?};\n", lists.len()),
            format!(
                "pub(crate) static SLOTS: [Slot; {}] = [\n{slot_rows}];\n",
                slots.values.len()
            ),
        ]
        .concat()
    }
}

/// `FAMILY=OPCODE`, or `FAMILY=-` where the instruction ends.
fn parse_opcodes(
    row: &Row,
    words: &[&str],
    tables: &Tables,
) -> Result<HashMap<usize, Option<u32>>> {
    let parse = |word: &&str| {
        let (family, opcode) = word
            .split_once('=')
            .ok_or_else(|| row.error("expected FAMILY=OPCODE"))?;
        Ok((
            tables.targets.family(row, family)?,
            (opcode != "-").then(|| row.hex(opcode)).transpose()?,
        ))
    };
    words.iter().map(parse).collect()
}

//! How two versions of some kernels differ, apart from where their code lies and what its labels are called.

mod code;
mod fields;

use foldhash::{HashMap, HashSet};
use wavesmith_object::Error;
use wavesmith_program::{Program, Routine};

use crate::Place;

/// One of the two versions.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub program: &'a Program<'a>,
    /// The routines to compare, by their indices.
    pub routines: &'a [usize],
}

/// Every pair in it has the old first. It holds only what differs.
#[derive(Debug, Default)]
pub struct Difference {
    /// What belongs to the whole file, such as its GPU.
    pub fields: Vec<Field>,
    pub routines: Vec<Changed>,
}

#[derive(Debug)]
pub struct Changed {
    /// Absent in a version that lacks the routine.
    pub names: [Option<String>; 2],
    pub hunks: Vec<Hunk>,
    pub descriptor: Vec<Field>,
    pub metadata: Vec<Field>,
}

/// A run of instructions that differ.
#[derive(Debug)]
pub struct Hunk {
    /// Those around it that are the same, as they are in the new version.
    pub before: Vec<Place>,
    pub after: Vec<Place>,
    pub removed: Vec<Place>,
    pub added: Vec<Place>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    /// Absent in a version that lacks the field.
    pub values: [Option<String>; 2],
}

impl Difference {
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty() && self.routines.is_empty()
    }
}

/// Each hunk gets up to `context` instructions on either side.
pub fn compare(sides: [Side; 2], context: usize) -> Result<Difference, Error> {
    let [old, new] = sides.map(|it| fields::Fields::new(it.program.object));
    let described = [old?, new?];
    let mut readers = sides.map(|it| code::Reader::new(it.program));
    let (mut texts, mut routines) = (code::Texts::default(), Vec::new());
    for pair in pair_up(sides) {
        let routine = |side: usize| Some(&sides[side].program.routines[pair[side]?]);
        let name = |it: &Routine| String::from_utf8_lossy(it.name).into_owned();
        let mut changed = Changed {
            names: [0, 1].map(|side| routine(side).map(name)),
            hunks: Vec::new(),
            descriptor: Vec::new(),
            metadata: Vec::new(),
        };
        if let ([Some(old), Some(new)], Some(both)) = (pair, routine(0).zip(routine(1))) {
            let codes = [
                readers[0].read(old, &mut texts),
                readers[1].read(new, &mut texts),
            ];
            changed.hunks = code::compare(&codes, &texts, context);
            changed.descriptor = fields::of_descriptors(both.into());
            changed.metadata = fields::differing([
                described[0].of_kernel(both.0),
                described[1].of_kernel(both.1),
            ]);
        }
        let has_fields = !changed.descriptor.is_empty() || !changed.metadata.is_empty();
        if has_fields || !changed.hunks.is_empty() || changed.names[0] != changed.names[1] {
            routines.push(changed);
        }
    }
    let fields = fields::differing(described.map(|it| it.of_file));
    Ok(Difference { fields, routines })
}

/// Routines pair up by name. If that leaves one on each side, it has been renamed.
fn pair_up(sides: [Side; 2]) -> Vec<[Option<usize>; 2]> {
    let name = |side: usize, index: usize| sides[side].program.routines[index].name;
    let mut unpaired = HashMap::<_, Vec<_>>::default();
    for &index in sides[1].routines.iter().rev() {
        unpaired.entry(name(1, index)).or_default().push(index);
    }
    let partner = |&old: &usize| [Some(old), unpaired.get_mut(name(0, old)).and_then(Vec::pop)];
    let mut pairs = Vec::from_iter(sides[0].routines.iter().map(partner));
    let left = HashSet::from_iter(unpaired.into_values().flatten());
    let added = Vec::from_iter(sides[1].routines.iter().filter(|it| left.contains(it)));
    let mut removed = Vec::from_iter(pairs.iter_mut().filter(|it| it[1].is_none()));
    match (&mut removed[..], &added[..]) {
        ([pair], [new]) => pair[1] = Some(**new),
        _ => pairs.extend(added.into_iter().map(|&it| [None, Some(it)])),
    }
    pairs
}

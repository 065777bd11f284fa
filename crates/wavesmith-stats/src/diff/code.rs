//! Lining up the instructions of two routines.
//!
//! Instructions are compared as text, with a blank for each distance within the routine. Once they
//! are lined up, two branches still differ if they lead to places that do not correspond.

use std::ops::Range;

use foldhash::HashMap;
use imara_diff::{Algorithm, Diff, Token};
use wavesmith_isa::{Inst, Target, Traits};
use wavesmith_object::{RelocationKind, Symbol, elf};
use wavesmith_program::addresses::{Part, Relative};
use wavesmith_program::{AddressMap, Flow, Kind, Program, Site};

use super::Hunk;
use crate::place::{self, Place};

/// A number for each different text of an instruction.
#[derive(Default)]
pub struct Texts(HashMap<String, Token>);

impl Texts {
    fn token(&mut self, text: String) -> Token {
        let next = Token(self.0.len() as u32);
        *self.0.entry(text).or_insert(next)
    }
}

/// The instructions of one routine, in the order of their addresses.
pub struct Code<'a> {
    program: &'a Program<'a>,
    target: Target,
    start: Site,
    tokens: Vec<Token>,
    /// In the section.
    offsets: Vec<u64>,
    /// For an instruction that points into the routine, by its index, the offset that it points at.
    goals: HashMap<usize, u64>,
}

/// What a distance points at.
enum Goal {
    Within(u64),
    Named(String),
}

pub struct Reader<'a> {
    program: &'a Program<'a>,
    addresses: AddressMap,
    /// Functions and variables, in the order of their places.
    symbols: Vec<(Site, &'a Symbol<'a>)>,
    /// By their wave size and bytes, the instructions that point at nothing.
    known: HashMap<(u32, &'a [u8]), Token>,
}

impl<'a> Reader<'a> {
    pub fn new(program: &'a Program<'a>) -> Reader<'a> {
        let symbols = program.object.symbols.iter();
        let typed = symbols.filter(|it| matches!(it.kind, elf::STT_FUNC | elf::STT_OBJECT));
        let mut symbols = Vec::from_iter(typed.filter_map(|it| Some((Site::of_symbol(it)?, it))));
        symbols.sort_by_key(|it| (it.0, &it.1.name));
        Reader {
            program,
            addresses: AddressMap::new(program.object),
            symbols,
            known: HashMap::default(),
        }
    }

    /// A routine reaches to the next, since handwritten code may go on past its symbol's size.
    fn extent(&self, index: usize) -> Range<u64> {
        let (routines, start) = (&self.program.routines, self.program.routines[index].start);
        let is_later = |it: &Site| it.section == start.section && it.offset > start.offset;
        let next = routines[index + 1..].iter().find(|it| it.start != start);
        let header = next.and_then(|it| match it.kind {
            Kind::Kernel(_, site) => Some(site),
            _ => None,
        });
        let ends = next
            .map(|it| it.start)
            .into_iter()
            .chain(header)
            .filter(is_later);
        let size = self.program.object.section(start.section).data.len() as u64;
        start.offset..ends.map(|it| it.offset).fold(size, u64::min)
    }

    pub fn read(&mut self, index: usize, texts: &mut Texts) -> Code<'a> {
        let (program, extent) = (self.program, self.extent(index));
        let (target, start) = (
            program.routines[index].target,
            program.routines[index].start,
        );
        let bytes = &program.object.section(start.section).data[..extent.end as usize];
        let mut code = Code {
            program,
            target,
            start,
            tokens: Vec::new(),
            offsets: Vec::new(),
            goals: HashMap::default(),
        };
        // The literals that hold a distance from the program counter, by their offsets.
        let mut distances = HashMap::<u64, Goal>::default();
        let (mut inst, mut site, mut unpadded) = (Inst::default(), start, 0);
        while let Some(rest @ [_, ..]) = bytes.get(site.offset as usize..) {
            code.offsets.push(site.offset);
            if let Err(why) = inst.decode_as_hardware(&target, rest) {
                code.tokens.push(texts.token(place::as_words(rest, &why)));
                if rest.iter().take(why.size).any(|&it| it != 0) {
                    unpadded = code.tokens.len();
                }
                site = site.moved(why.size as i64);
                continue;
            }
            let (flow, own) = (Flow::from(&inst), &rest[..inst.size()]);
            if flow.uses_pc
                && let Some(relative) = Relative::at(&target, bytes, site.offset as usize)
            {
                let counter = site.moved(relative.base.into());
                for term in &relative.literals {
                    let goal = match term.part {
                        Part::High => Goal::Named("the high half".into()),
                        _ => self.relative(counter, relative.distance, term.offset, &extent),
                    };
                    distances.insert(term.offset, goal);
                }
            }
            let field = inst
                .literal()
                .map_or(site, |it| site.moved(it.offset.into()));
            let goal = match (
                distances.remove(&field.offset),
                program.relocations.at(field),
            ) {
                (None, Some(it))
                    if flow.label.is_none()
                        || Site::of_relocation(program.object, it).is_none() =>
                {
                    let name = program.object.name_of(it.referent).escape_ascii();
                    Some(Goal::Named(format!("{name}{:+}@{:?}", it.addend, it.kind)))
                }
                (None, Some(it)) => {
                    Site::of_relocation(program.object, it).map(|it| self.goal(it, site, &extent))
                }
                (None, None) => (flow.label)
                    .map(|it| self.goal(site.moved(it + own.len() as i64), site, &extent)),
                (goal, _) => goal,
            };
            let mut token = |symbol| texts.token(place::print(&inst, &target, symbol));
            code.tokens.push(match &goal {
                None => *self
                    .known
                    .entry((target.lanes(), own))
                    .or_insert_with(|| token(None)),
                Some(Goal::Named(name)) => token(Some(name)),
                Some(Goal::Within(offset)) => {
                    code.goals.insert(code.tokens.len(), *offset);
                    token(Some("a label"))
                }
            });
            if !inst.opcode().traits().has(Traits::FILLER) && own != [0; 4] {
                unpadded = code.tokens.len();
            }
            site = site.moved(own.len() as i64);
        }
        code.tokens.truncate(unpadded);
        code.offsets.truncate(unpadded);
        code
    }

    /// Where the literal at `field` leads from `counter`, whether or not it has been linked.
    fn relative(&self, counter: Site, distance: i64, field: u64, extent: &Range<u64>) -> Goal {
        use RelocationKind::{GotPcRel, GotPcRel32Lo};
        let (object, section) = (self.program.object, counter.section);
        let by_name = |name: &[u8]| Goal::Named(format!("the address of {}", name.escape_ascii()));
        let site = match self.program.relocations.at(Site {
            section,
            offset: field,
        }) {
            Some(relocation) => match Site::of_relocation(object, relocation) {
                Some(site) if !matches!(relocation.kind, GotPcRel | GotPcRel32Lo) => {
                    site.moved(counter.offset as i64 - field as i64)
                }
                _ => return by_name(object.name_of(relocation.referent)),
            },
            None if object.linked => {
                let address = place::address(self.program, counter).wrapping_add_signed(distance);
                match self.addresses.site_at(address) {
                    Some(site) => site,
                    None => return Goal::Named(distance.to_string()),
                }
            }
            None => counter.moved(distance),
        };
        let table = Some(object.section(site.section)).filter(|it| *it.name == *b".got");
        match table.and_then(|it| it.relocations.iter().find(|it| it.offset == site.offset)) {
            Some(entry) => {
                let local = self
                    .addresses
                    .site_at(entry.addend as u64)
                    .and_then(|it| self.symbol_at(it));
                match object.name_of(entry.referent) {
                    [] => by_name(local.map_or(&[], |it| &it.1.name)),
                    name => by_name(name),
                }
            }
            None => self.goal(site, counter, extent),
        }
    }

    /// The function or the variable that holds a place.
    fn symbol_at(&self, site: Site) -> Option<(Site, &'a Symbol<'a>)> {
        let before = &self.symbols[..self.symbols.partition_point(|it| it.0 <= site)];
        let holds = |(start, symbol): &(Site, &Symbol)| {
            start.section == site.section && site.offset - start.offset < symbol.size.max(1)
        };
        before.last().copied().filter(holds)
    }

    fn goal(&self, site: Site, from: Site, extent: &Range<u64>) -> Goal {
        if site.section == from.section && (extent.start..extent.end).contains(&site.offset) {
            return Goal::Within(site.offset);
        }
        let section = self.program.object.section(site.section);
        Goal::Named(match self.symbol_at(site) {
            Some((start, it)) if it.kind == elf::STT_OBJECT || start == site => {
                format!("{}+{}", it.name.escape_ascii(), site.offset - start.offset)
            }
            Some((_, function)) => format!("a label in {}", function.name.escape_ascii()),
            None => format!("a label in {}", section.name.escape_ascii()),
        })
    }
}

impl Code<'_> {
    fn places(&self, indices: Range<usize>) -> Vec<Place> {
        let site = |&offset| Site {
            offset,
            ..self.start
        };
        let sites = self.offsets[indices].iter().map(site);
        sites
            .map(|it| Place::new(self.program, &self.target, it))
            .collect()
    }

    /// The index of the instruction that the one at `index` points at.
    fn goal(&self, index: usize) -> Option<usize> {
        let offset = self.goals.get(&index)?;
        Some(self.offsets.partition_point(|it| it < offset))
    }
}

/// The indices of the instructions that are the same in both.
fn line_up(codes: &[Code; 2], texts: &Texts) -> Vec<[usize; 2]> {
    let mut diff = Diff::default();
    diff.compute_with(
        Algorithm::Myers,
        &codes[0].tokens,
        &codes[1].tokens,
        texts.0.len() as u32,
    );
    let old = (0..codes[0].tokens.len()).filter(|&it| !diff.is_removed(it as u32));
    let new = (0..codes[1].tokens.len()).filter(|&it| !diff.is_added(it as u32));
    let pairs = Vec::from_iter(old.zip(new).map(<[usize; 2]>::from));
    let leads_alike = |pair: &[usize; 2]| {
        let [Some(old), Some(new)] = [0, 1].map(|side| codes[side].goal(pair[side])) else {
            return true;
        };
        let goals = [old, new];
        let [one, other] = [0, 1].map(|side| pairs.partition_point(|it| it[side] < goals[side]));
        // Where a patch repeats the code beside it, either copy may have been taken for the new one.
        let (first, last) = (one.min(other), one.max(other));
        let gap = |at: usize, side: usize| {
            let start = at.checked_sub(1).map_or(0, |it| pairs[it][side] + 1);
            pairs
                .get(at)
                .map_or(codes[side].tokens.len(), |it| it[side])
                - start
        };
        let could_slide = || {
            let edit = [first, last]
                .into_iter()
                .flat_map(|at| [gap(at, 0), gap(at, 1)])
                .max();
            Some(last - first) <= edit && codes[0].tokens.get(old) == codes[1].tokens.get(new)
        };
        one == other || could_slide()
    };
    pairs.iter().copied().filter(leads_alike).collect()
}

pub fn compare(codes: &[Code; 2], texts: &Texts, context: usize) -> Vec<Hunk> {
    let ends = [0, 1].map(|side| codes[side].tokens.len());
    let (mut edits, mut next) = (Vec::new(), [0, 0]);
    for pair in line_up(codes, texts).into_iter().chain([ends]) {
        if pair != next {
            edits.push([next[0]..pair[0], next[1]..pair[1]]);
        }
        next = pair.map(|it| it + 1);
    }
    // No instruction is shown twice.
    let mut shown = 0;
    let hunk = |(index, [old, new]): (usize, &[Range<usize>; 2])| {
        let limit = edits.get(index + 1).map_or(ends[1], |it| it[1].start);
        let before = new.start.saturating_sub(context).max(shown)..new.start;
        shown = new.end.saturating_add(context).min(limit);
        Hunk {
            before: codes[1].places(before),
            after: codes[1].places(new.end..shown),
            removed: codes[0].places(old.clone()),
            added: codes[1].places(new.clone()),
        }
    };
    edits.iter().enumerate().map(hunk).collect()
}

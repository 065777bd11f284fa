//! Distances in code that the source gives as numbers, so that new instructions would spoil them.
//!
//! One may hide in a `.long`, a symbol or a macro. So they are found by trial: such a distance stays
//! the same although its two ends have moved apart.

use std::ops::RangeInclusive;

use foldhash::HashSet;
use wavesmith_asm::{Assembled, Diagnostic, SourceMap, Statement};
use wavesmith_isa::{Inst, Instruction, Operation};
use wavesmith_object::{Object, SectionId};
use wavesmith_program::addresses::{At, Tracker};
use wavesmith_program::{Program, Site, is_code};

/// How many statements after `s_getpc_b64` may go into working out an address.
const ADDRESS_REACH: usize = 6;

/// What one version of a source assembles to.
pub struct Build {
    pub object: Object<'static>,
    pub map: SourceMap,
    /// Those that have bytes, in the order of their places.
    pub statements: Vec<Statement>,
    /// Each branch and each address worked out from the program counter: whence and whither.
    distances: Vec<[Site; 2]>,
    targets: HashSet<Site>,
    /// Where the program counter is read.
    pc_reads: Vec<Site>,
}

impl Build {
    /// The error holds the faults that keep the source from assembling.
    pub fn new(assembled: Assembled) -> Result<Build, Vec<Diagnostic>> {
        let object = assembled.object.ok_or(assembled.diagnostics)?;
        let (distances, pc_reads) = sweep(&object);
        Ok(Build {
            statements: assembled.source_map.placed_statements().collect(),
            map: assembled.source_map,
            object,
            targets: distances.iter().map(|it| it[1]).collect(),
            distances,
            pc_reads,
        })
    }

    /// The index of the statement whose bytes hold `site`, or of the nearest before it.
    pub fn index_of(&self, site: Site) -> Option<usize> {
        let after = (self.statements)
            .partition_point(|it| (it.section, it.offset) <= (site.section, site.offset));
        after
            .checked_sub(1)
            .filter(|&it| self.statements[it].section == site.section)
    }

    /// Whether a branch or a worked-out address leads to `site`.
    pub fn is_target(&self, site: Site) -> bool {
        self.targets.contains(&site)
    }

    /// For each statement, whether it lies between `s_getpc_b64` and a relocation that counts from
    /// there. The addend of that gives the distance as a number.
    pub fn pinned(&self) -> Vec<bool> {
        let mut pinned = vec![false; self.statements.len()];
        let reads = Vec::from_iter(self.pc_reads.iter().filter_map(|&it| self.index_of(it)));
        for (number, &read) in reads.iter().enumerate() {
            let next = reads
                .get(number + 1)
                .copied()
                .unwrap_or(self.statements.len());
            let mut later = (read + 1..next).take(ADDRESS_REACH);
            if let Some(last) = later.rfind(|&it| self.statements[it].text.contains('@')) {
                pinned[read + 1..=last].fill(true);
            }
        }
        pinned
    }

    /// The indices of the statements between the ends of each distance that `new` has spoiled.
    pub fn spoiled_by(&self, new: &Build) -> Vec<RangeInclusive<usize>> {
        let pairs = self.paired_with(new).unwrap_or_default();
        // Going to what has been put before a statement is as good as going to the statement.
        let is_same_place = |was: Site, is: Site| {
            let at = pairs.partition_point(|[it, _]| {
                (it.section, it.offset + it.size) <= (was.section, was.offset)
            });
            let Some([old, new]) = pairs.get(at).filter(|it| it[0].section == was.section) else {
                return true;
            };
            let earlier = pairs[..at].last().filter(|it| it[0].section == was.section);
            match was.offset.saturating_sub(old.offset) {
                0 => (earlier.map_or(0, |[_, it]| it.offset + it.size)..=new.offset)
                    .contains(&is.offset),
                inside => is.offset == new.offset + inside,
            }
        };
        let length = |[from, to]: [Site; 2]| to.offset.wrapping_sub(from.offset);
        let both = self.distances.iter().zip(&new.distances);
        let wrong =
            both.filter(|&(&was, &is)| length(was) == length(is) && !is_same_place(was[1], is[1]));
        let span = |(&[from, to], _): (&[Site; 2], _)| {
            let last = to.moved(if from < to { -1 } else { 0 });
            let [from, to] = [self.index_of(from)?, self.index_of(last)?];
            Some(from.min(to) + 1..=from.max(to))
        };
        wrong.filter_map(span).collect()
    }

    /// Pairs each statement with its copy in `new`, a build with lines inserted. Padding is left out.
    fn paired_with<'a>(&'a self, new: &'a Build) -> Option<Vec<[&'a Statement; 2]>> {
        let is_padding = |it: &Statement| it.text.contains("align") && !it.is_instruction;
        let mut later = new.statements.iter();
        let pair = |it: &'a Statement| Some([it, later.find(|new| new.text == it.text)?]);
        self.statements
            .iter()
            .filter(|it| !is_padding(it))
            .map(pair)
            .collect()
    }
}

/// Reads all the code straight through, whether any path reaches it or not.
fn sweep(object: &Object) -> (Vec<[Site; 2]>, Vec<Site>) {
    let (program, target) = (&Program::new(object, None), &object.target);
    let (mut distances, mut pc_reads, mut inst) = (Vec::new(), Vec::new(), Inst::default());
    // Firmware that preloads arguments enters a kernel at a fixed distance from its start.
    for routine in &program.routines {
        distances.extend(routine.entries().skip(1).map(|it| [routine.start, it.site]));
    }
    for (number, _) in (0..).zip(&object.sections).filter(|it| is_code(it.1)) {
        let (section, mut tracker) = (SectionId(number), Tracker::default());
        let mut next = Site { section, offset: 0 };
        while let code @ [_, ..] = program.code_at(next) {
            if let Err(why) = inst.decode_as_hardware(target, code) {
                next.offset += why.size as u64;
                continue;
            }
            let (instruction, site) = (&Instruction::new(&inst, target), next);
            let at = At {
                instruction,
                site,
                index: site.offset as usize,
                program: Some(program),
            };
            if let Some(address) = tracker.address(at) {
                let offset = address.origin as u64;
                distances.push([Site { section, offset }, address.site]);
            }
            pc_reads
                .extend((instruction.opcode.operation() == Some(Operation::GetPc)).then_some(site));
            let is_taken = tracker.decision(instruction) == Some(true);
            tracker.step(at);
            next.offset += u64::from(instruction.size);
            if let Some(distance) = instruction
                .branch_offset()
                .filter(|_| program.relocations.at(site).is_none())
            {
                distances.push([site, next.moved(distance)]);
                // A long jump has one way for each sign, and the other works out a wrong address.
                next = next.moved(if is_taken { distance.max(0) } else { 0 });
            }
        }
    }
    (distances, pc_reads)
}

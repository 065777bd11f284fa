//! `--gc-sections`: keeps only what exported symbols reach.

use super::Linker;
use super::parts::{Form, Liveness};
use super::symbols::Place;
use crate::elf::*;
use crate::{Relocation, Section};

/// Sections that a loader uses although nothing refers to them.
fn is_root(section: &Section) -> bool {
    match section.kind {
        _ if section.has(SHF_GNU_RETAIN) => true,
        _ if section.has(SHF_LINK_ORDER) => false,
        SHT_INIT_ARRAY | SHT_FINI_ARRAY | SHT_PREINIT_ARRAY => true,
        SHT_NOTE => section.group.is_none(),
        _ => {
            let name = &*section.name;
            matches!(name, b".init" | b".fini" | b".jcr")
                || [&b".init_array"[..], b".ctors", b".dtors"]
                    .iter()
                    .any(|prefix| name.starts_with(prefix))
        }
    }
}

struct Worklist {
    reached: Vec<bool>,
    /// Reached, but not yet followed.
    pending: Vec<u32>,
}

impl Worklist {
    fn reach(&mut self, part: u32) {
        if !std::mem::replace(&mut self.reached[part as usize], true) {
            self.pending.push(part);
        }
    }
}

impl Linker<'_> {
    pub(super) fn collect_garbage(&mut self) {
        let (followers, bound) = self.followers();
        let mut worklist = Worklist {
            reached: vec![false; self.parts.all.len()],
            pending: Vec::new(),
        };
        for (part, index) in self.parts.all.iter_mut().zip(0..) {
            let loaded = part.section.has(SHF_ALLOC);
            part.pieces
                .iter_mut()
                .for_each(|piece| piece.live = !loaded);
            if is_root(part.section)
                || part.form == Form::Frames
                || !loaded && !bound[index as usize]
            {
                worklist.reach(index);
            }
        }
        let exported = (0..self.symbols.global_count as u32)
            .filter(|&index| self.symbols[index].is_exported());
        let entries = [&b"_start"[..], b"_init", b"_fini"].map(|name| self.symbols.global(name));
        for index in exported
            .chain(entries.into_iter().flatten())
            .collect::<Vec<_>>()
        {
            self.reach_symbol(index, 0, &mut worklist);
        }
        while let Some(index) = worklist.pending.pop() {
            let part = &self.parts[index];
            let (section, file, form) = (part.section, part.file, part.form);
            if !part.is_live() {
                continue;
            }
            followers[index as usize]
                .iter()
                .for_each(|&follower| worklist.reach(follower));
            if !section.has(SHF_ALLOC) && !bound[index as usize] {
                continue;
            }
            for &Relocation {
                referent, addend, ..
            } in &section.relocations
            {
                let symbol = self.symbols.index(file, referent);
                self.symbols.all[symbol as usize].used = true;
                // Unwind information describes code, and is no reason to keep it.
                let describes =
                    |part: u32| self.parts[part].section.has(SHF_EXECINSTR) || bound[part as usize];
                if !matches!(self.symbols[symbol].place, Place::Part { part, .. } if form == Form::Frames && describes(part))
                {
                    self.reach_symbol(symbol, addend, &mut worklist);
                }
            }
        }
        for (part, reached) in self.parts.all.iter_mut().zip(worklist.reached) {
            if part.is_live() && !reached {
                part.liveness = Liveness::Dead;
            }
        }
    }

    fn reach_symbol(&mut self, index: u32, addend: i64, worklist: &mut Worklist) {
        let symbol = &self.symbols[index];
        if let Place::Part { part, offset } = symbol.place {
            let owner = &mut self.parts.all[part as usize];
            let offset = offset.wrapping_add_signed(if symbol.kind == STT_SECTION {
                addend
            } else {
                0
            });
            if let Some(piece) = owner.piece_at(offset) {
                owner.pieces[piece].live = true;
            }
            worklist.reach(part);
        }
    }

    /// For each part, the parts that must be kept with it, and whether it is itself kept only
    /// for the sake of another.
    fn followers(&self) -> (Vec<Vec<u32>>, Vec<bool>) {
        let mut followers = vec![Vec::new(); self.parts.all.len()];
        let mut bound = vec![false; self.parts.all.len()];
        let mut bind = |leader: u32, follower: u32| {
            followers[leader as usize].push(follower);
            bound[follower as usize] = true;
        };
        for (input, file) in self.inputs.iter().zip(0..) {
            let mut groups = vec![Vec::new(); input.object.groups.len()];
            for (section, index) in input
                .object
                .sections
                .iter()
                .zip(self.parts.of_file(file as usize))
            {
                if let Some(leader) = section.link {
                    bind(self.parts.index(file, leader), index as u32);
                }
                if let Some(group) = section.group {
                    groups[group.0 as usize].push(index as u32);
                }
            }
            let loaded = |members: &&Vec<u32>| {
                members
                    .iter()
                    .any(|&part| self.parts[part].section.has(SHF_ALLOC))
            };
            for members in groups.iter().filter(loaded) {
                let ring = members.iter().zip(members.iter().cycle().skip(1));
                ring.for_each(|(&leader, &follower)| bind(leader, follower));
            }
        }
        (followers, bound)
    }
}

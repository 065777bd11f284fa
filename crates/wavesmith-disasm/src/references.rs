//! What points where: branches, addresses made of the PC, descriptors and relocations.

use foldhash::HashMap;
use wavesmith_object::descriptor::ENTRY_OFFSET;
use wavesmith_object::{
    Binding, Object, Referent, Relocation, RelocationKind as Kind, SectionId, SymbolId, Visibility,
    elf,
};
use wavesmith_program::addresses::{Part, Relative, Term};
use wavesmith_program::kernels::Settings;
use wavesmith_program::{AddressMap, Site};

use crate::decode::Decoded;
use crate::layout::{Content, Layout, Piece};

const STRAY_BRANCH: &str = "this branch leaves its section, so it stays a number";
const UNFOLLOWED: &str = "no address could be recovered from this use of the PC";
const STRAY_ADDRESS: &str = "this address is outside the code and data, so it stays a number";
const STRAY_ENTRY: &str = "this descriptor points at no code, so its entry stays a number";
const STRAY_RELOCATION: &str = "this relocation points at nothing that is listed, and is left out";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Symbol(SymbolId),
    Label(Site),
    /// A label that is also a hidden symbol, since a GOT entry needs one.
    Hidden(Site),
    Nothing,
}

#[derive(Clone, Copy)]
pub enum Form {
    Branch,
    /// With `pc`, the addend is the goal's alone, and the distance counts from that instruction.
    Relocation {
        kind: Kind,
        pc: Option<u64>,
    },
    /// A difference of two labels, counted from `base` bytes after `pc`.
    Distance {
        pc: u64,
        base: u8,
        part: Part,
        negated: bool,
    },
    /// It stays a number, for this reason.
    Lost(&'static str),
}

#[derive(Clone, Copy)]
pub struct Reference {
    /// Where the field is.
    pub place: Site,
    pub form: Form,
    pub goal: Goal,
    pub addend: i64,
}

#[derive(Default)]
pub struct References {
    /// In the order of their places.
    pub all: Vec<Reference>,
    pub lost: Vec<(Site, &'static str)>,
    /// What the GOT holds, in its order.
    pub got: Vec<Goal>,
}

struct Resolver<'a> {
    object: &'a Object<'a>,
    layout: &'a Layout<'a>,
    addresses: AddressMap,
    /// What each slot of the GOT holds.
    slots: HashMap<Site, Goal>,
    /// For a relocated field, the instruction that it counts from, and the bytes from there.
    origins: HashMap<Site, (Option<u64>, i64)>,
    found: References,
}

impl References {
    pub fn resolve(object: &Object, layout: &Layout, decoded: &Decoded) -> References {
        let mut resolver = Resolver {
            object,
            layout,
            addresses: AddressMap::new(object),
            slots: HashMap::default(),
            origins: HashMap::default(),
            found: References::default(),
        };
        resolver.got();
        let mut relocated = Vec::new();
        for (section, id) in object.sections.iter().zip((0..).map(SectionId)) {
            let kept = section
                .relocations
                .iter()
                .filter(|it| layout.lists(id) && is_pending(object, it));
            relocated.extend(kept.map(|it| {
                (
                    Site {
                        section: id,
                        offset: it.offset,
                    },
                    it,
                )
            }));
            if object.linked && *section.name == *b".eh_frame" {
                resolver.frames(id);
            }
        }
        relocated.sort_by_key(|it| it.0);
        let is_relocated = |place: Site| relocated.binary_search_by_key(&place, |it| it.0).is_ok();
        for (piece, code) in layout.pieces.iter().zip(&decoded.pieces) {
            let place = |offset| Site {
                section: piece.section,
                offset,
            };
            for &(offset, to) in &code.branches {
                if !is_relocated(place(offset)) {
                    resolver.branch(place(offset), to);
                }
            }
            for (pc, address) in &code.addresses {
                match address {
                    None => resolver.lose(place(*pc), UNFOLLOWED),
                    Some(it) if is_relocated(place(it.literals[0].offset)) => {
                        for Term { offset, .. } in &it.literals {
                            let after = (offset - pc) as i64 - i64::from(it.base);
                            resolver.origins.insert(place(*offset), (Some(*pc), after));
                        }
                    }
                    Some(address) => resolver.address(place(*pc), address),
                }
            }
        }
        resolver.entries();
        for (place, relocation) in relocated {
            resolver.relocation(place, relocation);
        }
        let mut found = resolver.found;
        found.all.sort_by_key(|reference| reference.place);
        found.lost.sort_unstable();
        found
    }

    pub fn within(&self, piece: &Piece) -> &[Reference] {
        let before = |offset| {
            let place = Site {
                section: piece.section,
                offset,
            };
            self.all.partition_point(|it| it.place < place)
        };
        let is_last = piece.start == piece.end;
        &self.all[before(piece.start)..before(if is_last { u64::MAX } else { piece.end })]
    }
}

/// A linked file may keep the relocations that have been applied. Those are found from its bytes.
fn is_pending(object: &Object, relocation: &Relocation) -> bool {
    !object.linked
        || matches!(
            relocation.kind,
            Kind::Abs64 | Kind::Abs32 | Kind::Abs32Lo | Kind::Abs32Hi | Kind::Relative64
        )
}

impl Resolver<'_> {
    fn add(&mut self, place: Site, form: Form, (goal, addend): (Goal, i64)) {
        self.found.all.push(Reference {
            place,
            form,
            goal,
            addend,
        });
    }

    fn lose(&mut self, place: Site, why: &'static str) {
        self.add(place, Form::Lost(why), (Goal::Nothing, 0));
        self.found.lost.push((place, why));
    }

    fn listed(&self, place: Option<Site>) -> Option<Site> {
        place.filter(|it| {
            self.layout.lists(it.section) && it.offset <= self.object.section(it.section).size()
        })
    }

    /// The function or variable at `place` if naming it changes no byte, or else a label.
    fn goal_at(&self, place: Site) -> (Goal, i64) {
        let piece = &self.layout.pieces[self.layout.piece_at(place)];
        let inside = place.offset - piece.start;
        let is_fit = |&id: &SymbolId| {
            let symbol = self.object.symbol(id);
            let is_fixed = match self.object.linked {
                true => {
                    symbol.binding == Binding::Local || symbol.visibility != Visibility::Default
                }
                false => {
                    symbol.binding == Binding::Local
                        && !self.object.section(place.section).has(elf::SHF_MERGE)
                }
            };
            is_fixed
                && symbol.kind != elf::STT_AMDGPU_HSA_KERNEL
                && (inside == 0 || piece.content != Content::Code)
        };
        match piece.symbol.filter(is_fit) {
            Some(id) => (Goal::Symbol(id), inside as i64),
            None => (Goal::Label(place), 0),
        }
    }

    fn got(&mut self) {
        let sections = self.object.sections.iter().zip((0..).map(SectionId));
        for (got, section) in sections.filter(|(it, _)| self.object.linked && *it.name == *b".got")
        {
            let mut relocations = got.relocations.clone();
            relocations.sort_by_key(|it| it.offset);
            for Relocation {
                offset,
                kind,
                referent,
                addend,
            } in relocations
            {
                let goal = match (kind, referent, addend) {
                    (Kind::Abs64, Referent::Symbol(id), 0) => Goal::Symbol(id),
                    (Kind::Relative64, ..) => {
                        match self.listed(self.addresses.site_at(addend as u64)) {
                            Some(place) => match self.goal_at(place) {
                                (Goal::Symbol(id), 0)
                                    if self.object.symbol(id).visibility != Visibility::Default =>
                                {
                                    Goal::Symbol(id)
                                }
                                _ => Goal::Hidden(place),
                            },
                            None => continue,
                        }
                    }
                    _ => continue,
                };
                self.slots.insert(Site { section, offset }, goal);
                self.found.got.push(goal);
            }
        }
    }

    fn branch(&mut self, place: Site, to: i64) {
        let to = u64::try_from(to)
            .ok()
            .map(|offset| Site { offset, ..place });
        match self.listed(to) {
            Some(to) => self.add(place, Form::Branch, (Goal::Label(to), 0)),
            None => self.lose(place, STRAY_BRANCH),
        }
    }

    fn address(&mut self, pc: Site, address: &Relative) {
        let offset = (pc.offset + u64::from(address.base)).wrapping_add_signed(address.distance);
        let to = match self.object.linked {
            true => self
                .addresses
                .site_at(self.object.section(pc.section).address.wrapping_add(offset)),
            false => Some(Site { offset, ..pc }),
        };
        let slot = to.and_then(|to| self.slots.get(&to).copied());
        let goal = slot
            .map(|goal| (goal, 0))
            .or_else(|| self.listed(to).map(|to| self.goal_at(to)));
        let (Some(to), Some((goal, addend))) = (to, goal) else {
            return self.lose(pc, STRAY_ADDRESS);
        };
        let first = address.literals[0];
        let is_near = to.section == pc.section;
        let can_relocate = self.object.linked && !first.negated && address.base == 4;
        let relocates = can_relocate && (!is_near || matches!(goal, Goal::Symbol(_)));
        if !relocates && !is_near {
            return self.lose(pc, UNFOLLOWED);
        }
        for &Term {
            offset,
            part,
            negated,
            bias,
        } in &address.literals
        {
            let kind = match (part, slot.is_some()) {
                (Part::Low, false) => Kind::Rel32Lo,
                (Part::High, false) => Kind::Rel32Hi,
                (Part::Whole, false) => Kind::Rel64,
                (Part::Low, true) => Kind::GotPcRel32Lo,
                (Part::High, true) => Kind::GotPcRel32Hi,
                (Part::Whole, true) => Kind::GotPcRel,
            };
            let (form, goal) = match relocates {
                true => (
                    Form::Relocation {
                        kind,
                        pc: Some(pc.offset),
                    },
                    (goal, addend - bias),
                ),
                false => {
                    let form = Form::Distance {
                        pc: pc.offset,
                        base: address.base,
                        part,
                        negated,
                    };
                    (form, (Goal::Label(to), -bias))
                }
            };
            self.add(Site { offset, ..pc }, form, goal);
        }
    }

    /// From each descriptor to its code.
    fn entries(&mut self) {
        const AFTER: i64 = ENTRY_OFFSET as i64;
        for kernel in &self.layout.kernels {
            let place = Site {
                offset: kernel.place.offset + AFTER as u64,
                ..kernel.place
            };
            match (kernel.settings, self.listed(kernel.entry)) {
                _ if !self.layout.lists(place.section) => {}
                (Settings::Header(_), _) => {}
                _ if !self.object.linked => _ = self.origins.insert(place, (None, AFTER)),
                (_, None) => self.lose(place, STRAY_ENTRY),
                (_, Some(entry)) => {
                    let form = Form::Relocation {
                        kind: Kind::Rel64,
                        pc: None,
                    };
                    self.add(place, form, (self.goal_at(entry).0, AFTER));
                }
            }
        }
    }

    /// From each entry of a linked `.eh_frame` to its function.
    fn frames(&mut self, id: SectionId) {
        let section = self.object.section(id);
        let word = |at: usize| Some(u32::from_le_bytes(*section.data.get(at..)?.first_chunk()?));
        let mut at = 0;
        while let (Some(length @ 1..), Some(common), Some(start)) =
            (word(at), word(at + 4), word(at + 8))
        {
            let place = Site {
                section: id,
                offset: at as u64 + 8,
            };
            let address =
                (section.address + place.offset).wrapping_add_signed((start as i32).into());
            if let Some(code) = self
                .listed(self.addresses.site_at(address))
                .filter(|_| common != 0)
            {
                self.add(
                    place,
                    Form::Relocation {
                        kind: Kind::Rel32,
                        pc: None,
                    },
                    self.goal_at(code),
                );
            }
            at += 4 + length as usize;
        }
    }

    fn relocation(&mut self, place: Site, relocation: &Relocation) {
        let (mut kind, addend) = (relocation.kind, relocation.addend);
        let is_relative = !matches!(
            kind,
            Kind::Abs32 | Kind::Abs32Lo | Kind::Abs32Hi | Kind::Abs64
        );
        let origin = self.origins.get(&place).filter(|_| is_relative);
        let (pc, after) = origin.copied().unwrap_or_default();
        let own = addend.wrapping_sub(after);
        let home = Site::of_referent(self.object, relocation.referent);
        let (goal, own) = match relocation.referent {
            _ if kind == Kind::Relative64 && self.object.linked => {
                kind = Kind::Abs64;
                match self.listed(self.addresses.site_at(addend as u64)) {
                    Some(to) => self.goal_at(to),
                    None => return self.lose(place, STRAY_RELOCATION),
                }
            }
            _ if home.is_some_and(|it| !self.layout.lists(it.section)) => {
                return self.lose(place, STRAY_RELOCATION);
            }
            Referent::Symbol(id) => (Goal::Symbol(id), own),
            Referent::Section(section) => match self.listed(Some(Site {
                section,
                offset: own as u64,
            })) {
                Some(to) => self.goal_at(to),
                None => (Goal::Label(Site { section, offset: 0 }), own),
            },
            Referent::Nothing => (Goal::Nothing, own),
        };
        let addend = if pc.is_some() {
            own
        } else {
            own.wrapping_add(after)
        };
        self.add(place, Form::Relocation { kind, pc }, (goal, addend));
    }
}

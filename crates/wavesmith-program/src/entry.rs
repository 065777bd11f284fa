//! Where a routine is entered, and what its registers hold then.

use wavesmith_isa::{Registers, Target};
use wavesmith_object::descriptor::Descriptor;

use crate::{Kind, RegisterSet, Routine, Site};

/// Firmware that preloads arguments skips this many bytes, which load them for older firmware.
const PRELOAD_PROLOGUE: i64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub site: Site,
    /// Whether this is where a kernel starts if its arguments have been preloaded.
    pub is_preloaded: bool,
}

/// What the dispatch puts in some registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    ScratchResource,
    DispatchPointer,
    QueuePointer,
    ArgumentsPointer,
    DispatchId,
    FlatScratchInit,
    ScratchSize,
    /// The arguments from this byte on.
    Arguments(u32),
    /// For x, y or z.
    GroupId(u8),
    /// y in the low half, and z in the high.
    GroupIdsYz,
    /// The wave's number in its workgroup, in bits 25 to 29.
    WaveId,
    GroupInfo,
    ScratchOffset,
    WorkitemId(u8),
    /// x, y and z, with ten bits each.
    WorkitemIds,
}

/// The user SGPRs in the order in which they are handed out, with the fields that ask for them.
const USER_SGPRS: [(&str, u8, Input); 7] = [
    (
        "user_sgpr_private_segment_buffer",
        4,
        Input::ScratchResource,
    ),
    ("user_sgpr_dispatch_ptr", 2, Input::DispatchPointer),
    ("user_sgpr_queue_ptr", 2, Input::QueuePointer),
    ("user_sgpr_kernarg_segment_ptr", 2, Input::ArgumentsPointer),
    ("user_sgpr_dispatch_id", 2, Input::DispatchId),
    ("user_sgpr_flat_scratch_init", 2, Input::FlatScratchInit),
    ("user_sgpr_private_segment_size", 1, Input::ScratchSize),
];
/// Those that follow the user SGPRs.
const SYSTEM_SGPRS: [(&str, Input); 5] = [
    ("system_sgpr_workgroup_id_x", Input::GroupId(0)),
    ("system_sgpr_workgroup_id_y", Input::GroupId(1)),
    ("system_sgpr_workgroup_id_z", Input::GroupId(2)),
    ("system_sgpr_workgroup_info", Input::GroupInfo),
    (
        "system_sgpr_private_segment_wavefront_offset",
        Input::ScratchOffset,
    ),
];
const TTMPS: [(u16, Input); 3] = [
    (7, Input::GroupIdsYz),
    (8, Input::WaveId),
    (9, Input::GroupId(0)),
];

/// The registers that are set when a kernel starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs {
    pub all: Vec<(Registers, Input)>,
    /// From `s0`, with any user SGPRs that the descriptor counts and gives no meaning.
    pub sgprs: Registers,
    pub vgprs: Registers,
}

impl Routine<'_> {
    /// Its start.
    pub fn first_entry(&self) -> Entry {
        self.entries().next().expect("every routine has a start")
    }

    /// The first is its start.
    pub fn entries(&self) -> impl Iterator<Item = Entry> + use<> {
        let preloads = match self.kind {
            Kind::Kernel(descriptor, _) => preloaded_words(&descriptor, &self.target) != 0,
            _ => false,
        };
        // A GPU that has always preloaded needs no prologue.
        let has_prologue = preloads && self.target.hardware().has_preload_prologue;
        let first = Entry {
            site: self.start,
            is_preloaded: preloads && !has_prologue,
        };
        let second = has_prologue.then(|| Entry {
            site: self.start.moved(PRELOAD_PROLOGUE),
            is_preloaded: true,
        });
        std::iter::once(first).chain(second)
    }

    /// Only a kernel's are known.
    pub fn inputs(&self, entry: Entry) -> Option<Inputs> {
        match self.kind {
            Kind::Kernel(descriptor, _) => Some(Inputs::new(&descriptor, &self.target, entry)),
            _ => None,
        }
    }
}

fn preloaded_words(descriptor: &Descriptor, target: &Target) -> u8 {
    let length = descriptor.get(target, "user_sgpr_kernarg_preload_length");
    length.unwrap_or(0) as u8
}

impl Inputs {
    fn new(descriptor: &Descriptor, target: &Target, entry: Entry) -> Inputs {
        let field = |name| descriptor.get(target, name).unwrap_or(0);
        let (hardware, mut all, mut next) = (target.hardware(), Vec::new(), 0);
        for (_, count, input) in USER_SGPRS.into_iter().filter(|it| field(it.0) != 0) {
            all.push((Registers::new(next, count), input));
            next += u16::from(count);
        }
        if entry.is_preloaded {
            let offset = 4 * field("user_sgpr_kernarg_preload_offset") as u32;
            let registers = Registers::new(next, preloaded_words(descriptor, target));
            all.push((registers, Input::Arguments(offset)));
        }
        next = field("user_sgpr_count") as u16;
        for (_, input) in SYSTEM_SGPRS.into_iter().filter(|it| field(it.0) != 0) {
            if !(hardware.has_group_ids_in_ttmps && matches!(input, Input::GroupId(_))) {
                all.push((Registers::one(next), input));
                next += 1;
            }
        }
        if hardware.has_group_ids_in_ttmps {
            all.extend(
                TTMPS.map(|(number, input)| (Registers::one(Registers::TTMP0 + number), input)),
            );
        }
        let vgprs = if hardware.has_packed_workitem_ids {
            all.push((Registers::one(Registers::V0), Input::WorkitemIds));
            1
        } else {
            let count = 1 + field("system_vgpr_workitem_id") as u8;
            let id = |axis| {
                (
                    Registers::one(Registers::V0 + u16::from(axis)),
                    Input::WorkitemId(axis),
                )
            };
            all.extend((0..count.min(3)).map(id));
            count
        };
        Inputs {
            all,
            sgprs: Registers::new(0, next as u8),
            vgprs: Registers::new(Registers::V0, vgprs),
        }
    }

    pub fn registers(&self) -> RegisterSet {
        let each = self.all.iter().map(|it| it.0);
        each.chain([self.sgprs, self.vgprs]).collect()
    }
}

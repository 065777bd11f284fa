//! A kernel descriptor, as `llvm-objdump` prints one.

use wavesmith_isa::{Features, Target};
use wavesmith_object::descriptor::{Bits, Descriptor, FIELDS, Field, Role};

/// Where two of the descriptor's registers start.
const RSRC3: u16 = 44;
const RSRC1: u16 = 48;

/// Bits that no directive sets, which become comments: the name, the place, and the first GPUs with
/// and without them.
#[rustfmt::skip]
const COMMENTS: &[(&str, Bits, Features, Option<Features>)] = &[
    ("TRAP_ON_START",        Bits::at(RSRC3, 10, 1), Features::GFX11,   Some(Features::GFX12)),
    ("TRAP_ON_END",          Bits::at(RSRC3, 11, 1), Features::GFX11,   Some(Features::GFX12)),
    ("GLG_EN",               Bits::at(RSRC3, 13, 1), Features::GFX12,   None),
    ("ENABLE_DYNAMIC_VGPR",  Bits::at(RSRC3, 17, 1), Features::GFX1250, None),
    ("TCP_SPLIT",            Bits::at(RSRC3, 18, 3), Features::GFX1250, None),
    ("ENABLE_DIDT_THROTTLE", Bits::at(RSRC3, 21, 1), Features::GFX1250, None),
    ("IMAGE_OP",             Bits::at(RSRC3, 31, 1), Features::GFX11,   None),
    ("FLAT_SCRATCH_IS_NV",   Bits::at(RSRC1, 27, 1), Features::GFX1250, None),
];

fn start(bits: Bits) -> u32 {
    8 * u32::from(bits.byte) + u32::from(bits.shift)
}

/// `version` is the code object's.
pub fn print(kernel: &str, descriptor: &Descriptor, target: &Target, version: u8) -> String {
    let fields = FIELDS.iter().filter(|it| it.gpus.include(target));
    let mut lines = Vec::from_iter(fields.filter_map(|it| line(it, descriptor, target, version)));
    for &(name, bits, first, last) in COMMENTS {
        if target.has(first) && !last.is_some_and(|it| target.has(it)) {
            lines.push((start(bits), format!("; {name} {}", bits.get(&descriptor.0))));
        }
    }
    lines.sort_by_key(|&(position, _)| position);
    let body = String::from_iter(lines.iter().map(|(_, line)| format!("\t{line}\n")));
    format!(".amdhsa_kernel {kernel}\n{body}.end_amdhsa_kernel\n")
}

/// A field's line, and the bit that gives its place among the others.
fn line(
    field: &Field,
    descriptor: &Descriptor,
    target: &Target,
    version: u8,
) -> Option<(u32, String)> {
    let (mut position, stored) = (start(field.bits), field.bits.get(&descriptor.0));
    let value = match field.role {
        Role::UserSgprs => return None,
        Role::PreloadLength | Role::PreloadOffset if stored == 0 => return None,
        _ if field.name == "uses_dynamic_stack" && version < 5 => return None,
        Role::SharedVgprs if descriptor.is_wave32(target) => {
            return Some((position, format!("; SHARED_VGPR_COUNT {stored}")));
        }
        Role::Vgprs => descriptor.vgprs(target).into(),
        Role::AccumOffset => (stored + 1) * 4,
        // The SGPR count takes in the special registers, so they are shown as not reserved.
        Role::Sgprs => (stored + 1) * 8,
        Role::Vcc | Role::FlatScratch | Role::XnackMask => {
            position = start(Bits::at(RSRC1, 1, 1));
            (field.role == Role::XnackMask && target.has(Features::GFX1250)).into()
        }
        // It has the bit that `dx10_clamp` once had, but comes after the rest of its register.
        _ if field.name == "round_robin_scheduling" => {
            position = start(Bits::at(RSRC1, 31, 1));
            stored
        }
        _ => stored,
    };
    Some((position, format!(".amdhsa_{} {value}", field.name)))
}

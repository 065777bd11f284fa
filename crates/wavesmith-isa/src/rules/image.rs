//! Rules of image instructions: the sizes of data and address, and addresses in a list.

use super::memory::wrong_size;
use super::registers;
use crate::encode::Report;
use crate::inst::{Address, Inst};
use crate::operand::{Operand, kind};
use crate::tables::{Layout, Role, rule};
use crate::{Features, Target};
use wavesmith_text::{Fault, Span};

/// For each `dim`: its coordinates, and its gradients.
const DIMENSIONS: [(u8, u8); 8] = [
    (1, 2),
    (2, 4),
    (3, 6),
    (3, 4),
    (2, 2),
    (3, 4),
    (3, 4),
    (4, 4),
];
const FIRST_MULTISAMPLED: i64 = 6;

pub(super) fn check(inst: &mut Inst, target: &Target, _: Report) -> Result<(), Fault> {
    let Some(&address) = inst.operand(Role::Addr) else {
        return Ok(());
    };
    if inst.layout().has(rule::RAY) {
        check_ray(inst, &address, target)?;
    } else {
        check_data(inst, address.span, target)?;
        check_address(inst, &address, target)?;
    }
    place_list(inst, &address, target);
    Ok(())
}

fn check_data(inst: &Inst, fallback: Span, target: &Target) -> Result<(), Fault> {
    let layout = inst.layout();
    let dmask = inst.modifier(Role::Dmask) & 15;
    let refuse = |role, message| {
        Err(Fault::error(
            "image",
            inst.operand(role).map_or(fallback, |it| it.span),
            message,
        ))
    };
    if layout.has(rule::MULTISAMPLE) && inst.modifier(Role::Dim) < FIRST_MULTISAMPLED {
        return refuse(
            Role::Dim,
            "this instruction needs dim:SQ_RSRC_IMG_2D_MSAA or its array",
        );
    } else if layout.has(rule::GATHER) && dmask.count_ones() != 1 {
        return refuse(
            Role::Dmask,
            "a gather reads one component, so dmask must be 1, 2, 4 or 8",
        );
    } else if layout.has(rule::ATOMIC) && ![1, 3, 15].contains(&dmask) {
        return refuse(Role::Dmask, "an atomic takes dmask 0x1, 0x3 or 0xf");
    }
    let Some(data) = inst.operand(Role::Data) else {
        return Ok(());
    };
    let wanted = data_dwords(inst, target);
    if data.dwords != wanted {
        return Err(wrong_size(
            data,
            wanted,
            &data_reasons(inst, target),
            target,
        ));
    }
    Ok(())
}

#[cold]
fn data_reasons(inst: &Inst, target: &Target) -> String {
    let dmask = inst.modifier(Role::Dmask) & 15;
    let mut reasons = vec![match dmask.count_ones() {
        _ if inst.layout().has(rule::GATHER) => "a gather returns 4 values".into(),
        ..2 => format!("dmask:{dmask:#x} gives 1 component"),
        count => format!("dmask:{dmask:#x} gives {count} components"),
    }];
    if inst.modifier(Role::D16) != 0 {
        reasons.push(match target.has(Features::UNPACKED_D16) {
            true => format!("d16 does not pack them on {}", target.processor().name),
            false => "d16 packs two in a register".into(),
        });
    }
    reasons.extend((inst.modifier(Role::Tfe) != 0).then(|| "tfe adds a register".into()));
    reasons.join(", ")
}

#[cold]
fn wrong_address(inst: &Inst, address: &Operand, target: &Target) -> Fault {
    let (layout, dim) = (inst.layout(), inst.modifier(Role::Dim) as usize);
    let is_a16 = inst.modifier(Role::A16) != 0;
    let (coordinates, gradients) = DIMENSIONS[dim];
    let parts = [
        (rule::TEXEL_OFFSET, "an offset".into()),
        (rule::BIAS, "a bias".into()),
        (rule::COMPARE, "a depth".into()),
        (rule::GRADIENTS, format!("{gradients} gradients")),
        (
            rule::COORDINATES,
            format!(
                "{coordinates} coordinate{}",
                if coordinates == 1 { "" } else { "s" }
            ),
        ),
        (rule::LEVEL, "a level".into()),
    ];
    let parts = parts.into_iter().filter(|(rule, _)| layout.has(*rule));
    let parts: Vec<String> = parts.map(|(_, words)| words).collect();
    let packed = match (is_a16, layout.has(rule::SHORT_GRADIENTS)) {
        (true, true) => "; a16 packs coordinates and level in pairs, and gradients have 16 bits",
        (true, false) => "; a16 packs coordinates and level in pairs",
        (false, true) => "; gradients have 16 bits",
        (false, false) => "",
    };
    let because = format!("with this dim, the address is {}{packed}", parts.join(", "));
    wrong_size(
        address,
        address_dwords(layout, dim, is_a16),
        &because,
        target,
    )
}

pub(crate) fn data_dwords(inst: &Inst, target: &Target) -> u8 {
    let (layout, dmask) = (inst.layout(), inst.modifier(Role::Dmask) & 15);
    let mut wanted = if layout.has(rule::GATHER) {
        4
    } else {
        dmask.count_ones().max(1) as u8
    };
    if inst.modifier(Role::D16) != 0 && !target.has(Features::UNPACKED_D16) {
        wanted = wanted.div_ceil(2);
    }
    wanted + inst.modifier(Role::Tfe) as u8
}

/// The dwords of the address that come before gradients and coordinates.
fn extra_dwords(layout: &Layout) -> u8 {
    (layout.rules & (rule::TEXEL_OFFSET | rule::BIAS | rule::COMPARE)).count_ones() as u8
}

pub(crate) fn address_dwords(layout: &Layout, dim: usize, is_a16: bool) -> u8 {
    let (coordinates, gradients) = DIMENSIONS[dim];
    let parts = if layout.has(rule::COORDINATES) {
        coordinates
    } else {
        0
    } + u8::from(layout.has(rule::LEVEL));
    let gradients = match () {
        _ if !layout.has(rule::GRADIENTS) => 0,
        // Each of the two derivatives starts a new register.
        _ if layout.has(rule::SHORT_GRADIENTS) => (gradients / 2).next_multiple_of(2),
        _ => gradients,
    };
    extra_dwords(layout) + gradients + if is_a16 { parts.div_ceil(2) } else { parts }
}

/// The sizes that an instruction's address can have, over all dimensions.
pub(crate) fn address_range(layout: &Layout) -> (u8, u8) {
    let (extra, has_gradients) = (extra_dwords(layout), layout.has(rule::GRADIENTS));
    (
        extra + 1 + u8::from(has_gradients),
        extra + 3 + u8::from(layout.has(rule::LEVEL)) + 6 * u8::from(has_gradients),
    )
}

/// How many separate addresses fit, and whether the last may then be a tuple with the rest.
pub(crate) fn list_capacity(layout: &Layout, target: &Target) -> (u8, bool) {
    match () {
        _ if target.has(Features::GFX12) && layout.slot_for(Role::Unorm).is_some() => (4, true),
        _ if target.has(Features::GFX11) => (5, true),
        _ => (13, false),
    }
}

fn check_address(inst: &Inst, address: &Operand, target: &Target) -> Result<(), Fault> {
    let layout = inst.layout();
    let (fewest, most) = address_range(layout);
    let is_legacy = target.has(Features::LEGACY) && address.dwords == 16 && most > 8;
    // Eight registers for five to seven is how older assemblers had it.
    let is_padded = address.dwords == 8 && (5..8).contains(&most) || is_legacy;
    if !is_padded && !(fewest..=most.max(4)).contains(&address.dwords) {
        let is_overlong = address.dwords == 16 && most > 8;
        if target.has(Features::GFX10) && !is_overlong {
            return Err(wrong_address(inst, address, target));
        }
        let message = format!(
            "this instruction's address has {fewest} to {most} registers, not {}",
            address.dwords
        );
        let fault = Fault::error("register-width", address.span, message);
        return Err(if is_overlong {
            fault.with_help("name only the registers that it reads, or pass --legacy")
        } else {
            fault
        });
    }
    // Before gfx10 the instruction does not say its dimensions.
    if !target.has(Features::GFX10) {
        return Ok(());
    }
    let wanted = address_dwords(
        layout,
        inst.modifier(Role::Dim) as usize,
        inst.modifier(Role::A16) != 0,
    );
    let is_listed = address.is(kind::LIST);
    if !is_listed && !target.has(Features::GFX12) {
        let is_padded = address.dwords == 8 && (5..8).contains(&wanted) || is_legacy && wanted > 4;
        return if address.dwords == wanted || is_padded {
            Ok(())
        } else {
            Err(wrong_address(inst, address, target))
        };
    }
    let (capacity, has_tail) = list_capacity(layout, target);
    // The last entry of a full list may run on past what is read.
    let runs_on = has_tail && wanted == capacity && address.dwords > wanted;
    if address.dwords != wanted && !runs_on {
        return Err(wrong_address(inst, address, target));
    }
    let entries = if has_tail {
        wanted.min(capacity)
    } else {
        wanted
    };
    let singles = inst
        .list(address)
        .iter()
        .take(usize::from(entries) - 1)
        .all(|entry| entry.dwords == 1);
    if address.entries.max(1) != entries || !singles {
        let tail = if entries < wanted {
            format!(", the last a tuple of {}", registers(wanted - entries + 1))
        } else {
            String::new()
        };
        return Err(Fault::error(
            "image",
            address.span,
            format!("expected a list of {entries} addresses in brackets{tail}"),
        ));
    }
    Ok(())
}

/// A ray is a node, an extent, an origin, a direction and its inverse; a16 packs the last two.
pub(crate) fn ray_parts(inst: &Inst) -> &'static [u8] {
    let layout = inst.layout();
    match (layout.has(rule::WIDE_NODE), inst.modifier(Role::A16) != 0) {
        _ if layout.has(rule::TWO_NODES) => &[2, 2, 3, 3, 2],
        _ if layout.has(rule::EIGHT_CHILDREN) => &[2, 2, 3, 3, 1],
        (true, true) => &[2, 1, 3, 3],
        (true, false) => &[2, 1, 3, 3, 3],
        (false, true) => &[1, 1, 3, 3],
        (false, false) => &[1, 1, 3, 3, 3],
    }
}

fn check_ray(inst: &Inst, address: &Operand, target: &Target) -> Result<(), Fault> {
    let parts = ray_parts(inst);
    let total = parts.iter().sum();
    let sizes = inst.list(address).iter().map(|entry| entry.dwords);
    let is_right = match () {
        _ if !address.is(kind::LIST) => address.dwords == total && !target.has(Features::GFX12),
        _ if target.has(Features::GFX11) => sizes.eq(parts.iter().copied()),
        _ => address.entries == total && address.dwords == total,
    };
    if is_right {
        return Ok(());
    }
    let list = if target.has(Features::GFX11) {
        format!("a list of tuples of the sizes {parts:?}")
    } else {
        "as many in a list".into()
    };
    let message = if target.has(Features::GFX12) {
        format!("expected {list}")
    } else {
        format!("expected {}, or {list}", registers(total))
    };
    Err(Fault::error("image", address.span, message))
}

/// The first address has a field. Before gfx12 the rest follow the instruction, a byte each.
pub(crate) fn address_byte(position: usize, target: &Target) -> usize {
    let is_appended = !target.has(Features::GFX12);
    match position {
        0 if is_appended => 4,
        _ if is_appended => 7 + position,
        4 => 7,
        _ => 8 + position,
    }
}

fn place_list(inst: &mut Inst, address: &Operand, target: &Target) {
    if !address.is(kind::LIST) {
        return;
    }
    let is_appended = !target.has(Features::GFX12);
    let addresses = inst.addresses;
    for (position, &Address { index, .. }) in
        addresses[..usize::from(address.entries)].iter().enumerate()
    {
        let byte = address_byte(position, target);
        inst.words[byte / 4] |= u32::from(index) << (byte % 4 * 8);
    }
    if is_appended {
        let more = (address.entries - 1).div_ceil(4);
        inst.words[0] |= u32::from(more) << u32::from(!target.has(Features::GFX11));
        inst.size += 4 * more;
    }
}

//! Sources that try every field of both kinds of descriptor at its edges.

use super::case;
use fastrand::Rng;
use wavesmith_isa::Features;
use wavesmith_object::descriptor::{FIELDS, Role, kernel_code};

/// A field, its value, and whether that comes from a symbol defined after the block.
type Line = (&'static str, i64, bool);

/// A block with these lines, and the required ones that they lack.
fn block(lines: &[Line], required: &[Line]) -> String {
    let (mut text, mut symbols) = (String::from(".amdhsa_kernel k§\n"), String::new());
    let lacking = required
        .iter()
        .filter(|needed| lines.iter().all(|line| line.0 != needed.0));
    for (index, (name, value, late)) in lacking.chain(lines).enumerate() {
        if *late {
            text += &format!(".amdhsa_{name} .Lv§_{index}\n");
            symbols += &format!(".Lv§_{index} = {value}\n");
        } else {
            text += &format!(".amdhsa_{name} {value}\n");
        }
    }
    text + ".end_amdhsa_kernel\n" + &symbols
}

pub fn kernels(setup: &str, random: &mut Rng) -> Vec<String> {
    let target = case::options(setup).target.expect("the setup names a GPU");
    let required = [
        ("next_free_vgpr", 9, false),
        ("next_free_sgpr", 3, false),
        ("accum_offset", 4, false),
    ];
    let required = &required[..2 + usize::from(target.has(Features::GFX90A))];
    let mut blocks: Vec<Vec<Line>> = Vec::new();
    for field in &FIELDS {
        let max = field.bits.max() as i64;
        let mut values = vec![-1, 0, 1, 2, max, max + 1, 1 << 32];
        match field.role {
            Role::Vgprs => values.extend((2..=10).flat_map(|log| [1 << log, (1 << log) + 1])),
            Role::AccumOffset => values.extend([4, 6, 8, 12, 16, 256, 260]),
            Role::PreloadLength => values.extend([16, 17, 32, 33]),
            _ => {}
        }
        for value in values {
            blocks.extend([false, true].map(|late| vec![(field.name, value, late)]));
        }
        blocks.push(vec![(field.name, 0, false); 2]);
    }
    for sgprs in (0..12).chain(88..108) {
        for reserved in 0..8 {
            let mut lines = vec![("next_free_sgpr", sgprs, reserved & 4 != 0)];
            lines.extend((reserved & 1 != 0).then_some(("reserve_vcc", 0, random.u8(..4) == 0)));
            lines.extend((reserved & 2 != 0).then_some(("reserve_flat_scratch", 0, false)));
            blocks.push(lines);
        }
    }
    let own: Vec<_> = FIELDS
        .iter()
        .filter(|field| field.gpus.include(&target))
        .collect();
    for _ in 0..300 {
        let count = random.usize(..own.len());
        let mut lines = Vec::new();
        for field in random.choose_multiple(&own, count) {
            let value = match field.role {
                Role::Vgprs => random.i64(0..=260),
                Role::Sgprs => random.i64(0..=104),
                Role::AccumOffset => 4 * random.i64(1..=8),
                Role::Vcc | Role::FlatScratch => random.i64(0..=1),
                Role::XnackMask => field.default_for(&target, 6),
                Role::PreloadLength | Role::PreloadOffset => random.i64(0..=16),
                Role::KernargSize => random.i64(0..=256),
                _ => random.i64(0..=field.bits.max() as i64),
            };
            lines.push((field.name, value, field.may_be_late && random.u8(..8) == 0));
        }
        random.shuffle(&mut lines);
        blocks.push(lines);
    }
    let mut sources: Vec<String> = blocks.iter().map(|lines| block(lines, required)).collect();
    sources.extend((0..required.len()).map(|count| block(&[], &required[..count])));
    sources.extend(resources(random));
    sources
}

/// The functions, symbols and limits that depend on the GPU.
fn resources(random: &mut Rng) -> Vec<String> {
    let mut values = Vec::new();
    values
        .extend((0..8).map(|bits| format!("extrasgprs({}, {}, {})", bits & 1, bits & 2, bits & 4)));
    values.extend(
        ["number", "minor", "stepping"].map(|part| format!(".amdgcn.gfx_generation_{part}")),
    );
    for _ in 0..20 {
        let [a, b, c] = [(); 3].map(|()| random.u32(..130));
        let (granule, generation) = (4 << random.u8(..3), random.u8(5..12));
        values.push(format!(
            "totalnumvgprs({}, {b}), alignto({a}, {})",
            a / 16,
            b + 1
        ));
        values.push(format!(
            "occupancy({}, {granule}, 512, {generation}, {}, {b}, {c})",
            a % 20 + 1,
            c % 20 + 1
        ));
    }
    let mut sources: Vec<String> = values
        .iter()
        .map(|value| format!(".quad {value}\n"))
        .collect();
    for size in [0, 32, 64, 128, 160, 320, 640]
        .into_iter()
        .flat_map(|kib| [kib << 10, (kib << 10) + 1])
    {
        sources.push(format!(".amdgpu_lds v§, {size}, 16\n.globl v§\n"));
    }
    sources
}

pub fn kernel_codes(late_values: bool) -> Vec<String> {
    let mut sources = Vec::new();
    for field in &kernel_code::FIELDS {
        let max = field.bits.max() as i64;
        for name in [field.name, field.alias]
            .into_iter()
            .filter(|name| !name.is_empty())
        {
            let block = |value: &str| {
                format!(".amd_kernel_code_t\n{name} = {value}\n.end_amd_kernel_code_t\n")
            };
            sources.extend(
                [0, 1, 5, 6, max, max.wrapping_add(1)].map(|value| block(&value.to_string())),
            );
            sources.extend(late_values.then(|| block(".Lv§") + ".Lv§ = 0\n"));
        }
    }
    sources
}

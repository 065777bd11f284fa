//! The functions that expressions may call. With most, compilers work out a kernel's resources.

use wavesmith_isa::Target;
use wavesmith_object::descriptor::{FIELDS, Field};
use wavesmith_object::resources;

pub struct Function {
    pub name: &'static str,
    /// How many arguments it takes; when absent, one or more.
    pub arity: Option<usize>,
    /// The error says what is wrong with the arguments.
    pub apply: fn(Option<&Target>, &[i64]) -> Result<i64, String>,
}

const FUNCTIONS: &[Function] = &[
    Function {
        name: "max",
        arity: None,
        apply: |_, values| Ok(values.iter().copied().fold(i64::MIN, i64::max)),
    },
    Function {
        name: "min",
        arity: None,
        apply: |_, values| Ok(values.iter().copied().fold(i64::MAX, i64::min)),
    },
    Function {
        name: "or",
        arity: None,
        apply: |_, values| Ok(values.iter().fold(0, |all, value| all | value)),
    },
    Function {
        name: "alignto",
        arity: Some(2),
        apply: |_, values| match (values[0] as u64, values[1] as u64) {
            (_, 0) => Err("`alignto` cannot round to a multiple of zero".into()),
            (value, step) => Ok(value.div_ceil(step).wrapping_mul(step) as i64),
        },
    },
    Function {
        name: "totalnumvgprs",
        arity: Some(2),
        apply: total_vgprs,
    },
    Function {
        name: "extrasgprs",
        arity: Some(3),
        apply: extra_sgprs,
    },
    Function {
        name: "occupancy",
        arity: None,
        apply: occupancy,
    },
    Function {
        name: "instprefsize",
        arity: Some(1),
        apply: prefetch_size,
    },
];

impl Function {
    /// Its index.
    pub fn named(name: &[u8]) -> Option<u8> {
        let index = FUNCTIONS.iter().position(|it| it.name.as_bytes() == name);
        index.map(|index| index as u8)
    }

    pub fn numbered(index: u8) -> &'static Function {
        &FUNCTIONS[usize::from(index)]
    }
}

const CACHE_LINE: u64 = 128;

fn known(target: Option<&Target>) -> Result<&Target, String> {
    target.ok_or_else(|| "this function depends on the GPU, and none has been named yet".into())
}

fn total_vgprs(target: Option<&Target>, arguments: &[i64]) -> Result<i64, String> {
    let (agprs, vgprs) = (arguments[0] as u64, arguments[1] as u64);
    Ok(resources::total_vgprs(known(target)?, agprs, vgprs) as i64)
}

fn extra_sgprs(target: Option<&Target>, arguments: &[i64]) -> Result<i64, String> {
    let [vcc, flat_scratch, xnack] = [0, 1, 2].map(|at| arguments[at] != 0);
    Ok(resources::extra_sgprs(known(target)?, vcc, flat_scratch, xnack).into())
}

/// LLVM 22 gives seven arguments, with a generation; newer LLVM nine, with the SGPR file's sizes.
fn occupancy(_: Option<&Target>, arguments: &[i64]) -> Result<i64, String> {
    let arguments: Vec<u64> = arguments.iter().map(|&value| value as u64).collect();
    let no_granule = || "`occupancy` cannot work with a granule of 0".to_string();
    let (most, granule, total, limit, by_sgprs, sgprs, vgprs) = match arguments[..] {
        [most, granule, total, generation, limit, sgprs, vgprs] => {
            // LLVM numbers generations so that gfx6 is 5.
            let waves = resources::waves_by_sgprs(sgprs, generation.saturating_add(1), most);
            (most, granule, total, limit, waves, sgprs, vgprs)
        }
        [
            most,
            granule,
            total,
            limit,
            sgpr_total,
            sgpr_granule,
            reserved,
            sgprs,
            vgprs,
        ] => {
            let taken = sgprs.saturating_add(reserved).max(sgpr_granule);
            let waves = match (sgprs, sgpr_granule) {
                (0, _) => most,
                (_, 0) => return Err(no_granule()),
                _ => resources::waves_by_registers(taken, sgpr_granule, sgpr_total, most),
            };
            (most, granule, total, limit, waves, sgprs, vgprs)
        }
        _ => {
            return Err(format!(
                "`occupancy` takes 7 or 9 arguments, not {}",
                arguments.len()
            ));
        }
    };
    let by_vgprs = match (vgprs, granule) {
        (0, _) => limit,
        (_, 0) => return Err(no_granule()),
        _ => resources::waves_by_registers(vgprs, granule, total, most),
    };
    Ok(limit
        .min(by_vgprs)
        .min(if sgprs == 0 { limit } else { by_sgprs }) as i64)
}

/// The value of `.amdhsa_inst_pref_size` for code of this many bytes.
fn prefetch_size(target: Option<&Target>, arguments: &[i64]) -> Result<i64, String> {
    let target = known(target)?;
    let field = Field::find(b"inst_pref_size", target, 0);
    let field = field.ok_or("`instprefsize` needs gfx11 or later")?;
    Ok((arguments[0] as u64)
        .div_ceil(CACHE_LINE)
        .min(FIELDS[field].bits.max()) as i64)
}

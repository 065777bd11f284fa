//! The checker's rate on compiled code, and how its time grows with the size of one kernel.

use super::{assemble, assembler_options, compiled};
use crate::config::Config;
use anyhow::Result;
use std::time::Instant;
use wavesmith_object::Object;

/// Instructions in the smaller kernel of each shape. The larger has `FACTOR` times as many.
const SIZE: usize = 50_000;
const FACTOR: usize = 4;
const RUNS: usize = 7;

/// The control flow of a generated kernel, which is a row of numbered pieces. Given a number, it
/// returns the text to put before that piece and the text to put after the last piece.
type Shape = fn(usize) -> [String; 2];

const SHAPES: [(&str, Shape); 5] = [
    ("straight code", |_| Default::default()),
    ("many blocks", |it| {
        let skip = format!("s_cbranch_scc1 l{it}\nv_mov_b32 v1, 0\nl{it}:\n");
        [skip, String::new()]
    }),
    ("many loops", |it| {
        let back = format!("s_cbranch_scc1 l{}\n", it.saturating_sub(1));
        [
            format!("l{it}:\n{}", if it % 2 == 1 { &back } else { "" }),
            String::new(),
        ]
    }),
    ("loops that overlap", |it| {
        let back = format!("l{it}:\ns_cbranch_scc1 l{}\n", it.saturating_sub(1));
        [back, String::new()]
    }),
    ("one nest of loops", |it| {
        let back =
            format!("s_getpc_b64 s[6:7]\n1: s_add_u32 s6, s6, l{it} - 1b\ns_setpc_b64 s[6:7]");
        [
            format!("l{it}:\n"),
            format!("s_cbranch_scc0 2f\n{back}\n2:\n"),
        ]
    }),
];

/// The body of a piece: a load, and a use of the previous piece's load.
/// No two pieces have the same bytes.
fn work(piece: usize) -> String {
    let [now, earlier] = [piece + 1, piece].map(|it| 2 + it % 200);
    format!(
        "ds_read_b32 v{now}, v0 offset:{}\ns_waitcnt lgkmcnt(1)\nv_add_u32 v1, {piece}, v{earlier}\n\
         s_add_u32 s2, s2, {piece}\ns_waitcnt lgkmcnt(0)\n",
        piece % 65536
    )
}

fn kernel(shape: Shape, size: usize) -> String {
    let pieces = 0..size / (work(0) + &shape(1).concat()).lines().count();
    let front = pieces.clone().map(|it| shape(it)[0].clone() + &work(it));
    let code = String::from_iter(front.chain(pieces.rev().map(|it| shape(it)[1].clone())));
    format!(
        ".p2align 8\nk:\ns_mov_b32 s2, 0\nv_mov_b32 v2, 0\n{code}s_endpgm\n.rodata\n.amdhsa_kernel k\n\
         .amdhsa_next_free_vgpr 256\n.amdhsa_next_free_sgpr 8\n.amdhsa_accum_offset 256\n.end_amdhsa_kernel\n"
    )
}

/// The instructions of `objects`, and the seconds that the best of some runs took to check them.
fn measure(objects: &[Object]) -> (f64, f64) {
    let run = |_| {
        let (start, options) = (Instant::now(), Default::default());
        let counts = (objects.iter()).map(|it| wavesmith_check::check(it, &options).instructions);
        (counts.sum::<usize>() as f64, start.elapsed().as_secs_f64())
    };
    (0..RUNS)
        .map(run)
        .fold((0.0, f64::MAX), |best, it| (it.0, it.1.min(best.1)))
}

pub fn run(configs: &[Config]) -> Result<()> {
    if cfg!(debug_assertions) {
        println!("For true figures: cargo run --release -p xtask -- check speed\n");
    }
    println!("{:26} instructions  millions a second", "clang's output");
    let mut total = (0.0, 0.0);
    for config in configs {
        let units = compiled::units(config, false)?;
        let objects = units.iter().map(|it| assemble(&it.text, &it.options));
        let (count, time) = measure(&objects.collect::<Result<Vec<_>>>()?);
        println!("{:26} {count:12} {:18.2}", config.0, count / time / 1e6);
        total = (total.0 + count, total.1 + time);
    }
    println!(
        "{:26} {:12} {:18.2}",
        "all",
        total.0,
        total.0 / total.1 / 1e6
    );
    println!(
        "\n{:26} instructions  millions a second  time for {FACTOR} times the size",
        "one kernel"
    );
    let options = assembler_options(&Config("gfx942".into()))?;
    for (name, shape) in SHAPES {
        let time = |size| anyhow::Ok(measure(&[assemble(&kernel(shape, size), &options)?]));
        let (small, (count, large)) = (time(SIZE)?.1, time(SIZE * FACTOR)?);
        println!(
            "{name:26} {count:12} {:18.2} {:26.2}",
            count / large / 1e6,
            large / small
        );
    }
    Ok(())
}

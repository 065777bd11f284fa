//! The tiled GEMM in `examples/` is right, and is reported once any wait or barrier is taken out.

use wavesmith::{Error, Launch, Options, Run, run};

use super::bytes;

const SOURCE: &str = include_str!("../../../../../examples/tiled_gemm.s");
const DEPTH: usize = 32;

fn a(i: usize, k: usize) -> f32 {
    ((7 * i + 3 * k * k) % 23) as f32
}

fn b(k: usize, j: usize) -> f32 {
    ((5 * j + k * j + k) % 19) as f32 - 9.0
}

fn matrix(rows: usize, element: impl Fn(usize, usize) -> f32) -> Vec<u8> {
    bytes((0..32 * rows).map(|at| element(at / 32, at % 32).to_bits()))
}

fn multiply(source: &str) -> Result<Run, Error> {
    let (a, b, zeros) = (matrix(DEPTH, |k, i| a(i, k)), matrix(DEPTH, b), [0; 4096]);
    let launch = Launch::new([1; 3], [256, 1, 1])
        .buffer(&a)
        .buffer(&b)
        .buffer(&zeros);
    run(
        source,
        &Options::new(),
        &launch.value((DEPTH as u32).to_le_bytes()),
    )
}

#[test]
fn the_gemm_is_right() {
    let ran = multiply(SOURCE).unwrap_or_else(|it| panic!("{it}"));
    let expected = matrix(32, |i, j| (0..DEPTH).map(|k| a(i, k) * b(k, j)).sum());
    assert!(ran.buffer(2) == Some(&expected));
    assert_eq!(wavesmith::check(SOURCE, &Options::new()).unwrap(), []);
}

#[test]
fn every_mutant_is_reported() {
    let (lines, mut mutants) = (Vec::from_iter(SOURCE.lines()), 0);
    for (at, line) in lines.iter().enumerate() {
        if !["s_waitcnt", "s_barrier"]
            .iter()
            .any(|it| line.trim_start().starts_with(it))
        {
            continue;
        }
        let mutant = [&lines[..at], &[""], &lines[at + 1..]].concat().join("\n");
        let error = multiply(&mutant)
            .err()
            .unwrap_or_else(|| panic!("line {} is not missed", at + 1));
        let name = error.diagnostics()[0].name();
        assert!(["in-flight", "lds-race"].contains(&name), "{error}");
        mutants += 1;
    }
    assert_eq!(mutants, 9);
}

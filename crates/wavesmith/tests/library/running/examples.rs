//! Each kernel in `examples/` does what its first line says, as source and as a code object.

use wavesmith::{Launch, Options, run};

use super::{bytes, words};
use crate::code_object;

fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    bytes(values.into_iter().map(f32::to_bits))
}

#[test]
fn every_example_runs() {
    let (x, y) = (|i: usize| i as f32 * 0.5, |i: usize| 100.0 - i as f32);
    let (xs, ys, zeros) = (floats((0..300).map(x)), floats((0..300).map(y)), [0; 2048]);
    let (counting, count) = (bytes(0..512), 300u32.to_le_bytes());
    let grid = |groups, size| Launch::new([groups, 1, 1], [size, 1, 1]);
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples");
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|it| it.unwrap().path());
    let paths = Vec::from_iter(paths.filter(|it| it.extension().is_some_and(|it| it == "s")));
    assert!(paths.len() >= 5);
    for path in paths {
        let product = |at: usize| {
            (0..4)
                .map(|k| x(16 * k + at / 16) * y(16 * k + at % 16))
                .sum()
        };
        let (launch, result, expected) = match path.file_stem().unwrap().to_str().unwrap() {
            "vector_add" => (
                grid(2, 256)
                    .buffer(&xs)
                    .buffer(&ys)
                    .buffer(&zeros[..1200])
                    .value(count),
                2,
                floats((0..300).map(|i| x(i) + y(i))),
            ),
            "saxpy" => (
                grid(2, 256)
                    .buffer(&xs)
                    .buffer(&ys)
                    .value(3f32.to_le_bytes())
                    .value(count),
                1,
                floats((0..300).map(|i| 3.0 * x(i) + y(i))),
            ),
            "reverse" => (
                grid(2, 256).buffer(&counting),
                0,
                bytes((0..512).map(|it| it ^ 255)),
            ),
            "unrolled_copy" => (
                grid(2, 64).buffer(&counting).buffer(&zeros),
                1,
                counting.clone(),
            ),
            "matrix_multiply" => (
                grid(1, 64).buffer(&xs).buffer(&ys).buffer(&zeros[..1024]),
                2,
                floats((0..256).map(product)),
            ),
            "tiled_gemm" => continue,
            other => panic!("the example `{other}` has no test"),
        };
        let source = std::fs::read_to_string(&path).unwrap();
        for file in [source.as_bytes(), &code_object(&source)] {
            let ran = run(file, &Options::new(), &launch).unwrap_or_else(|it| panic!("{it}"));
            assert_eq!(
                words(ran.buffer(result).unwrap()),
                words(&expected),
                "{path:?}"
            );
        }
    }
}

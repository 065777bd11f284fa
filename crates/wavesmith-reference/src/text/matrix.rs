//! The layout of a matrix for a terminal: a row for each register, and a column for each run of lanes.

use super::{WIDTH, table, wrap};
use crate::matrix::{Matrix, Run, Tile};
use std::collections::{BTreeMap, BTreeSet};

const LEGEND: &str = "A cell says which elements a register holds in those lanes, from its low bits up, as \
    [row][column]. i counts the lanes of the cell from 0.";

/// As in `A[i][4..7]`, for the runs that start in one register.
fn cell(matrix: &Matrix, tile: &Tile, runs: &[&Run]) -> String {
    let number = |run: &Run| {
        if tile.is_by_column {
            run.column
        } else {
            run.row
        }
    };
    let series = runs.chunk_by(|one, next| number(one) + 1 == number(next));
    let spelt = |series: &[&Run]| match series {
        [first, .., last] => format!("{}..{}", number(first), number(last)),
        _ => number(series[0]).to_string(),
    };
    let (numbers, first) = (Vec::from_iter(series.map(spelt)).join(","), runs[0]);
    let block = match matrix.product.blocks {
        1 => String::new(),
        _ => first.block.to_string(),
    };
    let name = tile.names[tile.names.len() - 1];
    match (tile.is_by_column, first.row) {
        (true, 0) => format!("{name}{block}[i][{numbers}]"),
        (true, row) => format!("{name}{block}[i+{row}][{numbers}]"),
        (false, _) => format!("{name}{block}[{numbers}][i]"),
    }
}

pub(crate) fn write_tile(matrix: &Matrix, tile: &Tile, out: &mut String) {
    let mut cells = BTreeMap::<_, Vec<&Run>>::new();
    for run in &tile.runs {
        let key = (run.place.bit / 32, run.place.lane);
        cells.entry(key).or_default().push(run);
    }
    let text = |(key, mut runs): (_, Vec<&Run>)| {
        runs.sort_by_key(|it| it.place.bit);
        (key, cell(matrix, tile, &runs))
    };
    let cells = BTreeMap::from_iter(cells.into_iter().map(text));
    let registers = BTreeSet::from_iter(cells.keys().map(|it| it.0));
    let lanes = Vec::from_iter(BTreeSet::from_iter(cells.keys().map(|it| it.1)));
    *out += &format!("  {}", tile.title());
    if tile.bits == 6 {
        *out += "; an element may run on into the next register";
    }
    out.push('\n');
    let heading = |lane: &usize| format!("lanes {lane}-{}", lane + matrix.product.n - 1);
    let widest = cells
        .values()
        .map(String::len)
        .fold(heading(&60).len(), usize::max);
    let fitting = (WIDTH - 12) / (widest + 2);
    for lanes in lanes.chunks(1 << fitting.ilog2()) {
        let mut rows = vec![Vec::from_iter(
            ["register".into()]
                .into_iter()
                .chain(lanes.iter().map(heading)),
        )];
        for &register in &registers {
            let label = match tile.bits {
                64 => format!("+{register}, +{}", register + 1),
                _ => format!("+{register}"),
            };
            let cell = |&lane| cells.get(&(register, lane)).cloned().unwrap_or_default();
            rows.push([label].into_iter().chain(lanes.iter().map(cell)).collect());
        }
        table(&rows, 4, out);
    }
}

pub(super) fn write(matrix: &Matrix, heading: &str, out: &mut String) {
    *out += &format!("\n{heading}\n  ");
    let blocks = match matrix.product.blocks {
        1 => "",
        _ => " A number after the matrix's name is its block.",
    };
    wrap(&[LEGEND, blocks].concat(), 2, out);
    out.push('\n');
    for tile in &matrix.tiles {
        write_tile(matrix, tile, out);
    }
}

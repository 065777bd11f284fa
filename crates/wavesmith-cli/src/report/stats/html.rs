//! One page for a routine, with its register pressure beside its code. It needs no other file, and
//! has no script.

use std::fmt::Write;

use wavesmith_stats::{Class, Row, Stats};

use super::files;
use super::text::{self, Section};
use crate::report::{place, printable};

const STYLE: &str = include_str!("page.css");
/// The most columns of the overview. Each stands for a run of instructions, and shows their highest.
const COLUMNS: usize = 400;
/// A browser lays out only the groups of rows that are in sight.
const GROUP: usize = 128;
/// The class that has the colour of each register file.
const COLOURS: [&str; 3] = ["v", "a", "s"];

fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('"', "&quot;")
}

pub fn page(stats: &Stats) -> String {
    let name = escape(&place::routine(stats.routine.name));
    let mut out = format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <title>{name}</title>\n<style>\n{STYLE}</style>\n<h1>{name}</h1>\n<p>{}</p>\n<div class=cards>\n",
        text::subtitle(stats)
    );
    text::summary(stats)
        .iter()
        .for_each(|it| card(it, None, &mut out));
    for (index, found) in stats.loops.iter().enumerate() {
        let row = stats.rows.partition_point(|it| it.site < found.ends[0]);
        card(&text::one_loop(stats, index), Some(row), &mut out);
    }
    out += "</div>\n<main>\n<header>\n";
    overview(stats, &mut out);
    let column = if stats.program.source.is_some() {
        "line"
    } else {
        "address"
    };
    _ = write!(out, "<div class=row><span>{column}</span>");
    for (file, name) in files(stats) {
        _ = write!(out, "<b class={}>{name}</b>", COLOURS[file]);
    }
    out += "<i>loop</i><code>instruction</code></div>\n</header>\n";
    for (group, rows) in stats.rows.chunks(GROUP).enumerate() {
        _ = writeln!(out, "<div class=group style=--rows:{}>", rows.len());
        (group * GROUP..)
            .zip(rows)
            .for_each(|(index, it)| row(stats, index, it, &mut out));
        out += "</div>\n";
    }
    out + "</main>\n"
}

fn card((heading, rows): &Section, row: Option<usize>, out: &mut String) {
    _ = match row {
        Some(row) => write!(
            out,
            "<section><h2><a href=#i{row}>{}</a></h2><dl>",
            escape(heading)
        ),
        None => write!(out, "<section><h2>{}</h2><dl>", escape(heading)),
    };
    for (label, text) in rows {
        _ = write!(out, "<dt>{}<dd>{}", escape(label), escape(text));
    }
    *out += "</dl></section>\n";
}

/// Of what a routine has, in hundredths.
fn share(stats: &Stats, file: usize, live: u16) -> u32 {
    100 * u32::from(live) / u32::from(stats.available[file].max(1))
}

/// A chart of the whole routine, in which each column is a link to its instructions.
fn overview(stats: &Stats, out: &mut String) {
    let length = stats.rows.len().div_ceil(COLUMNS).max(1);
    let columns = stats.rows.chunks(length);
    _ = write!(
        out,
        "<nav aria-label=Overview><svg viewBox=\"0 -3 {} 106\" preserveAspectRatio=none>",
        columns.len()
    );
    let highest =
        |rows: &[Row]| [0, 1, 2].map(|file| rows.iter().map(|it| it.live[file]).max().unwrap_or(0));
    for (column, rows) in columns.clone().enumerate() {
        let class = if rows.iter().any(|it| it.in_loop.is_some()) {
            " class=looped"
        } else {
            ""
        };
        let title = format!(
            "{}: {}",
            place::long(&stats.place(rows[0].site)),
            text::live(stats, highest(rows))
        );
        _ = write!(
            out,
            "<a href=#i{} tabindex=-1><title>{}</title><rect x={column} y=-3 width=1 height=106{class} /></a>",
            column * length,
            escape(&title)
        );
    }
    for (file, _) in files(stats) {
        let height = |rows| 100 - share(stats, file, highest(rows)[file]);
        let steps = columns.clone().map(|rows| format!("V{}h1", height(rows)));
        _ = write!(
            out,
            "<path class={} d=\"M0 100{}\" />",
            COLOURS[file],
            String::from_iter(steps)
        );
    }
    *out += "</svg></nav>\n<p>Live registers, as a share of those declared. Loops are shaded. Click to go there.</p>\n";
}

fn row(stats: &Stats, index: usize, row: &Row, out: &mut String) {
    let at = stats.place(row.site);
    let start = if row.starts_block { " start" } else { "" };
    let title = at.line.as_ref().filter(|it| it.called_from.is_some());
    let title = title.map(|_| format!(" title=\"{}\"", escape(&place::long(&at))));
    _ = write!(
        out,
        "<div id=i{index} class=\"row{start}\"><span{}>{}</span>",
        title.unwrap_or_default(),
        place::short(&at)
    );
    for (file, _) in files(stats) {
        let (live, colour) = (row.live[file], COLOURS[file]);
        let peak = if stats.peaks[file].is_some_and(|it| it.live[file] == live) {
            " peak"
        } else {
            ""
        };
        _ = write!(
            out,
            "<b class=\"{colour}{peak}\" style=--live:{}%>{live}</b>",
            share(stats, file, live)
        );
    }
    _ = match row.in_loop {
        Some(it) => write!(
            out,
            "<i style=--depth:{}>{}</i>",
            stats.loops[it as usize].depth.min(5),
            it + 1
        ),
        None => write!(out, "<i></i>"),
    };
    _ = writeln!(
        out,
        "<code class={}>{}</code></div>",
        Class::ALL[row.class as usize].1,
        escape(&at.text)
    );
}

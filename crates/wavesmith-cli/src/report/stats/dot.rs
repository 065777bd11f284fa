//! The control-flow graph of a routine, in Graphviz's language.

use std::fmt::Write;

use wavesmith_stats::Stats;

use super::{between, text};
use crate::report::{place, printable};

/// A longer block shows this many instructions at each end.
const SHOWN: usize = 6;
/// Darker for each loop that a block is in.
const FILLS: [&str; 4] = ["white", "#fdf0d5", "#fbdfa6", "#f7c873"];

/// Each line ends in `\l`, which sets it flush left.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let escape = |it: String| {
        printable(&it)
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
    };
    lines.into_iter().map(|it| escape(it) + "\\l").collect()
}

pub fn graph(stats: &Stats) -> String {
    let title = label([format!(
        "{}: {}",
        place::routine(stats.routine.name),
        text::subtitle(stats)
    )]);
    let mut out = format!(
        "digraph kernel {{\n  label=\"{title}\";\n  labelloc=t;\n  fontname=monospace;\n  \
         node [shape=box, style=filled, fontname=monospace, fontsize=10];\n"
    );
    for (index, block) in stats.blocks.iter().enumerate() {
        let (sites, found) = (
            &block.sites,
            block.in_loop.map(|it| (it, &stats.loops[it as usize])),
        );
        let mut heading = between(stats, [sites[0], sites[sites.len() - 1]]);
        heading.extend(found.map(|it| format!(", in loop {}", it.0 + 1)));
        let mut lines = vec![
            heading,
            format!("at most {} live", text::live(stats, block.peak)),
            String::new(),
        ];
        let hidden = Some(sites.len().saturating_sub(2 * SHOWN)).filter(|&it| it > 1);
        let (head, tail) = sites.split_at(hidden.map_or(sites.len(), |_| SHOWN));
        lines.extend(head.iter().map(|&it| stats.place(it).text));
        lines.extend(hidden.map(|it| format!("... {it} more ...")));
        lines.extend(
            tail[hidden.unwrap_or(0)..]
                .iter()
                .map(|&it| stats.place(it).text),
        );
        let fill = FILLS[found
            .map_or(0, |it| it.1.depth as usize)
            .min(FILLS.len() - 1)];
        let border = if block.is_entry {
            ", peripheries=2"
        } else {
            ""
        };
        _ = writeln!(
            out,
            "  b{index} [label=\"{}\", fillcolor=\"{fill}\"{border}];",
            label(lines)
        );
        for &(to, falls_through) in &block.edges {
            let style = if falls_through { " [style=dashed]" } else { "" };
            _ = writeln!(out, "  b{index} -> b{to}{style};");
        }
    }
    out + "}\n"
}

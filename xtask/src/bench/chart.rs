//! The ratios as a bar chart.

use super::figures::Row;

const WIDTH: f64 = 760.0;
const LABELS_WIDTH: f64 = 310.0;
const LONGEST_BAR: f64 = 390.0;
const LINE_HEIGHT: usize = 26;

/// A bar for each ratio, with a tick at its target.
pub fn svg(rows: &[Row]) -> String {
    let speeds = rows.iter().flat_map(|row| {
        let speeds = row.speeds().into_iter().flatten();
        speeds.map(|speed| (row.workload, speed))
    });
    let speeds = Vec::from_iter(speeds);
    let ends = (speeds.iter()).map(|(_, speed)| speed.ratio.max(speed.goal.unwrap_or(0.0)));
    let scale = LONGEST_BAR / ends.fold(1.0, f64::max);
    let height = (speeds.len() + 2) * LINE_HEIGHT;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="{LABELS_WIDTH}" y="22" font-weight="bold">Times as fast as LLVM (a tick marks the target)</text>
"#
    );
    for (line, (workload, speed)) in speeds.iter().enumerate() {
        let top = 38 + line * LINE_HEIGHT;
        let (baseline, label_end) = (top + 14, LABELS_WIDTH - 8.0);
        let (name, against, cores) = (workload.name, workload.against, speed.cores);
        let (ratio, goal) = (speed.ratio, speed.goal.unwrap_or(0.0));
        let colour = if ratio < goal { "#d9822b" } else { "#3b7dd8" };
        let (length, figure_start) = (ratio * scale, LABELS_WIDTH + ratio.max(goal) * scale + 6.0);
        svg += &format!(
            r#"<text x="{label_end}" y="{baseline}" text-anchor="end">{name}, {cores} ({against})</text>
<rect x="{LABELS_WIDTH}" y="{top}" width="{length:.1}" height="18" fill="{colour}"/>
<text x="{figure_start:.1}" y="{baseline}">{ratio:.1}×</text>
"#
        );
        if speed.goal.is_some() {
            let (x, y) = (LABELS_WIDTH + goal * scale - 1.0, top - 2);
            svg += &format!("<rect x=\"{x:.1}\" y=\"{y}\" width=\"2\" height=\"22\"/>\n");
        }
    }
    svg + "</svg>\n"
}

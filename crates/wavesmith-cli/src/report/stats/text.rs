//! The figures of a routine for a terminal.

use std::fmt::Write;
use std::ops::RangeInclusive;

use wavesmith_isa::Target;
use wavesmith_object::occupancy::Limit;
use wavesmith_stats::{Class, Counts, FILES, Free, Mix, Room, Stats, Traffic};

use super::{between, files, input};
use crate::report::place::{self, counted};
use crate::report::printable;

/// A heading, and rows of a label and a text.
pub type Section = (String, Vec<(String, String)>);

pub fn report(stats: &Stats, bundle: Option<usize>, lists_live: bool, out: &mut String) {
    out.extend(bundle.map(|it| format!("bundle {it}: ")));
    _ = writeln!(
        out,
        "{}: {}",
        place::routine(stats.routine.name),
        subtitle(stats)
    );
    let sections = match &stats.free {
        Some(found) => [free(stats, found)]
            .into_iter()
            .chain(doubts(stats))
            .collect(),
        None => {
            let loops = (0..stats.loops.len()).map(|it| one_loop(stats, it));
            Vec::from_iter(summary(stats).into_iter().chain(loops))
        }
    };
    for (heading, rows) in sections {
        _ = writeln!(out, "\n{heading}");
        rows.iter()
            .for_each(|(label, text)| _ = writeln!(out, "  {label:10} {text}"));
    }
    if lists_live {
        listing(stats, out);
    }
}

pub fn subtitle(stats: &Stats) -> String {
    let (target, loops) = (
        &stats.routine.target,
        counted(stats.loops.len() as u64, "loop"),
    );
    let instructions = counted(stats.mix.instructions, "instruction");
    format!(
        "{}, waves of {}, {instructions}, {loops}",
        target.processor().name,
        target.lanes()
    )
}

/// All but the loops.
pub fn summary(stats: &Stats) -> Vec<Section> {
    let entries = stats
        .entries
        .iter()
        .enumerate()
        .map(|(index, (site, inputs))| {
            let heading = match index {
                0 => "On entry".into(),
                _ => format!(
                    "On entry with preloaded arguments, at {}",
                    place::long(&stats.place(*site))
                ),
            };
            (
                heading,
                inputs
                    .iter()
                    .map(|it| (it.0.to_string(), input(it.1)))
                    .collect(),
            )
        });
    let peaks = files(stats).into_iter().map(|(file, name)| {
        let total = match stats.room {
            Some(_) => format!("of {} declared", stats.available[file]),
            None => format!("of {} used", stats.available[file]),
        };
        let text = match stats.peaks[file].map(|it| (it.live[file], stats.place(it.site))) {
            Some((most, at)) => format!(
                "{most} {total}, at {}: {}",
                place::long(&at),
                printable(&at.text)
            ),
            None => format!("0 {total}"),
        };
        (name.to_string(), text)
    });
    let all = entries
        .chain([("Most live at once".into(), peaks.collect())])
        .chain(doubts(stats));
    let all = all.chain(stats.room.as_ref().map(occupancy));
    all.chain([(
        "All the code".into(),
        mix(&stats.mix, &stats.routine.target),
    )])
    .collect()
}

fn doubts(stats: &Stats) -> Option<Section> {
    let rows = stats.doubts.iter().map(|&(reason, site, count)| {
        let more = Some(count - 1)
            .filter(|&it| it != 0)
            .map(|it| format!(", and at {it} more"));
        (
            place::long(&stats.place(site)),
            format!("{reason}{}", more.unwrap_or_default()),
        )
    });
    let heading = "More registers count as live than may be".into();
    (!stats.doubts.is_empty()).then(|| (heading, rows.collect()))
}

fn occupancy(room: &Room) -> Section {
    let (now, most) = (room.occupancy.waves, room.occupancy.most);
    let cause = room.occupancy.limit.map_or("", |it| match it {
        Limit::Vgprs => ", held down by VGPRs",
        Limit::Sgprs => ", held down by SGPRs",
        Limit::Lds => ", held down by LDS",
        Limit::Workgroup => ", held down by the size of a workgroup",
    });
    let mut rows = vec![(
        "now".into(),
        format!("{now} of {most} waves on a SIMD{cause}"),
    )];
    if let Some(next) = &room.next {
        let (old, mut label) = (&room.demand, format!("for {}", next.occupancy().waves));
        let live = format!("; at most {} are live at once", room.live_vgprs);
        for (unit, old, new, remark) in [
            ("VGPRs", old.vgprs, next.vgprs, &*live),
            (
                "SGPRs",
                old.sgprs,
                next.sgprs,
                ", counting VCC and its like",
            ),
            ("bytes of LDS", old.lds, next.lds, ""),
        ] {
            if new < old {
                let text = format!(
                    "{} fewer {unit}: {new} in place of {old}{remark}",
                    old - new
                );
                rows.push((std::mem::take(&mut label), text));
            }
        }
    }
    ("Occupancy".into(), rows)
}

pub fn one_loop(stats: &Stats, index: usize) -> Section {
    let found = &stats.loops[index];
    let mut heading = format!("Loop {}, {}", index + 1, between(stats, found.ends));
    heading.extend(
        found
            .parent
            .map(|it| format!(", in loop {} at depth {}", it + 1, found.depth)),
    );
    let mut rows = mix(&found.mix, &stats.routine.target);
    rows.push((
        "live".into(),
        format!("at most {}", live(stats, found.peak)),
    ));
    (heading, rows)
}

pub fn live(stats: &Stats, counts: Counts) -> String {
    let each = files(stats)
        .into_iter()
        .map(|(file, name)| counted(counts[file].into(), name.trim_end_matches('s')));
    Vec::from_iter(each).join(", ")
}

fn mix(mix: &Mix, target: &Target) -> Vec<(String, String)> {
    let classes = Class::ALL.into_iter().filter(|it| mix.count(it.0) != 0);
    let classes = classes.map(|(class, name)| match class {
        Class::Lds => format!("{} LDS", mix.count(class)),
        _ => format!("{} {}", mix.count(class), name.replace('_', " ")),
    });
    let traffic = |it: Traffic| {
        let parts = [(it.read, "read"), (it.written, "written")]
            .into_iter()
            .filter(|it| it.0 != 0);
        Vec::from_iter(parts.map(|(bytes, verb)| format!("{bytes} bytes {verb}"))).join(", ")
    };
    let waits = mix.waits.iter().map(|it| {
        format!(
            "{} on {} ({} for 0)",
            it.count,
            it.counter.name(target),
            it.to_zero
        )
    });
    let unless_zero = |count, noun| {
        Some(count)
            .filter(|&it| it != 0)
            .map(|it| format!("{it}{noun}"))
            .unwrap_or_default()
    };
    let rows = [
        (
            "size",
            format!(
                "{}, {} bytes",
                counted(mix.instructions, "instruction"),
                mix.size
            ),
        ),
        ("mix", Vec::from_iter(classes).join(", ")),
        ("memory", traffic(mix.memory)),
        ("LDS", traffic(mix.lds)),
        ("scalar", traffic(mix.scalar_memory)),
        ("matrix", unless_zero(mix.passes, " passes")),
        ("waits", Vec::from_iter(waits).join(", ")),
        (
            "nops",
            if mix.wait_states == 0 {
                String::new()
            } else {
                counted(mix.wait_states, "wait state")
            },
        ),
    ];
    rows.into_iter()
        .filter(|it| !it.1.is_empty())
        .map(|it| (it.0.into(), it.1))
        .collect()
}

fn free(stats: &Stats, free: &Free) -> Section {
    let or_none = |names: Vec<String>| {
        if names.is_empty() {
            "none".into()
        } else {
            names.join(" ")
        }
    };
    let each = files(stats).into_iter().map(|(file, name)| {
        let letter = FILES[file].0[..1].to_lowercase();
        let spell = |run: &RangeInclusive<u16>| match run.len() {
            1 => format!("{letter}{}", run.start()),
            _ => format!("{letter}[{}:{}]", run.start(), run.end()),
        };
        (
            name.to_string(),
            or_none(free.files[file].iter().map(spell).collect()),
        )
    });
    let others = or_none(free.special.iter().map(|&it| it.into()).collect());
    let word = if free.ends[0] == free.ends[1] {
        "at"
    } else {
        "over"
    };
    let heading = format!("Free {word} {}", between(stats, free.ends));
    (heading, each.chain([("others".into(), others)]).collect())
}

fn listing(stats: &Stats, out: &mut String) {
    let (files, column) = (
        files(stats),
        if stats.program.source.is_some() {
            "line"
        } else {
            "address"
        },
    );
    _ = write!(out, "\n{column:>10}  loop");
    files.iter().for_each(|it| _ = write!(out, "  {}", it.1));
    out.push('\n');
    for row in &stats.rows {
        let (at, in_loop) = (
            stats.place(row.site),
            row.in_loop.map(|it| (it + 1).to_string()),
        );
        _ = write!(
            out,
            "{:>10}  {:>4}",
            place::short(&at),
            in_loop.unwrap_or_default()
        );
        files
            .iter()
            .for_each(|it| _ = write!(out, "  {:>5}", row.live[it.0]));
        _ = writeln!(out, "  {}", printable(&at.text));
    }
}

//! The figures of a routine as one line of JSON. The fields are promised stable.

use serde_json::{Value, json};
use wavesmith_isa::Target;
use wavesmith_object::occupancy::Limit;
use wavesmith_program::Kind;
use wavesmith_stats::{Class, FILES, Mix, Stats, Traffic};

use super::input;
use crate::report::place;

fn by_file(value: impl Fn(usize) -> Value) -> Value {
    let each = FILES.iter().enumerate();
    each.map(|(file, it)| (it.0.to_lowercase(), value(file)))
        .collect()
}

fn mix(mix: &Mix, target: &Target) -> Value {
    let traffic = |it: Traffic| json!({ "read": it.read, "written": it.written });
    let waits = mix.waits.iter().map(|it| json!({ "counter": it.counter.name(target), "count": it.count, "to_zero": it.to_zero }));
    json!({
        "instructions": mix.instructions,
        "code_size": mix.size,
        "classes": Value::from_iter(Class::ALL.map(|(class, name)| (name, mix.count(class)))),
        "memory_bytes": traffic(mix.memory),
        "lds_bytes": traffic(mix.lds),
        "scalar_memory_bytes": traffic(mix.scalar_memory),
        "matrix_passes": mix.passes,
        "waits": Value::from_iter(waits),
        "nop_wait_states": mix.wait_states,
    })
}

pub fn line(stats: &Stats, bundle: Option<usize>, lists_live: bool, out: &mut String) {
    let (routine, at) = (stats.routine, |site| place::as_json(&stats.place(site)));
    let entries = stats.entries.iter().map(|(site, inputs)| {
        let inputs = inputs
            .iter()
            .map(|it| json!({ "registers": it.0.to_string(), "holds": input(it.1) }));
        json!({ "start": at(*site), "inputs": Value::from_iter(inputs) })
    });
    let registers = by_file(|file| {
        json!({
            "declared": stats.room.as_ref().map(|_| stats.available[file]),
            "used": stats.named[file],
            "peak": stats.peaks[file].map_or(0, |it| it.live[file]),
            "peak_at": stats.peaks[file].map(|it| at(it.site)),
        })
    });
    let occupancy = stats.room.as_ref().map(|room| {
        let next = room.next.map(|it| {
            json!({
                "waves": it.occupancy().waves,
                "fewer_vgprs": room.demand.vgprs - it.vgprs,
                "fewer_sgprs": room.demand.sgprs - it.sgprs,
                "less_lds": room.demand.lds - it.lds,
            })
        });
        let now = room.occupancy;
        json!({ "waves": now.waves, "max": now.most, "limit": now.limit.map(Limit::name), "next": next })
    });
    let loops = (1..).zip(&stats.loops).map(|(number, it)| {
        json!({
            "number": number,
            "parent": it.parent.map(|it| it + 1),
            "depth": it.depth,
            "header": at(it.header),
            "first": at(it.ends[0]),
            "last": at(it.ends[1]),
            "mix": mix(&it.mix, &routine.target),
            "peak": by_file(|file| it.peak[file].into()),
        })
    });
    let free = stats.free.as_ref().map(|free| {
        let mut fields = by_file(|file| free.files[file].iter().cloned().flatten().collect());
        fields["others"] = json!(free.special);
        [fields["first"], fields["last"]] = free.ends.map(at);
        fields
    });
    let live = stats.rows.iter().map(|row| {
        let mut fields = at(row.site);
        fields["live"] = by_file(|file| row.live[file].into());
        fields["loop"] = json!(row.in_loop.map(|it| it + 1));
        fields
    });
    let doubts =
        (stats.doubts.iter()).map(|it| json!({ "reason": it.0, "first": at(it.1), "count": it.2 }));
    let fields = json!({
        "bundle": bundle,
        "target": stats.program.object.target.to_string(),
        "name": String::from_utf8_lossy(routine.name),
        "demangled_name": wavesmith_disasm::demangle(routine.name),
        "kind": match routine.kind {
            Kind::Kernel(..) => "kernel",
            Kind::Function => "function",
            Kind::Fragment => "code",
        },
        "wavefront_size": routine.target.lanes(),
        "entries": Value::from_iter(entries),
        "registers": registers,
        "occupancy": occupancy,
        "mix": mix(&stats.mix, &routine.target),
        "loops": Value::from_iter(loops),
        "doubts": Value::from_iter(doubts),
        "free": free,
        "instructions": lists_live.then(|| Value::from_iter(live)),
    });
    *out += &format!("{fields}\n");
}

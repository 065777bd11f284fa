//! What `run --print` and `run --trace` show. The JSON fields are promised stable.

use serde_json::{Map, json};
use wavesmith::pipeline::array::Element;
use wavesmith::pipeline::{Probe, Seen};

use super::run::{line, spot_fields};
use super::{Format, Reporter, printable};

const LANES_IN_LINE: usize = 8;

/// A register's name, and its value in each lane. A scalar register has only one.
type Register = (String, Vec<u32>);

/// One register, or the two of a 64-bit type. Without a type, values are hexadecimal.
fn show(registers: &[Register], element: Option<Element>, chosen: &[u8], out: &mut String) {
    let value = |lane: usize| match element.filter(|it| it.size() <= 4 * registers.len()) {
        Some(element) => {
            let bytes = Vec::from_iter(registers.iter().flat_map(|it| it.1[lane].to_le_bytes()));
            Vec::from_iter(bytes.chunks(element.size()).map(|it| element.text(it))).join(",")
        }
        None => format!("{:#010x}", registers[0].1[lane]),
    };
    let name = Vec::from_iter(registers.iter().map(|it| &*it.0)).join(",");
    let values = Vec::from_iter((0..registers[0].1.len()).map(value));
    let text = match &values[..] {
        [scalar] => scalar.clone(),
        _ if !chosen.is_empty() => {
            let each = |&lane: &u8| Some(format!("{lane}: {}", values.get(usize::from(lane))?));
            Vec::from_iter(chosen.iter().filter_map(each)).join("  ")
        }
        _ if values.iter().all(|it| *it == values[0]) => format!("{} in every lane", values[0]),
        _ => {
            let width = values.iter().map(String::len).max().unwrap_or(0);
            let row = |(index, values): (usize, &[String])| {
                let values = String::from_iter(values.iter().map(|it| format!(" {it:>width$}")));
                format!("{:>2}:{values}", index * LANES_IN_LINE)
            };
            let rows = values.chunks(LANES_IN_LINE).enumerate().map(row);
            Vec::from_iter(rows).join(&format!("\n{:1$}", "", 5 + name.len().max(7)))
        }
    };
    *out += &format!("    {name:7} {text}\n");
}

impl Reporter {
    pub fn seen(
        &self,
        seen: &Seen,
        probe: Option<&Probe>,
        (wave, lanes): (u32, &[u8]),
        file: &str,
        out: &mut String,
    ) {
        if self.format == Format::Json {
            let registers = seen.readings.iter().flat_map(|it| &it.registers);
            let registers = registers.map(|(name, values)| match values[..] {
                [scalar] => (name.clone(), json!(scalar)),
                _ => (name.clone(), json!(values)),
            });
            let mut fields = spot_fields(&seen.spot, file);
            fields["at"] = json!(probe.map(|it| &it.place));
            fields["group"] = json!(seen.group);
            fields["wave"] = json!(wave);
            fields["registers"] = Map::from_iter(registers).into();
            return *out += &format!("{fields}\n");
        }
        let heading = probe.map(|it| printable(&format!("at `{}`, before ", it.place)));
        *out += &format!("{}{}\n", heading.unwrap_or_default(), line(&seen.spot));
        for (index, reading) in seen.readings.iter().enumerate() {
            let element = match probe {
                Some(probe) => probe.types[index],
                None => reading
                    .float_bits
                    .and_then(|it| Element::named(&format!("f{it}")).ok()),
            };
            let together = element.map_or(1, |it| it.size().div_ceil(4));
            for registers in reading.registers.chunks(together) {
                show(registers, element, lanes, out);
            }
        }
    }
}

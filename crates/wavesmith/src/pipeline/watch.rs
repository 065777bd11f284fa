//! Printing registers at a place, and tracing a wave.

use std::str::FromStr;

use wavesmith_isa::Registers;
use wavesmith_object::Error;
use wavesmith_program::{AddressMap, Program, Site};
use wavesmith_run::{Named, Reading};
use wavesmith_text::name;

use super::Spot;
use super::array::Element;

/// Which wave to look into, and for what.
pub struct Looking<'a> {
    pub group: Option<[u32; 3]>,
    pub wave: u32,
    pub traces: bool,
    pub probes: &'a [Probe],
    pub report: &'a (dyn Fn(Seen) + Sync),
}

pub struct Seen {
    pub spot: Spot,
    pub group: [u32; 3],
    /// Its index, or nothing for a step of the trace.
    pub probe: Option<usize>,
    pub readings: Vec<Reading>,
}

/// `PLACE=REGISTER[:TYPE],...`
#[derive(Clone)]
pub struct Probe {
    /// A label, the number of a line, or an address.
    pub place: String,
    pub registers: Vec<Named>,
    /// One for each of those.
    pub types: Vec<Option<Element>>,
}

/// Each kind of register with the first code of its file, and how many there can be.
const FILES: [(&str, u16, u16); 4] = [
    ("v", Registers::V0, 1024),
    ("a", Registers::A0, 256),
    ("s", 0, Registers::VCC),
    ("ttmp", Registers::TTMP0, 16),
];

fn named(text: &str) -> Option<Named> {
    match text {
        "vcc" => return Some(Named::Mask(Registers::VCC)),
        "exec" => return Some(Named::Mask(Registers::EXEC)),
        "vcc_lo" => return Some(Named::Fixed(Registers::one(Registers::VCC))),
        "exec_lo" => return Some(Named::Fixed(Registers::one(Registers::EXEC))),
        "scc" => return Some(Named::Fixed(Registers::one(Registers::SCC))),
        "m0" => return Some(Named::M0),
        _ => {}
    }
    let (prefix, numbers) = text.split_at(text.find(|it: char| !it.is_ascii_alphabetic())?);
    let &(_, base, count) = FILES.iter().find(|it| it.0 == prefix)?;
    let inner = numbers
        .strip_prefix('[')
        .map_or(Some(numbers), |it| it.strip_suffix(']'))?;
    let (first, last) = inner.split_once(':').unwrap_or((inner, inner));
    let (first, last): (u16, u16) = (first.parse().ok()?, last.parse().ok()?);
    let length = (first <= last && last < count).then(|| last - first + 1)?;
    Some(Named::Fixed(Registers::new(
        base + first,
        length.try_into().ok()?,
    )))
}

impl FromStr for Probe {
    type Err = String;

    fn from_str(text: &str) -> Result<Probe, String> {
        let parts = text.rsplit_once('=').filter(|it| !it.0.is_empty());
        let (place, list) =
            parts.ok_or("expected a place and registers, such as loop=s4,v[0:3]:f32")?;
        let parse = |item: &str| -> Result<_, String> {
            let (name, element) = match item
                .trim()
                .rsplit_once(':')
                .filter(|it| !it.1.contains(']'))
            {
                Some((name, element)) => (name, Some(Element::named(element)?)),
                None => (item.trim(), None),
            };
            let registers = named(name).ok_or_else(|| {
                format!("`{name}` is not a register such as v1, s[4:5], a0, vcc, exec, scc or m0")
            })?;
            let is_odd = match registers {
                Named::Fixed(it) => it.count % 2 == 1,
                other => matches!(other, Named::M0),
            };
            match element.is_some_and(|it| it.size() == 8) && is_odd {
                true => Err(format!("`{item}` needs pairs of registers")),
                false => Ok((registers, element)),
            }
        };
        let (registers, types) = list.split(',').map(parse).collect::<Result<_, _>>()?;
        Ok(Probe {
            place: place.into(),
            registers,
            types,
        })
    }
}

impl Probe {
    /// A macro or a repeat can put a label or a line in several places.
    pub(super) fn sites(&self, program: &Program, file: Option<&str>) -> Result<Vec<Site>, Error> {
        let (place, object) = (self.place.as_str(), program.object);
        let statements = program.source.into_iter().flat_map(|it| it.statements());
        let site = |it: wavesmith_asm::Statement| Site {
            section: it.section,
            offset: it.offset,
        };
        let address = place
            .strip_prefix("0x")
            .map(|it| u64::from_str_radix(it, 16));
        let (mut sites, lack): (Vec<_>, _) = match (address, place.parse::<u32>()) {
            (Some(Ok(address)), _) if object.linked => (
                AddressMap::new(object)
                    .site_at(address)
                    .into_iter()
                    .collect(),
                "no code at",
            ),
            (Some(Ok(offset)), _) => {
                let kernels = program.routines.iter().filter(|it| it.is_kernel());
                let sites = kernels.map(|it| Site {
                    offset,
                    ..it.first_entry().site
                });
                (sites.collect(), "no code at")
            }
            (_, Ok(line)) => {
                let is_there =
                    |it: &wavesmith_asm::Position| it.line == line && Some(&*it.file) == file;
                // Of a macro that the line calls, only the first instruction counts.
                let mut is_first = true;
                let instructions = statements.filter(|it| {
                    let is_called = it.called_from.as_ref().is_some_and(is_there);
                    it.is_instruction
                        && (is_there(&it.position) || is_called && std::mem::take(&mut is_first))
                });
                (instructions.map(site).collect(), "no instruction on line")
            }
            _ => {
                let labels = statements.filter(|it| it.text.strip_suffix(':') == Some(place));
                let symbols = object
                    .symbols
                    .iter()
                    .filter(|it| *it.name == *place.as_bytes());
                let sites = labels.map(site).chain(symbols.filter_map(Site::of_symbol));
                (sites.collect(), "no code with the label")
            }
        };
        sites.retain(|&it| !program.code_at(it).is_empty());
        if !sites.is_empty() {
            return Ok(sites);
        }
        let error = Error::new(name::BAD_LAUNCH, format!("there is {lack} `{place}`"));
        Err(error.with_help(match file {
            Some(_) => {
                "registers are printed at a label, at the number of a line, or at an address"
            }
            None => "in a binary, name a symbol or an address such as 0x1a00",
        }))
    }
}

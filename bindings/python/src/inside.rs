//! What is inside an object and the instruction set, for programs that generate code.

use pyo3::prelude::*;
use wavesmith::pipeline::{self, public_error};
use wavesmith::{Error, Target};
use wavesmith_isa::Processor;
use wavesmith_object::{Definition, Object};
use wavesmith_reference::Scope;

use crate::records::{Record, class, record};

pub fn read(file: &[u8]) -> Result<Object<'_>, Error> {
    Object::read(file).map_err(public_error)
}

pub fn raw_code(object: &[u8]) -> Result<Vec<u8>, Error> {
    let code = pipeline::raw_code(&read(object)?).map(<[u8]>::to_vec);
    code.map_err(public_error)
}

pub fn sections<'py>(py: Python<'py>, object: &Object) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let section = |it: &wavesmith_object::Section| -> Record<'py> {
        record!(
            py,
            Section {
                name: String::from_utf8_lossy(&it.name),
                address: it.address,
                size: it.reserved + it.data.len() as u64,
                data: &*it.data,
            }
        )
    };
    object.sections.iter().map(section).collect()
}

pub fn symbols<'py>(py: Python<'py>, object: &Object) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let symbol = |it: &wavesmith_object::Symbol| -> Record<'py> {
        let (section, value) = match it.definition {
            Definition::InSection { section, offset } => {
                let section = &object.sections[section.0 as usize];
                let address = section.address.wrapping_add(offset);
                (Some(&section.name), Some(i128::from(address)))
            }
            // The assembler's numbers are signed.
            Definition::Absolute(value) => (None, Some(i128::from(value as i64))),
            _ => (None, None),
        };
        record!(
            py,
            Symbol {
                name: String::from_utf8_lossy(&it.name),
                value: value,
                size: it.size,
                section: section.map(|it| String::from_utf8_lossy(it)),
            }
        )
    };
    object.symbols.iter().map(symbol).collect()
}

pub fn targets() -> Vec<&'static str> {
    let named = Processor::all().iter().filter(|it| it.machine != 0);
    named.map(|it| it.name).collect()
}

/// A line of JSON for each answer.
pub fn look_up(name: &str, target: Option<Target>, legacy: bool) -> Result<Vec<String>, Error> {
    let mut target = target.map(pipeline::inner_target);
    target.iter_mut().for_each(|it| it.set_legacy(legacy));
    let mut answers = Vec::new();
    let mut give = |scope: &Scope, answer| answers.push(scope.json(&answer));
    match Scope::new(target, legacy).look_up(name, true, &mut give) {
        Ok(()) => Ok(answers),
        Err(why) => {
            let mut error = wavesmith_object::Error::new(why.name, why.message);
            error.help = why.help;
            Err(public_error(error))
        }
    }
}

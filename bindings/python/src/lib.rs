//! `wavesmith._native`. The package's `__init__.py` is the public face of these functions.
//!
//! Each does its work detached from the interpreter, so other Python threads run meanwhile.

#![cfg(feature = "extension")]
#![forbid(unsafe_code)]

mod inside;
mod records;

use std::io;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyOSError, PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use wavesmith::{BuildId, Error, Included, Launch, LinkOptions, Options, Output};

/// The output, and the warnings.
type Made<'py> = (Bound<'py, PyBytes>, Vec<Bound<'py, PyAny>>);

/// What every function on source takes, as `_Settings` in the stub has it.
type Settings<'py> = [Bound<'py, PyAny>; 7];

/// The parts of a run, as the stub has them.
type Given = (PyBackedBytes, bool, Option<u32>);
type Grid = (Option<String>, [u32; 3], [u32; 3], u32, Vec<[u32; 3]>);
type Limits = (Option<u64>, Option<u64>, usize);
/// Whether to sanitize, to vary and to profile.
type Checks = (bool, bool, bool);
/// What each argument that is a buffer holds afterwards, the count of instructions, and the profile.
type Ran<'py> = (
    Vec<Option<Bound<'py, PyBytes>>>,
    u64,
    Vec<Bound<'py, PyAny>>,
);

/// Converts one of the settings, with an error that names its argument.
fn argument<'py, T>(name: &str, value: &Bound<'py, PyAny>) -> PyResult<T>
where
    T: FromPyObjectOwned<'py>,
{
    value.extract().map_err(|error| {
        let (py, error): (_, PyErr) = (value.py(), Into::into(error));
        let message = format!("{name}: {}", error.value(py));
        match () {
            _ if error.is_instance_of::<PyTypeError>(py) => PyTypeError::new_err(message),
            _ if error.is_instance_of::<PyOverflowError>(py) => PyOverflowError::new_err(message),
            _ => error,
        }
    })
}

/// Includes that a Python function finds.
struct Finder {
    find: Option<Py<PyAny>>,
    /// An exception that is no fault of the source, such as `KeyboardInterrupt`.
    raised: Option<PyErr>,
}

impl wavesmith::Includes for Finder {
    fn read(&mut self, name: &str, from: &str) -> io::Result<Included> {
        let Some(find) = self.find.as_ref().filter(|_| self.raised.is_none()) else {
            return Err(io::Error::other(
                "neither `includes` nor `include_dirs` is given",
            ));
        };
        Python::attach(|py| {
            let found = find.bind(py).call1((name, from));
            match found.and_then(|it| it.extract::<(String, PyBackedBytes)>()) {
                Ok((path, bytes)) => Ok(Included::new(path, &*bytes)),
                Err(error) => {
                    let why = io::Error::other(error.value(py).to_string());
                    self.raised = Some(error).filter(|it| !it.is_instance_of::<PyOSError>(py));
                    Err(why)
                }
            }
        })
    }
}

fn with_settings<T: Send>(
    py: Python,
    settings: Settings,
    work: impl FnOnce(Options, &mut Finder) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let [target, file_name, defines, find, version, legacy, allow] = &settings;
    let mut options = Options::new()
        .file_name(argument::<String>("file_name", file_name)?)
        .legacy(argument("legacy", legacy)?);
    if let Some(target) = argument::<Option<String>>("target", target)? {
        options = options.target(target.parse().map_err(|it| records::exception(py, &it))?);
    }
    if let Some(version) = argument("code_object_version", version)? {
        options = options.code_object_version(version);
    }
    let defines: Option<Vec<(String, i64)>> = argument("defines", defines)?;
    for (name, value) in defines.unwrap_or_default() {
        options = options.define(name, value);
    }
    let allow: Option<Vec<String>> = argument("allow", allow)?;
    let options = allow.into_iter().flatten().fold(options, Options::allow);
    records::warn(py, &options.warnings())?;
    let mut finder = Finder {
        find: (!find.is_none()).then(|| find.clone().unbind()),
        raised: None,
    };
    let result = detached(py, || work(options, &mut finder));
    finder.raised.map_or(result, Err)
}

fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    py.detach(work)
        .map_err(|error| records::exception(py, &error))
}

fn made(py: Python<'_>, output: Output) -> PyResult<Made<'_>> {
    let warnings = records::diagnostics(py, output.warnings())?;
    Ok((PyBytes::new(py, output.bytes()), warnings))
}

#[pymodule]
mod _native {
    use super::*;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn assemble<'py>(
        py: Python<'py>,
        source: &[u8],
        settings: Settings,
        relocatable: bool,
        debug_info: bool,
    ) -> PyResult<Made<'py>> {
        let output = with_settings(py, settings, |mut options, finder| {
            if debug_info {
                options = options.debug_info(true);
            }
            wavesmith::assemble_with(source, &options.relocatable(relocatable), finder)
        });
        made(py, output?)
    }

    /// Gives a `Made` or an exception for each source.
    #[pyfunction]
    fn assemble_many<'py>(
        py: Python<'py>,
        sources: Vec<(String, PyBackedBytes)>,
        settings: Settings,
        relocatable: bool,
        debug_info: bool,
        threads: usize,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let results = with_settings(py, settings, |options, finder| {
            let options = options.relocatable(relocatable).debug_info(debug_info);
            Ok(wavesmith::assemble_many_with(
                sources,
                &options.threads(threads),
                finder,
            ))
        });
        let convert = |result| match result {
            Ok(output) => made(py, output)?.into_bound_py_any(py),
            Err(error) => records::exception(py, &error).into_bound_py_any(py),
        };
        results?.into_iter().map(convert).collect()
    }

    #[pyfunction]
    fn link<'py>(
        py: Python<'py>,
        objects: Vec<(String, PyBackedBytes)>,
        sha1: bool,
        build_id: Option<&[u8]>,
        no_undefined: bool,
    ) -> PyResult<Made<'py>> {
        let mut options = LinkOptions::new().no_undefined(no_undefined);
        let given = build_id.map(|bytes| BuildId::Bytes(bytes.into()));
        if let Some(id) = given.or(sha1.then_some(BuildId::Sha1)) {
            options = options.build_id(id);
        }
        let objects = objects.iter().map(|(name, bytes)| (&**name, &**bytes));
        made(py, detached(py, || wavesmith::link(objects, &options))?)
    }

    #[pyfunction]
    fn disassemble<'py>(
        py: Python<'py>,
        code_object: &[u8],
        editable: bool,
    ) -> PyResult<Made<'py>> {
        let disassemble = match editable {
            true => wavesmith::disassemble_editable,
            false => wavesmith::disassemble,
        };
        made(py, detached(py, || disassemble(code_object))?)
    }

    #[pyfunction]
    fn check<'py>(
        py: Python<'py>,
        source: &[u8],
        settings: Settings,
        slack: bool,
        strict: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let findings = with_settings(py, settings, |options, finder| {
            wavesmith::check_with(source, &options.slack(slack).strict(strict), finder)
        });
        records::diagnostics(py, &findings?)
    }

    #[pyfunction]
    fn fix<'py>(
        py: Python<'py>,
        source: &[u8],
        settings: Settings,
        slack: bool,
        strict: bool,
    ) -> PyResult<Made<'py>> {
        let fixed = with_settings(py, settings, |options, finder| {
            wavesmith::fix_with(source, &options.slack(slack).strict(strict), finder)
        })?;
        let findings = records::diagnostics(py, fixed.findings())?;
        Ok((PyBytes::new(py, fixed.source()), findings))
    }

    #[pyfunction]
    fn run<'py>(
        py: Python<'py>,
        source: &[u8],
        settings: Settings,
        arguments: Vec<Given>,
        grid: Grid,
        limits: Limits,
        checks: Checks,
    ) -> PyResult<Ran<'py>> {
        let (kernel, groups, group_size, lds, only_groups) = grid;
        let ((step_limit, memory_limit, threads), (sanitize, vary, profile)) = (limits, checks);
        let mut launch = Launch::new(groups, group_size).lds(lds).sanitize(sanitize);
        launch = launch.vary(vary).profile(profile);
        launch = kernel.into_iter().fold(launch, Launch::kernel);
        launch = only_groups.into_iter().fold(launch, Launch::only_group);
        launch = step_limit.into_iter().fold(launch, Launch::step_limit);
        launch = memory_limit.into_iter().fold(launch, Launch::memory_limit);
        let launch = arguments.iter().fold(launch, |launch, given| match given {
            (_, _, Some(bytes)) => launch.local(*bytes),
            (bytes, true, _) => launch.buffer(bytes),
            (bytes, false, _) => launch.value(bytes),
        });
        let ran = with_settings(py, settings, |options, finder| {
            wavesmith::run_with(source, &options.threads(threads), &launch, finder)
        })?;
        let buffer = |index| ran.buffer(index).map(|it| PyBytes::new(py, it));
        let profile = ran.profile().iter().map(|it| records::executed(py, it));
        let buffers = (0..arguments.len()).map(buffer).collect();
        Ok((
            buffers,
            ran.instructions(),
            profile.collect::<PyResult<_>>()?,
        ))
    }

    #[pyfunction]
    fn encode<'py>(py: Python<'py>, source: &[u8], settings: Settings) -> PyResult<Made<'py>> {
        let (code, output) = with_settings(py, settings, |options, finder| {
            let output = wavesmith::assemble_with(source, &options.relocatable(true), finder)?;
            Ok((inside::raw_code(output.bytes())?, output))
        })?;
        let warnings = records::diagnostics(py, output.warnings())?;
        Ok((PyBytes::new(py, &code), warnings))
    }

    #[pyfunction]
    fn decode<'py>(py: Python<'py>, code: &[u8], target: &str) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let instructions = detached(py, || {
            Ok(wavesmith::decode(code, target.parse()?).collect::<Result<Vec<_>, _>>()?)
        })?;
        let records = instructions.iter().map(|it| records::instruction(py, it));
        records.collect()
    }

    #[pyfunction]
    fn sections<'py>(py: Python<'py>, file: &[u8]) -> PyResult<Vec<Bound<'py, PyAny>>> {
        inside::sections(py, &detached(py, || inside::read(file))?)
    }

    #[pyfunction]
    fn symbols<'py>(py: Python<'py>, file: &[u8]) -> PyResult<Vec<Bound<'py, PyAny>>> {
        inside::symbols(py, &detached(py, || inside::read(file))?)
    }

    #[pyfunction]
    fn targets() -> Vec<&'static str> {
        inside::targets()
    }

    #[pyfunction]
    fn isa(py: Python, name: &str, target: Option<&str>, legacy: bool) -> PyResult<Vec<String>> {
        detached(py, || {
            inside::look_up(name, target.map(str::parse).transpose()?, legacy)
        })
    }

    #[pyfunction]
    fn bundle(
        py: Python<'_>,
        objects: Vec<(String, PyBackedBytes)>,
        compress: bool,
    ) -> PyResult<Made<'_>> {
        let objects = objects.iter().map(|(name, bytes)| (&**name, &**bytes));
        let bundle = detached(py, || match compress {
            true => wavesmith::bundle_compressed(objects),
            false => wavesmith::bundle(objects),
        });
        made(py, bundle?)
    }

    #[pyfunction]
    fn extract<'py>(
        py: Python<'py>,
        file: &[u8],
        target: Option<&str>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let entries = detached(py, || {
            wavesmith::extract(file, target.map(str::parse).transpose()?)
        })?;
        entries
            .iter()
            .map(|it| records::bundle_entry(py, it))
            .collect()
    }

    #[pyfunction]
    fn info<'py>(py: Python<'py>, file: &[u8]) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let objects = detached(py, || wavesmith::info(file))?;
        objects
            .iter()
            .map(|it| records::code_object(py, it))
            .collect()
    }
}

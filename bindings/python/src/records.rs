//! The library's values as the classes of `_records.py`.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use wavesmith::{
    Argument, BundleEntry, CodeObject, Diagnostic, Error, Executed, Fix, Instruction, Kernel,
    Location, Note, Registers, Severity,
};

pub type Record<'py> = PyResult<Bound<'py, PyAny>>;

/// Looked up once, since a large library has millions of records.
macro_rules! class {
    ($py:ident, $class:ident) => {{
        use pyo3::{sync::PyOnceLock, types::PyType};
        static CLASS: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        CLASS.import($py, "wavesmith._records", stringify!($class))
    }};
}

/// An instance of `$class`. The fields after `..$from:` are those of the same name in `$from`.
macro_rules! record {
    ($py:ident, $class:ident { $($key:ident: $value:expr,)* $(..$from:ident: $($same:ident)*)? }) => {{
        let fields = pyo3::types::PyDict::new($py);
        $(fields.set_item(pyo3::intern!($py, stringify!($key)), $value)?;)*
        $($(fields.set_item(pyo3::intern!($py, stringify!($same)), &$from.$same)?;)*)?
        class!($py, $class)?.call((), Some(&fields))
    }};
}

pub(crate) use {class, record};

fn tuple<'py, T>(
    py: Python<'py>,
    items: &[T],
    convert: fn(Python<'py>, &T) -> Record<'py>,
) -> PyResult<Bound<'py, PyTuple>> {
    let records: PyResult<Vec<_>> = items.iter().map(|it| convert(py, it)).collect();
    PyTuple::new(py, records?)
}

pub fn exception(py: Python, error: &Error) -> PyErr {
    let make = || class!(py, Error)?.call1((diagnostics(py, error.diagnostics())?,));
    make().map_or_else(|failure| failure, PyErr::from_value)
}

/// Sends warnings through Python's `warnings` module, as from the caller of the public function.
pub fn warn(py: Python, warnings: &[Diagnostic]) -> PyResult<()> {
    for it in warnings {
        let warning = class!(py, DiagnosticWarning)?.call1((diagnostic(py, it)?,))?;
        py.import("warnings")?
            .call_method1("warn", (warning, py.None(), 2))?;
    }
    Ok(())
}

pub fn diagnostics<'py>(py: Python<'py>, all: &[Diagnostic]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    all.iter().map(|it| diagnostic(py, it)).collect()
}

fn diagnostic<'py>(py: Python<'py>, it: &Diagnostic) -> Record<'py> {
    record!(
        py,
        Diagnostic {
            name: it.name(),
            severity: if it.severity() == Severity::Error {
                "error"
            } else {
                "warning"
            },
            message: it.message(),
            help: it.help(),
            fix: it.fix().map(|it| fix(py, it)).transpose()?,
            location: it.location().map(|it| location(py, it)).transpose()?,
            notes: tuple(py, it.notes(), note)?,
            text: it.to_string(),
        }
    )
}

fn fix<'py>(py: Python<'py>, it: &Fix) -> Record<'py> {
    record!(
        py,
        Fix {
            location: location(py, it.location())?,
            replacement: it.replacement(),
        }
    )
}

fn note<'py>(py: Python<'py>, it: &Note) -> Record<'py> {
    record!(
        py,
        Note {
            message: it.message(),
            location: location(py, it.location())?,
        }
    )
}

fn location<'py>(py: Python<'py>, it: &Location) -> Record<'py> {
    record!(
        py,
        Location {
            file: it.file(),
            line: it.line(),
            column: it.column(),
            end_column: it.end_column(),
            source_line: it.source_line(),
        }
    )
}

pub fn executed<'py>(py: Python<'py>, it: &Executed) -> Record<'py> {
    record!(
        py,
        Executed {
            location: it.location.as_ref().map(|it| location(py, it)).transpose()?,
            ..it: address instruction count bank_conflicts
        }
    )
}

pub fn instruction<'py>(py: Python<'py>, it: &Instruction) -> Record<'py> {
    let names = |all: Vec<Registers>| PyTuple::new(py, all.iter().map(Registers::to_string));
    record!(
        py,
        Instruction {
            offset: it.offset(),
            data: it.bytes(),
            mnemonic: it.mnemonic(),
            text: it.to_string(),
            reads: names(it.reads())?,
            writes: names(it.writes())?,
            branch_offset: it.branch_offset(),
        }
    )
}

pub fn bundle_entry<'py>(py: Python<'py>, it: &BundleEntry) -> Record<'py> {
    record!(
        py,
        BundleEntry {
            bundle: it.bundle(),
            id: it.id(),
            target: it.target().map(|it| it.to_string()),
            data: it.bytes(),
        }
    )
}

pub fn code_object<'py>(py: Python<'py>, it: &CodeObject) -> Record<'py> {
    record!(py, CodeObject {
        target: it.target.to_string(),
        kernels: tuple(py, &it.kernels, kernel)?,
        ..it: bundle id code_object_version linked size
    })
}

fn kernel<'py>(py: Python<'py>, it: &Kernel) -> Record<'py> {
    record!(py, Kernel {
        arguments: tuple(py, &it.arguments, argument)?,
        ..it: name demangled_name code_size wavefront_size vgprs agprs sgprs vgpr_spills sgpr_spills
              lds_size scratch_size uses_dynamic_stack max_workgroup_size kernarg_size
              occupancy max_occupancy occupancy_limit
    })
}

fn argument<'py>(py: Python<'py>, it: &Argument) -> Record<'py> {
    record!(py, Argument {
        type: &it.type_name,
        ..it: name offset size kind address_space
    })
}

//! The C library. `include/wavesmith.h` is its manual, and has the contract of every function.
//!
//! The functions here do their work under [`Outcome::of`], which stops a panic. Those of `options`
//! and `outcome` only store and fetch.

#![expect(clippy::missing_safety_doc, reason = "the header has it")]

mod options;
mod outcome;

use std::ffi::{CStr, c_char, c_void};

use options::Options;
use outcome::{Failure, Outcome};

/// # Safety
///
/// `start` is null, or points to `count` items that stay as they are for `'a`.
unsafe fn slice<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T], Failure> {
    match count {
        0 => Ok(&[]),
        _ if start.is_null() => Err(Failure::Usage(format!("{what} is NULL"))),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(Failure::Usage(format!(
            "{what} cannot have the size {count}"
        ))),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    }
}

/// # Safety
///
/// `start` is null, or points to bytes that end in a zero.
unsafe fn string(start: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_assemble(
    options: Option<&Options>,
    source: *const c_char,
    size: usize,
) -> Box<Outcome> {
    Outcome::of(options, |options| {
        // SAFETY: the header's contract.
        let source = unsafe { slice(source.cast::<u8>(), size, "the source") }?;
        let assembling = options.assembling()?;
        Ok(match options.includes {
            Some(mut includes) => wavesmith::assemble_with(source, &assembling, &mut includes),
            None => wavesmith::assemble(source, &assembling),
        }?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_link(
    options: Option<&Options>,
    count: usize,
    objects: *const *const c_void,
    sizes: *const usize,
    names: *const *const c_char,
) -> Box<Outcome> {
    // SAFETY: the header's contract: each array has `count` items, and `names` may be null.
    Outcome::of(options, |options| unsafe {
        let objects = slice(objects, count, "the list of objects")?;
        let sizes = slice(sizes, count, "the list of sizes")?;
        let names = slice(names, count, "the list of names").unwrap_or_default();
        let mut inputs = Vec::new();
        for (index, (&object, &size)) in objects.iter().zip(sizes).enumerate() {
            let name = names.get(index).and_then(|&name| string(name));
            let name = name.unwrap_or_else(|| format!("object {index}"));
            inputs.push((slice(object.cast::<u8>(), size, &name)?, name));
        }
        let inputs = inputs.iter().map(|(bytes, name)| (name.as_str(), *bytes));
        Ok(wavesmith::link(inputs, &options.linking())?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_disassemble(
    options: Option<&Options>,
    code_object: *const c_void,
    size: usize,
) -> Box<Outcome> {
    Outcome::of(options, |_| {
        // SAFETY: the header's contract.
        let bytes = unsafe { slice(code_object.cast::<u8>(), size, "the code object") }?;
        Ok(wavesmith::disassemble(bytes)?)
    })
}

#[cfg(test)]
mod tests {
    use super::options::*;
    use super::outcome::*;
    use super::*;

    /// A panic that left `wavesmith_assemble` would abort this process.
    #[test]
    fn a_panic_in_the_assembler_becomes_a_diagnostic() {
        extern "C-unwind" fn panics(
            _: *mut c_void,
            _: *const c_char,
            _: *const c_char,
            _: &mut *const c_void,
            _: &mut usize,
        ) -> bool {
            panic!("out of {}", String::from("order"))
        }
        let mut options = wavesmith_options_new();
        let source = c".include \"any\"";
        // SAFETY: the strings are literals, and the callback takes no context.
        let (outcome, name, message) = unsafe {
            wavesmith_options_set_target(Some(&mut options), c"gfx942".as_ptr());
            wavesmith_options_set_includes(Some(&mut options), Some(panics), std::ptr::null_mut());
            let outcome = wavesmith_assemble(Some(&options), source.as_ptr(), source.count_bytes());
            let found = wavesmith_result_diagnostic(Some(&outcome), 0).unwrap();
            assert!(found.is_error);
            let (name, message) = (string(found.name), string(found.message));
            (outcome, name, message)
        };
        assert!(!wavesmith_result_ok(Some(&outcome)));
        assert_eq!(name.unwrap(), "internal-error");
        assert!(message.unwrap().ends_with("out of order"));
    }
}

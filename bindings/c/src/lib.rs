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

/// Several files, each with its name. `noun` names those that have none.
///
/// # Safety
///
/// Each array has `count` items, as for [`slice`] and [`string`], and `names` may be null.
unsafe fn files<'a>(
    noun: &str,
    count: usize,
    starts: *const *const c_void,
    sizes: *const usize,
    names: *const *const c_char,
) -> Result<Vec<(String, &'a [u8])>, Failure> {
    // SAFETY: the caller's promise.
    unsafe {
        let starts = slice(starts, count, &format!("the list of {noun}s"))?;
        let sizes = slice(sizes, count, "the list of sizes")?;
        let names = slice(names, count, "the list of names").unwrap_or_default();
        let mut files = Vec::new();
        for (index, (&start, &size)) in starts.iter().zip(sizes).enumerate() {
            let name = names.get(index).and_then(|&name| string(name));
            let name = name.unwrap_or_else(|| format!("{noun} {index}"));
            let bytes = slice(start.cast::<u8>(), size, &name)?;
            files.push((name, bytes));
        }
        Ok(files)
    }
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
        }?
        .into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_assemble_many(
    options: Option<&Options>,
    count: usize,
    sources: *const *const c_char,
    sizes: *const usize,
    names: *const *const c_char,
) -> Box<Outcome> {
    Outcome::of(options, |options| {
        // SAFETY: the header's contract.
        let files = unsafe { files("source", count, sources.cast(), sizes, names) }?;
        let sources = files.iter().map(|(name, text)| (name, text));
        let assembling = options.assembling()?;
        let results = match options.includes {
            Some(mut includes) => {
                wavesmith::assemble_many_with(sources, &assembling, &mut includes)
            }
            None => wavesmith::assemble_many(sources, &assembling),
        };
        let diagnostics = results.iter().flat_map(|result| match result {
            Ok(output) => output.warnings(),
            Err(error) => error.diagnostics(),
        });
        let mut all = Outcome::verdict(&Vec::from_iter(diagnostics.cloned()));
        for ((name, _), result) in files.iter().zip(results) {
            let failed = |error: wavesmith::Error| Outcome::new(None, error.diagnostics());
            all.add_part(name, result.map_or_else(failed, Outcome::from));
        }
        Ok(all)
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
    Outcome::of(options, |options| {
        // SAFETY: the header's contract.
        let objects = unsafe { files("object", count, objects, sizes, names) }?;
        let objects = objects.iter().map(|(name, bytes)| (&**name, *bytes));
        Ok(wavesmith::link(objects, &options.linking())?.into())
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
        Ok(wavesmith::disassemble(bytes)?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_check(
    options: Option<&Options>,
    input: *const c_void,
    size: usize,
) -> Box<Outcome> {
    Outcome::of(options, |options| {
        // SAFETY: the header's contract.
        let input = unsafe { slice(input.cast::<u8>(), size, "the input") }?;
        let checking = options.assembling()?;
        Ok(Outcome::verdict(&match options.includes {
            Some(mut includes) => wavesmith::check_with(input, &checking, &mut includes)?,
            None => wavesmith::check(input, &checking)?,
        }))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_fix(
    options: Option<&Options>,
    source: *const c_char,
    size: usize,
) -> Box<Outcome> {
    Outcome::of(options, |options| {
        // SAFETY: the header's contract.
        let source = unsafe { slice(source.cast::<u8>(), size, "the source") }?;
        let checking = options.assembling()?;
        let fixed = match options.includes {
            Some(mut includes) => wavesmith::fix_with(source, &checking, &mut includes)?,
            None => wavesmith::fix(source, &checking)?,
        };
        Ok(Outcome::new(Some(fixed.source().into()), fixed.findings()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_bundle(
    options: Option<&Options>,
    count: usize,
    code_objects: *const *const c_void,
    sizes: *const usize,
    names: *const *const c_char,
) -> Box<Outcome> {
    Outcome::of(options, |_| {
        // SAFETY: the header's contract.
        let objects = unsafe { files("code object", count, code_objects, sizes, names) }?;
        let objects = objects.iter().map(|(name, bytes)| (&**name, *bytes));
        Ok(wavesmith::bundle(objects)?.into())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_extract(
    options: Option<&Options>,
    file: *const c_void,
    size: usize,
) -> Box<Outcome> {
    Outcome::of(options, |options| {
        // SAFETY: the header's contract.
        let file = unsafe { slice(file.cast::<u8>(), size, "the file") }?;
        let mut all = Outcome::verdict(&[]);
        for entry in wavesmith::extract(file, options.target()?)? {
            all.add_part(entry.id(), Outcome::new(Some(entry.bytes().into()), &[]));
        }
        Ok(all)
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

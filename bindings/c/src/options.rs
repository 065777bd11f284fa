//! `wavesmith_options`.

use std::ffi::{CString, c_char, c_void};
use std::{io, ptr};

use wavesmith::{BuildId, Included, LinkOptions, Target};

use crate::outcome::Failure;
use crate::{slice, string};

const RELOCATABLE: u32 = 1 << 0;
const LEGACY: u32 = 1 << 1;
const DEBUG_INFO: u32 = 1 << 2;
const DENY_WARNINGS: u32 = 1 << 3;
const BUILD_ID: u32 = 1 << 4;
const NO_UNDEFINED: u32 = 1 << 5;
const SLACK: u32 = 1 << 6;
const STRICT: u32 = 1 << 7;
const KNOWN_FLAGS: u32 = (STRICT << 1) - 1;

#[derive(Default)]
pub struct Options {
    assembling: wavesmith::Options,
    target: Option<String>,
    flags: u32,
    pub(crate) includes: Option<Callback>,
    /// The first wrong value that a setter was given.
    pub(crate) misuse: Option<String>,
}

type Find = unsafe extern "C-unwind" fn(
    context: *mut c_void,
    name: *const c_char,
    from: *const c_char,
    data: &mut *const c_void,
    size: &mut usize,
) -> bool;

#[derive(Clone, Copy)]
pub(crate) struct Callback {
    find: Find,
    context: *mut c_void,
}

// SAFETY: the header tells the host that the threads of a batch take turns to call it.
unsafe impl Send for Callback {}

impl wavesmith::Includes for Callback {
    fn read(&mut self, name: &str, from: &str) -> io::Result<Included> {
        let (wanted, from) = (CString::new(name)?, CString::new(from)?);
        let (mut data, mut size) = (ptr::null(), 0);
        // SAFETY: the header's contract for `wavesmith_include_fn`.
        let bytes = unsafe {
            let (wanted, from) = (wanted.as_ptr(), from.as_ptr());
            if !(self.find)(self.context, wanted, from, &mut data, &mut size) {
                return Err(io::Error::other("the include callback has no such file"));
            }
            slice(data.cast::<u8>(), size, "")
        };
        let bytes = bytes.map_err(|_| io::Error::other("the include callback gave no data"))?;
        Ok(Included::new(name, bytes))
    }
}

impl Options {
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub(crate) fn assembling(&self) -> Result<wavesmith::Options, Failure> {
        let mut options = (self.assembling.clone())
            .relocatable(self.has(RELOCATABLE))
            .legacy(self.has(LEGACY))
            .deny_warnings(self.has(DENY_WARNINGS))
            .slack(self.has(SLACK))
            .strict(self.has(STRICT))
            .linking(self.linking());
        if self.has(DEBUG_INFO) {
            options = options.debug_info(true);
        }
        Ok(match self.target()? {
            Some(target) => options.target(target),
            None => options,
        })
    }

    pub(crate) fn target(&self) -> Result<Option<Target>, Failure> {
        Ok(self.target.as_deref().map(str::parse).transpose()?)
    }

    pub(crate) fn linking(&self) -> LinkOptions {
        let options = LinkOptions::new().no_undefined(self.has(NO_UNDEFINED));
        match self.has(BUILD_ID) {
            true => options.build_id(BuildId::Sha1),
            false => options,
        }
    }

    /// Applies `value`, or else keeps `complaint` for the call that is given these options.
    fn change<T>(
        options: Option<&mut Options>,
        value: Option<T>,
        complaint: &str,
        apply: impl FnOnce(wavesmith::Options, T) -> wavesmith::Options,
    ) {
        let Some(options) = options else { return };
        match value {
            Some(value) => {
                options.assembling = apply(std::mem::take(&mut options.assembling), value)
            }
            None => _ = options.misuse.get_or_insert(complaint.into()),
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_options_new() -> Box<Options> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_options_free(_: Option<Box<Options>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_options_set_target(
    options: Option<&mut Options>,
    target: *const c_char,
) {
    if let Some(options) = options {
        // SAFETY: the header's contract.
        options.target = unsafe { string(target) };
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_options_set_file_name(
    options: Option<&mut Options>,
    name: *const c_char,
) {
    // SAFETY: the header's contract.
    let name = unsafe { string(name) };
    Options::change(options, name, "the file name is NULL", |it, name| {
        it.file_name(name)
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_options_set_code_object_version(
    options: Option<&mut Options>,
    version: u32,
) {
    let complaint = format!("there is no code object version {version}");
    let apply = wavesmith::Options::code_object_version;
    Options::change(options, version.try_into().ok(), &complaint, apply);
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_options_set_flags(options: Option<&mut Options>, flags: u32) {
    let Some(options) = options else { return };
    options.flags = flags;
    if let unknown @ 1.. = flags & !KNOWN_FLAGS {
        let complaint = format!("this version of the library lacks the flags {unknown:#x}");
        options.misuse.get_or_insert(complaint);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_options_set_includes(
    options: Option<&mut Options>,
    find: Option<Find>,
    context: *mut c_void,
) {
    if let Some(options) = options {
        options.includes = find.map(|find| Callback { find, context });
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_options_set_threads(options: Option<&mut Options>, count: u32) {
    Options::change(
        options,
        Some(count as usize),
        "",
        wavesmith::Options::threads,
    );
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_options_define(
    options: Option<&mut Options>,
    name: *const c_char,
    value: i64,
) {
    // SAFETY: the header's contract.
    let name = unsafe { string(name) };
    Options::change(options, name, "the name to define is NULL", |it, name| {
        it.define(name, value)
    });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_options_allow(
    options: Option<&mut Options>,
    name: *const c_char,
) {
    // SAFETY: the header's contract.
    let name = unsafe { string(name) };
    Options::change(options, name, "the name to allow is NULL", |it, name| {
        it.allow(name)
    });
}

//! The real comgr, if the environment names one.

use std::env;
use std::ffi::c_int;
use std::sync::LazyLock;

use libloading::Library;

use crate::{ERROR, Handle, Status};

const PATH_VARIABLE: &str = "WAVESMITH_COMGR";
const VERSION_VARIABLE: &str = "WAVESMITH_COMGR_VERSION";

/// The library, or why there is none.
static REAL: LazyLock<Result<Library, String>> = LazyLock::new(|| {
    let path = env::var_os(PATH_VARIABLE).filter(|it| !it.is_empty());
    let path = path.ok_or(format!("set {PATH_VARIABLE} to the path of a real comgr"))?;
    let unusable = |why: &dyn std::fmt::Display| format!("{PATH_VARIABLE} is of no use: {why}");
    // SAFETY: loading runs the library's initialisers, which the user has asked for by naming it.
    let library = unsafe { Library::new(path) }.map_err(|why| unusable(&why))?;
    // SAFETY: only the presence of the symbol is looked at.
    let has = |name: &str| unsafe { library.get::<*const ()>(name.as_bytes()).is_ok() };
    match (has("amd_comgr_do_action"), has("WAVESMITH_STAND_IN")) {
        (false, _) => Err(unusable(&"that library is no comgr")),
        (_, true) => Err(unusable(&"it names the stand-in, not a real comgr")),
        _ => Ok(library),
    }
});

/// Marks this library, which would forward to itself for ever if it were taken for the real one.
#[unsafe(no_mangle)]
pub static WAVESMITH_STAND_IN: u8 = 1;

pub fn library() -> Option<&'static Library> {
    REAL.as_ref().ok()
}

/// How the user can get a real comgr, if there is none.
pub fn lack() -> Option<&'static str> {
    REAL.as_ref().err().map(String::as_str)
}

/// The version whose numbers for actions the caller uses.
pub fn version() -> [usize; 2] {
    type Function = unsafe extern "C" fn(*mut usize, *mut usize);
    let [mut major, mut minor] = match env::var_os(VERSION_VARIABLE) {
        Some(major) if major == "2" => [2, 8],
        _ => [3, 0],
    };
    // SAFETY: the type is the header's, and both pointers are to numbers.
    unsafe {
        if let Some(Ok(real)) = library().map(|it| it.get::<Function>(b"amd_comgr_get_version")) {
            real(&mut major, &mut minor);
        }
    }
    [major, minor]
}

pub fn do_action(kind: c_int, info: Handle, inputs: Handle, results: Handle) -> Status {
    type Function = unsafe extern "C" fn(c_int, Handle, Handle, Handle) -> Status;
    // SAFETY: the type is the header's, and the handles are that library's own.
    unsafe {
        match library().map(|it| it.get::<Function>(b"amd_comgr_do_action")) {
            Some(Ok(real)) => real(kind, info, inputs, results),
            _ => ERROR,
        }
    }
}

//! Wavesmith's own command line.

use std::ffi::OsString;

use crate::failure::{Failure, Outcome};
use crate::report::Reporter;

pub fn run(_: Vec<OsString>, _: &mut Reporter) -> Outcome {
    Err(Failure::usage("expected the command `mc`"))
}

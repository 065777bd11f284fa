//! `names.txt`: the words of symbolic operands.

use crate::table::{Result, Table};
use crate::targets::Targets;

pub fn compile(_table: &Table, _targets: &Targets) -> Result<String> {
    Ok(String::new())
}

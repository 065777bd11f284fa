//! Operands with a syntax of their own: a parse and print pair each.
//!
//! A value is what goes in the instruction's field. A printer writes only what its parser reads.

pub(crate) mod delay_alu;
pub(crate) mod depctr;
pub(crate) mod dim;
pub(crate) mod dpp8;
pub(crate) mod dpp_ctrl;
pub(crate) mod export_target;
pub(crate) mod format;
pub(crate) mod gpr_idx;
pub(crate) mod hwreg;
pub(crate) mod interp_attr;
pub(crate) mod interp_slot;
pub(crate) mod sendmsg;
pub(crate) mod swizzle;
pub(crate) mod wait_event;
pub(crate) mod waitcnt;

mod counters;
mod lanes;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use counters::extract as extract_count;
pub use words::{Name, names};

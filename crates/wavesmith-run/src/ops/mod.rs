//! The kinds of instruction. Each is made once from an `Instruction`, and then runs on any wave.

mod address;
pub mod control;
mod dpp;
mod formatted;
pub mod lanes;
pub mod matrix;
mod matrix_operand;
pub mod memory;
pub mod operand;
pub mod plain;
pub mod scalar;
mod spaces;
pub mod transfer;
mod transposed;
pub mod vector;
pub mod wide;

//! The kinds of instruction. Each is made once from an `Instruction`, and then runs on any wave.

mod address;
pub mod control;
mod dpp;
pub mod lanes;
pub mod matrix;
mod matrix_operand;
pub mod memory;
pub mod operand;
pub mod scalar;
mod spaces;
pub mod vector;

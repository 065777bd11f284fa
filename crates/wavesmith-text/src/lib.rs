//! Scanning source text and reporting faults in it. Internal to Wavesmith: no stable API.

#![forbid(unsafe_code)]

mod cursor;
mod expression;
mod fault;
pub mod hash;
pub mod lex;
pub mod name;
pub mod number;
pub mod preprocessor;
pub mod print;
pub mod scan;
mod suggest;
pub mod words;

pub use cursor::{Cursor, hex_digit, is_name_part, is_name_start};
pub use expression::{ExprId, Expressions, Extent, Literals, Value};
pub use fault::{Fault, FaultDetail, Fix, Severity, Span};
pub use suggest::nearest;

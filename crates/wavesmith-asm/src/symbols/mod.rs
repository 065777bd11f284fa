//! Symbols, and the expressions that name them. This knows of sections only through [`Program`].

mod evaluate;
mod expression;
pub mod fold;
mod functions;
mod operators;
mod parse;
mod print;
mod table;
mod wraps;

pub use evaluate::Program;
pub use expression::{Arena, Node, Stage, Sum, SymbolId, Unresolved};
pub use operators::{Binary, Specifier};
pub use parse::Parser;
pub use print::print_name;
pub use table::{Place, STT_GNU_IFUNC, State, Symbol, Symbols, Version, stronger_kind};

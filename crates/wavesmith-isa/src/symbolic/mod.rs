//! Operands with a syntax of their own: a parse and print pair each.

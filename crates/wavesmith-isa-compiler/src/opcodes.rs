//! The `Opcode` enum: a variant for each instruction, spelt as its mnemonic.

use crate::instructions::Instructions;

/// An opcode's number is the index of its mnemonic, so one index serves every table.
pub fn emit(instructions: &Instructions) -> String {
    let (mnemonics, opcodes) = (instructions.mnemonics(), instructions.opcodes());
    let (mut variants, mut by_index) = (String::new(), String::new());
    for (index, &name) in mnemonics.iter().enumerate() {
        if opcodes.contains(name) {
            variants += &format!("    {name} = {index},\n");
            by_index += &format!("Opcode::{name},\n");
        } else {
            by_index += "Opcode::invalid,\n";
        }
    }
    let count = mnemonics.len();
    format!(
        "/// Which instruction this is, in any of its encodings. An alias has no opcode of its own.\n\
         #[allow(non_camel_case_types)]\n\
         #[derive(Clone, Copy, PartialEq, Eq, Hash)]\n\
         pub enum Opcode {{\n{variants}    /// Bytes that are no instruction.\n    invalid = {count},\n}}\n\
         static OPCODES: [Opcode; {count}] = [\n{by_index}];\n"
    )
}

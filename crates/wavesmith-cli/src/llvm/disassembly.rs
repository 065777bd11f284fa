//! What the two disassemblers print in the same way.

use wavesmith_isa::{Inst, Instruction, Opcode, Role, Target};
use wavesmith_text::print::Print;

/// The eight hexadecimal digits of a word, all worked out at once.
#[inline(always)]
pub fn digits(word: u32, is_upper: bool) -> [u8; 8] {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let mut spread = u64::from(word);
    spread = (spread | spread << 16) & 0x0000_ffff_0000_ffff;
    spread = (spread | spread << 8) & 0x00ff_00ff_00ff_00ff;
    spread = (spread | spread << 4) & (15 * ONES);
    let letters = (spread + 6 * ONES) >> 4 & ONES;
    let gap = if is_upper { b'A' } else { b'a' } - b'9' - 1;
    (spread + u64::from(b'0') * ONES + letters * u64::from(gap)).to_be_bytes()
}

pub fn print_bytes(bytes: &[u8], separator: &str, out: &mut Vec<u8>) {
    for (index, &byte) in bytes.iter().enumerate() {
        out.text(if index == 0 { "" } else { separator });
        out.text("0x");
        out.extend(&digits(byte.into(), false)[6..]);
    }
}

/// `.long` for whole words, and `.byte` for less than one.
pub fn print_directive(bytes: &[u8], out: &mut Vec<u8>) {
    if bytes.len() < 4 {
        out.text(".byte ");
        return print_bytes(bytes, ", ", out);
    }
    for (index, word) in bytes.as_chunks().0.iter().enumerate() {
        out.text(if index == 0 { ".long 0x" } else { ", 0x" });
        out.extend(digits(u32::from_le_bytes(*word), false));
    }
}

/// LLVM's disassembler, unlike its assembler, names the parts of a microcode version.
#[inline(always)]
pub fn print_instruction(inst: &Inst, target: &Target, out: &mut Vec<u8>) {
    let version = || Instruction::new(inst, target).constant(Role::Imm);
    match (inst.opcode() == Opcode::s_version).then(version).flatten() {
        Some(value) if value & 0x1f00 == 0 => print_version(value as u8, (value >> 8) as u8, out),
        _ => inst.print_plain(target, out),
    }
}

#[cold]
fn print_version(version: u8, flags: u8, out: &mut Vec<u8>) {
    const VERSIONS: [(u8, &str); 4] = [(0, "7"), (4, "10"), (6, "11"), (9, "12")];
    const FLAGS: [(u8, &str); 3] = [(0x20, "W64"), (0x40, "W32"), (0x80, "MDP")];
    let known = VERSIONS.iter().find(|(number, _)| *number == version);
    let mut text = known.map_or(version.to_string(), |(_, name)| {
        format!("UC_VERSION_GFX{name}")
    });
    for (_, name) in FLAGS.iter().filter(|(bit, _)| flags & bit != 0) {
        if text.contains('|') {
            text = format!("({text})");
        }
        text += &format!("|UC_VERSION_{name}_BIT");
    }
    out.text("s_version ");
    out.text(&text);
}

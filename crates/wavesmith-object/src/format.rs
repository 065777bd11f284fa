//! Tells the kinds of binary file apart by their first bytes.

use std::fmt;

use crate::bytes::{Integer, within};
use crate::elf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// An ELF file for an AMD GPU, or one too short to tell.
    CodeObject,
    HostElf,
    Bundle,
    CompressedBundle,
    /// What LLVM's newer offload driver puts in `.llvm.offloading`.
    OffloadBinary,
    Kpack,
    Archive,
    /// A Windows object.
    Coff,
    /// The same, with room for more sections.
    BigCoff,
    /// A Windows program or DLL.
    Pe,
    /// One that Wavesmith can only name.
    Foreign(&'static str),
}

use Format::*;

#[rustfmt::skip]
const MAGICS: &[(&[u8], Format)] = &[
    (b"__CLANG_OFFLOAD_BUNDLE__", Bundle),
    (b"CCOB",                     CompressedBundle),
    (b"\x10\xff\x10\xad",         OffloadBinary),
    (b"!<arch>\n",                Archive),
    (b"\x64\x86",                 Coff),
    (b"\x64\xaa",                 Coff),
    (b"\0\0\xff\xff\x02\0",       BigCoff),
    (b"!<thin>\n",                Foreign("a thin archive, which only names its members")),
    (b"BC\xc0\xde",               Foreign("LLVM bitcode, which needs a compiler")),
    (b"\xde\xc0\x17\x0b",         Foreign("LLVM bitcode, which needs a compiler")),
    (b"\x03\x02\x23\x07",         Foreign("SPIR-V, which needs a compiler")),
    (b"\x50\xed\x55\xba",         Foreign("a CUDA fat binary")),
    (b"\xcf\xfa\xed\xfe",         Foreign("a Mach-O file")),
    (b"\xca\xfe\xba\xbe",         Foreign("a Mach-O file")),
    (b"PK\x03\x04",               Foreign("a zip archive, which must be unpacked first")),
    (b"\x1f\x8b",                 Foreign("gzip data, which must be unpacked first")),
    (b"\x28\xb5\x2f\xfd",         Foreign("zstd data, which must be unpacked first")),
    (b"\xfd7zXZ\0",               Foreign("xz data, which must be unpacked first")),
];

impl Format {
    /// Nothing for source, and for bytes of no known kind.
    pub fn of(bytes: &[u8]) -> Option<Format> {
        if bytes.starts_with(elf::MAGIC) {
            let machine = within(bytes, 18, 2).filter(|_| bytes.len() >= 64);
            let is_host = machine.is_some_and(|it| u16::parse(it) != elf::EM_AMDGPU);
            return Some(if is_host { HostElf } else { CodeObject });
        }
        // Source could start with the letters of these two, so more is looked at.
        if let [b'K', b'P', b'A', b'K', _, 0, 0, 0, ..] = bytes {
            return Some(Kpack);
        } else if bytes.starts_with(b"MZ") {
            let header = u32::parse(within(bytes, 0x3c, 4)?);
            return (within(bytes, header.into(), 4)? == b"PE\0\0").then_some(Pe);
        }
        let known = MAGICS.iter().find(|(magic, _)| bytes.starts_with(magic));
        known.map(|&(_, format)| format)
    }

    /// Whether Wavesmith can look for code objects inside such a file.
    pub fn is_container(self) -> bool {
        !matches!(self, CodeObject | Foreign(_))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            CodeObject => "a code object",
            HostElf => "a host's ELF file",
            Bundle | CompressedBundle => "an offload bundle",
            OffloadBinary => "an LLVM offload binary",
            Kpack => "a kpack archive",
            Archive => "an archive",
            Coff | BigCoff => "a Windows object",
            Pe => "a Windows program or DLL",
            Foreign(what) => what,
        })
    }
}

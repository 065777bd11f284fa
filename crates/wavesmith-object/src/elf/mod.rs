//! The ELF file format: its numbers, a reader and a writer.

pub(crate) mod file;
pub(crate) mod identity;
pub mod raw;
mod read;
pub(crate) mod records;
mod segments;
mod write;

pub const MAGIC: &[u8] = b"\x7fELF";

pub const SHT_NULL: u32 = 0;
pub const SHT_PROGBITS: u32 = 1;
pub const SHT_SYMTAB: u32 = 2;
pub const SHT_STRTAB: u32 = 3;
pub const SHT_RELA: u32 = 4;
pub const SHT_HASH: u32 = 5;
pub const SHT_DYNAMIC: u32 = 6;
pub const SHT_NOTE: u32 = 7;
pub const SHT_NOBITS: u32 = 8;
pub const SHT_REL: u32 = 9;
pub const SHT_DYNSYM: u32 = 11;
pub const SHT_INIT_ARRAY: u32 = 14;
pub const SHT_FINI_ARRAY: u32 = 15;
pub const SHT_PREINIT_ARRAY: u32 = 16;
pub const SHT_GROUP: u32 = 17;
pub const SHT_SYMTAB_SHNDX: u32 = 18;
/// Its data is ULEB128 indices of [`Object::symbols`](crate::Object::symbols), which the reader
/// and the writer translate.
pub const SHT_LLVM_ADDRSIG: u32 = 0x6fff_4c03;
pub const SHT_LLVM_CALL_GRAPH_PROFILE: u32 = 0x6fff_4c09;
pub const SHT_GNU_HASH: u32 = 0x6fff_fff6;

pub const SHF_WRITE: u64 = 0x1;
pub const SHF_ALLOC: u64 = 0x2;
pub const SHF_EXECINSTR: u64 = 0x4;
pub const SHF_MERGE: u64 = 0x10;
pub const SHF_STRINGS: u64 = 0x20;
pub const SHF_INFO_LINK: u64 = 0x40;
pub const SHF_LINK_ORDER: u64 = 0x80;
pub const SHF_GROUP: u64 = 0x200;
pub const SHF_TLS: u64 = 0x400;
pub const SHF_COMPRESSED: u64 = 0x800;
pub const SHF_GNU_RETAIN: u64 = 0x20_0000;
pub const SHF_EXCLUDE: u64 = 0x8000_0000;

pub const STT_NOTYPE: u8 = 0;
pub const STT_OBJECT: u8 = 1;
pub const STT_FUNC: u8 = 2;
pub const STT_SECTION: u8 = 3;
pub const STT_FILE: u8 = 4;
pub const STT_COMMON: u8 = 5;
pub const STT_TLS: u8 = 6;
/// A kernel of code object v2. Elsewhere the number is `STT_GNU_IFUNC`.
pub const STT_AMDGPU_HSA_KERNEL: u8 = 10;

pub(crate) const ET_REL: u16 = 1;
pub(crate) const ET_DYN: u16 = 3;
pub(crate) const EM_AMDGPU: u16 = 224;
pub(crate) const GRP_COMDAT: u32 = 1;

/// Section indices from here up have special meanings in 16-bit fields.
pub(crate) const SHN_LORESERVE: u16 = 0xff00;
pub(crate) const SHN_AMDGPU_LDS: u16 = 0xff00;
pub(crate) const SHN_ABS: u16 = 0xfff1;
pub(crate) const SHN_COMMON: u16 = 0xfff2;
pub(crate) const SHN_XINDEX: u16 = 0xffff;

pub(crate) const PT_LOAD: u32 = 1;
pub(crate) const PT_DYNAMIC: u32 = 2;
pub(crate) const PT_NOTE: u32 = 4;
pub(crate) const PF_X: u32 = 1;
pub(crate) const PF_W: u32 = 2;

pub(crate) const DT_HASH: u64 = 4;
pub(crate) const DT_STRTAB: u64 = 5;
pub(crate) const DT_SYMTAB: u64 = 6;
pub(crate) const DT_RELA: u64 = 7;
pub(crate) const DT_RELASZ: u64 = 8;
pub(crate) const DT_STRSZ: u64 = 10;
pub(crate) const DT_GNU_HASH: u64 = 0x6fff_fef5;

/// Whether [`Object`](crate::Object) leaves sections of this type out, for the writer to make.
pub fn is_table(kind: u32) -> bool {
    matches!(
        kind,
        SHT_NULL
            | SHT_SYMTAB
            | SHT_DYNSYM
            | SHT_STRTAB
            | SHT_REL
            | SHT_RELA
            | SHT_GROUP
            | SHT_SYMTAB_SHNDX
            | SHT_HASH
            | SHT_GNU_HASH
    )
}

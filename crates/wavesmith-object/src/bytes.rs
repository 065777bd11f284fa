//! Little-endian records, and bounds-checked access to a file's bytes.

use std::fmt::Display;

use object::pod::{self, Pod};

use crate::Error;

/// Something that is written with a fixed little-endian layout.
pub(crate) trait Record: Sized {
    const SIZE: usize;

    /// `bytes` holds at least `SIZE` bytes.
    fn store(&self, bytes: &mut [u8]);

    #[inline]
    fn append_to(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.resize(start + Self::SIZE, 0);
        self.store(&mut out[start..]);
    }
}

/// A little-endian integer, which is read too.
pub(crate) trait Integer: Record {
    /// `bytes` holds at least `SIZE` bytes.
    fn parse(bytes: &[u8]) -> Self;

    /// Every whole integer in `bytes`.
    #[inline]
    fn all_in(bytes: &[u8]) -> impl ExactSizeIterator<Item = Self> {
        bytes.chunks_exact(Self::SIZE).map(Self::parse)
    }

    #[inline]
    fn read(file: &[u8], offset: u64, structure: impl Display) -> Result<Self, Error> {
        slice(file, offset, Self::SIZE as u64, structure).map(Self::parse)
    }
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Integer for $type {
            #[inline]
            fn parse(bytes: &[u8]) -> Self {
                Self::from_le_bytes(*bytes.first_chunk().expect("the caller checks the size"))
            }
        }

        impl Record for $type {
            const SIZE: usize = size_of::<$type>();

            #[inline]
            fn store(&self, bytes: &mut [u8]) {
                bytes[..Self::SIZE].copy_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, i64);

/// Declares structs whose fields follow each other in a file without padding.
macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident { $($field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub(crate) struct $name {
            $(pub $field: $type,)*
        }

        impl $crate::bytes::Record for $name {
            const SIZE: usize = 0 $(+ <$type>::SIZE)*;

            #[inline]
            fn store(&self, bytes: &mut [u8]) {
                let (bytes, mut end) = (&mut bytes[..Self::SIZE], 0);
                $(
                    end += <$type>::SIZE;
                    self.$field.store(&mut bytes[end - <$type>::SIZE..]);
                )*
            }
        }
    )*};
}
pub(crate) use records;

/// The `size` bytes at `offset`, if they are all there.
#[inline]
pub(crate) fn within(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    let rest = bytes.get(usize::try_from(offset).ok()?..)?;
    rest.get(..usize::try_from(size).ok()?)
}

/// The `size` bytes at `offset`, or an error that names the structure they should hold.
#[inline]
pub(crate) fn slice(
    file: &[u8],
    offset: u64,
    size: u64,
    structure: impl Display,
) -> Result<&[u8], Error> {
    within(file, offset, size).ok_or_else(|| {
        let fault = format!(
            "needs {size} bytes, but the data ends at offset {:#x}",
            file.len()
        );
        Error::damaged(structure, offset, fault).with_help("the file may have been cut short")
    })
}

/// Every whole structure in `bytes`, without a copy.
#[inline]
pub(crate) fn structures<T: Pod>(bytes: &[u8]) -> &[T] {
    let all = pod::slice_from_bytes(bytes, bytes.len() / size_of::<T>());
    all.expect("ELF structures need no alignment").0
}

/// The `count` structures at `offset`, or an error as [`slice`] gives.
pub(crate) fn structures_at<T: Pod>(
    file: &[u8],
    offset: u64,
    count: u64,
    structure: impl Display,
) -> Result<&[T], Error> {
    let size = count.saturating_mul(size_of::<T>() as u64);
    slice(file, offset, size, structure).map(structures)
}

/// The zero-terminated string at `offset` of a string table.
#[inline]
pub(crate) fn string_at(table: &[u8], offset: u32) -> Option<&[u8]> {
    let rest = table.get(offset as usize..)?;
    memchr::memchr(0, rest).map(|end| &rest[..end])
}

/// A string table under construction.
pub(crate) struct Strings(pub Vec<u8>);

impl Strings {
    pub fn new() -> Strings {
        Strings(vec![0])
    }

    #[inline]
    pub fn add(&mut self, name: &[u8]) -> u32 {
        if name.is_empty() {
            return 0;
        }
        let offset = self.0.len() as u32;
        self.0.extend_from_slice(name);
        self.0.push(0);
        offset
    }
}

//! The build ID note. As in lld, a hashed ID is the hash of the hashes of each MiB of the file.

use std::hash::{BuildHasher, RandomState};

use super::BuildId;
use crate::bytes::{Integer, Record};

pub(super) const CHUNK: usize = 1 << 20;
/// The ID follows three words and the name `GNU`.
pub(super) const ID_OFFSET: u64 = 16;
const NT_GNU_BUILD_ID: u32 = 3;

impl BuildId {
    /// The note, with zeros in place of an ID that depends on the file.
    pub(super) fn note(&self) -> Vec<u8> {
        let id = match self {
            BuildId::Bytes(bytes) => bytes.clone(),
            BuildId::Uuid => [0, 1]
                .map(|half| RandomState::new().hash_one(half).to_le_bytes())
                .concat(),
            _ => vec![0; self.hash_size()],
        };
        let mut note = Vec::new();
        for word in [4, id.len() as u32, NT_GNU_BUILD_ID, u32::parse(b"GNU\0")] {
            word.append_to(&mut note);
        }
        [note, id].concat()
    }

    /// Zero if the ID is not a hash of the file.
    pub(super) fn hash_size(&self) -> usize {
        match self {
            BuildId::Fast => 8,
            BuildId::Md5 => 16,
            BuildId::Sha1 => 20,
            BuildId::None | BuildId::Uuid | BuildId::Bytes(_) => 0,
        }
    }

    /// Appends the hash of `bytes`. For lld, `md5` and `sha1` only pick a length of BLAKE3.
    pub(super) fn hash(&self, bytes: &[u8], out: &mut Vec<u8>) {
        match self {
            BuildId::Fast => xxhash_rust::xxh3::xxh3_64(bytes).append_to(out),
            BuildId::Md5 | BuildId::Sha1 => {
                out.extend(&blake3::hash(bytes).as_bytes()[..self.hash_size()])
            }
            BuildId::None | BuildId::Uuid | BuildId::Bytes(_) => {}
        }
    }
}

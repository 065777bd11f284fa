//! Static libraries, as `ar` and `lib.exe` write them.

use object::read::archive::ArchiveFile;

use crate::Error;
use crate::bytes::slice;
use crate::error::shown;

pub struct Member<'a> {
    /// Safe to show.
    pub name: String,
    /// Of its data, in the archive.
    pub offset: usize,
    pub data: &'a [u8],
}

/// The files of an archive, in order, without its index.
pub fn members(file: &[u8]) -> Result<Vec<Member<'_>>, Error> {
    let damaged = |offset: u64, why: object::Error| {
        Error::damaged("the archive", offset, format_args!("is malformed: {why}"))
    };
    let archive = ArchiveFile::parse(file).map_err(|why| damaged(0, why))?;
    let (mut members, mut end) = (Vec::new(), 0);
    for member in archive.members() {
        let member = member.map_err(|why| damaged(end, why))?;
        // Members may share a name, so long ones could add up to far more than the file.
        let name = shown(&member.name()[..member.name().len().min(255)]);
        let (offset, size) = member.file_range();
        let data = slice(file, offset, size, format_args!("the member `{name}`"))?;
        end = offset + size;
        let offset = offset as usize;
        members.push(Member { name, offset, data });
    }
    Ok(members)
}

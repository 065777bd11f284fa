use std::borrow::Cow;

use crate::pipeline::{self, Binary};
use crate::{Error, Output, Target};

/// Packs code objects for different GPUs into an offload bundle, from which the HIP runtime loads
/// the one that it needs. Each comes with the name that diagnostics call it.
///
/// # Errors
///
/// One is damaged, or two are for the same target.
///
/// ```
/// use wavesmith::{Options, assemble, bundle, extract};
///
/// let old = assemble("s_endpgm", &Options::new().target("gfx900".parse()?))?;
/// let new = assemble("s_endpgm", &Options::new().target("gfx942".parse()?))?;
/// let both = bundle([("old.co", old.bytes()), ("new.co", new.bytes())])?;
///
/// let entries = extract(both.bytes(), Some("gfx942".parse()?))?;
/// assert_eq!((entries.len(), entries[0].bytes()), (1, new.bytes()));
/// assert_eq!(entries[0].id(), "hipv4-amdgcn-amd-amdhsa--gfx942");
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn bundle<'a>(
    code_objects: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<Output, Error> {
    let bytes = pipeline::bundle(code_objects.into_iter(), false);
    Output::of(bytes.map_err(|error| vec![error]), Vec::new())
}

/// Like [`bundle`], and compressed with zstd.
///
/// # Errors
///
/// As for [`bundle`].
///
/// ```
/// let code = wavesmith::assemble("s_endpgm", &wavesmith::Options::new().target("gfx942".parse()?))?;
/// let small = wavesmith::bundle_compressed([("k.co", code.bytes())])?;
/// assert!(small.bytes().len() < code.bytes().len());
/// assert_eq!(wavesmith::extract(small.bytes(), None)?[0].bytes(), code.bytes());
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn bundle_compressed<'a>(
    code_objects: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<Output, Error> {
    let bytes = pipeline::bundle(code_objects.into_iter(), true);
    Output::of(bytes.map_err(|error| vec![error]), Vec::new())
}

/// Unpacks the code objects of an offload bundle, a host program or library, or an archive. With a `target`,
/// it gives only those that suit that GPU. See [`bundle`] for an example.
///
/// # Errors
///
/// The file is damaged, is a code object itself, or holds none that is wanted.
pub fn extract(file: &[u8], target: Option<Target>) -> Result<Vec<BundleEntry<'_>>, Error> {
    let (mut binary, mut entries) = (Binary::new(file), Vec::new());
    binary.target = target.map(|it| it.0);
    let walked = binary.extract(|bundle, entry| {
        entries.push(BundleEntry {
            bundle,
            id: entry.id.into(),
            target: entry.target().map(Target),
            bytes: binary.keep(entry.data),
        });
        Ok(())
    });
    walked.map(|()| entries).map_err(Error::of_object)
}

/// A code object that [`extract`] found. It borrows from the file, unless that is compressed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BundleEntry<'a> {
    bundle: usize,
    id: String,
    target: Option<Target>,
    bytes: Cow<'a, [u8]>,
}

impl BundleEntry<'_> {
    /// Which of the file's bundles holds it, from 0.
    pub fn bundle(&self) -> usize {
        self.bundle
    }

    /// Its name in that bundle, such as `hipv4-amdgcn-amd-amdhsa--gfx942`. The file may put any
    /// text here, so do not use it as a path.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The GPU that the ID names, if Wavesmith knows it.
    pub fn target(&self) -> Option<Target> {
        self.target
    }

    /// The code object.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

use std::num::NonZeroUsize;

use wavesmith_object::link;

use crate::pipeline::Linker;
use crate::{Error, Output};

/// Links relocatable objects into one loadable code object, as `ld.lld -shared` does. Each comes
/// with the name that diagnostics call it. An archive gives the members that the link needs.
///
/// # Errors
///
/// A damaged object, a symbol that is defined twice, objects for different GPUs, and the like.
///
/// ```
/// use wavesmith::{LinkOptions, Options, assemble, link};
///
/// let options = Options::new().target("gfx900".parse()?).relocatable(true);
/// let a = assemble(".globl a\n a: s_endpgm", &options)?;
/// let b = assemble(".globl b\n b: s_endpgm", &options)?;
/// link([("a.o", a.bytes()), ("b.o", b.bytes())], &LinkOptions::new())?;
///
/// let twice = link([("a.o", a.bytes()), ("again.o", a.bytes())], &LinkOptions::new());
/// assert!(twice.unwrap_err().to_string().contains("again.o"));
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn link<'a>(
    objects: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    options: &LinkOptions,
) -> Result<Output, Error> {
    let (linker, files) = (&options.0, Vec::from_iter(objects));
    let bytes = linker.read(&files).and_then(|objects| {
        linker.link(&Vec::from_iter(
            objects.iter().flatten().map(|it| it.input(false)),
        ))
    });
    Output::of(bytes, Vec::new())
}

/// How to link. The default is what `ld.lld -shared` does.
///
/// ```
/// use wavesmith::{BuildId, LinkOptions, Options, assemble};
///
/// let linking = LinkOptions::new().build_id(BuildId::Sha1).no_undefined(true);
/// let options = Options::new().target("gfx900".parse()?).linking(linking);
/// assert!(assemble(".data\n .quad elsewhere", &options).is_err());
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct LinkOptions(pub(crate) Linker);

impl Default for LinkOptions {
    fn default() -> LinkOptions {
        LinkOptions(Linker {
            threads: Some(NonZeroUsize::MIN),
            ..Linker::default()
        })
    }
}

/// What a code object's build ID note holds.
///
/// ```
/// use wavesmith::{BuildId, LinkOptions, Options, assemble};
///
/// let linking = LinkOptions::new().build_id(BuildId::Bytes(b"tuned-16".into()));
/// let options = Options::new().target("gfx900".parse()?).linking(linking);
/// assert!(assemble("s_endpgm", &options)?.bytes().windows(8).any(|it| it == b"tuned-16"));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildId {
    /// As `--build-id=sha1`: 20 bytes that depend on the contents.
    Sha1,
    /// These bytes.
    Bytes(Vec<u8>),
}

impl LinkOptions {
    /// The defaults.
    pub fn new() -> LinkOptions {
        LinkOptions::default()
    }

    /// Adds a build ID note.
    pub fn build_id(mut self, id: BuildId) -> LinkOptions {
        self.0.options.build_id = match id {
            BuildId::Sha1 => link::BuildId::Sha1,
            BuildId::Bytes(bytes) => link::BuildId::Bytes(bytes),
        };
        self
    }

    /// Refuses a symbol that no object defines, instead of leaving it to the loader.
    pub fn no_undefined(mut self, on: bool) -> LinkOptions {
        self.0.options.no_undefined = on;
        self
    }
}

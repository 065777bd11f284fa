//! The jobs that start from a binary file, and the one walk over the code objects in it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Display;

use wavesmith_check::{Baseline, Options as Checks, Report};
use wavesmith_disasm::{Summary, summarize};
use wavesmith_isa::{Setting, Target};
use wavesmith_object::bundle::{self, Bundles, Entry, HeaderVersion};
use wavesmith_object::{DEFAULT_MAX_DECOMPRESSED, Error, Format, Object};
use wavesmith_text::name;

use super::{in_file, parallel};

/// A code object, an offload bundle, or a host program or library, and which of its code is wanted.
pub struct Binary<'a> {
    pub bytes: &'a [u8],
    /// What errors call the file.
    pub name: Option<&'a str>,
    pub target: Option<Target>,
    /// Only this bundle of a host file, counted from 0.
    pub bundle: Option<usize>,
    pub max_decompressed: u64,
    pub observer: &'a dyn Observer,
}

/// Follows a job on a large file.
pub trait Observer: Sync {
    /// Both numbers count bytes.
    fn progress(&self, _done: u64, _total: u64) {}

    /// The pages of the file that have been touched so far are no longer needed.
    fn release(&self) {}
}

impl Observer for () {}

/// The bytes of one code object.
pub struct Found<'a> {
    /// The number of its bundle, and its entry there. Absent if the file is the code object.
    pub entry: Option<(usize, Entry<'a>)>,
    pub bytes: &'a [u8],
}

/// Whether the file is for [`Binary`], and is not source.
pub fn is_binary(file: &[u8]) -> bool {
    Format::of(file).is_some()
}

/// Packs code objects, each with its file's name, into an offload bundle.
pub fn bundle<'a>(
    files: impl Iterator<Item = (impl Display, &'a [u8])>,
    compress: bool,
) -> Result<Vec<u8>, Error> {
    let identify = |(name, bytes)| match Object::read(bytes) {
        Ok(object) => Ok((bundle::id_for(&object), bytes)),
        Err(error) => Err(in_file(name, error)),
    };
    let members = files.map(identify).collect::<Result<Vec<_>, _>>()?;
    let entries = members.iter().map(|(id, data)| Entry { id, data });
    let plain = bundle::write(&Vec::from_iter(entries))?;
    match compress {
        false => Ok(plain),
        // More runtimes read the older header, so the newer is only for what needs its wider sizes.
        true if plain.len() < 1 << 31 => bundle::compress(&plain, HeaderVersion::V2),
        true => bundle::compress(&plain, HeaderVersion::V3),
    }
}

/// Whether code for `found` suits a GPU that is `wanted`. An option that is unset suits both.
fn suits(wanted: &Target, found: &Target) -> bool {
    let is_set = |setting| matches!(setting, Setting::On | Setting::Off);
    let agree = |a, b| a == b || !is_set(a) || !is_set(b);
    (wanted.processor() == found.processor() || found.processor().covers(wanted.processor()))
        && agree(wanted.xnack(), found.xnack())
        && agree(wanted.sramecc(), found.sramecc())
}

/// The GPU of an entry, safe to show.
pub(super) fn gpu_of(entry: &Entry) -> String {
    let gpu = entry.target_id().unwrap_or(entry.id);
    gpu.escape_debug().to_string()
}

impl<'a> Binary<'a> {
    /// All the code of a file that has no name.
    pub fn new(bytes: &'a [u8]) -> Binary<'a> {
        Binary {
            bytes,
            name: None,
            target: None,
            bundle: None,
            max_decompressed: DEFAULT_MAX_DECOMPRESSED,
            observer: &(),
        }
    }

    /// Gives `visit` each code object with its findings.
    pub fn check<E: From<Error>>(
        &self,
        checks: &Checks,
        mut visit: impl FnMut(&Found, &Object, Report) -> Result<(), E>,
    ) -> Result<(), E> {
        let check = |object: &Object| Ok(wavesmith_check::check(object, checks));
        self.walk_bundles(|it| self.examine(&it, &mut Vec::new(), check, &mut visit))
    }

    /// The findings of all its code objects, for a later version to be compared with.
    pub fn baseline(&self, checks: &Checks) -> Result<Baseline, Error> {
        let mut baseline = Baseline::default();
        self.walk(|found| self.object(&found).map(|it| baseline.add(&it, checks)))?;
        Ok(baseline)
    }

    /// Gives `visit` each code object with its kernels.
    pub fn info<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&Found, &Object, Vec<Summary>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.walk_bundles(|it| self.examine(&it, &mut Vec::new(), summarize, &mut visit))
    }

    /// Gives `visit` each code object of a bundle, in order, with what `work` makes of it on some
    /// thread. `objects` is where they are kept, since a result may borrow from its object.
    fn examine<'o, 'f, Done: Send, E: From<Error>>(
        &self,
        bundle: &[Found<'f>],
        objects: &'o mut Vec<Object<'f>>,
        work: impl Fn(&'o Object<'f>) -> Result<Done, Error> + Sync,
        mut visit: impl FnMut(&Found, &Object, Done) -> Result<(), E>,
    ) -> Result<(), E> {
        let read = (bundle.iter()).try_for_each(|it| self.object(it).map(|it| objects.push(it)));
        let (objects, mut results) = (&*objects, Vec::new());
        parallel::for_each(objects, None, work, |it| results.push(it));
        for ((found, object), result) in bundle.iter().zip(objects).zip(results) {
            visit(
                found,
                object,
                result.map_err(|it| self.locate(found.entry, it))?,
            )?;
        }
        Ok(read?)
    }

    /// Gives `visit` each entry, unread, with the number of its bundle.
    pub fn extract<E: From<Error>>(
        &self,
        mut visit: impl FnMut(usize, Entry) -> Result<(), E>,
    ) -> Result<(), E> {
        self.walk(|found| {
            if let Some((number, entry)) = found.entry {
                return visit(number, entry);
            }
            self.object(&found)?;
            let message = format!("{} is a code object, not a bundle of them", self.subject());
            let help = "`wavesmith dis` and `wavesmith info` read it as it is";
            Err(Error::new(name::NOT_A_BUNDLE, message)
                .with_help(help)
                .into())
        })
    }

    /// Gives `visit` each code object that is wanted. It is an error if there is none.
    pub(super) fn walk<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Found) -> Result<(), E>,
    ) -> Result<(), E> {
        self.walk_bundles(|bundle| {
            (bundle.into_iter())
                .try_for_each(|found| visit(found).map(|()| self.observer.release()))
        })
    }

    /// The same, a bundle at a time.
    fn walk_bundles<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Vec<Found>) -> Result<(), E>,
    ) -> Result<(), E> {
        let is_wanted = |found: Option<Target>| {
            (self.target).is_none_or(|wanted| found.is_some_and(|it| suits(&wanted, &it)))
        };
        if !bundle::is_container(self.bytes) {
            let (entry, bytes) = (None, self.bytes);
            let found = Found { entry, bytes };
            if self.target.is_some() {
                let own = self.object(&found)?.target;
                if !is_wanted(Some(own)) {
                    return Err(self.nothing_found([own.to_string()].into()).into());
                }
            }
            return visit(vec![found]);
        }
        let bundles = Bundles::new(self.bytes, self.max_decompressed);
        let mut bundles = bundles.map_err(|it| self.locate(None, it))?;
        let (total, mut other_gpus, mut any) = (bundles.remaining(), BTreeSet::new(), false);
        for number in 0..=self.bundle.unwrap_or(usize::MAX) {
            let Some(bundle) = bundles.next() else { break };
            let bundle = bundle.map_err(|it| self.locate(None, it))?;
            let entries = || {
                let entries = bundle
                    .entries()
                    .filter(|_| self.bundle.is_none_or(|it| it == number));
                entries.filter(|it| it.id.contains("-amdgcn-") && !it.data.is_empty())
            };
            // As for the runtime, generic code counts only where the GPU has none of its own.
            let is_generic = |it: Option<Target>| it.is_some_and(|it| it.processor().is_generic());
            let has_own = self.target.is_some()
                && entries()
                    .map(|it| it.target())
                    .any(|it| is_wanted(it) && !is_generic(it));
            let mut wanted = Vec::new();
            for entry in entries() {
                let target = entry.target();
                if !is_wanted(target) || has_own && is_generic(target) {
                    other_gpus.insert(gpu_of(&entry));
                    continue;
                }
                any = true;
                let (entry, bytes) = (Some((number, entry)), entry.data);
                wanted.push(Found { entry, bytes });
            }
            visit(wanted)?;
            self.observer.release();
            let done = total - bundles.remaining();
            self.observer.progress(done as u64, total as u64);
        }
        match any {
            true => Ok(()),
            false => Err(self.nothing_found(other_gpus).into()),
        }
    }

    /// Makes the bytes of an entry outlast the walk. Only those of a compressed bundle are copied.
    pub(crate) fn keep(&self, entry: &[u8]) -> Cow<'a, [u8]> {
        match entry.first().and_then(|it| self.bytes.element_offset(it)) {
            Some(start) => Cow::Borrowed(&self.bytes[start..][..entry.len()]),
            None => Cow::Owned(entry.into()),
        }
    }

    pub(super) fn object<'f>(&self, found: &Found<'f>) -> Result<Object<'f>, Error> {
        let object = Object::read_with_limit(found.bytes, self.max_decompressed);
        object.map_err(|it| self.locate(found.entry, it))
    }

    /// Says which file, and which entry of it, an error is in.
    pub(super) fn locate(&self, entry: Option<(usize, Entry)>, mut error: Error) -> Error {
        let file = self.name.map(|name| format!("`{name}`"));
        let entry =
            entry.map(|(number, it)| format!("bundle {number}, `{}`", it.id.escape_debug()));
        let place = Vec::from_iter(file.into_iter().chain(entry)).join(", ");
        if !place.is_empty() {
            error.message = format!("{place}: {}", error.message);
        }
        error
    }

    /// The file, as the subject of a message.
    pub(super) fn subject(&self) -> String {
        (self.name).map_or("the file".into(), |name| format!("`{name}`"))
    }

    fn nothing_found(&self, other_gpus: BTreeSet<String>) -> Error {
        let mut message = format!("{} holds no code object", self.subject());
        message.extend(self.target.map(|target| format!(" for {target}")));
        message.extend(self.bundle.map(|number| format!(" in bundle {number}")));
        let (error, gpus) = (
            Error::new(name::NO_CODE_OBJECT, message),
            Vec::from_iter(other_gpus),
        );
        match gpus.is_empty() {
            true => error,
            false => error.with_help(format!("it has code for {}", gpus.join(", "))),
        }
    }
}

//! The code objects in a file: itself, or the entries of its bundles.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use wavesmith_isa::{Setting, Target};
use wavesmith_object::bundle::{self, Bundles, Entry};
use wavesmith_object::{DEFAULT_MAX_DECOMPRESSED, Error, Object};
use wavesmith_text::name;

use crate::failure::Failure;
use crate::files::{self, Contents};
use crate::report::{self, Format, Reporter};

/// A job that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct Source {
    /// A code object, an offload bundle, or a host program or library; - is standard input
    #[arg(value_name = "FILE")]
    pub path: PathBuf,
    /// Only the code for this GPU, such as gfx942 or gfx90a:xnack-
    #[arg(long, value_name = "GPU", value_parser = Target::parse)]
    pub target: Option<Target>,
    /// Only this bundle of a host file, counted from 0
    #[arg(long, value_name = "N")]
    pub bundle: Option<usize>,
    /// Most bytes that a compressed bundle or section may hold
    #[arg(long, value_name = "BYTES", value_parser = super::size)]
    decompressed_size_limit: Option<u64>,
}

pub struct Found<'a> {
    /// The number of its bundle, and its ID there; nothing for a file by itself.
    pub entry: Option<(usize, Entry<'a>)>,
    pub bytes: &'a [u8],
}

/// Shows how far a job has come, once it has lasted a while on a terminal.
#[derive(Default)]
pub struct Progress(Option<(Instant, ProgressBar)>);

impl Progress {
    pub fn new(reporter: &Reporter) -> Progress {
        let is_watched = reporter.format == Format::Text && report::is_interactive();
        Progress(is_watched.then(|| {
            let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            (Instant::now(), ProgressBar::hidden().with_style(style))
        }))
    }

    pub fn set(&self, done: u64, total: u64) {
        if let Some((_, bar)) = self.0.as_ref().filter(|it| it.0.elapsed() > PATIENCE) {
            if bar.is_hidden() {
                bar.set_length(total);
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.set_position(done);
        }
    }

    pub fn clear(&self) {
        self.0.iter().for_each(|(_, bar)| bar.finish_and_clear());
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

/// Whether code for `found` suits what was asked for.
fn suits(wanted: &Target, found: &Target) -> bool {
    let agree = |a, b| {
        a == b
            || [a, b]
                .iter()
                .any(|it| !matches!(it, Setting::On | Setting::Off))
    };
    wanted.processor() == found.processor()
        && agree(wanted.xnack(), found.xnack())
        && agree(wanted.sramecc(), found.sramecc())
}

impl Source {
    pub fn read(&self) -> Result<Contents, Failure> {
        files::read_lazily(&self.path)
    }

    fn limit(&self) -> u64 {
        self.decompressed_size_limit
            .unwrap_or(DEFAULT_MAX_DECOMPRESSED)
    }

    /// Says which file, and which part of it, is at fault.
    pub fn blame(&self, found: Option<&Found>, mut error: Error) -> Failure {
        let part = found.and_then(|it| it.entry);
        let part =
            part.map(|(bundle, entry)| format!(", bundle {bundle}, `{}`", entry.id.escape_debug()));
        let (name, part) = (files::input_name(&self.path), part.unwrap_or_default());
        error.message = format!("`{name}`{part}: {}", error.message);
        error.into()
    }

    pub fn object<'a>(&self, found: &Found<'a>) -> Result<Object<'a>, Failure> {
        Object::read_with_limit(found.bytes, self.limit()).map_err(|it| self.blame(Some(found), it))
    }

    /// Gives `visit` each code object that the flags allow, of which there must be one or more.
    pub fn each(
        &self,
        file: &Contents,
        progress: &Progress,
        mut visit: impl FnMut(Found) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let is_wanted = |found: Option<Target>| {
            self.target
                .is_none_or(|wanted| found.is_some_and(|it| suits(&wanted, &it)))
        };
        if !bundle::is_container(file) {
            let found = Found {
                entry: None,
                bytes: file,
            };
            if self.target.is_some() {
                let own = self.object(&found)?.target;
                if !is_wanted(Some(own)) {
                    return Err(self.nothing_found([own.to_string()].into()));
                }
            }
            return visit(found);
        }
        let mut bundles = Bundles::new(file, self.limit()).map_err(|it| self.blame(None, it))?;
        let (total, mut others, mut any) = (bundles.remaining(), BTreeSet::new(), false);
        for number in 0..=self.bundle.unwrap_or(usize::MAX) {
            let Some(bundle) = bundles.next() else { break };
            let bundle = bundle.map_err(|it| self.blame(None, it))?;
            let entries = bundle
                .entries()
                .filter(|_| self.bundle.is_none_or(|it| it == number));
            for entry in entries.filter(|it| it.id.contains("-amdgcn-") && !it.data.is_empty()) {
                if is_wanted(entry.target()) {
                    any = true;
                    visit(Found {
                        entry: Some((number, entry)),
                        bytes: entry.data,
                    })?;
                    file.release();
                } else {
                    others.insert(
                        entry
                            .target_id()
                            .unwrap_or(entry.id)
                            .escape_debug()
                            .to_string(),
                    );
                }
            }
            progress.set((total - bundles.remaining()) as u64, total as u64);
        }
        if any {
            Ok(())
        } else {
            Err(self.nothing_found(others))
        }
    }

    fn nothing_found(&self, others: BTreeSet<String>) -> Failure {
        let mut message = format!("`{}` holds no code object", files::input_name(&self.path));
        message.extend(self.target.map(|target| format!(" for {target}")));
        message.extend(self.bundle.map(|number| format!(" in bundle {number}")));
        let failure = Failure::new(name::NO_CODE_OBJECT, message);
        match others.is_empty() {
            true => failure,
            false => failure.with_help(format!(
                "it has code for {}",
                Vec::from_iter(others).join(", ")
            )),
        }
    }
}

//! The flags that name a binary file and choose among its code objects, and the file once open.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use wavesmith::pipeline::{Binary, Observer};
use wavesmith_isa::Target;
use wavesmith_object::DEFAULT_MAX_DECOMPRESSED;

use crate::failure::Failure;
use crate::files::{self, Contents};
use crate::report::{self, Format, Reporter};

/// A job that ends sooner shows no progress.
const PROGRESS_DELAY: Duration = Duration::from_millis(300);

#[derive(clap::Args)]
pub struct FileFlags {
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

pub struct OpenFile<'a> {
    flags: &'a FileFlags,
    pub name: Cow<'a, str>,
    pub contents: Contents,
    /// When the job began, and its bar. Absent where nobody would see it.
    progress: Option<(Instant, ProgressBar)>,
}

impl FileFlags {
    /// The same choice of GPU, in another file. Its bundles are numbered in their own way.
    pub fn for_other(&self, path: &std::path::Path) -> FileFlags {
        FileFlags {
            path: path.into(),
            bundle: None,
            ..*self
        }
    }

    pub fn open(&self, reporter: &Reporter) -> Result<OpenFile<'_>, Failure> {
        self.open_other(&self.path, reporter)
    }

    /// Another file, whose code is chosen by the same flags.
    pub fn open_other<'a>(
        &'a self,
        path: &'a Path,
        reporter: &Reporter,
    ) -> Result<OpenFile<'a>, Failure> {
        let is_watched = reporter.format == Format::Text && report::is_interactive();
        Ok(OpenFile {
            flags: self,
            name: files::input_name(path),
            contents: files::read_lazily(path)?,
            progress: is_watched.then(|| {
                let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}");
                let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
                (Instant::now(), ProgressBar::hidden().with_style(style))
            }),
        })
    }
}

impl OpenFile<'_> {
    pub fn binary(&self) -> Binary<'_> {
        let flags = self.flags;
        Binary {
            bytes: &self.contents,
            name: Some(&self.name),
            target: flags.target,
            bundle: flags.bundle,
            max_decompressed: flags
                .decompressed_size_limit
                .unwrap_or(DEFAULT_MAX_DECOMPRESSED),
            observer: self,
        }
    }

    /// From now on, progress counts these in place of bytes.
    pub fn count_progress_in(&self, unit: &str) {
        let style = ProgressStyle::with_template(&format!("{{wide_bar}} {{pos}}/{{len}} {unit}"));
        if let (Some((_, bar)), Ok(style)) = (&self.progress, style) {
            bar.set_style(style);
        }
    }

    /// Clears the progress bar, and shows it no more.
    pub fn end_progress(&self) {
        self.progress
            .iter()
            .for_each(|(_, bar)| bar.finish_and_clear());
    }
}

impl Observer for OpenFile<'_> {
    fn progress(&self, done: u64, total: u64) {
        if let Some((start, bar)) = &self.progress
            && start.elapsed() > PROGRESS_DELAY
            && !bar.is_finished()
        {
            bar.set_length(total);
            if bar.is_hidden() {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.set_position(done);
        }
    }

    fn release(&self) {
        self.contents.release();
    }
}

impl Drop for OpenFile<'_> {
    fn drop(&mut self) {
        self.end_progress();
    }
}

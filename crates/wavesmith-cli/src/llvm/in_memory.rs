//! The clang driver on files that are in memory, as the stand-in for comgr needs it.

use std::ffi::OsString;

use wavesmith::pipeline::{Assembler, Source};
use wavesmith_asm::{Included, Includes, Level};

use super::clang::Driver;
use super::lld::Link;
use crate::failure::Failure;
use crate::files::SearchPath;
use crate::report::{Color, Reporter};

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// The given files come before those that `-I` finds.
struct GivenFirst<'a>(&'a [File], SearchPath<'a>);

impl Includes for GivenFirst<'_> {
    fn read(&mut self, name: &str, from: &str) -> Result<Included, String> {
        match self.0.iter().find(|it| it.name == name) {
            Some(File { name, bytes }) => Ok(Included {
                path: name.clone(),
                bytes: bytes.clone(),
            }),
            None => self.1.read(name, from),
        }
    }
}

/// As `clang -c -x assembler FLAGS`. It gives no object if there is an error in `log`.
pub fn assemble(
    flags: &[String],
    source: &File,
    includes: &[File],
    log: &mut String,
) -> Option<Vec<u8>> {
    with_driver(flags, log, |driver, reporter, log| {
        let settings = driver.settings.finish(reporter).map_err(|it| vec![it])?;
        let assembled = Assembler::new(&settings.options).assemble(&mut Source {
            name: &source.name,
            text: &source.bytes,
            includes: &mut GivenFirst(includes, settings.includes()),
        });
        log.push_str(&String::from_utf8_lossy(&assembled.printed));
        reporter.diagnostics(&assembled.diagnostics, log);
        assembled.object.map(|it| it.write()).ok_or(Vec::new())
    })
}

/// As `clang FLAGS OBJECTS`. It gives no code object if there is an error in `log`.
pub fn link(flags: &[String], objects: &[File], log: &mut String) -> Option<Vec<u8>> {
    with_driver(flags, log, |driver, reporter, _| {
        let mut link = Link::for_driver();
        (link.read(driver.to_linker, reporter)).map_err(|it| vec![it])?;
        if link.has_inputs() {
            return Err(vec![no_files()]);
        }
        let files = Vec::from_iter(objects.iter().map(|it| (&it.name, &it.bytes[..])));
        let linked = link.linker.read(&files).and_then(|objects| {
            let inputs = objects.iter().flatten().map(|it| it.input(false));
            link.linker.link(&Vec::from_iter(inputs))
        });
        linked.map_err(crate::linker::failures)
    })
}

fn no_files() -> Failure {
    Failure::usage("the options name a file, but inputs must come as data")
}

fn with_driver(
    flags: &[String],
    log: &mut String,
    work: impl FnOnce(Driver, &mut Reporter, &mut String) -> Result<Vec<u8>, Vec<Failure>>,
) -> Option<Vec<u8>> {
    let mut reporter = Reporter::default();
    reporter.color = Color::Never;
    let flags = Vec::from_iter(flags.iter().map(OsString::from));
    let driver = Driver::new(flags, &mut reporter).and_then(|mut driver| {
        match driver.finish_flags(&mut reporter)?.is_empty() {
            true => Ok(driver),
            false => Err(no_files()),
        }
    });
    let made = (driver.map_err(|it| vec![it])).and_then(|it| work(it, &mut reporter, log));
    for failure in made.as_ref().err().into_iter().flatten() {
        reporter.failure(Level::Error, failure, log);
    }
    made.ok()
}

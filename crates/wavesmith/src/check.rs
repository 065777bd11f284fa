use wavesmith_asm::NoIncludes;
use wavesmith_check::{Finding, Place};
use wavesmith_object::Object;

use crate::includes::Adapter;
use crate::pipeline::{self, Assembler, Binary, Found, Source};
use crate::{Diagnostic, Error, Includes, Options};

/// Looks for missing waits, hazards and wrong descriptors in source that includes no other file.
///
/// A finding is an [error](crate::Severity::Error) whose [help](Diagnostic::help) has the cure. A
/// warning named `unchecked` marks what could not be followed. [`Options::allow`] takes their names.
/// [`Options::slack`] adds warnings of waits that are too strict, and [`Options::strict`] adds the
/// hazards that only LLVM guards.
///
/// In place of source it takes any file that [`info`](crate::info) does, and checks all the code in
/// it, whatever the target in `options`. Messages then give the kernel and the address.
///
/// # Errors
///
/// The source does not assemble, or the file is damaged.
///
/// ```
/// let source = "
///     global_load_dword v1, v0, s[0:1]
///     v_add_f32 v2, v1, v1
/// ";
/// let options = wavesmith::Options::new().target("gfx942".parse()?);
/// let findings = wavesmith::check(source, &options)?;
/// assert_eq!((findings.len(), findings[0].name()), (1, "missing-wait"));
/// assert!(findings[0].help().unwrap().contains("s_waitcnt vmcnt(0)"));
/// assert!(wavesmith::check(source, &options.allow("missing-wait"))?.is_empty());
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn check(source: impl AsRef<[u8]>, options: &Options) -> Result<Vec<Diagnostic>, Error> {
    run(source.as_ref(), options, &mut NoIncludes)
}

/// Like [`check`], with `includes` to find the files of `.include` and `.incbin`.
///
/// # Errors
///
/// As for [`check`].
///
/// ```
/// use wavesmith::{Included, Includes, Options, check_with};
///
/// struct Loader;
///
/// impl Includes for Loader {
///     fn read(&mut self, name: &str, _from: &str) -> std::io::Result<Included> {
///         Ok(Included::new(name, "s_load_dword s2, s[0:1], 0"))
///     }
/// }
///
/// let options = Options::new().target("gfx942".parse()?);
/// let findings = check_with(".include \"load.inc\"\n s_mov_b32 s3, s2", &options, &mut Loader)?;
/// assert_eq!(findings[0].notes()[0].location().file(), "load.inc");
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn check_with(
    source: impl AsRef<[u8]>,
    options: &Options,
    includes: &mut dyn Includes,
) -> Result<Vec<Diagnostic>, Error> {
    run(source.as_ref(), options, &mut Adapter(includes))
}

fn run(
    text: &[u8],
    options: &Options,
    includes: &mut dyn wavesmith_asm::Includes,
) -> Result<Vec<Diagnostic>, Error> {
    let name = options.checked()?.file_name.as_str();
    if pipeline::is_binary(text) {
        let mut all = Vec::new();
        let checked = Binary::new(text).check(&options.checks(), |found, object, report| {
            all.extend(
                report
                    .findings
                    .iter()
                    .map(|it| in_object(it, found, object)),
            );
            Ok(())
        });
        return checked.map(|()| all).map_err(Error::of_object);
    }
    let source = &mut Source {
        name,
        text,
        includes,
    };
    let checked = Assembler::new(&options.assembler).check(source, &options.checks());
    if checked.assembled.has_errors() {
        return Err(Error::of_source(checked.assembled.diagnostics));
    }
    let findings = checked.report.findings.into_iter();
    Ok(Vec::from_iter(
        findings.map(|it| Diagnostic::of_source(it.diagnostic)),
    ))
}

fn in_object(finding: &Finding, found: &Found, object: &Object) -> Diagnostic {
    let describe = |place: &Place| {
        let start = object.section(place.site.section).address;
        let address = start.wrapping_add(place.site.offset);
        match &place.instruction {
            Some(text) => format!("`{text}` at {address:#x}"),
            None => format!("the data at {address:#x}"),
        }
    };
    let bundle = found.entry.map(|(number, _)| format!("bundle {number}, "));
    let mut message = format!(
        "{}{}, `{}`, {}: {}",
        bundle.unwrap_or_default(),
        object.target,
        finding.routine.escape_debug(),
        describe(&finding.place),
        finding.message
    );
    let cause = finding.cause.as_ref();
    message.extend(cause.map(|it| format!(" ({}: {})", describe(&it.place), it.describe())));
    let mut error = wavesmith_object::Error::new(finding.name, message);
    error.help = finding.help.clone();
    match finding.is_fault() {
        true => Diagnostic::of_object(error),
        false => Diagnostic::warning(error),
    }
}

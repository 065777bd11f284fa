use wavesmith_asm::NoIncludes;
use wavesmith_check::source::Source;

use crate::includes::Adapter;
use crate::{Diagnostic, Error, Includes, Options};

/// Looks for missing waits, hazards and wrong descriptors in source that includes no other file.
///
/// A finding is an [error](crate::Severity::Error) whose [help](Diagnostic::help) has the cure. A
/// warning named `unchecked` marks what could not be followed. [`Options::allow`] takes their names.
///
/// # Errors
///
/// The source does not assemble.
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

/// Like [`check`], with `includes` to find the files of `.include` and `.incbin`. It may be asked
/// for a file twice.
///
/// # Errors
///
/// As for [`check`].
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
    let (name, options) = (options.checked()?.file_name.as_str(), &options.assembler);
    let assembled = wavesmith_asm::assemble(name, text, options, includes);
    let Some(object) = assembled.object else {
        let diagnostics = assembled
            .diagnostics
            .into_iter()
            .map(Diagnostic::of_source)
            .collect();
        return Err(Error { diagnostics });
    };
    let wanted = wavesmith_check::Options {
        allow: options.allow.clone(),
        ..Default::default()
    };
    let findings = Source {
        name,
        text,
        options,
        includes,
    }
    .check(&object, &wanted);
    Ok(findings
        .into_iter()
        .map(|it| Diagnostic::of_source(it.diagnostic))
        .collect())
}

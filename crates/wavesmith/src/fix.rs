use wavesmith_asm::NoIncludes;
use wavesmith_text::name;

use crate::includes::Adapter;
use crate::pipeline::{self, Assembler, Source};
use crate::{Diagnostic, Error, Includes, Options};

/// Inserts the weakest waits and nops that cure what [`check`](crate::check) finds, in source that
/// includes no other file.
///
/// # Errors
///
/// The source does not assemble, as it is or with the cures in.
///
/// ```
/// let source = "global_load_dword v1, v0, s[0:1]\nv_add_f32 v2, v1, v1";
/// let options = wavesmith::Options::new().target("gfx942".parse()?);
/// let fixed = wavesmith::fix(source, &options)?;
/// assert!(String::from_utf8_lossy(fixed.source()).contains("\ns_waitcnt vmcnt(0)\nv_add_f32"));
/// assert!(fixed.findings().is_empty());
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn fix(source: impl AsRef<[u8]>, options: &Options) -> Result<Fixed, Error> {
    run(source.as_ref(), options, &mut NoIncludes)
}

/// Like [`fix`], with `includes` to find the files of `.include` and `.incbin`. It may be asked for
/// a file several times. An included file that needs a cure takes the place of its `.include`.
///
/// # Errors
///
/// As for [`fix`].
pub fn fix_with(
    source: impl AsRef<[u8]>,
    options: &Options,
    includes: &mut dyn Includes,
) -> Result<Fixed, Error> {
    run(source.as_ref(), options, &mut Adapter(includes))
}

/// The source that [`fix`] made, and the findings that it could not cure.
#[derive(Clone, Debug)]
pub struct Fixed {
    source: Vec<u8>,
    findings: Vec<Diagnostic>,
}

impl Fixed {
    /// The source with its cures.
    pub fn source(&self) -> &[u8] {
        &self.source
    }

    /// What [`check`](crate::check) still finds, at its place in the new source.
    pub fn findings(&self) -> &[Diagnostic] {
        &self.findings
    }
}

fn run(
    text: &[u8],
    options: &Options,
    includes: &mut dyn wavesmith_asm::Includes,
) -> Result<Fixed, Error> {
    let name = options.checked()?.file_name.as_str();
    if pipeline::is_binary(text) {
        let message = "only source can be fixed, and this is a code object";
        return Err(Error::unplaced(name::USAGE, message.into()));
    }
    let mut assembler = Assembler::new(&options.assembler);
    let source = &mut Source {
        name,
        text,
        includes,
    };
    let assembled = assembler.assemble(source);
    if assembled.has_errors() {
        return Err(Error::of_source(assembled.diagnostics));
    }
    let fixed = assembler.fix(source, name, &options.checks());
    let fixed = fixed.map_err(Error::of_object)?;
    let findings = fixed.report.findings.into_iter();
    Ok(Fixed {
        source: fixed.text,
        findings: Vec::from_iter(findings.map(|it| Diagnostic::of_source(it.diagnostic))),
    })
}

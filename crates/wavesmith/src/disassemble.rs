use wavesmith_text::name;

use crate::pipeline::Binary;
use crate::{Diagnostic, Error, Output};

/// Turns a code object, linked or relocatable, into UTF-8 source that assembles back to the same
/// code and data. The output's warnings tell what could not be recovered.
///
/// It also takes a bundle that holds one code object. To choose among several, use
/// [`extract`](crate::extract).
///
/// # Errors
///
/// The bytes are damaged, or are not a code object.
///
/// ```
/// use wavesmith::{Options, assemble, disassemble};
///
/// let options = Options::new().target("gfx900".parse()?);
/// let code_object = assemble(".globl spin\n spin: s_branch 0xffff", &options)?;
///
/// let source = disassemble(code_object.bytes())?.into_bytes();
/// assert!(String::from_utf8_lossy(&source).contains("s_branch"));
/// assert_eq!(assemble(source, &Options::new())?.bytes(), code_object.bytes());
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn disassemble(code_object: &[u8]) -> Result<Output, Error> {
    let (mut source, mut warnings) = (Vec::new(), Vec::new());
    let listed = Binary::new(code_object).disassemble(Default::default(), |listing| {
        let written = listing.write(&mut source);
        written.expect("a vector takes any bytes");
        warnings.extend(listing.warnings().iter().cloned().map(Diagnostic::warning));
        Ok(())
    });
    let errors = |error: wavesmith_object::Error| match error.name {
        name::AMBIGUOUS_CODE_OBJECT => vec![error.with_help("`extract` unpacks them")],
        _ => vec![error],
    };
    Output::of(listed.map(|()| source).map_err(errors), warnings)
}

use wavesmith_disasm::Options;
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
    list(code_object, Options::default())
}

/// Like [`disassemble`]. Bits that an instruction does not use stay on it, as the modifier
/// `unused_bits` that only Wavesmith reads, where they would else make it a `.long`.
///
/// # Errors
///
/// As for [`disassemble`].
///
/// ```
/// let options = wavesmith::Options::new().target("gfx1100".parse()?);
/// let code = wavesmith::assemble(".long 0xca2004b2, 0x02000300", &options)?;
/// let source = wavesmith::disassemble_editable(code.bytes())?.into_bytes();
/// assert!(String::from_utf8_lossy(&source).contains("v_dual_add_nc_u32 v1, v0, v1 unused_bits"));
/// assert_eq!(wavesmith::assemble(source, &options)?.bytes(), code.bytes());
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn disassemble_editable(code_object: &[u8]) -> Result<Output, Error> {
    list(
        code_object,
        Options {
            editable: true,
            ..Options::default()
        },
    )
}

fn list(code_object: &[u8], options: Options) -> Result<Output, Error> {
    let (mut source, mut warnings) = (Vec::new(), Vec::new());
    let listed = Binary::new(code_object).disassemble(options, |listing| {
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

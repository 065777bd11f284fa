//! The directives and symbols that belong to AMD GPUs.

mod block;
mod info;
mod kernel;
mod kernel_code;
mod lds;
mod notes;
mod options;
pub mod predefined;
mod target;

use wavesmith_object::OsAbi;
use wavesmith_text::{Cursor, Fault, Span};

use crate::assembler::Assembler;
use crate::lex;
use options::dropped;

/// Where a directive may be used.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Anywhere,
    Hsa,
    /// HSA, from code object v3 on.
    HsaV3,
    Pal,
    /// With any other OS, and with HSA in code object v2.
    NotHsaV3,
    /// Code object v2's own.
    V2,
}

/// Takes the directive's name, and the cursor after it.
type Handler = fn(&mut Assembler, Span, &mut Cursor) -> Result<(), Fault>;

macro_rules! directives {
    ($($name:literal, $scope:ident, $handler:path $(, $today:literal)?;)*) => {
        /// For suggesting a spelling.
        pub const DIRECTIVES: &[&str] = &[$($name),*];

        /// Also gives what took the place of a dropped directive.
        fn find(name: &[u8]) -> Option<(Scope, Handler, &'static str)> {
            $(if name == $name.as_bytes() {
                return Some((Scope::$scope, $handler, concat!($($today)?)));
            })*
            None
        }
    };
}

directives! {
    ".amdgcn_target",              Anywhere, target::declare;
    ".wavesmith_options",          Anywhere, options::choose;
    ".amdhsa_code_object_version", Hsa,      target::code_object_version;
    ".amdhsa_kernel",              HsaV3,    kernel::block;
    ".amdgpu_metadata",            HsaV3,    notes::metadata;
    ".amdgpu_lds",                 Anywhere, lds::declare;
    ".amdgpu_info",                Anywhere, info::block;
    ".amdgpu_pal_metadata",        Anywhere, notes::pal_tree;
    ".amd_amdgpu_pal_metadata",    Pal,      notes::pal_registers;
    ".amd_kernel_code_t",          NotHsaV3, kernel_code::block,  "`.amdhsa_kernel`";
    ".amdgpu_hsa_kernel",          NotHsaV3, kernel_code::symbol, "`.type NAME, @function`";
    ".amd_amdgpu_isa",             NotHsaV3, notes::isa_name,     "`.amdgcn_target`";
    ".amd_amdgpu_hsa_metadata",    V2,       notes::v2_metadata,  "`.amdgpu_metadata`";
    ".hsa_code_object_version",    V2,       notes::v2_version,   "`.amdhsa_code_object_version`";
    ".hsa_code_object_isa",        V2,       notes::v2_isa,       "`.amdgcn_target`";
    ".hsatext",                    V2,       kernel_code::text,   "`.text`";
}

/// Runs the directive at `name`, if it is one of ours.
pub fn directive(
    asm: &mut Assembler,
    name: Span,
    cursor: &mut Cursor,
) -> Option<Result<(), Fault>> {
    let written = name.of(cursor.text);
    let Some((scope, handler, today)) = find(written) else {
        return kernel::stray_field(name, written).map(Err);
    };
    if let Err(fault) = enter_scope(asm, scope, name, &lex::lossy(written), today) {
        // The lines of a refused block would each be a further fault.
        let mut ahead = *cursor;
        let end = format!(".end_{}", lex::lossy(&written[1..]));
        let is_block =
            end.ends_with("_t") || end == ".end_amdhsa_kernel" || end.ends_with("metadata");
        if is_block && scope != Scope::Pal {
            _ = lex::raw_block(&mut ahead, name, &end);
            *cursor = ahead;
        }
        return Some(Err(fault));
    }
    Some(handler(asm, name, cursor))
}

/// Refuses a directive outside its scope. One of code object v2's selects that version.
fn enter_scope(
    asm: &mut Assembler,
    scope: Scope,
    at: Span,
    name: &str,
    today: &str,
) -> Result<(), Fault> {
    let hsa = asm.output.abi == OsAbi::Hsa;
    let refuse = |why: &str| Err(Fault::error("wrong-abi", at, format!("`{name}` {why}")));
    match scope {
        Scope::Hsa | Scope::HsaV3 if !hsa => refuse("needs the triple `amdgcn-amd-amdhsa`"),
        Scope::Pal if asm.output.abi != OsAbi::Pal => {
            refuse("needs the triple `amdgcn-amd-amdpal`")
        }
        Scope::HsaV3 if asm.output.code_object_version < 3 => {
            refuse("is not part of code object v2")
        }
        Scope::HsaV3 => {
            asm.amdgpu.past_v2 = true;
            Ok(())
        }
        Scope::Anywhere | Scope::Hsa | Scope::Pal => Ok(()),
        Scope::NotHsaV3 if !hsa => Ok(()),
        _ if !options::allows_old_versions(asm) => {
            let fault = dropped(at, &format!("`{name}` of code object v2"), today);
            // The others take different operands today.
            Err(match name {
                ".hsatext" => fault.with_fix(at, ".text"),
                _ => fault,
            })
        }
        _ if asm.amdgpu.past_v2 => {
            refuse("is code object v2's, but lines above are for a later version")
        }
        _ => {
            asm.output.code_object_version = 2;
            Ok(())
        }
    }
}

/// Runs after the last line, and may still emit.
pub fn finish(asm: &mut Assembler) {
    predefined::hide(asm);
    lds::hide_unused(asm);
    if let Some((kind, contents)) = std::mem::take(&mut asm.output.pal).into_note() {
        notes::emit(asm, kind, &contents);
    }
}

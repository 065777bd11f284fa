//! The directives, symbols and functions that belong to AMD GPUs.

mod functions;
mod kernel;
mod kernel_code;
mod lds;
mod notes;
mod options;
mod predefined;
mod target;

pub use functions::FUNCTIONS;
pub use predefined::{counters_are_constants, instruction, is_provisional, start};

use wavesmith_object::{OsAbi, pal};
use wavesmith_text::{Cursor, Fault, Span};

use crate::symbols::SymbolId;
use crate::{Assembler, lex};

#[derive(Default)]
pub struct State {
    counters: predefined::Counters,
    kernels: Vec<kernel::Pending>,
    kernel_codes: Vec<kernel_code::Pending>,
    pal: pal::Metadata,
    options: options::Chosen,
    lds: Vec<SymbolId>,
    /// Whether a directive has been used that code object v2 lacks.
    past_v2: bool,
}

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
    let hsa = asm.abi == OsAbi::Hsa;
    let refuse = |why: &str| Err(Fault::error("wrong-abi", at, format!("`{name}` {why}")));
    match scope {
        Scope::Hsa | Scope::HsaV3 if !hsa => refuse("needs the triple `amdgcn-amd-amdhsa`"),
        Scope::Pal if asm.abi != OsAbi::Pal => refuse("needs the triple `amdgcn-amd-amdpal`"),
        Scope::HsaV3 if asm.code_object_version < 3 => refuse("is not part of code object v2"),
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
            asm.code_object_version = 2;
            Ok(())
        }
    }
}

#[cold]
fn dropped(span: Span, what: &str, today: &str) -> Fault {
    Fault::error("legacy-syntax", span, format!("LLVM has dropped {what}"))
        .with_help(format!("use {today}, or pass `--legacy`"))
}

/// Calls `line` on each statement up to `end`, and reports its faults. Says whether all went well.
fn each_line(
    asm: &mut Assembler,
    opening: Span,
    end: &str,
    cursor: &mut Cursor,
    mut line: impl FnMut(&mut Assembler, &mut Cursor) -> Result<(), Fault>,
) -> Result<bool, Fault> {
    let mut sound = true;
    while lex::seek_statement(cursor) && !asm.abandoned {
        if cursor.eat_name(end) {
            return Ok(sound);
        }
        let start = cursor.pos;
        let Err(fault) = line(asm, cursor) else {
            continue;
        };
        cursor.pos = start;
        if sound && !is_closed(cursor.rest(), opening.of(cursor.text), end) {
            // This line is not the block's, so it is read again as a statement.
            cursor.pos = memchr::memrchr2(b'\n', b'\r', &cursor.text[..start]).unwrap_or(start);
            break;
        }
        sound = false;
        asm.report_fault(lex::look_alike(cursor.text, start).unwrap_or(fault));
        lex::skip_to_statement_end(cursor);
    }
    cursor.pos = cursor.pos.min(cursor.text.len());
    Err(lex::unclosed(cursor.text, opening, end))
}

/// Whether `end` comes before another block opens.
fn is_closed(rest: &[u8], opening: &[u8], end: &str) -> bool {
    let mut lines = rest
        .split(|&byte| matches!(byte, b'\n' | b'\r'))
        .map(<[u8]>::trim_ascii_start);
    let next = lines.find(|line| line.starts_with(opening) || line.starts_with(end.as_bytes()));
    next.is_some_and(|line| !line.starts_with(opening))
}

/// Runs after the last line, and may still emit.
pub fn finish(asm: &mut Assembler) {
    predefined::hide(asm);
    lds::hide_unused(asm);
    if let Some((kind, contents)) = std::mem::take(&mut asm.amdgpu.pal).into_note() {
        notes::emit(asm, kind, &contents);
    }
}

/// Runs once every label has its offset.
pub fn after_layout(asm: &mut Assembler) {
    for kernel in std::mem::take(&mut asm.amdgpu.kernels) {
        kernel.complete(asm);
    }
    for field in std::mem::take(&mut asm.amdgpu.kernel_codes) {
        field.complete(asm);
    }
}

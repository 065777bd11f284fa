//! `.amdgcn_target` and `.amdhsa_code_object_version`.

use wavesmith_isa::{Processor, Setting, Target, TargetError};
use wavesmith_object::{OsAbi, resources};
use wavesmith_text::{Cursor, Expressions, Fault, Span};

use super::options::{self, dropped};
use super::predefined;
use crate::assembler::Assembler;
use crate::lex;

const SYSTEMS: [(&str, &str, OsAbi); 5] = [
    ("amd", "amdhsa", OsAbi::Hsa),
    ("amd", "amdpal", OsAbi::Pal),
    ("mesa", "mesa3d", OsAbi::Mesa3d),
    ("", "", OsAbi::None),
    ("", "unknown", OsAbi::None),
];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `amdgcn-amd-amdhsa--gfx908+xnack+sram-ecc`, where what is left out is off.
    V3,
    /// `amdgcn-amd-amdhsa--gfx908:xnack+`
    Current,
    /// `amdgpu9.08-amd-amdhsa-unknown-gfx908:xnack+`, from after LLVM 22.
    Newer,
}

struct Declared<'t> {
    form: Form,
    abi: OsAbi,
    /// The processor and its options, as written.
    id: &'t str,
    target: Target,
}

pub fn declare(asm: &mut Assembler, _: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let start = cursor.pos;
    let text = lex::string(cursor)?;
    let (text, span) = (lex::lossy(&text), cursor.span_from(start));
    let declared = match parse(&text, asm.output.code_object_version, span) {
        Ok(declared) => declared,
        // With no target at all, every later line would fail for want of one.
        Err(fault) if asm.output.target.is_none() => return Err(asm.fatal(fault)),
        Err(fault) => return Err(fault),
    };
    let mut target = match asm.output.target {
        Some(given) => reconcile(given, asm.output.abi, &declared, span)?,
        None => declared.target,
    };
    if asm.output.target.is_none() {
        match asm.options.abi {
            Some(abi) => {
                _ = reconcile(target, abi, &declared, span).map_err(|fault| asm.fatal(fault))?
            }
            None => asm.output.abi = declared.abi,
        }
    }
    if declared.form == Form::Newer {
        target.use_newer_defaults();
    }
    adopt(asm, target, span)?;
    if declared.form == Form::V3 {
        if !options::allows_old_versions(asm) {
            let today = spelling(declared.abi, &declared.target);
            let what = "code object v3's way of naming a target";
            let fault = dropped(span, what, &format!("`{today}`"));
            return Err(fault.with_fix(span, format!("\"{today}\"")));
        }
        if asm.options.code_object_version.is_none() && asm.output.code_object_version > 3 {
            asm.output.code_object_version = 3;
        }
    }
    Ok(())
}

/// Makes `target` the one in use, with the caller's options applied to it.
fn adopt(asm: &mut Assembler, mut target: Target, span: Span) -> Result<(), Fault> {
    let first = asm.output.target.is_none();
    for (name, on) in &asm.options.target_options {
        if let (Err(error), true) = (target.set_option(name, *on), first) {
            return Err(asm.fatal(Fault::error("bad-target", span, error.to_string())));
        }
    }
    if first {
        options::apply_waiting(asm, &mut target, span)?;
    }
    asm.set_target(target);
    if first {
        predefined::describe_target(asm);
    }
    Ok(())
}

fn parse(text: &str, version: u8, span: Span) -> Result<Declared<'_>, Fault> {
    let bad = |message: String| Fault::error("bad-target", span, message);
    let parts: Vec<&str> = text.splitn(5, '-').collect();
    let [architecture, vendor, system, "" | "unknown" | "opencl", id] = parts[..] else {
        return Err(bad(format!(
            "expected a target such as `amdgcn-amd-amdhsa--gfx942`, found `{text}`"
        )));
    };
    let known = SYSTEMS
        .iter()
        .find(|known| known.1 == system && [known.0, "amd", "unknown", ""].contains(&vendor));
    let &(_, _, abi) = known.ok_or_else(|| {
        bad(format!(
            "expected `amd-amdhsa`, `amd-amdpal` or `mesa-mesa3d`, found `{vendor}-{system}`"
        ))
    })?;
    let is_v3 = !id.contains(':') && (id.contains('+') || version <= 3 && abi == OsAbi::Hsa);
    let target = if is_v3 {
        parse_v3(id)
    } else {
        Target::parse(id)
    };
    let target = target.map_err(|error| match error {
        TargetError::UnknownProcessor(name) => bad(format!("unknown GPU `{name}`"))
            .suggesting(name.as_bytes(), Processor::all().iter().map(|gpu| gpu.name)),
        error => bad(error.to_string()),
    })?;
    let form = match architecture.strip_prefix("amdgpu") {
        None if architecture == "amdgcn" && is_v3 => Form::V3,
        None if architecture == "amdgcn" => Form::Current,
        // A generic target's number stops short, as in `amdgpu9.4` and `amdgpu11`.
        Some(number) if target.processor().architecture().starts_with(number) => Form::Newer,
        _ => {
            let number = target.processor().architecture();
            return Err(bad(format!(
                "expected `amdgcn` or `amdgpu{number}`, found `{architecture}`"
            )));
        }
    };
    Ok(Declared {
        form,
        abi,
        id,
        target,
    })
}

fn parse_v3(id: &str) -> Result<Target, TargetError> {
    let mut parts = id.split('+');
    let name = parts.next().unwrap_or_default();
    let v2_twin = V2_XNACK_STEPPINGS
        .into_iter()
        .find(|stepping| name == format!("gfx90{}", stepping + 1));
    let mut target = match v2_twin {
        Some(stepping) => Target::parse(&format!("gfx90{stepping}"))?,
        None => Target::parse(name)?,
    };
    // A processor that lacks one of these has it off already.
    _ = target.set_option("xnack", v2_twin.is_some());
    _ = target.set_option("sramecc", false);
    for option in parts {
        target.set_option(&option.replace("sram-ecc", "sramecc"), true)?;
    }
    Ok(target)
}

/// The target to go on with, when the source declares one and there is one already.
fn reconcile(given: Target, abi: OsAbi, declared: &Declared, span: Span) -> Result<Target, Fault> {
    let mut target = given;
    let mut agrees = declared.abi == abi;
    if declared.form == Form::Current {
        // Outside HSA, LLVM leaves the options out of a target's name.
        let is_bare = abi != OsAbi::Hsa && declared.id == given.processor().name;
        agrees &= is_bare || declared.id == target_id(&given);
    } else {
        // These forms settle what the command line has left open.
        agrees &= declared.target.processor() == given.processor();
        let settings = [
            ("xnack", given.xnack(), declared.target.xnack()),
            ("sramecc", given.sramecc(), declared.target.sramecc()),
        ];
        for (name, before, now) in settings {
            match (before, now) {
                (Setting::Any, Setting::On | Setting::Off) => {
                    _ = target.set_option(name, now == Setting::On)
                }
                (_, Setting::Any) => {}
                _ => agrees &= before == now,
            }
        }
    }
    if agrees {
        return Ok(target);
    }
    let (theirs, ours) = match declared.abi == abi {
        true => (declared.id.into(), target_id(&given)),
        false => (
            spelling(declared.abi, &declared.target),
            spelling(abi, &given),
        ),
    };
    let message = format!("the source is for `{theirs}`, but is being assembled for `{ours}`");
    let help = format!(
        "change the command line, or write `{}` here",
        spelling(abi, &given)
    );
    Err(Fault::error("target-mismatch", span, message).with_help(help))
}

/// The processor `generic` goes by its version.
fn target_id(target: &Target) -> String {
    match target.processor() {
        Processor {
            machine: 0,
            version: [major, minor, stepping],
            ..
        } => format!("gfx{major}{minor}{stepping}"),
        _ => target.to_string(),
    }
}

fn spelling(abi: OsAbi, target: &Target) -> String {
    let (vendor, system, _) = SYSTEMS
        .iter()
        .find(|known| known.2 == abi)
        .unwrap_or(&SYSTEMS[0]);
    format!("amdgcn-{vendor}-{system}--{}", target_id(target))
}

/// Code object v2 marks xnack on these gfx90x processors by the next stepping.
const V2_XNACK_STEPPINGS: [u32; 4] = [0, 2, 4, 6];

pub fn v2_version(version: [u32; 3], target: &Target) -> [u32; 3] {
    match version {
        [9, 0, stepping]
            if V2_XNACK_STEPPINGS.contains(&stepping) && resources::uses_xnack(target) =>
        {
            [9, 0, stepping + 1]
        }
        _ => version,
    }
}

/// Takes the target from `.hsa_code_object_isa`, if nothing else has named one.
pub fn adopt_version(
    asm: &mut Assembler,
    [major, minor, stepping]: [u32; 3],
    span: Span,
) -> Result<(), Fault> {
    if asm.output.target.is_some() {
        return Ok(());
    }
    match parse_v3(&format!("gfx{major}{minor}{stepping:x}")) {
        Ok(target) => adopt(asm, target, span),
        Err(error) => Err(asm.fatal(Fault::error("bad-target", span, error.to_string()))),
    }
}

pub fn code_object_version(asm: &mut Assembler, _: Span, cursor: &mut Cursor) -> Result<(), Fault> {
    let start = cursor.pos;
    let version = asm.constant_in(cursor, "the code object version", 2, 6)?;
    if version < 4 && !options::allows_old_versions(asm) {
        let what = format!("code object v{version}");
        return Err(dropped(cursor.span_from(start), &what, "version 4, 5 or 6"));
    }
    asm.output.code_object_version = version as u8;
    Ok(())
}

//! The two actions that Wavesmith does itself.
//!
//! Every `unsafe` call here is to an exported function, with pointers to local variables.

use std::ffi::{CString, c_int};
use std::ptr::null_mut;

use wavesmith_cli::in_memory::{self, File};

use crate::store::{Info, Result};
use crate::*;

/// For flags such as `--legacy`, which the calling program does not know.
const FLAGS_VARIABLE: &str = "WAVESMITH_COMGR_FLAGS";

const SOURCE: Kind = 0x1;
const INCLUDE: Kind = 0x2;
const LOG: Kind = 0x5;
const RELOCATABLE: Kind = 0x7;
const EXECUTABLE: Kind = 0x8;

pub fn run(action: c_int, info: Handle, inputs: Handle, results: Handle) -> Result {
    // Version 3 of comgr numbered its actions anew.
    let (assemble, link) = match real::version()[0] {
        ..3 => (0xa, 0x9),
        _ => (0x8, 0x7),
    };
    let mut log = String::new();
    let done = if action == assemble {
        assemble_each(&flags(info)?, inputs, results, &mut log)
    } else if action == link {
        let objects = files(inputs, RELOCATABLE)?;
        let linked = in_memory::link(&flags(info)?, &objects, &mut log).ok_or(ERROR);
        linked.and_then(|bytes| add(results, EXECUTABLE, "a.so", &bytes))
    } else if let Some(lack) = real::lack() {
        log = format!(
            "wavesmith: error: this stand-in for comgr only assembles (action {assemble}) and links (action {link}), and was asked for action {action}\n  help: {lack}\n"
        );
        Err(ERROR)
    } else {
        return checked(real::do_action(action, info, inputs, results));
    };
    let mut is_logging = false;
    checked(unsafe { amd_comgr_action_info_get_logging(info, &mut is_logging) })?;
    match is_logging {
        // comgr's data cannot be empty.
        _ if log.is_empty() => {}
        true => add(results, LOG, "comgr.log", log.as_bytes())?,
        false => eprint!("{log}"),
    }
    done
}

fn assemble_each(flags: &[String], inputs: Handle, results: Handle, log: &mut String) -> Result {
    let includes = files(inputs, INCLUDE)?;
    for source in files(inputs, SOURCE)? {
        let object = in_memory::assemble(flags, &source, &includes, log).ok_or(ERROR)?;
        add(results, RELOCATABLE, &(source.name + ".o"), &object)?;
    }
    Ok(())
}

/// The action's target and options, as flags of the clang driver.
fn flags(info: Handle) -> Result<Vec<String>> {
    let isa_name =
        text(|size, out| unsafe { amd_comgr_action_info_get_isa_name(info, size, out) })?;
    let mut flags = match isa_name.split_once("--") {
        Some((triple, gpu)) => vec![format!("--target={triple}"), format!("-mcpu={gpu}")],
        None => Vec::new(),
    };
    let extra = std::env::var(FLAGS_VARIABLE).unwrap_or_default();
    for option in [options(info)?, Info::split(&extra)].concat() {
        // ROCm's clang has this flag beyond LLVM's, and MIOpen passes it.
        match option == "-mno-xnack" {
            true => flags.push("-Xclangas=-target-feature=-xnack".into()),
            false => flags.push(option),
        }
    }
    Ok(flags)
}

fn options(info: Handle) -> Result<Vec<String>> {
    let mut count = 0;
    // Version 2 also takes the options as one string, and then has no list of them.
    if unsafe { amd_comgr_action_info_get_option_list_count(info, &mut count) } != SUCCESS {
        let all = text(|size, out| unsafe { amd_comgr_action_info_get_options(info, size, out) })?;
        return Ok(Info::split(&all));
    }
    let item = |index| {
        text(|size, out| unsafe {
            amd_comgr_action_info_get_option_list_item(info, index, size, out)
        })
    };
    (0..count).map(item).collect()
}

fn files(set: Handle, kind: Kind) -> Result<Vec<File>> {
    let mut count = 0;
    checked(unsafe { amd_comgr_action_data_count(set, kind, &mut count) })?;
    let file = |index| {
        let mut data = 0;
        checked(unsafe { amd_comgr_action_data_get_data(set, kind, index, &mut data) })?;
        let name = text(|size, out| unsafe { amd_comgr_get_data_name(data, size, out) });
        let bytes = bytes(|size, out| unsafe { amd_comgr_get_data(data, size, out) });
        checked(unsafe { amd_comgr_release_data(data) })?;
        Ok(File {
            name: name?,
            bytes: bytes?,
        })
    };
    (0..count).map(file).collect()
}

fn add(set: Handle, kind: Kind, name: &str, bytes: &[u8]) -> Result {
    let (name, mut data) = (CString::new(name).map_err(|_| INVALID_ARGUMENT)?, 0);
    checked(unsafe { amd_comgr_create_data(kind, &mut data) })?;
    let fill = || unsafe {
        checked(amd_comgr_set_data_name(data, name.as_ptr()))?;
        checked(amd_comgr_set_data(data, bytes.len(), bytes.as_ptr().cast()))?;
        checked(amd_comgr_data_set_add(set, data))
    };
    fill().and(checked(unsafe { amd_comgr_release_data(data) }))
}

/// Calls a getter twice: for the size, and then for that many bytes.
fn bytes(get: impl Fn(*mut usize, Buffer) -> Status) -> Result<Vec<u8>> {
    let mut size = 0;
    checked(get(&mut size, null_mut()))?;
    let mut bytes = vec![0; size];
    checked(get(&mut size, bytes.as_mut_ptr().cast()))?;
    Ok(bytes)
}

fn text(get: impl Fn(*mut usize, Buffer) -> Status) -> Result<String> {
    let text = String::from_utf8_lossy(&bytes(get)?).into_owned();
    Ok(text.trim_end_matches('\0').into())
}

fn checked(status: Status) -> Result {
    (status == SUCCESS).then_some(()).ok_or(status)
}

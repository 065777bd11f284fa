//! A library in place of AMD's `libamd_comgr`, whose assemble and link actions are Wavesmith's.
//!
//! If `WAVESMITH_COMGR` names a real comgr, that one owns every handle and does all other work.
//! Otherwise `store` owns them. `action` reads its inputs through the exported functions, so it
//! works in both cases.
//!
//! # Safety
//!
//! Every function takes the pointers that AMD's header `amd_comgr.h` describes. Handles of our own
//! are looked up, so a stale one is an error.

#![allow(clippy::missing_safety_doc)]

mod action;
mod real;
mod store;

use std::ffi::{c_char, c_int, c_void};

/// A struct of one 64-bit number, which every C convention passes as that number.
type Handle = u64;
type Kind = c_int;
type Text = *const c_char;
type Buffer = *mut c_char;
type Pointer = *mut c_void;

type Status = c_int;
const SUCCESS: Status = 0;
const ERROR: Status = 1;
const INVALID_ARGUMENT: Status = 2;

/// Exports each function. The real comgr's does the work if there is one, and else the expression.
macro_rules! export {
    ($($name:ident($($argument:ident: $type:ty),*) $(=> $own:expr)?;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> Status {
            type Function = unsafe extern "C" fn($($type),*) -> Status;
            // SAFETY: the type is the header's, and the caller keeps to the header.
            unsafe {
                match real::library() {
                    Some(real) => match real.get::<Function>(stringify!($name).as_bytes()) {
                        Ok(function) => function($($argument),*),
                        Err(_) => ERROR,
                    },
                    None => export!(@own $($own)?),
                }
            }
        }
    )*};
    (@own) => { ERROR };
    (@own $own:expr) => { $own.err().unwrap_or(SUCCESS) };
}

use store::{Info, read_list, read_text, with, write, write_text};

export! {
    amd_comgr_status_string(status: Status, out: *mut Text) => write(out, store::status_name(status));

    amd_comgr_create_data(kind: Kind, out: *mut Handle) => with(|it| write(out, it.new_data(kind)));
    amd_comgr_release_data(data: Handle) => with(|it| it.release(data));
    amd_comgr_get_data_kind(data: Handle, out: *mut Kind) => with(|it| write(out, it.data(data).map(|it| it.kind)));
    amd_comgr_set_data(data: Handle, size: usize, bytes: Text) => with(|it| it.data(data)?.set(size, bytes));
    amd_comgr_get_data(data: Handle, size: *mut usize, out: Buffer) => with(|it| store::write_bytes(&it.data(data)?.bytes, size, out));
    amd_comgr_set_data_name(data: Handle, name: Text) => with(|it| it.data(data).map(|it| it.name = read_text(name)));
    amd_comgr_get_data_name(data: Handle, size: *mut usize, out: Buffer) => with(|it| write_text(&it.data(data)?.name, size, out));

    amd_comgr_create_data_set(out: *mut Handle) => with(|it| write(out, Ok(it.new_set())));
    amd_comgr_destroy_data_set(set: Handle) => with(|it| it.destroy_set(set));
    amd_comgr_data_set_add(set: Handle, data: Handle) => with(|it| it.add(set, data));
    amd_comgr_data_set_remove(set: Handle, kind: Kind) => with(|it| it.remove(set, kind));
    amd_comgr_action_data_count(set: Handle, kind: Kind, out: *mut usize) => with(|it| write(out, it.members(set, kind).map(|it| it.len())));
    amd_comgr_action_data_get_data(set: Handle, kind: Kind, index: usize, out: *mut Handle) => with(|it| write(out, it.member(set, kind, index)));

    amd_comgr_create_action_info(out: *mut Handle) => with(|it| write(out, Ok(it.new_info())));
    amd_comgr_destroy_action_info(info: Handle) => with(|it| it.destroy_info(info));
    amd_comgr_action_info_set_isa_name(info: Handle, name: Text) => with(|it| it.info(info)?.set_isa_name(read_text(name)));
    amd_comgr_action_info_get_isa_name(info: Handle, size: *mut usize, out: Buffer) => with(|it| write_text(&it.info(info)?.isa_name, size, out));
    amd_comgr_action_info_set_language(info: Handle, language: c_int) => with(|it| it.info(info).map(|it| it.language = language));
    amd_comgr_action_info_get_language(info: Handle, out: *mut c_int) => with(|it| write(out, it.info(info).map(|it| it.language)));
    amd_comgr_action_info_set_logging(info: Handle, on: bool) => with(|it| it.info(info).map(|it| it.logging = on));
    amd_comgr_action_info_get_logging(info: Handle, out: *mut bool) => with(|it| write(out, it.info(info).map(|it| it.logging)));
    amd_comgr_action_info_set_options(info: Handle, options: Text) => with(|it| it.info(info).map(|it| it.options = Info::split(&read_text(options))));
    amd_comgr_action_info_get_options(info: Handle, size: *mut usize, out: Buffer) => with(|it| write_text(&it.info(info)?.options.join(" "), size, out));
    amd_comgr_action_info_set_option_list(info: Handle, options: *const Text, count: usize) => with(|it| read_list(options, count).and_then(|list| it.info(info).map(|it| it.options = list)));
    amd_comgr_action_info_get_option_list_count(info: Handle, out: *mut usize) => with(|it| write(out, it.info(info).map(|it| it.options.len())));
    amd_comgr_action_info_get_option_list_item(info: Handle, index: usize, size: *mut usize, out: Buffer) => with(|it| write_text(it.info(info)?.options.get(index).ok_or(INVALID_ARGUMENT)?, size, out));
    amd_comgr_action_info_set_working_directory_path(info: Handle, path: Text) => with(|it| it.info(info).map(|it| it.directory = read_text(path)));
    amd_comgr_action_info_get_working_directory_path(info: Handle, size: *mut usize, out: Buffer) => with(|it| write_text(&it.info(info)?.directory, size, out));
    // These two bear only on compiling.
    amd_comgr_action_info_set_vfs(info: Handle, on: bool) => with(|it| it.info(info).map(drop));
    amd_comgr_action_info_set_device_lib_linking(info: Handle, on: bool) => with(|it| it.info(info).map(drop));

    // Only a real comgr does the rest.
    amd_comgr_get_isa_count(out: Pointer);
    amd_comgr_get_isa_name(index: usize, out: Pointer);
    amd_comgr_get_isa_metadata(name: Text, out: Pointer);
    amd_comgr_set_data_from_file_slice(data: Handle, file: c_int, offset: u64, size: u64);
    amd_comgr_get_data_isa_name(data: Handle, size: Pointer, out: Buffer);
    amd_comgr_create_symbolizer_info(data: Handle, callback: Pointer, out: Pointer);
    amd_comgr_destroy_symbolizer_info(info: Handle);
    amd_comgr_symbolize(info: Handle, address: u64, is_code: bool, context: Pointer);
    amd_comgr_get_data_metadata(data: Handle, out: Pointer);
    amd_comgr_destroy_metadata(node: Handle);
    amd_comgr_action_info_set_bundle_entry_ids(info: Handle, ids: Pointer, count: usize);
    amd_comgr_action_info_get_bundle_entry_id_count(info: Handle, out: Pointer);
    amd_comgr_action_info_get_bundle_entry_id(info: Handle, index: usize, size: Pointer, out: Buffer);
    amd_comgr_get_metadata_kind(node: Handle, out: Pointer);
    amd_comgr_get_metadata_string(node: Handle, size: Pointer, out: Buffer);
    amd_comgr_get_metadata_map_size(node: Handle, out: Pointer);
    amd_comgr_iterate_map_metadata(node: Handle, callback: Pointer, context: Pointer);
    amd_comgr_metadata_lookup(node: Handle, key: Text, out: Pointer);
    amd_comgr_get_metadata_list_size(node: Handle, out: Pointer);
    amd_comgr_index_list_metadata(node: Handle, index: usize, out: Pointer);
    amd_comgr_iterate_symbols(data: Handle, callback: Pointer, context: Pointer);
    amd_comgr_symbol_lookup(data: Handle, name: Text, out: Pointer);
    amd_comgr_symbol_get_info(symbol: Handle, attribute: c_int, out: Pointer);
    amd_comgr_create_disassembly_info(isa_name: Text, read: Pointer, print: Pointer, annotate: Pointer, out: Pointer);
    amd_comgr_destroy_disassembly_info(info: Handle);
    amd_comgr_disassemble_instruction(info: Handle, address: u64, context: Pointer, size: Pointer);
    amd_comgr_demangle_symbol_name(name: Handle, out: Pointer);
    amd_comgr_populate_mangled_names(data: Handle, count: Pointer);
    amd_comgr_get_mangled_name(data: Handle, index: usize, size: Pointer, out: Buffer);
    amd_comgr_populate_name_expression_map(data: Handle, count: Pointer);
    amd_comgr_map_name_expression_to_symbol_name(data: Handle, size: Pointer, expression: Text, out: Buffer);
    amd_comgr_lookup_code_object(data: Handle, list: Pointer, count: usize);
    amd_comgr_map_elf_virtual_address_to_code_object_offset(data: Handle, address: u64, offset: Pointer, size: Pointer, is_empty: Pointer);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn amd_comgr_get_version(major: *mut usize, minor: *mut usize) {
    let version = real::version();
    // SAFETY: the caller gives a place for each number.
    let _ = unsafe { (write(major, Ok(version[0])), write(minor, Ok(version[1]))) };
}

#[unsafe(no_mangle)]
pub extern "C" fn amd_comgr_do_action(
    kind: c_int,
    info: Handle,
    inputs: Handle,
    results: Handle,
) -> Status {
    // A panic must not end the host program.
    let done = std::panic::catch_unwind(|| action::run(kind, info, inputs, results));
    done.map_or(ERROR, |it| it.err().unwrap_or(SUCCESS))
}

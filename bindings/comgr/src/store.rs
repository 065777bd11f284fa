//! Data, sets of data and the settings of actions, for when there is no real comgr to keep them.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};
use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};

use crate::{Buffer, ERROR, Handle, INVALID_ARGUMENT, Kind, SUCCESS, Status, Text};

const KINDS: RangeInclusive<Kind> = 0x1..=0x15;

pub type Result<T = ()> = std::result::Result<T, Status>;

pub struct Data {
    pub kind: Kind,
    pub name: String,
    pub bytes: Vec<u8>,
    /// One for each handle that was given out, and one for each set that holds it.
    references: usize,
}

#[derive(Default)]
pub struct Info {
    pub isa_name: String,
    pub language: c_int,
    pub logging: bool,
    pub options: Vec<String>,
    pub directory: String,
}

pub struct Store {
    last_handle: Handle,
    data: BTreeMap<Handle, Data>,
    sets: BTreeMap<Handle, Vec<Handle>>,
    infos: BTreeMap<Handle, Info>,
}

pub fn with(work: impl FnOnce(&mut Store) -> Result) -> Result {
    static STORE: Mutex<Store> = Mutex::new(Store {
        last_handle: 0,
        data: BTreeMap::new(),
        sets: BTreeMap::new(),
        infos: BTreeMap::new(),
    });
    work(&mut STORE.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Store {
    fn new_handle(&mut self) -> Handle {
        self.last_handle += 1;
        self.last_handle
    }

    pub fn new_data(&mut self, kind: Kind) -> Result<Handle> {
        if !KINDS.contains(&kind) {
            return Err(INVALID_ARGUMENT);
        }
        let (handle, name, bytes) = (self.new_handle(), String::new(), Vec::new());
        let data = Data {
            kind,
            name,
            bytes,
            references: 1,
        };
        self.data.insert(handle, data);
        Ok(handle)
    }

    pub fn data(&mut self, handle: Handle) -> Result<&mut Data> {
        self.data.get_mut(&handle).ok_or(INVALID_ARGUMENT)
    }

    pub fn release(&mut self, handle: Handle) -> Result {
        let data = self.data(handle)?;
        data.references -= 1;
        if data.references == 0 {
            self.data.remove(&handle);
        }
        Ok(())
    }

    pub fn new_set(&mut self) -> Handle {
        let handle = self.new_handle();
        self.sets.insert(handle, Vec::new());
        handle
    }

    pub fn destroy_set(&mut self, set: Handle) -> Result {
        let members = self.sets.remove(&set).ok_or(INVALID_ARGUMENT)?;
        members.into_iter().try_for_each(|it| self.release(it))
    }

    pub fn add(&mut self, set: Handle, handle: Handle) -> Result {
        let members = self.sets.get_mut(&set).ok_or(INVALID_ARGUMENT)?;
        // Actions tell their inputs apart by name.
        let data = self.data.get_mut(&handle).filter(|it| !it.name.is_empty());
        let data = data.ok_or(INVALID_ARGUMENT)?;
        if !members.contains(&handle) {
            members.push(handle);
            data.references += 1;
        }
        Ok(())
    }

    pub fn remove(&mut self, set: Handle, kind: Kind) -> Result {
        let removed = self.members(set, kind)?;
        (self.sets.entry(set)).and_modify(|all| all.retain(|it| !removed.contains(it)));
        removed.into_iter().try_for_each(|it| self.release(it))
    }

    pub fn members(&self, set: Handle, kind: Kind) -> Result<Vec<Handle>> {
        let members = self.sets.get(&set).filter(|_| KINDS.contains(&kind));
        let is_wanted = |handle: &Handle| self.data.get(handle).is_some_and(|it| it.kind == kind);
        let members = members.ok_or(INVALID_ARGUMENT)?.iter().copied();
        Ok(members.filter(is_wanted).collect())
    }

    /// The caller must release it.
    pub fn member(&mut self, set: Handle, kind: Kind, index: usize) -> Result<Handle> {
        let handle = self.members(set, kind)?.get(index).copied();
        let handle = handle.ok_or(INVALID_ARGUMENT)?;
        self.data(handle)?.references += 1;
        Ok(handle)
    }

    pub fn new_info(&mut self) -> Handle {
        let handle = self.new_handle();
        self.infos.insert(handle, Info::default());
        handle
    }

    pub fn info(&mut self, handle: Handle) -> Result<&mut Info> {
        self.infos.get_mut(&handle).ok_or(INVALID_ARGUMENT)
    }

    pub fn destroy_info(&mut self, handle: Handle) -> Result {
        self.infos.remove(&handle).map(drop).ok_or(INVALID_ARGUMENT)
    }
}

impl Data {
    pub unsafe fn set(&mut self, size: usize, bytes: Text) -> Result {
        if size == 0 || bytes.is_null() {
            return Err(INVALID_ARGUMENT);
        }
        // SAFETY: the caller has that many bytes there.
        self.bytes = unsafe { std::slice::from_raw_parts(bytes.cast(), size) }.to_vec();
        Ok(())
    }
}

impl Info {
    pub fn set_isa_name(&mut self, name: String) -> Result {
        let is_known = name.contains("--") && name.parse::<wavesmith::Target>().is_ok();
        if !is_known && !name.is_empty() {
            return Err(INVALID_ARGUMENT);
        }
        self.isa_name = name;
        Ok(())
    }

    pub fn split(options: &str) -> Vec<String> {
        options.split_whitespace().map(String::from).collect()
    }
}

pub fn status_name(status: Status) -> Result<Text> {
    let name = match status {
        SUCCESS => c"SUCCESS",
        ERROR => c"ERROR",
        INVALID_ARGUMENT => c"INVALID_ARGUMENT",
        3 => c"OUT_OF_RESOURCES",
        _ => return Err(INVALID_ARGUMENT),
    };
    Ok(name.as_ptr())
}

pub unsafe fn write<T>(out: *mut T, value: Result<T>) -> Result {
    // SAFETY: the caller gives null, or a place for a `T`.
    *unsafe { out.as_mut() }.ok_or(INVALID_ARGUMENT)? = value?;
    Ok(())
}

/// Without a buffer, it gives the size. With one, it copies at most `*size` bytes.
pub unsafe fn write_bytes(bytes: &[u8], size: *mut usize, out: Buffer) -> Result {
    // SAFETY: the caller gives null, or a size and a buffer of that size.
    unsafe {
        let size = size.as_mut().ok_or(INVALID_ARGUMENT)?;
        match out.is_null() {
            true => *size = bytes.len(),
            false => out.copy_from(bytes.as_ptr().cast(), bytes.len().min(*size)),
        }
    }
    Ok(())
}

pub unsafe fn write_text(text: &str, size: *mut usize, out: Buffer) -> Result {
    // SAFETY: the caller's promise is the same.
    unsafe { write_bytes(&[text.as_bytes(), b"\0"].concat(), size, out) }
}

/// Null stands for the empty string.
pub unsafe fn read_text(text: Text) -> String {
    match text.is_null() {
        true => String::new(),
        // SAFETY: the caller ends the string with a zero.
        false => unsafe { CStr::from_ptr(text) }.to_string_lossy().into(),
    }
}

pub unsafe fn read_list(texts: *const Text, count: usize) -> Result<Vec<String>> {
    if texts.is_null() && count != 0 {
        return Err(INVALID_ARGUMENT);
    }
    // SAFETY: the caller has that many strings there.
    let read = |index| unsafe { read_text(*texts.add(index)) };
    Ok((0..count).map(read).collect())
}

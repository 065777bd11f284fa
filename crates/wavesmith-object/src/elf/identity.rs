//! How the ELF header names a target, an ABI and a code object version.

use wavesmith_isa::{Processor, Setting, Target, TargetError};
use wavesmith_text::name;

use crate::{Error, Object, OsAbi};

const OS_ABIS: [(OsAbi, u8); 4] = [
    (OsAbi::None, 0),
    (OsAbi::Hsa, 64),
    (OsAbi::Pal, 65),
    (OsAbi::Mesa3d, 66),
];

/// From code object v4 on, xnack and sramecc are two bits each, with these meanings.
const SETTINGS: [Setting; 4] = [
    Setting::Unsupported,
    Setting::Any,
    Setting::Off,
    Setting::On,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Identity {
    pub os_abi: u8,
    pub abi_version: u8,
    pub flags: u32,
}

impl Identity {
    pub fn of(object: &Object) -> Identity {
        let hsa = object.abi == OsAbi::Hsa;
        let settings = [object.target.xnack(), object.target.sramecc()];
        let options = if object.has_target_id() {
            let bits = |setting| SETTINGS.iter().position(|&known| known == setting);
            let [xnack, sramecc] = settings.map(|setting| bits(setting).unwrap_or(0) as u32);
            xnack | sramecc << 2
        } else {
            let [xnack, sramecc] =
                settings.map(|setting| matches!(setting, Setting::Any | Setting::On));
            u32::from(xnack) | u32::from(sramecc) << 1
        };
        let generic = if hsa && object.version >= 6 {
            object.generic_version
        } else {
            0
        };
        let known = OS_ABIS.iter().find(|(abi, _)| *abi == object.abi);
        Identity {
            os_abi: known.map_or(0, |&(_, number)| number),
            abi_version: if hsa {
                object.version.saturating_sub(2)
            } else {
                0
            },
            flags: u32::from(object.target.processor().machine)
                | options << 8
                | u32::from(generic) << 24,
        }
    }

    /// An empty object with this identity.
    pub fn object<'a>(self) -> Result<Object<'a>, Error> {
        let unknown = |what: String| {
            Error::new(
                name::UNSUPPORTED_FILE,
                format!("the ELF header at offset 0x0 names {what}, which Wavesmith does not know"),
            )
        };
        let known = OS_ABIS.iter().find(|(_, number)| *number == self.os_abi);
        let &(abi, _) = known.ok_or_else(|| unknown(format!("OS ABI {}", self.os_abi)))?;
        let version = u32::from(self.abi_version) + 2;
        if abi == OsAbi::Hsa && version > 6 {
            return Err(unknown(format!("code object version {version}")));
        }
        let [machine, options, _, generic_version] = self.flags.to_le_bytes();
        if Processor::is_gfx13(machine) {
            let message = TargetError::Gfx13.to_string();
            return Err(Error::new(name::UNSUPPORTED_FILE, message));
        }
        let processor = Processor::with_machine(machine)
            .ok_or_else(|| unknown(format!("GPU number {machine:#04x}")))?;
        let mut object = Object::new(Target::new(processor), abi, version as u8);
        object.generic_version = generic_version;
        for (position, name) in ["xnack", "sramecc"].into_iter().enumerate() {
            let setting = match options >> position & 1 {
                _ if object.has_target_id() => SETTINGS[usize::from(options >> (2 * position) & 3)],
                0 => Setting::Off,
                _ if abi == OsAbi::Hsa => Setting::On,
                _ => Setting::Any,
            };
            if (name, setting) == ("xnack", Setting::Unsupported) {
                object.target.fix_xnack();
            }
            if matches!(setting, Setting::On | Setting::Off) {
                // An option that the processor lacks means nothing, and old tools set such bits.
                object.target.set_option(name, setting == Setting::On).ok();
            }
        }
        Ok(object)
    }
}

impl Object<'_> {
    /// Whether the header can say that the code runs with xnack or sramecc either way.
    pub(crate) fn has_target_id(&self) -> bool {
        self.abi == OsAbi::Hsa && self.version >= 4
    }
}

//! From the values of an `.amdhsa_kernel` block to its bytes.

use wavesmith_isa::{Features, Target};
use wavesmith_text::{Fault, Severity, Span, name};

use super::fields::PROPERTIES;
use super::{Descriptor, FIELDS, Field, Role, SIZE};
use crate::resources::{extra_sgprs, uses_xnack};

/// One line of a block.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// An index into [`FIELDS`].
    pub field: usize,
    pub value: i64,
    pub span: Span,
    /// The value comes from symbols defined further down. LLVM never checks such a value, so a
    /// fault in it is a trap.
    pub late: bool,
}

impl Entry {
    pub fn new(field: usize, value: i64, span: Span) -> Entry {
        Entry {
            field,
            value,
            span,
            late: false,
        }
    }

    fn field(&self) -> &'static Field {
        &FIELDS[self.field]
    }

    #[cold]
    fn fault(&self, name: &'static str, unchecked: bool, complaint: &str) -> Fault {
        let severity = if self.late || unchecked {
            Severity::Trap
        } else {
            Severity::Error
        };
        let message = format!(
            "`.amdhsa_{}` is {}, but {complaint}",
            self.field().name,
            self.value
        );
        Fault::new(severity, name, self.span, message)
    }

    #[cold]
    fn out_of_range(&self, max: u64) -> Fault {
        let unchecked = match self.field().role {
            Role::Barriers => (0..1 << 18).contains(&self.value),
            Role::UserSgprs => self.value >= 0 && u64::from(self.value as u32) <= max,
            _ => false,
        };
        self.fault(
            name::OUT_OF_RANGE,
            unchecked,
            &format!("must be from 0 to {max}"),
        )
    }

    #[cold]
    fn conflict(&self, other: &Entry, complaint: &str) -> Fault {
        let label = format!("`.amdhsa_{}` is {}", other.field().name, other.value);
        self.fault(name::DESCRIPTOR_CONFLICT, other.late, complaint)
            .with_label(other.span, label)
    }
}

/// The lines of a block, in source order.
#[derive(Clone, Debug)]
pub struct Settings {
    target: Target,
    version: u8,
    entries: Vec<Entry>,
}

impl Settings {
    pub fn new(target: Target, version: u8) -> Settings {
        let entries = Vec::with_capacity(FIELDS.len());
        Settings {
            target,
            version,
            entries,
        }
    }

    /// Adds a line, unless its value is wrong whatever the other lines say. Each field may come
    /// once. The value of a late entry is given by [`Settings::resolve`].
    pub fn add(&mut self, entry: Entry) -> Result<(), Fault> {
        // LLVM takes a late xnack mask for 0, and checks that.
        if !entry.late || entry.field().role == Role::XnackMask {
            match self.check(&Entry {
                late: false,
                ..entry
            }) {
                Err(fault) if fault.severity == Severity::Error => return Err(fault),
                _ => {}
            }
        }
        self.entries.push(entry);
        Ok(())
    }

    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.entries.iter().map(|entry| entry.span)
    }

    pub fn resolve(&mut self, field: usize, value: i64) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.field == field) {
            entry.value = value;
        }
    }

    fn check(&self, entry: &Entry) -> Result<(), Fault> {
        let field = entry.field();
        let max = match field.role {
            Role::Vgprs | Role::Sgprs if entry.value < 0 => {
                return Err(entry.fault(name::OUT_OF_RANGE, false, "cannot be negative"));
            }
            Role::Vgprs | Role::Sgprs => return Ok(()),
            Role::AccumOffset if entry.value % 4 != 0 || !(4..=256).contains(&entry.value) => {
                let complaint = "must be a multiple of 4 from 4 to 256";
                return Err(entry.fault(name::OUT_OF_RANGE, false, complaint));
            }
            Role::AccumOffset => return Ok(()),
            Role::XnackMask => return self.check_xnack(entry),
            Role::Vcc | Role::FlatScratch => 1,
            Role::PreloadLength => self.target.hardware().user_sgprs.into(),
            _ => field.bits.max(),
        };
        if entry.value as u64 > max {
            return Err(entry.out_of_range(max));
        }
        Ok(())
    }

    fn check_xnack(&self, entry: &Entry) -> Result<(), Fault> {
        let wanted = entry.field().default_for(&self.target, self.version);
        if entry.value == wanted {
            return Ok(());
        }
        let complaint = format!("must be {wanted} for target {}", self.target);
        let fault = entry.fault(name::DESCRIPTOR_CONFLICT, false, &complaint);
        Err(fault.with_help("the target's xnack setting decides this; the line can be left out"))
    }

    fn field(&self, role: Role) -> Option<&'static Field> {
        FIELDS
            .iter()
            .find(|field| field.role == role && field.gpus.include(&self.target))
    }

    fn entry(&self, role: Role) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.field().role == role)
    }

    fn value(&self, role: Role) -> Option<i64> {
        self.entry(role).map(|entry| entry.value)
    }

    /// The bytes, with zeros for the entry offset. `block` takes faults that no one line causes.
    pub fn encode(&self, block: Span, faults: &mut Vec<Fault>) -> Descriptor {
        let mut bytes = Descriptor([0; SIZE]);
        for field in &FIELDS {
            match field.default_for(&self.target, self.version) {
                0 => {}
                value => field.bits.set(&mut bytes.0, value as u64),
            }
        }
        let mut loaded = 0;
        for entry in &self.entries {
            let field = entry.field();
            if entry.late || matches!(field.role, Role::Barriers | Role::UserSgprs) {
                faults.extend(self.check(entry).err());
            }
            match field.role {
                Role::Vgprs | Role::Sgprs | Role::AccumOffset | Role::UserSgprs => continue,
                Role::Vcc | Role::FlatScratch | Role::XnackMask | Role::Barriers => continue,
                Role::Loads(count) => loaded += entry.value * i64::from(count),
                Role::PreloadLength => loaded += entry.value,
                _ => {}
            }
            store(&mut bytes, field, entry.value as u64);
        }
        // An unchecked value may overflow into the next field, which is therefore stored later.
        self.encode_vgprs(&mut bytes, faults);
        let user_sgprs = self.value(Role::UserSgprs).unwrap_or(loaded) & 0xffff_ffff;
        self.encode_sgprs(&mut bytes, user_sgprs, faults);
        faults.extend(
            self.encode_user_sgprs(&mut bytes, user_sgprs, loaded, block)
                .err(),
        );
        if let Some(field) = self.field(Role::Barriers) {
            store(
                &mut bytes,
                field,
                self.value(Role::Barriers).unwrap_or(0) as u64,
            );
        }
        faults.extend(self.check_preload().err());
        bytes
    }

    fn encode_vgprs(&self, bytes: &mut Descriptor, faults: &mut Vec<Fault>) {
        let Some(vgprs) = self.entry(Role::Vgprs) else {
            return;
        };
        let wave32 = bytes.is_wave32(&self.target);
        let block = u64::from(self.target.hardware().vgpr_block << u8::from(wave32));
        let count = vgprs.value.max(1) as u64;
        let blocks = count.div_ceil(block) - 1;
        let most_blocks = vgprs.field().bits.max();
        store(bytes, vgprs.field(), blocks);
        if blocks > most_blocks {
            faults.push(vgprs.out_of_range((most_blocks + 1) * block));
        }
        if let Some(offset) = self.entry(Role::AccumOffset) {
            store(bytes, offset.field(), (offset.value / 4 - 1) as u64);
            if offset.value > 0 && offset.value as u64 > count.next_multiple_of(4) {
                let fault = offset.conflict(vgprs, "that is past the kernel's last VGPR");
                faults.push(
                    fault.with_help("`.amdhsa_next_free_vgpr` counts VGPRs and AGPRs together"),
                );
            }
        }
        let Some(shared) = self
            .entry(Role::SharedVgprs)
            .filter(|entry| entry.value != 0)
        else {
            return;
        };
        if let Some(wave32) = self.entry(Role::Wave32).filter(|entry| entry.value != 0) {
            faults.push(shared.conflict(wave32, "only waves of 64 lanes can share VGPRs"));
        } else if blocks <= most_blocks && shared.value as u64 * 2 + blocks > most_blocks {
            let most = (most_blocks - blocks) / 2;
            faults.push(shared.conflict(
                vgprs,
                &format!("the kernel's own VGPRs leave room for {most}"),
            ));
        }
    }

    fn encode_sgprs(&self, bytes: &mut Descriptor, user_sgprs: i64, faults: &mut Vec<Fault>) {
        let Some(sgprs) = self.entry(Role::Sgprs) else {
            return;
        };
        let target = &self.target;
        if !target.hardware().has_counted_sgprs {
            return store(bytes, sgprs.field(), 0);
        }
        let limits = target.hardware();
        let reserves = [Role::Vcc, Role::FlatScratch].map(|role| self.entry(role));
        let [vcc, flat_scratch] = reserves.map(|entry| entry.is_none_or(|entry| entry.value != 0));
        let extra = extra_sgprs(target, vcc, flat_scratch, uses_xnack(target));
        // From gfx8 on, the special registers lie beyond the addressable ones.
        let inside = limits.has_sgpr_init_fault || !target.has(Features::GFX8);
        let most = limits.addressable_sgprs - if inside { extra } else { 0 };
        let mut count = sgprs.value;
        // LLVM 19, the last to know gfx940 and gfx941, makes no room for preloaded arguments.
        let makes_room = !matches!(target.processor().name, "gfx940" | "gfx941");
        if self
            .value(Role::PreloadLength)
            .is_some_and(|length| length != 0 && makes_room)
        {
            count = count.max(user_sgprs);
        }
        if sgprs.value > most.into() {
            let unchecked = inside && reserves.iter().flatten().any(|entry| entry.late);
            let fault = sgprs.fault(
                name::OUT_OF_RANGE,
                unchecked,
                &format!("must be from 0 to {most}"),
            );
            faults.push(if inside && extra != 0 {
                fault.with_help(format!(
                    "the `.amdhsa_reserve_` fields take {extra} more SGPRs"
                ))
            } else {
                fault
            });
        }
        let total = match limits.has_sgpr_init_fault {
            true => limits.addressable_sgprs.into(),
            false => count.wrapping_add(extra.into()).max(1) as u64,
        };
        store(bytes, sgprs.field(), total.div_ceil(8) - 1);
    }

    fn encode_user_sgprs(
        &self,
        bytes: &mut Descriptor,
        count: i64,
        loaded: i64,
        block: Span,
    ) -> Result<(), Fault> {
        let field = self
            .field(Role::UserSgprs)
            .expect("every GPU has a user SGPR count");
        let given = self.entry(Role::UserSgprs);
        if let Some(given) = given.filter(|_| count < loaded) {
            let complaint = format!("the `.amdhsa_user_sgpr_` fields that are on take {loaded}");
            return Err(given.fault(name::DESCRIPTOR_CONFLICT, false, &complaint));
        }
        let most = field.bits.max() as i64;
        if count > most {
            return Err(Fault::out_of_range(
                block,
                "the number of user SGPRs",
                count,
                0,
                most,
            ));
        }
        store(bytes, field, count as u64);
        Ok(())
    }

    fn check_preload(&self) -> Result<(), Fault> {
        let (Some(length), Some(size)) = (
            self.entry(Role::PreloadLength),
            self.entry(Role::KernargSize),
        ) else {
            return Ok(());
        };
        let end = (length.value + self.value(Role::PreloadOffset).unwrap_or(0)) * 4;
        if length.value == 0 || size.value == 0 || end <= size.value {
            return Ok(());
        }
        Err(length.conflict(
            size,
            &format!("the preload then ends at byte {end}, past the arguments"),
        ))
    }
}

fn store(bytes: &mut Descriptor, field: &Field, value: u64) {
    let is_half_word = field.bits.byte == PROPERTIES && field.bits.shift < 16;
    let word_mask = if is_half_word { 0xffff } else { 0xffff_ffff };
    field.bits.spill(&mut bytes.0, value, word_mask);
}

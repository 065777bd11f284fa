//! A processor, and the options that change what code for it means.

use std::fmt;

/// A set of the features and families of `tables/targets.txt`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(pub(crate) u64);

/// Features that a target must have, and ones that it must lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub need: Features,
    pub refuse: Features,
}

impl Condition {
    pub(crate) const fn new(need: u64, refuse: u64) -> Condition {
        Condition {
            need: Features(need),
            refuse: Features(refuse),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Processor {
    pub name: &'static str,
    /// Marketing names.
    pub aliases: &'static [&'static str],
    pub family: Family,
    /// Major, minor and stepping.
    pub version: [u8; 3],
    /// The low byte of ELF `e_flags`.
    pub machine: u8,
    features: Features,
    /// Its place among all of them.
    pub(crate) index: u8,
}

include!(concat!(env!("OUT_DIR"), "/targets.rs"));

impl Processor {
    pub fn all() -> &'static [Processor] {
        &PROCESSORS
    }

    pub fn named(name: &str) -> Option<&'static Processor> {
        PROCESSORS
            .iter()
            .find(|gpu| gpu.name == name || gpu.aliases.contains(&name))
    }

    pub fn with_machine(machine: u8) -> Option<&'static Processor> {
        PROCESSORS.iter().find(|gpu| gpu.machine == machine)
    }

    /// What follows `amdgpu` in a triple of LLVM after 22, as in `12.01`.
    pub fn architecture(&self) -> String {
        let [major, minor, stepping] = self.version;
        let strict = if self.name.ends_with("-strict") {
            "s"
        } else {
            ""
        };
        format!("{major}.{minor}{stepping:x}{strict}")
    }

    /// Whether this is the number of a gfx13 processor in an ELF header.
    pub fn is_gfx13(machine: u8) -> bool {
        matches!(machine, 0x50 | 0x63)
    }

    /// Whether the two take the same statements.
    pub(crate) fn is_like(&self, other: &Processor) -> bool {
        self.features == other.features
    }

    /// Whether code for this runs on a range of processors, as for `gfx11-generic`.
    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    /// Whether this is a generic target whose code runs on `other`.
    pub fn covers(&self, other: &Processor) -> bool {
        COVERED.contains(&(self.machine, other.machine))
    }
}

/// What a code object asks of xnack or sramecc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Unsupported,
    Any,
    Off,
    On,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    processor: &'static Processor,
    features: Features,
    xnack: Setting,
    sramecc: Setting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TargetError {
    UnknownProcessor(String),
    /// A processor whose instructions LLVM is still changing.
    Gfx13,
    UnknownOption(String),
    Unsupported {
        processor: &'static str,
        option: String,
    },
}

impl TargetOption {
    pub fn named(name: &str) -> Option<TargetOption> {
        TargetOption::ALL.into_iter().find(|it| it.name() == name)
    }

    /// As in LLVM's `-mattr`.
    pub const fn name(self) -> &'static str {
        OPTIONS[self as usize].0
    }

    /// The feature that it turns on.
    pub const fn feature(self) -> Features {
        OPTIONS[self as usize].1
    }

    /// Whether it is a [`Setting`], which a target ID such as `gfx90a:xnack-` spells out.
    pub const fn is_in_target_id(self) -> bool {
        OPTIONS[self as usize].2
    }
}

/// A change of one option, under which a statement that fails may assemble.
#[derive(Clone, Copy, Debug)]
pub struct Alternative {
    pub option: TargetOption,
    pub is_on: bool,
    /// What it gives, as in "register halves".
    pub effect: &'static str,
}

/// As a target's name spells it, as in `real-true16+`.
impl fmt::Display for Alternative {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.is_on { '+' } else { '-' };
        write!(f, "{}{sign}", self.option.name())
    }
}

impl Target {
    pub fn new(processor: &'static Processor) -> Target {
        let setting = |feature: Features| match processor.features.0 & feature.0 {
            0 => Setting::Unsupported,
            _ => Setting::Any,
        };
        let (xnack, sramecc) = (setting(Features::XNACK), setting(Features::SRAMECC));
        let mut target = Target {
            processor,
            features: processor.features,
            xnack,
            sramecc,
        };
        if target.has(Features::LLVM24) {
            target.fix_xnack();
        }
        target
    }

    /// Reads a processor and its options, as in `gfx90a:sramecc+:xnack-`.
    pub fn parse(id: &str) -> Result<Target, TargetError> {
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        let processor = Processor::named(name).ok_or_else(|| match name.starts_with("gfx13") {
            true => TargetError::Gfx13,
            false => TargetError::UnknownProcessor(name.into()),
        })?;
        let mut target = Target::new(processor);
        for part in parts {
            match (part.strip_suffix('+'), part.strip_suffix('-')) {
                (Some(option), _) => target.set_option(option, true)?,
                (_, Some(option)) => target.set_option(option, false)?,
                _ => return Err(TargetError::UnknownOption(part.into())),
            }
        }
        Ok(target)
    }

    /// Turns an option on or off by its name in LLVM's `-mattr`.
    pub fn set_option(&mut self, name: &str, on: bool) -> Result<(), TargetError> {
        let option = TargetOption::named(name);
        self.set(
            option.ok_or_else(|| TargetError::UnknownOption(name.into()))?,
            on,
        )
    }

    /// Turns an option on or off.
    pub fn set(&mut self, option: TargetOption, on: bool) -> Result<(), TargetError> {
        let feature = option.feature();
        let processor = self.processor.name;
        let unsupported = || TargetError::Unsupported {
            processor,
            option: option.name().into(),
        };
        match feature {
            Features::XNACK | Features::SRAMECC => {
                let setting = if feature == Features::XNACK {
                    &mut self.xnack
                } else {
                    &mut self.sramecc
                };
                if *setting == Setting::Unsupported {
                    return Err(unsupported());
                }
                *setting = if on { Setting::On } else { Setting::Off };
            }
            Features::WAVE32 | Features::WAVE64 => {
                let wave32 = on == (feature == Features::WAVE32);
                if wave32 && !self.has(Features::GFX10) {
                    return if on { Err(unsupported()) } else { Ok(()) };
                }
                // Turning wave32 off alone leaves the default, as in LLVM.
                if on || wave32 {
                    self.set_feature(Features::WAVE32, wave32);
                    self.set_feature(Features::WAVE64, !wave32);
                }
            }
            Features::TRUE16 => self.set_true16(on),
            _ => self.set_feature(feature, on),
        }
        Ok(())
    }

    /// With waves of 32 lanes, if the GPU has them, or else of 64.
    pub fn with_wave32(mut self, is_wave32: bool) -> Target {
        let is_wave32 = is_wave32 && self.has(Features::GFX10);
        self.set_feature(Features::WAVE32, is_wave32);
        self.set_feature(Features::WAVE64, !is_wave32);
        self
    }

    /// With operands that name register halves, if the GPU has them.
    pub fn with_true16(mut self) -> Target {
        self.set_true16(true);
        self
    }

    /// Each alternative that changes this target, with the target that it gives.
    pub fn alternatives(self) -> impl Iterator<Item = (Alternative, Target)> {
        ALTERNATIVES.iter().filter_map(move |&alternative| {
            let mut other = self;
            other.set(alternative.option, alternative.is_on).ok()?;
            (other != self).then_some((alternative, other))
        })
    }

    /// LLVM takes waves of 64 lanes for gfx1250, although the hardware has none.
    pub fn has_real_wave_size(&self) -> bool {
        self.has(Features::WAVE32) || !self.has(Features::GFX1250)
    }

    /// Takes the defaults of LLVM after 22: true16 on gfx12, no choice of xnack on gfx1250, and a
    /// constant in the source fields that VOP3 does not use.
    pub fn use_newer_defaults(&mut self) {
        self.set_true16(true);
        self.set_feature(Features::NEWER, true);
        self.fix_xnack();
    }

    /// Takes away the choice of xnack where LLVM after 22 offers none.
    pub fn fix_xnack(&mut self) {
        if self.has(Features::GFX1250) && self.xnack == Setting::Any {
            self.xnack = Setting::Unsupported;
        }
    }

    /// Accepts, or stops accepting, the spellings that LLVM has dropped.
    pub fn set_legacy(&mut self, on: bool) {
        self.set_feature(Features::LEGACY, on);
    }

    /// Older GPUs keep taking whole registers too, as with LLVM 22.
    fn set_true16(&mut self, on: bool) {
        self.set_feature(Features::TRUE16, on && self.has(Features::GFX11));
        self.set_feature(Features::ONLY_HALVES, on && self.has(Features::LLVM24));
    }

    fn set_feature(&mut self, feature: Features, on: bool) {
        self.features.0 = self.features.0 & !feature.0 | if on { feature.0 } else { 0 };
    }

    pub fn processor(&self) -> &'static Processor {
        self.processor
    }

    #[inline]
    pub fn family(&self) -> Family {
        self.processor.family
    }

    /// A family's feature holds for its descendants too: gfx11 has `GFX10`, but not `GFX90A`.
    #[inline]
    pub fn has(&self, feature: Features) -> bool {
        self.features.0 & feature.0 != 0
    }

    #[inline]
    pub fn meets(&self, condition: Condition) -> bool {
        self.features.0 & (condition.need.0 | condition.refuse.0) == condition.need.0
    }

    pub fn xnack(&self) -> Setting {
        self.xnack
    }

    pub fn sramecc(&self) -> Setting {
        self.sramecc
    }
}

/// The target ID, as in `gfx90a:sramecc+:xnack-`.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.processor.name)?;
        for (option, setting) in [
            (TargetOption::Sramecc, self.sramecc),
            (TargetOption::Xnack, self.xnack),
        ] {
            let name = option.name();
            match setting {
                Setting::On => write!(f, ":{name}+")?,
                Setting::Off => write!(f, ":{name}-")?,
                Setting::Any | Setting::Unsupported => {}
            }
        }
        Ok(())
    }
}

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            TargetError::UnknownProcessor(name) => {
                write!(f, "unknown GPU `{name}`")?;
                let names = PROCESSORS
                    .iter()
                    .flat_map(|gpu| gpu.aliases.iter().chain([&gpu.name]));
                match wavesmith_text::nearest(name.as_bytes(), names.copied()) {
                    Some(nearest) => write!(f, "; did you mean `{nearest}`?"),
                    None => Ok(()),
                }
            }
            TargetError::Gfx13 => f.write_str(
                "gfx13 is not supported yet, because its instructions are still changing",
            ),
            TargetError::UnknownOption(name) => {
                let options = TargetOption::ALL.map(TargetOption::name).join(", ");
                write!(
                    f,
                    "unknown target option `{name}`; the options, each with + or -, are {options}"
                )
            }
            TargetError::Unsupported { processor, option } => {
                write!(f, "{processor} has no `{option}` option")
            }
        }
    }
}

impl std::error::Error for TargetError {}

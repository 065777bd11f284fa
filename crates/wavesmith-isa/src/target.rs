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

    /// Whether the two take the same statements.
    pub(crate) fn is_like(&self, other: &Processor) -> bool {
        self.features == other.features
    }

    /// Whether code for this runs on a range of processors, as for `gfx11-generic`.
    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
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
    UnknownOption(String),
    Unsupported {
        processor: &'static str,
        option: String,
    },
}

/// The options by their names in LLVM's `-mattr`. The last is our own.
const OPTIONS: [(&str, Features); 8] = [
    ("xnack", Features::XNACK),
    ("sramecc", Features::SRAMECC),
    ("wavefrontsize32", Features::WAVE32),
    ("wavefrontsize64", Features::WAVE64),
    ("real-true16", Features::TRUE16),
    ("cumode", Features::CUMODE),
    ("tgsplit", Features::TGSPLIT),
    ("newer-encodings", Features::NEWER),
];

impl Target {
    pub fn new(processor: &'static Processor) -> Target {
        let setting = |feature: Features| match processor.features.0 & feature.0 {
            0 => Setting::Unsupported,
            _ => Setting::Any,
        };
        let (xnack, sramecc) = (setting(Features::XNACK), setting(Features::SRAMECC));
        Target {
            processor,
            features: processor.features,
            xnack,
            sramecc,
        }
    }

    /// Reads a processor and its options, as in `gfx90a:sramecc+:xnack-`.
    pub fn parse(id: &str) -> Result<Target, TargetError> {
        let mut parts = id.split(':');
        let name = parts.next().unwrap_or_default();
        let processor =
            Processor::named(name).ok_or_else(|| TargetError::UnknownProcessor(name.into()))?;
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
        let known = OPTIONS.iter().find(|(known, _)| *known == name);
        let &(_, feature) = known.ok_or_else(|| TargetError::UnknownOption(name.into()))?;
        let processor = self.processor.name;
        let unsupported = || TargetError::Unsupported {
            processor,
            option: name.into(),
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
                    self.set(Features::WAVE32, wave32);
                    self.set(Features::WAVE64, !wave32);
                }
            }
            Features::TRUE16 => self.set(feature, on && self.has(Features::GFX11)),
            _ => self.set(feature, on),
        }
        Ok(())
    }

    /// Takes the defaults of LLVM after 22: true16 on gfx12, no choice of xnack on gfx1250, and a
    /// constant in the source fields that VOP3 does not use.
    pub fn use_newer_defaults(&mut self) {
        self.set(Features::TRUE16, self.has(Features::GFX11));
        self.set(Features::NEWER, true);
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
        self.set(Features::LEGACY, on);
    }

    fn set(&mut self, feature: Features, on: bool) {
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
        for (name, setting) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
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
            TargetError::UnknownOption(name) => {
                let options = OPTIONS.map(|(name, _)| name).join(", ");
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

//! What a link can be asked for.

/// The default is what `ld.lld -shared` does.
#[derive(Clone, Debug)]
pub struct Options {
    pub build_id: BuildId,
    /// Refuses a reference to a symbol that no input defines, instead of leaving it to the loader.
    pub no_undefined: bool,
    /// Drops the sections that no exported symbol reaches.
    pub gc_sections: bool,
    pub strip: Strip,
    pub soname: Option<String>,
    pub symbolic: Symbolic,
    pub hash_style: HashStyle,
    /// The largest output, in bytes.
    pub max_size: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            build_id: BuildId::None,
            no_undefined: false,
            gc_sections: false,
            strip: Strip::None,
            soname: None,
            symbolic: Symbolic::None,
            hash_style: HashStyle::Both,
            max_size: 16 << 30,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum BuildId {
    #[default]
    None,
    Fast,
    Md5,
    Sha1,
    Uuid,
    Bytes(Vec<u8>),
}

impl BuildId {
    /// Reads the value of `--build-id=`. The flag alone means `sha1`.
    pub fn parse(kind: &str) -> Option<BuildId> {
        Some(match kind {
            "none" => BuildId::None,
            "fast" => BuildId::Fast,
            "md5" => BuildId::Md5,
            "sha1" | "tree" => BuildId::Sha1,
            "uuid" => BuildId::Uuid,
            _ => {
                let digits = kind
                    .strip_prefix("0x")?
                    .chars()
                    .map(|digit| digit.to_digit(16));
                let digits: Vec<u32> = digits.collect::<Option<_>>()?;
                let bytes = digits
                    .chunks(2)
                    .map(|pair| pair.iter().fold(0, |byte, &digit| byte << 4 | digit as u8));
                BuildId::Bytes(bytes.collect())
            }
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strip {
    #[default]
    None,
    Debug,
    /// Debug sections and `.symtab`.
    All,
}

/// Which exported symbols are bound in the link, so that a loader cannot replace them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Symbolic {
    #[default]
    None,
    /// `-Bsymbolic-functions`
    Functions,
    /// `-Bsymbolic`
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HashStyle {
    #[default]
    Both,
    Gnu,
    Sysv,
}

//! The `R_AMDGPU_*` relocation kinds.

macro_rules! kinds {
    ($($variant:ident = $number:literal, $name:literal, $width:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum RelocationKind {
            $($variant = $number,)*
        }

        impl RelocationKind {
            pub const ALL: &[RelocationKind] = &[$(Self::$variant,)*];

            pub fn with_number(number: u32) -> Option<Self> {
                match number {
                    $($number => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// As in `R_AMDGPU_ABS64`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => concat!("R_AMDGPU_", $name),)*
                }
            }

            /// How many bytes it fills in.
            pub fn width(self) -> usize {
                match self {
                    $(Self::$variant => $width,)*
                }
            }
        }
    };
}

kinds! {
    None = 0, "NONE", 0;
    Abs32Lo = 1, "ABS32_LO", 4;
    Abs32Hi = 2, "ABS32_HI", 4;
    Abs64 = 3, "ABS64", 8;
    Rel32 = 4, "REL32", 4;
    Rel64 = 5, "REL64", 8;
    Abs32 = 6, "ABS32", 4;
    GotPcRel = 7, "GOTPCREL", 4;
    GotPcRel32Lo = 8, "GOTPCREL32_LO", 4;
    GotPcRel32Hi = 9, "GOTPCREL32_HI", 4;
    Rel32Lo = 10, "REL32_LO", 4;
    Rel32Hi = 11, "REL32_HI", 4;
    Relative64 = 13, "RELATIVE64", 8;
    Rel16 = 14, "REL16", 2;
}

impl RelocationKind {
    /// Whether it leads to the symbol's slot in `.got`.
    pub fn uses_got(self) -> bool {
        matches!(
            self,
            Self::GotPcRel | Self::GotPcRel32Lo | Self::GotPcRel32Hi
        )
    }

    /// The addend that an `SHT_REL` relocation keeps in `place`, which is `width` bytes long.
    pub(crate) fn load_addend(self, place: &[u8]) -> i64 {
        match *place {
            [a, b] => i64::from(i16::from_le_bytes([a, b])) * 4 + 4,
            [a, b, c, d] => i32::from_le_bytes([a, b, c, d]).into(),
            _ => place.try_into().map_or(0, i64::from_le_bytes),
        }
    }

    /// The inverse of `load_addend`.
    pub(crate) fn store_addend(self, place: &mut [u8], addend: i64) {
        // A branch counts words from the instruction after it.
        let stored = match self {
            Self::Rel16 => addend.wrapping_sub(4) / 4,
            _ => addend,
        };
        place.copy_from_slice(&stored.to_le_bytes()[..self.width()]);
    }
}

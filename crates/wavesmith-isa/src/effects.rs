//! What kind of instruction each opcode is. `tables/effects.txt` has the facts.

use crate::Opcode;

include!(concat!(env!("OUT_DIR"), "/effects.rs"));

macro_rules! flags {
    ($(#[$doc:meta] $name:ident($bits:ty);)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) $bits);

        impl $name {
            pub const NONE: $name = $name(0);

            /// Whether any of `other` is in the set.
            #[inline(always)]
            pub fn has(self, other: $name) -> bool {
                self.0 & other.0 != 0
            }

            /// Puts `other` in the set, or takes it out.
            #[inline(always)]
            pub fn set(&mut self, other: $name, is_on: bool) {
                self.0 = self.0 & !other.0 | if is_on { other.0 } else { 0 };
            }
        }

        impl std::ops::BitOr for $name {
            type Output = $name;

            #[inline(always)]
            fn bitor(self, other: $name) -> $name {
                $name(self.0 | other.0)
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = $name;

            #[inline(always)]
            fn bitand(self, other: $name) -> $name {
                $name(self.0 & other.0)
            }
        }
    )*};
}

flags! {
    /// A set of the traits that an instruction can have.
    Traits(u128);
    /// A set of the ways in which an instruction can use a register.
    Tags(u32);
}

impl Traits {
    /// What kind of instruction has these, in words.
    pub fn descriptions(self) -> impl Iterator<Item = &'static str> {
        let own = DESCRIPTIONS
            .iter()
            .filter(move |it| self.0 >> it.0 & 1 != 0);
        own.map(|it| it.1)
    }
}

impl Tags {
    /// Those of the hardware register with this number.
    pub(crate) fn of_hwreg(number: u16) -> Tags {
        let own = HWREG_TAGS.iter().filter(|it| it.0 == number);
        own.fold(Tags::HWREG, |all, it| all | Tags(it.1))
    }
}

impl Opcode {
    #[inline]
    fn effect(self) -> &'static Effect {
        &EFFECTS[usize::from(EFFECT_OF[self as usize])]
    }

    /// An [`Instruction`](crate::Instruction) has these, and others that depend on its operands.
    #[inline]
    pub fn traits(self) -> Traits {
        self.effect().traits
    }

    /// How long a matrix instruction runs on its widest format; 0 for any other.
    pub(crate) fn passes(self) -> u8 {
        self.effect().passes
    }
}

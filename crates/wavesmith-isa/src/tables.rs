//! The compiled tables, and the shapes of their rows.

use crate::constant::Element;
use crate::field::{Field, NO_BIT};
use crate::operand::kind::{self, *};

use crate::{Condition, Opcode, Target};
use wavesmith_text::hash::{bucket, hash_name, place, same_name};

include!(concat!(env!("OUT_DIR"), "/instructions.rs"));

/// A perfect hash of sorted names.
pub(crate) struct NameIndex {
    text: &'static str,
    starts: &'static [u32],
    seeds: &'static [u16],
    places: &'static [u16],
}

impl NameIndex {
    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<usize> {
        let hash = hash_name(name);
        let seed = self.seeds[bucket(hash, self.seeds.len())];
        let index = usize::from(self.places[place(hash, seed, self.places.len())]);
        same_name(&self.text.as_bytes()[self.range(index)], name).then_some(index)
    }

    #[inline(always)]
    fn range(&self, index: usize) -> std::ops::Range<usize> {
        self.starts[index] as usize..self.starts[index + 1] as usize
    }

    /// Appends a name. Copying a block of fixed size and cutting it saves a call of `memcpy`.
    #[inline(always)]
    pub fn append(&self, index: usize, out: &mut Vec<u8>) {
        let (range, text) = (self.range(index), self.text.as_bytes());
        let end = out.len() + range.len();
        match text[range.start..].first_chunk::<32>() {
            Some(block) if range.len() <= block.len() => out.extend_from_slice(block),
            _ => out.extend_from_slice(&text[range]),
        }
        out.truncate(end);
    }

    #[inline]
    pub fn name(&self, index: usize) -> &'static str {
        &self.text[self.range(index)]
    }

    pub const fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        (0..self.len()).map(|index| self.name(index))
    }
}

/// A word that an operand can start with.
#[derive(Clone, Copy)]
pub(crate) enum Keyword {
    /// The first row of `NAMED_REGISTERS` with this name.
    Register(u8),
    Modifier(Role),
    /// `no` and the name of a flag.
    Cleared(Role),
    Neg,
    Abs,
    Sext,
    Lit,
    Lit64,
    Off,
    /// An older name for a flat instruction's `offset`.
    InstOffset,
}

pub(crate) struct NamedRegister {
    pub name: &'static str,
    pub code: u16,
    pub dwords: u8,
    pub kind: u64,
    pub when: Condition,
}

/// How a role is written; `tables/operands.txt` explains each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Plain,
    Flag,
    Number,
    Bits,
    Choice,
    Custom,
    Operand,
    Shared,
}

pub(crate) struct RoleInfo {
    role: Role,
    pub name: &'static str,
    pub syntax: Syntax,
    words: &'static str,
    /// The flags that each of its slots has.
    pub flags: u32,
}

impl RoleInfo {
    const NONE: RoleInfo = RoleInfo {
        role: Role::None,
        name: "",
        syntax: Syntax::Plain,
        words: "",
        flags: 0,
    };

    pub fn words(&self) -> impl Iterator<Item = &'static str> + Clone {
        self.words.split(' ')
    }
}

impl Role {
    pub fn named(name: &str) -> Option<Role> {
        ROLES.iter().find(|it| it.name == name).map(|it| it.role)
    }

    /// As in `tables/forms.txt`: `dst`, `src0`, `offset`.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    #[inline]
    pub(crate) fn info(self) -> &'static RoleInfo {
        &ROLES[self as usize]
    }

    #[inline]
    pub(crate) fn is_modifier(self) -> bool {
        !matches!(self.info().syntax, Syntax::Plain | Syntax::Operand)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Codec {
    /// A register, or a constant as a source code.
    Source,
    /// A constant that has no field, and is always the literal, as in `v_fmaak_f32`.
    Literal,
    Number,
    Branch,
}

/// The place of one operand or modifier in a layout.
pub(crate) struct Slot {
    /// Bits of [`kind`].
    pub accepts: u64,
    /// An operand with none of these kinds is a register that fits, and whose code is all that is encoded.
    pub irregular: u64,
    /// The kinds that count on the constant bus here.
    pub on_bus: u32,
    /// Whether an integer from -16 to 64 fits, and its inline code is all that is encoded.
    pub takes_small: bool,
    pub min: i64,
    pub max: i64,
    pub field: Field,
    pub default: u8,
    pub role: Role,
    /// What a named operand must be tagged as.
    pub tag: Role,
    pub codec: Codec,
    pub element: Element,
    /// The size of a register; for a number, of its field in bits.
    pub dwords: u8,

    /// The `flag` rows of `tables/forms.txt`, which are constants of this type.
    pub flags: u32,
    // Where the operand's one-bit fields are, such as `src0_neg`; `NO_BIT` if it lacks one.
    pub neg: u8,
    pub abs: u8,
    pub sext: u8,
    pub hi: u8,
    pub acc: u8,
    pub scalar: u8,
}

impl Slot {
    const EMPTY: Slot = Slot {
        accepts: 0,
        irregular: !0,

        on_bus: 0,
        takes_small: false,

        min: 0,
        max: 0,
        field: Field::NONE,
        default: 0,
        role: Role::None,
        tag: Role::None,
        codec: Codec::Source,
        element: Element::B32,
        dwords: 0,

        flags: 0,
        neg: NO_BIT,
        abs: NO_BIT,
        sext: NO_BIT,
        hi: NO_BIT,
        acc: NO_BIT,
        scalar: NO_BIT,
    };

    /// Fills in what follows from the other fields.
    const fn finished(mut self) -> Slot {
        if matches!(self.codec, Codec::Source) && !self.field.is_split() {
            let scalars = if self.scalar == NO_BIT {
                PLAIN_SCALAR
            } else {
                0
            };
            let accumulators = if self.acc == NO_BIT { AGPR } else { 0 };
            self.irregular = !(self.accepts & (PLAIN_VECTOR | accumulators | scalars));
            let has_inline = self.accepts & SMALL != 0 && self.element.has_inline();
            self.takes_small = has_inline && self.scalar == NO_BIT;
        }
        if self.flags & Slot::SOURCE != 0 {
            self.on_bus = SCALAR as u32;
        }
        self
    }

    #[inline]
    pub fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// Whether this is the VCC that an encoding has no field for.
    #[inline]
    pub fn is_vcc(&self) -> bool {
        self.has(Slot::IMPLIED) || self.accepts & !WIDTHS == VCC
    }

    /// Whether input modifiers, having no bits here, are applied to a constant's value.
    #[inline]
    pub fn folds(&self) -> bool {
        self.accepts & (LITERAL | NEG) == LITERAL || self.codec == Codec::Literal
    }

    #[inline]
    pub fn accepts_any(&self, kinds: u64) -> bool {
        self.accepts & kinds != 0
    }
}

/// A signature in a form, on a family. Instructions that differ only in opcode share one.
pub(crate) struct Layout {
    /// The fixed bits, and the defaults of the fields.
    pub base: [u32; 4],
    /// The bits that neither the opcode nor an operand can change.
    pub fixed: [u32; 4],
    /// Bits of [`rule`].
    pub rules: u64,
    pub opcode: Field,
    first_slot: u16,
    pub slot_count: u8,
    /// In bytes, without a literal or further image addresses.
    pub size: u8,
    /// Which of the first operands have a syntax of their own.
    pub special: [Role; 3],
    /// From this position on, a word such as `glc` is a modifier and not a symbol.
    pub flags_from: u8,
    /// From this slot on, all are optional.
    pub optional_from: u8,
}

impl Layout {
    #[inline(always)]
    pub fn slots(&self) -> impl ExactSizeIterator<Item = &'static Slot> + Clone + use<> {
        self.slot_numbers()
            .iter()
            .map(|&slot| &SLOTS[usize::from(slot)])
    }

    /// Where its slots are in `SLOTS`.
    #[inline(always)]
    pub fn slot_numbers(&self) -> &'static [u16] {
        let first = usize::from(self.first_slot);
        &SLOT_LISTS[first..first + usize::from(self.slot_count)]
    }

    #[inline(always)]
    pub fn slot(&self, index: u8) -> &'static Slot {
        self.slot_finder()(index.into())
    }

    /// Finds the layout's list of slots once, for a loop that looks up several.
    #[inline(always)]
    pub fn slot_finder(&self) -> impl Fn(usize) -> &'static Slot + Copy + use<> {
        let first = usize::from(self.first_slot);
        let list = &SLOT_LISTS[first..first + MAX_SLOTS];
        move |index| &SLOTS[usize::from(list[index % MAX_SLOTS])]
    }

    pub fn slot_for(&self, role: Role) -> Option<&'static Slot> {
        self.slots().find(|slot| slot.role == role)
    }

    #[inline(always)]
    pub fn has(&self, rules: u64) -> bool {
        self.rules & rules != 0
    }
}

/// The spellings of a mnemonic, and the places in a dual instruction, that reach a form.
pub(crate) mod variant {
    pub const UNSUFFIXED: u16 = 1;
    pub const E32: u16 = 2;
    pub const E64: u16 = 4;
    pub const SDWA: u16 = 8;
    pub const DPP: u16 = 16;
    pub const E64_DPP: u16 = 32;
    pub const DUAL_X: u16 = 64;
    pub const DUAL_Y: u16 = 128;
    pub const DUAL3: u16 = 256;
    /// The decoder sets this if the suffix must be printed, because the bare mnemonic would
    /// assemble to another form.
    pub const SUFFIXED: u16 = 2048;
}

/// One way to write one instruction: a layout, an opcode, and who may use it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Form(u64);

impl Form {
    /// A mnemonic's forms on a target's family, in the order in which they are tried.
    #[inline(always)]
    pub fn all_of(
        mnemonic: usize,
        target: &Target,
    ) -> impl ExactSizeIterator<Item = Form> + Clone + use<> {
        let entry = ENTRIES[target.family() as usize * MNEMONICS.len() + mnemonic] as usize;
        FORMS[entry >> 8..(entry >> 8) + (entry & 0xff)]
            .iter()
            .map(|&bits| Form(bits))
    }

    #[inline(always)]
    pub fn at(index: u32) -> Form {
        Form(FORMS[index as usize])
    }

    pub fn suffixed(self) -> Form {
        Form(self.0 | u64::from(variant::SUFFIXED) << 52)
    }

    /// The index of its name in `MNEMONICS`.
    #[inline(always)]
    pub fn mnemonic(self) -> usize {
        usize::from((self.0 >> 16) as u16)
    }

    #[inline(always)]
    pub fn layout(self) -> &'static Layout {
        &LAYOUTS[self.layout_index()]
    }

    #[inline(always)]
    pub fn layout_index(self) -> usize {
        usize::from(self.0 as u16)
    }

    /// The bits of the opcode's word that tell it from other instructions, where they are fixed.
    pub fn selecting_bits(self) -> u32 {
        SELECTING[self.layout_index()]
    }

    /// Whether it starts with words that are an instruction by themselves, as a scaled product does.
    #[inline(always)]
    pub fn has_prefix(self) -> bool {
        self.layout().opcode.word != 0
    }

    #[inline]
    pub fn name(self) -> &'static str {
        MNEMONICS.name(self.mnemonic())
    }

    #[inline(always)]
    pub fn opcode(self) -> Opcode {
        Opcode::at(self.mnemonic())
    }

    /// What its encoding's opcode field holds.
    #[inline(always)]
    pub fn opcode_bits(self) -> u32 {
        (self.0 >> 32) as u32 & 0xfff
    }

    #[inline(always)]
    pub fn is_on(self, target: &Target) -> bool {
        target.meets(self.condition())
    }

    /// The features that it needs, beyond those that the whole family has.
    #[inline(always)]
    pub fn condition(self) -> Condition {
        CONDITIONS[usize::from((self.0 >> 44) as u8)]
    }

    #[inline(always)]
    pub fn variants(self) -> u16 {
        (self.0 >> 52) as u16
    }
}

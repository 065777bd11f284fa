//! From the text of a statement to a list of classified operands.

use crate::inst::{Address, Inst, MAX_ADDRESSES, MAX_OPERANDS};
use crate::operand::{Operand, kind};
use crate::tables::{
    Form, KEYWORD_INDEX, KEYWORDS, Keyword, Layout, MNEMONICS, Role, Syntax, rule, variant,
};
use crate::{Features, Target, cache_policy, explain, modifier, number, register};
use wavesmith_text::{Cursor, Expressions, Fault, Span};

pub(crate) const SUFFIXES: [(&str, u16); 5] = [
    ("_e64_dpp", variant::E64_DPP),
    ("_e32", variant::E32),
    ("_e64", variant::E64),
    ("_dpp", variant::DPP),
    ("_sdwa", variant::SDWA),
];

/// A mnemonic as it was written.
#[derive(Clone, Copy)]
pub(crate) struct Mnemonic {
    pub index: usize,
    /// The variant that its suffix asks for.
    pub variant: u16,
    pub span: Span,
}

#[inline(always)]
pub(crate) fn split_suffix(name: &[u8]) -> (&[u8], u16) {
    match name {
        [bare @ .., b'_', b'e', b'3', b'2'] => (bare, variant::E32),
        [bare @ .., b'_', b'e', b'6', b'4'] => (bare, variant::E64),
        [bare @ .., b'_', b'e', b'6', b'4', b'_', b'd', b'p', b'p'] => (bare, variant::E64_DPP),
        [bare @ .., b'_', b'd', b'p', b'p'] => (bare, variant::DPP),
        [bare @ .., b'_', b's', b'd', b'w', b'a'] => (bare, variant::SDWA),
        _ => (name, variant::UNSUFFIXED),
    }
}

impl Mnemonic {
    #[inline(always)]
    fn find(name: &[u8], span: Span) -> Option<Mnemonic> {
        let (bare, variant) = split_suffix(name);
        Some(Mnemonic {
            index: MNEMONICS.find(bare)?,
            variant,
            span,
        })
    }

    #[cold]
    fn find_ignoring_case(name: &[u8], span: Span) -> Result<Mnemonic, Fault> {
        let name = name.to_ascii_lowercase();
        Mnemonic::find(&name, span).ok_or_else(|| explain::unknown_mnemonic(&name, span))
    }

    /// The mnemonic, and the layout of its first form, which tells how its operands are read.
    #[inline(always)]
    fn read(text: &[u8], span: Span, target: &Target) -> Result<(Mnemonic, Form), Fault> {
        let name = span.of(text);
        let mnemonic = match Mnemonic::find(name, span) {
            Some(mnemonic) => mnemonic,
            None => Mnemonic::find_ignoring_case(name, span)?,
        };
        match mnemonic.forms(target).next() {
            Some(first) => Ok((mnemonic, first)),
            None => Err(explain::absent_mnemonic(mnemonic, target)),
        }
    }

    #[inline(always)]
    pub fn forms(self, target: &Target) -> impl Iterator<Item = Form> + Clone + use<> {
        Form::all_of(self.index, target)
    }
}

pub(crate) struct Parser<'r, 'a, E> {
    pub cursor: &'r mut Cursor<'a>,
    pub target: &'r Target,
    pub expressions: &'r mut E,
    pub mnemonic: Mnemonic,
    layout: &'static Layout,
    /// The index of the first operand of this half of the instruction.
    first: u8,
}

impl Inst {
    /// Reads the operands of `mnemonic`, from the cursor to the end of the statement, and encodes
    /// the instruction.
    #[inline]
    pub fn parse(
        &mut self,
        target: &Target,
        mnemonic: Span,
        cursor: &mut Cursor,
        expressions: &mut impl Expressions,
    ) -> Result<(), Fault> {
        let (mnemonic, first) = Mnemonic::read(cursor.text, mnemonic, target)?;
        (self.count, self.kinds, self.second) = (0, 0, None);
        let mut parser = Parser {
            cursor,
            target,
            expressions,
            mnemonic,
            layout: first.layout(),
            first: 0,
        };
        parser.operands(self)?;
        if first.variants() & (variant::DUAL_X | variant::DUAL_Y) == 0
            && parser.cursor.peek() != b':'
        {
            return self.choose(mnemonic, target, expressions, cursor.pos);
        }
        parser.second_half(self)
    }
}

impl<E: Expressions> Parser<'_, '_, E> {
    fn second_half(mut self, inst: &mut Inst) -> Result<(), Fault> {
        if !self.cursor.rest().starts_with(b"::") {
            return Err(self
                .cursor
                .expected("`::` and the second half of a dual instruction"));
        }
        self.cursor.advance(2);
        let (x, split, span) = (self.mnemonic, inst.count, self.cursor.token_span());
        self.cursor.name().ok_or_else(|| {
            self.cursor
                .expected("the second half of a dual instruction")
        })?;
        if span.of(self.cursor.text).iter().any(u8::is_ascii_uppercase) {
            return Err(Fault::error(
                "dual-pair",
                span,
                "the second half must be written in lower case",
            ));
        }
        self.mnemonic = Mnemonic::read(self.cursor.text, span, self.target)?.0;
        self.first = split;
        self.operands(inst)?;
        if !self.cursor.at_statement_end() {
            return Err(self.cursor.expected("the end of the statement"));
        }
        inst.choose_pair(
            [x, self.mnemonic],
            split,
            self.target,
            self.expressions,
            self.cursor.pos,
        )
    }

    /// Commas between operands are optional, as in LLVM.
    #[inline(always)]
    fn operands(&mut self, inst: &mut Inst) -> Result<(), Fault> {
        self.cursor.skip_blanks();
        while !self.cursor.at_statement_end() && self.cursor.peek() != b':' {
            let (start, position) = (self.cursor.pos, usize::from(inst.count));
            if position >= MAX_OPERANDS {
                return Err(Fault::error(
                    "operand-count",
                    self.cursor.token_span(),
                    "no instruction has this many operands",
                ));
            }
            let special = self
                .layout
                .special
                .get(position)
                .copied()
                .unwrap_or_default();
            if special != Role::None {
                let value =
                    modifier::parse_symbolic(special, self.cursor, self.target, self.expressions)?;
                inst.operands[position] = Operand::named(special, value);
            } else if !register::parse_numbered(
                self.cursor,
                self.target,
                self.expressions,
                &mut inst.operands[position],
            )? {
                inst.operands[position] = match number::lone_integer(self.cursor) {
                    Some(value) => Operand::integer(value),
                    None => self.other(inst)?,
                };
            }
            let operand = &mut inst.operands[position];
            operand.span = Span::new(start, self.cursor.pos);
            inst.kinds |= operand.kind;
            inst.count += 1;
            self.cursor.eat(b',');
        }
        if inst.kinds & kind::AGPR != 0 && self.layout.has(rule::IMAGE | rule::RAY) {
            self.reread_a16(inst);
        }
        Ok(())
    }

    /// After an image's operands, `a16` is a modifier and not an accumulation register.
    fn reread_a16(&self, inst: &mut Inst) {
        for operand in inst.operands[..usize::from(inst.count)].iter_mut().skip(3) {
            if operand.span.of(self.cursor.text).trim_ascii_end() == b"a16" {
                *operand = Operand {
                    span: operand.span,
                    ..Operand::named(Role::A16, 1)
                };
                inst.kinds |= kind::NAMED;
            }
        }
    }

    /// Anything but a numbered register or a lone integer.
    fn other(&mut self, inst: &mut Inst) -> Result<Operand, Fault> {
        let word = self.cursor.peek_name();
        let mut after = *self.cursor;
        after.advance(word.len());
        let has_value = after.peek() == b':' && after.peek_at(1) != b':';
        let position = inst.count;
        let role = match KEYWORD_INDEX.find(word).map(|index| KEYWORDS[index]) {
            Some(Keyword::Register(_))
                if word == b"scc"
                    && cache_policy::has_scc(self.layout, self.target)
                    && self.takes_word(Role::Cache, position) =>
            {
                Role::Cache
            }
            Some(Keyword::Register(row)) => {
                let span = Span::new(self.cursor.pos, self.cursor.pos + word.len());
                *self.cursor = after;
                return register::named(row, self.target, span);
            }
            Some(Keyword::Off)
                if self
                    .layout
                    .slots()
                    .any(|slot| slot.role == Role::Addr || slot.accepts_any(kind::OFF)) =>
            {
                *self.cursor = after;
                return Ok(Operand {
                    kind: kind::OFF,
                    ..Operand::default()
                });
            }
            Some(Keyword::Neg) if has_value => Role::NegList,
            Some(Keyword::InstOffset) if has_value && self.layout.has(rule::FLAT) => Role::Offset,
            Some(Keyword::Modifier(role)) if has_value => role,
            Some(Keyword::Modifier(role))
                if matches!(role.info().syntax, Syntax::Flag | Syntax::Custom)
                    && self.takes_word(role, position) =>
            {
                role
            }
            Some(Keyword::Cleared(role)) if self.takes_word(role, position) => {
                *self.cursor = after;
                return Ok(Operand::named(role, 0));
            }
            _ if has_value && !word.is_empty() => {
                return Err(explain::unknown_modifier(
                    self.cursor,
                    self.mnemonic,
                    self.target,
                ));
            }
            _ if after.peek() == b':' && !word.is_empty() => {
                let message = "LLVM reads a symbol before `::` as a modifier";
                return Err(Fault::error("syntax", self.cursor.token_span(), message)
                    .with_help("put it in parentheses"));
            }
            _ if self.cursor.peek() == b'[' && position == 1 && self.takes_address_list() => {
                return self.address_list(inst);
            }
            _ => return self.source(position - self.first),
        };
        modifier::parse(
            role,
            word,
            self.layout,
            self.cursor,
            self.target,
            self.expressions,
        )
    }

    /// Whether a bare word is this modifier, and not a symbol for a form that has more operands.
    fn takes_word(&self, role: Role, position: u8) -> bool {
        let mut layouts = self
            .mnemonic
            .forms(self.target)
            .map(Form::layout)
            .filter(|layout| layout.flags_from <= position);
        if !self.layout.has(rule::BUS) {
            return layouts.next().is_some();
        }
        layouts.any(|layout| layout.slot_for(role).is_some())
            && !(role == Role::DppCtrl && self.takes(kind::NEG, position))
    }

    fn takes_address_list(&self) -> bool {
        self.layout.has(rule::IMAGE | rule::RAY) && self.target.has(Features::GFX10)
    }

    /// Image addresses that need not be consecutive: `[v4, v9, v[2:3]]`.
    fn address_list(&mut self, inst: &mut Inst) -> Result<Operand, Fault> {
        self.cursor.advance(1);
        let mut list = Operand {
            kind: kind::LIST,
            ..Operand::default()
        };
        loop {
            let at = *self.cursor;
            let member = self.register()?.ok_or_else(|| at.expected("a register"))?;
            if list.entries == 0 && self.cursor.eat(b']') {
                return Ok(member);
            }
            if !member.is(kind::VGPR) || usize::from(list.entries) == MAX_ADDRESSES {
                let message =
                    format!("an address list holds up to {MAX_ADDRESSES} vector registers");
                return Err(Fault::error(
                    "register-list",
                    self.cursor.span_from(at.pos),
                    message,
                ));
            }
            inst.addresses[usize::from(list.entries)] = Address {
                index: member.index() as u8,
                dwords: member.dwords,
            };
            list.entries += 1;
            list.dwords = list.dwords.saturating_add(member.dwords);
            if !self.cursor.eat(b',') {
                return self.cursor.expect(b']').map(|()| list);
            }
        }
    }
}

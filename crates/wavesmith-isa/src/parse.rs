//! From the text of a statement to a list of classified operands.

use crate::common_operand::Window;
use crate::encode::Report;
use crate::inst::{Address, Inst, MAX_ADDRESSES, MAX_OPERANDS};
use crate::operand::{Operand, kind};
use crate::register::File;
use crate::symbolic::wait_event;
use crate::tables::{
    Form, KEYWORD_INDEX, KEYWORDS, Keyword, Layout, MNEMONICS, Role, Syntax, rule, variant,
};
use crate::{
    Features, Opcode, Target, cache_policy, common_operand, explain, modifier, number, register,
    unused_bits,
};
use wavesmith_text::{Cursor, Expressions, Extent, Fault, Span, is_name_part, scan};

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
    let Some((bare, last)) = name.split_last_chunk() else {
        return (name, variant::UNSUFFIXED);
    };
    // Whole words compare faster than a pattern of bytes.
    let is = |suffix: &[u8; 4]| u32::from_le_bytes(*last) == u32::from_le_bytes(*suffix);
    match () {
        _ if is(b"_e32") => (bare, variant::E32),
        _ if is(b"_e64") => (bare, variant::E64),
        _ if is(b"_dpp") => bare
            .strip_suffix(b"_e64")
            .map_or((bare, variant::DPP), |it| (it, variant::E64_DPP)),
        _ if is(b"sdwa")
            && let [bare @ .., b'_'] = bare =>
        {
            (bare, variant::SDWA)
        }
        _ => (name, variant::UNSUFFIXED),
    }
}

/// The index of a mnemonic, and the variant that its suffix asks for.
#[inline(always)]
fn look_up(name: &[u8]) -> Option<(usize, u16)> {
    let (bare, variant) = split_suffix(name);
    Some((MNEMONICS.find(bare)?, variant))
}

/// As [`look_up`], in any case.
#[inline(never)]
fn look_up_any(name: &[u8], span: Span) -> Result<(usize, u16), Fault> {
    if let Some(found) = look_up(name) {
        return Ok(found);
    }
    let name = name.to_ascii_lowercase();
    look_up(&name).ok_or_else(|| explain::unknown_mnemonic(&name, span))
}

impl Mnemonic {
    #[inline(always)]
    fn read(text: &[u8], span: Span) -> Result<Mnemonic, Fault> {
        let name = span.of(text);
        let (bare, variant) = split_suffix(name);
        // For the lengths of most mnemonics, the look-up compiles to no loop and no further length test.
        let found = (9..16).contains(&bare.len()).then(|| MNEMONICS.find(bare));
        let (index, variant) = match found {
            Some(Some(index)) => (index, variant),
            _ => look_up_any(name, span)?,
        };
        Ok(Mnemonic {
            index,
            variant,
            span,
        })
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
        let mnemonic = Mnemonic::read(cursor.text, mnemonic)?;
        let forms = mnemonic.forms(target);
        // The first form tells how the operands are read.
        let Some(first) = forms.clone().next() else {
            return Err(explain::absent_mnemonic(mnemonic, target));
        };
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
        if first.variants() & (variant::DUAL_X | variant::DUAL_Y) != 0
            || parser.cursor.peek() == b':'
        {
            return parser.second_half(self);
        }
        let report = &mut |fault| expressions.report(fault);
        match self.choose(forms, mnemonic.variant, target, report) {
            Some(result) => result,
            None => self.choose_again(mnemonic, target, report, cursor.pos),
        }
    }

    /// No form takes the operands, which may be because `unused_bits` is among them.
    #[cold]
    #[inline(never)]
    fn choose_again(
        &mut self,
        mnemonic: Mnemonic,
        target: &Target,
        report: Report,
        end: usize,
    ) -> Result<(), Fault> {
        if let Some(span) = self.take_unused_bits()?
            && let Some(result) =
                self.choose(mnemonic.forms(target), mnemonic.variant, target, report)
        {
            return result.and_then(|()| self.invert_unused_bits(span, target));
        }
        Err(explain::mismatch(mnemonic, self.operands(), target, end))
    }
}

/// For an operand of `length` bytes at the cursor: where it ends, with the blanks after it, and
/// where the next one starts. `None` if it is only the start of something longer.
#[inline(always)]
fn separator(
    window: &Window,
    length: usize,
    Cursor { text, pos }: Cursor,
    operand: &Operand,
) -> Option<(usize, usize)> {
    let end = pos + length;
    match window[length..] {
        [b',', b' ', b'0'..=0xff | b'-', ..] => Some((end, end + 2)),
        [b'\n', ..] => Some((end, end)),
        [next, ..] if is_name_part(next) => None,
        _ => {
            let (end, next) = past_separator(Cursor { text, pos: end });
            let is_over = next > end || Cursor { text, pos: end }.at_statement_end();
            (is_over || !operand.is(kind::CONSTANT)).then_some((end, next))
        }
    }
}

/// Where the blanks at the cursor end, and where the next operand starts.
#[inline(never)]
fn past_separator(mut cursor: Cursor) -> (usize, usize) {
    // Generators line up their comments with long runs of spaces.
    if cursor.peek() == b' ' {
        cursor.pos = scan::past(cursor.text, cursor.pos, scan::any_of(b" "));
    }
    cursor.skip_blanks();
    let end = cursor.pos;
    cursor.eat(b',');
    (end, cursor.pos)
}

impl<E: Expressions> Parser<'_, '_, E> {
    #[inline(never)]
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
        self.mnemonic = Mnemonic::read(self.cursor.text, span)?;
        if self.mnemonic.forms(self.target).next().is_none() {
            return Err(explain::absent_mnemonic(self.mnemonic, self.target));
        }
        self.first = split;
        self.operands(inst)?;
        if !self.cursor.at_statement_end() {
            return Err(self.cursor.expected("the end of the statement"));
        }
        let unused = if inst.kinds & kind::NAMED != 0 && inst.count > split {
            inst.take_unused_bits()?
        } else {
            None
        };
        inst.choose_pair(
            [x, self.mnemonic],
            split,
            self.target,
            &mut |fault| self.expressions.report(fault),
            self.cursor.pos,
        )?;
        unused.map_or(Ok(()), |span| inst.invert_unused_bits(span, self.target))
    }

    /// Commas between operands are optional, as in LLVM.
    #[inline(never)]
    fn operands(&mut self, inst: &mut Inst) -> Result<(), Fault> {
        self.cursor.skip_blanks();
        // The position, the count and the kinds stay in locals, which can live in registers.
        let Cursor { text, mut pos } = *self.cursor;
        let (mut count, mut kinds) = (usize::from(inst.count), inst.kinds);
        // An operand with a syntax of its own may look like a common one, so it gets no window.
        let has_special = self.layout.special != [Role::None; 3];
        let windows = if has_special { &[] } else { text };
        loop {
            let start = pos;
            let window = windows.get(pos..pos + size_of::<Window>());
            let window: Option<&Window> = window.and_then(<[u8]>::first_chunk);
            let mut read = match (window, inst.operands.get_mut(count)) {
                // Generators write nearly every register as in `v[vgprSum+1]`.
                (Some([b'v', b'[', b'A'..=0xff, ..]), Some(operand)) => {
                    self.range(File::Vector, start, operand)
                }
                (Some([b's', b'[', b'A'..=0xff, ..]), Some(operand)) => {
                    self.range(File::Scalar, start, operand)
                }
                (window, operand) => {
                    let cursor = Cursor { text, pos };
                    if let (Some(window), Some(operand)) = (window, operand)
                        && let Some(length) = common_operand::read(window, self.target, operand)
                        && let Some((end, next)) = separator(window, length, cursor, operand)
                    {
                        operand.span = Span::new(start, end);
                        (pos, kinds, count) = (next, kinds | operand.kind, count + 1);
                        match window[length] {
                            b'\n' => break,
                            _ => continue,
                        }
                    }
                    if cursor.at_statement_end() || cursor.peek() == b':' {
                        break;
                    }
                    self.cursor.pos = pos;
                    self.any_operand(inst, count)
                }
            };
            if self.expressions.has_read_counter() {
                (inst.count, inst.kinds) = (count as u8, kinds);
                read = self.read_after_counting(inst, start).unwrap_or(read);
            }
            read?;
            let operand = &mut inst.operands[count];
            pos = self.cursor.pos;
            (operand.span, kinds, count) = (Span::new(start, pos), kinds | operand.kind, count + 1);
            match text.get(pos..) {
                Some([b',', b' ', b'0'..=0xff, ..]) => pos += 2,
                Some([b',', ..]) => pos = past_separator(*self.cursor).1,
                Some([b'\n', ..] | [b'/', b'/', ..]) => break,
                _ => {}
            }
        }
        (self.cursor.pos, inst.count, inst.kinds) = (pos, count as u8, kinds);
        if kinds & kind::AGPR != 0 && self.layout.has(rule::IMAGE | rule::RAY) {
            self.reread_a16(inst);
        }
        Ok(())
    }

    /// LLVM counts each register as it reads it, so a counter in the operand at `start` has counted
    /// those before. If that changes it, the operand is read again.
    #[cold]
    fn read_after_counting(&mut self, inst: &mut Inst, start: usize) -> Option<Result<(), Fault>> {
        let earlier = inst.register_counts();
        let counts = [earlier.vgprs, earlier.agprs, earlier.sgprs];
        (self.expressions.count_registers(counts, self.mnemonic.span)).then(|| {
            self.cursor.pos = start;
            let read = self.any_operand(inst, inst.count.into());
            self.expressions.has_read_counter();
            read
        })
    }

    /// Takes the register at `start`, which begins with one letter and `[`.
    #[inline(always)]
    fn range(&mut self, file: File, start: usize, operand: &mut Operand) -> Result<(), Fault> {
        self.cursor.pos = start + 2;
        let first = self.expressions.constant(self.cursor)?;
        register::finish_range(
            file,
            start,
            first,
            self.cursor,
            self.target,
            self.expressions,
            operand,
        )
    }

    #[inline(never)]
    fn any_operand(&mut self, inst: &mut Inst, position: usize) -> Result<(), Fault> {
        if position >= MAX_OPERANDS {
            let message = "no instruction has this many operands";
            return Err(Fault::error(
                "operand-count",
                self.cursor.token_span(),
                message,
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
                None if self.cursor.peek() == b'{' && self.takes_event() => Operand::integer(
                    wait_event::parse(self.cursor, self.target, self.expressions)?,
                ),
                None => self.other(inst, position as u8)?,
            };
        }
        Ok(())
    }

    #[cold]
    fn takes_event(&self) -> bool {
        let mut forms = self.mnemonic.forms(self.target);
        self.target.has(Features::NEWER) && forms.any(|it| it.opcode() == Opcode::s_wait_event)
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
    #[inline(never)]
    fn other(&mut self, inst: &mut Inst, position: u8) -> Result<Operand, Fault> {
        let word = self.cursor.peek_name();
        let mut after = *self.cursor;
        after.advance(word.len());
        let has_value = after.peek() == b':' && after.peek_at(1) != b':';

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
            Some(Keyword::Modifier(Role::UnusedBits)) if has_value => {
                return unused_bits::parse(&mut inst.unused_bits, self.cursor, self.expressions);
            }
            Some(Keyword::Modifier(Role::UnusedBits)) => return self.value(Extent::Whole),
            Some(Keyword::Modifier(role)) if has_value => role,
            Some(Keyword::Modifier(role))
                if matches!(role.info().syntax, Syntax::Flag | Syntax::Custom)
                    && self.takes_word(role, position) =>
            {
                role
            }
            // LLVM 22 cannot clear these two.
            Some(Keyword::Cleared(role))
                if self.takes_word(role, position)
                    && (!matches!(role, Role::Done | Role::RowEn)
                        || self.target.has(Features::NEWER)) =>
            {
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
            // A name that is no register and no input modifier starts an expression.
            None if !word.is_empty() => return self.value(Extent::Whole),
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

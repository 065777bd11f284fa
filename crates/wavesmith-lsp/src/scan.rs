//! A light reading of one file: its words, and what part each plays in its statement.

use std::ops::Range;

use wavesmith_text::{is_name_part, is_name_start};

/// Directives whose first operand is a symbol that they define.
const DEFINING: [&str; 8] = [
    ".set",
    ".equ",
    ".equiv",
    ".comm",
    ".common",
    ".lcomm",
    ".weakref",
    ".amdgpu_lds",
];
/// Directives that start a block in another language, up to `.end_` and their name.
const FOREIGN: [&str; 4] = [
    ".amdgpu_metadata",
    ".amdgpu_pal_metadata",
    ".amd_amdgpu_hsa_metadata",
    ".amd_kernel_code_t",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Comment,
    /// With its quotes.
    String,
    /// The string of an `.include`.
    Path,
    /// The body of a `FOREIGN` block.
    Foreign,
    Number,
    /// What a statement starts with: an instruction, a directive or a macro.
    Head,
    Label,
    Assigned,
    MacroName,
    ParameterName,
    /// Without its backslash.
    Parameter,
    /// The `name` of `name=value` in a call.
    Argument,
    /// `1b` or `1f`.
    NumericUse,
    Register,
    /// A name before a colon or a parenthesis.
    Key,
    Name,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    start: u32,
    end: u32,
    pub role: Role,
}

impl Token {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Macro,
    Repeat,
    Descriptor,
}

/// One that is not closed runs to the end of the file.
#[derive(Clone, Debug)]
pub struct Block {
    pub kind: BlockKind,
    pub range: Range<usize>,
    /// The indices of the tokens of its first statement.
    pub heading: Range<usize>,
}

#[derive(Clone, Default)]
pub struct Scan {
    pub tokens: Vec<Token>,
    /// In the order of their starts.
    pub blocks: Vec<Block>,
    /// The macros that are in no other.
    macros: Vec<Range<usize>>,
}

impl Scan {
    pub fn of(text: &[u8]) -> Scan {
        let mut scanner = Scanner {
            text,
            at: wavesmith_text::lex::byte_order_mark(text),
            scan: Scan::default(),
            open: Default::default(),
        };
        while scanner.at < text.len() {
            scanner.statement();
        }
        let mut scan = scanner.scan;
        for block in scan.blocks.iter().filter(|it| it.kind == BlockKind::Macro) {
            if scan
                .macros
                .last()
                .is_none_or(|it| it.end <= block.range.start)
            {
                scan.macros.push(block.range.clone());
            }
        }
        scan
    }

    /// The tokens that touch a range.
    pub fn within(&self, range: Range<usize>) -> &[Token] {
        let tokens = &self.tokens[..self
            .tokens
            .partition_point(|it| it.range().start <= range.end)];
        &tokens[tokens.partition_point(|it| it.range().end < range.start)..]
    }

    /// The token that a cursor is on, or else just after.
    pub fn token_at(&self, offset: usize) -> Option<Token> {
        self.within(offset..offset).last().copied()
    }

    /// Innermost first.
    pub fn blocks_at(&self, offset: usize) -> impl Iterator<Item = &Block> {
        let before = &self.blocks[..self.blocks.partition_point(|it| it.range.start <= offset)];
        before.iter().rev().filter(move |it| offset <= it.range.end)
    }

    /// The outermost macro whose text holds an offset.
    pub fn macro_at(&self, offset: usize) -> Option<&Range<usize>> {
        let after = self.macros.partition_point(|it| it.end <= offset);
        self.macros.get(after).filter(|it| it.start <= offset)
    }

    pub fn parameters(&self, block: &Block) -> impl Iterator<Item = Token> + use<'_> {
        let heading = self.tokens[block.heading.clone()].iter().copied();
        heading.filter(|it| it.role == Role::ParameterName)
    }
}

struct Scanner<'a> {
    text: &'a [u8],
    at: usize,
    scan: Scan,
    /// The indices of the open blocks of each kind.
    open: [Vec<usize>; 3],
}

/// A stretch of the text that could be a name.
struct Word {
    range: Range<usize>,
    /// It holds a macro's parameter, so what it comes to is not known here.
    is_pasted: bool,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn push(&mut self, role: Role, range: Range<usize>) {
        let (start, end) = (range.start as u32, range.end as u32);
        self.scan.tokens.push(Token { start, end, role });
    }

    fn take(&mut self, role: Role, length: usize) {
        self.push(role, self.at..self.at + length);
        self.at += length;
    }

    fn line_length(&self) -> usize {
        memchr::memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len())
    }

    /// Passes over blanks and comments, and says whether the statement goes on.
    fn seek(&mut self) -> bool {
        loop {
            match self.rest() {
                [] | [b'\n' | b'\r', ..] => return false,
                [b' ' | b'\t', ..] => self.at += 1,
                [b';', ..] | [b'/', b'/', ..] => self.take(Role::Comment, self.line_length()),
                rest @ [b'/', b'*', ..] => {
                    let end = memchr::memmem::find(&rest[2..], b"*/");
                    self.take(Role::Comment, end.map_or(rest.len(), |it| it + 4));
                }
                _ => return true,
            }
        }
    }

    /// What follows any blanks.
    fn ahead(&self) -> &'a [u8] {
        let blanks = self
            .rest()
            .iter()
            .take_while(|it| matches!(it, b' ' | b'\t'));
        &self.rest()[blanks.count()..]
    }

    /// Takes a word, and makes tokens of the parameters in it.
    fn word(&mut self) -> Word {
        let (start, mut is_pasted) = (self.at, false);
        loop {
            match self.rest() {
                [b'\\', b'(', b')', ..] => self.at += 3,
                [b'\\', b'@' | b'+', ..] => self.at += 2,
                [b'\\', rest @ ..] => {
                    let is_part = |it: &&u8| is_name_part(**it) && !b"@?".contains(it);
                    self.at += 1;
                    self.take(Role::Parameter, rest.iter().take_while(is_part).count());
                }
                [byte, ..] if is_name_part(*byte) => {
                    self.at += 1;
                    continue;
                }
                _ => break,
            }
            is_pasted = true;
        }
        let range = start..self.at;
        Word { range, is_pasted }
    }

    /// With its quotes. One that is being typed ends with its line.
    fn string(&mut self) -> Range<usize> {
        let start = self.at;
        self.at += 1;
        loop {
            match self.rest() {
                [] | [b'\n' | b'\r', ..] => return start..self.at,
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\', ..] => self.at += 2,
                _ => self.at += 1,
            }
        }
        self.at += 1;
        start..self.at
    }

    /// Takes a label, or a statement, or the end of a line.
    fn statement(&mut self) {
        if !self.seek() {
            self.at = self.text.len().min(self.at + 1);
            return;
        }
        let word = match self.rest()[0] {
            b'#' => return self.take(Role::Comment, self.line_length()),
            b'"' => Word {
                range: self.string(),
                is_pasted: false,
            },
            _ => self.word(),
        };
        let role = match self.ahead() {
            [b':', b':', ..] | [b'=', b'=', ..] => Role::Head,
            [b':', ..] => Role::Label,
            [b'=', ..] => Role::Assigned,
            _ => Role::Head,
        };
        let first = self.scan.tokens.len();
        if !word.is_pasted && !word.range.is_empty() {
            self.push(role, word.range.clone());
        }
        match (role, &self.text[word.range.clone()]) {
            (Role::Label, _) => self.at = self.text.len() - self.ahead().len() + 1,
            (Role::Head, name @ [b'.', ..]) if !word.is_pasted => {
                let name = String::from_utf8_lossy(name).to_ascii_lowercase();
                self.directive(&name, word.range, first);
            }
            (role, _) => self.operands(role == Role::Head, Role::Name),
        }
    }

    fn directive(&mut self, name: &str, head: Range<usize>, first: usize) {
        let role = match name {
            ".macro" => Role::MacroName,
            ".irp" | ".irpc" => Role::ParameterName,
            ".purgem" => Role::Head,
            ".include" => Role::Path,
            _ if DEFINING.contains(&name) => Role::Assigned,
            _ => Role::Name,
        };
        self.operands(false, role);
        let (kind, opens) = match name {
            ".macro" => (BlockKind::Macro, true),
            ".endm" | ".endmacro" => (BlockKind::Macro, false),
            ".rept" | ".rep" | ".irp" | ".irpc" => (BlockKind::Repeat, true),
            ".endr" => (BlockKind::Repeat, false),
            ".amdhsa_kernel" => (BlockKind::Descriptor, true),
            ".end_amdhsa_kernel" => (BlockKind::Descriptor, false),
            _ if FOREIGN.contains(&name) => {
                let end =
                    memchr::memmem::find(self.rest(), format!(".end_{}", &name[1..]).as_bytes());
                return self.take(Role::Foreign, end.unwrap_or(self.rest().len()));
            }
            _ => return,
        };
        let (open, blocks) = (&mut self.open[kind as usize], &mut self.scan.blocks);
        if opens {
            open.push(blocks.len());
            blocks.push(Block {
                kind,
                range: head.start..self.text.len(),
                heading: first..self.scan.tokens.len(),
            });
        } else if let Some(index) = open.pop() {
            blocks[index].range.end = head.end;
        }
    }

    /// `first` is the role of the first operand.
    fn operands(&mut self, may_be_instruction: bool, mut first: Role) {
        let is_heading = first == Role::MacroName;
        // The brackets of a register hold numbers, whatever their names look like.
        let (mut depth, mut is_index, mut previous) = (0usize, false, b' ');
        while self.seek() {
            let (start, byte) = (self.at, self.rest()[0]);
            match self.rest() {
                [b'"', ..] => {
                    let is_named = matches!(first, Role::Path | Role::Assigned);
                    let range = self.string();
                    self.push(if is_named { first } else { Role::String }, range);
                }
                [b'\'', b'\\', _, b'\'', ..] if self.line_length() >= 4 => {
                    self.take(Role::Number, 4)
                }
                [b'\'', b' '..=b'~', b'\'', ..] => self.take(Role::Number, 3),
                [b':', b':', ..] if may_be_instruction => {
                    (self.at, first) = (self.at + 2, Role::Head);
                    continue;
                }
                _ if is_name_part(byte) || byte == b'\\' => {
                    let is_register = may_be_instruction
                        && !is_index
                        && wavesmith_isa::starts_with_register(self.rest());
                    let word = self.word();
                    let role = match (&self.text[word.range.clone()], self.ahead()) {
                        _ if word.is_pasted => None,
                        ([digits @ .., b'b' | b'f'], _) if is_number(digits) => {
                            Some(Role::NumericUse)
                        }
                        ([b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..], _) => Some(Role::Number),
                        (b"." | [b'@', ..], _) => None,
                        _ if !matches!(first, Role::Name | Role::Path) => Some(first),
                        _ if is_heading && previous == b':' => None,
                        _ if is_heading && b" ,".contains(&previous) => Some(Role::ParameterName),
                        _ if is_register => Some(Role::Register),
                        (_, [b'=', b'=', ..] | [b':', b':', ..]) => Some(Role::Name),
                        (_, [b'=', ..]) if depth == 0 => Some(Role::Argument),
                        (_, [b':', ..]) if depth == 0 => Some(Role::Key),
                        _ if self.rest().starts_with(b"(") => Some(Role::Key),
                        _ => Some(Role::Name),
                    };
                    is_index |= is_register && self.ahead().starts_with(b"[");
                    // A relocation's suffix is no part of the name.
                    let suffix = memchr::memchr(b'@', &self.text[word.range.clone()]);
                    if let Some(role) = role {
                        self.push(role, start..suffix.map_or(self.at, |it| start + it));
                    }
                }
                _ => {
                    match byte {
                        b'[' | b'(' => depth += 1,
                        b']' | b')' => depth = depth.saturating_sub(1),
                        _ => {}
                    }
                    is_index &= byte != b']';
                    (self.at, previous) = (self.at + 1, byte);
                    continue;
                }
            }
            (first, previous) = (Role::Name, b' ');
        }
    }
}

pub fn is_number(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_digit)
}

/// Whether a name can be written without quotes.
pub fn is_plain(name: &[u8]) -> bool {
    name.first().is_some_and(|&it| is_name_start(it)) && name.iter().all(|&it| is_name_part(it))
}

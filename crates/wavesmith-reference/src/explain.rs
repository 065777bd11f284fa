//! What each bit of some code means.

use crate::scope::{Groups, Scope, id, merge};
use crate::{Answer, Field, FieldKind, LookupError, glossary};
use wavesmith_isa::{Inst, Reason, Target, Undecodable};

/// The lowest source code that announces a DPP or SDWA word.
const FIRST_ESCAPE: u64 = 0xe9;

pub struct Explanation {
    pub(crate) decoded: Decoded,
    pub(crate) targets: Groups,
}

/// One instruction.
#[derive(PartialEq)]
pub(crate) struct Decoded {
    pub statement: String,
    pub encoding: String,
    pub bytes: Vec<u8>,
    pub fields: Vec<Field>,
}

/// The bytes of 32-bit words such as `7e000301`, or of bytes such as `[0x01,0x03,0x00,0x7e]`.
/// Nothing for text that is not hexadecimal numbers.
pub fn hex_bytes(text: &str) -> Option<Result<Vec<u8>, LookupError>> {
    let tokens = text
        .split([' ', '\t', '\r', '\n', ',', '[', ']'])
        .filter(|it| !it.is_empty());
    let numbers = Vec::from_iter(tokens.map(|it| {
        let digits = it.strip_prefix("0x").or(it.strip_prefix("0X"));
        (digits.unwrap_or(it), digits.is_some())
    }));
    let is_hex =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_hexdigit());
    if numbers.is_empty() || !numbers.iter().all(|it| is_hex(it.0)) {
        return None;
    }
    let is_word =
        |&(digits, has_prefix): &(&str, bool)| digits.len() == 8 || has_prefix && digits.len() < 8;
    let size = match () {
        _ if numbers.iter().all(|it| it.0.len() <= 2) && numbers.len().is_multiple_of(4) => 1,
        _ if numbers.iter().all(is_word) && numbers.iter().any(|it| it.0.len() > 2) => 4,
        _ => {
            return Some(Err(LookupError {
                name: "byte-syntax",
                message: "these numbers are not whole 32-bit words".into(),
                help: Some("write words of 8 digits, as in `7e000301`, or bytes in fours, as in `01 03 00 7e`".into()),
            }));
        }
    };
    let mut bytes = Vec::new();
    for (digits, _) in numbers {
        bytes.extend(&u32::from_str_radix(digits, 16).ok()?.to_le_bytes()[..size]);
    }
    Some(Ok(bytes))
}

/// What a field is for, where its value is no operand that could say so.
fn purpose(field: &Field) -> Option<&'static str> {
    let name = field.name.rsplit('.').next()?;
    let side = || glossary::meaning("field", name.rsplit_once('_')?.1);
    match field.kind {
        FieldKind::Modifier => glossary::meaning("modifier", name),
        FieldKind::Fixed => glossary::meaning("escape", name)
            .filter(|_| field.value >= Some(FIRST_ESCAPE))
            .or(glossary::meaning("fixed", name))
            .or(glossary::meaning("field", name))
            .or(glossary::meaning("field", "reserved")),
        _ => glossary::meaning("field", name)
            .filter(|_| field.meaning.is_empty())
            .or_else(side),
    }
}

fn read(mut code: &[u8], target: &Target) -> Result<Vec<Decoded>, (usize, Undecodable)> {
    let (mut instructions, mut inst, length) = (Vec::new(), Inst::default(), code.len());
    while !code.is_empty() {
        match inst.decode(target, code) {
            Ok(())
            | Err(Undecodable {
                reason: Reason::UnusedBits(_),
                ..
            }) => {}
            Err(fault) => return Err((length - code.len(), fault)),
        }
        let (bytes, mut statement);
        ((bytes, code), statement) = (code.split_at(inst.size()), Vec::new());
        inst.print_plain(target, &mut statement);
        let mut fields = inst.fields(target, bytes);
        for field in &mut fields {
            if field.meaning == field.name {
                field.meaning.clear();
            }
            if let Some(purpose) = purpose(field) {
                let is_off = field.kind != FieldKind::Fixed
                    && field.bits.len() == 1
                    && field.value == Some(0);
                let separator = match () {
                    _ if !field.meaning.is_empty() => "; ",
                    _ if is_off => "off: ",
                    _ => "",
                };
                field.meaning += &format!("{separator}{purpose}");
            }
        }
        let encodings = Vec::from_iter(inst.entries(target).iter().map(|it| it.encoding()));
        instructions.push(Decoded {
            statement: String::from_utf8_lossy(&statement).into(),
            encoding: encodings.join(" :: "),
            bytes: bytes.into(),
            fields,
        });
    }
    Ok(instructions)
}

impl Scope {
    /// The targets that an answer is about: one for each group, the newest last.
    pub fn targets(&self) -> Vec<Target> {
        self.chosen
            .map_or_else(|| self.groups.clone(), |it| vec![it.0])
    }

    /// Explains the code that each of `targets` has, where it has any and that decodes.
    pub fn explain(&self, codes: &[Option<Vec<u8>>]) -> Result<Vec<Answer>, LookupError> {
        let mut merged = Vec::new();
        let mut best: Option<((usize, bool), Undecodable, Target)> = None;
        for ((group, target), code) in self.shown().into_iter().zip(self.targets()).zip(codes) {
            match code.as_ref().map(|code| read(code, &target)) {
                Some(Ok(instructions)) => merge(&mut merged, instructions, group),
                Some(Err((offset, fault))) => {
                    let progress = (offset, fault.mnemonic.is_some());
                    if best.as_ref().is_none_or(|(other, ..)| *other <= progress) {
                        best = Some((progress, fault, target));
                    }
                }
                None => {}
            }
        }
        if let Some(((offset, _), fault, target)) = best.filter(|_| merged.is_empty()) {
            let place = format!("word {} on {}: {fault}", offset / 4 + 1, id(&target));
            let (message, help) = match self.chosen {
                Some(_) => (
                    format!("cannot decode {place}"),
                    "without `--target`, every target is tried".into(),
                ),
                None => (
                    "no target decodes these words".into(),
                    format!("the nearest is {place}"),
                ),
            };
            return Err(LookupError {
                name: "undecodable",
                message,
                help: Some(help),
            });
        }
        let mut answers = Vec::new();
        for (instructions, targets) in merged {
            for decoded in instructions {
                answers.push(Answer::Explanation(Explanation {
                    decoded,
                    targets: targets.clone(),
                }));
            }
        }
        Ok(answers)
    }
}

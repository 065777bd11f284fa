//! The words that forms and signatures are made of. `forms.txt` has the legend.

use crate::table::{Result, Row};

/// Names that must hold (`true`) or must not: features, form names and form traits.
pub type When<'a> = Vec<(&'a str, bool)>;

#[derive(Clone, Default)]
pub struct Operand<'a> {
    pub role: &'a str,
    pub class: Option<&'a str>,
    pub ty: Option<&'a str>,
    pub flags: Vec<&'a str>,
    pub range: Option<(i64, i64)>,
    pub default: Option<i64>,
    pub field: Option<&'a str>,
    /// In a form: present whether or not the signature names it.
    pub always: bool,
}

#[derive(Clone)]
pub enum Item<'a> {
    Operand(Operand<'a>),
    Rule(&'a str),
    /// Takes an operand, a modifier or a rule away.
    Without(&'a str),
    Set(&'a str, u32),
    /// The instruction lacks this form.
    Never,
}

pub type Items<'a> = Vec<(Item<'a>, When<'a>)>;

pub fn parse_when(text: &str) -> When<'_> {
    let names = text.split(',').filter(|name| !name.is_empty());
    names
        .map(|name| (name.trim_start_matches('!'), !name.starts_with('!')))
        .collect()
}

/// Cuts `text` at `separator` and returns what followed.
fn tail<'a>(text: &mut &'a str, separator: char) -> Option<&'a str> {
    let (head, tail) = text.split_once(separator)?;
    *text = head;
    Some(tail)
}

pub fn parse_item<'a>(row: &Row, mut word: &'a str) -> Result<(Item<'a>, When<'a>)> {
    let when = parse_when(tail(&mut word, '@').unwrap_or_default());
    let item = if word == "never" {
        Item::Never
    } else if let Some(rule) = word.strip_prefix('+') {
        Item::Rule(rule)
    } else if let Some(name) = word.strip_prefix('-') {
        Item::Without(name)
    } else if let Some((field, value)) = word.split_once(":=") {
        Item::Set(field, row.hex(value)?)
    } else {
        Item::Operand(parse_operand(row, word)?)
    };
    Ok((item, when))
}

fn parse_operand<'a>(row: &Row, mut word: &'a str) -> Result<Operand<'a>> {
    let field = tail(&mut word, '>');
    let default = tail(&mut word, '=')
        .map(|number| row.number(number))
        .transpose()?;
    let range = match tail(&mut word, '[').map(|range| range.trim_end_matches(']')) {
        None => None,
        Some("any") => Some((i64::MIN, i64::MAX)),
        Some(range) => {
            let (min, max) = range
                .split_once("..")
                .ok_or_else(|| row.error("expected [MIN..MAX]"))?;
            Some((row.number(min)?, row.number(max)?))
        }
    };
    let flags = tail(&mut word, '/').map_or(Vec::new(), |flags| flags.split('/').collect());
    let (class, ty) = match tail(&mut word, ':') {
        None => (None, None),
        Some(both) => match both.rsplit_once('_') {
            Some((class, ty)) => (Some(class), Some(ty).filter(|ty| !ty.is_empty())),
            None => (None, Some(both)),
        },
    };
    let role = word.trim_end_matches('!');
    Ok(Operand {
        role,
        class,
        ty,
        flags,
        range,
        default,
        field,
        always: word.ends_with('!'),
    })
}

impl<'a> Operand<'a> {
    pub fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    /// As in `vsrc_f32`; `xn` stands for several counts. A symbolic operand is its own class.
    pub fn class_name(&self) -> String {
        match (self.class, self.ty.map(|ty| (ty, ty.split_once('x')))) {
            (None, _) => self.role.into(),
            (Some(class), None) => class.into(),
            (Some(class), Some((_, Some((element, counts))))) if counts.contains('.') => {
                format!("{class}_{element}xn")
            }
            (Some(class), Some((ty, _))) => format!("{class}_{ty}"),
        }
    }

    /// A form's operand, with what a signature says about it on top.
    pub fn refined_by(&self, signature: &Operand<'a>) -> Operand<'a> {
        Operand {
            role: self.role,
            class: signature.class.or(self.class),
            ty: signature.ty.or(self.ty),
            flags: [&self.flags[..], &signature.flags].concat(),
            range: signature.range.or(self.range),
            default: signature.default.or(self.default),
            field: signature.field.or(self.field),
            always: self.always,
        }
    }
}

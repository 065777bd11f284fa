//! A statement cut into the parts that mutations work on, with no knowledge of instructions.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub mnemonic: String,
    pub operands: Vec<String>,
    pub modifiers: Vec<String>,
}

impl Statement {
    pub fn parse(text: &str) -> Statement {
        let (mnemonic, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let mut operands = split_outside_brackets(rest, ',');
        let mut modifiers = split_outside_brackets(&operands.pop().unwrap_or_default(), ' ');
        // The first word after the last comma is an operand, unless it is `name:value`.
        if modifiers
            .first()
            .is_some_and(|first| split_outside_brackets(first, ':').len() == 1)
        {
            operands.push(modifiers.remove(0));
        }
        Statement {
            mnemonic: mnemonic.into(),
            operands,
            modifiers,
        }
    }

    /// The mnemonic without `_e32`, `_e64`, `_sdwa` or `_dpp`.
    pub fn base(&self) -> &str {
        let suffixes = ["_dpp", "_sdwa", "_e32", "_e64"];
        suffixes
            .iter()
            .fold(&self.mnemonic, |name, suffix| name.trim_end_matches(suffix))
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.mnemonic)?;
        if !self.operands.is_empty() {
            write!(f, " {}", self.operands.join(", "))?;
        }
        self.modifiers
            .iter()
            .try_for_each(|modifier| write!(f, " {modifier}"))
    }
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<String> {
    let mut depth = 0;
    let parts = text.split(|character| {
        depth += i32::from("[({".contains(character)) - i32::from("])}".contains(character));
        depth == 0 && character == separator
    });
    parts
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .map(String::from)
        .collect()
}

/// A numbered register or tuple, and the text of the operand around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Register<'a> {
    pub before: &'a str,
    pub file: &'a str,
    pub first: u32,
    pub width: u32,
    pub half: &'a str,
    pub after: &'a str,
}

impl<'a> Register<'a> {
    pub fn all_in(operand: &'a str) -> Vec<Register<'a>> {
        let starts_word = |at: usize| {
            !operand[..at].ends_with(|last: char| last.is_alphanumeric() || last == '_')
        };
        let starts = operand
            .char_indices()
            .map(|(at, _)| at)
            .filter(|&at| starts_word(at));
        starts.filter_map(|at| Register::at(operand, at)).collect()
    }

    fn at(operand: &'a str, at: usize) -> Option<Register<'a>> {
        let (before, rest) = operand.split_at(at);
        let file = ["ttmp", "acc", "v", "s", "a"]
            .into_iter()
            .find(|file| rest.starts_with(file))?;
        let rest = &rest[file.len()..];
        let (range, rest) = match rest.strip_prefix('[') {
            Some(inside) => inside.split_once(']')?,
            None => rest.split_at(
                rest.find(|next: char| !next.is_ascii_digit())
                    .unwrap_or(rest.len()),
            ),
        };
        let (first, last) = range.split_once(':').unwrap_or((range, range));
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        let has_half = rest.starts_with(".l") || rest.starts_with(".h");
        let (half, after) = rest.split_at(if has_half { 2 } else { 0 });
        let width = last.checked_sub(first).filter(|&extra| extra < 64)? + 1;
        Some(Register {
            before,
            file,
            first: first.min(4096),
            width,
            half,
            after,
        })
    }

    /// The operand with `replacement` where the register was.
    pub fn replaced_by(self, replacement: &str) -> String {
        [self.before, replacement, self.after].concat()
    }

    pub fn name(self) -> String {
        let Register {
            file, first, half, ..
        } = self;
        match self.width {
            1 => format!("{file}{first}{half}"),
            width => format!("{file}[{first}:{}]{half}", first + width - 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_splits_and_joins() {
        let text = "v_fma_f16_e64_dpp v1.h, -|v[2:3]|, s4 op_sel:[0,1] clamp";
        let statement = Statement::parse(text);
        assert_eq!(statement.base(), "v_fma_f16");
        assert_eq!(statement.operands, ["v1.h", "-|v[2:3]|", "s4"]);
        assert_eq!(statement.modifiers, ["op_sel:[0,1]", "clamp"]);
        assert_eq!(statement.to_string(), text);
        assert!(
            Statement::parse("global_wb scope:SCOPE_SE")
                .operands
                .is_empty()
        );
    }

    #[test]
    fn registers_are_found_inside_operands() {
        let [register] = Register::all_in("-abs(v[2:5])")[..] else {
            panic!("expected one")
        };
        assert_eq!((register.file, register.first, register.width), ("v", 2, 4));
        assert_eq!(register.replaced_by("m0"), "-abs(m0)");
        assert!(Register::all_in("attr0.x").is_empty());
    }
}

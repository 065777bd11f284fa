//! Turning a valid statement into another that is valid, or nearly.

use super::choose::Mutator;
use super::statement::{Register, Statement};

/// Part of a mnemonic, and the lists of modifiers that are likely to suit it. The first match counts.
const LIKELY_MODIFIERS: [(&str, &[&str]); 12] = [
    ("_sdwa", &["sdwa", "alu"]),
    ("_dpp", &["dpp", "dpp", "control", "alu"]),
    ("mfma", &["matrix"]),
    ("mma", &["matrix"]),
    ("s_buffer_", &["address", "cache"]),
    ("buffer_", &["buffer", "cache"]),
    ("image_", &["image", "image", "cache"]),
    ("tensor_", &["image", "cache"]),
    ("ds_", &["lds"]),
    ("v_", &["alu", "alu", "alu", "alu", "sdwa", "control"]),
    ("exp", &["export"]),
    ("", &["address", "cache"]),
];
const ALL_MODIFIERS: [&str; 11] = [
    "alu", "matrix", "sdwa", "control", "dpp", "cache", "address", "buffer", "image", "lds",
    "export",
];
type Mutation = fn(&mut Mutator, &mut Statement) -> Option<()>;

/// The mutations, each with its weight. One that does not apply to a statement returns `None`.
const MUTATIONS: [(u32, Mutation); 20] = [
    (10, Mutator::change_file),
    (5, Mutator::change_width),
    (10, Mutator::change_index),
    (4, Mutator::change_half),
    (2, Mutator::respell_register),
    (3, Mutator::copy_operand),
    (9, Mutator::put_special_register),
    (16, Mutator::put_constant),
    (2, Mutator::put_register),
    (1, Mutator::put_symbolic_operand),
    (9, Mutator::wrap_operand),
    (3, Mutator::drop_operand),
    (2, Mutator::add_operand),
    (6, Mutator::change_suffix),
    (2, Mutator::change_to_extended_form),
    (18, Mutator::add_modifier),
    (4, Mutator::drop_modifier),
    (3, Mutator::move_or_repeat_modifier),
    (5, Mutator::change_number),
    (1, Mutator::change_punctuation),
];

impl Mutator {
    pub fn mutate(&mut self, statement: &mut Statement) {
        loop {
            let mut ticket = self
                .rng
                .u32(..MUTATIONS.iter().map(|(weight, _)| weight).sum::<u32>());
            let chosen = MUTATIONS.iter().find(|(weight, _)| {
                let wins = ticket < *weight;
                ticket = ticket.saturating_sub(*weight);
                wins
            });
            if chosen
                .and_then(|(_, mutation)| mutation(self, statement))
                .is_some()
            {
                return;
            }
        }
    }

    /// Rewrites one register; `rewrite` changes it, or returns other text for it.
    fn edit_register(
        &mut self,
        statement: &mut Statement,
        rewrite: impl FnOnce(&mut Self, &mut Register) -> Option<String>,
    ) -> Option<()> {
        let operand = self.rng.choice(&mut statement.operands)?;
        let mut register = self.rng.choice(Register::all_in(operand))?;
        let name = rewrite(self, &mut register).unwrap_or_else(|| register.name());
        *operand = register.replaced_by(&name);
        Some(())
    }

    /// Puts `text` in place of an operand, mostly a source, and keeps any modifiers around it.
    fn put(&mut self, statement: &mut Statement, text: String) -> Option<()> {
        let operands = &mut statement.operands;
        let at = match self.place_in(operands)? {
            0 => self.place_in(operands)?,
            at => at,
        };
        let register = self.rng.choice(Register::all_in(&operands[at]));
        operands[at] = register
            .map(|register| register.replaced_by(&text))
            .unwrap_or(text);
        Some(())
    }

    fn change_file(&mut self, statement: &mut Statement) -> Option<()> {
        self.edit_register(statement, |this, register| {
            let other = if register.file == "s" { "v" } else { "s" };
            register.file = this.pick(&[other, other, other, other, "a", "a", "v", "ttmp"]);
            if !this.one_in(8) && matches!(register.file, "s" | "ttmp") {
                let limit = if register.file == "s" { 96 } else { 16 };
                register.first =
                    (register.first % limit) & !(register.width.next_power_of_two().min(4) - 1);
                register.half = "";
            }
            None
        })
    }

    fn change_width(&mut self, statement: &mut Statement) -> Option<()> {
        self.edit_register(statement, |this, register| {
            let (width, any) = (
                register.width,
                this.pick(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 16, 32]),
            );
            register.width = this
                .pick(&[width + 1, width - 1, width * 2, width / 2, any])
                .max(1);
            None
        })
    }

    fn change_index(&mut self, statement: &mut Statement) -> Option<()> {
        self.edit_register(statement, |this, register| {
            let end = this.pick(match register.file {
                "s" => &[102, 104, 106, 108, 128][..],
                "ttmp" => &[12, 16],
                _ => &[128, 128, 256, 256, 256, 1024],
            });
            let last_that_fits = u32::saturating_sub(end, register.width);
            let (near, any) = (register.first + this.rng.u32(1..5), this.rng.u32(..end));
            register.first = this.pick(&[
                near,
                near,
                any,
                any & !3,
                0,
                last_that_fits,
                last_that_fits + 1,
                end,
            ]);
            None
        })
    }

    fn change_half(&mut self, statement: &mut Statement) -> Option<()> {
        if self.one_in(4) {
            for operand in &mut statement.operands {
                *operand = operand.replace(".l", "").replace(".h", "");
            }
            return Some(());
        }
        self.edit_register(statement, |this, register| {
            register.half = this.pick(&["", ".l", ".h", ".h"]);
            None
        })
    }

    fn respell_register(&mut self, statement: &mut Statement) -> Option<()> {
        self.edit_register(
            statement,
            |this,
             &mut Register {
                 file,
                 first,
                 width,
                 half,
                 ..
             }| {
                let step = this.pick(&[1, 1, 2]);
                let members: Vec<_> = (0..width)
                    .map(|at| format!("{file}{}", first + at * step))
                    .collect();
                let file = if file == "a" { "acc" } else { file };
                Some(match this.rng.u32(..4) {
                    0 => format!("{file}[{first}:{first}+{}]{half}", width - 1),
                    1 => format!("{file}[{first}]{half}"),
                    _ => format!("[{}]", members.join(",")),
                })
            },
        )
    }

    /// Repeats an operand, which matters to the constant bus, the literal count and the overlap rules.
    fn copy_operand(&mut self, statement: &mut Statement) -> Option<()> {
        let copy = self.rng.choice(&statement.operands)?.clone();
        *self.rng.choice(&mut statement.operands)? = copy;
        Some(())
    }

    fn put_special_register(&mut self, statement: &mut Statement) -> Option<()> {
        let special = self.word(&["special"]);
        self.put(statement, special)
    }

    fn put_constant(&mut self, statement: &mut Statement) -> Option<()> {
        let constant = self.constant();
        if self.one_in(8) {
            self.put(statement, constant.clone())?;
        }
        self.put(statement, constant)
    }

    fn put_register(&mut self, statement: &mut Statement) -> Option<()> {
        let register = self.any_register();
        self.put(statement, register)
    }

    fn put_symbolic_operand(&mut self, statement: &mut Statement) -> Option<()> {
        *self.rng.choice(&mut statement.operands)? = self.word(&["symbolic"]);
        Some(())
    }

    fn wrap_operand(&mut self, statement: &mut Statement) -> Option<()> {
        let operand = self.rng.choice(&mut statement.operands)?;
        *operand = self.word(&["wrapper"]).replace('X', operand);
        Some(())
    }

    fn drop_operand(&mut self, statement: &mut Statement) -> Option<()> {
        statement
            .operands
            .remove(self.place_in(&statement.operands)?);
        Some(())
    }

    fn add_operand(&mut self, statement: &mut Statement) -> Option<()> {
        let operand = match self.rng.u32(..4) {
            0 => self.constant(),
            1 => self.any_register(),
            _ => self.pick(&["vcc", "vcc_lo", "off", "null"]).into(),
        };
        statement
            .operands
            .insert(self.rng.usize(..=statement.operands.len()), operand);
        Some(())
    }

    fn change_suffix(&mut self, statement: &mut Statement) -> Option<()> {
        let keeps_none = statement.base() != statement.mnemonic && !self.one_in(3);
        let suffix = if keeps_none {
            String::new()
        } else {
            self.word(&["suffix"])
        };
        statement.mnemonic = statement.base().to_owned() + &suffix;
        Some(())
    }

    /// Tries SDWA or DPP on an instruction that may have no such form.
    fn change_to_extended_form(&mut self, statement: &mut Statement) -> Option<()> {
        let base = statement.base().strip_prefix("v_")?;
        let (suffix, list) = self.pick(&[
            ("", "control"),
            ("_dpp", "control"),
            ("_e64_dpp", "control"),
            ("_sdwa", "sdwa"),
        ]);
        statement.mnemonic = format!("v_{base}{suffix}");
        statement.modifiers.push(self.word(&[list]));
        Some(())
    }

    /// If the statement has the modifier already, this mostly changes its value.
    fn add_modifier(&mut self, statement: &mut Statement) -> Option<()> {
        let (_, likely) = LIKELY_MODIFIERS
            .iter()
            .find(|(part, _)| statement.mnemonic.contains(part))?;
        let lists = if self.one_in(8) {
            &ALL_MODIFIERS
        } else {
            *likely
        };
        let (added, modifiers) = (self.word(lists), &mut statement.modifiers);
        let same_name = |old: &String| old.split(':').next() == added.split(':').next();
        match modifiers.iter().position(same_name) {
            Some(at) if !self.one_in(8) => modifiers[at] = added,
            _ => modifiers.insert(self.rng.usize(..=modifiers.len()), added),
        }
        Some(())
    }

    fn drop_modifier(&mut self, statement: &mut Statement) -> Option<()> {
        let at = self.place_in(&statement.modifiers)?;
        let end = if self.one_in(4) {
            statement.modifiers.len()
        } else {
            at + 1
        };
        statement.modifiers.drain(at..end);
        Some(())
    }

    fn move_or_repeat_modifier(&mut self, statement: &mut Statement) -> Option<()> {
        let modifiers = &mut statement.modifiers;
        let at = self.place_in(modifiers)?;
        let modifier = if self.one_in(3) {
            modifiers[at].clone()
        } else {
            modifiers.remove(at)
        };
        modifiers.insert(self.rng.usize(..=modifiers.len()), modifier);
        Some(())
    }

    fn change_number(&mut self, statement: &mut Statement) -> Option<()> {
        let parts = if self.one_in(3) {
            &mut statement.operands
        } else {
            &mut statement.modifiers
        };
        let part = self.rng.choice(parts)?;
        let starts: Vec<_> = part
            .match_indices(|character: char| character.is_ascii_digit())
            .map(|(at, _)| at)
            .filter(|&at| at == 0 || part[..at].ends_with([':', '(', '[', ',', ' ']))
            .collect();
        let start = self.rng.choice(starts)?;
        let length = part[start..]
            .bytes()
            .take_while(u8::is_ascii_alphanumeric)
            .count();
        part.replace_range(start..start + length, &self.number().to_string());
        Some(())
    }

    fn change_punctuation(&mut self, statement: &mut Statement) -> Option<()> {
        match self.rng.u32(..4) {
            0 => statement.mnemonic.make_ascii_uppercase(),
            1 => statement.modifiers.insert(0, statement.operands.pop()?),
            2 => statement
                .modifiers
                .insert(self.rng.usize(..=statement.modifiers.len()), ",".into()),
            _ => {
                let modifier = self.rng.choice(&mut statement.modifiers)?;
                *modifier = modifier.replace(':', " : ");
            }
        }
        Some(())
    }
}

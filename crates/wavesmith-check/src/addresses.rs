//! Works out where `s_getpc_b64` and some additions make a jump go.

use wavesmith_isa::{Access, ArgumentValue, Inst, RegisterFile, Traits};
use wavesmith_object::{Object, RelocationKind};

use crate::finding::Site;
use crate::op::Op;
use crate::registers::{Use, tag};
use crate::routines::{referent, relocation_at};

#[derive(Clone, Copy)]
enum Value {
    Number(i32),
    /// The low half of an address, and the index of the step that it began at.
    Address(Site, usize),
}

/// What some SGPRs and SCC hold, along one run of instructions.
#[derive(Clone, Default)]
pub struct Known(Vec<(u16, Value)>);

impl Known {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `op` is taken, if it is a branch that can go only one way.
    #[inline]
    pub fn decision(&self, op: &Op) -> Option<bool> {
        let (_, Value::Number(scc)) = self.0.iter().find(|it| it.0 == Access::SCC)? else {
            return None;
        };
        Some((op.mnemonic.strip_prefix("s_cbranch_scc")? == "1") == (*scc != 0))
    }

    fn operand(&self, inst: &Inst, role: &str) -> Option<Value> {
        match inst.arguments().find(|it| it.role == role)?.value {
            ArgumentValue::Constant(number) => Some(Value::Number(number as i32)),
            ArgumentValue::Registers {
                file: RegisterFile::Scalar,
                first,
                ..
            } => Some(self.0.iter().find(|it| it.0 == first)?.1),
            _ => None,
        }
    }

    /// Where an indirect jump goes, and the step from which that holds.
    pub fn destination(&self, inst: &Inst, site: Site, index: usize) -> Option<(Site, usize)> {
        match (self.operand(inst, "src0")?, inst.mnemonic()) {
            (Value::Number(distance), "s_add_pc_i64") => Some((
                moved(site, distance.wrapping_add(inst.size() as i32)),
                index,
            )),
            (Value::Address(site, since), _) => Some((site, since)),
            _ => None,
        }
    }

    /// The address that the instruction works out or jumps to, and the step from which that holds.
    pub fn address(
        &self,
        object: &Object,
        inst: &Inst,
        site: Site,
        index: usize,
    ) -> Option<(Site, usize)> {
        match self.result(object, inst, site) {
            Some(Value::Address(to, since)) => Some((to, since)),
            _ if inst.traits().has(Traits::INDIRECT) => self.destination(inst, site, index),
            _ => None,
        }
    }

    /// Takes in the scalar instruction at `site`, which is step number `index`.
    #[inline]
    pub fn step(&mut self, object: &Object, inst: &Inst, site: Site, index: usize, uses: &[Use]) {
        let value = match inst.mnemonic() {
            "s_getpc_b64" | "s_get_pc_i64" => Some(Value::Address(moved(site, 4), index)),
            _ if self.0.is_empty() => return,
            _ => self.result(object, inst, site),
        };
        for written in uses.iter().filter(|it| it.has(tag::WRITES)) {
            self.0
                .retain(|it| !written.registers.range().contains(&it.0));
            self.0.extend(
                value
                    .filter(|_| written.has(tag::RESULT) || inst.mnemonic().starts_with("s_cmp"))
                    .map(|it| (written.registers.first, it)),
            );
        }
        if !self.0.iter().any(|it| matches!(it.1, Value::Address(..))) {
            self.0.clear();
        }
    }

    fn result(&self, object: &Object, inst: &Inst, site: Site) -> Option<Value> {
        let sign = match inst.mnemonic() {
            "s_mov_b32" | "s_mov_b64" => return self.operand(inst, "src0"),
            "s_cmp_ge_i32" if object.linked || inst.literal().is_none() => {
                match (self.operand(inst, "src0")?, self.operand(inst, "src1")?) {
                    (Value::Number(left), Value::Number(right)) => {
                        return Some(Value::Number((left >= right).into()));
                    }
                    _ => return None,
                }
            }
            "s_abs_i32" => match self.operand(inst, "src0")? {
                Value::Number(number) => return Some(Value::Number(number.wrapping_abs())),
                Value::Address(..) => return None,
            },
            "s_add_u32" | "s_add_i32" | "s_add_co_u32" | "s_add_co_i32" | "s_add_nc_u64" => 1,
            "s_sub_u32" | "s_sub_i32" | "s_sub_co_u32" | "s_sub_co_i32" | "s_sub_nc_u64" => -1,
            _ => return None,
        };
        let literal = inst
            .literal()
            .map(|it| site.offset + it.offset as u64)
            .filter(|_| !object.linked);
        let relocation =
            literal.and_then(|offset| relocation_at(object.section(site.section), offset));
        match (
            self.operand(inst, "src0")?,
            self.operand(inst, "src1")?,
            relocation,
        ) {
            (Value::Address(base, since), _, Some(relocation)) => {
                let is_relative = matches!(
                    relocation.kind,
                    RelocationKind::Rel32 | RelocationKind::Rel32Lo | RelocationKind::Rel64
                );
                let symbol = referent(object, relocation).filter(|_| is_relative && sign == 1)?;
                Some(Value::Address(
                    moved(symbol, base.offset.wrapping_sub(relocation.offset) as i32),
                    since,
                ))
            }
            (Value::Address(base, since), Value::Number(step), None) => {
                Some(Value::Address(moved(base, step.wrapping_mul(sign)), since))
            }
            (Value::Number(step), Value::Address(base, since), None) if sign == 1 => {
                Some(Value::Address(moved(base, step), since))
            }
            (Value::Number(left), Value::Number(right), None) => {
                Some(Value::Number(left.wrapping_add(right.wrapping_mul(sign))))
            }
            _ => None,
        }
    }
}

pub fn moved(site: Site, distance: i32) -> Site {
    Site {
        offset: site.offset.wrapping_add_signed(distance.into()),
        ..site
    }
}

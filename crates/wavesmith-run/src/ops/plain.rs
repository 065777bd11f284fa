//! Short cuts for the commonest instructions: one formula on whole 32-bit registers, with no modifier.
//!
//! `vector` and `scalar` give the same results, but ask about much that these never have.

use super::operand::Place;
use super::vector::{Vector, Workspace};
use crate::finding::Result;
use crate::meaning::{Formula, Inputs, LaneLoop, Values};
use crate::wave::{Wave, ZEROS};

/// A scalar register or a constant, which is read without a branch.
#[derive(Clone, Copy, Default)]
pub struct Uniform {
    code: u8,
    mask: u32,
    constant: u32,
}

impl Uniform {
    pub fn of(place: Place) -> Option<Uniform> {
        let (code, mask, constant) = match place {
            Place::Scalar(code) => (code, u32::MAX, 0),
            Place::Constant(value) => (0, 0, value as u32),
            _ => return None,
        };
        Some(Uniform {
            code,
            mask,
            constant,
        })
    }

    #[inline(always)]
    fn read(self, wave: &Wave) -> u32 {
        wave.scalar(self.code) & self.mask | self.constant
    }
}

pub struct PlainScalar {
    pub formula: Formula,
    pub sources: [Uniform; 3],
    pub result: u8,
    pub writes_scc: bool,
}

impl PlainScalar {
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave) {
        let [a, b, c] = &self.sources;
        let values = Values {
            sources: [
                a.read(wave).into(),
                b.read(wave).into(),
                c.read(wave).into(),
            ],
            k: wave.scc(),
            ..Values::default()
        };
        let (result, flag) = self.formula.one(&values, &wave.mode);
        if self.writes_scc {
            wave.set_scc(flag | !self.formula.gives_bit & (result != 0));
        }
        wave.set(self.result, result, false);
    }
}

#[derive(Clone, Copy)]
pub enum Word {
    Absent,
    Register(u16),
    Uniform(Uniform),
}

pub struct PlainVector {
    pub lane_loop: LaneLoop,
    pub sources: [Word; 3],
    /// The scalar registers of the masks that come in and go out.
    pub condition: Option<u8>,
    pub mask: Option<u8>,
    pub result: Option<u16>,
    /// For the rounding modes other than to nearest.
    pub general: Box<Vector>,
}

impl PlainVector {
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, workspace: &mut Workspace) -> Result<()> {
        if wave.mode.is_directed() {
            return self.general.run(wave, workspace);
        }
        let (is_wave64, mut sources) = (wave.is_wave64, [[&ZEROS; 2]; 3]);
        let spares = workspace.sources.iter_mut();
        for ((lanes, source), [spare, _]) in sources.iter_mut().zip(&self.sources).zip(spares) {
            match *source {
                Word::Absent => break,
                Word::Register(index) => lanes[0] = &wave.vgprs[usize::from(index)],
                Word::Uniform(uniform) => {
                    spare.broadcast(uniform.read(wave), is_wave64);
                    lanes[0] = spare;
                }
            }
        }
        if let Some(code) = self.condition {
            workspace.condition.spread(wave.mask(code), is_wave64);
        }
        let inputs = Inputs {
            sources,
            k: &workspace.condition,
            m: 0,
            mode: &wave.mode,
            is_wave64,
        };
        let (outputs, exec) = (&mut workspace.outputs[0], wave.exec());
        (self.lane_loop)(&inputs, outputs);
        if let Some(index) = self.result {
            wave.vgprs[usize::from(index)].merge(&outputs.result[0], exec, is_wave64);
        }
        if let Some(code) = self.mask {
            wave.set(code, outputs.flags.gather(is_wave64) & exec, is_wave64);
        }
        Ok(())
    }
}

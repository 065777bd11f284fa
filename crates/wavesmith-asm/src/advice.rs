//! The way out of a faulty instruction.

use wavesmith_isa::Target;
use wavesmith_text::{Fault, Span};

use crate::Assembler;

/// Advice takes several readings of a line, and nobody reads more faults than this.
const MOST_ADVISED: usize = 1000;

impl Assembler<'_> {
    #[cold]
    #[inline(never)]
    pub fn advise(
        &mut self,
        mut fault: Fault,
        target: &Target,
        mnemonic: Span,
        text: &[u8],
    ) -> Fault {
        if self.reports.raised > MOST_ADVISED || self.abandoned {
            fault.0.fix = None;
            return fault;
        }
        let fault = self.suggest_macro(fault, mnemonic.of(text));
        wavesmith_isa::advise(fault, target, mnemonic, text, self)
    }
}

//! The way out of a faulty instruction.

use wavesmith_isa::Target;
use wavesmith_text::{Fault, Span};

use crate::Assembler;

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
        if !self.is_worth_advising() {
            // It has not been tried.
            fault.0.fix = None;
            return fault;
        }
        let fault = wavesmith_isa::advise(fault, target, mnemonic, text, self);
        self.suggest_macro(fault, mnemonic.of(text))
    }
}

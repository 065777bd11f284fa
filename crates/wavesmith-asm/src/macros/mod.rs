//! Macros and repeats.
use crate::{Assembler, source::Text};
use std::{marker::PhantomData, rc::Rc};
use wavesmith_text::{Cursor, Fault, Span};

pub struct Replay<'a>(PhantomData<&'a ()>);

#[derive(Default)]
pub struct Macros<'a>(PhantomData<&'a ()>);

impl<'a> Macros<'a> {
    pub fn find(&self, _: &[u8]) -> Option<u32> {
        None
    }
    pub fn name(&self, _: u32) -> &str {
        ""
    }
    pub fn recycle(&mut self, _: Rc<Text<'a>>) {}
}

impl Assembler<'_> {
    pub fn invoke(&mut self, _: u32, _: Span, _: &mut Cursor) -> Result<(), Fault> {
        Ok(())
    }
    pub fn end_frame(&mut self) {
        self.pop_frame()
    }
    pub fn suggest_macro(&self, fault: Fault, _: &[u8]) -> Fault {
        fault
    }
}

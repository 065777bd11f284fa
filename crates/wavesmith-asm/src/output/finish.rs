//! The steps from the last statement to the object.

use wavesmith_isa::Target;
use wavesmith_object::Object;

use super::backend::Backend;
use super::dwarf;
use super::source_map::SourceMap;

impl Backend<'_, '_> {
    /// Nothing, if a fault stops it. After any other error, the object lacks what was at fault.
    pub fn finish(mut self, target: Target) -> Option<Object<'static>> {
        self.lay_out();
        if !self.reports.abandoned {
            dwarf::write(&mut self);
            self.lay_out();
        }
        if self.reports.abandoned {
            return None;
        }
        self.complete_descriptors();
        let object = self.build_object(target);
        self.symbols.report_late_wraps(self.reports);
        Some(object)
    }

    pub fn take_source_map(self) -> SourceMap {
        let recorder = std::mem::take(&mut self.output.recorder);
        recorder.finish(&self.reports.files, &self.output.sections)
    }
}

//! `.cg_profile`: how often one function calls another, for a linker that orders sections by it.

use wavesmith_object::{RelocationKind, SectionId, elf};
use wavesmith_text::{Cursor, Expressions, Fault};

use crate::Assembler;
use crate::fixups::Relocation;
use crate::source::Location;
use crate::symbols::{State, SymbolId};

pub struct Call {
    /// The caller and the callee.
    ends: [(SymbolId, Location); 2],
    count: u64,
}

impl Assembler<'_> {
    pub(super) fn call_graph_edge(&mut self, cursor: &mut Cursor) -> Result<(), Fault> {
        let mut end = || {
            let (id, span) = self.symbol(cursor)?;
            cursor.expect(b',')?;
            Ok::<_, Fault>((id, self.locate(span)))
        };
        let ends = [end()?, end()?];
        let count = self.constant_in(cursor, "the number of calls", 0, i64::MAX)? as u64;
        self.call_graph.push(Call { ends, count });
        Ok(())
    }

    /// The section that will be `id`: a count for each call, whose ends are two relocations.
    pub fn call_graph_section(
        &mut self,
        id: SectionId,
        relocations: &mut Vec<Relocation>,
    ) -> wavesmith_object::Section<'static> {
        let mut counts = Vec::new();
        for call in std::mem::take(&mut self.call_graph) {
            for (mut symbol, location) in call.ends {
                match (self.symbols[symbol].temporary, self.symbols[symbol].state) {
                    (true, State::Label(place)) => {
                        symbol = self.sections[self.sections.section_of(place)].symbol
                    }
                    (true, _) => self.report_at(location, self.undefined_label(symbol)),
                    (false, _) => {}
                }
                relocations.push(Relocation {
                    section: id,
                    offset: counts.len() as u64,
                    kind: RelocationKind::None,
                    symbol: Some(symbol),
                    addend: 0,
                });
            }
            counts.extend(call.count.to_le_bytes());
        }
        let (name, kind) = (
            b".llvm.call-graph-profile",
            elf::SHT_LLVM_CALL_GRAPH_PROFILE,
        );
        let mut section = wavesmith_object::Section::new(name.as_slice(), kind, elf::SHF_EXCLUDE);
        (section.data, section.entry_size) = (counts.into(), 8);
        section
    }
}

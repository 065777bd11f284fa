//! Cures one at a time, for an editor's quick fixes.

use std::collections::BTreeMap;

use wavesmith_asm::{Assembled, Included, Includes, Position, Statement};

use crate::distances::Build;
use crate::source::Source;
use crate::{Cure, insert};

/// Each cure is tried by assembling the source again, so only the first few get a place.
const MOST_TRIALS: usize = 16;

/// The statement that each cure goes before, unless that would spoil the code. A person chooses
/// these, so one may be in a macro whose other expansions do not need it.
pub fn places(source: &mut Source, cures: &[&Cure]) -> Vec<Option<Statement>> {
    let Ok(build) = Build::new(source.assemble(source.text)) else {
        return vec![None; cures.len()];
    };
    let (pinned, mut trials) = (build.pinned(), 0..MOST_TRIALS);
    let place = |cure: &&Cure| {
        let index = build.index_of(cure.before).filter(|&it| !pinned[it])?;
        let statement =
            Some(&build.statements[index]).filter(|it| it.offset == cure.before.offset)?;
        trials.next()?;
        let cured = Build::new(assemble_with(source, &statement.position, cure)).ok()?;
        build
            .spoiled_by(&cured)
            .is_empty()
            .then(|| statement.clone())
    };
    cures.iter().map(place).collect()
}

/// The source as it would assemble with `cure` at `position`, in whichever file that is.
fn assemble_with(source: &mut Source, position: &Position, cure: &Cure) -> Assembled {
    struct Edited<'a, Edit>(&'a mut dyn Includes, Edit);

    impl<Edit: Fn(&str, Vec<u8>) -> Vec<u8>> Includes for Edited<'_, Edit> {
        fn read(&mut self, name: &str, from: &str) -> Result<Included, String> {
            let Included { path, bytes } = self.0.read(name, from)?;
            let bytes = self.1(&path, bytes);
            Ok(Included { path, bytes })
        }
    }

    let lines = BTreeMap::from([(position.offset as usize, &cure.instructions[..])]);
    let edit = |path: &str, text: Vec<u8>| match path == position.file
        && position.offset as usize <= text.len()
    {
        true => insert::instructions(&text, &lines).0,
        false => text,
    };
    let text = edit(source.name, source.text.into());
    let mut edited = Source {
        name: source.name,
        text: &text,
        options: source.options,
        includes: &mut Edited(source.includes, edit),
    };
    edited.assemble(&text)
}

/// What to put in `text` at `offset`, in the style of the line that is there.
pub fn insertion(text: &[u8], offset: usize, cure: &Cure) -> Vec<u8> {
    let (cured, _) =
        insert::instructions(text, &BTreeMap::from([(offset, &cure.instructions[..])]));
    cured[offset..offset + cured.len() - text.len()].into()
}

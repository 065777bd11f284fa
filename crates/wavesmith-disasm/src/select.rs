//! Picks one kernel, and the code and data that it reaches.

use wavesmith_object::{Error, Object, Referent, elf};
use wavesmith_program::Site;

use crate::decode::Decoded;
use crate::demangle;
use crate::layout::Layout;
use crate::references::{Goal, References};

/// Which pieces and which symbols without a place are listed; nothing stands for all.
pub struct Selection(Option<(Vec<bool>, Vec<bool>)>);

/// The index of the one kernel that goes by `name`.
pub fn kernel(layout: &Layout, name: &str) -> Result<usize, Error> {
    const MOST_SHOWN: usize = 8;
    let kernels = &layout.kernels;
    let exact = kernels.iter().position(|it| it.name == name.as_bytes());
    let found = match exact {
        Some(index) => vec![index],
        None => Vec::from_iter((0..kernels.len()).filter(|&at| kernels[at].goes_by(name))),
    };
    let shown = name.escape_debug();
    match found[..] {
        [index] => Ok(index),
        [] => {
            let names = kernels.iter().filter_map(|it| str::from_utf8(it.name).ok());
            let help = match wavesmith_text::nearest(name.as_bytes(), names) {
                Some(near) => format!("did you mean `{}`?", near.escape_debug()),
                None => "`wavesmith info` lists the kernels".into(),
            };
            Err(
                Error::new("unknown-kernel", format!("no kernel is named `{shown}`"))
                    .with_help(help),
            )
        }
        _ => {
            let names = found.iter().take(MOST_SHOWN).map(|&at| kernels[at].name);
            let names = names.map(|it| format!("`{}`", demangle(it).unwrap_or_default()));
            let message = format!("{} kernels are named `{shown}`", found.len());
            let help = format!(
                "give more of the name, as in {}",
                Vec::from_iter(names).join(", ")
            );
            Err(Error::new("ambiguous-kernel", message).with_help(help))
        }
    }
}

impl Selection {
    pub fn new(
        object: &Object,
        layout: &Layout,
        decoded: &Decoded,
        references: &References,
        kernel: Option<usize>,
    ) -> Selection {
        let Some(kernel) = kernel else {
            return Selection(None);
        };
        let mut pieces = vec![false; layout.pieces.len()];
        let mut symbols = vec![false; object.symbols.len()];
        let piece_at = |place: Site| layout.lists(place.section).then(|| layout.piece_at(place));
        let mut waiting = Vec::from_iter(piece_at(layout.kernels[kernel].place));
        for (section, range) in object.sections.iter().zip(&layout.ranges) {
            // The hardware fetches ahead into the padding that ends the code.
            let ends = range
                .clone()
                .rev()
                .take(2)
                .filter(|&at| decoded.pieces[at].is_padding);
            waiting.extend(ends);
            if section.kind == elf::SHT_NOTE {
                waiting.extend(range.clone());
            }
        }
        while let Some(index) = waiting.pop() {
            if std::mem::replace(&mut pieces[index], true) {
                continue;
            }
            let piece = &layout.pieces[index];
            for reference in references.within(piece) {
                let place = match reference.goal {
                    Goal::Symbol(id) => {
                        symbols[id.0 as usize] = true;
                        Site::of_referent(object, Referent::Symbol(id))
                    }
                    Goal::Label(place) | Goal::Hidden(place) => Some(place),
                    Goal::Nothing => None,
                };
                waiting.extend(place.and_then(piece_at));
            }
            // A function or a variable may span several pieces.
            let size = piece.symbol.map_or(0, |id| object.symbol(id).size);
            let after = index + 1..layout.ranges[piece.section.0 as usize].end;
            let is_spanned = |&at: &usize| layout.pieces[at].start - piece.start < size;
            waiting.extend(after.clone().take_while(is_spanned));
            waiting.extend(after.take(decoded.pieces[index].falls_through.into()));
        }
        Selection(Some((pieces, symbols)))
    }

    pub fn is_whole(&self) -> bool {
        self.0.is_none()
    }

    pub fn has(&self, piece: usize) -> bool {
        self.0.as_ref().is_none_or(|(pieces, _)| pieces[piece])
    }

    pub fn needs(&self, symbol: usize) -> bool {
        self.0.as_ref().is_none_or(|(_, symbols)| symbols[symbol])
    }
}

//! The first lines: how to rebuild, what was lost, and the target.

use wavesmith_isa::{Features, Setting, Target};
use wavesmith_object::OsAbi;
use wavesmith_text::print::Print;

use super::Printer;
use crate::layout::Content;

fn wave_option(wave32: bool) -> &'static str {
    if wave32 {
        "wavefrontsize32"
    } else {
        "wavefrontsize64"
    }
}

impl Printer<'_> {
    pub(super) fn heading(&mut self) {
        let listing = self.listing;
        let (object, target) = (listing.object, listing.target);
        let usual = Target::new(target.processor());
        let pieces = listing.layout.pieces.iter().enumerate();
        let code = pieces
            .filter(|&(index, it)| it.content == Content::Code && listing.selection.has(index));
        let waves = Vec::from_iter(code.map(|(_, piece)| piece.wave32));
        self.wave32 = waves.first().copied().unwrap_or(self.wave32);

        // LLVM takes these on its command line alone.
        let mut options = Vec::new();
        if self.wave32 != usual.has(Features::WAVE32) {
            options.push((wave_option(self.wave32), true));
        }
        if target.has(Features::TRUE16) != usual.has(Features::TRUE16) {
            options.push(("real-true16", target.has(Features::TRUE16)));
        }
        let mut features = options.clone();
        if waves.contains(&!self.wave32) {
            features.retain(|it| it.0 != wave_option(self.wave32));
            features.extend([true, false].map(|wave32| (wave_option(wave32), true)));
        }
        for (name, setting) in [("sramecc", target.sramecc()), ("xnack", target.xnack())] {
            if matches!(setting, Setting::On | Setting::Off) {
                features.push((name, setting == Setting::On));
            }
        }
        options.extend(
            (target.has(Features::NEWER) != usual.has(Features::NEWER))
                .then_some(("newer-encodings", target.has(Features::NEWER))),
        );
        let is_old = object.abi == OsAbi::Hsa && object.version < 4;
        options.extend(is_old.then_some(("legacy-abi", true)));
        options.extend(
            (target.xnack() == Setting::Unsupported && usual.xnack() == Setting::Any)
                .then_some(("fixed-xnack", true)),
        );

        let triple = match object.abi {
            OsAbi::Hsa => "amdgcn-amd-amdhsa",
            OsAbi::Pal => "amdgcn-amd-amdpal",
            OsAbi::Mesa3d => "amdgcn-mesa-mesa3d",
            OsAbi::None => "amdgcn--",
        };
        self.recipes(triple, &features, is_old);
        let sign = |on| if on { '+' } else { '-' };
        let options = Vec::from_iter(
            options
                .iter()
                .map(|&(name, on)| format!("{name}{}", sign(on))),
        );
        let id = format!(
            "\"{triple}--{}\"",
            if is_old {
                old_id(&target)
            } else {
                target.to_string()
            }
        );
        let version = (".amdhsa_code_object_version", object.version.to_string());
        let mut own = Vec::from_iter(
            (!options.is_empty()).then(|| (".wavesmith_options", options.join(", "))),
        );
        let mut common = vec![(".amdgcn_target", id)];
        // An LLVM that knows the old versions has no directive for them, and v2 none for targets.
        if is_old {
            own.push(version);
            own.extend(common.pop_if(|_| object.version == 2));
        } else if object.abi == OsAbi::Hsa {
            common.insert(0, version);
        }
        if !own.is_empty() {
            self.for_wavesmith(&own);
        }
        for (directive, operands) in common {
            self.line(directive, &operands);
        }
    }

    fn recipes(&mut self, triple: &str, features: &[(&str, bool)], is_old: bool) {
        let (object, out) = (self.listing.object, &mut self.out);
        let stage = if object.linked {
            "FILE.s -o FILE.co"
        } else {
            "-c FILE.s -o FILE.o"
        };
        out.text(&format!("; Rebuild with: wavesmith as {stage}\n"));
        if self.listing.options.editable {
            out.text(
                "; LLVM does not know `unused_bits`. Without it, an instruction does the same.\n",
            );
        }
        let gpu = object.target.processor().name;
        out.text(&format!(
            "; Or with LLVM: llvm-mc -triple={triple} -mcpu={gpu}"
        ));
        for (index, &(name, on)) in features.iter().enumerate() {
            out.text(if index == 0 { " -mattr=" } else { "," });
            out.text(if on { "+" } else { "-" });
            out.text(name);
        }
        if is_old {
            out.text(&format!(" --amdhsa-code-object-version={}", object.version));
        }
        out.text(" -filetype=obj FILE.s -o FILE.o\n");
        if self.listing.target.has(Features::LLVM24) {
            out.text("; That takes LLVM 24 or later.\n");
        } else if self.listing.target.has(Features::NEWER) {
            out.text(
                "; LLVM 22 differs in the unused source fields of VOP3, which have no effect.\n",
            );
        }
        for warning in &self.listing.warnings {
            out.text(&format!(
                "; warning: {}\n",
                warning.message.replace(char::is_control, " ")
            ));
        }
        out.push(b'\n');
    }

    /// Lines that other assemblers pass over.
    fn for_wavesmith(&mut self, lines: &[(&str, String)]) {
        self.line(".ifdef", ".wavesmith");
        for (directive, operands) in lines {
            self.line(directive, operands);
        }
        self.out.text("\t.endif\n");
    }

    pub(super) fn set_wave_size(&mut self, wave32: bool) {
        if std::mem::replace(&mut self.wave32, wave32) != wave32 {
            self.for_wavesmith(&[(".wavesmith_options", format!("{}+", wave_option(wave32)))]);
        }
    }
}

/// As code object v3 spells it: `gfx908+xnack+sram-ecc`.
fn old_id(target: &Target) -> String {
    let mut id = String::from(target.processor().name);
    for (name, setting) in [("+xnack", target.xnack()), ("+sram-ecc", target.sramecc())] {
        id += if matches!(setting, Setting::On | Setting::Any) {
            name
        } else {
            ""
        };
    }
    id
}

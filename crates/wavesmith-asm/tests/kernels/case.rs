//! A source, the setup to assemble it with, and its result as one line of text.
//! `cargo xtask kernels` uses this file too.

use std::fmt::Write;

use wavesmith_asm::{Assembled, NoIncludes, Options, Traps, assemble};
use wavesmith_isa::Target;
use wavesmith_object::{Object, OsAbi};

pub const REFUSED: &str = "refused";

/// What stands for each character that a line of `recorded.tsv` cannot hold.
pub const STAND_INS: [(&str, &str); 3] = [("\n", "⏎"), ("\t", "⇥"), ("\r", "␍")];

/// A setup is a GPU or `none`, then any of `+feature`, `-feature`, `amdpal`, `mesa3d`, `legacy`,
/// and a code object version as in `v3`.
pub fn options(setup: &str) -> Options {
    let mut words = setup.split(' ');
    let gpu = words.next().filter(|&gpu| gpu != "none");
    let mut options = Options {
        target: gpu.map(|gpu| Target::parse(gpu).unwrap()),
        traps: Traps::Warn,
        ..Options::default()
    };
    for word in words {
        match (word, word.split_at(1), &mut options.target) {
            ("amdpal", ..) => options.abi = Some(OsAbi::Pal),
            ("mesa3d", ..) => options.abi = Some(OsAbi::Mesa3d),
            ("legacy", ..) => options.legacy = true,
            (_, ("v", version), _) => options.code_object_version = version.parse().ok(),
            (_, (sign, feature), Some(target)) => target.set_option(feature, sign == "+").unwrap(),
            _ => panic!("bad setup: {setup}"),
        }
    }
    options
}

pub fn run(setup: &str, source: &str) -> Assembled {
    assemble(
        "case.s",
        source.as_bytes(),
        &options(setup),
        &mut NoIncludes,
    )
}

pub fn result(setup: &str, source: &str) -> String {
    run(setup, source)
        .object
        .as_ref()
        .map_or(REFUSED.into(), summary)
}

/// The ABI, the sections that hold anything, and the symbols.
pub fn summary(object: &Object) -> String {
    let mut parts = Vec::new();
    for section in object.sections.iter().filter(|section| section.size() != 0) {
        let name = section.name.escape_ascii();
        let mut part = format!("{name} {} {}", section.flags, section.align);
        let mut was_zero = false;
        for (index, word) in section.data.chunks(4).enumerate() {
            let is_zero = word == [0; 4];
            if !is_zero {
                if was_zero || index == 0 {
                    _ = write!(part, " {}:", index * 4);
                }
                word.iter().for_each(|byte| _ = write!(part, "{byte:02x}"));
            }
            was_zero = is_zero;
        }
        _ = write!(part, " end {}", section.size());
        let mut relocations: Vec<_> = section.relocations.iter().collect();
        relocations.sort_by_key(|relocation| relocation.offset);
        for relocation in relocations {
            let name = object.name_of(relocation.referent).escape_ascii();
            let (offset, kind, addend) = (relocation.offset, relocation.kind, relocation.addend);
            _ = write!(part, " {offset}={kind:?}({name}{addend:+})");
        }
        parts.push(part);
    }
    for symbol in &object.symbols {
        let place = match symbol.definition {
            wavesmith_object::Definition::InSection { section, offset } => {
                format!("{}+{offset}", object.section(section).name.escape_ascii())
            }
            other => format!("{other:?}"),
        };
        let (name, binding, visibility) = (
            symbol.name.escape_ascii(),
            symbol.binding,
            symbol.visibility,
        );
        parts.push(format!(
            "{name} {place} {binding:?} {visibility:?} {} {}",
            symbol.kind, symbol.size
        ));
    }
    parts.sort();
    let abi = match object.abi {
        OsAbi::Hsa => format!("v{}", object.version),
        other => format!("{other:?}"),
    };
    format!("{abi}; {}", parts.join("; "))
}

/// The source that a line of `recorded.tsv` holds.
pub fn source(written: &str) -> String {
    let replace = |text: String, (real, shown): &(&str, &str)| text.replace(shown, real);
    STAND_INS.iter().fold(format!("{written}\n"), replace)
}

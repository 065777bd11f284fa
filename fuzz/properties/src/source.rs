//! Source text, after four bytes: two for the GPU, one of flags, and one that picks a property.

use wavesmith_asm::{
    Assembled, Included, Includes, Limits, Options, Position, TextOutput, Traps, assemble,
};
use wavesmith_check::source::Source;
use wavesmith_object::{Object, OsAbi};

use crate::samples::{self, Sample};
use crate::{SMALL, elf, gpu, switches};

const NAME: &str = "k.s";
const VIEWS: u8 = 6;

/// What the source may include: a few fixed files, and itself.
struct Files<'a>(&'a [u8]);

impl Includes for Files<'_> {
    fn read(&mut self, name: &str, _: &str) -> Result<Included, String> {
        let bytes = match name {
            "self.inc" => self.0,
            "macros.inc" => b".macro pair a, b=2\n.long \\a, \\b\n.endm\n",
            "open.inc" => b".if 1\n",
            "digits.bin" => b"0123456789",
            _ => return Err("no such file".into()),
        };
        let (path, bytes) = (name.into(), bytes.into());
        Ok(Included { path, bytes })
    }
}

fn options([machine, features, flags]: [u8; 3]) -> Options {
    let [legacy, warn, pal, debug_info, dwarf_5, old, older, _] = switches(flags);
    Options {
        target: gpu::from_bytes(machine, features),
        abi: pal.then_some(OsAbi::Pal),
        code_object_version: match (old, older) {
            (true, true) if legacy => Some(2),
            (_, true) => Some(4),
            _ => old.then_some(5),
        },
        legacy,
        debug_info,
        dwarf_version: dwarf_5.then_some(5),
        traps: if warn { Traps::Warn } else { Traps::Refuse },
        limits: Limits {
            expansion: SMALL,
            section_size: SMALL,
            entries: 4000,
            diagnostics: 200,
            ..Limits::default()
        },
        ..Options::default()
    }
}

pub fn run(input: &[u8]) -> bool {
    let Some((&[setup @ .., view], text)) = input.split_first_chunk::<4>() else {
        return false;
    };
    let options = options(setup);
    let with = |text: &[u8], change: &dyn Fn(&mut Options)| {
        let mut options = options.clone();
        change(&mut options);
        let assembled = assemble(NAME, text, &options, &mut Files(text));
        diagnostics_can_be_shown(&assembled);
        assembled
    };
    let plain = with(text, &|_| {});
    assert_ne!(plain.object.is_some(), plain.has_errors());
    let agrees = |other: Assembled, what: &str| {
        let is_cut_short = |it: &Assembled| {
            let mut names = it.diagnostics.iter().map(|it| it.name);
            names.any(|name| name.ends_with("-limit"))
        };
        if !is_cut_short(&plain) && !is_cut_short(&other) {
            assert!(plain.object == other.object, "{what} changes the object");
        }
    };
    match (view % VIEWS, &plain.object) {
        (0, _) => agrees(with(text, &|it| it.source_map = true), "a listing"),
        (1, _) => agrees(with(text, &|it| it.text = TextOutput::Expanded), "-E"),
        (2, _) => _ = with(text, &|it| it.text = TextOutput::Encodings),
        // CRLF may rightly change a quoted string, or the checksum in debug information.
        (3, _) if !options.debug_info && !text.iter().any(|it| b"\r\"'".contains(it)) => {
            let lines = Vec::from_iter(text.split(|&it| it == b'\n'));
            agrees(with(&lines.join(&b"\r\n"[..]), &|_| {}), "CRLF");
        }
        (4, Some(_)) => check_and_fix(text, &options),
        (_, Some(object)) => elf::is_usable(object, view / VIEWS),
        (_, None) => {}
    }
    plain.object.is_some()
}

fn check_and_fix(text: &[u8], options: &Options) {
    let mut source = Source {
        name: NAME,
        text,
        options,
        includes: &mut Files(text),
    };
    for found in source.check(&Default::default()).1.findings {
        can_be_shown(&found.diagnostic.position);
    }
    _ = wavesmith_check::fix::fix(&mut source, NAME, &Default::default());
}

fn diagnostics_can_be_shown(assembled: &Assembled) {
    for diagnostic in &assembled.diagnostics {
        can_be_shown(&diagnostic.position);
        let labels = diagnostic.labels.iter().map(|it| &it.position);
        let steps = diagnostic.chain.iter().map(|it| &it.position);
        labels.chain(steps).for_each(can_be_shown);
    }
}

fn can_be_shown(position: &Position) {
    let underlined = position.source_line.get(position.underline.clone());
    assert!(
        underlined.is_some() && position.line > 0 && position.column > 0,
        "{position:?}"
    );
}

fn setup(sample: &Sample) -> [u8; 3] {
    let [machine, features] = gpu::to_bytes(&sample.setup);
    let has = |word| u8::from(sample.setup.contains(word));
    [machine, features, has("legacy") | 2 | has("amdpal") << 2]
}

/// The objects that the samples give.
pub(crate) fn objects(samples: &[Sample]) -> impl Iterator<Item = Object<'static>> {
    samples.iter().filter_map(|sample| {
        let (text, options) = (sample.source.as_bytes(), options(setup(sample)));
        assemble(NAME, text, &options, &mut Files(text)).object
    })
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut all = samples::programs();
    all.extend(samples::cases());
    all.extend(samples::encodings().into_iter().map(|it| it.0));
    let seed = |(sample, view): (&Sample, u8)| {
        [&setup(sample)[..], &[view], sample.source.as_bytes()].concat()
    };
    all.iter().zip((0..VIEWS).cycle()).map(seed).collect()
}

pub fn words() -> Vec<Vec<u8>> {
    let marks = "\\ \\() \\@ \\+ \" ' ( ) [ ] /* */ // ; # \n \r , - < > << >> ! % @ . = : :: | 1f 1b \u{a0} \u{feff}";
    let mut words = Vec::from_iter(marks.split(' ').map(Vec::from));
    words.extend(samples::edge_numbers());
    words.extend(samples::keywords("crates/wavesmith-asm/src"));
    words
}

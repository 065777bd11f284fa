//! Instruction bytes, after two that pick the GPU.

use wavesmith_asm::{NoIncludes, Options, assemble};
use wavesmith_disasm::{Listing, bare_code};
use wavesmith_isa::{Inst, Target};

use crate::{gpu, samples};

/// Long inputs reach no more of the decoder, and are slower.
const LONGEST: usize = 256;

pub fn run(input: &[u8]) -> bool {
    let [machine, options, code @ ..] = input else {
        return false;
    };
    let Some(target) = gpu::from_bytes(*machine, *options) else {
        return false;
    };
    let code = &code[..code.len().min(LONGEST)];
    let (mut inst, mut rest) = (Inst::default(), code);
    let (mut text, mut decoded) = (Vec::new(), Vec::new());
    while !rest.is_empty() {
        let size = match inst.decode(&target, rest) {
            Ok(()) => {
                inst.print_plain(&target, &mut text);
                text.push(b'\n');
                decoded.extend(&rest[..inst.size()]);
                inst.size()
            }
            Err(undecodable) => undecodable.size,
        };
        assert!((1..=rest.len()).contains(&size));
        rest = &rest[size..];
    }
    assembles_to(&text, Some(target), &decoded);

    let (object, mut listing) = (bare_code(code, target), Vec::new());
    let listed = Listing::new(&object, Default::default()).unwrap();
    listed.write(&mut listing).unwrap();
    assembles_to(&listing, None, code);
    // Setting the checker up takes longer than all the rest, so it gets one input in eight.
    if code.iter().fold(0, |all, byte| all ^ byte) % 8 == 0 {
        wavesmith_check::check(&object, &Default::default());
    }
    !decoded.is_empty()
}

fn assembles_to(text: &[u8], target: Option<Target>, expected: &[u8]) {
    let options = Options {
        target,
        // The decoder reads what the hardware cannot do too. A listing has it as `.long`.
        allow: Vec::from_iter(target.map(|_| "hardware-limit".into())),
        ..Options::default()
    };
    let assembled = assemble("k.s", text, &options, &mut NoIncludes);
    let code = assembled.object.as_ref().map(|object| {
        let section = object.section_named(".text");
        section.map_or(&[][..], |it| &it.data)
    });
    assert!(
        code == Some(expected),
        "{}gives {code:02x?}, not {expected:02x?}: {:?}",
        String::from_utf8_lossy(text),
        assembled.diagnostics.first().map(|it| &it.message),
    );
}

pub fn seeds() -> Vec<Vec<u8>> {
    let runs = samples::encodings().into_iter();
    runs.map(|(sample, code)| [&gpu::to_bytes(&sample.setup)[..], &code].concat())
        .collect()
}

pub fn words() -> Vec<Vec<u8>> {
    // Operands that lengthen an instruction, and literals that have a shorter spelling.
    let operands = [0xe9, 0xea, 0xf9, 0xfa, 0xfe, 0xff].map(|it| vec![it]);
    let literals = [64, 0x3c00, 0x3f80_0000, 0x3ff0_0000u32].map(|it| it.to_le_bytes().into());
    [&operands[..], &literals, &samples::edge_integers()].concat()
}

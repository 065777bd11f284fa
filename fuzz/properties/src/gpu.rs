//! A target as two bytes of an input: the ELF machine number, which never changes, and options.

use wavesmith_isa::{Processor, Target};

const OPTIONS: [(&str, bool); 8] = [
    ("wavefrontsize64", true),
    ("real-true16", true),
    ("real-true16", false),
    ("newer-encodings", true),
    ("xnack", true),
    ("xnack", false),
    ("cumode", true),
    ("tgsplit", true),
];

pub fn from_bytes(machine: u8, options: u8) -> Option<Target> {
    let mut target = Target::new(Processor::with_machine(machine)?);
    for ((name, value), wanted) in OPTIONS.into_iter().zip(crate::switches(options)) {
        if wanted {
            // Not every GPU has every option.
            _ = target.set_option(name, value);
        }
    }
    Some(target)
}

/// The two bytes for the first GPU that `text` names, or else for gfx900.
pub fn to_bytes(text: &str) -> [u8; 2] {
    let mut words = text.split(|it: char| !it.is_ascii_alphanumeric());
    let processor = words.find_map(Processor::named);
    let processor = processor.or(Processor::named("gfx900"));
    let is_named = |&(name, value): &(&str, bool)| {
        text.contains(&format!("{}{name}", if value { '+' } else { '-' }))
    };
    let options = OPTIONS.iter().rev().map(is_named);
    [
        processor.map_or(0, |it| it.machine),
        options.fold(0, |bits, on| bits << 1 | u8::from(on)),
    ]
}

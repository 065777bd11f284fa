use crate::{Inst, Processor, Reason, Target};
use std::path::Path;
use wavesmith_text::{Cursor, Literals, Severity, name};

fn bytes_of(words: &str) -> Vec<u8> {
    let words = words
        .split(' ')
        .map(|it| u32::from_str_radix(it, 16).unwrap());
    words.flat_map(u32::to_le_bytes).collect()
}

fn text_of(inst: &Inst, target: &Target) -> String {
    let mut text = Vec::new();
    inst.print_plain(target, &mut text);
    String::from_utf8(text).unwrap()
}

/// The bytes of a statement that has no error and no trap.
fn assemble(text: &str, target: &Target) -> Result<Vec<u8>, String> {
    let (mut inst, mut literals) = (Inst::default(), Literals::default());
    let mut cursor = Cursor::new(text.as_bytes());
    let mnemonic = cursor.token_span();
    cursor.name();
    let error = inst
        .parse(target, mnemonic, &mut cursor, &mut literals)
        .err();
    match error.or(literals
        .reported
        .into_iter()
        .find(|it| it.severity == Severity::Trap && it.name != name::HARDWARE_LIMIT))
    {
        Some(fault) => Err(fault.0.message),
        None => Ok(inst.bytes().to_vec()),
    }
}

/// Columns: target, words, and the text, or the size in bytes and the reason.
#[test]
fn words_decode_as_listed() {
    let mut wrong = Vec::new();
    for line in include_str!("cases.tsv")
        .lines()
        .filter(|line| !line.starts_with('#'))
    {
        let [target, words, expected] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            panic!("malformed row {line}");
        };
        let (target, mut inst) = (Target::parse(target).unwrap(), Inst::default());
        let found = match inst.decode(&target, &bytes_of(words)) {
            Ok(()) => text_of(&inst, &target),
            Err(undecodable) => format!("{}\t{undecodable}", undecodable.size),
        };
        if found != expected {
            wrong.push(format!("{line} -> {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn unused_bits_must_be_unused() {
    let target = Target::parse("gfx1250").unwrap();
    let tensor = "tensor_load_to_lds s[8:11], s[16:23] unused_bits:[0x400001,0x7c000000]";
    assert_eq!(
        assemble(tensor, &target),
        Ok(bytes_of("d0310000 00000000 7c7c1008"))
    );
    let product = |rest| assemble(&format!("v_pk_mul_f32 v[0:1], v[2:3], {rest}"), &target);
    assert!(product("s[4:5] op_sel_hi:[1,0] unused_bits:[0,0x10000000]").is_ok());
    for (rest, fault) in [
        (
            "v[4:5] op_sel_hi:[1,0] unused_bits:[0,0x10000000]",
            "does not use",
        ),
        ("v[4:5] unused_bits:[0x10000]", "does not use"),
        ("v[4:5] unused_bits:[0,0,1]", "does not use"),
        ("v[4:5] unused_bits:[0x4000] clamp", "must come last"),
        ("v[4:5] unused_bits:[0x100000000]", "a mask"),
        ("v[4:5] unused_bits:[0,0,0,0,0]", "expected `]`"),
    ] {
        assert!(product(rest).is_err_and(|it| it.contains(fault)), "{rest}");
    }
}

#[test]
fn a_cut_instruction_never_reaches_past_the_end() {
    let target = Target::parse("gfx1030").unwrap();
    let whole = bytes_of("d5030007 0001ff03 12345678");
    for length in 0..whole.len() {
        let cut = Inst::default()
            .decode(&target, &whole[..length])
            .unwrap_err();
        let size = if length < 4 { length } else { length / 4 * 4 };
        assert_eq!((cut.size, cut.reason), (size, Reason::Truncated));
    }
}

#[test]
fn text_takes_the_place_of_a_target_or_a_literal() {
    let (target, mut inst) = (Target::parse("gfx900").unwrap(), Inst::default());
    let mut text = Vec::new();
    inst.decode(&target, &bytes_of("bf85fffd")).unwrap();
    assert_eq!((inst.branch_offset(), inst.literal()), (Some(-12), None));
    inst.print_with(&target, b"top; ", &mut text);
    inst.decode(&target, &bytes_of("8004ff04 00000010"))
        .unwrap();
    let literal = inst.literal().unwrap();
    assert_eq!(
        (literal.value, literal.offset, literal.takes_symbol),
        (16, 4, true)
    );
    inst.print_with(&target, b"f@rel32@lo", &mut text);
    assert_eq!(text, b"s_cbranch_scc1 top; s_add_u32 s4, s4, f@rel32@lo");
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }
}

/// Set `WAVESMITH_WORDS` for a longer run.
fn count() -> usize {
    std::env::var("WAVESMITH_WORDS").map_or(10_000, |count| count.parse().unwrap())
}

/// Whether the plain decoder takes the bytes. If it does, the general one must say the same.
fn is_plain(target: &Target, bytes: &[u8]) -> bool {
    let (mut plain, mut general) = (Inst::default(), Inst::default());
    if !plain.decode_plain(target, bytes) {
        return false;
    }
    assert_eq!(
        general.decode_any(target, bytes),
        Ok(()),
        "{target} {bytes:02x?}"
    );
    let parts = |it: &Inst| format!("{:?}", (it.form, it.bytes(), it.operands(), it.kinds));
    assert_eq!(parts(&plain), parts(&general), "{target} {bytes:02x?}");
    true
}

#[derive(Default)]
struct Trial {
    inst: Inst,
    decoded: usize,
    plain: usize,
    wrong: Vec<String>,
}

impl Trial {
    /// Returns how many bytes the decoder took.
    fn run(&mut self, target: &Target, bytes: &[u8]) -> usize {
        if let Err(undecodable) = self.inst.decode(target, bytes) {
            assert!((1..=bytes.len()).contains(&undecodable.size));
            if self.inst.decode_editable(target, bytes).is_ok() {
                let text = text_of(&self.inst, target);
                let again = assemble(&text, target);
                assert_eq!(
                    again.as_deref(),
                    Ok(&bytes[..undecodable.size]),
                    "{target} {text}"
                );
            }
            return undecodable.size;
        }
        let (text, taken) = (text_of(&self.inst, target), &bytes[..self.inst.size()]);
        let again = assemble(&text, target);
        if again.as_deref() != Ok(taken) && self.wrong.len() < 200 {
            self.wrong
                .push(format!("{target} {taken:02x?}: {text} -> {again:02x?}"));
        }
        self.decoded += 1;
        self.plain += usize::from(is_plain(target, bytes));
        taken.len()
    }

    fn finish(self, tried: usize) {
        println!("{} of {tried} decoded", self.decoded);
        assert!(self.wrong.is_empty(), "{}", self.wrong.join("\n"));
        assert!(self.decoded > tried / 10);
        assert!(self.plain > self.decoded / 10);
    }
}

#[test]
fn random_words_round_trip() {
    let mut processors = Vec::from_iter(Processor::all());
    processors.sort_by_key(|processor| processor.family as usize);
    processors.dedup_by_key(|processor| processor.family as usize);
    let (mut random, mut trial) = (Random(1), Trial::default());
    for &processor in &processors {
        for options in 0..4 {
            let mut target = Target::new(processor);
            target.set_option("real-true16", options & 1 != 0).unwrap();
            if options & 2 != 0 {
                // Some families have only one wave size.
                let _ = target.set_option("wavefrontsize64", true);
            }
            let words = (0..count() / 4).map(|_| random.next() as u32);
            let (bytes, mut at) = (Vec::from_iter(words.flat_map(u32::to_le_bytes)), 0);
            while at < bytes.len() {
                at += trial.run(&target, &bytes[at..]);
            }
        }
    }
    trial.finish(count() * processors.len());
}

/// Each file of `tests/encodings`, as its target and the bytes that LLVM gave its statements.
fn recorded() -> impl Iterator<Item = (Target, Vec<Vec<u8>>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/encodings");
    let mut paths = Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().path()));
    paths.retain(|path| path.extension() == Some("tsv".as_ref()));
    paths.sort();
    paths.into_iter().map(|path| {
        let mut parts = path.file_stem().unwrap().to_str().unwrap().split(',');
        let mut target = Target::parse(parts.next().unwrap()).unwrap();
        parts.for_each(|it| target.set_option(&it[1..], it.starts_with('+')).unwrap());
        let bytes = |line: &str| {
            let digits = line.split('\t').nth(1).filter(|it| !it.is_empty())?;
            let pairs = (0..digits.len()).step_by(2);
            pairs
                .map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok())
                .collect()
        };
        let rows = std::fs::read_to_string(&path).unwrap();
        let is_sound = |line: &&str| assemble(line.split('\t').next().unwrap(), &target).is_ok();
        (
            target,
            rows.lines().filter(is_sound).filter_map(bytes).collect(),
        )
    })
}

#[test]
fn what_assembles_without_a_trap_decodes() {
    let mut wrong = Vec::new();
    for (target, encodings) in recorded() {
        assert!(!encodings.is_empty());
        assert!(encodings.iter().filter(|it| is_plain(&target, it)).count() > 500);
        for bytes in encodings {
            if let Err(undecodable) = Inst::default().decode(&target, &bytes) {
                wrong.push(format!("{target} {bytes:02x?}: {undecodable}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn mutated_encodings_round_trip() {
    const SOURCES: [u8; 12] = [
        0x6a, 0x7c, 0x7d, 0x80, 0xc1, 0xe9, 0xf0, 0xf8, 0xf9, 0xfa, 0xfe, 0xff,
    ];
    const LITERALS: [u64; 8] = [
        0,
        64,
        !0,
        !99,
        0x3c00,
        0x3f80_0000,
        0x3ff0_0000,
        0x3ff0 << 48,
    ];
    let (mut random, mut trial, mut tried) = (Random(2), Trial::default(), 0);
    for (target, encodings) in recorded() {
        for _ in 0..count() / 4 {
            let mut bytes = encodings[random.below(encodings.len())].clone();
            for _ in 0..=random.below(3) {
                let at = random.below(bytes.len());
                match random.below(8) {
                    0 => bytes[at] = random.next() as u8,
                    1 => bytes[at & !3] = SOURCES[random.below(SOURCES.len())],
                    _ => bytes[at] ^= 1 << random.below(8),
                }
            }
            let literal = LITERALS.get(random.below(2 * LITERALS.len())).copied();
            bytes.extend(literal.unwrap_or_else(|| random.next()).to_le_bytes());
            trial.run(&target, &bytes);
            tried += 1;
        }
    }
    trial.finish(tried);
}

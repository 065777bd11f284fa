//! Batches, cures, slack and bundles.

use std::io;

use wavesmith::{
    Included, Includes, Options, Severity, assemble, assemble_many, assemble_many_with, bundle,
    check, disassemble, extract, fix, fix_with,
};

use crate::{KERNEL, code_object};

fn gfx942() -> Options {
    Options::new().target("gfx942".parse().unwrap())
}

/// Every file has this text.
struct Always(&'static str);

impl Includes for Always {
    fn read(&mut self, name: &str, _: &str) -> io::Result<Included> {
        Ok(Included::new(name, self.0))
    }
}

#[test]
fn a_batch_gives_what_each_source_gives_alone() {
    let source = |it: usize| match it % 7 {
        3 => (format!("{it}.s"), "s_endpgn".into()),
        _ => (format!("{it}.s"), format!("s_nop {it}\n s_endpgm")),
    };
    let sources = Vec::from_iter((0..40).map(source));
    let plain = |it: Result<wavesmith::Output, wavesmith::Error>| {
        it.map(|it| it.into_bytes()).map_err(|it| it.to_string())
    };
    let options = gfx942().debug_info(true);
    let alone = |(name, text): &(String, _)| assemble(text, &options.clone().file_name(name));
    let expected = Vec::from_iter(sources.iter().map(alone).map(plain));
    assert!(expected[0].is_ok() && expected[3].is_err());
    for threads in [0, 1, 3] {
        let results = assemble_many(sources.clone(), &options.clone().threads(threads));
        assert!(results.into_iter().map(plain).eq(expected.clone()));
    }
}

#[test]
fn the_threads_of_a_batch_share_its_includes() {
    let (sources, options) = ([("k.s", ".include \"end\""); 8], gfx942().threads(4));
    let expected = assemble("s_endpgm", &options).unwrap().into_bytes();
    let results = assemble_many_with(sources, &options, &mut Always("s_endpgm"));
    let results = results.into_iter().map(|it| it.unwrap().into_bytes());
    assert_eq!(Vec::from_iter(results), vec![expected; 8]);
    assert!(assemble_many(sources, &options)[7].is_err());
}

#[test]
fn a_fix_cures_the_source_and_what_it_includes() {
    let (options, faulty) = (Options::new(), KERNEL.replace("s_waitcnt", "// "));
    let fixed = fix(&faulty, &options).unwrap();
    assert_eq!(fixed.findings(), []);
    let fixed = str::from_utf8(fixed.source()).unwrap();
    assert_eq!(code_object(fixed), code_object(KERNEL));

    let mut load = Always("s_load_dword s2, s[0:1], 0\n s_mov_b32 s3, s2");
    let fixed = fix_with(".include \"load\"", &gfx942(), &mut load).unwrap();
    assert_eq!(fixed.findings(), []);
    let fixed = str::from_utf8(fixed.source()).unwrap();
    assert!(fixed.contains("s_waitcnt lgkmcnt(0)\n s_mov_b32"));

    let name = |source: &[u8]| {
        fix(source, &gfx942()).unwrap_err().diagnostics()[0]
            .name()
            .to_owned()
    };
    assert_eq!(name(b"s_endpgn"), "unknown-instruction");
    assert_eq!(name(&code_object(KERNEL)), "usage");
}

#[test]
fn slack_is_a_warning_on_request() {
    let source = KERNEL.replace("s_endpgm", "s_waitcnt lgkmcnt(0)\n s_endpgm");
    for input in [code_object(&source), source.into()] {
        assert_eq!(check(&input, &Options::new()).unwrap(), []);
        let found = check(&input, &Options::new().slack(true)).unwrap();
        let found = Vec::from_iter(found.iter().map(|it| (it.name(), it.severity())));
        assert_eq!(found, [("slack", Severity::Warning)]);
    }
}

#[test]
fn what_is_bundled_is_extracted() {
    let (old, new) = (
        code_object(KERNEL),
        code_object(&KERNEL.replace("942", "950")),
    );
    let both = bundle([("old", &*old), ("new", &*new)])
        .unwrap()
        .into_bytes();
    let all = extract(&both, None).unwrap();
    assert_eq!(
        Vec::from_iter(all.iter().map(|it| it.bytes())),
        [&old, &new]
    );
    assert_eq!(
        (all[1].bundle(), all[1].target()),
        (0, "gfx950".parse().ok())
    );
    assert!(
        both.as_ptr_range().contains(&all[1].bytes().as_ptr()),
        "it is not a copy"
    );
    assert_eq!(
        extract(&both, "gfx950:xnack-".parse().ok()).unwrap(),
        all[1..]
    );

    let one = bundle([("old", &*old)]).unwrap().into_bytes();
    assert_eq!(
        disassemble(&one).unwrap().bytes(),
        disassemble(&old).unwrap().bytes()
    );
    for (error, saying) in [
        (disassemble(&both).unwrap_err(), "[ambiguous-code-object]"),
        (
            extract(&both, "gfx900".parse().ok()).unwrap_err(),
            "code for gfx942, gfx950",
        ),
        (extract(&old, None).unwrap_err(), "[not-a-bundle]"),
        (
            bundle([("a", &*old), ("b", &*old)]).unwrap_err(),
            "[duplicate-bundle-target]",
        ),
        (bundle([("cut", &old[..100])]).unwrap_err(), "`cut`: "),
    ] {
        assert!(error.to_string().contains(saying), "{error}");
    }
}

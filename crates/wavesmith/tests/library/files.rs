//! Code objects and bundles: `info`, `check` and the link.

use wavesmith::{Options, Severity, assemble, check, info};
use wavesmith_object::bundle::{self, Entry};

use crate::{KERNEL, code_object};

fn bundle_of(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let entries = entries.iter().map(|&(id, data)| Entry { id, data });
    bundle::write(&Vec::from_iter(entries)).unwrap()
}

const HOST: (&str, &[u8]) = ("host-x86_64-unknown-linux-gnu-", b"");
const GFX942: &str = "hipv4-amdgcn-amd-amdhsa--gfx942";
const GFX950: &str = "hipv4-amdgcn-amd-amdhsa--gfx950";

#[test]
fn each_code_object_of_a_bundle_is_listed() {
    let (old, new) = (
        code_object(KERNEL),
        code_object(&KERNEL.replace("942", "950")),
    );
    let objects = info(&bundle_of(&[HOST, (GFX942, &old), (GFX950, &new)])).unwrap();
    let places = objects
        .iter()
        .map(|it| (it.bundle, it.id.as_deref(), it.size));
    assert_eq!(
        Vec::from_iter(places),
        [
            (Some(0), Some(GFX942), old.len()),
            (Some(0), Some(GFX950), new.len())
        ]
    );
    assert_eq!(objects[1].kernels, info(&new).unwrap()[0].kernels);
}

#[test]
fn a_fault_names_its_entry() {
    let cut = &code_object(KERNEL)[..100];
    let error = info(&bundle_of(&[(GFX942, cut)])).unwrap_err();
    assert!(
        error.to_string().contains(&format!("bundle 0, `{GFX942}`")),
        "{error}"
    );
    let error = info(&bundle_of(&[HOST])).unwrap_err();
    assert_eq!(error.diagnostics()[0].name(), "no-code-object");
}

#[test]
fn a_code_object_has_the_findings_of_its_source() {
    let options = Options::new();
    assert_eq!(check(code_object(KERNEL), &options).unwrap(), []);
    let source = KERNEL.replace("s_waitcnt", "// ");
    let [in_source] = &check(&source, &options).unwrap()[..] else {
        panic!("one wait is missing")
    };
    let alone = code_object(&source);
    for file in [bundle_of(&[HOST, (GFX942, &alone)]), alone] {
        let found = check(&file, &options).unwrap().remove(0);
        assert_eq!(
            (found.name(), found.severity()),
            ("missing-wait", Severity::Error)
        );
        assert_eq!((found.help(), found.location()), (in_source.help(), None));
        for part in [
            "`fill`, `global_store_dword",
            in_source.message(),
            "s_load_dwordx2",
        ] {
            assert!(found.message().contains(part), "{found}");
        }
        assert_eq!(
            check(&file, &options.clone().allow("missing-wait")).unwrap(),
            []
        );
        assert!(check(&file[..100], &options).is_err());
    }
}

#[test]
fn the_link_recognises_a_misspelt_register() {
    let options = Options::new().target("gfx942".parse().unwrap());
    let error = assemble("v_mov_b32 v0, vgpr3", &options).unwrap_err();
    assert!(
        error.diagnostics()[0].help().unwrap().contains("`v3`"),
        "{error}"
    );
}

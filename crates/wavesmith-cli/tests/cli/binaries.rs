//! `dis`, `info`, `extract` and `bundle`.

use serde_json::Value;
use wavesmith_object::bundle::{self, Entry};

use crate::Sandbox;

const KERNEL: &str = "
.globl _Z4spinPf
.p2align 8
.type _Z4spinPf, @function
_Z4spinPf: s_cbranch_scc0 0xffff
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel _Z4spinPf
.amdhsa_next_free_vgpr 128
.amdhsa_next_free_sgpr 8
.end_amdhsa_kernel
";

/// Holds `a.co`, `b.co` and `c.co`, and `all.hipfb` with the three.
fn bundled() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.s", KERNEL);
    for (name, gpu) in [
        ("a", "gfx906:xnack-"),
        ("b", "gfx906:xnack+"),
        ("c", "gfx1100"),
    ] {
        sandbox
            .run(&format!("wavesmith as k.s --target {gpu} -o {name}.co"))
            .succeeds();
    }
    sandbox
        .run("wavesmith bundle a.co b.co c.co -o all.hipfb")
        .succeeds();
    sandbox
}

#[test]
fn a_listing_builds_the_same_file() {
    let sandbox = bundled();
    sandbox
        .run("wavesmith dis c.co -o c.s && wavesmith as c.s -o again.co")
        .succeeds();
    assert_eq!(sandbox.read("again.co"), sandbox.read("c.co"));
    sandbox.run("wavesmith dis c.co -o c.co").ends(2, "c.co");
    sandbox
        .run("head -c 900 c.co | wavesmith dis -")
        .ends(1, "the section header table at offset");
}

#[test]
fn flags_pick_from_a_bundle() {
    let sandbox = bundled();
    let picked = sandbox
        .run("wavesmith dis all.hipfb --target gfx906:xnack+ --kernel spin")
        .prints();
    assert!(
        picked.contains("gfx906:xnack+\"") && picked.contains("; spin(float*)"),
        "{picked}"
    );
    sandbox
        .run("wavesmith dis all.hipfb --target gfx906")
        .ends(1, "gfx906:xnack+, gfx906:xnack-");
    sandbox
        .run("wavesmith dis all.hipfb --target gfx942")
        .ends(1, "it has code for gfx1100");
    sandbox
        .run("wavesmith dis c.co --target gfx942")
        .ends(1, "it has code for gfx1100");
    sandbox
        .run("wavesmith dis all.hipfb --kernel nothing")
        .ends(1, "no kernel is named");
}

#[test]
fn raw_bytes_need_a_target() {
    let sandbox = Sandbox::new();
    sandbox.write("code", 0xbf81_0000u32.to_le_bytes());
    let listing = sandbox
        .run("wavesmith dis --raw --target gfx700 --addresses --bytes code")
        .prints();
    let last = listing.lines().last().unwrap();
    assert!(
        last.starts_with("\ts_endpgm ") && last.ends_with("; 00000000: bf810000"),
        "{listing}"
    );
    sandbox.run("wavesmith dis --raw code").ends(2, "--target");
}

#[test]
fn info_is_a_table_or_json() {
    let sandbox = bundled();
    assert_eq!(
        sandbox.run("wavesmith info a.co").prints(),
        "gfx906:xnack-, code object v6, linked, 1 kernel
code  wave  VGPRs  AGPRs  SGPRs  LDS  scratch  arguments  occupancy  limit  kernel
   8    64    128      0     16    0        0    0 (0 B)       2/10  vgprs  spin(float*)
"
    );
    let lines = sandbox
        .run("wavesmith info all.hipfb --format json")
        .prints();
    let objects = Vec::from_iter(
        lines
            .lines()
            .map(|it| serde_json::from_str::<Value>(it).unwrap()),
    );
    assert_eq!(
        (objects.len(), &objects[2]["target"]),
        (3, &"gfx1100".into())
    );
    let kernel = &objects[2]["kernels"][0];
    assert_eq!(
        (&kernel["name"], &kernel["occupancy"]),
        (&"_Z4spinPf".into(), &10.into())
    );
}

#[test]
fn extract_gives_back_what_was_bundled() {
    let sandbox = bundled();
    let names = sandbox.run("wavesmith extract all.hipfb -o out").prints();
    assert_eq!(
        names,
        "out/all-0-gfx906_xnack-.co\nout/all-0-gfx906_xnack+.co\nout/all-0-gfx1100.co\n"
    );
    for (name, original) in names.lines().zip(["a.co", "b.co", "c.co"]) {
        assert_eq!(sandbox.read(name), sandbox.read(original));
    }
    sandbox
        .run("wavesmith extract a.co -o out")
        .ends(1, "not a bundle");
    sandbox
        .run("wavesmith bundle a.co a.co -o twice")
        .ends(1, "two inputs");
}

#[test]
fn extract_stays_in_its_folder() {
    let sandbox = Sandbox::new();
    let ids = ["../../up", "/../../up", "\\../..\\up", "\x1b[2J\n"]
        .map(|it| format!("hip-amdgcn-amd-amdhsa--{it}"));
    let entries = ids.each_ref().map(|id| Entry { id, data: b"data" });
    sandbox.write("evil", bundle::write(&entries).unwrap());
    sandbox.write("precious", "kept");
    let names = sandbox.run("wavesmith extract evil -o deep/out").prints();
    let first = names.lines().next().unwrap();
    sandbox
        .run(&format!(
            "ln -sf ../../precious {first} && wavesmith extract evil -o deep/out"
        ))
        .succeeds();
    assert_eq!(
        (sandbox.read("precious"), sandbox.read(first)),
        (b"kept".into(), b"data".into())
    );
    assert_eq!(
        sandbox.run("ls . deep; ls deep/out | wc -l").prints(),
        ".:\nbin\ndeep\nevil\nprecious\n\ndeep:\nout\n4\n"
    );
}

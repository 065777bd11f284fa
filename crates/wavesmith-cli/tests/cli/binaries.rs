//! `dis`, `info`, `extract` and `bundle`.

use serde_json::Value;
use wavesmith_object::Object;
use wavesmith_object::bundle::{self, Entry};

use crate::Sandbox;

pub const KERNEL: &str = "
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

#[test]
fn names_from_a_binary_stay_text() {
    const NAME: &str = "a\x1b[2J\r\n.error \"run\" \\\u{9b}";
    let sandbox = Sandbox::new();
    // It lacks a wait, so that `check` has something to say.
    let unsafe_code = "s_load_dword s4, s[0:1], 0\ns_mov_b32 s5, s4\ns_endpgm";
    let line = "wavesmith as -c --target gfx900 - -o -";
    let file = sandbox
        .feed(line, &KERNEL.replace("s_endpgm", unsafe_code))
        .succeeds();
    let mut object = Object::read(&file).unwrap();
    for symbol in &mut object.symbols {
        let suffix: &[u8] = if symbol.name.ends_with(b".kd") {
            b".kd"
        } else {
            b""
        };
        symbol.name = [NAME.as_bytes(), suffix].concat().into();
    }
    let (id, data) = (&format!("hip-amdgcn-amd-amdhsa--{NAME}"), &object.write());
    sandbox.write("k.o", data);
    sandbox.write("k.hipfb", bundle::write(&[Entry { id, data }]).unwrap());
    sandbox.write("cut.hipfb", &sandbox.read("k.hipfb")[..4200]);
    let said = |command: &str| {
        let text = sandbox.run(&format!("wavesmith {command} 2>&1")).stdout;
        String::from_utf8(text).unwrap()
    };
    let reports = [
        "info k.o",
        "info k.hipfb",
        "info cut.hipfb",
        "info k.hipfb --target gfx942",
        "check k.o",
        "check k.hipfb",
        "extract k.hipfb -o out",
        "link k.o k.o -o twice",
    ];
    for command in reports
        .into_iter()
        .chain(["dis k.o", "dis k.hipfb", "objdump -d k.o"])
    {
        let text = said(command);
        let is_raw = |it: char| it.is_control() && it != '\n' && it != '\t';
        let is_safe = !text.contains(is_raw) && !text.contains("\n.error");
        assert!(is_safe && text.contains("2J"), "{command}: {text:?}");
    }
    let json = |command: &str| {
        let text = said(&format!("{command} --format json"));
        let values = text
            .lines()
            .map(|it| serde_json::from_str::<Value>(it).unwrap());
        Vec::from_iter(values).remove(0)
    };
    reports
        .into_iter()
        .for_each(|it| assert!(json(it).is_object()));
    assert_eq!(json("info k.hipfb")["kernels"][0]["name"], NAME);
    assert_eq!(json("extract k.hipfb -o out")["id"], **id);
}

#[test]
fn a_bundle_cannot_leave_an_option_open_and_also_set_it() {
    let sandbox = bundled();
    sandbox
        .run("wavesmith as k.s --target gfx906 -o any.co")
        .succeeds();
    for inputs in ["any.co b.co", "b.co c.co any.co"] {
        let run = sandbox.run(&format!("wavesmith bundle {inputs} -o both"));
        run.ends(1, "[duplicate-bundle-target]");
    }
}

#[test]
fn an_old_code_object_is_read_for_the_gpu_in_its_note() {
    let sandbox = Sandbox::new();
    for (version, flags, gpu) in [
        ("8,0,3", 0, "gfx803"),
        ("8,0,3", 2, "gfx803"),
        ("8,0,4", 0, "gfx803"),
        ("8,0,1", 1, "gfx801:xnack+"),
        ("9,0,1", 0, "gfx900:xnack+"),
    ] {
        sandbox.write(
            "k.s",
            format!(".hsa_code_object_isa {version},\"AMD\",\"AMDGPU\"\ns_endpgm"),
        );
        let line = "wavesmith as --legacy --code-object-version 2 --target gfx700 k.s -o -";
        let mut bytes = sandbox.run(line).succeeds();
        bytes[48..52].copy_from_slice(&[flags, 0, 0, 0]);
        sandbox.write("k.co", bytes);
        for flags in [String::new(), format!("--target {gpu}")] {
            let info = sandbox
                .run(&format!("wavesmith info k.co {flags}"))
                .prints();
            assert!(
                info.starts_with(&format!("{gpu}, code object v2")),
                "{info}"
            );
        }
    }
}

#[test]
fn generic_code_is_chosen_for_a_gpu_that_has_none_of_its_own() {
    let sandbox = bundled();
    let make = "for gpu in gfx11 gfx9; do wavesmith as k.s --target $gpu-generic -o $gpu.co; done";
    sandbox
        .run(&format!("{make}; wavesmith bundle gfx*.co c.co -o fat"))
        .succeeds();
    for (file, wanted, found) in [
        ("fat", "gfx1151", "gfx11-generic"),
        ("fat", "gfx1100", "gfx1100"),
        ("fat", "gfx906:xnack-", "gfx9-generic"),
        ("gfx11.co", "gfx1100", "gfx11-generic"),
    ] {
        let info = sandbox.run(&format!(
            "wavesmith info {file} --target {wanted} --format json"
        ));
        let only: Value = serde_json::from_str(&info.prints()).unwrap();
        assert_eq!(only["target"], found);
        let listing = sandbox
            .run(&format!("wavesmith dis {file} --target {wanted}"))
            .prints();
        assert!(listing.contains(&format!("--{found}\"")), "{listing}");
    }
    for gpu in ["gfx908", "gfx1201"] {
        sandbox
            .run(&format!("wavesmith info fat --target {gpu}"))
            .ends(1, "[no-code-object]");
    }
}

//! Descriptors, metadata and the other AMDGPU directives.

mod case;

use wavesmith_isa::{Features, Setting};
use wavesmith_object::descriptor::Descriptor;
use wavesmith_object::{Object, metadata, note};

/// Each case's setup, source and result.
fn recorded() -> impl Iterator<Item = (&'static str, String, &'static str)> {
    let lines = include_str!("recorded.tsv").lines();
    lines.filter(|line| !line.starts_with('#')).map(|line| {
        let [setup, source, result] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("run `cargo xtask kernels --record` for {line}");
        };
        (setup, case::source(source), result)
    })
}

fn objects() -> impl Iterator<Item = (&'static str, Object<'static>)> {
    recorded().filter_map(|(setup, source, _)| {
        let assembled = case::run(setup, &source);
        let clean = assembled.diagnostics.is_empty();
        Some((setup, assembled.object.filter(|_| clean)?))
    })
}

fn object(setup: &str, source: &str) -> Object<'static> {
    let assembled = case::run(setup, source);
    assembled
        .object
        .unwrap_or_else(|| panic!("{:?}", assembled.diagnostics))
}

#[test]
fn results_are_llvms() {
    let differences: Vec<String> = recorded()
        .map(|(setup, source, theirs)| (setup, case::result(setup, &source), theirs, source))
        .filter(|(_, ours, theirs, _)| ours != theirs)
        .map(|(setup, ours, theirs, source)| {
            format!("{setup}\n{source}ours {ours}\nLLVM {theirs}\n")
        })
        .collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn faults_point_at_their_own_lines() {
    for text in include_str!("faults.txt").split("\n== ").skip(1) {
        let (setup, source) = text.split_once('\n').unwrap();
        let expected: Vec<(u32, &str)> = (1..)
            .zip(source.lines())
            .filter_map(|(number, line)| Some((number, line.split_once("; !")?.1)))
            .collect();
        let diagnostics = case::run(setup, source).diagnostics;
        let mut found: Vec<_> = diagnostics
            .iter()
            .map(|fault| (fault.position.line, fault.name))
            .collect();
        found.sort();
        assert_eq!(found, expected, "{text}\n{diagnostics:#?}");
    }
}

#[test]
fn descriptors_print_as_directives_that_assemble_back() {
    let mut count = 0;
    for (setup, original) in objects().filter(|(_, object)| object.version > 2) {
        let text = &original.sections[0].data;
        let (Ok(bytes), true) = (
            text[..].try_into(),
            original.sections[0].relocations.len() == 1,
        ) else {
            continue;
        };
        let directives = Descriptor(bytes).directives(&original.target, original.version);
        assert!(directives.exact, "{setup}: {directives:?}");
        let lines = directives
            .fields
            .iter()
            .map(|(name, value)| format!(".amdhsa_{name} {value}\n"));
        let source = format!(
            ".amdhsa_kernel k\n{}.end_amdhsa_kernel",
            lines.collect::<String>()
        );
        assert_eq!(&object(setup, &source).sections[0].data, text, "{source}");

        let mut reserved = Descriptor(bytes);
        reserved.0[12] = 1;
        assert!(
            !reserved
                .directives(&original.target, original.version)
                .exact
        );
        count += 1;
    }
    assert!(count > 100);
}

#[test]
fn metadata_prints_as_yaml_that_assembles_back() {
    let mut count = 0;
    for (setup, original) in objects().filter(|(setup, _)| *setup == "gfx942") {
        for contents in note::find(&original, note::METADATA).unwrap() {
            // YAML has no way to say a NaN's payload.
            if contents
                .windows(9)
                .any(|bytes| bytes == b"\xcb\x7f\xf8\0\0\0\0\0\x01")
            {
                assert_eq!(
                    metadata::disassemble(contents).unwrap_err().name,
                    "inexact-metadata"
                );
                continue;
            }
            let yaml = metadata::disassemble(contents).unwrap();
            let again = object(
                setup,
                &format!(".amdgpu_metadata\n{yaml}.end_amdgpu_metadata"),
            );
            assert_eq!(note::find(&again, note::METADATA).unwrap(), [contents]);
            assert!((0..contents.len()).all(|end| metadata::decode(&contents[..end]).is_err()));
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn every_prefix_of_a_document_ends_in_a_result() {
    for (_, source, _) in recorded().filter(|case| case.1.contains("\nx:")).take(120) {
        let yaml = &source.as_bytes()[source.find("\nx:").unwrap()..];
        for end in 0..yaml.len() {
            let mut faults = Vec::new();
            let root = metadata::Block::whole(&yaml[..end]).parse(&mut faults);
            assert!(root.is_some() || !faults.is_empty());
        }
    }
}

#[test]
fn nesting_is_limited() {
    for opening in ["[", "{a: ", "- "] {
        let source = format!(
            ".amdgpu_metadata\n{}\n.end_amdgpu_metadata",
            opening.repeat(100_000)
        );
        assert_eq!(
            case::run("gfx942", &source).diagnostics[0].name,
            "metadata-depth-limit"
        );
    }
    assert_eq!(
        metadata::decode(&[0x91; 100_000]).unwrap_err().name,
        "damaged-metadata"
    );
}

#[test]
fn code_object_v2_lists_its_kernels_as_later_versions_do() {
    let later = ".amdgpu_metadata
amdhsa.version: [1, 0]
amdhsa.kernels:
- {.name: k, .symbol: s, .kernarg_segment_size: 16, .group_segment_fixed_size: 1, .sgpr_count: 3,
   .private_segment_fixed_size: 2, .kernarg_segment_align: 8, .wavefront_size: 64, .vgpr_count: 4,
   .max_flat_workgroup_size: 256, .args: [{.size: 4, .offset: 0, .value_kind: by_value},
   {.size: 8, .offset: 8, .value_kind: global_buffer, .address_space: global}]}
.end_amdgpu_metadata";
    let v2 = ".amd_amdgpu_hsa_metadata
Version: [1, 0]
Kernels:
- {Name: k, SymbolName: s, CodeProps: {KernargSegmentSize: 16, GroupSegmentFixedSize: 1,
   PrivateSegmentFixedSize: 2, KernargSegmentAlign: 8, WavefrontSize: 64, NumSGPRs: 3, NumVGPRs: 4,
   MaxFlatWorkGroupSize: 256}, Args: [{Size: 4, Align: 4, ValueKind: ByValue},
   {Size: 8, Align: 8, ValueKind: GlobalBuffer, AddrSpaceQual: Global}]}
.end_amd_amdgpu_hsa_metadata";
    let kernels = metadata::kernels(&object("gfx900", later)).unwrap();
    assert_eq!((kernels[0].vgprs, kernels[0].arguments[1].offset), (4, 8));
    assert_eq!(
        metadata::kernels(&object("gfx900 legacy", v2)).unwrap(),
        kernels
    );
}

#[test]
fn the_source_can_name_the_target() {
    let declare = |setup, target| object(setup, &format!(".amdgcn_target \"{target}\""));
    let current = declare("none", "amdgcn-amd-amdhsa--gfx9-4-generic:xnack-");
    assert_eq!(current.target.to_string(), "gfx9-4-generic:xnack-");
    assert!(
        !declare("none", "amdgcn-amd-amdhsa--gfx1201")
            .target
            .has(Features::TRUE16)
    );
    for setup in ["none", "gfx1201"] {
        assert!(
            declare(setup, "amdgpu12.01-amd-amdhsa-unknown-gfx1201")
                .target
                .has(Features::TRUE16)
        );
    }
    let newer = declare("gfx1250", "amdgpu12.50-amd-amdhsa-unknown-gfx1250");
    assert_eq!(newer.target.xnack(), Setting::Unsupported);
    let v3 = declare("gfx908 legacy", "amdgcn-amd-amdhsa--gfx908+sram-ecc");
    assert_eq!(
        (v3.version, v3.target.to_string().as_str()),
        (3, "gfx908:sramecc+:xnack-")
    );
    let v2 = object(
        "none legacy",
        ".hsa_code_object_isa 8, 0, 3, \"AMD\", \"AMDGPU\"\n.hsatext",
    );
    assert_eq!((v2.version, v2.target.processor().name), (2, "gfx803"));
}

/// The values are those of the assembler in Triton 3.9.
#[test]
fn newer_functions() {
    let bytes = |gpu, values| {
        object(gpu, &format!(".byte {values}")).sections[0]
            .data
            .to_vec()
    };
    let sizes = "instprefsize(0), instprefsize(128), instprefsize(129), instprefsize(40000)";
    assert_eq!(bytes("gfx1100", sizes), [0, 1, 2, 63]);
    assert_eq!(bytes("gfx1201", sizes), [0, 1, 2, 255]);
    let waves = "occupancy(10,4,256,10,800,16,16,64,0), occupancy(10,4,256,10,800,16,16,65,0)";
    assert_eq!(bytes("gfx942", waves), [10, 8]);
}

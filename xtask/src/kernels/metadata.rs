//! Metadata with each key left out or given a wrong value, and foreign trees in many styles.

use fastrand::Rng;

/// Every key that LLVM knows, and some that it lets pass.
const DOCUMENT: &str = "\
amdhsa.version: [1, 2]
amdhsa.target: amdgcn-amd-amdhsa--gfx942
amdhsa.printf: [a]
amdhsa.kernels:
  -
    .name: k
    .symbol: k.kd
    .kind: normal
    .language: HIP
    .language_version: [2, 0]
    .reqd_workgroup_size: [1, 2, 3]
    .workgroup_size_hint: [1, 2, 3]
    .cluster_dims: [1, 2, 3]
    .vec_type_hint: int
    .device_enqueue_symbol: e
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .uses_dynamic_stack: false
    .workgroup_processor_mode: 1
    .uniform_work_group_size: 1
    .wavefront_size: 64
    .sgpr_count: 1
    .vgpr_count: 1
    .agpr_count: 1
    .sgpr_spill_count: 0
    .vgpr_spill_count: 0
    .max_flat_workgroup_size: 64
    .args:
      -
        .name: a
        .type_name: int*
        .size: 8
        .offset: 0
        .value_kind: global_buffer
        .value_type: i32
        .pointee_align: 4
        .address_space: global
        .access: read_only
        .actual_access: read_write
        .is_const: true
        .is_restrict: true
        .is_volatile: false
        .is_pipe: false
";

const V2_DOCUMENT: &str = "\
Version: [1, 0]
Printf: [a]
Kernels:
  -
    Name: k
    SymbolName: k@kd
    Language: OpenCL C
    LanguageVersion: [2, 0]
    Attrs:
      ReqdWorkGroupSize: [1, 2, 3]
      WorkGroupSizeHint: [1, 2, 3]
      VecTypeHint: int
      RuntimeHandle: h
    Args:
      -
        Name: a
        TypeName: int*
        Size: 8
        Align: 8
        ValueKind: GlobalBuffer
        ValueType: I32
        PointeeAlign: 4
        AddrSpaceQual: Global
        AccQual: Default
        ActualAccQual: ReadOnly
        IsConst: true
        IsRestrict: true
        IsVolatile: true
        IsPipe: true
    CodeProps:
      KernargSegmentSize: 8
      GroupSegmentFixedSize: 0
      PrivateSegmentFixedSize: 0
      KernargSegmentAlign: 8
      WavefrontSize: 64
      NumSGPRs: 1
      NumVGPRs: 1
      MaxFlatWorkGroupSize: 64
      IsDynamicCallStack: true
      IsXNACKEnabled: true
      NumSpilledSGPRs: 1
      NumSpilledVGPRs: 1
    DebugProps:
      DebuggerABIVersion: [1, 0]
      ReservedNumVGPRs: 1
      ReservedFirstVGPR: 1
      PrivateSegmentBufferSGPR: 1
      WavefrontPrivateSegmentOffsetSGPR: 1
";

/// Values to try for each key. Here and in the lists below, `|` separates the items.
const VALUES: &str = "0|1|-1|65535|65536|4294967296|0x10|1.5|true|false|yes|word|\"\"|\"7\"|!str 7|\
    !str true|!str 1.5|[]|[1]|[1, 2]|[1, 2, 3]|[a, b]|[-1, !str 2]|{}|{a: 1}|";

const WORDS: &str = "OpenCL C|OpenCL C++|HCC|HIP|OpenMP|Assembler|Fortran|private|global|constant|\
    local|generic|region|flat|read_only|write_only|read_write|default|by_value|global_buffer|\
    dynamic_shared_pointer|sampler|image|pipe|queue|hidden_none|hidden_block_count_x|\
    hidden_block_count_y|hidden_block_count_z|hidden_group_size_x|hidden_group_size_y|\
    hidden_group_size_z|hidden_remainder_x|hidden_remainder_y|hidden_remainder_z|\
    hidden_global_offset_x|hidden_global_offset_y|hidden_global_offset_z|hidden_grid_dims|\
    hidden_printf_buffer|hidden_hostcall_buffer|hidden_heap_v1|hidden_default_queue|\
    hidden_completion_action|hidden_multigrid_sync_arg|hidden_dynamic_lds_size|\
    hidden_private_base|hidden_shared_base|hidden_queue_ptr";

const V2_WORDS: &str = "ByValue|GlobalBuffer|DynamicSharedPointer|Sampler|Image|Pipe|Queue|\
    HiddenGlobalOffsetX|HiddenGlobalOffsetY|HiddenGlobalOffsetZ|HiddenNone|HiddenPrintfBuffer|\
    HiddenHostcallBuffer|HiddenDefaultQueue|HiddenCompletionAction|HiddenMultiGridSyncArg|Struct|\
    I8|U8|I16|U16|F16|I32|U32|F32|I64|U64|F64|Private|Global|Constant|Local|Generic|Region|Default|\
    ReadOnly|WriteOnly|ReadWrite|Unknown";

const SCALARS: &str = r#"0|127|128|256|65536|4294967296|-0|-32|-33|-129|-32769|-2147483649|+1|017|08|0b11|0o17|0X1f|-0x10|18446744073709551615|18446744073709551616|-9223372036854775808|-9223372036854775809|1.5|.5|1.|1e3|0.1|0.0|1e-45|3.5e38|1e400|0x1.8p3|inf|-Infinity|nan|nan(1)|.inf|1_000|1a|true|True|false|yes|n|null|~|""|"1"|" 1"|"1 "|'true'|'it''s'|'a: b'|"a;b"|"a\n\x41\u00e9\t\\"|é|a  b|a#b|a:b|-a|?a|a/b|a/* c */b|float*|a string that is longer than thirty-one bytes|!str 1|!!str 1|!!int 1|! 1|!int 1|!bool y|!bool Off|!float 1|!nil x|!own 1|&a 1"#;

const COMMENTS: [&str; 8] = ["", "", "", "", " ", " # c", " ; c: d", " // c"];

/// The document with each of its values in turn left out or replaced.
fn mutations(document: &str, words: &str, directive: &str) -> Vec<String> {
    let lines: Vec<&str> = document.lines().collect();
    let mut documents = vec![document.to_string()];
    for (index, line) in lines.iter().enumerate() {
        let Some((key, value)) = line.split_once(": ") else {
            continue;
        };
        let is_word = words.split('|').any(|word| word == value);
        let values = VALUES
            .split('|')
            .chain(words.split('|').filter(|_| is_word));
        for line in values
            .map(|value| format!("{key}: {value}"))
            .chain([String::new()])
        {
            documents.push(
                [&lines[..index], &[&line], &lines[index + 1..]]
                    .concat()
                    .join("\n"),
            );
        }
    }
    documents
        .iter()
        .map(|document| wrap(document, directive))
        .collect()
}

fn wrap(document: &str, directive: &str) -> String {
    format!(".{directive}\n---\n{document}\n...\n.end_{directive}\n")
}

pub fn documents(random: &mut Rng) -> Vec<String> {
    let scalars = SCALARS.split('|').map(|scalar| format!(" {scalar}"));
    let trees = (0..5000).map(|_| block(random, 0, 3));
    let foreign = scalars.chain(trees).map(|value| {
        let document = format!("amdhsa.version: [1, 0]\nx:{value}\namdhsa.kernels: []");
        wrap(&document, "amdgpu_metadata")
    });
    foreign
        .chain(mutations(DOCUMENT, WORDS, "amdgpu_metadata"))
        .collect()
}

pub fn v2_documents() -> Vec<String> {
    let directive = "amd_amdgpu_hsa_metadata";
    let document = |scalar| wrap(&format!("Version: [1]\nPrintf:\n- {scalar}"), directive);
    SCALARS
        .split('|')
        .filter(|scalar| !scalar.starts_with('?'))
        .map(document)
        .chain(mutations(V2_DOCUMENT, V2_WORDS, directive))
        .collect()
}

fn scalar(random: &mut Rng) -> &'static str {
    let scalars: Vec<&str> = SCALARS
        .split('|')
        .filter(|scalar| !scalar.starts_with('\''))
        .collect();
    scalars[random.usize(..scalars.len())]
}

fn keys(random: &mut Rng) -> Vec<&'static str> {
    let count = random.usize(1..5);
    let mut keys = random.choose_multiple(
        [".b", "a", "B", "ab", "\"q r\"", "7", "-1", "true", "1.5"],
        count,
    );
    random.shuffle(&mut keys);
    keys
}

fn flow(random: &mut Rng, indent: usize, depth: u8) -> String {
    let comma = match random.u8(..3) {
        0 => format!(",\n{:1$}", "", indent + 1),
        choice => format!(",{:1$}", "", usize::from(choice) - 1),
    };
    let kind = if depth == 0 { 0 } else { random.u8(..3) };
    let mut items = Vec::new();
    for key in keys(random).into_iter().filter(|_| kind != 0) {
        let value = flow(random, indent, depth - 1);
        items.push(if kind == 1 {
            value
        } else {
            format!("{key}: {value}")
        });
    }
    match kind {
        0 => scalar(random).into(),
        1 => format!("[{}]", items.join(&comma)),
        _ => format!("{{ {} }}", items.join(&comma)),
    }
}

/// What may follow a key or a dash in column `indent`.
fn block(random: &mut Rng, indent: usize, depth: u8) -> String {
    let comment = COMMENTS[random.usize(..COMMENTS.len())];
    let inner = indent + random.usize(1..5);
    let line = format!("\n{:inner$}", "");
    match random.u8(..if depth == 0 { 5 } else { 12 }) {
        0..3 => format!(" {}{comment}", flow(random, indent, depth.min(2))),
        3 => comment.into(),
        4 => {
            let [start, end] = random
                .choice([["", ""], ["\"", "\""], ["|", ""], [">-", ""], ["|+", ""]])
                .unwrap_or_default();
            format!(" {start}{line}one{line}two\n{line}three{end}")
        }
        kind => {
            let mut text = comment.to_string();
            for key in keys(random) {
                let value = block(random, inner, depth - 1);
                text += &if kind < 8 {
                    format!("{line}-{value}")
                } else {
                    format!("{line}{key}:{value}")
                };
            }
            text
        }
    }
}

//! Turns the table of meanings into a function for one value and a loop over lanes for each row.
//!
//! Rows are chosen by `match`, not through pointers, which would be relocated at every start.

use std::collections::BTreeMap;
use std::fmt::Write;

use wavesmith_meanings::Row;

/// What rows with the same types and operation share.
#[derive(Default)]
struct Function {
    number: usize,
    is_scalar: bool,
    is_vector: bool,
    rounds: bool,
    saturates: bool,
}

/// The result's type, then the sources'.
fn types_of(row: &Row) -> Vec<String> {
    let types = row.types.replace("b16", "u16").replace("b32", "u32");
    let types = types.replace("b64", "u64");
    match types.split_once(':') {
        Some((all, count)) => vec![all.into(); count.parse::<usize>().expect("a count") + 1],
        None => types.split_terminator(['<', ',']).map(Into::into).collect(),
    }
}

fn mentions(operation: &str, name: &str) -> bool {
    let mut words = operation.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    words.any(|it| it == name)
}

fn is_float(name: &str) -> bool {
    name.contains('f')
}

fn variant(name: &str) -> String {
    format!("Type::{}{}", name[..1].to_uppercase(), &name[1..])
}

/// Statements that take `a`, `b` and `c` as bits, and end in the result's bits and the flag.
fn body(types: &[String], operation: &str, is_exact: bool, saturates: bool) -> String {
    let (mut text, result) = (String::new(), &types[0]);
    for (name, kind) in ["a", "b", "c"].iter().zip(&types[1..]) {
        let value = match kind.as_str() {
            "u24" => format!("Int::from({name} as u32 & 0xff_ffff)"),
            "i24" => format!("Int::from(({name} as i32) << 8 >> 8)"),
            "h2" => format!("Int::from({name} as u32)"),
            _ if !is_float(kind) => format!("Int::from({name} as {kind})"),
            _ if is_exact => format!("Exact::new(mode.read_{kind}({name}).into(), rounding)"),
            _ => format!("mode.read_{kind}({name})"),
        };
        text += &format!("let {name} = {value}; ");
    }
    text += "let Mode { ieee, fp8, bf8, .. } = *mode; let flag = false; ";
    text.extend(operation.split("; d").enumerate().map(|(index, part)| {
        let part = part.replace("; flag", "; let flag");
        format!("let {}{part}; ", if index == 0 { "" } else { "d" })
    }));
    let bits = match result.as_str() {
        "bit" => "0".into(),
        _ if is_exact => format!("mode.round_{result}(Exact::from(d), rounding)"),
        _ if is_float(result) => format!("mode.write_{result}(d)"),
        _ => {
            let (bits, is_signed) = (&result[1..], result.starts_with('i'));
            if saturates {
                text += &format!(
                    "let d = if clamps {{ saturate(d, {bits}, {is_signed}) }} else {{ d }}; "
                );
            }
            format!("Int::from(d).0 as u{bits} as u64")
        }
    };
    text + &format!("({bits}, flag)")
}

fn one_lane(types: &[String], operation: &str, function: &Function) -> String {
    let plain = body(types, operation, false, function.saturates);
    let exact = function.rounds.then(|| {
        let (rounding, exact) = (usize::from(types[0] != "f32"), body(types, operation, true, false));
        format!("let rounding = mode.rounding[{rounding}]; if rounding != Rounding::Nearest {{ return {{ {exact} }}; }}")
    });
    format!(
        "#[inline(never)] fn one{}(values: &Values, mode: &Mode) -> (u64, bool) {{
            let Values {{ sources: [a, b, c], k, m, lane, clamps }} = *values;
            let (m, lane) = (Int::from(m), Int::from(lane)); {} {plain} }}\n",
        function.number,
        exact.unwrap_or_default()
    )
}

fn all_lanes(types: &[String], operation: &str, number: usize) -> String {
    let mut each = String::new();
    for (index, (name, kind)) in ["a", "b", "c"].iter().zip(&types[1..]).enumerate() {
        each += &format!("let {name} = sources[{index}][0][at] as u64");
        if kind.ends_with("64") {
            each += &format!(" | (sources[{index}][1][at] as u64) << 32");
        }
        each += "; ";
    }
    if mentions(operation, "k") {
        each += "let k = inputs.k[at] != 0; ";
    }
    let body = body(types, operation, false, false);
    each += &format!("let lane = Int(at as i128); let (d, flag) = {{ {body} }}; ");
    if types[0] != "bit" {
        each += "outputs.result[0][at] = d as u32; ";
    }
    if types[0].ends_with("64") {
        each += "outputs.result[1][at] = (d >> 32) as u32; ";
    }
    if mentions(operation, "flag") {
        each += "outputs.flags[at] = (flag as u32).wrapping_neg(); ";
    }
    format!(
        "struct Row{number}; impl Row for Row{number} {{
            #[inline(always)] fn all(inputs: &Inputs, outputs: &mut Outputs) {{
                let (sources, mode, m) = (inputs.sources, &{{ *inputs.mode }}, Int::from(inputs.m));
                for at in 0..inputs.lanes() {{ {each} }} }} }}\n"
    )
}

/// Whether a row gets a second copy of its loop, for CPUs with newer instructions.
fn is_accelerated(types: &[String], operation: &str) -> bool {
    // Without those, each of these is a call for each lane. Other rows get the copy only if they are
    // of the kind that most code is made of.
    let calls = ["mul_add", "floor", "ceil", "trunc", "round_ties_even"];
    let is_common = |it: &String| it.ends_with("32") || it.ends_with("24") || it == "bit";
    calls.iter().any(|it| mentions(operation, it)) || types.iter().all(is_common)
}

/// How a mnemonic's operands reach its row.
fn shape(mnemonic: &str, is_atomic: bool) -> &'static str {
    match () {
        _ if is_atomic => "Atomic",
        _ if mnemonic.contains("_saveexec_") => "SaveExec",
        _ if mnemonic.contains("_wrexec_") => "WriteExec",
        _ if mnemonic.starts_with("s_") || mnemonic.starts_with("v_s_") => "Scalar",
        _ if mnemonic.starts_with("v_pk_") => "Packed",
        _ => "Vector",
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut functions = BTreeMap::<(Vec<String>, String), Function>::new();
    let (mut arms, mut descriptions, mut count) = (String::new(), String::new(), 0);
    for row in wavesmith_meanings::rows() {
        let has = |option: &str| row.options.iter().any(|it| it == option);
        let value = |key| row.options.iter().find_map(|it| it.strip_prefix(key));
        if let Some(product) = row.product() {
            let opcodes = row.mnemonics.join(" | Opcode::");
            writeln!(
                arms,
                "Opcode::{opcodes} => {{ use Element::*; Meaning::Matrix({product:?}) }}"
            )?;
            continue;
        } else if !row.types.contains([':', '<']) {
            let (module, operation) = (&row.types, &row.operation);
            let opcodes = row.mnemonics.join(" | Opcode::");
            let kind = &variant(module)["Type::".len()..];
            writeln!(
                arms,
                "Opcode::{opcodes} => {{ use crate::ops::{module}::words::*; Meaning::{kind}(const {{ {operation} }}) }}"
            )?;
            continue;
        }
        let (types, number) = (types_of(&row), functions.len());
        let key = (types.clone(), row.operation.clone());
        let function = functions.entry(key).or_insert(Function {
            number,
            ..Function::default()
        });
        function.rounds |= has("rounds");
        function.saturates |= has("saturates");
        for mnemonic in &row.mnemonics {
            let shape = shape(mnemonic, has("atomic"));
            let is_vector = matches!(shape, "Vector" | "Packed");
            function.is_vector |= is_vector;
            function.is_scalar |= !is_vector || has("rounds") || has("saturates");
            writeln!(
                arms,
                "Opcode::{mnemonic} => Meaning::Formula({count}, Shape::{shape}),"
            )?;
        }
        let at = |index: usize| {
            types
                .get(index)
                .map_or("Type::Absent".into(), |it| variant(it))
        };
        let options = [
            "rounds",
            "nearest",
            "saturates",
            "keeps",
            "high",
            "unclamped",
        ];
        writeln!(
            descriptions,
            "Formula {{ function: {}, result: {}, sources: [{}], modifier: Role::{}, mix: {}, takes_bit: {}, gives_bit: {}, {} }},",
            function.number,
            at(0),
            [1, 2, 3].map(at).join(", "),
            value("m=").unwrap_or("None"),
            value("mix=").map_or("Type::Absent".into(), variant),
            mentions(&row.operation, "k"),
            mentions(&row.operation, "flag"),
            options.map(|it| format!("{it}: {}", has(it))).join(", "),
        )?;
        count += 1;
    }
    let (mut code, mut ones, mut alls) = (String::new(), String::new(), String::new());
    for ((types, operation), function) in &functions {
        let number = function.number;
        if function.is_scalar {
            code += &one_lane(types, operation, function);
            writeln!(ones, "{number} => one{number}(values, mode),")?;
        }
        if function.is_vector {
            code += &all_lanes(types, operation, number);
            match is_accelerated(types, operation) {
                true => writeln!(alls, "{number} => accelerated_loop::<Row{number}>(),")?,
                false => writeln!(alls, "{number} => Row{number}::all,")?,
            }
        }
    }
    writeln!(
        code,
        "pub static FORMULAS: [Formula; {count}] = [{descriptions}];
        pub fn meaning(opcode: Opcode) -> Option<Meaning> {{ Some(match opcode {{ {arms} _ => return None }}) }}
        pub fn one(function: u16, values: &Values, mode: &Mode) -> (u64, bool) {{ match function {{ {ones} _ => unreachable!() }} }}
        pub fn lane_loop(function: u16) -> LaneLoop {{ match function {{ {alls} _ => unreachable!() }} }}"
    )?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(std::fs::write(
        std::env::var("OUT_DIR")? + "/rows.rs",
        code,
    )?)
}

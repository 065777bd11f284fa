//! Three folders of kernels with the shapes of public libraries. Each kernel is another stretch of
//! librocsparse's instructions, written out as that library's generator would.

use super::{rocsparse, sources};
use crate::tools::work_folder;
use anyhow::{Context, Result};
use fastrand::Rng;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use wavesmith_asm::NoIncludes;
use wavesmith_isa::Target;

pub struct Library {
    pub name: &'static str,
    kernels: usize,
    instructions: usize,
    /// Takes the kernel's number, its name and its instructions.
    write: fn(usize, &str, &[&str]) -> Result<String>,
}

pub const LIBRARIES: [Library; 3] = [
    Library {
        name: "like-tensile",
        kernels: 200,
        instructions: 3_000,
        write: |number, name, code| commented(number, name, code),
    },
    Library {
        name: "like-miopen",
        kernels: 400,
        instructions: 900,
        write: |number, name, code| with_included_macros(number, name, code),
    },
    Library {
        name: "like-hipblaslt",
        kernels: 100,
        instructions: 19_000,
        // A few of the real ones are written out as instructions.
        write: |number, name, code| match number % 16 {
            8 => commented(number, name, code),
            _ => words(name, code),
        },
    },
];

/// Enough for each of these, and for the `library` workload.
pub const INSTRUCTIONS: usize = 2_002_000;
const ARGUMENTS: usize = 30;

impl Library {
    pub fn write(&self) -> Result<PathBuf> {
        let folder = work_folder(&format!("bench/{}", self.name))?;
        let flat = rocsparse::instructions("gfx90a", INSTRUCTIONS)?;
        let lines = Vec::from_iter(flat.lines().map(str::trim_start));
        let stretches = lines.chunks(lines.len() / self.kernels).take(self.kernels);
        for (number, stretch) in stretches.enumerate() {
            let name = format!("gemm_{}_tile{number}", self.name.replace('-', "_"));
            let text = (self.write)(number, &name, &stretch[..self.instructions])?;
            fs::write(folder.join(name + ".s"), text)?;
        }
        fs::write(folder.join("shared.inc"), shared_macros())?;
        Ok(folder)
    }
}

/// Names for ranges of registers, which each kernel divides in its own way.
fn register_names(number: usize, prefixes: [&str; 2]) -> Vec<sources::RegisterName> {
    let (mut rng, mut names) = (Rng::with_seed(number as u64), Vec::new());
    let words = [
        "Address", "Offset", "ValuA", "Stride", "Size", "Tmp", "ValuC",
    ];
    for (file, prefix) in ["v", "s"].into_iter().zip(prefixes) {
        let mut base = 0;
        for index in 0..55 {
            names.push((
                file,
                format!("{prefix}{}{}", words[index % 7], index / 7),
                base,
            ));
            base += rng.u32(1..4);
        }
    }
    names
}

/// A kernel whose metadata has a list of arguments, each on one line or on several.
fn kernel(name: &str, heading: &str, body: &str, on_one_line: bool) -> String {
    let argument = |index: usize| {
        let (name, offset) = (
            format!(".name: size_{index}"),
            format!(".offset: {}", 20 + index * 4),
        );
        let fields = [
            &name,
            ".size: 4",
            &offset,
            ".value_kind: by_value",
            ".value_type: u32",
        ];
        match on_one_line {
            true => format!("      - {{ {} }}\n", fields.join(", ")),
            false => format!("      - {}\n", fields.join("\n        ")),
        }
    };
    let arguments = String::from_iter((0..ARGUMENTS).map(argument));
    let size = format!("kernarg_segment_size: {}", 20 + ARGUMENTS * 4);
    let text = sources::kernel(name, &[body]).replace("kernarg_segment_size: 24", &size);
    format!(
        "{heading}{}",
        text.replace("\n...\n", &format!("\n{arguments}...\n"))
    )
}

/// Tensile's shape: a wrapper macro for each of many mnemonics, registers by name, a comment on each
/// line, and block comments and labels between them.
fn commented(number: usize, name: &str, code: &[&str]) -> Result<String> {
    let names = register_names(number, ["vgpr", "sgpr"]);
    let (mut body, mut wrapped) = (String::new(), BTreeSet::new());
    for (index, line) in sources::with_names(code, &names)?.iter().enumerate() {
        let mnemonic = line.split(' ').next().unwrap_or_default();
        // A macro's arguments would not keep these operands apart.
        let is_plain = !line.contains(['-', '|', '(']);
        let prefixes = [
            "global_", "flat_", "buffer_", "ds_", "s_load", "v_add", "v_cmp",
        ];
        let is_wrapped = is_plain && prefixes.iter().any(|it| line.starts_with(it));
        wrapped.extend(is_wrapped.then(|| mnemonic.to_owned()));
        let line = format!("{}{line}", if is_wrapped { "_" } else { "" });
        body += &format!("{line:50} // {}\n", sources::COMMENTS[index % 4]);
        if index % 6 == 0 {
            body += &format!("\n/* element {index} of the tile, in the last iteration */\n");
        }
        if index % 60 == 0 {
            body += &format!("s_cbranch_scc1 label_{index:04}\nlabel_{index:04}:\n");
        }
    }
    let unused = (wrapped.len()..180).map(|index| format!("v_unused_{index}_b32"));
    let mut heading = sources::definitions(&names);
    for mnemonic in wrapped.into_iter().chain(unused) {
        let operands = "\\dst \\src0 \\src1 \\src2 \\md0 \\md1 \\md2";
        let parameters = operands.replace('\\', "");
        heading +=
            &format!(".macro _{mnemonic} {parameters}\n    {mnemonic} {operands}\n.endm\n\n");
    }
    Ok(kernel(name, &heading, &body, false))
}

/// MIOpen's shape: registers by name, and calls of the macros of an included file.
fn with_included_macros(number: usize, name: &str, code: &[&str]) -> Result<String> {
    let names = register_names(number, ["v_", "s_"]);
    let (mut body, mut rng) = (String::new(), Rng::with_seed(number as u64));
    for (index, line) in sources::with_names(code, &names)?.iter().enumerate() {
        body += &format!("    {line}\n");
        let [v, w, x] = [(); 3].map(|()| &names[rng.usize(..20)].1);
        let [s, t] = [(); 2].map(|()| &names[55 + rng.usize(..20)].1);
        match index % 60 {
            0 | 30 => body += &format!("    .divide_{} {v},{w},{x}+1,{s},{t}+3\n", index % 8),
            10 => body += &format!("    .clear {v}, 4\n"),
            20 | 40 => body += "    ; move the slice to the next tile\n\n",
            _ => {}
        }
    }
    let licence =
        " * A line of the licence that stands at the head of every file of the library.\n";
    let (licence, definitions) = (licence.repeat(22), sources::definitions(&names));
    let heading = format!("/*\n{licence} */\n.include \"shared.inc\"\n{definitions}");
    Ok(kernel(name, &heading, &body, true))
}

fn shared_macros() -> String {
    let division = |number| include_str!("divide.s").replace("NUMBER", &format!("{number}"));
    let clear = ".macro .clear first, count\n    _v = \\first\n    .rept \\count\n        \
                 v_mov_b32 v[_v], 0\n        _v = _v + 1\n    .endr\n.endm\n";
    String::from_iter((0..16).map(division)) + clear
}

/// hipBLASLt's shape: each instruction as a line of words.
fn words(name: &str, code: &[&str]) -> Result<String> {
    let options = wavesmith_asm::Options {
        target: Some(Target::parse("gfx90a")?),
        source_map: true,
        ..Default::default()
    };
    let text = code.join("\n");
    let assembled = wavesmith_asm::assemble("", text.as_bytes(), &options, &mut NoIncludes);
    let (object, map) = (assembled.object.context("no object")?, assembled.source_map);
    let line = |(section, offset, size): (_, u64, u64)| {
        let bytes = &object.section(section).data[offset as usize..][..size as usize];
        let words = bytes.as_chunks().0.iter();
        let words = words.map(|word| format!("0x{:08X}", u32::from_le_bytes(*word)));
        format!(".long {}\n", Vec::from_iter(words).join(", "))
    };
    let body = String::from_iter((0..map.len()).map(|number| line(map.extent(number))));
    Ok(kernel(name, "", &body, false))
}

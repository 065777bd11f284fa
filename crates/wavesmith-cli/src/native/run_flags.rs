//! The flags of `wavesmith run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use wavesmith::pipeline::Probe;
use wavesmith::pipeline::array::{self, Array, Element};
use wavesmith_run::{Argument, Launch};
use wavesmith_text::name;

use super::assemble_flags::Language;
use super::binary::FileFlags;
use super::limits::{LimitFlags, size};
use crate::failure::Failure;
use crate::files;
use crate::report::Reporter;

#[derive(clap::Args)]
#[command(mut_arg("path", |it| it.help("Source, a code object, an offload bundle, or a host program or library; - is standard input")))]
#[command(mut_arg("target", |it| it.help("The GPU that the source is for, or whose code is run")))]
#[command(group(clap::ArgGroup::new("looking").multiple(true)))]
pub struct Flags {
    #[command(flatten)]
    pub file: FileFlags,
    /// The kernel, where there are several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// How many workgroups the grid has
    #[arg(long, value_name = "X[,Y,Z]", value_parser = |it: &str| axes(it, 1))]
    groups: [u32; 3],
    /// How many work-items each has
    #[arg(long, value_name = "X[,Y,Z]", value_parser = |it: &str| axes(it, 1))]
    group_size: [u32; 3],
    /// LDS beyond what the descriptor asks for
    #[arg(long, value_name = "BYTES", value_parser = lds_size, default_value_t = 0)]
    lds: u32,
    /// FILE.npy, zeros:TYPE:SHAPE, random:TYPE:SHAPE, TYPE:NUMBER or local:BYTES
    #[arg(long = "arg", value_name = "VALUE", value_parser = argument, num_args = 1..)]
    pub arguments: Vec<Spec>,
    /// Run only this workgroup, and any others so named
    #[arg(long, value_name = "X[,Y,Z]", value_parser = |it: &str| axes(it, 0))]
    only_group: Vec<[u32; 3]>,
    /// Write each buffer afterwards, as DIR/N.npy
    #[arg(long, value_name = "DIR")]
    pub out_dir: Option<PathBuf>,
    /// Compare argument N, counted from 0, with this array
    #[arg(long, value_name = "N=FILE.npy", value_parser = expectation)]
    pub expect: Vec<(usize, PathBuf)>,
    /// Compare every buffer with what this file's kernel makes of the same arguments
    #[arg(long, value_name = "OTHER")]
    pub against: Option<PathBuf>,
    /// The kernel in OTHER, if it is not the one of --kernel
    #[arg(long, value_name = "NAME", requires = "against")]
    pub against_kernel: Option<String>,
    /// The difference that is allowed, as a part of the expected value
    #[arg(long, value_name = "X", value_parser = tolerance, default_value_t = 0.0)]
    pub rtol: f64,
    /// The difference that is allowed beyond that
    #[arg(long, value_name = "X", value_parser = tolerance, default_value_t = 0.0)]
    pub atol: f64,
    /// Also see whether the order of waves, or what unwritten memory holds, changes a buffer
    #[arg(long)]
    pub vary: bool,
    /// Show how many times each instruction ran, and its bank conflicts in LDS
    #[arg(long)]
    profile: bool,
    /// Show registers whenever a wave comes to a label, a line or an address, as in loop=s4,v[0:3]:f32
    #[arg(long, value_name = "PLACE=REGISTERS", group = "looking")]
    pub print: Vec<Probe>,
    /// Show each instruction that a wave runs, with what it writes to registers
    #[arg(long, group = "looking")]
    pub trace: bool,
    /// The wave for --print and --trace, after its workgroup [default: the first that runs]
    #[arg(long, value_name = "[X[,Y,Z]:]N", value_parser = wave, requires = "looking")]
    pub wave: Option<(Option<[u32; 3]>, u32)>,
    /// The lanes that --print and --trace show [default: all]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u8).range(..64), requires = "looking")]
    pub lane: Vec<u8>,
    /// Do not look for races, missing waits and missed barriers
    #[arg(long)]
    no_sanitize: bool,
    /// Pass over a finding, wherever it is
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// How many workgroups run at once [default: one for each core]
    #[arg(short = 'j', long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    pub language: Language,
    #[command(flatten)]
    pub reporter: Reporter,
    #[command(flatten)]
    pub limits: LimitFlags,
    /// Instructions that one workgroup runs
    #[arg(long, value_name = "N", default_value_t = Launch::default().step_limit)]
    step_limit: u64,
    /// Buffers, the code object and scratch memory
    #[arg(long, value_name = "BYTES", value_parser = size, default_value_t = Launch::default().memory_limit)]
    memory_limit: u64,
}

/// An `--arg` as it was written.
#[derive(Clone)]
pub enum Spec {
    File(PathBuf),
    Made {
        element: Element,
        shape: Vec<usize>,
        is_random: bool,
    },
    Value(Vec<u8>),
    Local(u32),
}

/// An `--arg` with its array made or read.
pub enum Given {
    Buffer(Array),
    Value(Vec<u8>),
    Local(u32),
}

/// An axis that is left out has the value `rest`.
fn axes(text: &str, rest: u32) -> Result<[u32; 3], &'static str> {
    let numbers = text
        .split(',')
        .map(str::parse)
        .collect::<Result<Vec<u32>, _>>();
    let numbers = numbers.ok().filter(|it| it.len() <= 3);
    let numbers = numbers.ok_or("expected one to three numbers, such as 64 or 16,16")?;
    Ok(std::array::from_fn(|axis| {
        numbers.get(axis).copied().unwrap_or(rest)
    }))
}

fn wave(text: &str) -> Result<(Option<[u32; 3]>, u32), &'static str> {
    let (group, number) = text.split_once(':').unzip();
    let number = number.unwrap_or(text).parse();
    let number = number.map_err(|_| "expected a wave such as 1, or with its workgroup 2,3:1")?;
    Ok((group.map(|it| axes(it, 0)).transpose()?, number))
}

fn lds_size(text: &str) -> Result<u32, &'static str> {
    size(text)?
        .try_into()
        .map_err(|_| "no GPU has that much LDS")
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    let value = text
        .parse()
        .ok()
        .filter(|it: &f64| *it >= 0.0 && it.is_finite());
    value.ok_or("expected a number that is not negative, such as 1e-5")
}

fn expectation(text: &str) -> Result<(usize, PathBuf), &'static str> {
    let parts = text
        .split_once('=')
        .and_then(|(index, path)| Some((index.parse().ok()?, path.into())));
    parts.ok_or("expected an argument's number and a file, such as 2=c.npy")
}

fn argument(text: &str) -> Result<Spec, String> {
    match Vec::from_iter(text.split(':'))[..] {
        _ if text.ends_with(".npy") => Ok(Spec::File(text.into())),
        ["local", bytes] => Ok(Spec::Local(lds_size(bytes)?)),
        [fill @ ("zeros" | "random"), element, sides] => {
            let shape = sides.split('x').map(str::parse).collect::<Result<_, _>>();
            Ok(Spec::Made {
                element: Element::named(element)?,
                shape: shape
                    .map_err(|_| format!("`{sides}` is not a shape, such as 1024 or 64x64"))?,
                is_random: fill == "random",
            })
        }
        [element, numbers] => {
            let element = Element::named(element)?;
            let parts = numbers.split(',').map(|it| element.parse(it));
            Ok(Spec::Value(parts.collect::<Result<Vec<_>, _>>()?.concat()))
        }
        _ => Err(
            "expected FILE.npy, zeros:TYPE:SHAPE, random:TYPE:SHAPE, TYPE:NUMBER or local:BYTES"
                .into(),
        ),
    }
}

pub fn read_array(path: &Path) -> Result<Array, Failure> {
    let refuse = |why| {
        Failure::new(
            name::BAD_ARRAY,
            format!("cannot use `{}`: {why}", path.display()),
        )
    };
    Array::from_npy(&files::read(path)?).map_err(refuse)
}

impl Flags {
    pub fn launch(&self) -> Launch {
        Launch {
            kernel: self.kernel.clone(),
            groups: self.groups,
            group_size: self.group_size,
            lds: self.lds,
            only_groups: self.only_group.clone(),
            threads: self.jobs,
            sanitizes: !self.no_sanitize,
            step_limit: self.step_limit,
            memory_limit: self.memory_limit,
            profiles: self.profile,
            ..Launch::default()
        }
    }

    pub fn given(&self) -> Result<Vec<Given>, Failure> {
        let mut left = self.memory_limit;
        let make = |(index, spec): (u64, &Spec)| match spec.clone() {
            Spec::File(path) => read_array(&path).map(Given::Buffer),
            Spec::Value(bytes) => Ok(Given::Value(bytes)),
            Spec::Local(bytes) => Ok(Given::Local(bytes)),
            Spec::Made {
                element,
                shape,
                is_random,
            } => {
                let rest =
                    array::size_of(element, &shape).and_then(|it| left.checked_sub(it as u64));
                let message = format!(
                    "argument {index} needs more than the {left} bytes that are left of the memory limit"
                );
                left = rest.ok_or(
                    Failure::new(name::MEMORY_LIMIT, message)
                        .with_help("`--memory-limit` raises it"),
                )?;
                let mut array = Array::zeros(element, shape);
                if is_random {
                    array.randomize(index);
                }
                Ok(Given::Buffer(array))
            }
        };
        (0..).zip(&self.arguments).map(make).collect()
    }
}

impl Given {
    pub fn argument(&self) -> Argument<'_> {
        match self {
            Given::Buffer(array) => Argument::Buffer(&array.bytes),
            Given::Value(bytes) => Argument::Value(bytes),
            Given::Local(bytes) => Argument::Local(*bytes),
        }
    }

    pub fn array(&self) -> Option<&Array> {
        match self {
            Given::Buffer(array) => Some(array),
            _ => None,
        }
    }
}

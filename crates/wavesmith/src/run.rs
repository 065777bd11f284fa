use wavesmith_asm::NoIncludes;

use crate::includes::Adapter;
use crate::pipeline::array::{Array, Element, Tolerance};
use crate::pipeline::{self, Assembler, Binary, Job, Runnable, Source};
use crate::{Diagnostic, Error, Includes, Location, Options};

/// Runs a kernel on the CPU, and watches for races, bad addresses and missing waits.
///
/// It takes source that includes no other file, or any file that [`info`](crate::info) does.
/// [`Options::threads`] says how many workgroups run at once.
///
/// # Errors
///
/// The source does not assemble, the arguments do not fit the kernel, or the run has findings that
/// [`Options::allow`] does not name. A finding that ends the run cannot be allowed.
///
/// ```
/// use wavesmith::{Launch, Options, run};
///
/// let source = "
///     .amdgcn_target \"amdgcn-amd-amdhsa--gfx900\"
///     .p2align 8
///     number_lanes:
///         s_load_dwordx2 s[0:1], s[0:1], 0
///         s_waitcnt lgkmcnt(0)
///         global_store_byte v0, v0, s[0:1]
///         s_endpgm
///     .rodata
///     .amdhsa_kernel number_lanes
///         .amdhsa_user_sgpr_kernarg_segment_ptr 1
///         .amdhsa_next_free_vgpr 1
///         .amdhsa_next_free_sgpr 2
///     .end_amdhsa_kernel
/// ";
/// let launch = Launch::new([1, 1, 1], [4, 1, 1]);
/// let ran = run(source, &Options::new(), &launch.clone().buffer(&[9; 5]))?;
/// assert_eq!(ran.buffer(0), Some(&[0, 1, 2, 3, 9][..]));
///
/// let error = run(source, &Options::new(), &launch.buffer(&[9; 3])).unwrap_err();
/// assert_eq!(error.diagnostics()[0].name(), "out-of-bounds");
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn run(source: impl AsRef<[u8]>, options: &Options, launch: &Launch) -> Result<Run, Error> {
    run_in(source.as_ref(), options, launch, &mut NoIncludes)
}

/// Like [`run`], with `includes` to find the files of `.include` and `.incbin`.
///
/// # Errors
///
/// As for [`run`].
pub fn run_with(
    source: impl AsRef<[u8]>,
    options: &Options,
    launch: &Launch,
    includes: &mut dyn Includes,
) -> Result<Run, Error> {
    run_in(source.as_ref(), options, launch, &mut Adapter(includes))
}

/// The grid and the arguments of a [`run`]. Arguments are added in the kernel's order, without the
/// hidden ones.
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch<'a> {
    settings: wavesmith_run::Launch,
    arguments: Vec<Given<'a>>,
    varies: bool,
}

#[derive(Clone, Debug)]
enum Given<'a> {
    Buffer(&'a [u8]),
    Value(Vec<u8>),
    Local(u32),
}

impl<'a> Launch<'a> {
    /// This many workgroups along x, y and z, each with this many work-items.
    pub fn new(groups: [u32; 3], group_size: [u32; 3]) -> Launch<'a> {
        let settings = wavesmith_run::Launch {
            groups,
            group_size,
            ..Default::default()
        };
        Launch {
            settings,
            arguments: Vec::new(),
            varies: false,
        }
    }

    /// Names the kernel, where there are several.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.settings.kernel = Some(name.into());
        self
    }

    /// Adds an argument that points to a copy of these bytes.
    pub fn buffer(mut self, bytes: &'a [u8]) -> Self {
        self.arguments.push(Given::Buffer(bytes));
        self
    }

    /// Adds an argument with these bytes, such as `7u32.to_le_bytes()`.
    pub fn value(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.arguments.push(Given::Value(bytes.as_ref().into()));
        self
    }

    /// Adds an argument that points to this many bytes of LDS.
    pub fn local(mut self, bytes: u32) -> Self {
        self.arguments.push(Given::Local(bytes));
        self
    }

    /// Gives each workgroup this many bytes of LDS beyond what the descriptor asks for.
    pub fn lds(mut self, bytes: u32) -> Self {
        self.settings.lds = bytes;
        self
    }

    /// Runs only this workgroup, and any others that are named in the same way.
    pub fn only_group(mut self, id: [u32; 3]) -> Self {
        self.settings.only_groups.push(id);
        self
    }

    /// Whether to look for races, missing waits and missed barriers, as is the default. Addresses are
    /// always checked.
    pub fn sanitize(mut self, on: bool) -> Self {
        self.settings.sanitizes = on;
        self
    }

    /// Whether to run twice more: with the last wave first, and with all bits set in unwritten registers,
    /// LDS and scratch memory. A buffer that then differs in any byte is an `unstable-result`.
    pub fn vary(mut self, on: bool) -> Self {
        self.varies = on;
        self
    }

    /// Whether to fill in [`Run::profile`].
    pub fn profile(mut self, on: bool) -> Self {
        self.settings.profiles = on;
        self
    }

    /// The most instructions that one workgroup may run. The default is 100 million.
    pub fn step_limit(mut self, instructions: u64) -> Self {
        self.settings.step_limit = instructions;
        self
    }

    /// The most bytes for buffers, the code object and scratch memory. The default is 4 GiB.
    pub fn memory_limit(mut self, bytes: u64) -> Self {
        self.settings.memory_limit = bytes;
        self
    }
}

/// What a [`run`] leaves.
#[derive(Clone, Debug)]
pub struct Run {
    buffers: Vec<Option<Vec<u8>>>,
    instructions: u64,
    profile: Vec<Executed>,
}

impl Run {
    /// What an argument points to afterwards, if it is a buffer. All arguments count, from 0.
    pub fn buffer(&self, argument: usize) -> Option<&[u8]> {
        self.buffers.get(argument)?.as_deref()
    }

    /// How many instructions the waves ran between them.
    pub fn instructions(&self) -> u64 {
        self.instructions
    }

    /// Each instruction that ran, by address. It is empty unless [`Launch::profile`] asked for it.
    pub fn profile(&self) -> &[Executed] {
        &self.profile
    }
}

/// An instruction in the profile of a [`run`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Executed {
    /// In a linked file, where it is loaded; otherwise its offset in its section.
    pub address: u64,
    /// As the disassembler prints it.
    pub instruction: String,
    /// Absent for a binary file.
    pub location: Option<Location>,
    /// How many times a wave ran it.
    pub count: u64,
    /// The cycles that bank conflicts added in all, if it uses LDS in phases that are known for this GPU.
    pub bank_conflicts: Option<u64>,
}

fn run_in(
    text: &[u8],
    options: &Options,
    launch: &Launch,
    includes: &mut dyn wavesmith_asm::Includes,
) -> Result<Run, Error> {
    let name = options.checked()?.file_name.as_str();
    let runnable = if pipeline::is_binary(text) {
        let binary = Binary {
            target: options.assembler.target,
            ..Binary::new(text)
        };
        Runnable::of_binary(&binary, launch.settings.kernel.as_deref()).map_err(Error::of_object)?
    } else {
        let mut assembled = Assembler::new(&options.assembler).assemble_with_map(&mut Source {
            name,
            text,
            includes,
        });
        Runnable::of_source(&mut assembled, name)
            .ok_or_else(|| Error::of_source(assembled.diagnostics))?
    };
    let arguments = Vec::from_iter(launch.arguments.iter().map(|it| match it {
        Given::Buffer(bytes) => wavesmith_run::Argument::Buffer(bytes),
        Given::Value(bytes) => wavesmith_run::Argument::Value(bytes),
        Given::Local(size) => wavesmith_run::Argument::Local(*size),
    }));
    let job = Job {
        launch: &wavesmith_run::Launch {
            threads: options.threads,
            ..launch.settings.clone()
        },
        arguments: &arguments,
        allow: &options.assembler.allow,
        looking: None,
        progress: &|_, _| {},
    };
    let ran = runnable.run(&job).map_err(Error::of_object)?;
    let (Some(buffers), []) = (ran.buffers, &ran.findings[..]) else {
        let diagnostics = ran.findings.into_iter().map(|it| match it.diagnostic {
            Some(diagnostic) => Diagnostic::of_source(diagnostic),
            None => Diagnostic::of_object(it.as_error(&ran.kernel)),
        });
        return Err(Error {
            diagnostics: diagnostics.collect(),
        });
    };
    if launch.varies {
        let compare = |index: usize, varied: &[u8]| {
            let usual = Some(&buffers[index]).filter(|it| *it != varied)?;
            let bytes = Array::zeros(Element::BYTE, vec![usual.len()]);
            bytes.compare(varied, &bytes, usual, Tolerance::default())
        };
        let found = runnable.vary(&job, compare).map_err(Error::of_object)?;
        let diagnostics =
            Vec::from_iter(found.into_iter().map(|it| Diagnostic::of_object(it.error)));
        if !diagnostics.is_empty() {
            return Err(Error { diagnostics });
        }
    }
    let profile = ran.profile.into_iter().map(|it| Executed {
        address: it.spot.address,
        instruction: it.spot.instruction.unwrap_or_default(),
        location: it.spot.position.map(Location),
        count: it.count,
        bank_conflicts: it.conflicts,
    });
    let buffers = buffers.into_iter().zip(&launch.arguments);
    Ok(Run {
        buffers: buffers
            .map(|(bytes, it)| matches!(it, Given::Buffer(_)).then_some(bytes))
            .collect(),
        instructions: ran.instructions,
        profile: profile.collect(),
    })
}

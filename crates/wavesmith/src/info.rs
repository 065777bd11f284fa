use wavesmith_disasm::{Summary, demangle};
use wavesmith_object::{OsAbi, metadata};

use crate::pipeline::Binary;
use crate::{Error, Instructions, Target, decode};

/// Lists the kernels of a code object, an offload bundle, or a host program or library. The
/// fields are those of `wavesmith info --format json`.
///
/// # Errors
///
/// The bytes are damaged, or hold no code object.
///
/// ```
/// # let source = std::fs::read("src/example.s").unwrap();
/// let code_object = wavesmith::assemble(source, &Default::default())?;
/// let objects = wavesmith::info(code_object.bytes())?;
/// let names: Vec<_> = objects[0].kernels.iter().map(|it| &it.name).collect();
/// assert_eq!(names, ["fill"]);
/// assert!(wavesmith::info(b"s_endpgm").is_err());
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub fn info(file: &[u8]) -> Result<Vec<CodeObject>, Error> {
    let mut all = Vec::new();
    let walked = Binary::new(file).info(|found, object, kernels| {
        all.push(CodeObject {
            bundle: found.entry.map(|it| it.0),
            id: found.entry.map(|it| it.1.id.into()),
            target: Target(object.target),
            code_object_version: (object.abi == OsAbi::Hsa).then_some(object.version),
            linked: object.linked,
            size: found.bytes.len(),
            kernels: kernels.into_iter().map(Kernel::new).collect(),
        });
        Ok(())
    });
    walked.map(|()| all).map_err(Error::of_object)
}

/// What [`info`] tells of one code object.
///
/// ```
/// # let source = std::fs::read("src/example.s").unwrap();
/// let code_object = wavesmith::assemble(source, &Default::default())?;
/// let object = &wavesmith::info(code_object.bytes())?[0];
/// assert_eq!(object.target.to_string(), "gfx942");
/// assert_eq!((object.code_object_version, object.linked), (Some(6), true));
/// assert_eq!((object.bundle, object.size), (None, code_object.bytes().len()));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeObject {
    /// Which of the file's bundles holds it, from 0. Absent if the file is the code object.
    pub bundle: Option<usize>,
    /// Its name in that bundle, such as `hipv4-amdgcn-amd-amdhsa--gfx942`.
    pub id: Option<String>,
    /// The GPU that it is for.
    pub target: Target,
    /// Absent unless it is for the HSA runtime.
    pub code_object_version: Option<u8>,
    /// Whether it can be loaded, and is not a relocatable object.
    pub linked: bool,
    /// In bytes.
    pub size: usize,
    /// Every kernel that has a descriptor.
    pub kernels: Vec<Kernel>,
}

/// A kernel and what it uses. A number that the code object does not give is 0.
///
/// ```
/// # let source = std::fs::read("src/example.s").unwrap();
/// let code_object = wavesmith::assemble(source, &Default::default())?;
/// let kernel = &wavesmith::info(code_object.bytes())?[0].kernels[0];
/// assert_eq!((kernel.vgprs, kernel.wavefront_size, kernel.kernarg_size), (2, 64, 8));
/// assert_eq!((kernel.occupancy, kernel.occupancy_limit), (8, None));
///
/// let last = kernel.instructions().last().unwrap()?;
/// assert_eq!(last.mnemonic(), "s_endpgm");
/// assert_eq!(last.offset() + last.size(), kernel.code().len());
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Its symbol.
    pub name: String,
    /// Present if the symbol is a C++ one.
    pub demangled_name: Option<String>,
    /// In bytes.
    pub code_size: u64,
    /// Lanes in a wave: 32 or 64.
    pub wavefront_size: u64,
    /// Vector registers, with the accumulation registers where they share the file.
    pub vgprs: u64,
    /// Accumulation registers.
    pub agprs: u64,
    /// Scalar registers.
    pub sgprs: u64,
    /// Vector registers that the compiler spilled.
    pub vgpr_spills: u64,
    /// Scalar registers that the compiler spilled.
    pub sgpr_spills: u64,
    /// Bytes of LDS for a workgroup.
    pub lds_size: u64,
    /// Bytes of scratch memory for a lane.
    pub scratch_size: u64,
    /// Whether it may need more scratch memory than that.
    pub uses_dynamic_stack: bool,
    /// The most work-items in a workgroup.
    pub max_workgroup_size: u64,
    /// Bytes of arguments.
    pub kernarg_size: u64,
    /// With the hidden ones.
    pub arguments: Vec<Argument>,
    /// How many of its waves fit on a SIMD.
    pub occupancy: u64,
    /// How many waves of any kernel fit on a SIMD.
    pub max_occupancy: u64,
    /// What holds the occupancy under that, such as `vgprs`, `sgprs` or `lds`.
    pub occupancy_limit: Option<&'static str>,
    code: Vec<u8>,
    target: Target,
}

/// An argument of a [`Kernel`]. A string that the metadata leaves out is empty.
///
/// ```
/// # let source = std::fs::read("src/example.s").unwrap();
/// let code_object = wavesmith::assemble(source, &Default::default())?;
/// let argument = &wavesmith::info(code_object.bytes())?[0].kernels[0].arguments[0];
/// assert_eq!((argument.offset, argument.size), (0, 8));
/// assert_eq!([&argument.name, &argument.kind], ["out", "global_buffer"]);
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source.
    pub name: String,
    /// Its type in the source; `type` in JSON.
    pub type_name: String,
    /// In bytes, from the start of the arguments.
    pub offset: u64,
    /// In bytes.
    pub size: u64,
    /// Such as `by_value`, `global_buffer` or `hidden_none`.
    pub kind: String,
    /// Of a pointer, such as `global`.
    pub address_space: String,
}

impl Kernel {
    fn new(summary: Summary) -> Kernel {
        let (kernel, occupancy) = (summary.kernel, summary.occupancy);
        Kernel {
            demangled_name: demangle(kernel.name.as_bytes()),
            name: kernel.name,
            code_size: summary.code_size,
            wavefront_size: kernel.wavefront_size,
            vgprs: kernel.vgprs,
            agprs: kernel.agprs,
            sgprs: kernel.sgprs,
            vgpr_spills: kernel.vgpr_spills,
            sgpr_spills: kernel.sgpr_spills,
            lds_size: kernel.group_segment_size,
            scratch_size: kernel.private_segment_size,
            uses_dynamic_stack: kernel.uses_dynamic_stack,
            max_workgroup_size: kernel.max_workgroup_size,
            kernarg_size: kernel.kernarg_size,
            arguments: kernel.arguments.into_iter().map(Argument::new).collect(),
            occupancy: occupancy.waves,
            max_occupancy: occupancy.most,
            occupancy_limit: occupancy.limit.map(|it| it.name()),
            code: summary.code.into(),
            target: Target(summary.target),
        }
    }

    /// Its machine code, with any padding that follows.
    pub fn code(&self) -> &[u8] {
        &self.code
    }

    /// [Decodes](decode) its code, for its GPU and wave size. No file records options such as
    /// `real-true16`: to set one, give [`code`](Kernel::code) to [`decode`].
    pub fn instructions(&self) -> Instructions<'_> {
        decode(&self.code, self.target)
    }
}

impl Argument {
    fn new(argument: metadata::Argument) -> Argument {
        Argument {
            name: argument.name,
            type_name: argument.type_name,
            offset: argument.offset,
            size: argument.size,
            kind: argument.kind,
            address_space: argument.address_space,
        }
    }
}

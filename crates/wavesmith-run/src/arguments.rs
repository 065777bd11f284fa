//! Lays out a kernel's arguments, the hidden ones too, and the packet that dispatches it.

use wavesmith_object::{Error, metadata};
use wavesmith_text::name;

use crate::Launch;
use crate::image::Image;
use crate::kernel::Kernel;
use crate::launch::Budget;
use crate::memory::{
    FIRST_BUFFER, Fixed, MOST_REGIONS, Memory, PRIVATE_APERTURE, Region, SHARED_APERTURE, base_of,
};

#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// The kernel gets the address of a copy.
    Buffer(&'a [u8]),
    Value(&'a [u8]),
    /// The kernel gets the address of this many bytes of LDS.
    Local(u32),
}

pub struct Laid {
    /// Argument N is in region `FIRST_BUFFER + N`, which is empty unless it is a buffer.
    pub memory: Memory,
    pub bytes: Vec<u8>,
    /// All that a workgroup has.
    pub lds: u32,
}

fn is_hidden(slot: &metadata::Argument) -> bool {
    slot.kind.starts_with("hidden_")
}

fn kind_of(slot: &metadata::Argument) -> String {
    match slot.kind.as_str() {
        "global_buffer" => "a buffer".into(),
        "dynamic_shared_pointer" => "a pointer to LDS".into(),
        _ => format!("a value of {} bytes", slot.size),
    }
}

fn refuse(kernel: &Kernel, message: String) -> Error {
    let slots = kernel.metadata.arguments.iter().filter(|it| !is_hidden(it));
    let described = Vec::from_iter(slots.enumerate().map(|(index, slot)| {
        let words = [&index.to_string(), &slot.type_name, &slot.name]
            .map(|it| it.escape_debug().to_string());
        let words = Vec::from_iter(words.into_iter().filter(|it| !it.is_empty()));
        format!("{}: {}", words.join(" "), kind_of(slot))
    }));
    let signature = format!(
        "the kernel is {}({})",
        kernel.name.escape_debug(),
        described.join(", ")
    );
    Error::new(name::KERNEL_ARGUMENTS, message).with_help(signature)
}

/// The offset of each argument.
fn offsets(kernel: &Kernel, arguments: &[Argument]) -> Result<Vec<u64>, Error> {
    let size_of = |argument: &Argument| match argument {
        Argument::Buffer(_) => 8,
        Argument::Value(bytes) => bytes.len() as u64,
        Argument::Local(_) => 4,
    };
    if kernel.metadata.arguments.is_empty() {
        let mut end = 0u64;
        let place = |size: u64| {
            let offset = end.next_multiple_of(1 << size.trailing_zeros().min(4));
            end = offset + size;
            offset
        };
        return Ok(arguments.iter().map(size_of).map(place).collect());
    }
    let slots = Vec::from_iter(kernel.metadata.arguments.iter().filter(|it| !is_hidden(it)));
    if slots.len() != arguments.len() {
        let noun = if slots.len() == 1 {
            "argument"
        } else {
            "arguments"
        };
        return Err(refuse(
            kernel,
            format!(
                "the kernel takes {} {noun}, not {}",
                slots.len(),
                arguments.len()
            ),
        ));
    }
    for (index, (slot, argument)) in slots.iter().zip(arguments).enumerate() {
        let is_local = matches!(argument, Argument::Local(_));
        if slot.size != size_of(argument) || is_local != (slot.kind == "dynamic_shared_pointer") {
            let given = match argument {
                Argument::Buffer(_) => "a buffer".into(),
                Argument::Value(bytes) => format!("a value of {} bytes", bytes.len()),
                Argument::Local(_) => "a pointer to LDS".into(),
            };
            return Err(refuse(
                kernel,
                format!("argument {index} must be {}, not {given}", kind_of(slot)),
            ));
        }
    }
    Ok(slots.iter().map(|it| it.offset).collect())
}

fn dimensions(launch: &Launch) -> u64 {
    let is_used = |&axis: &usize| launch.groups[axis] * launch.group_size[axis] > 1;
    (1..3).rfind(is_used).unwrap_or(0) as u64 + 1
}

/// Services of the runtime, such as `printf`, get a null pointer.
fn hidden_value(kind: &str, launch: &Launch, dynamic_lds: u64) -> u64 {
    let axis = ["_x", "_y", "_z"].iter().position(|it| kind.ends_with(it));
    match (kind, axis) {
        (_, Some(axis)) if kind.starts_with("hidden_block_count") => launch.groups[axis].into(),
        (_, Some(axis)) if kind.starts_with("hidden_group_size") => launch.group_size[axis].into(),
        ("hidden_grid_dims", _) => dimensions(launch),
        ("hidden_dynamic_lds_size", _) => dynamic_lds,
        ("hidden_private_base", _) => PRIVATE_APERTURE >> 32,
        ("hidden_shared_base", _) => SHARED_APERTURE >> 32,
        ("hidden_queue_ptr", _) => base_of(Fixed::Queue as usize),
        _ => 0,
    }
}

/// Numbers side by side, each with its size in bytes.
fn record(fields: &[(u64, usize)]) -> Vec<u8> {
    let bytes = |&(value, size): &(u64, usize)| {
        value
            .to_le_bytes()
            .into_iter()
            .chain(std::iter::repeat(0))
            .take(size)
    };
    fields.iter().flat_map(bytes).collect()
}

/// HSA's `hsa_kernel_dispatch_packet_t`.
fn packet(kernel: &Kernel, launch: &Launch, lds: u64) -> Vec<u8> {
    const KERNEL_DISPATCH: u64 = 2;
    let [x, y, z] = launch.group_size.map(u64::from);
    let [across, down, deep] = launch.groups.map(u64::from);
    let shape = [
        (KERNEL_DISPATCH, 2),
        (dimensions(launch), 2),
        (x, 2),
        (y, 2),
        (z, 4),
    ];
    let sizes = [x * across, y * down, z * deep, kernel.scratch, lds].map(|it| (it, 4));
    let addresses = [
        kernel.descriptor_address,
        base_of(Fixed::Arguments as usize),
        0,
        0,
    ]
    .map(|it| (it, 8));
    record(&[&shape[..], &sizes, &addresses].concat())
}

pub fn lay_out(
    kernel: &Kernel,
    image: &Image,
    launch: &Launch,
    arguments: &[Argument],
    budget: &mut Budget,
) -> Result<Laid, Error> {
    if arguments.len() > MOST_REGIONS {
        return Err(refuse(
            kernel,
            format!("a run can have {MOST_REGIONS} arguments"),
        ));
    }
    let mut lds = u64::from(kernel.fixed_lds) + u64::from(launch.lds);
    let (mut fields, mut buffers) = (Vec::new(), Vec::new());
    for (index, (offset, argument)) in offsets(kernel, arguments)?
        .into_iter()
        .zip(arguments)
        .enumerate()
    {
        let (field, contents): (_, &[u8]) = match *argument {
            Argument::Buffer(bytes) => (record(&[(base_of(FIRST_BUFFER + index), 8)]), bytes),
            Argument::Value(bytes) => (bytes.to_vec(), &[]),
            Argument::Local(size) => {
                let start = lds.next_multiple_of(16);
                lds = start + u64::from(size);
                (record(&[(start, 4)]), &[])
            }
        };
        let (name, size) = (format!("argument {index}"), contents.len() as u64);
        budget.take(size, &name)?;
        buffers.push(Region::new(name, contents, Some(0..size)));
        fields.push((offset, field));
    }
    let most = kernel.target.hardware().lds_size();
    if lds > most.into() {
        let message = format!(
            "a workgroup would have {lds} bytes of LDS, and {} allows {most}",
            kernel.target
        );
        return Err(Error::new(name::BAD_LAUNCH, message));
    }
    for slot in kernel.metadata.arguments.iter().filter(|it| is_hidden(it)) {
        let value = hidden_value(&slot.kind, launch, lds - u64::from(kernel.fixed_lds));
        fields.push((slot.offset, record(&[(value, slot.size.min(8) as usize)])));
    }
    let ends = fields
        .iter()
        .map(|(offset, field)| offset.saturating_add(field.len() as u64));
    // Without a list of arguments, only those that were given are there, so that a missing one is found.
    let declared = match kernel.metadata.arguments.is_empty() {
        true => 0,
        false => kernel
            .metadata
            .kernarg_size
            .max(kernel.argument_size.into()),
    };
    let size = ends.fold(declared, u64::max);
    budget.take(size.saturating_mul(2), "the list of arguments")?;
    let mut bytes = vec![0; size.next_multiple_of(4) as usize];
    for (offset, field) in fields {
        bytes[offset as usize..][..field.len()].copy_from_slice(&field);
    }
    // Of ROCm's `amd_queue_t`, code for gfx8 reads the apertures.
    let queue = record(&[
        (0, 64),
        (SHARED_APERTURE >> 32, 4),
        (PRIVATE_APERTURE >> 32, 4),
    ]);
    let mut regions = vec![
        image.region(),
        Region::new("the list of arguments", &bytes, None),
        Region::new("the dispatch packet", &packet(kernel, launch, lds), None),
        Region::new("the queue", &queue, None),
    ];
    regions.append(&mut buffers);
    Ok(Laid {
        memory: Memory { regions },
        bytes,
        lds: lds as u32,
    })
}

"""Assembles, links, disassembles and checks code for AMD GPUs, with the same bytes as LLVM 22.

>>> assemble("s_endpgm", target="gfx942")[1:4]
b'ELF'

Every function releases the GIL while it works, and any number of threads may call at once. Faulty
input raises `Error`. A warning goes through the `warnings` module as a `DiagnosticWarning`.
"""

import json
import operator
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypeVar

from . import _native
from ._records import (
    Argument,
    BundleEntry,
    CodeObject,
    Diagnostic,
    DiagnosticWarning,
    Error,
    Executed,
    Fix,
    Fixed,
    Instruction,
    Kernel,
    Local,
    Location,
    Note,
    Results,
    Section,
    Symbol,
)

__all__ = [
    "Argument",
    "BundleEntry",
    "CodeObject",
    "Diagnostic",
    "DiagnosticWarning",
    "Error",
    "Executed",
    "Fix",
    "Fixed",
    "Instruction",
    "Kernel",
    "Local",
    "Location",
    "Note",
    "Results",
    "Section",
    "Symbol",
    "assemble",
    "assemble_many",
    "bundle",
    "check",
    "decode",
    "disassemble",
    "encode",
    "extract",
    "fix",
    "info",
    "isa",
    "link",
    "run",
    "sections",
    "symbols",
    "targets",
]
__version__: str = _native.VERSION

_Bytes: TypeAlias = bytes | bytearray | memoryview
_Axes: TypeAlias = int | Iterable[int]
_Item = TypeVar("_Item")
_Folders: TypeAlias = Iterable[str | os.PathLike[str]]


def assemble(
    source: str | _Bytes,
    target: str | None = None,
    *,
    file_name: str = "<source>",
    defines: Mapping[str, int] | None = None,
    includes: Mapping[str, str | _Bytes] | None = None,
    include_dirs: _Folders = (),
    code_object_version: int | None = None,
    legacy: bool = False,
    allow: Iterable[str] = (),
    relocatable: bool = False,
    debug_info: bool = False,
) -> bytes:
    """Turns source into a code object that ROCm loads.

    Args:
        source: The text itself, not a path.
        target: Such as "gfx942", "gfx90a:xnack-" or "amdgcn-amd-amdhsa--gfx942". By default, the
            source's `.amdgcn_target`.
        file_name: What diagnostics and debug information call the source.
        defines: Symbols to define before the first line.
        includes: The files of `.include` and `.incbin`, by name.
        include_dirs: Where to look for the others, in order; then beside the file that asks, if
            it was found on disk. Without these, no file is read.
        code_object_version: For a source that names none. The default is 6.
        legacy: Accept spellings that LLVM has dropped.
        allow: Names of warnings to silence, and of refusals in place of which to take LLVM's result.
        relocatable: Stop at an object for `link`.
        debug_info: Record the source's lines in DWARF.
    """
    settings = _settings(
        target, file_name, defines, includes, include_dirs, code_object_version, legacy, allow
    )
    return _warn(*_native.assemble(_text(source, "source"), settings, relocatable, debug_info))


def assemble_many(
    sources: Iterable[str | _Bytes] | Mapping[str, str | _Bytes],
    target: str | None = None,
    *,
    defines: Mapping[str, int] | None = None,
    includes: Mapping[str, str | _Bytes] | None = None,
    include_dirs: _Folders = (),
    code_object_version: int | None = None,
    legacy: bool = False,
    allow: Iterable[str] = (),
    relocatable: bool = False,
    debug_info: bool = False,
    threads: int = 0,
) -> list[bytes | Error]:
    """Assembles each source by itself, on several threads, and gives the results in order.

    A faulty source does not stop the others: its `Error` takes the place of its output. The other
    arguments are those of `assemble`.

    Args:
        sources: The keys of a mapping are what diagnostics call them.
        threads: The most threads to use. The default, 0, means one for each core.
    """
    named = _named("sources", "source", sources, _text)
    settings = _settings(
        target, "", defines, includes, include_dirs, code_object_version, legacy, allow
    )
    results: list[bytes | Error] = []
    for result in _native.assemble_many(named, settings, relocatable, debug_info, threads):
        results.append(result if isinstance(result, Error) else _warn(*result))
    return results


def link(
    objects: Iterable[_Bytes] | Mapping[str, _Bytes],
    *,
    build_id: Literal["sha1"] | bytes | None = None,
    no_undefined: bool = False,
) -> bytes:
    """Links relocatable objects into one code object, as `ld.lld -shared` does.

    Args:
        objects: In order. The keys of a mapping are what diagnostics call them.
        build_id: "sha1" for a build ID that depends on the contents, or the ID itself.
        no_undefined: Refuse a symbol that no object defines, instead of leaving it to the loader.
    """
    if isinstance(build_id, str) and build_id != "sha1":
        raise ValueError(f"build_id must be 'sha1', bytes or None, not {build_id!r}")
    named = _named("objects", "object", objects, _bytes)
    given = None if isinstance(build_id, str) else build_id
    return _warn(*_native.link(named, build_id == "sha1", given, no_undefined))


def disassemble(code_object: _Bytes, *, editable: bool = False) -> str:
    """Turns a code object, linked or relocatable, into source that assembles back to it.

    It also takes a bundle that holds one code object. To choose among several, use `extract`.
    `editable` keeps bits that an instruction does not use on that instruction, in place of `.long`.
    """
    listing = _warn(*_native.disassemble(_bytes(code_object, "code_object"), editable))
    return listing.decode(errors="surrogateescape")


def check(
    source: str | _Bytes,
    target: str | None = None,
    *,
    file_name: str = "<source>",
    defines: Mapping[str, int] | None = None,
    includes: Mapping[str, str | _Bytes] | None = None,
    include_dirs: _Folders = (),
    code_object_version: int | None = None,
    legacy: bool = False,
    allow: Iterable[str] = (),
    slack: bool = False,
    strict: bool = False,
) -> list[Diagnostic]:
    """Lists the missing waits, hazards and wrong descriptors in source, or in what `info` takes.

    The arguments are those of `assemble`, and `allow` takes the names of findings too. `slack` adds
    a warning for each wait that is stricter than needed, and `strict` adds the hazards that only
    LLVM guards. Only those three bear on a code object.

    A finding is an error, and a warning marks what could not be followed. `Error` is raised only if
    the source does not assemble or the file is damaged.
    """
    settings = _settings(
        target, file_name, defines, includes, include_dirs, code_object_version, legacy, allow
    )
    return _native.check(_text(source, "source"), settings, slack, strict)


def fix(
    source: str | _Bytes,
    target: str | None = None,
    *,
    file_name: str = "<source>",
    defines: Mapping[str, int] | None = None,
    includes: Mapping[str, str | _Bytes] | None = None,
    include_dirs: _Folders = (),
    code_object_version: int | None = None,
    legacy: bool = False,
    allow: Iterable[str] = (),
    slack: bool = False,
    strict: bool = False,
) -> Fixed:
    """Inserts the weakest waits and nops that cure what `check` finds, with the same arguments.

    An included file that needs a cure is copied into the source, in place of its `.include`.
    """
    settings = _settings(
        target, file_name, defines, includes, include_dirs, code_object_version, legacy, allow
    )
    text, findings = _native.fix(_text(source, "source"), settings, slack, strict)
    return Fixed(source=text.decode(errors="surrogateescape"), findings=tuple(findings))


def run(
    source: str | _Bytes,
    arguments: Iterable[Any],
    *,
    groups: _Axes,
    group_size: _Axes,
    kernel: str | None = None,
    lds: int = 0,
    only_groups: Iterable[_Axes] = (),
    sanitize: bool = True,
    vary: bool = False,
    profile: bool = False,
    step_limit: int | None = None,
    memory_limit: int | None = None,
    threads: int = 0,
    target: str | None = None,
    file_name: str = "<source>",
    defines: Mapping[str, int] | None = None,
    includes: Mapping[str, str | _Bytes] | None = None,
    include_dirs: _Folders = (),
    code_object_version: int | None = None,
    legacy: bool = False,
    allow: Iterable[str] = (),
) -> Results:
    """Runs a kernel on the CPU, and gives its arguments back, with a new array for each array.

    It takes source or what `info` takes. A finding, such as a race or a bad address, raises `Error`
    unless `allow` names it. The last arguments are those of `assemble`.

    Args:
        arguments: A NumPy array is a buffer, with its bytes as `numpy.save` writes them: in C's
            order, unless the array lies in Fortran's. A NumPy scalar or `bytes` is a value, and a
            `Local` is a pointer to LDS.
        groups: How many workgroups there are, along one to three axes.
        group_size: How many work-items each has.
        kernel: Its name, where there are several.
        lds: Bytes of LDS beyond what the descriptor asks for.
        only_groups: The workgroups to run, if not all.
        sanitize: Look for races, missing waits and missed barriers. Addresses are always checked.
        vary: Run twice more: with the last wave first, and with all bits set in unwritten
            registers, LDS and scratch memory. A buffer that then differs in any byte is a finding.
        profile: Fill in the result's `profile`.
        step_limit: The most instructions for one workgroup. The default is 100 million.
        memory_limit: The most bytes for buffers, code and scratch memory. The default is 4 GiB.
        threads: The most threads to use. The default, 0, means one for each core.
    """
    settings = _settings(
        target, file_name, defines, includes, include_dirs, code_object_version, legacy, allow
    )
    results = Results(_several("arguments", arguments))
    given = [_given(index, it) for index, it in enumerate(results)]
    chosen = [_axes("only_groups", it, 0) for it in only_groups]
    grid = kernel, _axes("groups", groups, 1), _axes("group_size", group_size, 1), lds, chosen
    limits, checks = (step_limit, memory_limit, threads), (sanitize, vary, profile)
    buffers, results.instructions, executed = _native.run(
        _text(source, "source"), settings, given, grid, limits, checks
    )
    results.profile = tuple(executed)
    for index, buffer in enumerate(buffers):
        if buffer is not None:
            results[index] = results[index].copy(order="A")
            memoryview(results[index].ravel(order="A").view("u1"))[:] = buffer
    return results


def encode(
    source: str | _Bytes,
    target: str | None = None,
    *,
    file_name: str = "<source>",
    defines: Mapping[str, int] | None = None,
    includes: Mapping[str, str | _Bytes] | None = None,
    include_dirs: _Folders = (),
    legacy: bool = False,
    allow: Iterable[str] = (),
) -> bytes:
    """Turns source into the bytes of its instructions alone. The arguments are those of `assemble`.

    The code must be in one section, and refer to nothing outside it.
    """
    settings = _settings(target, file_name, defines, includes, include_dirs, None, legacy, allow)
    return _warn(*_native.encode(_text(source, "source"), settings))


def decode(code: _Bytes, target: str) -> list[Instruction]:
    """Reads bare machine code. Bytes that are no instruction of the GPU raise `Error`."""
    return _native.decode(_bytes(code, "code"), target)


def sections(code_object: _Bytes) -> dict[str, Section]:
    """Gives the sections of a code object, linked or relocatable, but for its symbol tables."""
    return {it.name: it for it in _native.sections(_bytes(code_object, "code_object"))}


def symbols(code_object: _Bytes) -> dict[str, Symbol]:
    """Gives the labels and the `.set` values of a code object, linked or relocatable.

    An object keeps no name that starts with `.L`. Of local symbols that share a name after a
    link, the last is given.
    """
    return {it.name: it for it in _native.symbols(_bytes(code_object, "code_object"))}


def targets() -> list[str]:
    """Lists the GPUs, generic ones too."""
    return _native.targets()


def isa(name: str, target: str | None = None, *, legacy: bool = False) -> list[dict[str, Any]]:
    """Looks up an instruction, a pattern such as "ds_*_b96", or another name in the reference.

    The answers are those of `wavesmith isa NAME --format json`. An unknown name raises `Error`.
    """
    return [json.loads(it) for it in _native.isa(name, target, legacy)]


def bundle(
    code_objects: Iterable[_Bytes] | Mapping[str, _Bytes], *, compress: bool = False
) -> bytes:
    """Packs code objects for different GPUs into an offload bundle, which the HIP runtime loads.

    The keys of a mapping are what diagnostics call them. `compress` packs the bundle with zstd.
    """
    named = _named("code_objects", "code object", code_objects, _bytes)
    return _warn(*_native.bundle(named, compress))


def extract(file: _Bytes, target: str | None = None) -> list[BundleEntry]:
    """Unpacks the code objects of an offload bundle, or of a host program or library.

    With a target, it gives only those that suit that GPU.
    """
    return _native.extract(_bytes(file, "file"), target)


def info(file: _Bytes) -> list[CodeObject]:
    """Lists the kernels of a code object, an offload bundle, or a host program or library.

    The fields are those of `wavesmith info --format json`.
    """
    return _native.info(_bytes(file, "file"))


def _bytes(data: _Bytes, argument: str, expected: str = "bytes") -> bytes:
    if isinstance(data, bytes):
        return data
    try:
        # A copy, since another thread could change a buffer once the GIL is released.
        return bytes(memoryview(data))
    except TypeError:
        message = f"{argument} must be {expected}, not {type(data).__name__}"
        if isinstance(data, (str, os.PathLike)):
            message += "; pass the file's contents, not its path"
        raise TypeError(message) from None


def _text(source: str | _Bytes, argument: str) -> bytes:
    if isinstance(source, str):
        return source.encode("utf-8", "surrogateescape")
    return _bytes(source, argument, "str or bytes")


def _axes(name: str, given: _Axes, rest: int) -> list[int]:
    numbers = list(given) if isinstance(given, Iterable) else [given]
    if not 1 <= len(numbers) <= 3:
        raise ValueError(f"{name} must have one to three numbers, not {len(numbers)}")
    return numbers + [rest] * (3 - len(numbers))


def _given(index: int, argument: Any) -> "_native._Given":
    if isinstance(argument, Local):
        return b"", False, argument.size
    if isinstance(argument, bytes):
        return argument, False, None
    if hasattr(argument, "__array_interface__") and not argument.dtype.hasobject:
        if not argument.dtype.isnative:
            raise TypeError(f"arguments[{index}] must be little-endian, as a GPU is")
        return argument.tobytes(order="A"), argument.ndim > 0, None
    raise TypeError(
        f"arguments[{index}] must be a NumPy array, a scalar such as numpy.uint32(7), bytes or "
        f"a Local, not {type(argument).__name__}"
    )


def _is_iterable(items: object) -> bool:
    return hasattr(items, "__iter__") or hasattr(items, "__getitem__")


def _several(name: str, items: Iterable[_Item]) -> Iterable[_Item]:
    if isinstance(items, (str, bytes, bytearray, memoryview)) or not _is_iterable(items):
        raise TypeError(f"{name} must be a list, not one {type(items).__name__}")
    return items


def _named(
    name: str,
    noun: str,
    files: Iterable[_Item] | Mapping[str, _Item],
    convert: Callable[[_Item, str], bytes],
) -> list[tuple[str, bytes]]:
    if isinstance(files, Mapping):
        return [(key, convert(data, f"{name}[{key!r}]")) for key, data in files.items()]
    numbered = enumerate(_several(name, files))
    return [(f"{noun} {index}", convert(it, f"{name}[{index}]")) for index, it in numbered]


def _warn(output: bytes, diagnostics: list[Diagnostic]) -> bytes:
    for diagnostic in diagnostics:
        warnings.warn(DiagnosticWarning(diagnostic), stacklevel=3)
    return output


def _settings(
    target: str | None,
    file_name: str,
    defines: Mapping[str, int] | None,
    includes: Mapping[str, str | _Bytes] | None,
    include_dirs: _Folders,
    version: int | None,
    legacy: bool,
    allow: Iterable[str],
) -> "_native._Settings":
    # What is not given must cost nothing: a small kernel takes only microseconds.
    symbols = _symbols(defines) if defines else None
    find = _finder(includes or {}, include_dirs) if includes or include_dirs else None
    allowed = list(_several("allow", allow)) if allow else None
    return target, file_name, symbols, find, version, legacy, allowed


def _symbols(defines: Mapping[str, int]) -> list[tuple[str, int]]:
    if not hasattr(defines, "items"):
        raise TypeError(f"defines must be a mapping, not {type(defines).__name__}")
    symbols = []
    for name, given in defines.items():
        try:
            value = operator.index(given)
        except TypeError:
            kind = type(given).__name__
            raise TypeError(f"defines[{name!r}] must be an integer, not {kind}") from None
        # The assembler's numbers have 64 bits, and may be written signed or unsigned.
        symbols.append((name, value - (1 << 64) if value >> 63 == 1 else value))
    return symbols


def _finder(
    includes: Mapping[str, str | _Bytes], include_dirs: _Folders
) -> Callable[[str, str], tuple[str, bytes]]:
    folders = [os.fspath(folder) for folder in _several("include_dirs", include_dirs)]
    on_disk: set[str] = set()

    def find(name: str, asker: str) -> tuple[str, bytes]:
        if name in includes:
            return name, _text(includes[name], f"includes[{name!r}]")
        beside = [os.path.dirname(asker)] if asker in on_disk else []
        for folder in folders + beside:
            path = os.path.join(folder, name)
            if os.path.isfile(path):
                on_disk.add(path)
                with open(path, "rb") as file:
                    return path, file.read()
        places = ["`includes`"] * bool(includes) + [f"`{folder}`" for folder in folders + beside]
        raise FileNotFoundError(f"it is not in {' or '.join(places) or '`include_dirs`'}")

    return find

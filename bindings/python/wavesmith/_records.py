"""What the functions give and raise. Later versions may add fields."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Location:
    """A stretch of one line of source. Lines and columns count from 1, columns in bytes."""

    file: str
    line: int
    column: int
    end_column: int
    source_line: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, kw_only=True)
class Note:
    """Another place that plays a part in a diagnostic, such as the call of a macro."""

    message: str
    location: Location


@dataclass(frozen=True, kw_only=True)
class Fix:
    """An edit of the source that does what a diagnostic's help says."""

    location: Location
    replacement: str


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """One fault. Its name is stable; its wording is not."""

    name: str
    severity: Literal["error", "warning"]
    message: str
    help: str | None
    """The way out."""
    fix: Fix | None
    location: Location | None
    """None for a fault of an option, an object or a link."""
    notes: tuple[Note, ...]
    text: str = field(repr=False)
    """All of it, for a log."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, kw_only=True)
class Fixed:
    """The source that `fix` made, and the findings that it could not cure."""

    source: str
    findings: tuple[Diagnostic, ...]


class Error(Exception):
    """Why there is no output: at least one error, and any warnings."""

    # Tracebacks show it, and pickles find the class by it.
    __module__ = "wavesmith"

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class DiagnosticWarning(UserWarning):
    """A warning that came with output."""

    __module__ = "wavesmith"

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic
        super().__init__(diagnostic)


@dataclass(frozen=True, kw_only=True)
class Argument:
    """An argument of a kernel. A string that the metadata leaves out is empty."""

    name: str
    type: str
    offset: int
    size: int
    kind: str
    address_space: str


@dataclass(frozen=True, kw_only=True)
class Kernel:
    """A kernel and what it uses. Sizes are in bytes, and occupancy in waves on a SIMD."""

    name: str
    demangled_name: str | None
    code_size: int
    wavefront_size: int
    vgprs: int
    agprs: int
    sgprs: int
    vgpr_spills: int
    sgpr_spills: int
    lds_size: int
    scratch_size: int
    uses_dynamic_stack: bool
    max_workgroup_size: int
    kernarg_size: int
    arguments: tuple[Argument, ...]
    occupancy: int
    max_occupancy: int
    occupancy_limit: str | None


@dataclass(frozen=True, kw_only=True)
class CodeObject:
    """One code object of a file. `bundle` and `id` are None if the file is the code object."""

    bundle: int | None
    id: str | None
    target: str
    code_object_version: int | None
    linked: bool
    size: int
    kernels: tuple[Kernel, ...]


@dataclass(frozen=True, kw_only=True)
class BundleEntry:
    """A code object that `extract` found."""

    bundle: int
    """Which of the file's bundles holds it, from 0."""
    id: str
    """Its name in that bundle. The file may put any text here, so do not use it as a path."""
    target: str | None
    """None for a GPU that Wavesmith does not know."""
    data: bytes = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Instruction:
    """An instruction that `decode` read."""

    offset: int
    data: bytes
    mnemonic: str
    """Without a suffix such as `_e32`."""
    text: str
    reads: tuple[str, ...]
    """Registers, with those that the text does not name, such as `exec`."""
    writes: tuple[str, ...]
    branch_offset: int | None
    """Where a branch goes, in bytes from the end of this instruction."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, kw_only=True)
class Section:
    """A section of an object. Its address is 0 until it is linked."""

    name: str
    address: int
    size: int
    data: bytes = field(repr=False)
    """Empty for a section of zeros, such as `.bss`."""


@dataclass(frozen=True, kw_only=True)
class Symbol:
    """A label, or a name that has a value."""

    name: str
    value: int | None
    """A label's address, which is its offset until it is linked. None if the loader gives it."""
    size: int
    section: str | None
    """None unless it is a label."""


@dataclass(frozen=True, kw_only=True)
class Executed:
    """An instruction in the profile of a run."""

    address: int
    instruction: str
    location: Location | None
    """None for a binary file."""
    count: int
    """How many times a wave ran it."""
    bank_conflicts: int | None
    """The cycles that they added in all, if it uses LDS in phases that are known for this GPU."""


class Results(list[Any]):
    """The arguments after a run."""

    instructions: int = 0
    """How many the waves ran between them."""
    profile: tuple[Executed, ...] = ()
    """Each instruction that ran, by address, if the run was asked for that."""


@dataclass(frozen=True)
class Local:
    """An argument of `run` that points to LDS."""

    size: int
    """In bytes."""

from collections.abc import Callable
from typing import TypeAlias

from ._records import (
    BundleEntry,
    CodeObject,
    Diagnostic,
    Error,
    Executed,
    Instruction,
    Section,
    Symbol,
)

__all__ = [
    "VERSION",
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

# The target, file name, defines, finder of includes, code object version, legacy, and allow.
_Settings: TypeAlias = tuple[
    str | None,
    str,
    list[tuple[str, int]] | None,
    Callable[[str, str], tuple[str, bytes]] | None,
    int | None,
    bool,
    list[str] | None,
]
# The output, and the warnings.
_Made: TypeAlias = tuple[bytes, list[Diagnostic]]
# An argument's bytes, whether they are a buffer, and the size of LDS that it points to.
_Given: TypeAlias = tuple[bytes, bool, int | None]
# The kernel, the groups, their size, their LDS, and the only ones to run.
_Grid: TypeAlias = tuple[str | None, list[int], list[int], int, list[list[int]]]
# The limits on steps and memory, and the threads.
_Limits: TypeAlias = tuple[int | None, int | None, int]
# Whether to sanitize, to vary and to profile.
_Checks: TypeAlias = tuple[bool, bool, bool]

VERSION: str

def assemble(source: bytes, settings: _Settings, relocatable: bool, debug_info: bool) -> _Made: ...
def assemble_many(
    sources: list[tuple[str, bytes]],
    settings: _Settings,
    relocatable: bool,
    debug_info: bool,
    threads: int,
) -> list[_Made | Error]: ...
def link(
    objects: list[tuple[str, bytes]], sha1: bool, build_id: bytes | None, no_undefined: bool
) -> _Made: ...
def disassemble(code_object: bytes, editable: bool) -> _Made: ...
def check(source: bytes, settings: _Settings, slack: bool, strict: bool) -> list[Diagnostic]: ...
def fix(source: bytes, settings: _Settings, slack: bool, strict: bool) -> _Made: ...
def run(
    source: bytes,
    settings: _Settings,
    arguments: list[_Given],
    grid: _Grid,
    limits: _Limits,
    checks: _Checks,
) -> tuple[list[bytes | None], int, list[Executed]]: ...
def encode(source: bytes, settings: _Settings) -> _Made: ...
def decode(code: bytes, target: str) -> list[Instruction]: ...
def sections(file: bytes) -> list[Section]: ...
def symbols(file: bytes) -> list[Symbol]: ...
def targets() -> list[str]: ...
def isa(name: str, target: str | None, legacy: bool) -> list[str]: ...
def bundle(objects: list[tuple[str, bytes]], compress: bool) -> _Made: ...
def extract(file: bytes, target: str | None) -> list[BundleEntry]: ...
def info(file: bytes) -> list[CodeObject]: ...

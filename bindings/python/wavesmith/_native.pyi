from collections.abc import Callable
from typing import TypeAlias

from ._records import BundleEntry, CodeObject, Diagnostic, Error

__all__ = [
    "VERSION",
    "assemble",
    "assemble_many",
    "bundle",
    "check",
    "disassemble",
    "extract",
    "fix",
    "info",
    "link",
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
def disassemble(code_object: bytes) -> _Made: ...
def check(source: bytes, settings: _Settings, slack: bool, strict: bool) -> list[Diagnostic]: ...
def fix(source: bytes, settings: _Settings, slack: bool, strict: bool) -> _Made: ...
def bundle(objects: list[tuple[str, bytes]]) -> _Made: ...
def extract(file: bytes, target: str | None) -> list[BundleEntry]: ...
def info(file: bytes) -> list[CodeObject]: ...

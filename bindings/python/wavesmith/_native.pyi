from collections.abc import Callable
from typing import TypeAlias

from ._records import CodeObject, Diagnostic

__all__ = ["VERSION", "assemble", "check", "disassemble", "info", "link"]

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
def link(
    objects: list[tuple[str, bytes]], sha1: bool, build_id: bytes | None, no_undefined: bool
) -> _Made: ...
def disassemble(code_object: bytes) -> _Made: ...
def check(source: bytes, settings: _Settings) -> list[Diagnostic]: ...
def info(file: bytes) -> list[CodeObject]: ...

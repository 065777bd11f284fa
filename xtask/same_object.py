#!/usr/bin/env python3
"""Says whether two AMDGPU ELF files mean the same to a linker or a loader.

  same_object.py ours.o llvm.o [ours.co llvm.co ...]

It prints a line for each pair that differs, and shares no code with Wavesmith's own ELF reader.
Relocatable objects: header, section contents, symbols and relocations, in any order.
Linked code objects: header, program headers, and the address and bytes of every loaded section.
"""

import argparse
import struct
import sys
from pathlib import Path

ET_REL, SYMTAB, STRTAB, RELA, NOBITS, GROUP, ADDRSIG = 1, 2, 3, 4, 8, 17, 0x6FFF4C03
ALLOC, SECTION_SYMBOL = 2, 3


def describe(path: str | Path) -> dict[str, object]:
    """The file as named facts; two files agree where their facts do."""
    data = Path(path).read_bytes()
    if data[:6] != b"\x7fELF\x02\x01":
        return {"header": "not a little-endian ELF64 file"}
    kind, machine, _, _, phoff, shoff, flags, _, _, phnum, _, shnum, names = struct.unpack_from(
        "<HHIQQQIHHHHHH", data, 16
    )
    headers = [struct.unpack_from("<IIQQQQIIQQ", data, shoff + 64 * i) for i in range(shnum)]
    bodies = [b"" if h[1] == NOBITS else data[h[4] : h[4] + h[5]] for h in headers]

    def text(table: int, at: int) -> str:
        return bodies[table][at : bodies[table].index(0, at)].decode(errors="replace")

    def section(index: int) -> str:
        return text(names, headers[index][0]) if 0 < index < shnum else str(index)

    def symbols(table: int) -> list[tuple]:
        return [
            (text(headers[table][6], name), info, other, section(index), value, size)
            for name, info, other, index, value, size in struct.iter_unpack(
                "<IBBHQQ", bodies[table]
            )
        ]

    facts: dict[str, object] = {"header": (data[7], data[8], kind, machine, hex(flags))}
    if kind != ET_REL:
        facts["segments"] = [
            struct.unpack_from("<IIQQQQQQ", data, phoff + 56 * i) for i in range(phnum)
        ]
    for i, (_, type_, attributes, address, _, size, link, info, align, entry) in enumerate(headers):
        if i == 0 or (kind != ET_REL and not attributes & ALLOC):
            continue
        name = section(i)
        while name in facts:
            name += "'"
        if kind != ET_REL or type_ not in (SYMTAB, STRTAB, RELA, GROUP, ADDRSIG):
            facts[name] = bodies[i]
            facts[f"{name} header"] = (type_, attributes, address, size, align, entry)
        elif type_ == SYMTAB:
            facts[name] = sorted(s for s in symbols(i) if s[1] & 15 != SECTION_SYMBOL)
        elif type_ == RELA:
            known = symbols(link)
            facts[name] = sorted(
                (at, word & 0xFFFFFFFF, known[word >> 32][0] or known[word >> 32][3], addend)
                for at, word, addend in struct.iter_unpack("<QQq", bodies[i])
            )
        elif type_ == GROUP:
            members = sorted(section(m) for (m,) in struct.iter_unpack("<I", bodies[i][4:]))
            facts[f"group {symbols(link)[info][0]}"] = members
    return facts


def differing(a: str | Path, b: str | Path) -> list[str]:
    ours, theirs = describe(a), describe(b)
    return sorted(key for key in ours.keys() | theirs.keys() if ours.get(key) != theirs.get(key))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--exit-zero", action="store_true", help="succeed even if a pair differs")
    options = parser.parse_args()
    if len(options.files) % 2:
        parser.error("give the files in pairs")
    status = 0
    for ours, theirs in zip(options.files[::2], options.files[1::2], strict=True):
        if keys := differing(ours, theirs):
            print(f"{ours} differs in", ", ".join(keys))
            status = 0 if options.exit_zero else 1
    return status


if __name__ == "__main__":
    sys.exit(main())

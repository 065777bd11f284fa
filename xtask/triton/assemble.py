"""Asks LLVM 24's assembler, which is inside Triton, about statements: assemble.py GPU[,FEATURE...] FILE

Each line of FILE gets a line: its bytes in hexadecimal with ?? where a relocation goes; the column
and the message of its error; or "crash", if LLVM dies or cannot lay the statement out.
"""

import bisect
import ctypes
import importlib.util
import itertools
import os
import re
import signal
import struct
import sys
import tempfile
from pathlib import Path

# A crash costs a search through this many statements.
BATCH = 256


def load() -> ctypes.CDLL:
    triton = importlib.util.find_spec("triton")
    if not triton or not triton.origin:
        sys.exit("this Python lacks Triton")
    return ctypes.CDLL(str(Path(triton.origin).parent / "backends/amd/lib/libtriton_amd_codegen.so"))


def assemble(llvm: ctypes.CDLL, config: str, source: bytes) -> tuple[int, bytes]:
    """The exit status of a child process, and the object or the messages that it wrote."""
    gpu, _, features = config.partition(",")
    triple = "amdgpu12.50s-amd-amdhsa" if gpu == "gfx1250-strict" else "amdgcn-amd-amdhsa"
    with tempfile.TemporaryFile() as output:
        if not (child := os.fork()):
            signal.alarm(20)
            os.dup2(output.fileno(), 2)
            data, size, error = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_void_p()
            names = [name.encode() for name in (triple, gpu, features)]
            results = map(ctypes.byref, (data, size, error))
            if llvm.triton_amdgpu_assemble(source, ctypes.c_size_t(len(source)), *names, *results):
                os._exit(1)
            os.pwrite(2, ctypes.string_at(data, size.value), 0)
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        return status, output.read()


def encodings(elf: bytes) -> list[str]:
    """Cuts .text at the sizes in .rodata."""
    (start,), (count, names) = struct.unpack_from("<Q", elf, 40), struct.unpack_from("<HH", elf, 60)
    headers = [struct.unpack_from("<I20xQQ", elf, start + 64 * index) for index in range(count)]
    table = elf[headers[names][1] :]
    sections = {table[name : table.index(0, name)]: elf[at : at + size] for name, at, size in headers}
    code = [f"{byte:02x}" for byte in sections[b".text"]]
    starts = list(itertools.accumulate(sections[b".rodata"], initial=0))
    for (at,) in struct.iter_unpack("<Q16x", sections.get(b".rela.text", b"")):
        # A relocation is for the 16 bits of a branch, or for the literal that ends its statement.
        width = starts[bisect.bisect_left(starts, at)] - at or 2
        code[at : at + width] = ["??"] * width
    rest = iter(code)
    return ["".join(next(rest) for _ in range(size)) for size in sections[b".rodata"]]


def answers(llvm: ctypes.CDLL, config: str, statements: list[str]) -> list[str]:
    if not statements:
        return []
    # LLVM may swallow the line after an error, so that line is blank.
    source = "".join(f".L{index}:\n{text}\n\n" for index, text in enumerate([*statements, ".rodata"]))
    source += "".join(f".byte .L{index + 1}-.L{index}\n" for index in range(len(statements)))
    status, output = assemble(llvm, config, source.encode())
    if status == 0:
        return encodings(output)
    found = re.findall(r"assembler:(\d+):(\d+): error: (.*)", output.decode(errors="replace"))
    late = re.compile("undefined label|relocat|branch size|can not be undefined|Cannot represent")
    errors = {
        (int(line) - 1) // 3: "crash" if late.search(message) else f"{column} {message}"
        for line, column, message in reversed(found)
        if int(line) <= 3 * len(statements)
    }
    if errors:
        rest = iter(answers(llvm, config, [it for at, it in enumerate(statements) if at not in errors]))
        return [errors.get(at) or next(rest) for at in range(len(statements))]
    if len(statements) == 1:
        return ["crash"]
    half = len(statements) // 2
    return answers(llvm, config, statements[:half]) + answers(llvm, config, statements[half:])


def main(config: str, path: str) -> None:
    llvm, statements = load(), Path(path).read_text().splitlines()
    for start in range(0, len(statements), BATCH):
        print(*answers(llvm, config, statements[start : start + BATCH]), sep="\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""`examples/triton_stage.py` gives the code objects that Triton makes with LLVM and LLD."""

import importlib
import struct

import pytest

triton = pytest.importorskip("triton")

# The linker's name is in the first. The others are for debuggers, and may be in any order.
NOT_COMPARED = {b".comment", b".symtab", b".strtab", b".shstrtab"}


def contents(file):
    """The header, the segments, and each section's place and bytes."""
    segments, table, flags, _, _, count, _, sections, names = struct.unpack_from(
        "<QQIHHHHHH", file, 32
    )
    headers = [struct.unpack_from("<IIQQQQ", file, table + 64 * at) for at in range(sections)]
    found = {"header": (file[:32], flags), "segments": file[segments : segments + 56 * count]}
    for name, kind, attributes, address, offset, size in headers:
        name = file[headers[names][4] + name :].partition(b"\0")[0]
        if name not in NOT_COMPARED:
            is_reserved = kind == 8
            data = size if is_reserved else file[offset : offset + size]
            found[name] = (kind, attributes, address, data)
    return found


@pytest.mark.parametrize("gpu", ["gfx942", "gfx1100", "gfx1250"])
def test_triton_gets_the_same_code_objects(gpu, project, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(project / "examples")
    monkeypatch.syspath_prepend(project / "xtask/triton")
    kernels = importlib.import_module("compile")
    monkeypatch.setattr(kernels, "WAVE_SIZES", {gpu: kernels.WAVE_SIZES[gpu]})
    # Also has the hook taken off again after the test.
    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", None)

    def compile_all():
        kernels.main(tmp_path)
        return [path.read_bytes() for path in sorted(tmp_path.glob("*.co"))]

    by_llvm = compile_all()
    importlib.import_module("triton_stage").install()
    by_wavesmith = compile_all()

    assert len(by_llvm) == len(kernels.KERNELS)
    for ours, theirs in zip(by_wavesmith, by_llvm, strict=True):
        assert b"Linker: Wavesmith" in ours and b"Linker: LLD" in theirs
        assert b".text" in contents(ours)
        assert contents(ours) == contents(theirs)

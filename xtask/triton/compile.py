"""Writes Triton's code objects for a few kernels and GPUs into a folder. Needs no GPU."""

import sys
from pathlib import Path

import triton  # type: ignore[import-not-found]
import triton.language as tl  # type: ignore[import-not-found]
from triton.backends.compiler import GPUTarget  # type: ignore[import-not-found]
from triton.compiler import ASTSource  # type: ignore[import-not-found]

WAVE_SIZES = {"gfx942": 64, "gfx950": 64, "gfx1100": 32, "gfx1201": 32, "gfx1250": 32}


@triton.jit
def softmax(out: tl.tensor, rows: tl.tensor, width: tl.tensor) -> None:
    columns = tl.arange(0, 1024)
    at = tl.program_id(0) * width + columns
    row = tl.load(rows + at, mask=columns < width, other=-1e4).to(tl.float32)
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(out + at, powers / tl.sum(powers, axis=0), mask=columns < width)


@triton.jit
def product(out: tl.tensor, a: tl.tensor, b: tl.tensor, size: tl.tensor) -> None:
    rows = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]
    columns = tl.program_id(1) * 64 + tl.arange(0, 64)[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, size, 32):
        inner = start + tl.arange(0, 32)
        left = tl.load(a + rows * size + inner[None, :])
        total += tl.dot(left, tl.load(b + inner[:, None] * size + columns))
    tl.store(out + rows * size + columns, total)


@triton.jit
def waves(out: tl.tensor, angles: tl.tensor, count: tl.tensor) -> None:
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    angle = tl.load(angles + at, mask=at < count)
    tl.device_assert(angle == angle, "not a number")  # noqa: PLR0124
    tl.atomic_add(out + at % 7, tl.cumsum(tl.sin(angle) + tl.log(angle), axis=0))


KERNELS = [
    (softmax, {"out": "*fp16", "rows": "*fp16", "width": "i32"}),
    (product, {"out": "*bf16", "a": "*fp16", "b": "*fp16", "size": "i32"}),
    (waves, {"out": "*fp64", "angles": "*fp64", "count": "i32"}),
]


def main(folder: Path) -> None:
    for gpu, lanes in WAVE_SIZES.items():
        for kernel, signature in KERNELS:
            compiled = triton.compile(
                ASTSource(kernel, signature),
                target=GPUTarget("hip", gpu, lanes),
                options={"debug": kernel is waves},
            )
            (folder / f"{kernel.__name__}-{gpu}.co").write_bytes(compiled.asm["hsaco"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))

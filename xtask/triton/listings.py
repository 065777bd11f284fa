"""Writes Triton's assembly for `cargo xtask check compiled --sources` into a folder. Needs no GPU."""

import sys
from pathlib import Path
from typing import TypeAlias

import triton  # type: ignore[import-not-found]
import triton.language as tl  # type: ignore[import-not-found]
from triton.backends.compiler import GPUTarget  # type: ignore[import-not-found]
from triton.compiler import ASTSource  # type: ignore[import-not-found]

WAVE64 = ["gfx908", "gfx90a", "gfx942", "gfx950"]
WAVE32 = ["gfx1100", "gfx1151", "gfx1201", "gfx1250"]
NARROW = ["gfx950", "gfx1250"]
Value: TypeAlias = tl.tensor


@triton.jit
def product(a: Value, b: Value, c: Value, height: Value, width: Value, depth: Value) -> None:
    rows = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]
    columns = tl.program_id(1) * 64 + tl.arange(0, 64)[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, depth, 64):
        inner = start + tl.arange(0, 64)
        left = tl.load(a + rows * depth + inner[None, :], mask=rows < height, other=0.0)
        total = tl.dot(left, tl.load(b + inner[:, None] * width + columns), total)
    tl.store(c + rows * width + columns, total.to(tl.float16), mask=rows < height)


@triton.jit
def scaled(a: Value, b: Value, c: Value, height: Value, width: Value, depth: Value) -> None:
    rows, inner = tl.arange(0, 32)[:, None], tl.arange(0, 128)
    scales = tl.load(b + rows * height + tl.arange(0, 4)[None, :])
    eights = tl.load(a + rows * depth + inner[None, :])
    fours = tl.load(a + rows * width + tl.arange(0, 64)[None, :])
    wide = tl.dot_scaled(eights, scales, "e4m3", tl.trans(eights), scales, "e4m3")
    narrow = tl.dot_scaled(fours, scales, "e2m1", tl.trans(fours), scales, "e2m1")
    tl.store(c + rows * width + tl.arange(0, 32)[None, :], (wide * narrow).to(tl.float16))


@triton.jit
def attention(a: Value, b: Value, c: Value, height: Value, width: Value, depth: Value) -> None:
    span = tl.arange(0, 64)
    at = (tl.program_id(0) * 64 + span[:, None]) * depth + span[None, :]
    queries, total = tl.load(a + at), tl.zeros((64, 64), tl.float32)
    most, weight = tl.full((64,), -1e9, tl.float32), tl.zeros((64,), tl.float32)
    for start in range(0, width, 64):
        scores = tl.dot(queries, tl.load(b + (start + span)[None, :] * depth + span[:, None]))
        higher = tl.maximum(most, tl.max(scores, 1))
        powers, fading = tl.exp(scores - higher[:, None]), tl.exp(most - higher)
        values = tl.load(b + (start + span + height)[:, None] * depth + span[None, :])
        total = tl.dot(powers.to(queries.dtype), values, total * fading[:, None])
        most, weight = higher, weight * fading + tl.sum(powers, 1)
    tl.store(c + at, (total / weight[:, None]).to(tl.float16))


@triton.jit
def norm(a: Value, b: Value, c: Value, height: Value, width: Value, depth: Value) -> None:
    at = tl.arange(0, 1024)
    row = tl.load(a + tl.program_id(0) * depth + at, mask=at < width, other=0.0) + 0.5
    mean = tl.sum(row, 0) / width
    spread = tl.sum((row - mean) * (row - mean), 0).to(tl.float32) / width
    tl.store(b + at, tl.cumsum(row, 0) * tl.rsqrt(spread), mask=at < width)
    tl.atomic_add(c + at // height, mean.to(tl.float16), mask=at < depth)


# A kernel, the type of its inputs, whether they are aligned (which allows loads into LDS), and GPUs.
KERNELS = [
    (product, "fp16", True, WAVE64 + WAVE32),
    (product, "bf16", False, WAVE64 + WAVE32),
    (product, "fp8e5", True, NARROW),
    (scaled, "u8", True, NARROW),
    (attention, "fp16", True, WAVE64 + WAVE32),
    (norm, "fp16", False, WAVE64 + WAVE32),
    (norm, "fp64", False, NARROW),
]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kernel, kind, is_aligned, gpus in KERNELS:
        types = [f"*{kind}", f"*{kind}", "*fp16", "i32", "i32", "i32"]
        hints = {(at,): [["tt.divisibility", 16]] for at in range(len(types)) if is_aligned}
        source = ASTSource(kernel, dict(zip(kernel.arg_names, types, strict=True)), attrs=hints)
        for gpu in gpus:
            target = GPUTarget("hip", gpu, 64 if gpu in WAVE64 else 32)
            text = triton.compile(source, target=target).asm["amdgcn"]
            (folder / f"{kernel.__name__}-{kind}-{gpu}.s").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

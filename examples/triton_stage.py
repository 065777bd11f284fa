"""Has Triton assemble and link its kernels for AMD GPUs with Wavesmith, in place of LLVM and LLD.

Copy this file into your project, and before the first kernel is compiled:

    import triton_stage
    triton_stage.install()
"""

from typing import Any

import triton
import wavesmith


def make_hsaco(assembly: str, metadata: dict[str, Any]) -> bytes:
    # The text names its GPU, so there is no target to pass.
    return wavesmith.assemble(assembly, file_name=f"{metadata['name']}.amdgcn")


def replace_last_stage(
    backend: object = None, stages: dict[str, Any] | None = None, *_: object
) -> tuple[str, str]:
    """Triton calls this with the stages of a compilation, and with nothing for its cache keys."""
    if stages is not None and "hsaco" in stages:
        stages["hsaco"] = make_hsaco
    key = f"wavesmith-{wavesmith.__version__}"
    return key, key


def install() -> None:
    triton.knobs.runtime.add_stages_inspection_hook = replace_last_stage

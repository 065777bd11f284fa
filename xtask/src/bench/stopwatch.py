"""Times `assemble` on a file: `stopwatch.py IN.s OUT.co SECONDS`. Prints each call's seconds."""

import sys
from pathlib import Path
from time import perf_counter

import wavesmith


def main(source: str, output: Path, seconds: float) -> None:
    calls: list[float] = []
    deadline = perf_counter() + seconds
    while not calls or perf_counter() < deadline:
        start = perf_counter()
        code_object = wavesmith.assemble(source)
        calls.append(perf_counter() - start)
    output.write_bytes(code_object)
    print(*calls, sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).read_text(), Path(sys.argv[2]), float(sys.argv[3]))

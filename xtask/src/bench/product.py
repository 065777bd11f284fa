"""Times NumPy's product in f32: `product.py SIDE SECONDS`. Prints each call's seconds.

It leaves the operands as halves in a.npy and b.npy, and the result in c.npy.
"""

import sys
from time import perf_counter

import numpy


def main(side: int, seconds: float) -> None:
    halves = numpy.random.default_rng(0).uniform(-1, 1, (2, side, side)).astype(numpy.float16)
    a, b = halves.astype(numpy.float32)
    c = a @ b.T
    for name, array in zip("abc", [*halves, c], strict=True):
        numpy.save(name, array)
    deadline = perf_counter() + seconds
    while (start := perf_counter()) < deadline:
        numpy.matmul(a, b.T, out=c)
        print(perf_counter() - start)


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))

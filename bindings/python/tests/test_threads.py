import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import wavesmith


def lets_another_thread_run(call, seconds):
    """Python is kept from switching threads, so the other runs only if `call` releases the GIL."""
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        deadline = time.monotonic() + seconds
        while not ran and time.monotonic() < deadline:
            call()
        return bool(ran)
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("name", ["assemble", "link", "disassemble", "check", "info"])
def test_the_gil_is_released(name, source):
    code = wavesmith.assemble(source, relocatable=True)
    argument = {"assemble": source, "link": [code]}.get(name, code)
    assert lets_another_thread_run(lambda: getattr(wavesmith, name)(argument), 20)


def test_a_call_that_keeps_the_gil_would_be_caught(source):
    assert not lets_another_thread_run(source.upper, 0.2)


def test_threads_get_what_one_thread_does():
    def build(number):
        includes = {"n.inc": f"s_mov_b32 s0, {number}"}
        return wavesmith.assemble('.include "n.inc"\n' * 3, "gfx942", includes=includes)

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(build, range(64)))
    assert together == list(map(build, range(64)))
    assert len(set(together)) == 64

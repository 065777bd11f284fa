from pathlib import Path

import numpy as np
import pytest
import wavesmith

EXAMPLES = Path(__file__).parents[3] / "examples"
GEMM = (EXAMPLES / "tiled_gemm.s").read_text()


def multiply(source, a, b, depth=None, **settings):
    arguments = [a.T.copy(), b, np.zeros((32, 32), np.float32), depth or np.uint32(len(b))]
    return wavesmith.run(source, arguments, groups=1, group_size=(256,), **settings)


@pytest.fixture
def matrices():
    random = np.random.default_rng(0)
    return random.random((32, 24), np.float32), random.random((24, 32), np.float32)


def test_arrays_go_in_and_come_out(matrices):
    a, b = matrices
    for file in [GEMM, wavesmith.assemble(GEMM)]:
        a_after, _, d, depth = multiply(file, a, b)
        np.testing.assert_allclose(d, a @ b, rtol=1e-5)
        assert (a_after == a.T).all()
        assert depth == 24


def test_an_array_goes_in_as_it_lies_in_memory(matrices):
    a, b = matrices
    arguments = [np.asfortranarray(a), b, np.zeros((32, 32), np.float32), np.uint32(len(b))]
    a_after, _, d, _ = wavesmith.run(GEMM, arguments, groups=1, group_size=256)
    np.testing.assert_allclose(d, a @ b, rtol=1e-5)
    assert (a_after == a).all()
    with pytest.raises(TypeError, match=r"arguments\[1\] must be little-endian"):
        multiply(GEMM, a, b.astype(">f4"))


def test_a_finding_is_raised(matrices):
    racy = GEMM.replace("s_barrier", "")
    with pytest.raises(wavesmith.Error) as raised:
        multiply(racy, *matrices)
    assert {it.name for it in raised.value.diagnostics} == {"lds-race"}
    multiply(racy, *matrices, allow=["lds-race"])
    with pytest.raises(wavesmith.Error, match="step-limit"):
        multiply(GEMM, *matrices, step_limit=10)


def test_a_result_that_depends_on_the_order_of_waves_is_raised(matrices):
    multiply(GEMM, *matrices, vary=True)
    with pytest.raises(wavesmith.Error, match="unstable-result"):
        multiply(GEMM.replace("s_barrier", ""), *matrices, sanitize=False, vary=True)


def test_the_profile_has_counts_and_bank_conflicts(matrices):
    results = multiply(GEMM, *matrices, profile=True)
    assert sum(it.count for it in results.profile) == results.instructions
    read = next(it for it in results.profile if it.instruction == "ds_read_b32 v10, v5")
    # Four waves read three tiles. In each half of a wave, two rows of 16 words share their banks.
    assert (read.count, read.bank_conflicts) == (12, 24)
    assert "v10" in read.location.source_line
    assert multiply(GEMM, *matrices).profile == ()


def test_a_number_needs_a_type(matrices):
    with pytest.raises(TypeError, match=r"arguments\[3\].*numpy.uint32"):
        multiply(GEMM, *matrices, depth=24)
    with pytest.raises(wavesmith.Error, match="not a pointer to LDS"):
        multiply(GEMM, *matrices, depth=wavesmith.Local(4))

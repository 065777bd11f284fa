"""Batches, cures, slack and bundles."""

import pytest
import wavesmith

LOAD = "s_load_dword s2, s[0:1], 0\ns_mov_b32 s3, s2\ns_waitcnt lgkmcnt(0)\n"


def test_a_batch_gives_what_each_source_gives_alone():
    sources = [f'.include "end"\n s_nop {count}' for count in range(20)]
    options = {"target": "gfx942", "includes": {"end": "s_endpgm"}, "relocatable": True}
    alone = [wavesmith.assemble(source, **options) for source in sources]
    assert wavesmith.assemble_many(sources, threads=3, **options) == alone


def test_a_faulty_source_does_not_stop_its_batch():
    with pytest.warns(wavesmith.DiagnosticWarning, match="b.s:1:1.*untuned"):
        bad, good = wavesmith.assemble_many(
            {"a.s": "s_endpgn", "b.s": '.warning "untuned"'}, "gfx942"
        )
    assert isinstance(bad, wavesmith.Error) and bad.diagnostics[0].location.file == "a.s"
    assert good.startswith(b"\x7fELF")


def test_a_fix_cures_the_source_and_what_it_includes():
    fixed = wavesmith.fix(LOAD, "gfx942")
    assert "s_waitcnt lgkmcnt(0)\ns_mov_b32" in fixed.source and fixed.findings == ()
    assert wavesmith.check(fixed.source, "gfx942") == []
    assert [it.name for it in wavesmith.check(fixed.source, "gfx942", slack=True)] == ["slack"]
    inlined = wavesmith.fix('.include "load"', "gfx942", includes={"load": LOAD})
    assert fixed.source in inlined.source and inlined.findings == ()


def test_what_is_bundled_is_extracted():
    objects = [wavesmith.assemble("s_endpgm", gpu) for gpu in ("gfx900", "gfx942")]
    both = wavesmith.bundle(objects)
    assert [it.data for it in wavesmith.extract(both)] == objects
    [entry] = wavesmith.extract(both, "gfx942")
    assert (entry.bundle, entry.target, entry.data) == (0, "gfx942", objects[1])
    assert entry.id == "hipv4-amdgcn-amd-amdhsa--gfx942"
    with pytest.raises(wavesmith.Error, match="`cut`"):
        wavesmith.bundle({"cut": objects[0][:100]})


def test_strict_adds_what_only_llvm_guards():
    source = "v_add_co_u32 v1, vcc, v1, v2\nv_addc_co_u32 v3, vcc, v3, v4, vcc\n"
    assert wavesmith.check(source, "gfx942") == []
    assert [it.name for it in wavesmith.check(source, "gfx942", strict=True)] == ["mask-forwarding"]
    assert "s_nop 1" in wavesmith.fix(source, "gfx942", strict=True).source

import doctest
import pickle
import re
import warnings
from pathlib import Path

import pytest
import wavesmith
from wavesmith import assemble, check, disassemble, info, link

STALE_READ = "global_load_dword v1, v0, s[0:1]\n v_add_f32 v2, v1, v1"


def test_the_examples_of_the_manual_run(project, monkeypatch):
    assert doctest.testmod(wavesmith) == (0, 1)
    manual = (project / "docs/libraries.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert examples
    monkeypatch.chdir(project)
    exec("".join(examples), {})  # noqa: S102


def test_any_kind_of_text_or_buffer_is_taken(source):
    code = assemble(source)
    assert type(code) is bytes
    for kind in (bytes, bytearray, memoryview):
        assert assemble(kind(source.encode())) == code
        assert disassemble(kind(code)) == disassemble(code)


def test_a_listing_assembles_back(source):
    code = assemble(source)
    listing = disassemble(code)
    assert "v_lshl_add_u32" in listing
    assert info(assemble(listing))[0].kernels == info(code)[0].kernels


def test_each_option_has_its_effect():
    def described(**options):
        return info(assemble("s_endpgm", "gfx90a:xnack-", **options))[0]

    assert (described().target, described().linked) == ("gfx90a:xnack-", True)
    assert not described(relocatable=True).linked
    assert described(code_object_version=4).code_object_version == 4
    assert described(code_object_version=3, legacy=True).code_object_version == 3
    with pytest.raises(wavesmith.Error, match="version is 3"):
        described(code_object_version=3)
    assert b".debug_line" not in assemble("s_endpgm", "gfx900")
    assert b"tuned.s" in assemble("s_endpgm", "gfx900", debug_info=True, file_name="tuned.s")


@pytest.mark.parametrize("value", [0, 7, -1, -(2**63), 2**63, 2**64 - 1])
def test_a_define_is_its_number(value):
    code = assemble('.data\n .ascii "mark"\n .quad N', "gfx900", defines={"N": value})
    assert b"mark" + (value % 2**64).to_bytes(8, "little") in code


def test_an_error_carries_its_diagnostics():
    with pytest.raises(wavesmith.Error) as raised:
        assemble(".macro stop\n  s_endpgn\n.endm\nstop\nv_nop v0", "gfx942", file_name="k.s")
    first, second = raised.value.diagnostics
    assert (first.name, first.severity) == ("unknown-instruction", "error")
    assert "s_endpgn" in first.message and "s_endpgm" in first.help
    assert first.location == wavesmith.Location(
        file="k.s", line=2, column=3, end_column=11, source_line="  s_endpgn"
    )
    assert first.fix == wavesmith.Fix(location=first.location, replacement="s_endpgm")
    assert [str(note.location) for note in first.notes] == ["k.s:4:1"]
    assert str(raised.value) == f"{first}\n{second}"
    assert str(first).startswith("k.s:2:3: error: ")
    # As it must to come back from a worker process.
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics == (first, second)


def test_a_fault_outside_the_source_has_no_location():
    for call in (lambda: assemble("", "gfx9000"), lambda: disassemble(b"junk"), lambda: info(b"")):
        with pytest.raises(wavesmith.Error) as raised:
            call()
        assert raised.value.diagnostics[0].location is None


def test_a_warning_points_at_the_caller():
    source = '.warning "untuned"'
    with pytest.warns(wavesmith.DiagnosticWarning, match="untuned") as caught:
        assemble(source, "gfx942")
    [warning] = caught
    assert warning.filename == __file__
    diagnostic = pickle.loads(pickle.dumps(warning.message)).diagnostic
    assert (diagnostic.severity, diagnostic.location.line) == ("warning", 1)
    with warnings.catch_warnings(record=True) as none:
        assemble(source, "gfx942", allow=[diagnostic.name])
    assert not none


def test_includes_come_from_memory_then_folders_then_beside(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "first.inc").write_text(".error")
    (tmp_path / "deep/second.inc").write_text('.incbin "third.bin"')
    (tmp_path / "deep/third.bin").write_bytes(b"\xffpayload")
    includes = {"first.inc": '.include "deep/second.inc"'}
    code = assemble('.include "first.inc"', "gfx942", includes=includes, include_dirs=[tmp_path])
    assert b"\xffpayload" in code
    with pytest.raises(wavesmith.Error, match=re.escape(f"not in `{tmp_path}`")):
        assemble('.include "third.bin"', "gfx942", include_dirs=[tmp_path])


def test_no_file_is_read_unasked(tmp_path, monkeypatch):
    (tmp_path / "here.inc").write_text("s_nop 0")
    monkeypatch.chdir(tmp_path)
    for options in ({}, {"includes": {"outer.inc": '.include "here.inc"'}}):
        with pytest.raises(wavesmith.Error, match="`includes`"):
            assemble('.include "outer.inc"\n.include "here.inc"', "gfx942", **options)
        with pytest.raises(wavesmith.Error, match="`includes`"):
            assemble(f'.include "{tmp_path}/here.inc"', "gfx942", **options)


def test_an_interrupt_in_an_include_is_not_swallowed():
    class Interrupted(dict):
        def __getitem__(self, name):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        assemble('.include "a"\n.include "b"', "gfx942", includes=Interrupted(a=""))


def test_objects_link(source):
    assert link([assemble(source, relocatable=True)]) == assemble(source)
    user = assemble(".data\n .quad callee", "gfx900", relocatable=True)
    callee = assemble(".globl callee\n callee: s_endpgm", "gfx900", relocatable=True)
    assert b"build-id" not in link([user])
    assert b"build-id" in link(iter([user, callee]), build_id="sha1", no_undefined=True)
    assert b"my own ID" in link([user], build_id=b"my own ID")
    with pytest.raises(wavesmith.Error, match="callee"):
        link([user], no_undefined=True)
    with pytest.raises(wavesmith.Error, match=r"again\.o"):
        link({"callee.o": callee, "again.o": callee})
    with pytest.raises(wavesmith.Error, match="object 1"):
        link([callee, b"junk"])


def test_check_takes_source_and_code_objects(source):
    assert check(source) == check(assemble(source)) == []
    [finding] = check(STALE_READ, target="gfx942")
    assert (finding.name, finding.location.line) == ("missing-wait", 2)
    assert "s_waitcnt vmcnt(0)" in finding.help
    assert check(STALE_READ, "gfx942", allow=["missing-wait"]) == []
    [finding] = check(assemble(source.replace("s_waitcnt vmcnt(0)", "")))
    assert finding.name == "missing-wait" and "vector_add" in finding.message
    with pytest.raises(wavesmith.Error):
        check("s_endpgn", "gfx942")


@pytest.mark.parametrize(
    "error, saying, call",
    [
        (TypeError, "source must be str or bytes", lambda: assemble(4, "gfx942")),
        (TypeError, "source .* not its path", lambda: assemble(Path("k.s"), "gfx942")),
        (TypeError, "target: ", lambda: assemble("", 942)),
        (TypeError, "file_name: ", lambda: check("", file_name=3)),
        (TypeError, "allow must be a list", lambda: assemble("", allow="missing-wait")),
        (TypeError, "allow: ", lambda: assemble("", allow=[1])),
        (TypeError, "include_dirs must", lambda: assemble("", include_dirs="include")),
        (TypeError, "include_dirs must", lambda: assemble("", include_dirs=Path("include"))),
        (TypeError, r"defines\['N'\] must be an int", lambda: assemble("", defines={"N": "4"})),
        (TypeError, "defines must be a mapping", lambda: assemble("", defines=["N=4"])),
        (TypeError, r"includes\['a'\]", lambda: check('.include "a"', includes={"a": 4})),
        (OverflowError, "defines: ", lambda: assemble("", defines={"N": 2**64})),
        (OverflowError, "code_object_version: ", lambda: assemble("", code_object_version=-1)),
        (TypeError, "objects must be a list", lambda: link(b"one object")),
        (TypeError, r"objects\[0\] must be bytes", lambda: link(["a.o"])),
        (ValueError, "build_id", lambda: link([], build_id="md4")),
        (TypeError, "file must be bytes", lambda: info("kernel.co")),
    ],
)
def test_a_wrong_argument_is_refused_by_name(error, saying, call):
    with pytest.raises(error, match=saying):
        call()


@pytest.mark.parametrize("function", [assemble, check, wavesmith.fix])
def test_an_allowed_name_that_no_diagnostic_has_is_a_warning(function):
    with pytest.warns(wavesmith.DiagnosticWarning, match="allowing `nope` names no") as caught:
        function("s_endpgm", "gfx942", allow=["nope", "missing-wait"])
    assert [it.filename for it in caught] == [__file__]


def test_what_the_source_prints_is_a_warning():
    source = '.print "tile 16"\n s_endpgm'
    with pytest.warns(wavesmith.DiagnosticWarning, match=r"tile 16 \[print\]"):
        code_object = assemble(source, "gfx942")
    assert assemble(source, "gfx942", allow=["print"]) == code_object

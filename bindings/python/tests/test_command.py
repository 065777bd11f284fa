"""The `wavesmith` command that comes with the wheel."""

import dataclasses
import importlib.metadata
import json
import os
import subprocess
import sysconfig
from pathlib import Path

import wavesmith

COMMAND = Path(sysconfig.get_path("scripts")) / ("wavesmith.exe" if os.name == "nt" else "wavesmith")


def run(*arguments, stdin=None):
    return subprocess.check_output([COMMAND, *arguments], input=stdin)


def test_it_is_the_native_program_of_this_version():
    assert not COMMAND.read_bytes().startswith(b"#!")
    assert run("--version").decode().split() == ["wavesmith", wavesmith.__version__]
    assert importlib.metadata.version("wavesmith") == wavesmith.__version__


def test_it_agrees_with_the_functions(project):
    examples = sorted(project.glob("examples/*.s"))
    assert examples
    for example in examples:
        code = wavesmith.assemble(example.read_text())
        assert run("as", example, "-o", "-") == code
        assert run("dis", "-", stdin=code).decode() == wavesmith.disassemble(code)


def test_info_has_the_fields_of_its_json(project, tmp_path):
    for name in ("vector_add", "matrix_multiply"):
        run("as", project / f"examples/{name}.s", "-o", tmp_path / f"{name}.co")
    run("bundle", *tmp_path.glob("*.co"), "-o", tmp_path / "both")
    for file, count in (("vector_add.co", 1), ("both", 2)):
        printed = run("info", "--format", "json", tmp_path / file).splitlines()
        objects = map(dataclasses.asdict, wavesmith.info((tmp_path / file).read_bytes()))
        assert len(printed) == count
        assert json.loads(json.dumps(list(objects))) == list(map(json.loads, printed))

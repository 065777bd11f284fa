"""maturin's build backend, with the `wavesmith` command added to the wheel.

maturin packs an extension module or a program, not both, and a Python script that stood in for
the command would take many times as long to start as the command takes to run.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import maturin

# `data` in pyproject.toml. Without it maturin stops, so no wheel is made that lacks the command.
DATA = Path("target/wheel-data")
# maturin would otherwise try to download Rust.
os.environ["MATURIN_NO_INSTALL_RUST"] = "1"
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


@contextmanager
def data_folder() -> Iterator[None]:
    (DATA / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        shutil.rmtree(DATA)


build_sdist = data_folder()(maturin.build_sdist)
prepare_metadata_for_build_wheel = data_folder()(maturin.prepare_metadata_for_build_wheel)
prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def with_command(build: Callable[..., object]) -> Callable[..., str]:
    @data_folder()
    def hook(
        wheel_directory: str,
        config_settings: Mapping[str, Any] | None = None,
        metadata_directory: str | None = None,
    ) -> str:
        command = build_command(maturin.get_maturin_pep517_args(config_settings))
        shutil.copy(command, DATA / "scripts")
        return str(build(wheel_directory, config_settings, metadata_directory))

    return hook


build_wheel = with_command(maturin.build_wheel)
build_editable = with_command(maturin.build_editable)


def build_command(maturin_flags: list[str]) -> str:
    """Builds the command for the profile and the platform of the module, and gives its path."""
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--profile", default="tuned")  # `profile` in pyproject.toml
    parser.add_argument("--target")
    parser.add_argument("--target-dir")
    given = vars(parser.parse_known_args(maturin_flags)[0])
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value]
    build = ["cargo", "build", "--locked", "--bin=wavesmith", *flags]
    print(f"Running `{shlex.join(build)}`", flush=True)
    messages = subprocess.check_output([*build, "--message-format=json-render-diagnostics"])
    [path] = filter(None, (json.loads(line).get("executable") for line in messages.splitlines()))
    return str(path)

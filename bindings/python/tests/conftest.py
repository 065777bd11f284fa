"""The tests are of the installed wheel, not of the files beside them."""

from pathlib import Path

import pytest


@pytest.fixture
def project():
    return Path(__file__).parents[3]


@pytest.fixture
def source(project):
    return (project / "examples/vector_add.s").read_text()

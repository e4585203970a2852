"""The command under test, and a program for it to trace."""

import shutil

import pytest
from command_line import Nantrace


@pytest.fixture
def actor(build):
    return build / "tests/cli/actor"


@pytest.fixture
def install(build, tmp_path):
    """`install(name)` copies the product into a folder of that name, and gives its command."""

    def copy(name):
        for file in ("bin/nantrace", "lib/libnantrace.so"):
            (tmp_path / name / file).parent.mkdir(parents=True)
            shutil.copy(build / file, tmp_path / name / file)
        return Nantrace(tmp_path / name / "bin/nantrace", tmp_path)

    return copy

"""The command under test, and the Pythons that it traces."""

import functools
import subprocess

import pytest
from command_line import Nantrace


@pytest.fixture
def nantrace(build, tmp_path):
    return Nantrace(build / "bin/nantrace", tmp_path)


@pytest.fixture(scope="session")
def python(root):
    """`python("cpu")` is the interpreter of that environment of tests/python.

    `make test` has built its adapter. Otherwise the first test to need one does so.
    """

    @functools.cache
    def find(environment):
        command = [root / "tests/python", environment, "-c", "import sys; print(sys.executable)"]
        return subprocess.check_output(command, text=True).strip()

    return find


@pytest.fixture(autouse=True)
def pinned_packages_only(monkeypatch):
    monkeypatch.setenv("PYTHONNOUSERSITE", "1")

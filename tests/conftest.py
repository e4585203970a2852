"""What every suite shares: where things are, and whether the GPU is simulated or real."""

import functools
import os
import subprocess
from pathlib import Path

import pytest
from command_line import Nantrace

ROOT = Path(__file__).resolve().parent.parent


def pytest_addoption(parser):
    parser.addoption(
        "--real-gpu", action="store_true", help="use this machine's GPU, not the simulator"
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--real-gpu"):
        config.hook.pytest_deselected(
            items=[item for item in items if item.get_closest_marker("simulator")]
        )
        items[:] = [item for item in items if not item.get_closest_marker("simulator")]


def pytest_runtest_setup(item):
    if item.get_closest_marker("hardware") and not item.config.getoption("--real-gpu"):
        pytest.skip("needs a real GPU: run `make gpu-check`")


@pytest.fixture(scope="session")
def root():
    """The repository's root."""
    return ROOT


@pytest.fixture(scope="session")
def build():
    """The folder that make built into."""
    return ROOT / os.environ.get("NANTRACE_BUILD", "build")


@pytest.fixture(scope="session")
def cache():
    """The folder that holds the test environments."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("NANTRACE_CACHE") or caches / "nantrace")


@pytest.fixture(scope="session")
def real_gpu(pytestconfig):
    """Whether CUDA programs run on hardware."""
    return pytestconfig.getoption("--real-gpu")


@pytest.fixture(scope="session")
def on_gpu(real_gpu):
    """`on_gpu([program, *arguments])` is the command that runs it on the GPU in use."""
    prefix = [] if real_gpu else [ROOT / "tests/sim/run"]
    return lambda command: [str(word) for word in (*prefix, *command)]


@pytest.fixture
def nantrace(build, tmp_path):
    """The command under test, working in the test's own folder."""
    return Nantrace(build / "bin/nantrace", tmp_path)


@pytest.fixture(scope="session")
def python():
    """`python("cpu")` is the interpreter of that environment of tests/python."""

    @functools.cache
    def find(environment):
        command = [ROOT / "tests/python", environment, "-c", "import sys; print(sys.executable)"]
        return subprocess.check_output(command, text=True).strip()

    return find


@pytest.fixture(autouse=True)
def plain_pythons(monkeypatch):
    """Only the pinned packages, and one thread each, since the tests run side by side."""
    monkeypatch.setenv("PYTHONNOUSERSITE", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

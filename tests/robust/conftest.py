import subprocess

import pytest
from ordeals import Ordeal


@pytest.fixture
def shim(build):
    return build / "lib/libnantrace.so"


@pytest.fixture
def ordeal(build, on_gpu, nantrace, shim):
    return Ordeal(build / "tests/robust/ordeal", on_gpu, nantrace, shim)


@pytest.fixture
def ready_python(python, build, on_gpu, tmp_path):
    """As `python`, once its adapter is built, which on a busy machine outlasts any patience."""

    def prepare(environment):
        command = [build / "bin/nantrace", "run", "-o", tmp_path / "warm-up", python(environment)]
        command += ["-c", "import torch"]
        subprocess.run(on_gpu(command) if environment == "cuda" else command, check=True)
        return python(environment)

    return prepare


@pytest.fixture
def actor(build):
    return build / "tests/cli/actor"

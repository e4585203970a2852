import pytest
from ordeals import Ordeal


@pytest.fixture
def shim(build):
    return build / "lib/libnantrace.so"


@pytest.fixture
def ordeal(build, on_gpu, nantrace, shim):
    return Ordeal(build / "tests/robust/ordeal", on_gpu, nantrace, shim)


@pytest.fixture
def actor(build):
    return build / "tests/cli/actor"

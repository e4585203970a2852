"""Runs programs with the shim preloaded by hand, so that only the shim is under test."""

import os
import subprocess

import pytest
from command_line import PATIENCE


@pytest.fixture
def actor(build):
    return build / "tests/cli/actor"


@pytest.fixture
def shim(build):
    return build / "lib/libnantrace.so"


@pytest.fixture
def unchanged(shim, tmp_path):
    """Runs a command without the shim and with it, requires the same, and returns the output."""

    def run(command, preload):
        result = subprocess.run(
            command,
            cwd=tmp_path,
            env=os.environ | {"LD_PRELOAD": " ".join(map(str, preload))},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        return result.returncode, result.stdout, result.stderr

    def compare(*command, status=0, before=(), after=()):
        untraced = run(command, [*before, *after])
        assert untraced[0] == status, untraced
        assert run(command, [*before, shim, *after]) == untraced
        return untraced[1]

    return compare

"""Tracing takes little memory, and keeps no tensor alive."""

import json
import subprocess

import pytest

ALLOWANCE = 64 << 20


def measure(*command):
    return json.loads(subprocess.check_output([str(word) for word in command]))


@pytest.mark.parametrize(
    ("steps", "layers", "width"),
    [
        pytest.param(3, 4, 768, id="large tensors"),
        pytest.param(4, 96, 16, id="many ops in a step", marks=pytest.mark.long),
        pytest.param(3000, 2, 16, id="many steps", marks=pytest.mark.long),
    ],
)
def test_peak_memory_and_lifetimes(root, build, tmp_path, steps, layers, width):
    program = root / "tests/pytorch/programs/peak_memory.py"
    command = [root / "tests/python", "cpu", program, steps, layers, width]
    nantrace = build / "bin/nantrace"
    plain = measure(*command)
    traced = measure(nantrace, "run", "-o", tmp_path, "--", *command)
    print(f"peak {plain['peak'] >> 20} MB untraced, {traced['peak'] >> 20} MB traced")

    coverage = measure(nantrace, "report", tmp_path, "--format", "json")["coverage"]
    assert coverage["exact"] == coverage["ops"] > 50 * steps * layers
    assert traced["peak"] <= 1.05 * plain["peak"] + ALLOWANCE
    assert traced["survivors"] == plain["survivors"] == 0

"""A program built by nvcc computes the same on the simulated GPU as on the host."""

import subprocess

import pytest

EXPECTED = """\
rounding to fp16: 0 differences
rounding to bf16: 0 differences
fp8: 0 differences
fp16 arithmetic: 0 differences
bf16 arithmetic: 0 differences
64-bit division: 0 differences
calls: 0 differences
goodbye  -7 0.375 10000000000 z 100%
"""


@pytest.mark.parametrize("architecture", [75, 90])
def test_the_device_agrees_with_the_host(build, on_gpu, architecture):
    command = on_gpu([build / f"tests/device-code-{architecture}"])
    assert subprocess.check_output(command, text=True, timeout=600) == EXPECTED

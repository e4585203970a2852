"""The check kernels against a plain reference. The cases are in the C files beside this one."""

import json
import os
import re
import subprocess

import pytest

SUITES = ["patterns", "shapes", "snapshots"]


@pytest.fixture
def run_suite(on_gpu, build):
    def run(*arguments, **environment):
        command = on_gpu([build / "tests/check-kernels", *arguments])
        done = subprocess.run(
            command, capture_output=True, text=True, env={**os.environ, **environment}, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert re.search(r"PASSED +\] [1-9]", done.stdout + done.stderr)
        return done.stdout

    return run


@pytest.mark.cuda
@pytest.mark.parametrize("suite", SUITES)
def test_the_embedded_kernels(run_suite, suite):
    run_suite(suite)


@pytest.mark.simulator
@pytest.mark.parametrize("suite", SUITES)
def test_the_kernels_that_cuda_12_builds_for_its_oldest_gpu(run_suite, build, suite):
    run_suite(suite, build / "tests/check-cuda12.fatbin")


@pytest.mark.hardware
def test_a_run_of_more_than_four_billion_elements(run_suite):
    run_suite("huge")


@pytest.mark.simulator
def test_each_byte_of_a_view_is_read_once_and_no_other_is(run_suite, tmp_path):
    counts = tmp_path / "counts.jsonl"
    output = run_suite("footprint", SIM_COUNTS=str(counts))
    in_views = int(re.search(r"bytes in the views: (\d+)", output)[1])
    assert json.loads(counts.read_text())["bytes_read"] == {"nantrace_check_few": in_views}

"""Runs the scenarios of the programs in programs/, untraced and traced."""

import itertools
import json
import os
import subprocess

import jsonschema
import pytest
from command_line import PATIENCE, Nantrace
from traced_run import Run


@pytest.fixture(scope="session")
def schema(root):
    document = json.loads((root / "docs/trace.schema.json").read_text())
    return jsonschema.Draft202012Validator(document)


@pytest.fixture
def new_nantrace(build, tmp_path):
    """Each call gives the command in a folder of its own."""
    numbers = itertools.count()

    def make():
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        return Nantrace(build / "bin/nantrace", folder)

    return make


@pytest.fixture
def trace(new_nantrace, on_gpu, schema):
    """`trace(command, *options, **variables)` is a run under `nantrace run`."""

    def run(command, *options, **variables):
        nantrace = new_nantrace()
        result = nantrace("run", *options, "--", *command, under=on_gpu([]), env=variables)
        return Run(nantrace, result, schema)

    return run


@pytest.fixture
def scenario(trace, build, on_gpu, real_gpu, tmp_path):
    """`scenario("blas transposes fault", *options, **variables)` is a traced run that printed the
    same bits as an untraced one, and on the simulator waited no more often."""

    def run(words, *options, **variables):
        program, *arguments = words.split()
        command = [build / "tests/e2e" / program, *arguments]
        counts = tmp_path / "counts"
        counts.write_text("")
        variables = {name: str(value) for name, value in variables.items()}
        variables["SIM_COUNTS"] = str(counts)

        untraced = subprocess.run(
            on_gpu(command),
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert untraced.returncode == 0, untraced.stderr
        traced = trace(command, *options, **variables)
        assert (traced.status, traced.stdout) == (0, untraced.stdout), traced.stderr
        if not real_gpu:
            alone, under_nantrace = map(json.loads, counts.read_text().splitlines())
            assert under_nantrace["waits"] == alone["waits"]
        return traced

    return run


@pytest.fixture
def twins(scenario):
    """`twins("blas transposes")` is the faulty run, given that the healthy one is clean."""

    def run(words, *options, **variables):
        scenario(f"{words} healthy", *options, **variables).assert_clean()
        return scenario(f"{words} fault", *options, **variables)

    return run

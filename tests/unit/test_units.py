"""Runs each C unit test, plain and under the sanitizers."""

import subprocess
from pathlib import Path

import pytest

# Taken from the sources, so that a test which no build.mk registers fails rather than goes unrun.
NAMES = sorted(path.name.removesuffix("_test.c") for path in Path(__file__).parent.glob("*_test.c"))


@pytest.mark.parametrize("folder", ["unit", "unit-sanitized"])
@pytest.mark.parametrize("name", NAMES)
def test_unit(root, build, name, folder):
    program = build / folder / name
    assert program.exists(), f"add {name} to UNIT_TESTS in a build.mk, and run `make unit-tests`"

    result = subprocess.run(
        [program], cwd=root, capture_output=True, text=True, errors="replace", timeout=300
    )

    assert result.returncode == 0, result.stdout + result.stderr

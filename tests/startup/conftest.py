"""Copies of a small faulty program, and stand-ins for the compiler."""

import shutil
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture
def overflow(tmp_path):
    """A script in the working folder, whose one fault is an `aten::mul` in step 0."""
    return Path(shutil.copy(PROGRAMS / "overflow.py", tmp_path))


@pytest.fixture
def compiler(tmp_path):
    """`compiler(commands)` is a C++ compiler that runs them, with $output set, and counts calls."""

    def make(commands):
        script = tmp_path / "compiler"
        script.write_text(
            f'#!/bin/sh\necho >>"{script}.calls"\nfor output; do :; done\n{commands}\n'
        )
        script.chmod(0o755)
        return script

    return make

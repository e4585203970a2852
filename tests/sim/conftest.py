"""Runs the scenarios of the programs in programs/."""

import os
import subprocess
from dataclasses import dataclass

import pytest

# Long enough that, in a test, work runs only when the host waits for it.
NEVER_MS = 600_000


@dataclass
class Outcome:
    shown: dict
    stderr: str


@pytest.fixture(scope="session")
def scenario(root, build):
    """`scenario("13/strictness", name, SIM_SEED=3)` gives what the scenario showed."""

    def run(program, name, *, status=0, simulated=True, **variables):
        launcher = [root / "tests/sim/run"] if simulated else []
        variables = {"SIM_DELAY_MS": NEVER_MS, **variables}
        done = subprocess.run(
            [*launcher, build / "sim/programs" / program, name],
            env={**os.environ, **{key: str(value) for key, value in variables.items()}},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert done.returncode == status, done.stderr
        lines = (line.split() for line in done.stdout.splitlines())
        return Outcome({key: int(value) for key, value in lines}, done.stderr)

    return run

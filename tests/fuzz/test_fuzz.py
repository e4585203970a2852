"""A short seeded run of each libFuzzer target. `make fuzz` goes further."""

import pytest
from fuzzing import SEEDS, fuzz

pytestmark = pytest.mark.simulator  # a GPU machine need not have clang

RUNS = {"trace": 150, "checkpoint": 1000}
USUAL_RUNS = 3000


@pytest.mark.parametrize("target", SEEDS)
def test_no_input_breaks_a_parser(build, tmp_path, target):
    runs = RUNS.get(target, USUAL_RUNS)
    flags = "-seed=1", f"-runs={runs}"

    result = fuzz(build / "tests/fuzz" / target, tmp_path, *flags, capture_output=True)

    assert result.returncode == 0, result.stderr[-4000:]
    assert f"Done {runs} runs" in result.stderr

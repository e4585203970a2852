"""Watching and bisecting a CUDA program: tests/e2e/programs/steps.cu."""

import pytest

pytestmark = pytest.mark.cuda


@pytest.fixture
def steps(build):
    return build / "tests/e2e/steps"


def test_a_watched_failure_is_traced_to_its_op(nantrace, on_gpu, steps):
    command = ["--", steps, "marked_loss", "fault"]
    nantrace("run", "--mode", "watch", "-o", "night", *command, under=on_gpu([]))
    watched = nantrace.report("night")["findings"][-1]
    assert (watched["number"], watched["cause"]) == (5013, "unknown")

    result = nantrace("bisect", "--from", "night", "--lookback", "2", *command, under=on_gpu([]))
    assert result.returncode == 1
    report = nantrace.report()
    assert (report["first"]["op"], report["first"]["number"]) == ("cublasHgemm", 5013)
    assert report["first"]["cause"] == "overflow"
    assert report["coverage"]["unchecked"] > 0


def test_with_nothing_to_watch_every_op_is_checked(nantrace, on_gpu, steps):
    command = ["--", steps, "read_every_step", "fault"]
    result = nantrace("run", "--mode", "watch", *command, under=on_gpu([]))
    assert "so every op is checked" in result.stderr
    assert nantrace.report()["first"]["cause"] == "overflow"

"""`nantrace diff` on real runs of one PyTorch program."""

import json

import pytest


@pytest.fixture
def diff(traced, nantrace):
    """`diff(a, b)` runs the program with each list of arguments, and gives the JSON and text."""

    def compare(a, b, *options):
        folders = [traced("cpu", "two_runs.train", *run).nantrace.trace for run in (a, b)]
        text = nantrace("diff", *folders, *options)
        found = json.loads(nantrace("diff", *folders, *options, "--format", "json").stdout)
        assert text.returncode == (0 if found["alike"] else 1), text.stderr
        print(text.stdout)
        return found, " ".join(text.stdout.split())  # where lines wrap depends on the paths

    return compare


def test_a_run_is_the_same_as_a_longer_repeat(diff):
    found, text = diff(["fp32", 12], ["fp32", 15], "--factor", "1")

    assert (found["alike"], found["drift"]) == (True, None)
    assert "steps 0-11" in text


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_healthy_mixed_precision_is_like_fp32(diff, precision):
    """Casts, and in fp16 the loss scale, are in one run only."""
    found, _ = diff(["fp32"], [precision])

    assert found["alike"]
    assert (found["drift"]["step"], found["drift"]["module"]) == (0, "0")
    assert found["compared"] > 25
    assert found["a"]["unpaired"] == 0


def test_steps_that_the_scaler_skips_are_not_a_parting(diff):
    found, text = diff(["fp32", 2], ["fp16", 2, 1, 0, 2.0**30])

    assert found["alike"]
    assert "2 steps skipped" in text


def test_growth_is_found_where_it_begins_and_followed(diff):
    found, text = diff(["fp32"], ["bf16", 12, 1.6, 5])

    parting = found["parting"]
    assert (parting["step"], parting["op"], parting["module"]) == (6, "aten::addmm", "2")
    ratios = [step["b"]["magnitude"] / step["a"]["magnitude"] for step in found["course"]]
    assert ratios[:5] == pytest.approx([1] * 5, rel=0.05)
    assert ratios[11] == pytest.approx(1.6**7, rel=0.3)
    assert "times as large in B" in text


def test_overflow_in_one_precision_only(diff):
    found, text = diff(["fp32", 4, 1e3, 2], ["fp16", 4, 1e3, 2])

    assert (found["parting"]["step"], found["parting"]["module"]) == (3, "2")
    assert (found["a"]["verdict"], found["b"]["verdict"]) == ("clean", "fault")
    assert "NaN only in B" in text

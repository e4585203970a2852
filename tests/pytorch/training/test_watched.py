"""`--mode watch` on PyTorch programs."""

import pytest

FAULT_STEP = 10


@pytest.fixture(scope="module")
def watched(scenarios):
    options = ["--mode", "watch", "--first-step", "1000", "--steps", "1040:1042"]
    return scenarios("cpu", "watched.py", options=options)


@pytest.mark.parametrize("name", ["healthy", "healthy_with_skips", "masked_scores"])
def test_a_healthy_run_is_clean_and_says_what_it_left_out(watched, name):
    assert watched(name).report["verdict"] == "clean"
    assert "under --mode watch" in watched(name).nantrace("report", "trace").stdout


def test_few_ops_are_checked_in_full(watched):
    coverage = watched("healthy").report["coverage"]
    assert 0 < coverage["exact"] < coverage["ops"] / 2
    assert len(watched("healthy").training_steps()) == 60


def test_skipped_steps_are_still_known(watched):
    assert max(watched("healthy_with_skips").skipped_steps()) > FAULT_STEP


def test_a_fault_is_dated_and_its_origin_is_not_guessed(watched):
    (finding,) = watched("once").report["findings"]
    assert (finding["severity"], finding["step"]) == ("fault", FAULT_STEP)
    assert (finding["cause"], finding["confidence"]) == ("unknown", "uncertain")
    assert "nantrace bisect --from" in finding["lines"]["try"]


def test_a_fault_that_recurs_is_caught_in_the_same_run(watched):
    watched("recurring").assert_planted("forward", "body.2", FAULT_STEP + 5, confidence="certain")
    assert watched("recurring").report["findings"][1]["step"] == FAULT_STEP


def test_a_window_in_the_programs_numbering_is_checked_in_full(watched):
    watched("inside_the_window").assert_planted("forward", "body.2", 41, number=1041)

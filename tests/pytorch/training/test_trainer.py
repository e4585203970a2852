"""The transformers Trainer: a tiny untrained model by default, real ones as long tests."""

import subprocess
import time

import pytest

TINY = pytest.param(("cpu", "tiny", 4), id="tiny")
TINY_ON_OLD = pytest.param(("cpu-old", "tiny", 4), id="tiny-old", marks=pytest.mark.long)
REAL = [
    pytest.param(("cpu", name, 50), id=name, marks=pytest.mark.long)
    for name in ("distilbert/distilgpt2", "google/flan-t5-small")
]


@pytest.fixture(scope="module", params=[TINY, TINY_ON_OLD, *REAL])
def setting(request):
    return request.param


@pytest.fixture(scope="module")
def trained(setting, scenarios, root):
    environment, model, plants = setting
    if model != "tiny":
        model = subprocess.check_output([root / "tests/setup/model", model], text=True).strip()
    return scenarios(environment, "with_trainer.py", model, str(plants))


def logged_steps(scenario):
    return [entry for entry in scenario.truth["log"] if "loss" in entry]


@pytest.mark.parametrize("name", ["healthy", "busy"])
def test_fine_tuning_is_clean_with_no_op_unchecked(trained, name):
    report = trained(name).report
    assert report["verdict"] == "clean"
    assert report["coverage"]["exact"] == report["coverage"]["ops"] > 500
    assert report["coverage"]["dropped"] == 0


@pytest.mark.parametrize("name", ["healthy", "busy"])
def test_steps_agree_with_the_trainers_log(trained, name):
    """`busy` accumulates gradients, and validates and generates between its steps."""
    steps = trained(name).training_steps()
    for step, logged in zip(steps, logged_steps(trained(name)), strict=True):
        assert step["number"] == logged["step"]
        assert step["loss"] == pytest.approx(logged["loss"], abs=1e-3)
        assert step["facts"]["learning_rate"] == pytest.approx(logged["learning_rate"])


def test_validation_and_generation_do_not_move_a_fault(trained):
    trained("busy_planted").assert_planted("forward", "lm_head", step=2, number=3)


def test_a_resumed_run_is_spoken_of_as_its_log_speaks(trained):
    resumed = trained("resumed")
    logged = logged_steps(resumed)[2]
    assert logged["step"] == 40_003
    resumed.assert_planted("forward", "lm_head", step=2, number=40_003)

    reached = next(way for way in resumed.records("reached") if way["what"] == "loss")
    assert reached["facts"]["learning_rate"] == pytest.approx(logged["learning_rate"])
    assert resumed.records("process")[0]["time"] <= reached["time"] <= time.time()
    assert next(op for op in resumed.ops() if op["id"] == reached["op"])["micro_batch"] == 2


def test_a_planted_nan_is_reported_at_its_module_line_and_step(trained, setting):
    _, _, plants = setting
    for index in range(plants):
        scenario = trained(f"planted-{index}")
        scenario.assert_planted(*(scenario.truth[key] for key in ("phase", "module", "step")))

"""Steps, micro-batches and phases, in loops of many shapes."""

import itertools

import pytest
from rows import OVERFLOWING_STEPS, STEPS, batch_of

SKIPPING = [
    "skipped_by_grad_scaler",
    "skipped_by_own_scaler",
    "skipped_on_gradient_norm",
    "skipped_with_no_optimizer",
]
HEALTHY = [
    *SKIPPING,
    "skipped_by_fused_optimizer",
    "plain",
    "unrolled",
    "epochs_of_a_data_loader",
    "accumulation",
    "accumulation_in_one_loop",
    "no_module",
    "validation",
    "validation_with_gradients_on",
    "validation_first",
    "validation_before_the_optimizer_is_made",
    "rollouts",
    "adversarial",
    "gradient_penalty",
    "closure",
    "recomputation",
    "inference",
]


@pytest.fixture(scope="module", params=["cpu", pytest.param("cpu-old", marks=pytest.mark.long)])
def loop(request, scenarios):
    return scenarios(request.param, "loops.py", options=["--steps", "0:"])


def ops_of_steps(scenario):
    first_op = scenario.records("steps")[-1]["starts"][0]
    return [op for op in scenario.ops() if op["id"] >= first_op]


@pytest.mark.parametrize("name", [*HEALTHY, "given_up_on_loss"])
def test_each_op_is_in_the_step_and_micro_batch_of_its_batch(loop, name):
    scenario = loop(name)
    seen = set()
    for op in filter(batch_of, ops_of_steps(scenario)):
        step, micro_batch = batch_of(op)
        assert op["step"] == step, op
        assert micro_batch in (0, op.get("micro_batch", 1)), op
        seen.add(step)
    assert seen == set(range(STEPS))
    assert scenario.records("coverage")[-1]["steps"] == STEPS


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_loop_is_clean(loop, name):
    assert loop(name).report["verdict"] == "clean"


def test_phases_follow_one_another(loop):
    ops = [op for op in loop("accumulation").ops() if op["step"] == 1]
    phases = [phase for phase, _ in itertools.groupby(op["phase"] for op in ops)]
    assert phases == ["forward", "backward"] * 3 + ["optimizer"]


def test_making_the_model_is_set_up(loop):
    fills = [op for op in loop("plain").ops() if op["site"]["name"] == "aten::uniform_"]
    assert {op["phase"] for op in fills} == {"setup"}


@pytest.mark.parametrize("name", SKIPPING)
def test_a_skipped_step_has_non_finite_gradients_and_unchanged_weights(loop, name):
    scenario = loop(name)
    gradients = {way["way"] for way in scenario.records("reached") if way["what"] == "gradient"}
    spoiled = [s["step"] for s in scenario.records("step") if gradients & set(s.get("ways", []))]
    assert spoiled == scenario.skipped_steps() == list(OVERFLOWING_STEPS)


@pytest.mark.parametrize("name", ["skipped_by_grad_scaler", "skipped_by_fused_optimizer"])
def test_the_loss_is_given_without_its_scale(loop, name):
    steps = loop(name).records("step")
    assert [step["loss"] for step in steps] == pytest.approx(loop(name).truth)
    assert [step["facts"]["loss_scale"] for step in steps] == [1024, 512, 512, 256, 128, 128]
    assert [step["facts"]["found_inf"] for step in steps] == [1, 0, 1, 1, 0, 0]
    assert {step["facts"]["learning_rate"] for step in steps} == {0.01}


def test_first_step_numbers_a_run_that_has_no_trainer(scenarios):
    run = scenarios(
        "cpu", "loops.py", "plain", options=["--first-step", "500", "--steps", "503:503"]
    )
    steps = run("plain").records("step")
    assert [step["number"] for step in steps] == list(range(500, 500 + STEPS))
    assert [step["number"] for step in steps if step.get("whole")] == [500, 503]

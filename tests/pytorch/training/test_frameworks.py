"""Real Lightning, and real DeepSpeed ZeRO-2 on two ranks, each in fp16 with a loss scaler."""

from typing import NamedTuple

import pytest

pytestmark = pytest.mark.long

STEPS = 16
FAULT_STEP = 10


class Framework(NamedTuple):
    program: str
    prefix: str  # of the model's paths
    faulty_rank: int


@pytest.fixture(
    scope="module",
    params=[Framework("with_lightning.py", "tagger.", 0), Framework("with_deepspeed.py", "", 1)],
    ids=["lightning", "deepspeed"],
)
def framework(request):
    return request.param


@pytest.fixture(scope="module")
def trained(framework, scenarios):
    return scenarios("frameworks", framework.program)


def test_a_healthy_run_with_skipped_steps_is_clean(trained):
    healthy = trained("healthy")
    assert healthy.truth["skipped"]
    assert healthy.skipped_steps() == healthy.truth["skipped"]
    assert healthy.report["verdict"] == "clean"


@pytest.mark.parametrize("name", ["healthy", "resumed"])
def test_steps_have_the_frameworks_numbers_and_scales(trained, name):
    steps = trained(name).training_steps()
    seen = [[step["number"], step["facts"]["loss_scale"]] for step in steps]
    assert seen == trained(name).truth["log"]


@pytest.mark.parametrize("phase", ["forward", "backward"])
def test_a_planted_fault_is_found(trained, framework, phase):
    module = framework.prefix + "body.2"
    trained(phase).assert_planted(phase, module, FAULT_STEP, rank=framework.faulty_rank)


def test_a_fault_after_resuming_has_the_frameworks_number(trained, framework):
    number, _scale = trained("resumed").truth["log"][2]
    assert number > STEPS
    trained("resumed").assert_planted("forward", framework.prefix + "body.2", 2, number=number)


def test_a_damaged_parameter_is_named(trained):
    """Under DeepSpeed it is a range of a flat buffer, and is updated through an fp32 copy."""
    damaged = trained("damaged")
    first = damaged.report["first"]
    assert (first["step"], first["phase"]) == (FAULT_STEP, "optimizer")
    names = {name.removesuffix(".master") for name in first["damaged"]}
    assert names == set(damaged.truth["damaged"])

"""A fault that is planted in a random graph, among masks, reused memory and decoys, is found."""

import math

import pytest


def seeds(environment, quick, in_all, *marks):
    return [
        pytest.param(environment, seed, marks=[*marks, *[pytest.mark.long] * (seed >= quick)])
        for seed in range(in_all)
    ]


@pytest.mark.parametrize(
    ("environment", "seed"), [*seeds("cpu", 12, 120), *seeds("cuda", 0, 4, pytest.mark.cuda)]
)
def test_the_planted_fault_is_named_and_the_healthy_twin_has_none(traced, environment, seed):
    healthy = traced(environment, "random_graphs.train", seed, False)
    assert math.isfinite(float(healthy.result["loss"]))
    assert healthy.report["verdict"] != "fault", healthy.text()

    faulty = traced(environment, "random_graphs.train", seed, True)
    planted = faulty.result
    if math.isfinite(float(planted.pop("loss"))):  # a later op, such as tanh, absorbed it
        assert faulty.report["verdict"] != "fault", faulty.text()
        return
    first = faulty.fault()
    found = {key: first[key] for key in ("op", "cause", "step")} | {"line": first["source"]["line"]}
    assert found == planted, faulty.text()

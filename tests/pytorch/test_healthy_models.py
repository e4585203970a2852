"""Healthy models are full of masks and skipped steps, and are clean all the same."""

import pytest
from command_line import process_files, records

# Each runs in fp32, under bf16 autocast, and under fp16 autocast with a loss scaler.
MODELS = [
    ("gpt2", "eager"),
    ("gpt2", "sdpa"),
    ("llama", "eager"),
    ("llama", "sdpa"),
    ("bert", "eager"),
    ("bert", "sdpa"),
    ("t5", None),
    ("mamba", None),
    ("mixtral", None),
    ("resnet", None),
    ("whisper", None),
]
QUICK = [("llama", "eager")]


@pytest.mark.parametrize(
    ("environment", "family", "attention"),
    [
        pytest.param(environment, *model, marks=[pytest.mark.long] * is_long)
        for environment in ("cpu", "cpu-old")
        for model in MODELS
        for is_long in [environment != "cpu" or model not in QUICK]
    ],
)
def test_training_and_generation_are_clean(traced, environment, family, attention):
    run = traced(environment, "healthy_models.run", family, attention)

    assert (run.report["verdict"], run.report["findings"]) == ("clean", []), run.text()
    files = process_files(run.nantrace.trace)
    trained = [file for file in files if any(s.get("updated") for s in records(file, "step"))]
    assert len(trained) == 3
    assert run.report["steps"]["skipped"] > 0, "the scaler's overflows must be put to the test"

"""CUDA PyTorch, seen through its cuBLAS calls, launches and copies alone."""

import subprocess

import pytest
from traced_run import bad_operand

pytestmark = pytest.mark.cuda


@pytest.fixture
def transformer(root):
    return [root / "tests/python", "cuda", root / "tests/e2e/programs/transformer.py"]


def test_the_product_that_overflowed_is_named(trace, transformer):
    run = trace([*transformer, "fault"], NANTRACE_PYTORCH=0)
    assert run.printed("finite") == ["True", "True", "False", "False"], run.stderr
    (fault,) = run.report["findings"]
    assert (fault["severity"], fault["cause"]) == ("fault", "overflow"), run.stderr
    assert (fault["op"], fault["format"]) == ("cublasGemmStridedBatchedEx", "fp16")
    assert bad_operand(fault)["sizes"] == [4, 16, 16]  # batch by heads, queries, keys
    assert fault["step"] == 2


def test_a_healthy_model_is_clean_and_computes_the_same_bits(trace, transformer, on_gpu):
    command = [*transformer, "healthy"]
    untraced = subprocess.run(on_gpu(command), capture_output=True, text=True, check=True)
    run = trace(command, NANTRACE_PYTORCH=0)
    assert (run.status, run.stdout) == (0, untraced.stdout), run.stderr
    run.assert_clean()
    assert run.report["steps"]["count"] == 4

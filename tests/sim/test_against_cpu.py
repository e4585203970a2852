"""CUDA PyTorch gives the CPU's results on the simulated GPU, as it does on a real one."""

import json
import subprocess

import pytest

# Functions of torch or torch.nn.functional, or composed in programs/against_cpu.py.
OPERATORS = """
    exp log log1p expm1 sqrt rsqrt sin tan tanh sigmoid erf floor round sign isnan nan_to_num
    gelu silu softplus sum mean var amax argmax norm tril
    power divide_by_zero overflow_in_cast cast_to_fp8 in_fp64 integer_division where strided_add cat
    sum_of_columns long_sum cumsum long_cumsum sort long_sort topk unique nonzero index gather
    index_add index_put embedding_gradient long_softmax softmax_gradient logsumexp rms_norm
    layer_norm_gradient group_norm batch_norm cross_entropy binary_cross_entropy max_pool
    convolution matrix_product matrix_by_vector randn dropout
"""

CASES = [
    *(
        f"operator-{name}-{dtype}"
        for name in OPERATORS.split()
        for dtype in ("fp32", "fp16", "bf16")
    ),
    # PyTorch compiles these with NVRTC, which is slow, so each is tried in one format.
    "operator-erfc-fp16",
    "operator-lgamma-fp32",
    "operator-erfinv-bf16",
    "attention-flash-fp16",
    "attention-flash-bf16",
    "attention-efficient-fp32",
    "attention-efficient-fp16",
    "attention-efficient-bf16",
    "training-math-foreach-fp16",
    "training-flash-fused-fp16",
    "training-flash-foreach-bf16",
    "training-efficient-fused-fp32",
]


@pytest.fixture(scope="module")
def disagreements(root, on_gpu):
    """One process runs every case, since importing PyTorch takes longer than most of them."""
    script = root / "tests/sim/programs/against_cpu.py"
    command = on_gpu([root / "tests/python", "cuda", script, *CASES])
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=900)
    return json.loads(result.stdout)


@pytest.mark.parametrize("case", CASES)
def test_the_gpu_agrees_with_the_cpu(disagreements, case):
    assert disagreements[case] is None, disagreements[case]

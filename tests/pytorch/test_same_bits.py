"""A traced run computes the bits of an untraced one, and waits for the GPU no more often."""

import pytest

STEPS = 20
VARIANTS = [
    "fp32",
    "fp32 fused checkpoint",
    "bf16 foreach",
    "bf16 fused reentrant checkpoint",
    "fp16 foreach checkpoint",
    "fp16 fused",
]


def variants_on(environment, *marks, quick=VARIANTS):
    return [
        pytest.param(
            environment, variant, marks=[*marks, *[pytest.mark.long] * (variant not in quick)]
        )
        for variant in VARIANTS
    ]


@pytest.mark.parametrize(
    ("environment", "variant"),
    [
        *variants_on("cpu"),
        *variants_on("cpu-old", quick=[]),
        *variants_on("cuda", pytest.mark.cuda, quick=[]),
    ],
)
def test_weights_are_bit_for_bit_the_same(traced, untraced, environment, variant):
    run = traced(environment, "same_bits.train", variant, STEPS)
    assert run.result == untraced(environment, "same_bits.train", variant, STEPS).result
    run.assert_clean()
    assert run.report["steps"]["count"] == STEPS
    if "fp16" in variant:
        assert 2**10 < run.result["scale"] < 2**21, "some steps are skipped, and not all"


def check_launches(run):
    launches = run.counts["launches"]
    return sum(count for kernel, count in launches.items() if kernel.startswith("nantrace_check"))


@pytest.mark.simulator
def test_checks_add_no_wait_and_few_launches(traced, untraced):
    short, full = (traced("cuda", "same_bits.train", "bf16 foreach", steps) for steps in (2, 3))
    plain = untraced("cuda", "same_bits.train", "bf16 foreach", 3)
    assert full.result == plain.result
    assert full.counts["waits"] == plain.counts["waits"]
    full.assert_clean()

    ops = full.report["coverage"]["ops"] - short.report["coverage"]["ops"]
    launches = check_launches(full) - check_launches(short)
    print(f"a step has {ops} ops and {launches} check launches")
    assert 0.5 * ops < launches <= 1.2 * ops

    assert {op["source"] for op in full.ops} == {"aten"}
    products = [op for op in full.ops if op["name"] in ("aten::mm", "aten::addmm")]
    assert products
    assert all(any(call.startswith("cublas") for call in op["inner"]) for op in products)
    assert "nll_loss_forward" in full.op("aten::nll_loss_forward")["inner"][-1]

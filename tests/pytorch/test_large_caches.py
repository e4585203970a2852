"""A large cache is neither scanned whole at each token nor blamed on its last writer."""

import pytest
from served_run import line_of

CACHE_BYTES, BAD_TOKEN, TOKENS = 4 << 20, 8, 24
WRITERS = [
    ("cpu", "slice"),
    ("cpu", "index"),
    ("cpu", "library_op"),
    pytest.param("cuda", "index", marks=pytest.mark.cuda),
    pytest.param("cuda", "kernel", marks=pytest.mark.cuda),
]


def whole_scans(ops):
    operands = [operand for op in ops for operand in op["operands"]]
    scans = [
        operand[side] for operand in operands for side in ("before", "after") if side in operand
    ]
    return sum(2 * scan["elements"] > CACHE_BYTES / 2 for scan in scans)


@pytest.mark.parametrize(("environment", "how"), WRITERS)
def test_it_is_not_scanned_at_each_token(traced, kernels, environment, how):
    run = traced(environment, "caches.decode", how, TOKENS, None, kernels, NANTRACE_STEPS="0:")
    run.assert_clean()
    later = [op for op in run.ops if op["step"] >= BAD_TOKEN]
    assert {op["step"] for op in later} == set(range(BAD_TOKEN, TOKENS))
    assert whole_scans(later) == 0


@pytest.mark.simulator
def test_a_token_costs_the_gpu_far_less_than_one_scan(traced):
    def bytes_read(tokens):
        read = traced("cuda", "caches.decode", "index", tokens, None).counts["bytes_read"]
        return sum(count for kernel, count in read.items() if kernel.startswith("nantrace_check"))

    assert 0 < bytes_read(TOKENS) - bytes_read(10) < CACHE_BYTES / 10


@pytest.mark.parametrize(("environment", "how"), WRITERS)
def test_an_old_fault_in_it_is_traced_to_its_own_token(traced, kernels, environment, how):
    first = traced(environment, "caches.decode", how, TOKENS, "overflow", kernels).fault()
    assert (first["op"], first["step"]) == ("aten::_to_copy", BAD_TOKEN)
    assert line_of(first["source"]) == "row = (x * x).half()"


@pytest.mark.parametrize(
    ("environment", "how"),
    [
        ("cpu", "slice"),
        ("cpu", "index"),
        pytest.param("cuda", "index", marks=pytest.mark.simulator),
    ],
)
def test_a_row_that_was_never_written_is_not_blamed_on_a_writer(traced, environment, how):
    first = traced(environment, "caches.decode", how, TOKENS, "uninitialized").fault()
    assert first["cause"] == "uninitialized"


@pytest.mark.simulator
def test_if_no_scan_saw_such_a_row_its_reader_is_named_with_a_doubt(traced, kernels):
    first = traced("cuda", "caches.decode", "kernel", TOKENS, "uninitialized", kernels).fault()
    assert (first["op"], first["step"]) == ("aten::index_select", TOKENS - 1)
    assert first["confidence"] == "uncertain"

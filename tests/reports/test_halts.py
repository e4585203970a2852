"""A device assert is put down to its kernel, not to the later op that was told of it."""

import pytest

NEVER_CAME = "its results never came from the GPU"
ASSERT = "AcceleratorError: CUDA error: device-side assert triggered"


@pytest.mark.parametrize(
    ("why_lost", "exception", "blamed"),
    [
        (NEVER_CAME, ASSERT, "aten::embedding"),
        ("its checks could not be enqueued", ASSERT, "aten::exp"),
        (NEVER_CAME, "RuntimeError: shapes differ", "aten::exp"),
    ],
)
def test_which_op_is_blamed(trace, report, why_lost, exception, blamed):
    trace.op("aten", "aten::embedding", [], "unchecked", why_unchecked=why_lost)
    trace.add("halt", op=1)
    trace.op("aten", "aten::exp", [], failed=True)
    trace.add("death", exception=exception, last_op=2, time=1001)

    result = report(trace)

    assert (result["verdict"], result["first"]["op"]) == ("crash", blamed)

"""One test for each rule that gives an origin its cause."""

import pytest
from trace_builder import Tensor, overflow, softmax_into_loss, unwritten, values, within

INF = values(0, 2, pos_inf=1)


def test_product_overflows(trace, fault):
    softmax_into_loss(trace, overflow(trace))

    found = fault(trace)

    assert (found["op"], found["cause"]) == ("cublasGemmEx", "overflow")
    assert found["evidence"] == "its inputs are finite, and 212 x 187 x k 32 can reach 1.27e6"
    assert found["confidence"] == "certain"


@pytest.mark.parametrize(
    ("k", "scalars", "out", "cause"),
    [
        (1024, {}, INF, "overflow"),
        (1024, {}, values(nan=1), "overflow"),
        (512, {}, INF, "unknown"),
        (512, {"alpha": -2}, INF, "overflow"),
        (1024, {"alpha": 0.125, "compute": "fp32"}, INF, "unknown"),
        (1024, {"alpha": 0.125, "compute": "fp16"}, INF, "overflow"),
        (1024, {"alpha": 0.125, "compute": "CUBLAS_COMPUTE_16F"}, INF, "overflow"),
        (1024, {"alpha": "+inf"}, INF, "bad-input"),
    ],
)
def test_product_is_judged_by_what_it_can_reach(trace, fault, k, scalars, out, cause):
    trace.loss(trace.gemm(Tensor(within(10)), Tensor(within(10)), out, k, scalars=scalars))

    assert fault(trace)["cause"] == cause


@pytest.mark.parametrize(
    ("inputs", "out", "cause", "evidence"),
    [
        ([values()], within(60000, pos_inf=1), "overflow", "finite outputs reach 60000"),
        ([within(40000)], INF, "overflow", "arg0 already reaches 40000"),
        ([within(40000)], values(nan=1), "overflow", "arg0 already reaches 40000"),
        ([within(300), within(400)], INF, "overflow", "400 x 300 is 1.2e5"),
        ([within(200)], values(0, 0, 1, pos_inf=1), "overflow", "a sum of 512 elements"),
        ([within(300)], INF, "overflow", "squares can come to 90000"),
        ([within(12)], INF, "overflow", "exp() overflows fp16 from 11.1 on"),
        ([within(300), values(0, 1, zeros=2)], INF, "divide-by-zero", "arg1 holds 2 zeros"),
        ([values(zeros=1)], values(nan=1, pos_inf=1), "divide-by-zero", "arg0 holds 1 zero"),
        ([within(300, zeros=4)], values(nan=1), "invalid", "0/0"),
        ([values()], INF, "unknown", "do not explain +Inf"),
    ],
)
def test_opaque_kernel_is_judged_by_evidence(trace, fault, inputs, out, cause, evidence):
    trace.loss(trace.kernel("f", *map(Tensor, inputs), out=out))

    found = fault(trace)

    assert (found["op"], found["cause"]) == ("f", cause)
    assert evidence in found["evidence"]


def test_rising_run_up_shows_an_overflow(trace, fault):
    trace.step = 3
    out = trace.kernel("f", Tensor(values(zeros=1)), out=INF)
    trace.history(out, [0, 30], [1, 300], [2, 3000], [3, 2, ["+inf"]])
    trace.loss(out)

    assert fault(trace)["evidence"] == "its outputs had been rising, from 30 to 3000"


def test_a_cleared_output_is_not_taken_for_a_divisor(trace, fault):
    cleared = trace.memset(values(0, 0, zeros=512), 0)
    trace.loss(trace.kernel("f", Tensor(values()), out=INF, over=cleared))

    assert fault(trace)["cause"] == "unknown"


def test_garbage_in_an_output_is_no_evidence(trace, fault):
    garbage = unwritten(within(65000))
    trace.loss(trace.kernel("f", Tensor(values(zeros=1)), out=INF, over=garbage))

    assert fault(trace)["cause"] == "divide-by-zero"


@pytest.mark.parametrize(("format", "out"), [("fp16", INF), ("fp8e4m3", values(nan=1))])
def test_cast_from_a_wider_format(trace, fault, format, out):
    trace.loss(trace.kernel("cast", Tensor(within(1e5), "fp32"), out=out, format=format))

    assert fault(trace)["cause"] == "cast-overflow"


def test_scalar_that_does_not_fit(trace, fault):
    out = values(neg_inf=64)
    softmax_into_loss(trace, trace.kernel("fill", Tensor(values()), out=out, scalars={"v": -1e9}))

    found = fault(trace)

    assert (found["op"], found["cause"]) == ("fill", "cast-overflow")
    assert "v is -1e9" in found["evidence"]


def test_large_factor_is_no_cast(trace, fault):
    out = within(60000, pos_inf=1)
    trace.loss(trace.kernel("scale", Tensor(values()), out=out, scalars={"by": 131072}))

    assert fault(trace)["cause"] == "overflow"


def test_nan_scalar_is_bad_input(trace, fault):
    trace.loss(trace.kernel("f", Tensor(values()), out=values(nan=512), scalars={"lr": "nan"}))

    assert fault(trace)["cause"] == "bad-input"


@pytest.mark.parametrize("stats", [values(nan=1), values(pos_inf=1), values(neg_inf=1)])
def test_host_data_is_bad_input(trace, fault, stats):
    softmax_into_loss(trace, trace.copy_in(stats))

    found = fault(trace)

    assert (found["op"], found["cause"]) == ("cudaMemcpyHtoD", "bad-input")


def test_unwritten_memory_is_blamed_on_its_first_reader(trace, fault):
    bias = unwritten(values(nan=7), name="bias")
    softmax_into_loss(trace, trace.kernel("add_bias", Tensor(values()), bias, out=values(nan=7)))

    found = fault(trace)

    assert (found["op"], found["cause"]) == ("add_bias", "uninitialized")
    assert found["remedy"].startswith("initialise bias")


def test_nan_fill_that_is_used(trace, fault):
    softmax_into_loss(trace, trace.memset(values(0, 0, nan=512), 255))

    found = fault(trace)

    assert (found["op"], found["cause"]) == ("cudaMemset", "uninitialized")


def test_value_with_no_writer(trace, fault):
    softmax_into_loss(trace, Tensor(values(nan=1)))

    found = fault(trace)

    assert (found["op"], found["cause"], found["confidence"]) == ("softmax", "unknown", "uncertain")


@pytest.mark.parametrize(
    ("format", "magnitude", "capability", "advice"),
    [
        ("fp16", 300, "9.0", "run this op in bf16 or fp32"),
        ("fp16", 300, "7.5", "run this op in fp32"),
        ("bf16", 1e20, "9.0", "lower the learning rate or clip the gradients"),
        ("fp32", 1e20, "9.0", "lower the learning rate or clip the gradients"),
    ],
)
def test_remedy_fits_format_and_gpu(trace, fault, format, magnitude, capability, advice):
    trace.add("device", ordinal=0, name="GPU", capability=capability)
    large = Tensor(within(magnitude), format)
    trace.loss(trace.gemm(large, large, INF, format=format))

    remedy = fault(trace)["remedy"]

    assert remedy.endswith(advice)
    assert ("fp32" in remedy) == (format == "fp16")


def test_an_index_is_not_taken_for_a_divisor(trace, fault):
    trace.loss(trace.kernel("f", Tensor(values(0, 9, zeros=1), "int64"), out=INF))

    assert fault(trace)["cause"] == "unknown"

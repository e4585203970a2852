"""Walking back from a symptom: which op is named, and how surely."""

import pytest
from command_line import Nantrace
from trace_builder import (
    Tensor,
    Trace,
    healthy,
    overflow,
    softmax_into_loss,
    unwritten,
    values,
    within,
)

MASKED = values(neg_inf=256)
NAN = values(nan=8)

MASKS = {
    "kernel": lambda trace: trace.kernel("mask", Tensor(values()), out=MASKED),
    "scalar": lambda trace: trace.kernel(
        "mask", Tensor(within(6e4)), out=within(6e4, neg_inf=9), scalars={"arg2": "-inf"}
    ),
    "memset": lambda trace: trace.memset(values(0, 0, neg_inf=512), 0xFC00),
    "host": lambda trace: trace.copy_in(values(0, 0, neg_inf=256)),
    "unchecked": lambda trace: trace.unchecked("fill", out=MASKED),
}


@pytest.mark.parametrize("mask", MASKS)
def test_mask_read_back_is_no_symptom(trace, report, mask):
    trace.read_back(trace.kernel("add", MASKS[mask](trace), out=MASKED))

    assert report(trace)["verdict"] == "clean"


@pytest.mark.parametrize("mask", MASKS)
def test_softmax_of_an_emptied_row_is_the_origin(trace, fault, mask):
    softmax_into_loss(trace, MASKS[mask](trace))

    found = fault(trace)

    assert (found["op"], found["cause"], found["confidence"]) == ("softmax", "invalid", "certain")


def test_mask_in_the_loss_is_blamed_on_the_op_that_reduced_it(trace, fault):
    scaled = trace.kernel("scale", MASKS["kernel"](trace), out=MASKED)
    total = trace.kernel("sum", scaled, out=values(0, 0, 1, neg_inf=1))
    trace.loss(trace.kernel("halve", total, out=values(0, 0, 1, neg_inf=1)))

    found = fault(trace)

    assert (found["op"], found["cause"]) == ("sum", "invalid")


def test_mask_negated_into_the_loss(trace, fault):
    trace.loss(trace.kernel("nll", MASKS["kernel"](trace), out=values(0, 0, 1, pos_inf=1)))

    found = fault(trace)

    assert (found["op"], found["cause"]) == ("nll", "invalid")


def test_overflow_beside_a_mask_is_a_birth(trace, fault):
    both = within(6e4, pos_inf=1, neg_inf=256)
    softmax_into_loss(
        trace, trace.kernel("add", Tensor(within(6e4)), MASKS["host"](trace), out=both)
    )

    found = fault(trace)

    assert (found["op"], found["cause"], found["kind"]) == ("add", "overflow", "+inf")


def test_overflow_before_a_mask_is_the_origin(trace, fault):
    scores = overflow(trace)
    softmax_into_loss(
        trace, trace.kernel("mask", out=within(6e4, pos_inf=3, neg_inf=9), over=scores)
    )

    assert fault(trace)["op"] == "cublasGemmEx"


@pytest.mark.parametrize("inputs", [[within(6e4)], [within(300), within(300)]])
def test_negative_overflow_is_no_mask(trace, fault, inputs):
    trace.read_back(trace.kernel("f", *map(Tensor, inputs), out=MASKED))

    assert fault(trace)["cause"] == "overflow"


def test_mask_stays_a_mask_when_its_values_grow(trace, report):
    MASKS["kernel"](trace)
    trace.end_step()
    trace.read_back(trace.kernel("mask", Tensor(within(5e4)), out=within(5e4, neg_inf=256)))

    assert report(trace)["verdict"] == "clean"


def test_mask_that_spreads_at_the_edge_of_its_format_is_an_overflow(trace, fault):
    MASKS["kernel"](trace)
    trace.end_step()
    trace.read_back(trace.kernel("mask", Tensor(within(6e4)), out=within(65e3, neg_inf=300)))

    assert fault(trace)["cause"] == "overflow"


def test_mask_written_over_a_smaller_one(trace, report):
    smaller = trace.kernel("mask", out=values(neg_inf=9))
    trace.read_back(trace.kernel("mask", out=MASKED, over=smaller))

    assert report(trace)["verdict"] == "clean"


def test_other_data_past_the_end_of_an_input_does_not_make_a_mask_an_overflow(trace, report):
    out = trace.kernel("mask", Tensor(within(65000, nan=30)), out=MASKED)
    out.op["operands"][0].update(inferred=True, stale=["nan"])
    trace.read_back(out)

    assert report(trace)["verdict"] == "clean"


def test_mask_of_the_least_value_may_go_over_the_edge(trace, report):
    trace.read_back(trace.kernel("add", Tensor(values()), Tensor(values(-65504, 0)), out=MASKED))

    result = report(trace)

    assert (result["verdict"], result["notes"][0]["type"]) == ("clean", "mask")


def test_inf_that_changes_sign_is_followed(trace, fault):
    softmax_into_loss(trace, trace.kernel("negate", overflow(trace), out=values(neg_inf=3)))

    assert fault(trace)["op"] == "cublasGemmEx"


def test_nan_that_becomes_inf_is_followed(trace, fault):
    weights = trace.kernel("softmax", overflow(trace), out=NAN)
    trace.loss(trace.kernel("nll", weights, out=values(0, 0, 1, pos_inf=1)))

    assert fault(trace)["op"] == "cublasGemmEx"


def test_computed_value_outranks_bad_input(trace, fault):
    labels = trace.copy_in(NAN)
    trace.loss(trace.kernel("masked_mse", labels, overflow(trace), out=NAN))

    assert fault(trace)["op"] == "cublasGemmEx"


def test_read_input_outranks_what_the_output_held(trace, fault):
    source = trace.kernel("sqrt", Tensor(values()), out=NAN)
    trace.end_step()
    earlier_use = trace.kernel("other", Tensor(values()), out=NAN)
    trace.loss(trace.kernel("f", source, out=NAN, over=earlier_use))

    assert fault(trace)["op"] == "sqrt"


def test_overflow_over_garbage_is_an_overflow(trace, fault):
    garbage = unwritten(values(pos_inf=1))
    trace.loss(trace.kernel("f", Tensor(within(6e4)), out=within(6e4, pos_inf=9), over=garbage))

    assert fault(trace)["cause"] == "overflow"


@pytest.mark.parametrize("total", [values(0, 0, 1, pos_inf=1), values(0, 0, 1, nan=1)])
def test_kernel_overflows_first_in_its_narrowest_output(trace, fault, total):
    state = trace.kernel("grow", Tensor(within(11112)), out=values(0, 0, pos_inf=512))
    loss = Tensor(total, "fp32")
    trace.loss(trace.write(state.op, loss.operand("arg2", "update"), loss))

    found = fault(trace)

    assert (found["cause"], found["format"], found["operand"]) == ("overflow", "fp16", 1)


def test_pairwise_output_depends_on_its_own_index(trace, fault):
    first, second = overflow(trace, "first"), overflow(trace, "second")
    out = trace.kernel("foreach", first, second, out=values(pos_inf=3))
    out.op["pairwise"] = True
    for operand, index in zip(out.op["operands"], [0, 1, 1], strict=True):
        operand["index"] = index
    trace.loss(out)

    assert fault(trace)["op"] == "second"


def test_missing_writers_are_bridged_by_births(trace, fault):
    tensors = [overflow(trace)]
    for _ in range(14):
        tensors.append(trace.kernel("add", tensors[-1], out=values(pos_inf=3)))
    trace.loss(tensors[-1])
    trace.omit(*tensors[1:])

    found = fault(trace)

    assert (found["op"], found["confidence"]) == ("cublasGemmEx", "certain")
    assert [(hop["op"], hop["left_out"]) for hop in found["chain"]] == [("loss", 14)]


def test_ops_may_be_written_out_of_order(trace, fault):
    softmax_into_loss(trace, overflow(trace))
    *records, reached = trace.records
    trace.records = [r for r in records if r["type"] != "op"] + trace.ops[::-1] + [reached]

    assert fault(trace)["op"] == "cublasGemmEx"


def test_diamonds_are_walked_once(trace, fault):
    tensor = overflow(trace)
    for _ in range(80):
        tensor = trace.kernel("add", tensor, tensor, out=values(pos_inf=3))
    trace.loss(tensor)

    assert len(fault(trace)["chain"]) == 81


def test_garbage_in_a_guessed_format_is_no_finding(trace, report):
    garbage = within(65000, nan=14, pos_inf=1)
    first = trace.kernel("f", Tensor(values()), out=garbage, guessed=True)
    trace.read_back(trace.kernel("g", first, out=values(pos_inf=1, nan=9), guessed=True))

    result = report(trace)

    assert (result["verdict"], result["notes"]) == ("clean", [])


def test_guessed_nan_that_leads_back_to_an_overflow_is_a_finding(trace, fault):
    trace.read_back(trace.kernel("softmax", overflow(trace), out=NAN, guessed=True))

    assert fault(trace)["op"] == "cublasGemmEx"


def test_guessed_inf_alone_is_credible(trace, fault):
    out = within(6e4, pos_inf=2)
    trace.read_back(trace.kernel("f", Tensor(within(6e4)), out=out, guessed=True))

    assert fault(trace)["cause"] == "overflow"


def test_guessed_nan_is_confirmed_by_a_trusted_reader(trace, fault):
    out = trace.kernel("sqrt", Tensor(values()), out=NAN, guessed=True)
    out.guessed = False
    trace.read_back(trace.gemm(out, Tensor(values()), NAN))

    assert fault(trace)["op"] == "sqrt"


def test_unchecked_op_on_the_chain_is_only_mentioned(trace, fault):
    weights = trace.unchecked("softmax", overflow(trace), out=NAN)
    trace.read_back(trace.gemm(weights, Tensor(values()), NAN, site="second"))

    found = fault(trace)

    assert (found["op"], found["confidence"]) == ("cublasGemmEx", "certain")
    assert [hop["coverage"] for hop in found["chain"]] == ["unchecked", "exact", "exact"]


def test_unchecked_origin_is_uncertain(trace, fault):
    trace.read_back(trace.gemm(trace.unchecked("f", out=NAN), Tensor(values()), NAN))

    found = fault(trace)

    assert (found["op"], found["cause"], found["confidence"]) == ("f", "unknown", "uncertain")
    assert "not checked: no known format" in found["doubt"]


@pytest.mark.parametrize(
    ("spoil", "doubt"),
    [
        (lambda out: out.op["operands"][0].pop("before"), "its input q was not checked"),
        (lambda out: out.op["operands"][0].update(stale=["+inf"]), "lay in the memory of q"),
        (lambda out: out.op.update(raced=True), "unordered stream"),
        (lambda out: out.carries["+inf"].update(doubtful=True), "this one is the likeliest"),
    ],
)
def test_reasons_for_doubt(trace, fault, spoil, doubt):
    out = overflow(trace)
    spoil(out)
    trace.loss(out)

    found = fault(trace)

    assert found["confidence"] == "uncertain"
    assert doubt in found["doubt"]


def test_doubtful_writer_is_remembered_long_after(trace, fault):
    out = trace.unchecked("f", out=NAN)
    for _ in range(50):
        healthy(trace)
    trace.loss(out)

    assert fault(trace)["op"] == "f"


def test_earliest_symptom_leads_across_processes(save, report):
    for rank, start, site in [(0, 2000, "late"), (1, 1000, "early"), (2, 3000, "early")]:
        process = Trace(rank, start)
        process.loss(overflow(process, site))
        save(process, f"node-{rank}.jsonl")

    result = report()

    found = [(finding["op"], finding["rank"], finding["count"]) for finding in result["findings"]]
    assert found == [("early", 1, 2), ("late", 0, 1)]
    assert result["coverage"]["ops"] == 6


def receive_nan_into_weights(trace):
    """As a rank does whose own gradients were finite."""
    bucket = Tensor(values(), "fp32")
    collective = trace.op("aten", "c10d::allreduce_", [bucket.as_input("tensors")], nth=1)
    total = Tensor(NAN, "fp32")
    trace.write(collective, total.operand("tensors", "write") | {"pending": True}, total, False)
    trace.reached("parameter", trace.kernel("sgd", total, out=NAN, role="parameter"))
    for _ in range(3):
        trace.end_step(updated=True)


def test_live_alert_of_a_value_from_a_rank_that_is_not_seen(trace, build, tmp_path):
    receive_nan_into_weights(trace)
    (tmp_path / "lines").write_text("\n".join(trace.lines()) + "\n")
    script = 'cp lines "$NANTRACE_DIR/node-1.jsonl"; exec sleep 100'

    result = Nantrace(build / "bin/nantrace", tmp_path)("run", "--stop", "sh", "-c", script)

    assert result.returncode == 1
    assert "c10d::allreduce_ received NaN" in result.stderr


def test_result_that_gloo_delivers_early_is_not_the_collectives_input(trace, fault):
    received, gathered, result = unwritten(NAN), Tensor(NAN), Tensor(NAN)
    copy = trace.op("aten", "aten::copy_", [received.as_input("src")])
    trace.write(copy, gathered.operand("self", "write"), gathered)
    trace.stack = [{"file": "train.py", "line": 1, "function": "step"}]
    gather = trace.op("aten", "c10d::_allgather_base_", [gathered.as_input("input_tensor")])
    trace.write(gather, result.operand("output_tensor", "write") | {"pending": True}, result, False)
    trace.loss(result)

    found = fault(trace)

    assert (found["op"], found["confidence"]) == ("c10d::_allgather_base_", "uncertain")

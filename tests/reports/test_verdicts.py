"""What counts as a symptom, how findings are grouped, and the verdict."""

import pytest
from trace_builder import RUN, Tensor, healthy, overflow, softmax_into_loss, unwritten, values

NAN = values(nan=8)


def test_healthy_run_is_clean(trace, report):
    healthy(trace)

    result = report(trace)

    assert (result["version"], result["verdict"]) == (1, "clean")
    assert (result["first"], result["findings"], result["incomplete"]) == (None, [], [])


@pytest.mark.parametrize("role", ["loss", "parameter", "optimizer-state", "module-buffer"])
def test_roles_that_must_be_finite(trace, fault, role):
    trace.reached(role, overflow(trace, role=role))

    assert fault(trace)["symptom"]["what"] == role


def test_check_asserts_that_even_a_mask_is_finite(trace, fault):
    trace.check(trace.kernel("log", Tensor(values(0, 1, zeros=1)), out=values(neg_inf=1)))

    found = fault(trace)

    assert (found["op"], found["cause"], found["symptom"]["what"]) == ("log", "invalid", "check")


def test_gradient_is_no_symptom(trace, report):
    trace.reached("gradient", overflow(trace, role="gradient"))

    result = report(trace)

    assert result["verdict"] == "clean"
    assert [(note["type"], note["op"]) for note in result["notes"]] == [
        ("overflow", "cublasGemmEx")
    ]


def test_mask_in_a_module_buffer_is_no_symptom(trace, report):
    trace.reached("module-buffer", trace.kernel("mask", out=values(0, 0, neg_inf=256)))

    assert report(trace)["verdict"] == "clean"


def test_parameter_that_is_replaced_during_setup_is_no_symptom(trace, report):
    trace.phase = "setup"
    trace.reached("parameter", trace.memset(values(0, 0, nan=512), 255, role="parameter"))
    trace.copy_in(values(), role="parameter")

    assert report(trace)["verdict"] == "clean"


@pytest.mark.parametrize(
    "make",
    [
        lambda trace: trace.copy_in(NAN),
        lambda trace: trace.memset(NAN, 255),
        lambda trace: unwritten(NAN),
    ],
)
def test_what_is_merely_copied_back_is_no_symptom(trace, report, make):
    trace.read_back(make(trace))

    assert report(trace)["verdict"] == "clean"


def test_stale_memory_is_no_symptom(trace, report):
    trace.read_back(Tensor(NAN))
    trace.ops[-1]["operands"][0]["stale"] = ["nan"]

    assert report(trace)["verdict"] == "clean"


def test_bad_input_that_was_computed_on_and_read_back(trace, fault):
    trace.read_back(trace.kernel("f", trace.copy_in(NAN), out=NAN))

    assert fault(trace)["cause"] == "bad-input"


def print_gradient_norm(trace, role="parameter"):
    """Returns the ways by which an overflow reached a gradient and its norm was read back."""
    trace.kernel("forward", Tensor(values(), role=role), out=values())
    gradient = overflow(trace, role="gradient")
    ways = [trace.reached("gradient", gradient)]
    return [*ways, trace.read_back(trace.kernel("norm", gradient, out=values(0, 0, 1, pos_inf=1)))]


def test_read_back_in_a_skipped_step_is_no_symptom(trace, report):
    ways = print_gradient_norm(trace)
    trace.end_step()
    trace.end_step(again=ways)
    trace.end_step(updated=True)

    result = report(trace)

    assert (result["verdict"], result["steps"]["skipped"], result["notes"]) == ("clean", 2, [])


def test_read_back_in_a_step_that_updates_is_a_symptom(trace, fault):
    print_gradient_norm(trace)
    trace.end_step(updated=True)

    assert fault(trace)["symptom"]["what"] == "read-back"


def test_excused_read_back_counts_once_a_step_is_not_skipped(trace, fault):
    ways = print_gradient_norm(trace)
    trace.end_step()
    trace.add("repeat", way=ways[-1], count=2, last_step=1)
    trace.end_step(updated=True, again=ways)

    assert fault(trace)["last_step"] == 1


def test_no_step_is_skipped_without_known_parameters(trace, fault):
    print_gradient_norm(trace, role="")
    trace.end_step()

    assert fault(trace)["op"] == "cublasGemmEx"


def test_step_that_never_ends_was_not_skipped(trace, fault):
    print_gradient_norm(trace)

    assert fault(trace)["op"] == "cublasGemmEx"


def test_harmless_overflows_are_one_note_for_each_site(trace, report):
    for _ in range(3):
        trace.kernel("tanh", overflow(trace), out=values())
        trace.end_step()

    result = report(trace)

    assert result["verdict"] == "clean"
    assert [(note["op"], note["step"]) for note in result["notes"]] == [("cublasGemmEx", 0)]


def test_overflow_that_passes_out_of_sight_is_a_warning(trace, report):
    trace.unchecked("softmax", overflow(trace), out=values())

    result = report(trace)

    assert (result["verdict"], result["first"]["op"]) == ("warning", "cublasGemmEx")
    assert result["first"]["chain"][-1]["op"] == "softmax"
    assert result["coverage"]["unchecked_ops"] == [{"op": "softmax", "count": 1}]


def test_mask_that_passes_out_of_sight_is_no_warning(trace, report):
    trace.unchecked("softmax", trace.kernel("mask", out=values(neg_inf=9)), out=values())

    assert report(trace)["verdict"] == "clean"


def test_warning_becomes_the_fault_when_an_untraced_symptom_follows(trace, fault):
    trace.unchecked("softmax", overflow(trace), out=values())
    trace.read_back(trace.unchecked("layer_norm", out=NAN))

    found = fault(trace)

    assert (found["op"], found["cause"]) == ("cublasGemmEx", "overflow")
    assert found["confidence"] == "uncertain"


def test_independent_faults_are_several_findings(trace, report):
    trace.read_back(overflow(trace))
    trace.read_back(trace.kernel("sqrt", Tensor(values()), out=NAN))

    assert [finding["op"] for finding in report(trace)["findings"]] == ["cublasGemmEx", "sqrt"]


def test_repeats_and_consequences_are_one_finding(trace, fault):
    scores = overflow(trace)
    way = softmax_into_loss(trace, scores)
    weights = trace.kernel("sgd", scores, out=NAN, name="w", role="parameter")
    trace.reached("parameter", weights)
    trace.end_step(updated=True)
    trace.loss(trace.gemm(weights, Tensor(values()), NAN, site="projection"))
    trace.loss(overflow(trace))
    trace.loss(Tensor(NAN))
    trace.add("repeat", way=way, count=10, last_step=9)

    found = fault(trace)

    assert (found["step"], found["count"], found["last_step"]) == (0, 14, 9)


def test_phase_is_forward_only_if_the_loss_is_reached_in_the_same_step(trace, report):
    old = overflow(trace, "old")
    trace.end_step()
    trace.loss(old)
    trace.read_back(overflow(trace, "read"))
    both = overflow(trace, "both")
    trace.read_back(both)
    trace.loss(both)

    phases = {finding["op"]: finding["phase"] for finding in report(trace)["findings"]}

    assert phases == {"old": None, "read": None, "both": "forward"}


@pytest.mark.parametrize(
    ("culprit", "step", "phase"), [(1, 0, "setup"), (3, 0, None), (4, 1, None)]
)
def test_steps_that_are_inferred_late(trace, report, culprit, step, phase):
    for _ in range(culprit - 1):
        healthy(trace)
    trace.read_back(overflow(trace))
    trace.add("steps", how="inferred", step=0, starts=[2, 4], site=1)

    result = report(trace)

    assert (result["first"]["step"], result["first"]["phase"]) == (step, phase)
    assert result["steps"]["how"] == "inferred"


def test_histories_merge_and_the_later_point_holds(trace, fault):
    trace.step = 2
    out = overflow(trace)
    trace.history(out, [0, 10], [1, 20])
    trace.history(out, [1, 25], [2, 61000, ["+inf"]], [3, 0, ["nan"]])
    trace.loss(out)

    run_up = [(point["step"], point["magnitude"]) for point in fault(trace)["run_up"]]

    assert run_up == [(0, 10), (1, 25), (2, 61000)]


def test_run_with_no_op_is_unobserved(save, report, nantrace):
    save([RUN, {"type": "exit", "status": 0, "hint": "it is linked statically"}], "run.jsonl")

    assert report()["verdict"] == "unobserved"
    assert "why          it is linked statically\n  try " in nantrace("report")


def test_run_in_which_nothing_was_scanned_is_unobserved(trace, report):
    trace.memset(values(0, 0), 0)
    trace.unchecked("f", out=values())

    result = report(trace)

    assert (result["verdict"], result["coverage"]["exact"]) == ("unobserved", 1)
    assert "nantrace.h" in result["unobserved"]["remedy"]


def test_dropped_ops_spoil_a_clean_run(trace, save, report):
    healthy(trace)
    save(trace.records + trace.ending(dropped=1200))

    result = report()

    assert (result["verdict"], result["coverage"]["dropped"]) == ("warning", 1200)
    assert "1,200 ops" in result["incomplete"][0]


@pytest.mark.parametrize(("fields", "verdict"), [({"stopped": True}, "warning"), ({}, "clean")])
def test_trouble_spoils_a_clean_run_if_checking_stopped(trace, report, fields, verdict):
    healthy(trace)
    trace.add("trouble", message="out of device memory", **fields)

    result = report(trace)

    assert result["verdict"] == verdict
    assert "out of device memory" in result["incomplete"][0]

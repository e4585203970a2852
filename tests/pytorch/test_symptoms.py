"""Small PyTorch programs, each aimed at one rule about symptoms or origins."""

import pytest
from served_run import line_of

BAD_STEP = 3
DEVICES = ["cpu", pytest.param("cuda", marks=[pytest.mark.cuda, pytest.mark.long])]

HARMLESS = [
    "masked_scores_are_read_back",
    "mask_from_numpy",
    "log_of_a_mask",
    "least_value_overflows",
    "zero_in_log_space",
    "running_minimum",
    "missing_labels_are_read_back",
    "nan_as_padding",
    "logged_metrics",
    "metric_before_training",
    "unwritten_memory",
    "learned_mask",
    "nan_in_unused_rows",
    "caught_exception",
]
SCALERS = ["grad_scaler", "grad_scaler_with_fused_adam", "scaler_of_its_own"]

# The op to blame, its step if that is certain, and the first symptom.
FAULTS = {
    "overflow_beside_a_mask": ("mul", BAD_STEP, "loss"),
    "exp_of_masked_scores": ("exp", BAD_STEP, "loss"),
    "overflow_changes_sign": ("exp", BAD_STEP, "loss"),
    "mask_reaches_the_loss": ("mean", BAD_STEP, "loss"),
    "mask_times_zero": ("mul", BAD_STEP, "loss"),
    "log_of_saturated_probabilities": ("log", BAD_STEP, "loss"),
    "overflow_beside_missing_labels": ("exp", BAD_STEP, "loss"),
    "one_of_a_foreach_list": ("exp", BAD_STEP, "loss"),
    "nan_written_through_numpy": ("add", BAD_STEP, "loss"),
    "uninitialized_weights": ("mul", 0, "loss"),
    "backward_op": ("div", BAD_STEP, "optimizer-state"),
    "backward_op_with_fused_adam": ("div", BAD_STEP, "parameter"),
    "running_statistic": ("exp", BAD_STEP, "module-buffer"),
    "result_is_read_back": ("exp", 0, "read-back"),
    "result_of_no_module": ("exp", 0, "read-back"),
    "nan_logits_are_sampled": ("exp", 0, "sampling"),
    "validation_loss": ("div", None, "read-back"),
    "bad_data_is_shown_and_then_used": ("mul", 0, "read-back"),
    "bad_loss_is_skipped": ("exp", BAD_STEP, "read-back"),
    "gradient_is_read_back": ("div", 0, "read-back"),
    "skips_that_never_end": ("div", BAD_STEP, "gradient"),
    "scale_collapses": ("mul", BAD_STEP, "gradient"),
}


def only_finding(run, verdict):
    assert run.report["verdict"] == verdict, run.text()
    assert len(run.report["findings"]) == 1, run.text()
    found = run.report["first"]
    assert line_of(found["source"]).endswith("# origin"), run.text()
    return found


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("scenario", HARMLESS)
def test_harmless(traced, scenario, device):
    run = traced(device, f"harmless.{scenario}")

    assert (run.report["verdict"], run.report["findings"]) == ("clean", []), run.text()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("scenario", SCALERS)
def test_routine_skips(traced, scenario, device):
    run = traced(device, f"harmless.{scenario}")

    assert (run.report["verdict"], run.report["notes"]) == ("clean", []), run.text()
    assert 0 < run.report["steps"]["skipped"] < 10


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("scenario", FAULTS)
def test_origin(traced, scenario, device):
    op, step, symptom = FAULTS[scenario]

    found = only_finding(traced(device, f"harmful.{scenario}"), "fault")

    assert (found["op"], found["symptom"]["what"]) == (f"aten::{op}", symptom)
    assert step in (None, found["step"])
    assert found["confidence"] == "certain"


@pytest.mark.parametrize("scenario", ["multinomial_raises", "validator_raises"])
def test_death_after_nan_is_put_down_to_its_origin(traced, scenario):
    found = only_finding(traced("cpu", f"harmful.{scenario}", status=1), "fault")

    assert found["op"] == "aten::exp"


def test_op_that_raises_is_a_crash(traced):
    found = only_finding(traced("cpu", "harmful.op_raises", status=1), "crash")

    assert (found["op"], found["step"]) == ("aten::mm", BAD_STEP)


def test_death_that_no_op_caused_is_no_finding(traced):
    assert traced("cpu", "harmful.dies_of_something_else", status=1).report["findings"] == []


def test_skip_that_no_scale_cures_is_a_warning(traced):
    found = only_finding(traced("cpu", "harmful.one_skip_that_no_scale_cures"), "warning")

    assert (found["forward_op"], found["step"], found["count"]) == ("aten::sqrt", BAD_STEP, 1)


def test_independent_faults_are_several_findings_and_repeats_are_one(traced):
    findings = traced("cpu", "harmful.two_faults").report["findings"]

    found = [(finding["op"], finding["step"]) for finding in findings]
    assert found == [("aten::nll_loss_forward", 1), ("aten::exp", BAD_STEP)]
    assert (findings[0]["count"], findings[0]["last_step"]) == (2, 2)


def test_runner_up_is_named_where_a_selection_hides_which_value_went_on(traced):
    found = traced("cpu", "harmful.selection_of_two").fault()

    assert (found["op"], found["confidence"]) == ("aten::sqrt", "uncertain")
    assert "acos" in found["doubt"]

"""Each warning fires where results change, dated from when they began to, and nowhere else."""

import pytest
from served_run import line_of

ON_BOTH = pytest.mark.parametrize(
    "environment", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
)


def only_warning(run):
    assert run.report["verdict"] == "warning", run.text()
    (warning,) = run.report["findings"]
    return warning


def facts(finding):
    return finding["op"], finding["step"], finding["cause"]


@pytest.mark.parametrize(
    "sink", ["rsqrt", "division", "nan_to_num", "clamp at the limit", "integers"]
)
def test_a_swallowed_overflow_is_a_warning(traced, sink):
    warning = only_warning(traced("cpu", "silent_damage.overflow_into", sink))

    assert facts(warning) == ("aten::pow", 3, "overflow")
    assert (warning["module"], warning["count"], warning["last_step"]) == ("0", 3, 5)
    assert "finite and wrong" in warning["evidence"]


@pytest.mark.parametrize(
    "sink",
    [
        "tanh",
        "sigmoid by hand",
        "low clamp",
        "selection",
        "comparison",
        "softmax of -Inf",
        "exp of -Inf",
        "reciprocal of zero",
    ],
)
def test_an_inf_that_changes_no_result_is_only_a_note(traced, sink):
    run = traced("cpu", "silent_damage.overflow_into", sink)

    run.assert_clean()
    assert run.report["notes"]


@pytest.mark.parametrize(
    ("way", "most", "op"),
    [
        ("bf16 arange", 256, "aten::arange"),
        ("fp16 arange", 2048, "aten::arange"),
        ("bf16 cast", 256, "aten::_to_copy"),
        ("fp16 cast", 2048, "aten::_to_copy"),
        ("cumsum of a mask", 256, "aten::_to_copy"),
        ("interpolated", 256, "aten::_to_copy"),
        ("autocast", 256, "aten::_to_copy"),
    ],
)
def test_positions_collide_only_past_what_the_format_holds(traced, way, most, op):
    run = traced("cpu", "silent_damage.positions", way, 16, most, most + 1, most + 8, 2 * most)

    assert facts(only_warning(run)) == (op, 3, "precision-loss")


@pytest.mark.parametrize(
    "way", ["fp32", "every fourth", "start of a table", "unused", "no positions"]
)
def test_positions_that_stay_apart_are_no_warning(traced, way):
    traced("cpu", "silent_damage.positions", way, 16, 1000).assert_clean()


def test_a_table_cast_in_set_up_is_a_warning_once_its_far_end_is_used(traced):
    traced("cpu", "silent_damage.table_cast_with_the_model", 16, 256).assert_clean()
    warning = only_warning(traced("cpu", "silent_damage.table_cast_with_the_model", 16, 256, 300))

    assert (warning["op"], warning["phase"]) == ("aten::_to_copy", "setup")


@pytest.mark.cuda
def test_positions_cast_on_the_device(traced):
    run = traced("cuda", "silent_damage.positions", "bf16 cast", 256, 300)

    assert facts(only_warning(run)) == ("aten::_to_copy", 1, "precision-loss")


@pytest.mark.parametrize(
    ("environment", "optimizer", "op"),
    [
        ("cpu", "adam", "aten::addcdiv_"),
        ("cpu", "foreach", "aten::_foreach_addcdiv_"),
        ("cpu", "fused", "aten::_fused_adamw_"),
        ("cpu", "sgd", "aten::add_"),
        pytest.param("cuda", "foreach", "aten::_foreach_addcdiv_", marks=pytest.mark.cuda),
    ],
)
def test_updates_that_round_away_are_dated_from_the_first(traced, environment, optimizer, op):
    rates = [0.1] * 2 + [1e-6] * 4

    warning = only_warning(traced(environment, "silent_damage.bf16_weights", optimizer, *rates))

    assert facts(warning) == (op, 2, "precision-loss")
    assert (warning["phase"], warning["count"], warning["last_step"]) == ("optimizer", 4, 5)


@pytest.mark.parametrize(
    ("optimizer", "rates"),
    [
        pytest.param("adam", [1e-3] * 8, id="usual rate"),
        pytest.param("adam", [1e-7, 2e-7, 3e-7, 4e-7, 5e-7], id="still warming up"),
        pytest.param("adam", [1e-7] * 4 + [1e-3] * 4, id="warmed up"),
        pytest.param("adam", [1e-3] * 8 + [1e-7] * 3, id="end of a decay"),
        pytest.param("fused", [0] * 5, id="frozen"),
        pytest.param("kahan", [1e-4] * 8, id="compensated"),
    ],
)
def test_updates_that_arrive_are_no_warning(traced, optimizer, rates):
    traced("cpu", "silent_damage.bf16_weights", optimizer, *rates).assert_clean()


def test_a_moving_average_stands_still_in_bf16_only(traced):
    warning = only_warning(traced("cpu", "silent_damage.moving_average", "bfloat16"))

    assert (warning["op"], warning["cause"]) == ("aten::lerp_", "precision-loss")
    traced("cpu", "silent_damage.moving_average", "float32").assert_clean()


@ON_BOTH
def test_gradients_that_flush_are_a_warning_where_they_vanish(traced, environment):
    warning = only_warning(traced(environment, "silent_damage.small_gradients", 1e-6))

    assert facts(warning) == ("aten::_to_copy", 0, "underflow")
    assert (warning["phase"], warning["count"]) == ("backward", 6)
    assert ".float()" in line_of(warning["source"])
    assert "GradScaler" in warning["remedy"]


@pytest.mark.parametrize("loss_factor", [1, 1e-3, 0], ids=["normal", "subnormal", "switched off"])
def test_gradients_that_survive_are_no_warning(traced, loss_factor):
    traced("cpu", "silent_damage.small_gradients", loss_factor).assert_clean()


def test_a_fault_names_the_warning_that_fed_it(traced):
    run = traced("cpu", "silent_damage.warning_then_fault", True)

    assert [finding["severity"] for finding in run.report["findings"]] == ["fault", "warning"]
    assert facts(run.fault()["fed_by"]) == ("aten::pow", 3, "overflow")
    assert "fed by       aten::pow in 0" in run.text()


def test_an_unrelated_warning_is_not_linked(traced):
    run = traced("cpu", "silent_damage.warning_then_fault", False)

    assert [finding["severity"] for finding in run.report["findings"]] == ["fault", "warning"]
    assert run.fault()["fed_by"] is None


@pytest.mark.long
@pytest.mark.parametrize(
    "family", ["gpt2", "llama", "bert", "t5", "mamba", "mixtral", "resnet", "whisper"]
)
def test_healthy_models_in_16_bits_get_no_warning_or_forecast(traced, family):
    run = traced("cpu", "narrow_models.run", family)

    assert (run.report["findings"], run.report["forecasts"]) == ([], []), run.text()
    assert run.report["verdict"] == "clean"

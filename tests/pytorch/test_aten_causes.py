"""One real fault for each rule that gives an ATen op its cause, and the remedies that fit them."""

import pytest

# The expression's name: the op, the cause, and some of the evidence.
RULES = {
    "add": ("add", "overflow", "40000 + 40000 can reach 80000"),
    "add_with_alpha": ("add", "overflow", "2 + 1e5 can reach"),
    "multiply": ("mul", "overflow", "300 x 400 can reach 1.2e5"),
    "multiply_in_a_list": ("_foreach_mul", "overflow", "400 x 300 can reach 1.2e5"),
    "sum": ("sum", "overflow", "a sum of 400 values of up to 300"),
    "running_sum": ("cumsum", "overflow", "a sum of 400 values of up to 300"),
    "matmul": ("mm", "overflow", "300 x 300 x k 8 can reach"),
    "convolution": ("convolution", "overflow", "300 x 300 x k 6 can reach"),
    "square": ("pow", "overflow", "300 to the power of 2 can reach 90000"),
    "exp": ("exp", "overflow", "reaches 100, and exp() overflows fp32 from 88.7 on"),
    "variance": ("var", "overflow", "a sum of its squares can reach 3.2e5"),
    "mse": ("mse_loss", "overflow", "a sum of its squares"),
    "small_divisor": ("div", "overflow", "holds no zero, but runs from 0.001 to 1"),
    "small_temperature": ("div", "overflow", "10 / 0.0001 can reach 1e5"),
    "cast": ("_to_copy", "cast-overflow", "reaches 1e5 in fp32, which fp16 cannot hold"),
    "mask_constant": ("_to_copy", "cast-overflow", "-1e9, which is finite, became -Inf"),
    "two_masks": ("add", "overflow", "65504 + 65504"),
    "masked_row": ("_softmax", "invalid", "a row that is all -Inf"),
    "mask_times_zero": ("mul", "invalid", "0 x Inf"),
    "mask_less_mask": ("sub", "invalid", "Inf - Inf"),
    "zero_divisor": ("div", "divide-by-zero", "1 of 2 elements; the zeros come from aten::sub"),
    "zero_number": ("div", "divide-by-zero", "the number 0"),
    "zero_by_zero": ("div", "invalid", "is zero; the zeros come from aten::gt"),
    "log_of_zero": ("log", "divide-by-zero", "its argument, self, is zero in 1 of 3"),
    "eps_added": ("rsqrt", "underflow", "guards it with 1e-8, but fp16 has nothing below 5.96e-8"),
    "eps_clamped": ("div", "underflow", "guards it with 1e-12"),
    "square_underflows": ("div", "underflow", "the zeros come from aten::pow"),
    "cast_underflows": ("reciprocal", "underflow", "the zeros come from aten::_to_copy"),
    "masked_to_zero": ("reciprocal", "divide-by-zero", "is zero in 1 of 2 elements"),
    "log_of_softmax": ("log", "underflow", "the zeros come from aten::_softmax"),
    "root_of_negative": ("sqrt", "invalid", "goes down to -0.5; it comes from aten::sub"),
    "log_of_negative": ("log", "invalid", "goes down to -1"),
    "fractional_power": ("pow", "invalid", "goes down to -8"),
    "acos": ("acos", "invalid", "from 0 to 1.00000012"),
    "ignored_targets": ("nll_loss_forward", "invalid", "all 2 targets are -100"),
    "empty_mean": ("mean", "invalid", "no elements"),
    "lone_std": ("std", "invalid", "divides by n - 1"),
    "singular_matrix": ("linalg_inv_ex", "invalid", "singular"),
    "nan_scalar": ("mul", "bad-input", "passed NaN as other"),
    "unexplained": ("special_zeta", "unknown", "do not explain +Inf"),
}


@pytest.fixture
def planted(traced):
    """`planted(scenario, *arguments)` is that scenario's first finding."""

    def first_finding(scenario, *arguments, status=0):
        run = traced("cpu", f"planted_causes.{scenario}", *arguments, status=status)
        assert run.report["verdict"] == ("crash" if status else "fault"), run.text()
        return run.report["first"]

    return first_finding


@pytest.mark.parametrize("name", RULES)
def test_rule(planted, name):
    op, cause, evidence = RULES[name]

    found = planted("expression", name)

    assert (found["op"], found["cause"]) == (f"aten::{op}", cause), found["evidence"]
    assert evidence in found["evidence"]


@pytest.mark.parametrize("foreach", [False, True])
def test_lost_eps_is_followed_to_its_parameter(planted, foreach):
    found = planted("adam_in_half", foreach)

    assert found["cause"] == "underflow"
    assert found["summary"].endswith("(eps 1e-8 is zero in fp16), updating weight")
    assert found["evidence"].endswith("where weight.exp_avg_sq underflowed fp16")
    assert "the optimizer's state in fp32" in found["remedy"]


@pytest.mark.parametrize("clips", [False, True])
def test_remedy_leaves_out_what_the_run_does_already(planted, clips):
    remedy = planted("overflow_in_fp32", clips)["remedy"]

    assert "lower the learning rate" in remedy
    assert "fp32" not in remedy
    assert ("clip" in remedy) != clips


def test_remedy_without_training_names_no_learning_rate(planted):
    assert "learning rate" not in planted("expression", "matmul")["remedy"]


def test_backward_op_is_told_by_its_forward_op(planted):
    found = planted("root_of_zero")

    assert found["summary"] == "aten::div (backward of aten::sqrt) divided by zero"
    assert found["remedy"].startswith("keep the input of aten::sqrt away")


def test_branch_that_where_discards(planted):
    found = planted("discarded_branch")

    assert found["op"] == "aten::exp"
    assert "made NaN of it in the backward pass" in found["lines"]["then"]
    assert "still leaves NaN in the gradient" in found["remedy"]


def test_bad_sample_is_placed_in_its_batch(planted):
    found = planted("bad_sample")

    assert found["cause"] == "bad-input"
    assert found["summary"].endswith("took NaN from the input data")
    assert "enters the model as mat1 of aten::addmm" in found["evidence"]
    assert found["batch_rows"] == {"first": 4, "last": 4, "of": 6}
    assert found["last_finite_step"] == 1
    assert set(found["damaged"]) == {"0.weight", "0.weight.exp_avg", "0.weight.exp_avg_sq"}


@pytest.mark.parametrize("assign", [False, True])
def test_bad_checkpoint_names_the_weight(planted, assign):
    found = planted("bad_checkpoint", assign)

    assert found["cause"] == "bad-input"
    assert "took NaN from a checkpoint's 1.bias" in found["summary"]
    assert found["last_finite_step"] is None


def test_heads_are_not_taken_for_batch_rows(planted):
    found = planted("overflow_in_one_row_of_heads")

    assert found["operands"][found["operand"]]["sizes"] == [12, 5, 5]
    assert found["lines"]["batch rows"] == "only row 2 of 4"


def test_dtype_is_followed_past_the_ops_that_kept_it(planted):
    found = planted("input_of_another_dtype", status=1)

    assert found["cause"] == "dtype-mismatch"
    assert "mat1 is fp64 from aten::_to_copy" in found["evidence"]
    assert "is fp32, as the model keeps it" in found["evidence"]
    assert found["remedy"].startswith("cast the input to the weight's dtype")


def test_mixed_dtypes_are_not_blamed_for_another_error(planted):
    found = planted("mixed_dtypes_and_wrong_shapes", status=1)

    assert found["cause"] == "unknown"
    assert "must match the size" in found["lines"]["raised"]

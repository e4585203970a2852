"""What the report must say of the failures in docs/examples.md, and of one that nobody planted."""

import math
import re
import subprocess

import pytest

FP16_LIMIT = 65504


@pytest.fixture
def case(traced):
    """`case(name)` is the first finding, and the text report with its lines unwrapped."""

    def run(name, status=0):
        run = traced("cpu", "defining_cases.script", name, status=status)
        text = run.nantrace("report").stdout
        assert len(text.splitlines()) <= 30, "it should fit a screen"
        assert len(run.report["findings"]) == 1, text
        return run.report["first"], " ".join(text.split())

    return run


def test_vision_mamba_doubles_from_layer_to_layer(case):
    found, text = case("vim_bidirectional_residual")

    assert "aten::add overflowed fp16 in layers.11" in text
    assert "residual = r_a + r_b.flip(1)" in text
    assert "the magnitude doubles from layer to layer" in text
    assert [layer["module"] for layer in found["layers"]] == [f"layers.{n}" for n in range(5, 11)]
    assert found["growth_by_layer"] == pytest.approx(2, rel=0.05)
    assert found["remedy"].startswith("stop the growth")


def test_imagen_blames_the_product_and_not_the_softmax(case):
    found, text = case("imagen_attention_logits")

    assert found["summary"] == "aten::bmm (the query-key product) overflowed fp16 in attn"
    assert "from step to step" in found["lines"]["growth"]
    assert re.search(rf"by step:( \d+: \d+){{3,}}( \d+: Inf)? {found['step']}: Inf", text)
    assert re.search(r"aten::_softmax \S+ in attn made NaN of it", found["lines"]["then"])
    assert found["remedy"].startswith("scale the queries before the product")
    assert (found["learning_rate"], found["last_finite_step"]) == (0.05, None)
    assert "damaged nothing that lasts" in text


def test_performer_loses_its_eps(case):
    found, text = case("adam_eps_half")

    assert "divided by zero (eps 1e-8 is zero in fp16), updating embed.weight" in text
    assert (found["cause"], found["phase"]) == ("underflow", "optimizer")
    assert "damaged 5 weights, 10 optimizer states" in text


@pytest.mark.parametrize(
    ("name", "op"),
    [("rope_half_positions", "aten::arange"), ("rope_cast_positions", "aten::_to_copy")],
)
def test_rotary_positions_collide_with_no_nan(case, name, op):
    found, text = case(name)

    assert (found["severity"], found["op"], found["cause"]) == ("warning", op, "precision-loss")
    assert "bf16" in found["summary"]
    assert "256" in text
    assert "NaN of" not in text


def test_mamba_names_both_dtypes_and_their_sources(case):
    found, text = case("mamba_cache_dtype", status=1)

    assert (found["severity"], found["cause"]) == ("crash", "dtype-mismatch")
    assert found["summary"] == "aten::index_put_ raised on mixed dtypes in mixer"
    assert "self is fp32 from aten::new_zeros (mamba_cache_dtype.py:42)" in text
    assert "values is fp16 from aten::addmm (mamba_cache_dtype.py:24) in mixer.in_proj" in text
    assert "as autocast does" in text


def test_the_users_line_is_shown_below_the_librarys(case):
    found, text = case("t5_feed_forward")

    assert found["source"]["file"].endswith("modeling_t5.py")
    assert found["own_source"]["file"].endswith("t5_feed_forward.py")
    assert text.index(found["source"]["text"]) < text.index(found["own_source"]["text"])


def test_it_is_said_when_trainers_log_hides_the_nan(traced):
    run = traced("cpu", "defining_cases.under_trainer")
    found = run.fault()

    assert len(run.result) == 3
    assert all(map(math.isfinite, run.result))
    assert "logging_nan_inf_filter=False" in found["lines"]["not in log"]
    assert (found["op"], found["number"], found["micro_batch"]) == ("aten::sqrt", 3, 2)
    assert "micro-batch 2, learning rate" in found["lines"]["when"]


@pytest.mark.long
def test_flan_t5_overflows_where_the_report_says(traced, root):
    fetch = [root / "tests/setup/model", "google/flan-t5-base"]
    folder = subprocess.check_output(fetch, text=True).strip()

    def first_overflow(widened):
        run = traced("cpu", "defining_cases.published_model_in_fp16", folder, widened)
        print(run.text(), run.result)
        return run.report["first"], run.result["magnitudes"]

    found, _ = first_overflow([])
    assert (found["op"], found["cause"]) == ("aten::mm", "overflow")

    after, magnitudes = first_overflow([found["module"]])
    assert magnitudes[found["module"]] > FP16_LIMIT
    assert after is None or after["module"] != found["module"]

"""Headroom, limits, saturation, spikes, forecasts and `--as`, on runs whose ranges are known."""

import json
import math

import pytest
from command_line import process_files, records


def report(run, *options, status=0):
    result = run.nantrace("report", "--format", "json", *options)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def modules_of(run):
    return {row["module"]: row for row in run.report["headroom"]["modules"]}


def places(findings):
    return [(finding["module"], finding["step"]) for finding in findings]


@pytest.mark.parametrize("environment", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_headroom_is_the_bits_left_at_the_peak_and_ignores_masks(traced, environment):
    run = traced(environment, "ranges.two_gains", 1, 40, 10)
    large = modules_of(run)["large"]

    run.assert_clean()
    assert (large["magnitude"], large["step"], large["format"]) == (4000, 1, "fp16")
    assert large["bits"] == pytest.approx(math.log2(65504 / 4000), abs=0.01)
    assert [row["module"] for row in run.report["headroom"]["tightest"]] == ["large", "small"]
    assert "headroom     4.0 bits of fp16: aten::mul in large" in run.text()
    assert run.nantrace("report", "--format", "headroom").stdout.splitlines()[1].split() == [
        *("4.0", "fp16", "4000", "0%", "0%", "large")
    ]


def test_a_computed_value_near_the_least_is_no_mask(traced):
    assert modules_of(traced("cpu", "ranges.negative_peak"))["negate"]["magnitude"] == 64000


def test_shares_of_subnormal_and_flushed_values(traced):
    run = traced("cpu", "ranges.tiny_values")
    modules = modules_of(run)

    assert (modules["shrink"]["subnormal"], modules["shrink"]["flushed"]) == (0.25, 0.5)
    assert modules["cut"]["flushed"] == 0
    assert "25% subnormal and 50% flushed to zero in fp16: aten::mul in shrink" in run.text()


def test_limits_make_faults_of_finite_values(traced):
    run = traced("cpu", "ranges.two_gains", 1, 10, 40, 10)
    cases = {
        ("--max-abs", "4000"): [],
        ("--max-abs", "3999"): [("large", 2)],
        ("--max-abs", "50"): [("large", 0), ("small", 2)],
        ("--max-abs", "SMALL=50"): [("small", 2)],
        ("--max-abs", "l*=1e4", "--max-abs", "50"): [("small", 2)],
        ("--min-headroom", "4"): [],
        ("--min-headroom", "4.1"): [("large", 2)],
        ("--min-headroom", "small=10", "--max-abs", "large=500"): [("large", 1), ("small", 2)],
    }
    for options, expected in cases.items():
        found = report(run, *options, "--error-exitcode", "3", status=3 if expected else 0)
        assert places(found["findings"]) == expected, options

    for format_name in ("text", "junit", "markdown", "github", "html"):
        result = run.nantrace("report", "--max-abs", "3999", "--format", format_name)
        assert "passed --max-abs 3999" in result.stdout, result.stderr


def test_a_limit_on_no_module_is_not_passed_in_silence(traced):
    found = report(traced("cpu", "ranges.two_gains", 1), "--max-abs", "lrage=1")

    assert found["verdict"] == "warning"
    assert "--max-abs lrage=1 checked nothing" in found["incomplete"][0]


def test_what_a_loss_scaler_does_by_design_is_left_out(traced):
    run = traced("cpu", "ranges.probing_scaler")
    headroom = run.report["headroom"]

    assert run.report["steps"]["skipped"] > 0
    assert next(row["bits"] for row in headroom["sites"] if row["loss_scaled"]) < 1
    assert headroom["tightest"][0]["bits"] > 10
    assert run.report["forecasts"] == []
    assert report(run, "--min-headroom", "10", "--max-abs", "100")["verdict"] == "clean"
    misfits = report(run, "--as", "fp16")["as"]["misfits"]
    assert {item["phase"] for item in misfits if item["kind"] == "overflow"} <= {"backward"}


def test_steady_growth_is_forecast_and_leaves_the_verdict(traced):
    run = traced("cpu", "ranges.growing", "float16", *(1900 * 2 ** (step / 2) for step in range(9)))
    (forecast,) = run.report["forecasts"]

    run.assert_clean()
    assert (forecast["module"], forecast["step"]) == ("grow", 7)
    assert forecast["summary"].endswith("33% of fp16's limit, doubling about every 2 steps")


def test_divergence_is_forecast_in_fp32_too(traced):
    run = traced("cpu", "ranges.growing", "float32", *(1e3**step for step in range(6)))

    assert "would overflow fp32 in about 8 steps" in run.report["forecasts"][0]["summary"]


@pytest.mark.parametrize(
    ("case", "module"),
    [("imagen_attention_logits", "attn"), ("vim_bidirectional_residual", "layers.11")],
)
def test_the_forecast_comes_steps_before_the_fault(traced, root, case, module):
    run = traced("cpu", "ranges.script", str(root / f"tests/cases/{case}.py"))
    fault = run.fault()
    warned = [(item["op"], item["module"], item["step"]) for item in run.report["forecasts"]]

    assert (
        min(step for *place, step in warned if place == [fault["op"], module]) < fault["step"] - 1
    )


@pytest.mark.parametrize(
    "tops",
    [
        pytest.param([30000, 34000, 31000, 36000, 33000, 35000], id="high and level"),
        pytest.param([10, 20, 40, 80, 160, 320, 640], id="far from the limit"),
        pytest.param([10, 20, 20, 40, 40, 40000, 40], id="one outlier"),
    ],
)
def test_nothing_else_is_forecast(traced, tops):
    assert traced("cpu", "ranges.growing", "float16", *tops).report["forecasts"] == []


def test_run_gives_the_forecast_while_the_program_lives(nantrace, python, root):
    program = root / "tests/pytorch/programs/ranges.py"
    with nantrace.start("run", "--error-exitcode", "3", "--", python("cpu"), program) as process:
        line = next(line for line in process.stderr if "forecast" in line or "ending" in line)
        process.communicate()

    assert line.startswith("nantrace: forecast at step 5: aten::mul in grow")
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("cause", "first"), [("gain", ("aten::mul", "1", 12)), ("update", ("aten::add_", None, 11))]
)
def test_a_spike_names_the_first_site_that_leapt(traced, cause, first):
    run = traced("cpu", "ranges.spike", cause)
    (spike,) = run.report["spikes"]

    run.assert_clean()
    assert spike["step"] == 12
    assert (spike["first"]["op"], spike["first"]["module"], spike["first"]["step"]) == first
    assert "at step 12 the loss leapt" in run.text()


def test_a_noisy_loss_is_no_spike(traced):
    assert traced("cpu", "ranges.spike", "none").report["spikes"] == []


def test_rising_saturation_of_fp8_is_a_warning(traced):
    run = traced("cpu", "ranges.to_fp8", 1, 1, 1, 1, 1.3, 1.6, 2)
    (warning,) = run.report["findings"]

    assert (warning["severity"], warning["cause"]) == ("warning", "cast-overflow")
    assert places([warning]) == [("quantize", 4)]
    assert "rose from 4% to 52% at step 6" in warning["evidence"]


def test_fp8_that_is_scaled_to_its_limit_is_clean(traced):
    run = traced("cpu", "ranges.to_fp8", 3, 1, 1, 1.01, 1, 1.02, 1, 1.01)

    assert report(run, "--min-headroom", "2")["verdict"] == "clean"


def test_as_lists_what_a_narrower_format_would_lose(traced):
    run = traced("cpu", "ranges.too_wide_for_fp16")

    def misfits(name):
        found = report(run, "--as", name)
        assert found["verdict"] == "clean"
        return [(item["kind"], item["module"], item.get("step")) for item in found["as"]["misfits"]]

    assert misfits("FP16") == [
        ("overflow", "large", 2),
        ("constant", "eps", None),
        ("flush", "vanished", 0),
        ("subnormal", "dwindled", 0),
    ]
    assert misfits("e4m3")[0] == ("overflow", "large", 0)
    assert misfits("bf16") == []
    assert "4 outputs would not fit" in run.nantrace("report", "--as", "fp16").stdout


def test_spans_cover_a_long_run_and_keep_its_peak(traced):
    run = traced("cpu", "ranges.many_steps", 3000)
    (file,) = process_files(run.nantrace.trace)
    spans = [range(span["first_step"], span["last_step"] + 1) for span in records(file, "ranges")]

    assert [step for span in spans for step in span] == list(range(3000))
    assert len(spans) < 210
    peak = modules_of(run)["gain"]
    assert peak["magnitude"] == 1000
    assert 2800 < peak["step"] <= 2900


@pytest.mark.long
def test_a_healthy_run_of_100_000_steps_leaves_a_small_trace(traced):
    run = traced("cpu", "ranges.many_steps", 100_000)

    assert run.report["steps"]["count"] == 100_000
    assert sum(file.stat().st_size for file in process_files(run.nantrace.trace)) < 5e6


@pytest.mark.parametrize(
    ("option", "value", "advice"),
    [
        ("--max-abs", "1,000", "such as 1000 or 1e4"),
        ("--max-abs", "-1", "such as 1000 or 1e4"),
        ("--max-abs", "nan", "such as 1000 or 1e4"),
        ("--min-headroom", "attn", "'*.attn=2'"),
        ("--min-headroom", "=2", "'*.attn=2'"),
        ("--as", "fp8", "fp8e4m3, fp8e5m2"),
    ],
)
def test_a_bad_value_is_refused_with_an_example(nantrace, option, value, advice):
    result = nantrace("report", option, value)

    assert result.returncode == 2
    assert advice in result.stderr
    assert f"not '{value}'" in result.stderr

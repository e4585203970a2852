"""The scripts of tests/cases, modelled on public bug reports, get the answers listed there."""

import json
import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parent.parent / "cases"
CASES = {case["name"]: case for case in json.loads((FOLDER / "cases.json").read_text())}
FAULTY = [name for name, case in CASES.items() if case["expect"]["verdict"] != "clean"]
QUICK = [
    "vim_bidirectional_residual",
    "imagen_attention_logits",
    "adam_eps_half",
    "rope_half_positions",
    "mamba_cache_dtype",
    "left_padding_softmax",
    "siamese_sqrt_distance",
    "nodata_pixels",
    "healthy_grad_scaler",
]


def on_each_device(names, quick=()):
    marks = {"cpu": [], "cuda": [pytest.mark.cuda]}
    return [
        pytest.param(name, device, marks=marks[device] + [pytest.mark.long] * is_long)
        for name in names
        for device in marks
        for is_long in [device == "cuda" or name not in quick]
    ]


@pytest.fixture
def run_case(traced, nantrace, root, on_gpu):
    """Returns the report and what the script printed. One that needs a launcher, or that ends in
    an exception, gets a Python of its own."""

    def run(case, device, *options):
        script = str(FOLDER / case["script"])
        raises = case.get("raises") or case["expect"]["verdict"] == "crash"
        if "launch" not in case and not raises:
            served = traced(device, "cases.run", script, *options)
            return served.report, served.output
        command = [root / "tests/python", device, *case.get("launch", []), script]
        command = ["run", "--", *command, "--device", device, *options]
        result = nantrace(*command, under=on_gpu([]) if device == "cuda" else ())
        return nantrace.report(), result.stdout

    return run


def failing_step(case, output):
    """Rounding moves some faults by a step or two from one device to another."""
    bad_loss = re.search(r"^step (\d+) loss -?(nan|inf)", output, re.MULTILINE)
    if bad_loss and "steps_until_bad_loss" in case:
        return int(bad_loss[1]) - case["steps_until_bad_loss"]
    return case["expect"]["step"]


def allowed_answers(case, output):
    expect = {"rank": 0, **case["expect"], "step": failing_step(case, output)}
    allowed = {
        field: [expect[field], *expect.get("also", {}).get(field, [])]
        for field in ("step", "phase", "rank", "module")
    }
    return allowed | {"op": expect["ops"], "line": expect["lines"], "cause": expect["causes"]}


def answers(case, finding):
    """A backward op may be known by its forward op, and a library's line by the script's."""
    lines = [
        frame["line"] for frame in finding["stack"] if Path(frame["file"]).name == case["script"]
    ]
    by_forward_op = finding["forward_op"] in case["expect"]["ops"]
    return finding | {"line": lines[0], "op": finding["forward_op" if by_forward_op else "op"]}


@pytest.mark.parametrize(("name", "device"), on_each_device(CASES, QUICK))
def test_case(run_case, name, device):
    case = CASES[name]

    report, output = run_case(case, device)

    assert report["verdict"] == case["expect"]["verdict"]
    if name not in FAULTY:
        assert report["findings"] == []
        return
    assert len(report["findings"]) == 1
    found = answers(case, report["first"])
    for field, allowed in allowed_answers(case, output).items():
        assert found[field] in allowed, field
    if "launch" in case:
        assert found["victims"] == [0]
        assert (device == "cuda") == bool(re.fullmatch(r"GPU 0, .+, GPU-.{36}", found["gpu"] or ""))


@pytest.mark.parametrize(("name", "device"), on_each_device(FAULTY))
def test_repaired_case_is_clean(run_case, name, device):
    report, _ = run_case(CASES[name], device, "--fixed")

    assert (report["verdict"], report["findings"]) == ("clean", [])

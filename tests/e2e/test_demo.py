"""The demo's training program, and the example of the C API."""

import math
import re
import subprocess
from types import SimpleNamespace

import pytest
from command_line import Nantrace

pytestmark = pytest.mark.cuda


def losses_in(output):
    return [float(line.split()[-1]) for line in output.splitlines()]


def line_of(file, text):
    (number,) = [n for n, line in enumerate(file.read_text().splitlines(), 1) if text in line]
    return number


@pytest.fixture
def run_example(build, on_gpu, tmp_path):
    """Runs an example untraced and traced, and requires the same output and status of both."""

    def run(name, *arguments):
        command = [build / "examples" / name, *arguments]
        untraced = subprocess.run(on_gpu(command), capture_output=True, text=True)
        nantrace = Nantrace(build / "bin/nantrace", tmp_path)
        traced = nantrace("run", "--", *command, under=on_gpu([]))
        assert (traced.returncode, traced.stdout) == (untraced.returncode, untraced.stdout)
        return SimpleNamespace(**vars(traced), report=nantrace.report())

    return run


def test_the_overflow_is_traced_to_the_query_key_product(run_example, root):
    run = run_example("train")
    losses = losses_in(run.stdout)
    assert run.returncode == 1, run.stderr
    assert min(losses[:-1]) < losses[0] / 10
    assert math.isnan(losses[-1])

    first = run.report["first"]
    assert run.report["verdict"] == "fault"
    assert (first["op"], first["cause"]) == ("cublasGemmStridedBatchedEx", "overflow")
    assert (first["step"], first["confidence"]) == (len(losses) - 1, "certain")
    assert first["source"]["file"].endswith("train.cu")
    assert first["source"]["line"] == line_of(root / "docs/examples/train.cu", "MULTIPLY(scores,")
    assert "overflowed fp16" in run.stderr

    run_up = re.findall(r"(\d+): (\S+)", re.search(r"run-up .*", run.stderr)[0])
    steps, magnitudes = zip(*((int(step), float(top)) for step, top in run_up), strict=True)
    assert len(steps) >= 4
    assert (steps[-1], magnitudes[-1]) == (first["step"], math.inf)
    # Scores begin near 1. On some devices a masked one overflows, harmlessly, some steps sooner.
    assert 10_000 < magnitudes[0] <= 65_504


def test_the_repaired_run_learns_and_is_clean(run_example):
    run = run_example("train", "--fixed")
    losses = losses_in(run.stdout)
    assert run.returncode == 0, run.stderr
    assert sum(losses[-10:]) / 10 < losses[0] / 10
    assert (run.report["verdict"], run.report["first"]) == ("clean", None)
    assert run.report["coverage"]["unchecked"] == 0


def test_the_annotated_example_is_reported_in_its_own_terms(run_example, root):
    run = run_example("annotated")
    first = run.report["first"]
    assert (first["step"], first["cause"]) == (5, "overflow")  # 111,111 is past 65,504
    assert first["source"]["line"] == line_of(root / "docs/examples/annotated.cu", "grow<<<")
    assert "grow" in first["op"]
    assert "overflowed fp16" in run.stderr
    assert "1005" in run.stderr
    assert "state" in run.stderr


def test_the_demo_says_what_it_runs_on_and_shows_both_runs(root):
    result = subprocess.run([root / "docs/examples/demo"], capture_output=True, text=True)
    has_gpu = subprocess.run([root / "tests/setup/has-gpu"], capture_output=True).returncode == 0
    assert result.returncode == 0, result.stderr
    assert ("this machine's GPU" if has_gpu else "the simulator") in result.stdout.splitlines()[0]
    assert "FAULT" in result.stderr
    assert "step 69" in result.stdout

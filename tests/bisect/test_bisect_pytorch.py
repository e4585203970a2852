"""The routes of `nantrace bisect` through a PyTorch program."""

import shlex
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(__file__).with_name("late_fault.py")


@pytest.fixture
def program(python):
    return lambda options: [python("cpu"), str(PROGRAM), *options.split()]


def bisect_from_watched(nantrace, command, *options):
    """Gives the plan of each run."""
    nantrace("run", "--mode", "watch", "-o", "night", "--", *command)
    resuming = ["--checkpoints", "saved/*", "--resume", shlex.join(command) + " --resume {}"]
    result = nantrace("bisect", "--from", "night", *resuming, *options, "--", *command)
    assert result.returncode == 1, result.stderr
    lines = result.stderr.splitlines()
    return [line.split(": ")[2] for line in lines if line.startswith("nantrace: run ")]


def assert_exp_is_blamed(nantrace, number):
    first = nantrace.report()["first"]
    assert (first["op"], first["cause"]) == ("aten::exp", "overflow")
    assert (first["number"] or first["step"], first["confidence"]) == (number, "certain")


def test_it_looks_further_back_for_an_origin_that_was_only_watched(nantrace, program):
    command = program("--steps 195 --origin 170 --delay 20 --save-every 50")
    assert bisect_from_watched(nantrace, command, "--lookback", "3") == [
        "from saved/step-150.pt, checking every op from step 187",
        "from saved/step-150.pt, checking every op from step 158",
    ]
    assert_exp_is_blamed(nantrace, 170)


@pytest.mark.long
def test_it_goes_back_past_checkpoints_that_hold_the_value(nantrace, program):
    command = program("--steps 195 --origin 70 --delay 120 --save-every 50")
    assert bisect_from_watched(nantrace, command) == [
        "from saved/step-150.pt, checking every op",
        "from saved/step-100.pt, checking every op",
        "from the start, checking every op",
    ]
    assert_exp_is_blamed(nantrace, 70)


@pytest.mark.long
def test_a_fault_in_compiled_code_is_named_by_an_eager_run(nantrace, program):
    with nantrace.start("bisect", *program("--steps 8 --origin 4 --compile inductor")) as process:
        assert "without torch.compile" in process.stderr.read()
        assert process.wait() == 1
    assert_exp_is_blamed(nantrace, 4)
    assert nantrace.report()["first"]["source"]["file"] == str(PROGRAM)


@pytest.mark.long
def test_a_fault_that_vanishes_when_eager_is_still_bad(nantrace, program):
    result = nantrace("bisect", *program("--steps 4 --compile faulty"))
    assert result.returncode == 1
    assert "vanishes without torch.compile" in result.stderr
    assert nantrace.report()["verdict"] == "fault"


@pytest.mark.long
def test_running_out_of_memory_is_not_bad(nantrace, python):
    script = "import torch; torch.ones(4).sum(); torch.empty(1 << 60, dtype=torch.int8)"
    result = nantrace("bisect", python("cpu"), "-c", script)
    assert result.returncode == 125
    assert "ran out of memory" in result.stderr


@pytest.mark.long
def test_git_bisect_finds_the_commit_past_one_that_does_not_start(nantrace, python):
    def git(*words):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *identity, *words], cwd=nantrace.folder, text=True)

    guilty, broken = 13, (9, 10)  # git tries one of the two in the middle first
    git("init", "--quiet")
    for number in range(20):
        text = PROGRAM.read_text().replace("100.0", "100.0" if number >= guilty else "1.0")
        preamble = "import no_such_module" if number in broken else f"# version {number}"
        (nantrace.folder / "train.py").write_text(f"{preamble}\n{text}")
        git("add", "train.py")
        git("commit", "--quiet", "--allow-empty", "--message", f"Commit {number}")

    git("bisect", "start", "HEAD", "HEAD~19")
    command = [python("cpu"), "train.py", "--steps", "6", "--origin", "3"]
    git("bisect", "run", nantrace.executable, "bisect", "--", *command)
    assert git("log", "-1", "--format=%s", "refs/bisect/bad") == f"Commit {guilty}\n"
    assert "git bisect skip" in git("bisect", "log")

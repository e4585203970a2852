"""What `nantrace bisect` concludes, on a C program that starts at once."""

import signal

import pytest
from command_line import process_files, wait_until

GOOD, BAD, CANNOT_TELL = 0, 1, 125


@pytest.fixture
def actor(build):
    return build / "tests/cli/actor"


@pytest.fixture
def failed_at_step_3(nantrace, actor):
    nantrace("run", "-o", "night", "--", actor, *["step", "healthy"] * 4, "fault")
    return ["--from", "night"]


def failing_on_run(number, actor):
    script = f'echo >> runs; [ $(wc -l < runs) = {number} ] && last=fault; "$0" healthy $last'
    return ["sh", "-c", script, actor]


def test_a_healthy_program_is_good(nantrace, actor):
    assert nantrace("bisect", "--", actor, "healthy").returncode == GOOD
    assert nantrace.report()["verdict"] == "clean"


def test_a_program_is_stopped_at_its_fault(nantrace, actor):
    words = ["step", "step", "fault", "wait", "say", "went-on"]
    with nantrace.start("bisect", "--", actor, *words) as process:
        assert "went-on" not in process.stdout.read()
        assert "the first failing step is 1, in nantrace_check" in process.stderr.read()
        assert process.wait() == BAD
    assert nantrace.report()["first"]["step"] == 1
    assert all(path.is_file() for path in nantrace.trace.iterdir())


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("true", "nothing was checked"),
        ('"$0" healthy exit 3', "exited with status 3"),
        ('"$0" healthy; kill -KILL $$', "perhaps for want of memory"),
    ],
)
def test_a_run_that_shows_nothing_is_never_good(nantrace, actor, script, reason):
    result = nantrace("bisect", "--", "sh", "-c", script, actor)
    assert result.returncode == CANNOT_TELL
    assert reason in result.stderr
    assert nantrace.report()["verdict"] == "unobserved"


def test_a_program_that_does_not_start_cannot_be_judged(nantrace):
    assert nantrace("bisect", "--", "./missing").returncode == CANNOT_TELL


def test_timeout_ends_the_search(nantrace, actor):
    with nantrace.start("bisect", "--timeout", "1s", "--", actor, "healthy", "wait") as process:
        assert "--timeout ran out" in process.stderr.read()
        assert process.wait() == CANNOT_TELL


def test_an_interrupted_search_ends_though_the_program_succeeds(nantrace, actor):
    script = 'trap "exit 0" TERM; "$0" healthy; while :; do sleep 0.05; done'
    with nantrace.start("bisect", "--tries", "3", "--", "sh", "-c", script, actor) as process:
        wait_until(lambda: process_files(nantrace.trace / "run.1"))
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize(("tries", "status", "runs"), [("2", GOOD, 2), ("5", BAD, 3)])
def test_tries_run_until_one_fails(nantrace, actor, tries, status, runs):
    result = nantrace("bisect", "--tries", tries, "--", *failing_on_run(3, actor))
    assert result.returncode == status
    assert (nantrace.folder / "runs").read_text().count("\n") == runs


def test_a_failure_that_does_not_come_back_is_not_good(nantrace, actor, failed_at_step_3):
    result = nantrace("bisect", *failed_at_step_3, "--tries", "2", "--", actor, "healthy")
    assert result.returncode == CANNOT_TELL
    assert "the failure at step 3 did not come back in 2 runs" in result.stderr
    assert "did not come back" in nantrace("report").stdout


def test_a_rerun_is_stopped_once_it_is_well_past_the_failure(nantrace, actor, failed_at_step_3):
    words = ["step", "healthy"] * 100 + ["wait", "fault"]
    with nantrace.start("bisect", *failed_at_step_3, "--", actor, *words) as process:
        assert "did not come back" in process.stderr.read()
        assert process.wait() == CANNOT_TELL


def test_tries_accept_a_failure_at_another_step(nantrace, actor, failed_at_step_3):
    words = ["step", "healthy"] * 100 + ["fault"]
    result = nantrace("bisect", *failed_at_step_3, "--tries", "1", "--", actor, *words)
    assert result.returncode == BAD
    assert nantrace.report()["first"]["step"] == 99


def test_the_latest_checkpoint_before_the_failure_is_resumed(nantrace, actor, failed_at_step_3):
    for name in ("v9 it's-1", "v9 it's-2", "v9 it's-3", "v9 it's-10", "last"):
        (nantrace.folder / "saved" / name).mkdir(parents=True)
    resuming = ["--checkpoints", "saved/*", "--resume", f"{actor} say {{}} step fault"]
    result = nantrace("bisect", *failed_at_step_3, *resuming, "--", "false")
    assert (result.returncode, result.stdout) == (BAD, "saved/v9 it's-2\n")


def test_the_earlier_trace_may_be_in_the_results_folder(nantrace, actor, failed_at_step_3):
    assert nantrace("bisect", *failed_at_step_3, "-o", "night", actor, "fault").returncode == BAD
    assert nantrace.report("night.1")["first"]["step"] == 3


@pytest.mark.parametrize(
    ("words", "status", "complaint"),
    [
        ("", 2, "needs a command"),
        ("--tries 0 true", 2, "from 1 up"),
        ("--timeout soon true", 2, "such as 90s"),
        ("--from x --resume a{} true", 2, "go together"),
        ("--checkpoints x --resume a{} true", 2, "needs --from"),
        ("--from x --checkpoints x --resume a true", 2, "needs {}"),
        ("--from x --checkpoints y* --resume a{} true", CANNOT_TELL, "matches --checkpoints"),
        ("--from x true", CANNOT_TELL, "no trace at x"),
    ],
)
def test_bad_input_is_explained_and_does_nothing(nantrace, words, status, complaint):
    result = nantrace("bisect", *words.split())
    assert result.returncode == status
    assert complaint in result.stderr
    assert not nantrace.trace.exists()

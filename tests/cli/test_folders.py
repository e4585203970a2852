"""`nantrace run` and the trace's folder: nothing earlier is lost, and nothing stops a new run."""

import fcntl
import resource

import pytest
from command_line import records

FIRST, SECOND = "/bin", "/etc"  # an argument is recorded only if it names a file


def command_of(trace):
    return records(trace / "run.jsonl")[0]["command"]


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_earlier_traces_are_moved_aside(nantrace, actor):
    nantrace("run", actor, "fault")
    first = files_in(nantrace.trace)
    assert "moved the earlier trace to nantrace.out.1\n" in nantrace("run", "true").stderr
    assert "to nantrace.out.2\n" in nantrace("run", "-o", "nantrace.out/", actor, "healthy").stderr

    assert files_in(nantrace.folder / "nantrace.out.1") == first
    assert command_of(nantrace.folder / "nantrace.out.2") == ["true"]
    assert nantrace.report()["verdict"] == "clean"


def test_traces_are_private(nantrace, actor):
    for _ in range(2):
        nantrace("run", actor, "fault", umask=0)
    modes = {path.stat().st_mode & 0o777 for path in nantrace.folder.rglob("*")}
    assert modes == {0o700, 0o600}


def test_a_folder_with_other_things_keeps_them(nantrace, actor):
    nantrace.trace.mkdir()
    own = {"model.pt": "weights", "metrics.jsonl": '{"type": "run", "loss": 1}\n'}
    for name, text in own.items():
        (nantrace.trace / name).write_text(text)

    assert "moved" not in nantrace("run", actor, "fault").stderr
    assert "to nantrace.out/earlier.1\n" in nantrace("run", actor, "healthy").stderr
    assert {name: (nantrace.trace / name).read_text() for name in own} == own
    assert list(nantrace.folder.iterdir()) == [nantrace.trace]
    assert nantrace.report()["verdict"] == "clean"
    assert nantrace.report("nantrace.out/earlier.1")["verdict"] == "fault"


def test_the_working_folder_can_hold_traces(nantrace):
    for word in (FIRST, SECOND):
        nantrace("run", "-o", ".", "true", word)
    assert command_of(nantrace.folder) == ["true", SECOND]
    assert command_of(nantrace.folder / "earlier.1") == ["true", FIRST]


def test_a_link_to_a_folder_stays_a_link(nantrace):
    (nantrace.folder / "scratch").mkdir()
    nantrace.trace.symlink_to("scratch")
    for word in (FIRST, SECOND):
        nantrace("run", "true", word)
    assert command_of(nantrace.folder / "scratch") == ["true", SECOND]
    assert command_of(nantrace.folder / "nantrace.out.1") == ["true", FIRST]


def test_the_users_own_run_jsonl_is_left_alone(nantrace):
    nantrace.trace.mkdir()
    (nantrace.trace / "run.jsonl").write_text('{"loss": 1}\n')
    assert "this trace goes to nantrace.out.1\n" in nantrace("run", "true").stderr
    assert files_in(nantrace.trace) == {"run.jsonl": b'{"loss": 1}\n'}


def test_a_live_trace_is_not_disturbed(nantrace, actor):
    with nantrace.start("run", actor, "say", "ready", "wait", "fault") as live:
        live.stdout.readline()
        second = nantrace("run", actor, "healthy")
        live.communicate("\n")
    assert "in use by another run, so this trace goes to nantrace.out.1\n" in second.stderr
    assert nantrace.report()["verdict"] == "fault"
    assert nantrace.report("nantrace.out.1")["verdict"] == "clean"


def test_a_locked_log_shows_a_live_run_on_another_host(nantrace):
    nantrace("run", "true")
    with open(nantrace.trace / "run.jsonl", "a") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        assert "in use by another run" in nantrace("run", "false").stderr
    assert command_of(nantrace.trace) == ["true"]


def test_runs_that_start_together_each_keep_a_trace(nantrace):
    words = [FIRST + "/" * count for count in range(8)]
    shell = ["sh", "-c", f'for word in {" ".join(words)}; do "$@" $word & done; wait', "sh"]
    nantrace("run", "true", under=shell)
    kept = sorted(command_of(trace)[1] for trace in nantrace.folder.iterdir())
    assert kept == words


@pytest.mark.parametrize("folder", ["file", "file/inside", "/proc/nantrace.out", "/proc/self"])
def test_a_folder_that_cannot_be_written_stops_the_run_before_it_starts(nantrace, folder):
    (nantrace.folder / "file").write_text("kept")
    result = nantrace("run", "-o", folder, "echo", "started")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"cannot write a trace in {folder}: " in result.stderr
    assert files_in(nantrace.folder) == {"file": b"kept"}


def test_with_no_room_the_earlier_trace_is_put_back(nantrace):
    nantrace("run", "true")
    result = nantrace(
        "run", "echo", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert list(nantrace.folder.iterdir()) == [nantrace.trace]
    assert command_of(nantrace.trace) == ["true"]

"""However a process splits or ends, it does so as it would have, and its trace keeps its faults."""

import os
import signal
import subprocess

import pytest
from command_line import PIPES, process_files, records, restore_signals, wait_until

# A script for the actor, and the status with which it ends.
EVENTS = {
    "exit": ("exit 3", 3),
    "_exit": ("_exit 3", 3),
    "fork": ("fork say child join say parent", 0),
    "fork and _exit": ("fork _exit 3 join", 0),
    "vfork": ("vfork true", 0),
    "vfork and a failed exec": ("vfork no-such-command", 0),
    "exec": ("exec say anew exit 3", 3),
    "execle": ("exec-list exit 1", 3),
    "quick_exit": ("quick-exit", 3),
    "pthread_exit in main": ("thread-exit", 0),
    "failed exec": ("exec-nothing", 0),
}


def faults_in(file):
    """The names of the tensors that failed a check."""
    ways = records(file, "reached")  # first, since the file may grow between the two reads
    ops = {op["id"]: op for op in records(file, "op")}
    return [ops[way["op"]]["operands"][way["operand"]]["name"] for way in ways]


def faults_by_file(trace):
    return sorted(faults_in(file) for file in process_files(trace))


@pytest.mark.parametrize("event", EVENTS)
def test_before_recording(unchanged, actor, tmp_path, event):
    script, status = EVENTS[event]
    unchanged(actor, *script.split(), status=status)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("event", EVENTS)
def test_just_after_a_fault(unchanged, nantrace, actor, event):
    script, status = EVENTS[event]
    unchanged(actor, "healthy", "fault", *script.split(), status=status)
    assert faults_by_file(nantrace.trace) == [["spoiled"]]


@pytest.mark.parametrize("event", [name for name in EVENTS if "exit" not in EVENTS[name][0]])
def test_recording_goes_on_afterwards(unchanged, nantrace, actor, event):
    unchanged(actor, "fault", *EVENTS[event][0].split(), "other-fault")
    (file,) = process_files(nantrace.trace)
    assert faults_in(file) == ["spoiled", "rotten"]
    assert records(file)[-1]["type"] == "end"


@pytest.mark.parametrize("ending", [[], ["_exit", "0"]], ids=["exit", "_exit"])
def test_a_forked_child_has_its_own_file_and_only_its_own_records(
    unchanged, nantrace, actor, ending
):
    unchanged(actor, "fault", "fork", "other-fault", *ending, "join")
    files = process_files(nantrace.trace)
    assert faults_by_file(nantrace.trace) == [["rotten"], ["spoiled"]]
    assert [len(records(file, "op")) for file in files] == [1, 1]
    assert len({records(file)[0]["pid"] for file in files}) == 2


def test_exec_keeps_the_pid_but_not_the_file(unchanged, nantrace, actor):
    unchanged(actor, "fault", "exec", "other-fault")
    assert faults_by_file(nantrace.trace) == [["rotten"], ["spoiled"]]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("recording", [False, True])
def test_a_signal_ends_the_program(nantrace, actor, shim, number, recording):
    command = [actor, *(["fault"] if recording else []), "say", "ready", "wait"]
    expected = [["spoiled"]] if recording else []
    environment = os.environ | {"LD_PRELOAD": str(shim)}
    with subprocess.Popen(
        command, cwd=nantrace.folder, env=environment, preexec_fn=restore_signals, **PIPES
    ) as program:
        program.stdout.readline()
        wait_until(lambda: faults_by_file(nantrace.trace) == expected)
        program.send_signal(number)
        assert program.wait() == -number
    assert faults_by_file(nantrace.trace) == expected

"""`nantrace run`: signals, the terminal, and --stop."""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from command_line import records, restore_signals, wait_until

# Prints each signal that it gets, and who sent it, up to SIGTERM.
LISTENER = """
import os, signal
numbers = {signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGUSR1, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
print("ready", flush=True)
while (got := signal.sigwaitinfo(numbers)).si_signo != signal.SIGTERM:
    print(signal.Signals(got.si_signo).name, "forwarded" if got.si_pid else "direct", flush=True)
"""


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


@contextlib.contextmanager
def listener(nantrace, prelude="", **options):
    with nantrace.start("run", sys.executable, "-c", prelude + LISTENER, **options) as run:
        assert run.stdout.readline() == "ready\n"
        yield run


def heard_before_the_end(run):
    run.terminate()
    heard = run.stdout.read()
    assert run.wait() == 0
    return heard


@pytest.fixture
def terminal():
    """A terminal's keyboard, and the options that start a program at that terminal."""

    def take_terminal():
        restore_signals()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    master, slave = os.openpty()
    with open(master, "wb", buffering=0) as keyboard, open(slave) as line:
        yield keyboard, {"stdin": line, "preexec_fn": take_terminal}


@pytest.mark.parametrize("name", ["SIGINT", "SIGQUIT", "SIGHUP", "SIGUSR1"])
def test_a_signal_to_us_is_forwarded_once(nantrace, name):
    with listener(nantrace) as run:
        run.send_signal(signal.Signals[name])
        assert heard_before_the_end(run) == f"{name} forwarded\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGPIPE, signal.SIGSEGV])
def test_we_die_of_the_programs_signal_after_the_summary(nantrace, actor, number):
    result = nantrace("run", "sh", "-c", f"ulimit -c 0; {actor} fault; kill -{number:d} $$")
    assert result.returncode == -number
    assert "FAULT" in result.stderr
    assert records(nantrace.trace / "run.jsonl", "exit") == [{"type": "exit", "signal": number}]


def test_the_mask_and_ignored_signals_are_inherited(nantrace):
    def prepare():
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})
        for number in (signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)

    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    result = nantrace("run", *command, preexec_fn=prepare)
    assert result.stdout == subprocess.check_output(command, preexec_fn=prepare, text=True)
    assert nantrace("run", "false", preexec_fn=prepare).returncode == 1


def test_a_signal_from_the_program_is_not_sent_back(nantrace):
    with listener(nantrace, f"import os; os.kill(os.getppid(), {signal.SIGUSR1:d})") as run:
        assert heard_before_the_end(run) == ""


def test_suspending_us_suspends_the_program(nantrace):
    own_group = {
        "start_new_session": False,
        "preexec_fn": lambda: (restore_signals(), os.setpgrp()),
    }
    with nantrace.start("run", "sh", "-c", "echo $$; read _; exit 4", **own_group) as run:
        program = int(run.stdout.readline())
        run.send_signal(signal.SIGTSTP)
        wait_until(lambda: state_of(program) == state_of(run.pid) == "T")
        run.send_signal(signal.SIGCONT)
        run.communicate("\n")
    assert run.returncode == 4


def test_the_program_is_in_the_terminals_foreground(nantrace, terminal):
    keyboard, at_terminal = terminal
    script = "import os; print(os.tcgetpgrp(0), os.getpgrp(), input())"
    with nantrace.start("run", sys.executable, "-c", script, **at_terminal) as run:
        keyboard.write(b"typed\n")
        assert run.stdout.read() == f"{run.pid} {run.pid} typed\n"


@pytest.mark.parametrize(("key", "name"), [(b"\x03", "SIGINT"), (b"\x1c", "SIGQUIT")])
def test_a_key_signals_the_program_once(nantrace, terminal, key, name):
    keyboard, at_terminal = terminal
    with listener(nantrace, **at_terminal) as run:
        # While we are held, a second signal cannot merge with the first, and so would show.
        run.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(run.pid) == "T")
        keyboard.write(key)
        assert run.stdout.readline() == f"{name} direct\n"
        run.send_signal(signal.SIGCONT)
        assert heard_before_the_end(run) == ""


def test_ctrl_c_reaches_a_program_that_left_our_group(nantrace, terminal):
    keyboard, at_terminal = terminal
    with listener(nantrace, "import os; os.setpgrp()", **at_terminal) as run:
        keyboard.write(b"\x03")
        assert run.stdout.readline() == "SIGINT forwarded\n"
        assert heard_before_the_end(run) == ""


def test_a_hang_up_that_only_we_hear_is_forwarded(nantrace, terminal):
    keyboard, at_terminal = terminal
    with listener(nantrace, **at_terminal) as run:
        keyboard.close()
        assert run.stdout.readline() == "SIGHUP forwarded\n"


def test_ctrl_c_still_gives_the_summary(nantrace, actor, terminal):
    keyboard, at_terminal = terminal
    with nantrace.start("run", actor, "fault", "wait", **at_terminal) as run:
        assert any("FAULT" in line for line in run.stderr)
        keyboard.write(b"\x03")
        assert "nantrace report" in run.stderr.read()
        assert run.wait() == -signal.SIGINT


@pytest.mark.parametrize(("options", "status"), [([], 1), (["--error-exitcode=9"], 9)])
def test_stop_ends_the_program_at_its_fault(nantrace, actor, options, status):
    with nantrace.start("run", "--stop", *options, actor, "fault", "wait") as run:
        assert run.wait() == status
        assert "FAULT" in run.stderr.read()
    (ending,) = records(nantrace.trace / "run.jsonl", "exit")
    assert (ending["signal"], ending["stopped"]) == (signal.SIGTERM, True)


@pytest.mark.parametrize(("script", "status"), [("healthy", 0), ("fault", 1)])
def test_stop_with_a_program_that_ends_by_itself(nantrace, actor, script, status):
    assert nantrace("run", "--stop", actor, script).returncode == status


def test_stop_ends_orphans_and_those_that_ignore_it(nantrace, actor):
    script = f"""
        (setsid sleep 100 & echo $!)
        trap '' TERM
        sleep 100 & echo $!
        {actor} fault wait
    """
    with nantrace.start("run", "--stop", "sh", "-c", script) as run:
        assert run.wait() == 1
        descendants = [run.stdout.readline().strip() for _ in range(2)]
        assert [pid for pid in descendants if Path("/proc", pid).exists()] == []
    assert records(nantrace.trace / "run.jsonl", "exit")[0]["signal"] == signal.SIGKILL


def test_stop_spares_a_child_that_the_shell_left_us(nantrace, actor):
    shell = ["sh", "-c", 'sleep 100 & echo $!; exec "$@"', "sh"]
    with nantrace.start("run", "--stop", actor, "fault", "wait", under=shell) as run:
        assert run.wait() == 1
        assert state_of(int(run.stdout.readline())) in "RS"

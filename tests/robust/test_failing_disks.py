"""When the trace cannot be written, the program ends as it would have, and the loss is counted."""

import os
import resource
import shutil

import pytest
from command_line import wait_until
from ordeals import (
    OPS_IN_A_STEP,
    SET_UP_OPS,
    ending,
    file_once_it_counts,
    finish,
    gaps,
    ops_accounted_for,
    read_until_waiting,
)

pytestmark = pytest.mark.cuda

SCRIPT = "steps 2 wait steps 5"
OPS_BEFORE, OPS_AFTER = SET_UP_OPS + 2 * OPS_IN_A_STEP, 5 * OPS_IN_A_STEP


def run_with_file_replaced(ordeal, trace, make, script=SCRIPT):
    """From the wait on, the tracer finds what `make(path)` made in place of its file."""
    with ordeal.start(script) as program:
        printed = read_until_waiting(program)
        file = file_once_it_counts(trace, OPS_BEFORE)
        written = file.read_bytes()
        make(trace / "stand-in")
        os.replace(trace / "stand-in", file)
        result = finish(program, printed)
    file.unlink()
    file.write_bytes(written)
    assert ending(result) == ending(ordeal.untraced(script))
    return result


def test_a_disk_that_fills(ordeal, nantrace):
    result = run_with_file_replaced(ordeal, nantrace.trace, lambda at: at.symlink_to("/dev/full"))

    report = nantrace.report()
    assert result.stderr.count("No space left on device") == 1
    assert (report["verdict"], report["coverage"]["dropped"]) == ("warning", OPS_AFTER)
    assert f"(No space left on device) and lacks {OPS_AFTER} ops" in gaps(report)


@pytest.mark.parametrize("room", [0, 60, 700, 2500, 4000])
def test_a_file_that_can_grow_no_further(ordeal, nantrace, room):
    result = ordeal.traced(SCRIPT, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))

    report = nantrace.report()
    assert ending(result) == ending(ordeal.untraced(SCRIPT))
    assert report["verdict"] == ("warning" if room >= 2500 else "unobserved")
    assert ops_accounted_for(report) >= OPS_BEFORE + OPS_AFTER
    assert "File too large" in gaps(report)


def test_a_stalled_writer_holds_up_neither_the_program_nor_its_exit(ordeal, nantrace):
    """Opening a pipe that has no reader blocks for ever, as a write to a dead NFS server does."""
    result = run_with_file_replaced(ordeal, nantrace.trace, os.mkfifo)

    report = nantrace.report()
    assert "writing the trace has stalled" in result.stderr
    assert (report["verdict"], report["coverage"]["dropped"]) == ("warning", OPS_AFTER)
    assert "(writing stalled)" in gaps(report)


@pytest.mark.long
def test_a_stalled_writer_with_more_ops_than_can_wait(ordeal, nantrace):
    run_with_file_replaced(ordeal, nantrace.trace, os.mkfifo, "steps 2 wait burst 30000")

    report = nantrace.report()
    assert (report["verdict"], report["coverage"]["dropped"]) == ("warning", 30_000)


def test_a_folder_that_vanishes_is_not_made_again(ordeal, nantrace):
    with ordeal.start(SCRIPT) as program:
        printed = read_until_waiting(program)
        file_once_it_counts(nantrace.trace, OPS_BEFORE)
        shutil.rmtree(nantrace.trace)
        result = finish(program, printed)

    assert ending(result) == ending(ordeal.untraced(SCRIPT))
    assert f"{OPS_AFTER} of {OPS_BEFORE + OPS_AFTER} ops were lost" in result.stderr
    assert not nantrace.trace.exists()


def test_run_still_reports_what_it_read_before_the_folder_vanished(ordeal, nantrace, on_gpu):
    words = ["run", "--error-exitcode", "7", ordeal.program, "overflow", *SCRIPT.split()]
    with nantrace.start(*words, under=on_gpu([])) as run:
        wait_until(lambda: "FAULT" in run.stderr.readline())
        printed = read_until_waiting(run)
        shutil.rmtree(nantrace.trace)
        result = finish(run, printed)

    assert result.returncode == 7
    assert "was removed while the program ran" in " ".join(result.stderr.split())


def test_the_next_run_is_not_charged_with_an_earlier_loss(ordeal, nantrace, actor):
    ordeal.traced(SCRIPT, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))

    nantrace("run", actor, "healthy")

    assert nantrace.report()["verdict"] == "clean"
    assert "File too large" in gaps(nantrace.report("nantrace.out.1"))

"""When the tracer's own work on the GPU fails, the program is spared and the loss is counted."""

import re
import shutil

import pytest
from ordeals import SET_UP_OPS, ending, gaps, ops_accounted_for

pytestmark = pytest.mark.cuda

# It leads the tracer to make every call that it knows, but for those below.
TOUR = "steps 2 threads 1 new-thread graph steps 3 graph reset"
EVERY_TURN = 0

# The simulator's runtime for CUDA 13 launches a CUkernel, and that for 12 a CUfunction.
EITHER_PAIR = {"cuFuncGetName", "cuFuncGetParamInfo", "cuKernelGetName", "cuKernelGetParamInfo"}
# The second capture makes it only if the recorder has finished with the first.
IF_IN_TIME = {"cuEventDestroy_v2"}
# Made only under `bisect --dump`, and not made to fail here.
FOR_A_DUMP = {"cuStreamSynchronize", "cuMemcpyDtoH_v2"}


@pytest.fixture
def shim(build):
    return build / "tests/robust/failing/libnantrace.so"


def calls_made(result):
    return {name: int(n) for name, n in re.findall(r"^called (\w+) (\d+)$", result.stderr, re.M)}


def test_the_tour_makes_every_call_that_the_tracer_knows(ordeal, root):
    known = set(re.findall(r"X\((cu\w+)\)", (root / "tracer/checker/driver.h").read_text()))
    assert set(calls_made(ordeal.traced(TOUR))) | EITHER_PAIR | IF_IN_TIME | FOR_A_DUMP == known


def checked(report):
    return report["coverage"]["exact"] + report["coverage"]["inferred"]


def flaw_in(report, whole):
    """What is wrong with the report of a healthy run in which a call failed, if anything."""
    if report["findings"]:
        return "gave a finding"
    if checked(report) == checked(whole):
        return None
    if report["verdict"] == "clean":
        return "lost checks, yet is clean"
    if not report["coverage"]["dropped"] + report["coverage"]["unchecked"]:
        return "lost checks, and counts none"
    return None


def harm_done(ordeal, nantrace, turns_of):
    """Fails each call in each of the turns chosen, and lists what went wrong."""
    expected = ending(ordeal.untraced(TOUR))
    calls = calls_made(ordeal.traced(TOUR))
    whole = nantrace.report()
    assert whole["verdict"] == "clean"

    harm = []
    for name, count in calls.items():
        for turn in turns_of(count):
            shutil.rmtree(nantrace.trace)
            result = ordeal.traced(TOUR, FAIL_CALL=name, FAIL_TURN=turn)
            if ending(result) != expected:
                harm.append(f"{name}:{turn} changed the program's end: {result.stderr[:200]}")
            elif flaw := flaw_in(nantrace.report(), whole):
                harm.append(f"{name}:{turn} {flaw}")
    return harm


def test_a_failure_of_each_call(ordeal, nantrace):
    assert harm_done(ordeal, nantrace, lambda count: {1, count}) == []


@pytest.mark.long
def test_a_failure_of_each_call_at_every_turn(ordeal, nantrace):
    assert harm_done(ordeal, nantrace, lambda count: [EVERY_TURN, *range(1, count + 1)]) == []


def test_no_device_memory_left_for_the_tracer(ordeal, nantrace):
    result = ordeal.traced("steps 4", FAIL_CALL="cuMemAlloc_v2", FAIL_TURN=EVERY_TURN)

    report = nantrace.report()
    assert ending(result) == ending(ordeal.untraced("steps 4"))
    assert result.stderr.count("of GPU memory for the checks") == 1
    assert report["verdict"] == "unobserved"
    assert ops_accounted_for(report) == SET_UP_OPS + 4 * 3
    assert "GPU memory" in nantrace("report").stdout


@pytest.mark.simulator
def test_a_ring_that_fills_because_the_gpu_is_behind(ordeal, nantrace):
    launches = 20_000
    result = ordeal.traced(f"burst {launches}", SIM_DELAY_MS=600_000)

    report = nantrace.report()
    assert ending(result) == (0, "")
    assert report["verdict"] != "clean"
    assert ops_accounted_for(report) == SET_UP_OPS + launches
    assert report["coverage"]["dropped"] == launches
    assert f"{launches:,} ops" in gaps(report)

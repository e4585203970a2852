"""A program that crashes dies as it would have, and its trace shows what led there."""

import os
import random
import re
import resource
import signal
import subprocess
import time

import pytest
from command_line import PIPES, process_files, records, wait_until
from ordeals import ending, gaps

DEVICE_ASSERT = 710


def no_core_dump():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def ops_of_step(nantrace, step):
    return re.findall(r"^ +\d+ (\S+)", nantrace("replay", "--step", str(step)).stdout, re.M)


@pytest.mark.cuda
@pytest.mark.parametrize(
    ("crash", "number"), [("segfault", signal.SIGSEGV), ("abort", signal.SIGABRT)]
)
def test_a_crash_leaves_its_step_op_by_op(ordeal, nantrace, crash, number):
    result = ordeal.traced(f"steps 6 burst 3 {crash}", no_core_dump)

    assert ending(result) == (-number, ordeal.untraced("steps 6").stdout)
    report = nantrace.report()
    (told,) = report["incomplete"]
    assert re.search(rf"died of signal {number} .* after scale \(.*ordeal.cu:\d+\) at step 5", told)
    assert report["verdict"] == "warning"
    assert len(ops_of_step(nantrace, 5)) == 6


@pytest.mark.cuda
def test_a_fault_just_before_a_segfault_is_found(ordeal, nantrace):
    ordeal.traced("steps 3 overflow segfault", no_core_dump)

    first = nantrace.report()["first"]
    assert (first["op"], first["cause"], first["step"]) == ("scale", "overflow", 2)


@pytest.mark.cuda
def test_a_handler_of_the_programs_still_decides_how_it_ends(ordeal, nantrace):
    script = "steps 3 handler overflow segfault"

    assert ending(ordeal.traced(script)) == (9, ordeal.untraced(script).stdout)
    assert nantrace.report()["verdict"] == "fault"


@pytest.mark.cuda
def test_a_device_assert_is_placed_and_its_step_is_kept(ordeal, nantrace):
    result = ordeal.traced("steps 6 device-assert")

    assert ending(result) == ending(ordeal.untraced("steps 6 device-assert"))
    assert f"status {DEVICE_ASSERT}" in result.stdout
    report = nantrace.report()
    assert report["verdict"] == "warning"
    assert f"CUDA error {DEVICE_ASSERT}" in gaps(report)
    assert re.search(r"checks were lost is look_up \(.*ordeal.cu:\d+\) at step 5", gaps(report))
    assert "look_up" in ops_of_step(nantrace, 5)


@pytest.mark.cuda
@pytest.mark.long
def test_a_device_assert_in_pytorch_is_placed(nantrace, ready_python, on_gpu):
    script = nantrace.folder / "crash.py"
    script.write_text(
        "import torch\n"
        "table, row = torch.ones(4, 2).cuda(), torch.tensor([7]).cuda()\n"
        "found = torch.embedding(table, row)\n"
        "print(found.exp().sum().item())\n"
    )

    result = nantrace("run", ready_python("cuda"), script, under=on_gpu([]))

    assert result.returncode == 1
    report = nantrace.report()
    assert "device-side assert" in result.stderr
    assert (report["verdict"], report["first"]["op"]) == ("crash", "aten::embedding")
    assert report["first"]["source"]["line"] == 3


@pytest.mark.parametrize("options", [[], ["-X", "faulthandler"]], ids=["plain", "faulthandler"])
def test_a_segfault_in_python_names_its_last_op(nantrace, ready_python, options):
    script = nantrace.folder / "crash.py"
    script.write_text("import ctypes, torch\ntorch.ones(3).exp()\nctypes.string_at(0)\n")

    result = nantrace("run", ready_python("cpu"), *options, script, preexec_fn=no_core_dump)

    assert result.returncode == -signal.SIGSEGV
    assert ("Fatal Python error" in result.stderr) == bool(options)
    assert "(Segmentation fault) after aten::exp (crash.py:2)" in gaps(nantrace.report())


@pytest.fixture
def start_busy(build, shim, nantrace):
    def start(*arguments):
        command = [build / "tests/robust/busy", *map(str, arguments)]
        environment = os.environ | {"LD_PRELOAD": str(shim)}
        return subprocess.Popen(command, cwd=nantrace.folder, env=environment, **PIPES)

    return start


def recorder_of(program):
    tasks = f"/proc/{program.pid}/task"
    return next(f"{tasks}/{task}" for task in os.listdir(tasks) if task != str(program.pid))


def seconds_kept_waiting(task):
    """For a processor, in all."""
    with open(f"{task}/schedstat") as figures:
        return int(figures.read().split()[1]) / 1e9


def let_the_recorder_have(seconds, program):
    """On a busy machine, the time for which the recorder was kept from running does not count."""
    recorder = recorder_of(program)
    began, waited = time.monotonic(), seconds_kept_waiting(recorder)

    def has_had_it():
        now = time.monotonic()
        turns = seconds_kept_waiting(recorder)
        # A wait is added to the figure only when it ends.
        wait_until(lambda: seconds_kept_waiting(recorder) > turns or is_asleep(recorder))
        return now - began - (seconds_kept_waiting(recorder) - waited) >= seconds

    wait_until(has_had_it)


def is_asleep(task):
    with open(f"{task}/stat") as status:
        return status.read().rpartition(") ")[2][0] == "S"


SEEDS = [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 200))]


@pytest.mark.parametrize("seed", SEEDS)
def test_sigkill_at_any_moment(start_busy, nantrace, seed):
    chance = random.Random(seed)
    faulty_step, is_fault_old = chance.randrange(200), seed % 2
    with start_busy(faulty_step) as program:
        assert program.stdout.readline() == b"started\n"
        wait_until(lambda: any(map(records, process_files(nantrace.trace))))
        if is_fault_old:
            assert program.stdout.readline() == b"fault\n"
            let_the_recorder_have(0.1, program)
        time.sleep(chance.uniform(0, 0.05 if is_fault_old else 0.2))
        program.kill()

    report = nantrace.report()
    assert "was cut short" in gaps(report)
    assert "damaged" not in gaps(report)
    if is_fault_old or report["first"]:
        assert (report["verdict"], report["first"]["step"]) == ("fault", faulty_step)


def test_a_file_cut_at_any_byte_opens_and_says_so(nantrace, actor):
    """A kill can end a file anywhere, even before its first record."""
    nantrace("run", actor, "step", "healthy", "step", "fault")
    (file,) = process_files(nantrace.trace)
    (nantrace.trace / "run.jsonl").unlink()
    whole = file.read_bytes()
    after_fault = whole.index(b"\n", whole.index(b'"reached"'))

    for size in [0, 1, *random.Random(1).sample(range(len(whole) - 1), 40)]:
        file.write_bytes(whole[:size])
        report = nantrace.report()
        assert "was cut short" in gaps(report), size
        assert (report["verdict"] == "fault") == (size >= after_fault), size

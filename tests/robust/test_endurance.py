"""Many threads, and many launches."""

import re
import subprocess
from pathlib import Path

import pytest
from ordeals import SET_UP_OPS, ending, finish, read_until_waiting

THREADS = 32
OPS_IN_A_THREAD = 12


@pytest.mark.simulator
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_32_threads_on_32_streams_have_no_data_race(ordeal, nantrace, build, seed):
    script = f"threads {THREADS} steps 2 graph"
    expected = ending(ordeal.untraced(script))
    runtime = subprocess.check_output(["cc", "-print-file-name=libtsan.so"], text=True).strip()
    ordeal.program = build / "tests/robust/ordeal-tsan"
    ordeal.shim = f"{runtime} {build}/tests/robust/tsan/libnantrace.so"

    # The simulator stands for the GPU, whose writes no sanitizer would see.
    result = ordeal.traced(script, SIM_SEED=seed, TSAN_OPTIONS="ignore_noninstrumented_modules=1")

    assert "ThreadSanitizer" not in result.stderr, result.stderr
    assert ending(result) == expected
    report = nantrace.report()
    assert report["verdict"] == "clean"
    assert report["coverage"]["ops"] > SET_UP_OPS + THREADS * OPS_IN_A_THREAD


def resident_megabytes(program):
    status = Path(f"/proc/{program.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024


@pytest.mark.cuda
@pytest.mark.parametrize("launches", [pytest.param(1_000_000, marks=pytest.mark.long)])
def test_memory_stays_flat(ordeal, nantrace, launches):
    tenth = launches // 10
    with ordeal.start(f"launches {tenth} wait launches {9 * tenth} wait") as program:
        read_until_waiting(program)
        early = resident_megabytes(program)
        print(file=program.stdin, flush=True)
        read_until_waiting(program)
        late = resident_megabytes(program)
        assert finish(program, "").returncode == 0

    coverage = nantrace.report()["coverage"]
    print(f"{early:.1f} MB after a tenth, {late:.1f} MB at the end", coverage)
    assert coverage["ops"] + coverage["dropped"] >= launches
    assert late - early < 16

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
    ordeal.shim = f"{runtime} {build}/tests/robust/tsan/libnantrace.so"

    result = ordeal.traced(script, SIM_SEED=seed)

    assert "ThreadSanitizer" not in result.stderr, result.stderr
    assert ending(result) == expected
    report = nantrace.report()
    assert report["verdict"] == "clean"
    assert report["coverage"]["ops"] > SET_UP_OPS + THREADS * OPS_IN_A_THREAD


def resident_megabytes(program):
    status = Path(f"/proc/{program.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024


@pytest.mark.cuda
@pytest.mark.parametrize("scanned_of_500", [10, pytest.param(500, marks=pytest.mark.long)])
def test_a_million_launches_leave_memory_flat(ordeal, nantrace, scanned_of_500):
    script = f"launches 100000 {scanned_of_500} wait launches 900000 {scanned_of_500} wait"
    with ordeal.start(script) as program:
        read_until_waiting(program)
        early = resident_megabytes(program)
        print(file=program.stdin, flush=True)
        read_until_waiting(program)
        late = resident_megabytes(program)
        assert finish(program, "").returncode == 0

    coverage = nantrace.report()["coverage"]
    print(f"{early:.1f} MB after a tenth, {late:.1f} MB at the end")
    assert coverage["inferred"] == 1_000_000
    assert late - early < 16  # under 20 bytes a launch; a full queue can take most of that

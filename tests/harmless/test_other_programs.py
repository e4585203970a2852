"""Programs that do not use CUDA inherit the shim too. They must not notice it."""

import errno
import sys

import pytest
from command_line import has_cuda_driver

PYTHON = """
import ctypes, ctypes.util, multiprocessing, os, subprocess, threading

libm = ctypes.CDLL("libm.so.6")
libm.cos.restype = ctypes.c_double
print(libm.cos(ctypes.c_double(0)), hasattr(libm, "cuLaunchKernel"))
try:
    libm.no_such_function
except AttributeError as error:
    print(error)

with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(abs, [-1, -2]))

threads = [threading.Thread(target=subprocess.run, args=(["echo", "child"],)) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
"""

GCC = """
echo 'int main(void) { return 42; }' >a.c && gcc -O2 a.c && cksum a.out && ./a.out
echo "status $?"; rm a.c a.out
"""

GIT = """
export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=a,EMAIL=a@b,DATE='1000000000 +0000'}
git init -q repository && cd repository && echo text >file && git add file &&
    git commit -qm first && git gc -q && git log --stat; cd .. && rm -rf repository
"""

PIPELINE = "echo $(echo a | tr a b); (exit 3); echo $?; yes | head -n 1; exec echo last"

PROGRAMS = {
    "sh": (["sh", "-c", PIPELINE], "b\n3\ny\nlast\n"),
    "bash": (["bash", "-c", PIPELINE], "b\n3\ny\nlast\n"),
    "gcc": (["sh", "-c", GCC], "status 42"),
    "git": (["bash", "-c", GIT], "1 file changed"),
    "python": ([sys.executable, "-uc", PYTHON], "[1, 2]\n" + "child\n" * 4),
    "descriptors": (["ls", "/proc/self/fd"], "2\n"),
    "signals": (["grep", "^Sig[BIC]", "/proc/self/status"], "SigCgt"),
}

# What the actor does first: nothing, or something that makes the tracer start recording.
either_state = pytest.mark.parametrize("prelude", [[], ["fault"]], ids=["idle", "recording"])


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_runs_unchanged_and_leaves_no_file(unchanged, tmp_path, name):
    command, expected = PROGRAMS[name]
    assert expected in unchanged(*command)
    assert list(tmp_path.iterdir()) == []


def test_no_thread_is_started(unchanged, actor):
    assert unchanged(actor, "threads") == "threads 1\n"


@either_state
def test_cxx_that_a_c_host_loads_late_can_unwind(unchanged, actor, build, prelude):
    output = unchanged(actor, *prelude, "plugin", build / "tests/harmless/unwinding.so")
    assert output.splitlines() == [
        "destroyed on throw",
        "caught",
        "destroyed on pthread_exit",
        "destroyed on pthread_cancel",
    ]


@either_state
def test_dlsym_from_a_local_plugin(unchanged, actor, build, prelude):
    output = unchanged(actor, *prelude, "plugin", build / "tests/harmless/lookups.so")
    assert output.startswith("default: the plugin's\nnext: the neighbour's\n")
    assert output.count("cuLaunchKernel: missing") == 4


def test_a_missing_driver_still_fails_to_load(unchanged):
    unchanged(
        sys.executable,
        "-c",
        "import ctypes; ctypes.CDLL('libcuda.so.1')",
        status=0 if has_cuda_driver() else 1,
    )


def test_starting_to_record_leaves_no_error_behind(unchanged, actor):
    assert unchanged(actor, "fault-showing-errors") == f"errno {errno.EDOM}, dlerror none\n"


@pytest.mark.parametrize("place", ["before", "after"])
def test_beside_jemalloc(unchanged, nantrace, actor, build, place):
    jemalloc = {place: ["libjemalloc.so.2"]}
    assert int(unchanged("grep", "-c", "jemalloc", "/proc/self/maps", **jemalloc)) > 0
    unchanged(sys.executable, "-uc", PYTHON, **jemalloc)

    plugin = build / "tests/harmless/lookups.so"
    unchanged(actor, "fault", "plugin", plugin, "fork", "other-fault", "join", **jemalloc)
    assert nantrace.report()["verdict"] == "fault"

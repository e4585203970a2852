"""Building the adapter once, and going on without it."""

import subprocess

import pytest

BUILDING = "building the adapter"


@pytest.fixture(scope="module")
def built_adapter(build, python):
    """A real one, which a stand-in for the compiler can hand over."""
    program = "import sys, torch; print(sys.modules['_nantrace_adapter'].__file__)"
    traced = ["env", f"LD_PRELOAD={build}/lib/libnantrace.so", python("cpu"), "-c", program]
    return subprocess.check_output(traced, text=True).strip()


@pytest.fixture
def run(nantrace, python, overflow):
    """Starts some ranks at once, with a cache of their own."""

    def start(compiler, ranks=1):
        script = f'for rank in $(seq {ranks}); do RANK=$rank "$0" overflow.py & done; wait'
        env = {"NANTRACE_CACHE": nantrace.folder / "cache", "CXX": compiler}
        result = nantrace("run", "sh", "-c", script, python("cpu"), env=env)
        assert (result.returncode, result.stdout.count("finished")) == (0, ranks), result.stderr
        return result.stderr

    return start


def calls(compiler):
    return compiler.with_suffix(".calls").read_text().count("\n")


@pytest.mark.parametrize("ranks", [2, pytest.param(8, marks=pytest.mark.long)])
def test_ranks_build_it_once_and_later_runs_need_no_compiler(
    nantrace, run, compiler, built_adapter, ranks
):
    slow = compiler(f'sleep 3; cp "{built_adapter}" "$output"')
    assert (run(slow, ranks).count(BUILDING), calls(slow)) == (1, 1)
    assert nantrace.report()["coverage"]["processes"] == ranks

    assert BUILDING not in run("/no/such/compiler")
    assert nantrace.report()["verdict"] == "fault"


def test_no_compiler(nantrace, run):
    assert "CXX names /no/such/compiler, which cannot be run" in run("/no/such/compiler")
    report = nantrace.report()
    assert report["verdict"] == "unobserved"
    assert "CXX names /no/such/compiler" in str(report["unobserved"])


@pytest.mark.long
def test_a_build_that_fails_is_tried_once_and_keeps_its_log(nantrace, run, compiler):
    failing = compiler("echo out of memory; exit 1")
    said = run(failing, ranks=2)
    (log,) = nantrace.folder.glob("cache/adapters/*/failed.log")
    assert f"mend what {log} names" in said
    assert "out of memory" in log.read_text()
    assert calls(failing) == 1


def test_an_adapter_that_does_not_work(nantrace, run, compiler):
    assert "failed its self-test" in run(compiler('echo nonsense >"$output"'))
    assert nantrace.report()["verdict"] == "unobserved"


def test_nothing_is_loaded_from_a_cache_that_others_can_write(
    nantrace, run, compiler, built_adapter
):
    copying = compiler(f'cp "{built_adapter}" "$output"')
    run(copying)
    (nantrace.folder / "cache/adapters").chmod(0o777)
    assert "other users can write to" in run(copying)
    assert nantrace.report()["verdict"] == "unobserved"


@pytest.mark.cuda
def test_without_it_cuda_calls_are_still_checked(nantrace, python, on_gpu):
    program = (
        "import torch\n"
        "big = torch.full((8, 8), 300.0, dtype=torch.float16).cuda()\n"
        "print((big @ big).cpu()[0, 0].item())\n"
    )
    env = {"NANTRACE_CACHE": nantrace.folder / "cache", "CXX": "/no/such/compiler"}
    result = nantrace("run", python("cuda"), "-c", program, under=on_gpu([]), env=env)
    assert result.stdout == "inf\n"
    assert nantrace.report()["first"]["op"].startswith("cublas")


@pytest.mark.long
def test_doctor_builds_it_ahead(nantrace, python, compiler, built_adapter):
    copying = compiler(f'cp "{built_adapter}" "$output"')
    env = {"NANTRACE_CACHE": nantrace.folder / "cache", "CXX": copying}
    result = nantrace("doctor", "--python", python("cpu"), env=env)
    assert result.returncode == 0, result.stdout
    assert any(line.split()[:2] == ["ok", "pytorch"] for line in result.stdout.splitlines())
    assert len(list(nantrace.folder.glob("cache/adapters/*/adapter.so"))) == 1


def test_doctor_fails_on_a_python_that_lacks_pytorch(nantrace, python):
    result = nantrace("doctor", "--python", python("tools"))
    assert result.returncode == 1
    assert "has no PyTorch" in result.stdout

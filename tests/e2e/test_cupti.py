"""`run --cupti`: programs/unhooked.cu."""

import json
import subprocess

import pytest

pytestmark = pytest.mark.cuda

SQUARE = "square<__half>"

AGAINST_THE_HEADERS = """
#include <stddef.h>
#include <cupti.h>
#include "tracer/sources/cupti_abi.h"

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #theirs);
#define SAME_ID(name, id) SAME(id, CUPTI_DRIVER_TRACE_CBID_##name)
#define SAME_PLACE(field) SAME(offsetof(nt_cupti_call, field), offsetof(CUpti_CallbackData, field))

NT_CUPTI_LAUNCHES(SAME_ID)
SAME(NT_CUPTI_API_ENTER, CUPTI_API_ENTER)
SAME(NT_CUPTI_DRIVER_DOMAIN, CUPTI_CB_DOMAIN_DRIVER_API)
SAME(NT_CUPTI_HAS_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
SAME(NT_CUPTI_UNKNOWN_ERROR, CUPTI_ERROR_UNKNOWN)
SAME_PLACE(callbackSite)
SAME_PLACE(functionName)
SAME_PLACE(symbolName)
"""


def test_a_launch_that_passed_no_hook_is_counted_named_and_suspected(twins):
    run = twins("unhooked past_the_hooks", "--cupti")
    assert "only CUPTI saw it" in run.fault(SQUARE, "unknown", "uncertain")["doubt"]
    assert run.coverage["cupti"] == {"launches": 3, "missed": 1}
    assert run.unchecked() == {SQUARE: 1}
    assert "3 launches, of which 1 passed no hook" in " ".join(run.stderr.split())


def test_cupti_is_left_alone_unless_it_is_asked_for(scenario):
    run = scenario("unhooked past_the_hooks healthy")
    assert (run.coverage.get("cupti"), run.unchecked()) == (None, {})


@pytest.mark.parametrize("words", ["blas nested_calls", "graphs read_every_replay"])
def test_no_launch_is_missed_in_an_ordinary_program(scenario, words):
    run = scenario(f"{words} healthy", "--cupti")
    run.assert_clean()
    assert run.coverage["cupti"]["launches"] > 0
    assert run.coverage["cupti"]["missed"] == 0


def programs_launches(counts):
    """As the simulator counted them. Each of its cuBLAS calls stands for one launch."""
    counted = json.loads(counts.read_text())
    launches = counted["launches"] | counted["blas_calls"]
    return sum(count for name, count in launches.items() if not name.startswith("nantrace_"))


@pytest.mark.simulator
def test_the_count_is_the_simulators(trace, build, tmp_path):
    counts = tmp_path / "counts"
    command = [build / "tests/e2e/steps", "read_every_step", "healthy"]
    run = trace(command, "--cupti", SIM_COUNTS=counts)
    assert run.coverage["cupti"]["launches"] == programs_launches(counts)


@pytest.mark.simulator
@pytest.mark.long
def test_every_launch_of_a_gpts_training_is_accounted_for(trace, root, build, tmp_path):
    counts = tmp_path / "counts"
    command = [root / "tests/python", "cuda", root / "tests/e2e/programs/gpt_steps.py"]
    stand_in = build / "sim/libcupti.so"
    run = trace(command, "--cupti", SIM_COUNTS=counts, NANTRACE_CUPTI_LIBRARY=stand_in)
    assert len(run.printed("loss")) == 2, run.stderr
    run.assert_clean()
    assert run.coverage["cupti"] == {"launches": programs_launches(counts), "missed": 0}
    assert run.coverage["unchecked"] == 0


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("profiler_first", "a profiler or debugger is using CUPTI"),
        ("profiler_later", "to let a profiler use CUPTI"),
    ],
)
def test_a_profiler_gets_the_subscription(scenario, name, note):
    run = scenario(f"unhooked {name} healthy", "--cupti")
    assert run.printed("profiled") == ["1"]
    assert note in run.stderr
    run.assert_clean()


def test_a_missing_library_is_explained_and_all_else_is_checked(scenario):
    run = scenario("launches chevrons fault", "--cupti", NANTRACE_CUPTI_LIBRARY="libnowhere.so")
    run.fault(SQUARE)
    assert "libcupti cannot be loaded" in run.stderr


@pytest.fixture
def from_environment(root, cache):
    """NVIDIA's own CUPTI comes with each PyTorch."""

    def find(environment, pattern):
        subprocess.run([root / "tests/setup/environment", environment], check=True)
        return next((cache / environment).glob(pattern))

    return find


@pytest.mark.simulator
def test_our_declarations_are_those_of_nvidias_headers(root, from_environment):
    header = from_environment("torch-cpu", "lib/*/site-packages/nvidia/cu*/include/cupti.h")
    command = ["cc", "-fsyntax-only", f"-I{root}", f"-I{header.parent}", "-x", "c", "-"]
    subprocess.run(command, input=AGAINST_THE_HEADERS, text=True, check=True)


@pytest.mark.simulator
def test_nvidias_library_refuses_this_driver_and_that_does_no_harm(trace, build, from_environment):
    library = from_environment("torch-cuda", "lib/libcupti.so.12")
    command = [build / "tests/e2e/launches", "chevrons", "fault"]
    run = trace(command, "--cupti", NANTRACE_CUPTI_LIBRARY=library)
    assert "CUPTI gave error" in run.stderr
    run.fault(SQUARE)

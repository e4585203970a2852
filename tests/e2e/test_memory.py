"""Copies, memsets, kinds of memory and errors: programs/memory.cu."""

import pytest
from traced_run import first_bad

pytestmark = pytest.mark.cuda

SPIKE = 37
SQUARE = "square<__half>"
ILLEGAL_ADDRESS = "700"


@pytest.mark.parametrize(
    "name",
    [
        "device_to_device",
        "asynchronous_copies",
        "pitched_copies",
        "stream_ordered",
        "managed_input",
        "managed_output",
        "origin_freed",
        "before_a_reset",
        "after_a_reset",
    ],
)
def test_a_value_is_followed_to_the_kernel_that_made_it(twins, name):
    run = twins(f"memory {name}")
    assert first_bad(run.fault(SQUARE)) == [SPIKE]
    assert run.unchecked() == {}


@pytest.mark.parametrize(
    "name",
    [
        "copy_that_misses_the_spike",
        "overwritten_by_a_memset",
        "overwritten_from_the_host",
        "free_then_reuse",
    ],
)
def test_an_overflow_that_nobody_sees_is_only_a_note(scenario, name):
    run = scenario(f"memory {name} fault")
    run.assert_clean()
    assert [(note["type"], note["op"]) for note in run.report["notes"]] == [("overflow", SQUARE)]


def test_a_memset_of_nan_is_blamed_when_it_is_read(twins):
    twins("memory memset_of_nan").fault("cuMemsetD8Async", "uninitialized")


def test_an_illegal_access_gives_the_same_error_and_the_run_is_not_clean(scenario):
    run = scenario("memory illegal_access healthy")
    assert run.printed("status") == [ILLEGAL_ADDRESS] * 2
    assert run.report["verdict"] == "warning"
    assert f"CUDA error {ILLEGAL_ADDRESS}" in run.stderr


def test_a_fault_before_an_illegal_access_is_still_reported(scenario):
    scenario("memory illegal_access fault").fault(SQUARE)


@pytest.mark.simulator  # a real driver may load libraries of its own
def test_the_first_op_keeps_a_pending_loader_error(scenario):
    assert scenario("memory first_op_with_a_loader_error_pending healthy").printed("pending") == [
        "1"
    ]


@pytest.mark.simulator
@pytest.mark.parametrize(
    "call",
    [
        "cuCtxGetId",
        "cuStreamGetId",
        "cuDeviceGetName",
        "cuModuleLoadData",
        "cuModuleGetFunction",
        "cuMemHostRegister",
        "cuMemHostGetDevicePointer",
        "cuMemAlloc:3",
        "cuMemsetD8Async",
        "cuLaunchKernel:1",
        "cuLaunchKernel:3",
        "cuKernelGetParamInfo",
    ],
)
def test_a_failure_of_the_tracers_own_call_spares_the_program(scenario, trace, build, call):
    undisturbed = scenario("memory before_a_reset fault")
    run = trace([build / "tests/e2e/memory", "before_a_reset", "fault"], SIM_FAIL=call)
    assert (run.status, run.stdout) == (0, undisturbed.stdout), run.stderr
    assert run.report["verdict"] in ("warning", "unobserved"), run.stderr

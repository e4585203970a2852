"""The stand-ins answer as the real driver, runtime and cuBLAS do, and serve real programs."""

import json
import os
import subprocess

import pytest

pytestmark = pytest.mark.simulator

INVALID_VALUE, INVALID_HANDLE, ILLEGAL_ADDRESS, DESTROYED, NOT_SUPPORTED = 1, 400, 700, 709, 801
BLAS_NOT_INITIALIZED, BLAS_INVALID_VALUE = 1, 7

DRIVER_SCENARIOS = {
    "modules": {
        "through_extra": 5,
        "variable": 42,
        "offset": 8,
        "past_the_parameters": INVALID_VALUE,
        "after_unload": INVALID_HANDLE,
    },
    "kernels_and_functions": {
        "launched": 3,
        "named": 1,
        "kernel_as_function": INVALID_HANDLE,
        "function_as_kernel": INVALID_HANDLE,
    },
    "other_launches": {"order": 12, "too_many_threads": 1},
    "contexts": {
        "module_of_another_context": INVALID_HANDLE,
        "from_peer": 9,
        "after_reset": DESTROYED,
        "new_id": 1,
        "old_memory": INVALID_VALUE,
    },
    "virtual_memory": {
        "through_alias": 7,
        "range_is_one_piece": 1,
        "pieces_in_attribute": 3,
        "unmapped": ILLEGAL_ADDRESS,
    },
    "pointer_types": {"pageable": 0, "registered": 1, "pinned": 1, "device": 2, "managed": 3},
    "boxes": {"bytes": 99_26_99_30_41_42_45_46},
    "symbols": {"value": 42, "past_the_end": INVALID_VALUE},
}

REFERENCE_SCENARIOS = {
    "blas": "gemms batches mixed_precision vectors device_pointer_mode every_pattern half_sums",
    "lt": "row_major_batches relu_forward_and_backward gelu_forward_and_backward input_sums "
    "fp8_with_scales",
}


@pytest.mark.parametrize("name", DRIVER_SCENARIOS)
def test_driver(scenario, name):
    assert scenario("13/driver", name, SIM_DEVICES=2).shown == DRIVER_SCENARIOS[name]


def test_lookups_go_by_name_version_and_flags(scenario):
    shown = scenario("13/driver", "lookups").shown
    assert len(shown) == 10
    assert [name for name, holds in shown.items() if not holds] == []


def test_a_function_that_is_not_written_says_so(scenario):
    outcome = scenario("13/driver", "stub")
    assert outcome.shown == {"status": NOT_SUPPORTED}
    assert "cudaIpcGetMemHandle is not simulated" in outcome.stderr


@pytest.mark.parametrize(
    ("program", "name"),
    [(program, name) for program, names in REFERENCE_SCENARIOS.items() for name in names.split()],
)
def test_blas_equals_a_plain_reference(scenario, program, name):
    wrong_elements = scenario(f"13/{program}", name).shown
    assert wrong_elements
    assert wrong_elements == dict.fromkeys(wrong_elements, 0)


def test_blas_checks_its_arguments_and_bounds(scenario):
    outcome = scenario("13/blas", "misuse")
    assert outcome.shown == {"short_ld": BLAS_INVALID_VALUE, "long_ld": 0, "wait": ILLEGAL_ADDRESS}
    assert "illegal address in cublasSgemm_v2" in outcome.stderr


@pytest.mark.parametrize(
    ("name", "calls", "result_waits"),
    [
        ("mixed_precision", {"cublasGemmEx": 2}, 0),
        ("device_pointer_mode", {"cublasSnrm2_v2": 1, "cublasSgemm_v2": 1}, 0),
        ("vectors", {"cublasSdot_v2": 1, "cublasSnrm2_v2_64": 1}, 2),
    ],
)
def test_blas_calls_and_their_waits_are_counted(scenario, tmp_path, name, calls, result_waits):
    scenario("13/blas", name, SIM_COUNTS=tmp_path / "counts")
    counts = json.loads((tmp_path / "counts").read_text())
    assert calls.items() <= counts["blas_calls"].items()
    assert counts["waits"].get("cuMemcpyDtoHAsync", 0) == result_waits
    assert counts["launches"] == {}


def test_lt_descriptors_answer_as_the_real_library_does(scenario):
    real = scenario("13/lt", "attributes", simulated=False).shown
    assert real["layout4_value"] == 5
    assert scenario("13/lt", "attributes").shown == real


@pytest.mark.parametrize("preload", [1, 0])
def test_cuda_12_and_13_share_a_process(scenario, preload):
    outcome = scenario("13/two_versions", "side_by_side", SIM_PRELOAD=preload)
    assert outcome.shown == {
        "older": 12,
        "newer": 13,
        "shared_number": 6,
        "wrong_handle": BLAS_NOT_INITIALIZED,
        "cublas_is_global": preload,
    }
    assert "handle that it did not make" in outcome.stderr


def test_run_keeps_a_commands_input_output_status_and_preloads(root):
    done = subprocess.run(
        [root / "tests/sim/run", "sh", "-c", 'cat; echo "${LD_PRELOAD%%:*}"; exit 3'],
        env={**os.environ, "LD_PRELOAD": "libm.so.6"},
        input="typed\n",
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, done.stderr) == (3, "typed\nlibm.so.6\n", "")


@pytest.mark.parametrize(
    ("allocator", "features"),
    [
        (
            "backend:native",
            "training_without_cudnn ddp_over_gloo streams_events_and_pinned_memory graphs "
            "kernels_compiled_at_run_time fp8_products freeing_the_cache",
        ),
        ("expandable_segments:True", "training_without_cudnn freeing_the_cache"),
    ],
)
def test_pytorch(root, on_gpu, allocator, features):
    script = root / "tests/sim/programs/torch_features.py"
    done = subprocess.run(
        on_gpu([root / "tests/python", "cuda", "-I", script, *features.split()]),
        env={**os.environ, "PYTORCH_ALLOC_CONF": allocator},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert set(features.split()) <= set(done.stdout.splitlines())
    assert "sim:" not in done.stderr

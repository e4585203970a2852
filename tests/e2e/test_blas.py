"""cuBLAS and cuBLASLt calls: programs/blas.cu and programs/plugins.cu."""

import re
import subprocess

import pytest
from traced_run import bad_operand, first_bad, place_of

pytestmark = pytest.mark.cuda

ROWS, COLUMNS, BATCHES, ROW, COLUMN = 32, 16, 3, 11, 5

# By a part of the function's name; the first that matches holds.
FIRST_BAD = {
    "batched": [BATCHES - 1, COLUMN, ROW],
    "gemm": [COLUMN, ROW],
    "gemv|axpy|scal": [ROW],
    "dot|nrm2": [0],
}


def hooked_functions(build):
    command = ["nm", "--dynamic", "--defined-only", build / "lib/libnantrace.so"]
    exports = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return set(re.findall(r"\bcublas\w+", exports))


def test_every_hooked_function_is_named_with_its_line_and_element(twins, build):
    run = twins("blas every_function")
    findings = run.report["findings"]
    assert {f["op"] for f in findings} == hooked_functions(build) - {"cublasLtMatmul"}
    assert [place_of(f["source"]) for f in findings] == run.guilty_places()
    for finding in findings:
        op = finding["op"]
        index = next(index for part, index in FIRST_BAD.items() if re.search(part, op.lower()))
        output = bad_operand(finding)["after"]
        assert (op, finding["cause"], first_bad(finding)) == (op, "overflow", index)
        assert (op, output["pos_inf"], output["nan"]) == (op, 1, 0)
        # Only the GPU knows where an array of pointers leads.
        if not re.search("gemmbatched", op.lower()):
            assert (op, finding["confidence"]) == (op, "certain")


@pytest.mark.parametrize(
    ("name", "op", "arg", "index"),
    [
        ("transposes", "cublasSgemm_v2", "C", [COLUMN, ROW]),
        ("transposed_gemv", "cublasSgemv_v2", "y", [ROW]),
        ("alpha_on_the_device", "cublasSgemm_v2", "C", [0, ROW]),
        ("result_on_the_device", "cublasSdot_v2", "result", [0]),
        ("negative_increments", "cublasSaxpy_v2", "y", [ROW]),
        ("broadcast_batch", "cublasSgemmStridedBatched", "C", [BATCHES - 1, COLUMN, ROW]),
        ("lt_plain", "cublasLtMatmul", "D", [COLUMN, ROW]),
        ("lt_row_order", "cublasLtMatmul", "D", [COLUMN, ROW]),
        ("lt_separate_c", "cublasLtMatmul", "D", [COLUMN, ROW]),
        ("lt_bias", "cublasLtMatmul", "D", [COLUMN, ROW]),
        ("lt_aux", "cublasLtMatmul", "aux", [COLUMN, ROW]),
        ("lt_bias_gradient", "cublasLtMatmul", "bias", [0]),
    ],
)
def test_an_overflow_is_placed_exactly(twins, name, op, arg, index):
    run = twins(f"blas {name}")
    fault = run.fault(op)
    assert (bad_operand(fault)["arg"], first_bad(fault)) == (arg, index)
    assert run.coverage["exact"] == run.coverage["ops"]


@pytest.mark.parametrize("name", ["beta_on_the_host", "beta_on_the_device"])
def test_c_is_read_only_if_beta_is_not_zero(twins, name):
    twins(f"blas {name}").fault("cublasSgemm_v2", "uninitialized")


def test_an_infinite_scalar_is_bad_input(twins):
    twins("blas infinite_alpha").fault("cublasSscal_v2", "bad-input")


@pytest.mark.simulator  # a GPU may sum in fp32 all the same
def test_an_accumulator_overflows_though_the_result_would_fit(twins):
    fault = twins("blas half_accumulator").fault("cublasHgemm")
    assert "accumulator" in fault["summary"]


def test_a_value_is_followed_through_arrays_of_pointers(twins):
    twins("blas chained_pointer_arrays").fault("cublasSgemmBatched", confidence="uncertain")


def test_zero_sizes_read_nothing(scenario):
    scenario("blas zero_sizes healthy").assert_clean()


def test_a_refused_call_keeps_its_status_and_spoils_nothing(scenario):
    run = scenario("blas refused_calls healthy")
    assert "0" not in run.printed("status")
    run.assert_clean()


def test_calls_and_launches_inside_a_call_belong_to_it(twins):
    run = twins("blas nested_calls")
    run.fault("cublasGemmEx")
    computing = [site["name"] for site in run.records("site") if site["source"] != "copy"]
    assert computing == ["cublasGemmEx"]


@pytest.mark.simulator
@pytest.mark.parametrize("name", ["every_function_unread", "lt_aux", "beta_on_the_device"])
def test_a_call_has_one_check_before_it_and_at_most_one_after(trace, build, tmp_path, name):
    log = tmp_path / "log"
    trace([build / "tests/e2e/blas", name, "healthy"], SIM_LOG=log)
    # The program launches no kernel of its own, and copies between its calls.
    letters = {"blas": "B", "kernel": "k", "copy": " "}
    queued = "".join(letters.get(line.split()[0], "") for line in log.read_text().splitlines())
    calls = [word for word in queued.split() if "B" in word]
    last_check_is_a_read_backs = name != "every_function_unread"
    assert calls
    assert set(calls) <= ({"kBk", "kBkk"} if last_check_is_a_read_backs else {"kB", "kBk"})


@pytest.mark.simulator
@pytest.mark.parametrize("preload", [1, 0])
def test_plugins_built_with_cuda_12_and_13_each_reach_their_own_cublas(twins, preload):
    run = twins("plugins linked_by_plugins", SIM_PRELOAD=preload)
    in_plugin, in_program, *_ = run.report["first"]["stack"]
    assert run.report["first"]["op"] == "cublasSscal_v2"
    assert in_plugin["object"].endswith("plugin-12")
    assert [place_of(in_program)] == run.guilty_places()


@pytest.mark.simulator
@pytest.mark.parametrize("preload", [1, 0])
def test_dlsym_gives_a_wrapper_for_the_library_that_was_asked(twins, preload):
    twins("plugins found_by_dlsym", SIM_PRELOAD=preload).fault("cublasSscal_v2")

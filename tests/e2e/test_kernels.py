"""Kernels, however they are launched: programs/launches.cu and programs/kernels.cu."""

import pytest
from traced_run import bad_operand, first_bad

pytestmark = pytest.mark.cuda

SPIKE = 37
SQUARE = "square<__half>"

FORMS = [
    "chevrons",
    "runtime_call",
    "extended",
    "cooperative",
    "driver_by_symbol",
    "driver_by_dlsym",
    "driver_by_lookup",
    "packed_arguments",
    "refused_launch",
]
BUILDS = [
    "launches",
    "launches-per-thread",
    pytest.param("launches-12", marks=pytest.mark.simulator),
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("program", BUILDS)
def test_every_form_of_launch_is_checked(scenario, program, form):
    fault = scenario(f"{program} {form} fault").fault(SQUARE)
    assert (fault["format"], first_bad(fault)) == ("fp16", [SPIKE])


@pytest.mark.parametrize("form", FORMS)
def test_a_healthy_launch_is_clean(scenario, form):
    scenario(f"launches {form} healthy").assert_clean()


@pytest.mark.parametrize(
    ("name", "op", "cause", "format_name"),
    [
        ("bf16", "square<__nv_bfloat16>", "overflow", "bf16"),
        ("fp32", "square<float>", "overflow", "fp32"),
        ("fp64", "square<double>", "overflow", "fp64"),
        ("fp8_e4m3", "narrow<__nv_fp8_e4m3>", "cast-overflow", "fp8e4m3"),
        ("fp8_e5m2", "narrow<__nv_fp8_e5m2>", "cast-overflow", "fp8e5m2"),
        ("in_place", SQUARE, "overflow", "fp16"),
        ("zero_divisor", "divide", "divide-by-zero", "fp32"),
        ("carved_tensors", SQUARE, "overflow", "fp16"),
        ("partly_written_output", SQUARE, "overflow", "fp16"),
        ("integers_like_nan", SQUARE, "overflow", "fp16"),
    ],
)
def test_a_kernels_fault_is_placed_exactly(twins, name, op, cause, format_name):
    fault = twins(f"kernels {name}").fault(op, cause)
    assert (fault["format"], first_bad(fault)) == (format_name, [SPIKE])


def test_inf_beyond_a_tensor_is_not_blamed_but_casts_doubt(twins):
    fault = twins("kernels stale_tail").fault(SQUARE, confidence="uncertain")
    assert "past what seemed to be its end" in fault["doubt"]


def test_pointers_are_found_inside_a_struct(twins):
    output = bad_operand(twins("kernels pointers_in_a_struct").fault("scale_tensors"))
    assert (output["arg"], output["format"], output["guessed"]) == ("arg0+24", "fp16", True)


def test_an_untyped_kernel_is_counted_by_name_and_only_suspected(twins):
    run = twins("kernels untyped_kernel")
    run.fault("untyped_square", "unknown", "uncertain")
    assert run.unchecked() == {"untyped_square": 1}


def test_reading_memory_that_was_never_written_is_a_fault(twins):
    twins("kernels unwritten_input").fault("scale<float>", "uninitialized")


def test_nan_from_the_host_is_put_down_to_its_copy(twins):
    twins("kernels nan_from_the_host").fault("cuMemcpyHtoD", "bad-input")


def test_a_mask_is_no_fault_but_the_softmax_of_a_row_that_it_empties_is(twins):
    fault = twins("kernels emptied_row").fault("softmax", "invalid")
    assert bad_operand(fault)["after"]["nan"] == 8


def test_a_kernel_reads_all_the_slices_that_separate_products_wrote(twins):
    twins("steps slices_then_the_whole").fault("cublasHgemm")

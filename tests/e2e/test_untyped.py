"""Formats that are read from a kernel's PTX: programs/untyped.cu."""

import pytest
from traced_run import first_bad

pytestmark = pytest.mark.cuda

SPIKE = 37


@pytest.mark.parametrize(
    ("name", "op", "cause", "operands"),
    [
        ("void_fp16", "square_bytes<__half>", "overflow", ["read fp16", "update fp16"]),
        ("void_fp32", "square_bytes<float>", "overflow", ["read fp32", "update fp32"]),
        (
            "struct_of_three_formats",
            "gather",
            "cast-overflow",
            ["update fp16", "read bf16", "read int32"],
        ),
        ("carried_in_vectors", "square_vectors", "overflow", ["update fp16"]),
        ("loaded_from_text", "compiled_late", "overflow", ["update fp16"]),
    ],
)
@pytest.mark.parametrize(
    "program", ["untyped", pytest.param("untyped-12", marks=pytest.mark.simulator)]
)
def test_the_ptx_gives_formats_and_directions(twins, program, name, op, cause, operands):
    run = twins(f"{program} {name}")
    fault = run.fault(op, cause)
    assert [f"{each['access']} {each['format']}" for each in fault["operands"]] == operands
    assert (first_bad(fault), run.unchecked()) == ([SPIKE], {})

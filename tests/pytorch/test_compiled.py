"""What torch.compile and Triton run is checked, and is compiled as it would be untraced."""

import pytest
from served_run import layout_of, line_of

BAD_STEP = 3
SQUARE = "squared = (scaled * scaled).half()"
LONG, CUDA = pytest.mark.long, pytest.mark.cuda
INDUCTORS = [
    pytest.param("cpu", marks=LONG),
    pytest.param("cpu-old", marks=LONG),
    pytest.param("cuda", marks=[LONG, CUDA]),
]


@pytest.fixture(scope="session")
def caches(tmp_path_factory):
    """Inductor's cache is new, since it holds the lines of the program as that once was."""
    return {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path_factory.mktemp("inductor"))}


@pytest.mark.parametrize("environment", INDUCTORS)
def test_inductor_stays_on_and_computes_the_same(traced, untraced, real_gpu, caches, environment):
    run = traced(environment, "compiled.train", "inductor", False, **caches)
    plain = untraced(environment, "compiled.train", "inductor", False, **caches)
    assert run.result == plain.result
    assert run.result["graphs"] == 1
    run.assert_clean()
    assert "nantrace:" not in run.output
    assert run.report["coverage"]["inferred"] == 0
    assert run.report["steps"]["count"] == 5
    compiled = [op for op in run.ops if op["source"] == "launch"]
    assert {op["phase"] for op in compiled} == {"forward", "backward"}
    assert not any(op["name"] == "aten::mul" and op.get("module") for op in run.ops)

    if environment == "cuda" and not real_gpu:
        again = traced(environment, "compiled.train", "inductor", False, **caches)
        assert again.counts["waits"] == plain.counts["waits"]


@pytest.mark.parametrize("environment", INDUCTORS[:2])
def test_a_fault_in_a_region_on_the_cpu_has_its_line(traced, caches, environment):
    first = traced(environment, "compiled.train", "inductor", True, **caches).fault()
    assert (first["op"], first["step"]) == ("torch.compile region", BAD_STEP)
    assert (first["cause"], first["phase"]) == ("overflow", "forward")
    assert line_of(first["source"]) == "loss = model(batch).float().mean()"


@LONG
@CUDA
def test_a_fault_in_an_inductor_kernel_has_what_was_fused(traced, caches):
    run = traced("cuda", "compiled.train", "inductor", True, **caches)
    first = run.fault()
    assert first["op"].startswith("triton_poi_fused")
    assert (first["step"], first["cause"], first["confidence"]) == (BAD_STEP, "overflow", "certain")
    assert line_of(first["source"]) == SQUARE
    line = first["source"]["line"]
    assert first["fused"] == (
        f"aten.mul (compiled.py:{line - 1}); "
        f"aten.mul, prims.convert_element_type (compiled.py:{line})"
    )
    assert first["fused"].split(";")[0] in run.text()


@pytest.mark.parametrize("backend", [None, "aot_eager"])
def test_the_same_fault_is_found_without_inductor(traced, backend):
    run = traced("cpu", "compiled.train", backend, True)
    first = run.fault()
    assert (first["op"], first["step"]) == ("aten::_to_copy", BAD_STEP)
    assert first["source"]["file"].endswith("compiled.py")
    assert {op.get("micro_batch", 1) for op in run.ops} == {1}, "tracing a backward pass is none"


@pytest.mark.parametrize("environment", ["cpu", pytest.param("cuda", marks=CUDA)])
def test_what_runs_only_to_compile_is_no_op(traced, environment):
    run = traced(environment, "compiled.compile_time_work", NANTRACE_STEPS="0:")
    run.assert_clean()
    assert run.result == [2, 2, 2, 2]
    assert not any("wrote" in operand for op in run.ops for operand in op["operands"])
    assert run.report["coverage"]["inferred"] == 0


@CUDA
def test_a_triton_launch_is_exact(traced):
    run = traced("cuda", "with_triton.square", 300.0)
    op = run.op("square_kernel")
    assert [layout_of(operand) for operand in op["operands"]] == [
        "read source fp32[64] by [1] from 256",
        "read order int64[64] by [1]",
        "update total fp32[1] by [1]",
        "write target fp16[8, 8] by [8, 1]",
    ]
    assert (op["coverage"], op["scalars"]) == ("exact", {"factor": 300})
    first = run.fault()
    assert (first["op"], first["cause"]) == ("square_kernel", "overflow")
    assert line_of(first["source"]).startswith("square_kernel[(1,)](")


@LONG
@CUDA
def test_a_triton_kernel_inside_a_compiled_function_is_exact(traced, caches):
    run = traced("cuda", "with_triton.square", 300.0, True, **caches)
    first = run.fault()
    assert first["op"].startswith("square_kernel")
    assert first["fused"] is None
    assert line_of(first["source"]).startswith("square_kernel[(1,)](")
    accesses = [operand["access"] for operand in run.op(first["op"])["operands"]]
    assert accesses == ["read", "read", "update", "write"]


@LONG
@CUDA
def test_an_autotuners_trials_are_no_ops(traced, real_gpu):
    run = traced("cuda", "with_triton.autotune")
    run.assert_clean()
    assert run.result == 64
    assert run.op("scale_kernel")["operands"][0]["after"]["max"] == 1
    assert real_gpu or run.counts["launches"]["scale_kernel"] == 3

"""A kernel that is launched outside the dispatcher is an op of its own, in PyTorch's terms."""

import pytest
from served_run import layout_of, line_of

pytestmark = pytest.mark.cuda

BAD_STEP = 3
CALLS = {
    "ctypes": "self.library.launch_scan(*inputs.shape, *tensors, None)",
    "pybind": "return extension.scan(inputs, gates, decays)",
}


@pytest.fixture(scope="session")
def paths(kernels, tmp_path_factory):
    return {"ctypes": kernels, "pybind": str(tmp_path_factory.mktemp("extension"))}


@pytest.fixture(params=["ctypes", pytest.param("pybind", marks=pytest.mark.long)])
def binding(request):
    return request.param


def test_a_healthy_extension_is_clean(traced, untraced, real_gpu, paths, binding):
    plain = untraced("cuda", "extensions.train", binding, paths[binding], None)
    run = traced("cuda", "extensions.train", binding, paths[binding], None)
    run.assert_clean()
    assert run.result == plain.result
    assert real_gpu or run.counts["waits"] == plain.counts["waits"]

    forward, backward = [op for op in run.ops if op["source"] == "launch" and op["step"] == 0]
    assert (forward["phase"], forward["module"]) == ("forward", "mixer")
    assert forward["line"] == CALLS[binding]
    assert (backward["phase"], backward["module"]) == ("backward", "mixer")
    assert backward["node"] == "ScanBackward"

    _, _, decays, outputs = forward["operands"]
    assert (decays["name"], decays["format"], decays["sizes"]) == ("mixer.decays", "fp32", [8])
    assert layout_of(outputs) == "write arg0+32 fp16[8, 32] by [32, 1]"
    (reader,) = [op for op in run.ops if op["id"] == forward["id"] + 1]
    assert reader["operands"][0]["writer"] == forward["id"]


@pytest.mark.parametrize("fault", ["overflow", "nan"])
def test_the_kernel_is_named_and_not_the_op_after_it(traced, paths, binding, fault):
    first = traced("cuda", "extensions.train", binding, paths[binding], fault).fault()
    assert "selective_scan_kernel" in first["op"]
    assert (first["step"], first["phase"], first["module"]) == (BAD_STEP, "forward", "mixer")
    assert first["cause"] in ("overflow", "cast-overflow")
    assert first["confidence"] == "certain"
    assert line_of(first["source"]) == CALLS[binding]


@pytest.mark.long
def test_a_call_that_refuses_a_dtype_is_reported_with_its_tensors(traced, paths):
    run = traced("cuda", "extensions.train", "pybind", paths["pybind"], "dtype", status=1)
    assert "expected scalar type Float but found Half" in run.output
    first = run.report["first"]
    assert (run.report["verdict"], first["cause"]) == ("crash", "dtype-mismatch"), run.text()
    assert (first["op"], first["step"], first["module"]) == ("selective_scan.scan", 3, "mixer")
    assert line_of(first["source"]) == CALLS["pybind"]
    formats = {operand["arg"]: operand["format"] for operand in first["operands"]}
    assert formats == {"inputs": "fp16", "gates": "fp16", "decays": "fp16"}

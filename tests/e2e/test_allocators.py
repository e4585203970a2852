"""Kinds of memory, several GPUs and TMA descriptors: programs/allocators.cu."""

import pytest
from traced_run import bad_operand, first_bad

pytestmark = pytest.mark.cuda

SPIKE = 37
SQUARE = "square<__half>"


@pytest.fixture
def allocators(scenario, real_gpu):
    """The faulty run, given that the healthy one is clean."""

    def run(name):
        healthy = scenario(f"allocators {name} healthy", SIM_DEVICES=2)
        if real_gpu and healthy.printed("lacks"):
            pytest.skip(f"this machine lacks {healthy.printed('lacks')[0]}")
        healthy.assert_clean()
        return scenario(f"allocators {name} fault", SIM_DEVICES=2)

    return run


@pytest.mark.parametrize(
    "name",
    [
        "across_two_pieces",
        "neighbour_unmapped",
        "reserved_anew",
        "pool_reused",
        "pinned",
        "registered",
        "copied_to_another_gpu",
        "read_back_from_another_gpu",
        "written_on_a_peer",
    ],
)
def test_the_kernel_is_checked_wherever_its_tensors_lie(allocators, name):
    run = allocators(name)
    assert first_bad(run.fault(SQUARE)) == [SPIKE]
    assert run.unchecked() == {}


def test_memory_that_the_gpu_cannot_reach_is_not_read(allocators):
    run = allocators("unused_pointer_to_another_gpu")
    assert "another GPU" in run.fault("square_first", confidence="uncertain")["doubt"]


@pytest.mark.parametrize(
    ("name", "sizes", "index"),
    [
        ("descriptors", [8, 16], [2, 5]),
        ("descriptor_readdressed", [8, 16], [2, 5]),
        ("descriptors_with_gaps", [120], [SPIKE]),
    ],
)
def test_a_tma_descriptor_gives_its_tensor(allocators, name, sizes, index):
    run = allocators(name)
    fault = run.fault("square_tiles")
    assert (bad_operand(fault)["sizes"], first_bad(fault), fault["format"]) == (
        sizes,
        index,
        "fp16",
    )
    assert run.unchecked() == {}


@pytest.mark.long
@pytest.mark.parametrize("allocator", ["expandable_segments:True", "backend:cudaMallocAsync"])
@pytest.mark.parametrize("way", ["eager", "whole_step"])
def test_pytorchs_other_allocators(trace, root, allocator, way):
    script = root / "tests/e2e/programs/torch_graphs.py"
    run = trace([root / "tests/python", "cuda", script, way, "fault"], PYTORCH_ALLOC_CONF=allocator)
    fault = run.report["first"]
    assert (fault["op"], fault["step"], fault["confidence"]) == ("aten::mul", 18, "certain")
    assert (run.status, run.unchecked()) == (0, {})


@pytest.mark.long
def test_pytorch_on_a_gpu_that_is_not_the_current_one(trace, root, real_gpu):
    script = root / "tests/e2e/programs/torch_two_gpus.py"
    command = [root / "tests/python", "cuda", script]
    run = trace(command, PYTORCH_ALLOC_CONF="expandable_segments:True", SIM_DEVICES=2)
    if real_gpu and run.printed("lacks"):
        pytest.skip("this machine lacks a second GPU")
    assert (run.status, run.printed("sum")) == (0, ["inf"]), run.stderr
    assert (run.report["first"]["op"], run.unchecked()) == ("aten::mul", {})

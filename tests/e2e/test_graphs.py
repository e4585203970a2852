"""CUDA graphs: programs/graphs.cu and programs/torch_graphs.py."""

import subprocess

import pytest
from traced_run import first_bad

pytestmark = pytest.mark.cuda

SPIKE, REPLAYS, BAD_REPLAY = 37, 20, 15
WARM_UP, TURNS = 3, 18
SQUARE, SCALE = "square<__half>", "scale<__half>"


@pytest.mark.parametrize(
    "words",
    [
        "graphs read_every_replay",
        "graphs read_at_the_end",
        "graphs thread_local_mode",
        "graphs relaxed_mode",
        "graphs marked_steps_on_two_streams",
        "graphs-per-thread read_every_replay",
    ],
)
def test_a_fault_on_the_16th_replay_is_found_at_its_step(twins, words):
    run = twins(words)
    fault = run.fault(SCALE)
    assert (fault["step"], first_bad(fault)) == (BAD_REPLAY, [SPIKE])
    assert (run.report["steps"]["count"], run.unchecked()) == (REPLAYS, {})


@pytest.mark.parametrize(
    "name",
    [
        "two_branches",
        "beside_a_capture",
        "memory_of_the_graph",
        "updated_from_another_capture",
        "captured_again_and_again",
        "after_a_spoilt_capture",
    ],
)
def test_the_captured_kernel_is_named(twins, name):
    run = twins(f"graphs {name}")
    assert first_bad(run.fault(SQUARE)) == [SPIKE]
    assert run.unchecked() == {}


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("executable_edited", "has been edited"),
        ("last_node_edited", "has been edited"),
        ("node_added_after_capture", "has been edited"),
        ("node_added_during_capture", "added by hand"),
        ("cloned_and_edited", "built by hand or cloned"),
        ("built_by_hand", "built by hand or cloned"),
        ("unused_argument_freed", "has been freed"),
    ],
)
def test_a_graph_that_is_not_as_captured_is_counted_and_only_suspected(twins, name, reason):
    run = twins(f"graphs {name}")
    assert reason in run.fault("cuGraphLaunch", "unknown", "uncertain")["doubt"]
    assert run.unchecked() == {"cuGraphLaunch": 1}


def test_graphs_can_be_left_alone(scenario):
    run = scenario("graphs read_every_replay healthy", NANTRACE_GRAPHS=0)
    assert run.unchecked()["cuGraphLaunch"] == REPLAYS


@pytest.mark.long
def test_results_go_round_the_ring(scenario):
    run = scenario("graphs long_graph_many_times fault")
    assert run.fault(SQUARE)["step"] == 159
    assert (run.coverage["inferred"], run.coverage["dropped"]) == (150 * 160, 0)


@pytest.fixture
def torch_graphs(root):
    return [root / "tests/python", "cuda", root / "tests/e2e/programs/torch_graphs.py"]


def ways(*names, by_default=()):
    marks = {name: [] if name in by_default else [pytest.mark.long] for name in names}
    return pytest.mark.parametrize("way", [pytest.param(n, marks=marks[n]) for n in names])


@ways("eager", "whole_step", "optimizer_outside", "inference", by_default=["whole_step"])
def test_pytorchs_fault_is_at_the_same_step_however_it_is_run(trace, torch_graphs, way):
    run = trace([*torch_graphs, way, "fault"])
    fault = run.report["first"]
    assert (fault["op"], fault["module"], fault["cause"]) == ("aten::mul", "1", "overflow")
    assert (fault["step"], fault["confidence"]) == (WARM_UP + BAD_REPLAY, "certain")
    assert "# guilty" in run.stderr
    assert (run.report["steps"]["count"], run.unchecked()) == (WARM_UP + TURNS, {})


@ways("whole_step", "optimizer_outside", "inference")
def test_pytorchs_healthy_graph_is_clean_and_gives_the_same_results(
    trace, torch_graphs, on_gpu, way
):
    command = [*torch_graphs, way, "healthy"]
    untraced = subprocess.run(on_gpu(command), capture_output=True, text=True, check=True)
    run = trace(command)
    assert (run.status, run.stdout) == (0, untraced.stdout), run.stderr
    run.assert_clean()

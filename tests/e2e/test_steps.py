"""Steps, the C API, and what is written when: programs/steps.cu."""

import signal
import subprocess

import pytest
from traced_run import Run, bad_operand

pytestmark = pytest.mark.cuda

GEMM = "cublasHgemm"
STEPS, BAD_STEP, OPS_PER_STEP = 30, 13, 6


def steps_of(run):
    steps = run.report["steps"]
    return steps["how"], steps["count"], steps["begin_at"]


@pytest.mark.parametrize(
    ("name", "head"),
    [
        ("read_every_step", "load_batch"),
        ("read_every_tenth_step", "load_batch"),
        ("read_at_the_end", "load_batch"),
        ("after_a_warm_up", "load_batch"),
        ("layers_alone", GEMM),
    ],
)
def test_steps_are_inferred(twins, name, head):
    run = twins(f"steps {name}")
    assert run.fault(GEMM)["step"] == BAD_STEP
    assert steps_of(run) == ("inferred", STEPS, head)


@pytest.mark.parametrize(
    ("glob", "count", "step"),
    [("load_*", STEPS, BAD_STEP), ("cublas?gemm", 3 * STEPS, 3 * BAD_STEP + 1)],
)
def test_step_on_names_the_op_that_begins_a_step(scenario, glob, count, step):
    run = scenario("steps read_at_the_end fault", "--step-on", glob)
    assert run.fault(GEMM)["step"] == step
    assert steps_of(run)[:2] == ("kernel", count)


def test_a_glob_that_matches_nothing_is_pointed_out(scenario):
    run = scenario("steps read_at_the_end fault", "--step-on", "no_such_kernel")
    run.fault(GEMM)
    assert "no op matched --step-on" in run.stderr


def test_the_steps_that_are_asked_for_are_written_op_by_op(scenario):
    run = scenario("steps read_every_step healthy", "--steps", "20:21")
    assert [step["step"] for step in run.records("step") if step.get("whole")][-2:] == [20, 21]
    assert [op["step"] for op in run.records("op")].count(21) == OPS_PER_STEP
    assert run.nantrace("replay", "--step", "21").stdout.count(GEMM) == 3


def test_a_fault_that_repeats_is_one_finding(twins):
    fault = twins("steps again_and_again").fault(GEMM)
    assert (fault["step"], fault["last_step"]) == (BAD_STEP, STEPS - 1)
    assert fault["count"] == STEPS - BAD_STEP


def test_a_birth_is_found_long_before_its_symptom(scenario):
    fault = scenario("steps long_before_its_symptom fault").fault(GEMM)
    assert (fault["step"], fault["symptom"]["step"]) == (BAD_STEP, 299)


def test_a_long_healthy_run_leaves_little_more_than_a_line_for_each_step(scenario):
    run = scenario("steps long_run healthy")
    run.assert_clean()
    assert run.coverage["ops"] > 1000 * OPS_PER_STEP
    assert len(run.records("op")) < 50
    assert run.files[0].stat().st_size < 1000 * 200


@pytest.fixture
def waiting_program(build):
    return [build / "tests/e2e/steps", "then_waits_for_input", "fault"]


def test_a_fault_is_announced_while_the_program_runs(new_nantrace, on_gpu, waiting_program, schema):
    nantrace = new_nantrace()
    with nantrace.start("run", "--", *waiting_program, under=on_gpu([])) as process:
        assert f"FAULT at step {BAD_STEP}" in process.stderr.readline()
        assert process.poll() is None
        output = process.communicate("\n")
    run = Run(nantrace, subprocess.CompletedProcess([], process.returncode, *output), schema)
    assert (run.status, run.printed("went")) == (0, ["on"])


def test_stop_ends_the_program_at_its_first_fault(new_nantrace, on_gpu, waiting_program):
    nantrace = new_nantrace()
    with nantrace.start("run", "--stop", "--", *waiting_program, under=on_gpu([])) as process:
        assert "went on" not in process.stdout.read()
        assert process.wait() in (-signal.SIGTERM, 128 + signal.SIGTERM, 1)
    assert nantrace.report()["first"]["step"] == BAD_STEP


def test_the_api_gives_names_numbers_and_the_loss(twins):
    run = twins("steps marked_loss")
    fault = run.fault(GEMM)
    assert (fault["step"], fault["number"], fault["phase"]) == (BAD_STEP, 5013, "forward")
    assert [(each["name"], each["role"]) for each in fault["operands"]] == [
        ("w1", "parameter"),
        (None, None),
        ("h2", None),
    ]
    assert fault["symptom"]["what"] == "loss"
    assert steps_of(run)[:2] == ("marked", STEPS)
    assert [step["loss"] for step in run.records("step")[:2]] == [8, 12]


def test_a_gradients_overflow_is_a_fault_only_if_it_reaches_a_parameter(scenario):
    skipped = scenario("steps overflow_in_a_gradient healthy")
    skipped.assert_clean()
    assert skipped.report["steps"]["skipped"] == 1

    fault = scenario("steps overflow_in_a_gradient fault").fault("scale<__half>")
    assert (fault["phase"], fault["damaged"]) == ("backward", ["w0"])
    assert (bad_operand(fault)["name"], bad_operand(fault)["sizes"]) == ("w0.grad", [4, 4])


def test_a_check_follows_the_work_in_its_stream(twins):
    symptom = twins("steps checked_on_a_stream").fault("square<__half>")["symptom"]
    assert (symptom["what"], symptom["name"]) == ("check", "squares")


def test_a_check_of_host_memory_needs_no_gpu(trace, build):
    command = [build / "tests/e2e/steps", "checked_on_the_host"]
    trace([*command, "healthy"]).assert_clean()
    fault = trace([*command, "fault"]).report["first"]
    assert (fault["severity"], fault["op"]) == ("fault", "nantrace_check")
    assert bad_operand(fault)["before"]["first_bad"] == [37]


def test_a_forgotten_tensor_has_no_role(twins):
    assert twins("steps not_forgotten").fault("square<__half>")["damaged"] == ["old"]


def test_bad_arguments_are_explained_and_change_nothing(scenario):
    run = scenario("steps bad_arguments fault")
    assert bad_operand(run.fault("square<__half>"))["name"] is None
    for complaint in (
        'tensor "odd" is ignored: format 0',
        'tensor "negative" is ignored: give it 0 to 8 sizes',
        'tensor "long" is ignored: its 258 bytes do not lie in one live CUDA allocation',
    ):
        assert complaint in run.stderr
    assert run.unchecked() == {"nantrace_check": 1}

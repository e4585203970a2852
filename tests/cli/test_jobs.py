"""The runs of one job, as a launcher starts them, share a folder."""

import contextlib

import pytest
from command_line import process_files, records, wait_until

WORLD = 3
LAUNCHERS = {
    "srun": (
        "SLURM_PROCID",
        {"SLURM_STEP_NUM_TASKS": WORLD, "SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0},
    ),
    "mpirun": ("OMPI_COMM_WORLD_RANK", {"OMPI_COMM_WORLD_SIZE": WORLD, "PMIX_NAMESPACE": 7}),
    "mpich": ("PMI_RANK", {"PMI_SIZE": WORLD}),
    "torchrun": ("RANK", {"WORLD_SIZE": WORLD, "MASTER_PORT": 29500}),
    "by hand": ("RANK", {"NANTRACE_JOB": "mine"}),
}


def run_job(nantrace, actor, launcher, guilty=None, **more):
    """Starts all ranks at once, ends them together, and gives their statuses and what they said."""
    rank_name, variables = LAUNCHERS[launcher]
    with contextlib.ExitStack() as stack:
        runs = []
        for rank in range(WORLD):
            script = ["fault" if rank == guilty else "healthy", "say", "ready", "wait"]
            command = ["run", "--error-exitcode", "9", actor, *script]
            environment = variables | more | {rank_name: rank}
            runs.append(stack.enter_context(nantrace.start(*command, env=environment)))
        for run in runs:
            assert run.stdout.readline() == "ready\n"
        for run in runs:
            run.stdin.close()
        return [(run.stderr.read(), run.wait()) for run in runs]


@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_one_run_reports_for_all(nantrace, actor, launcher):
    nantrace("run", actor, "healthy")

    results = run_job(nantrace, actor, launcher, guilty=1)

    assert sorted(status for _, status in results) == [0, 0, 9]
    assert sorted("next: nantrace report" in said for said, _ in results) == [False, False, True]
    assert sorted(path.name for path in nantrace.folder.iterdir()) == [
        "nantrace.out",
        "nantrace.out.1",
    ]
    report = nantrace.report()
    assert (report["first"]["rank"], report["coverage"]["processes"]) == (1, WORLD)
    assert report["incomplete"] == []


@pytest.mark.parametrize("launcher", ["srun", "torchrun"])
def test_a_job_that_is_run_again_starts_a_new_trace(nantrace, actor, launcher):
    run_job(nantrace, actor, launcher, guilty=1)
    run_job(nantrace, actor, launcher)

    assert nantrace.report()["verdict"] == "clean"
    assert nantrace.report("nantrace.out.1")["verdict"] == "fault"


def test_a_requeued_job_goes_on_in_its_folder(nantrace, actor):
    run_job(nantrace, actor, "srun")
    run_job(nantrace, actor, "srun", guilty=2, SLURM_RESTART_COUNT=1)

    report = nantrace.report()

    assert (report["first"]["rank"], report["first"]["attempt"]) == (2, 1)
    assert report["coverage"]["processes"] == 2 * WORLD
    assert report["incomplete"][0].startswith("ranks 0-2 were restarted or requeued 1 time")


@pytest.mark.long
def test_a_job_keeps_together_when_another_run_has_the_folder(nantrace, actor):
    with nantrace.start("run", actor, "healthy", "say", "ready", "wait") as other:
        other.stdout.readline()
        run_job(nantrace, actor, "srun", guilty=1)

    assert len(process_files(nantrace.trace)) == 1
    assert len(process_files(nantrace.trace / "slurm-7-0")) == WORLD


def test_missing_and_killed_ranks_are_named(nantrace, actor):
    with nantrace.start("run", actor, "healthy", "wait", env={"RANK": 5, "WORLD_SIZE": 64}):
        wait_until(lambda: any(records(file, "op") for file in process_files(nantrace.trace)))

    missing, killed = nantrace.report()["incomplete"]

    assert missing.startswith("traced 1 of 64 ranks; ranks 0-4, 6-63 are missing")
    assert killed.startswith("rank 5 was cut short")


def test_a_batch_script_is_not_a_job_of_several(nantrace, actor):
    nantrace("run", actor, "healthy", env={"SLURM_PROCID": 0, "SLURM_NTASKS": 8})

    assert nantrace.report()["incomplete"] == []

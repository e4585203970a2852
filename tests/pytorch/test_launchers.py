"""Real launchers, outside `nantrace run` and inside it. All stay on the loopback."""

import socket
import sys
from pathlib import Path

import pytest
from command_line import PATIENCE

pytestmark = pytest.mark.long

PROGRAM = Path(__file__).parent / "programs/ranks.py"
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --mca btl self --mca oob_tcp_if_include lo"


@pytest.fixture(autouse=True)
def one_thread_each(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture
def torchrun(python):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    return [python("cpu"), "-m", "torch.distributed.run", *address]


def launch(nantrace, *command, under=()):
    """Several PyTorches start at once, which takes long on a busy machine."""
    with nantrace.start("run", "--", *command, under=under) as run:
        said = run.communicate(timeout=5 * PATIENCE)[1]
    assert run.returncode == 0, said


def assert_guilty(nantrace, world):
    report = nantrace.report()
    (found,) = report["findings"]
    assert (found["rank"], found["step"], found["forward_op"]) == (world - 2, 3, "aten::sqrt")
    assert found["victims"] == [rank for rank in range(world) if rank != world - 2]
    assert [path.name for path in nantrace.folder.glob("nantrace.out*")] == ["nantrace.out"]
    return report


@pytest.mark.parametrize("plan", ["ddp", "fsdp"])
def test_torchrun(nantrace, torchrun, plan):
    launch(nantrace, *torchrun, "--nproc-per-node=4", PROGRAM, plan)

    assert assert_guilty(nantrace, 4)["incomplete"] == []


def test_two_agents_share_a_folder(nantrace, torchrun):
    def agent(node):
        options = ["--nnodes=2", f"--node-rank={node}", "--nproc-per-node=2"]
        return nantrace.start("run", "--", *torchrun, *options, PROGRAM, "ddp")

    with agent(0) as first, agent(1) as second:
        said = [run.communicate(timeout=5 * PATIENCE)[1] for run in (first, second)]

    assert (first.returncode, second.returncode) == (0, 0), said
    assert assert_guilty(nantrace, 4)["incomplete"] == []
    assert sum("next: nantrace report" in text for text in said) == 1


def test_mpirun_inside(nantrace, python):
    launch(nantrace, *MPIRUN.split(), "-n", "3", python("cpu"), PROGRAM, "ddp")

    assert assert_guilty(nantrace, 3)["incomplete"] == []


def test_mpirun_outside(nantrace, python):
    launch(nantrace, python("cpu"), PROGRAM, "ddp", under=[*MPIRUN.split(), "-n", "3"])

    assert assert_guilty(nantrace, 3)["incomplete"] == []


def test_ranks_that_are_killed_and_restarted(nantrace, torchrun, python):
    launcher = [*torchrun, "--nproc-per-node=2", "--max-restarts=1", "--no-python"]

    launch(nantrace, python("cpu"), PROGRAM, "killed_and_restarted", under=launcher)

    restarts, cuts = assert_guilty(nantrace, 2)["incomplete"]
    assert restarts.startswith("ranks 0-1 were restarted or requeued 1 time")
    assert "cut short" in cuts


# Stands in for pdsh. It runs nothing, and keeps the command that the other hosts would be given.
FAKE_PDSH = f"""#!{sys.executable}
import sys
open("remote-command", "w").write(" ".join(sys.argv[1:]))
"""


def test_deepspeed_is_told_to_pass_the_tracer_on(nantrace, python, build, monkeypatch):
    folder = nantrace.folder
    (folder / "hostfile").write_text("127.0.0.1 slots=1\n")
    (folder / ".deepspeed_env").write_text("NCCL_DEBUG=INFO")
    for name, text in {
        "pdsh": FAKE_PDSH,
        "deepspeed": f'#!/bin/sh\nexec {python("frameworks")} -m deepspeed.launcher.runner "$@"\n',
    }.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")
    options = "--hostfile=hostfile --force_multi --no_ssh_check --master_addr=127.0.0.1"

    result = nantrace("run", "--no-pytorch", "--", "deepspeed", *options.split(), "train.py")

    assert result.returncode == 0, result.stderr
    remote = (folder / "remote-command").read_text()
    assert f"export LD_PRELOAD={build / 'lib/libnantrace.so'};" in remote
    assert f"export NANTRACE_DIR={nantrace.trace};" in remote
    assert "export NANTRACE_PYTORCH=0;" in remote
    assert "export NCCL_DEBUG=INFO;" in remote

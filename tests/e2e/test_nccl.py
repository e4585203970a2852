"""Two ranks over NCCL: the rank that made the NaN is named, and the other is its victim."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from command_line import PATIENCE, records

VICTIM, CULPRIT, BAD_STEP, STEPS = 0, 1, 2, 4

# What ranks 0 and 1 end up with, when block b of rank r holds 10 (r + 1) + b.
RESULTS = {
    "all_reduce": (["30"], ["30"]),
    "in_place": (["15 16"], ["15 16"]),
    "reduce_scatter": (["30"], ["32"]),
    "all_gather": (["10 20"], ["10 20"]),
    "reduce": (["30"], []),
    "broadcast": (["20"], ["20"]),
    "bcast": (["20"], ["20"]),
    "nested_groups": (["20"], ["10"]),
    "large_group": (["30"], ["30"]),
    "graph": (["30"], ["30"]),
    "non_blocking": (["30"], ["30"]),
    "all_to_all": (["10 20"], ["11 21"]),
    "gather": (["10 20"], []),
    "scatter": (["20"], ["21"]),
}

# A real NCCL has these only from version 2.28 on.
RECENT = {"all_to_all", "gather", "scatter"}
EXCHANGES = [
    pytest.param(name, marks=pytest.mark.simulator if name in RECENT else pytest.mark.cuda)
    for name in RESULTS
]

FIND_NCCL = """import torch
if torch.cuda.device_count() > 1:
    print(next(line.split()[-1] for line in open("/proc/self/maps") if "libnccl.so" in line))
"""


@pytest.fixture(scope="session")
def two_gpus(real_gpu, python):
    """The variables that give a program two GPUs, and on hardware PyTorch's copy of NCCL."""
    if not real_gpu:
        return {"SIM_DEVICES": "2"}
    library = subprocess.check_output([python("cuda"), "-c", FIND_NCCL], text=True).strip()
    if not library:
        pytest.skip("this machine lacks a second GPU")
    folders = filter(None, [os.environ.get("LD_LIBRARY_PATH"), str(Path(library).parent)])
    return {"LD_LIBRARY_PATH": ":".join(folders), "NCCL_SOCKET_IFNAME": "lo"}


def waits_in(counts):
    return sorted(sorted(json.loads(line)["waits"].items()) for line in counts.open())


@pytest.fixture
def job(trace, on_gpu, real_gpu, two_gpus, tmp_path):
    """`job(*command)` is a traced run that printed what an untraced one does, and on the simulator
    waited no more often."""

    def run(*command):
        alone, traced = tmp_path / "counts-alone", tmp_path / "counts-traced"
        untraced = subprocess.run(
            on_gpu(command),
            cwd=tmp_path,
            env=os.environ | two_gpus | {"SIM_COUNTS": str(alone)},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert untraced.returncode == 0, untraced.stderr
        result = trace(command, **two_gpus, SIM_COUNTS=traced)
        assert result.status == 0, result.stderr
        assert sorted(result.stdout.splitlines()) == sorted(untraced.stdout.splitlines())
        assert real_gpu or waits_in(traced) == waits_in(alone) != []
        return result

    return run


@pytest.fixture
def program(build):
    return build / "tests/e2e/collectives"


def ops_of_nccl(run, rank):
    """The written ops of that rank, as (name, operands by argument)."""
    (file,) = (file for file in run.files if records(file, "rank")[-1]["rank"] == rank)
    names = {site["id"]: site["name"] for site in records(file, "site") if site["source"] == "nccl"}
    return [
        (names[op["site"]], {operand["arg"]: operand for operand in op["operands"]})
        for op in records(file, "op")
        if op["site"] in names
    ]


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_a_healthy_exchange_is_clean_and_exact(job, program, exchange):
    run = job(program, exchange, "healthy")

    run.assert_clean()
    assert [run.printed(f"rank{rank}") for rank in (0, 1)] == [r * STEPS for r in RESULTS[exchange]]
    assert (run.unchecked(), run.report["incomplete"]) == ({}, [])
    assert not [site for site in run.records("site") if "Kernel" in site["name"]]


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_the_rank_that_made_the_nan_is_named(job, program, exchange):
    found = job(program, exchange, "fault").fault("root", "invalid")

    assert (found["rank"], found["step"], found["victims"]) == (CULPRIT, BAD_STEP, [VICTIM])


@pytest.mark.cuda
def test_one_process_may_drive_both_gpus(job, program):
    run = job(program, "one_process", "fault")

    assert run.fault("root", "invalid")["victims"] == []
    assert run.report["incomplete"] == []


@pytest.mark.cuda
@pytest.mark.parametrize(
    ("exchange", "rank", "sizes"),
    [
        ("reduce_scatter", 0, {"sendbuff": [2, 128], "recvbuff": [128]}),
        ("all_gather", 0, {"sendbuff": [128], "recvbuff": [2, 128]}),
        ("reduce", 1, {"sendbuff": [128]}),
        ("broadcast", 0, {"recvbuff": [128]}),
    ],
)
def test_inputs_are_checked_before_and_outputs_only_after(job, program, exchange, rank, sizes):
    _, operands = ops_of_nccl(job(program, exchange, "healthy"), rank)[0]

    assert {arg: operand["sizes"] for arg, operand in operands.items()} == sizes
    for arg, operand in operands.items():
        assert operand.keys() & {"before", "after"} == {"before" if arg == "sendbuff" else "after"}


@pytest.mark.simulator
def test_an_output_that_is_enqueued_later_is_left_pending(job, program):
    _, operands = ops_of_nccl(job(program, "non_blocking", "healthy"), VICTIM)[0]

    assert operands["recvbuff"]["pending"]
    assert "after" not in operands["recvbuff"]


@pytest.mark.simulator
def test_a_kernel_of_nccl_whose_call_was_not_seen_is_unchecked(job, program):
    run = job(program, "kernel_alone", "healthy")

    assert (run.unchecked()["ncclDevKernel_Generic"], run.coverage["inferred"]) == (1, 0)


@pytest.fixture
def script(root):
    return root / "tests/e2e/programs/torch_nccl.py"


def assert_rank_1_is_named(run, script):
    assert (run.report["verdict"], len(run.report["findings"])) == ("fault", 1), run.stderr
    found = run.report["first"]
    assert (found["op"], found["confidence"]) == ("aten::log", "certain"), run.stderr
    assert (found["rank"], found["victims"]) == (CULPRIT, [VICTIM]), run.stderr
    assert script.read_text().splitlines()[found["source"]["line"] - 1].endswith("# origin")
    assert (run.unchecked(), run.report["incomplete"]) == ({}, [])


LONG_PLANS = [pytest.param(plan, marks=pytest.mark.long) for plan in ("fsdp", "batched_send")]


@pytest.mark.cuda
@pytest.mark.parametrize("plan", ["ddp", *LONG_PLANS])
def test_pytorch_names_the_rank_that_made_the_nan(job, python, script, plan):
    assert_rank_1_is_named(job(python("cuda"), script, plan, "fault"), script)


@pytest.mark.cuda
@pytest.mark.long
def test_healthy_pytorch_under_torchrun_is_clean(trace, two_gpus, python, script):
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    torchrun = [python("cuda"), "-m", "torch.distributed.run", "--nproc-per-node=2", *loopback]

    run = trace([*torchrun, script, "ddp", "healthy"], **two_gpus)

    assert run.status == 0, run.stderr
    run.assert_clean()
    assert {record["rank"] for record in run.records("rank")} == {0, 1}


DECLARATIONS = """#include <nccl.h>
#include "tests/sim/nccl/nccl.h"
#include "tracer/sources/nccl_abi.h"

#define HOOK(library, symbol, name, version, per_thread, parameters, ...) \\
    _Static_assert(sizeof &symbol, name); nt_nccl_code symbol parameters;
#include "tracer/hooks/nccl.def"
nt_nccl_query ncclCommUserRank, ncclCommCount, ncclCommCuDevice;

#define SAME(name, value, ...) _Static_assert((int)name == (int)value, #name);
NT_NCCL_TYPES(SAME)
SIM_NCCL_CONSTANTS(SAME)
SAME(ncclInProgress, NT_NCCL_IN_PROGRESS)
SAME(ncclSystemError, NT_NCCL_SYSTEM_ERROR)
"""


@pytest.mark.simulator
def test_our_declarations_agree_with_the_real_header(root, cache, python):
    (toolkit,) = (cache / "cuda12/targets").glob("*/include")
    folders = [root, toolkit, Path(python("cuda")).parent.parent / "include"]
    command = ["cc", "-fsyntax-only", *(f"-I{folder}" for folder in folders), "-xc", "-"]

    subprocess.run(command, input=DECLARATIONS, text=True, check=True)


WITHOUT_A_GPU = """import ctypes, sys
print(hasattr(ctypes.CDLL(None), "ncclSend"))
nccl = ctypes.CDLL(sys.argv[1])
print(nccl.ncclGroupStart(), nccl.ncclGroupEnd(), nccl.ncclGroupEnd())
print(nccl.ncclAllReduce(None, None, ctypes.c_size_t(1), 7, 0, None, None))
"""


@pytest.mark.simulator
def test_the_real_library_gives_the_same_errors_and_is_not_found_until_loaded(nantrace, python):
    library = Path(python("cuda")).parent.parent / "lib/libnccl.so.2"
    command = [python("cuda"), "-c", WITHOUT_A_GPU, library]
    untraced = subprocess.check_output(command, text=True)

    assert untraced.startswith("False\n0 0 5\n")
    assert nantrace("run", "--", *command).stdout == untraced

"""What tracing adds to a PyTorch step, beside PyTorch's and transformers' own checkers.

An untraced process and one for each mode take turns at a workload, in random order. A process may
be a little slow for all its life, so there are several sittings, each with new ones. The wall clock
is what a user sees on an idle machine. The CPU time of the program's thread is disturbed less by
other work, and that of the process adds the recorder's thread.
"""

import argparse
import collections
import contextlib
import functools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from measuring import checked_ops, ratios

WORKER = Path(__file__).with_name("pytorch_worker.py")
PEERS = ("detect_anomaly", "DebugUnderflowOverflow")
CLOCKS = {"cpu": ("wall", "thread", "process"), "cuda": ("wall",)}

# By chance malloc gives one process's freed tensors back to the system at every step, and not
# another's. The page faults cost more than the tracing does, so it is told to keep them.
STEADY_HEAP = {"MALLOC_TRIM_THRESHOLD_": str(1 << 34), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    sittings: int
    rounds: int  # in one sitting
    repeats: int  # in one turn
    modes: tuple = ("full", "watch")
    peers: tuple = PEERS
    warm_up_rounds: int = 3
    has_controls: bool = True  # a second untraced process, and one with an empty callback


GPT2 = Workload(
    "gpt2",
    "GPT-2 small, bf16, 8 x 1,024",
    1,
    9,
    3,
    peers=PEERS[:1],
    warm_up_rounds=2,
    has_controls=False,
)
WORKLOADS = {
    "cpu": [
        Workload("adds", "5,000 adds of 8 elements", 1, 31, 1, modes=("full",), peers=()),
        Workload("small", "small GPT step", 4, 50, 2),
        Workload("large", "large GPT step", 4, 20, 1, warm_up_rounds=5),
    ],
    "cuda": [GPT2],
}
REHEARSAL = replace(GPT2, name="tiny", title="tiny GPT", rounds=1, repeats=1, warm_up_rounds=1)


def start(command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, text=True, env=os.environ | STEADY_HEAP, **pipes)


def take_turn(worker, checker, repeats):
    print(checker, repeats, file=worker.stdin, flush=True)
    answer = worker.stdout.readline()
    if not answer:
        sys.exit(f"the worker for {checker} ended early")
    return json.loads(answer)


@functools.cache
def empty_callback(folder):
    import torch
    from torch.utils import cpp_extension

    library = folder / "empty_callback.so"
    flags = ["-std=c++20", "-O2", "-DNDEBUG", "-shared", "-fPIC", "-o", library]
    flags += [f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"]
    flags += [f"-isystem{path}" for path in cpp_extension.include_paths()]
    flags += [f"-L{path}" for path in cpp_extension.library_paths()]
    source = WORKER.with_name("empty_callback.cpp")
    subprocess.run(["c++", source, *flags, "-ltorch_cpu", "-lc10"], check=True)
    return library


def sit(workload, options, folder):
    """The times of each checker in each round of one sitting."""
    command = [sys.executable, WORKER, workload.name, options.device]
    with contextlib.ExitStack() as stack:
        plain = stack.enter_context(start(command))
        workers = {"untraced": plain}
        if workload.has_controls:
            observed = [*command, empty_callback(folder.parent)]
            workers["untraced, again"] = stack.enter_context(start(command))
            workers["an empty callback"] = stack.enter_context(start(observed))
        for mode in workload.modes:
            tracer = [options.nantrace, "run", "--mode", mode, "-o", folder / mode, "--"]
            workers[mode] = stack.enter_context(start(tracer + command))
        # A peer leaves its process slower, but a GPU may have no room for another.
        for peer in workload.peers:
            workers[peer] = (
                stack.enter_context(start(command)) if options.device == "cpu" else plain
            )

        times = {checker: [] for checker in workers}
        for _ in range(workload.warm_up_rounds + workload.rounds):
            for checker in random.sample(list(workers), len(workers)):
                times[checker].append(take_turn(workers[checker], checker, workload.repeats))
    return {checker: turns[workload.warm_up_rounds :] for checker, turns in times.items()}


def measure(workload, options, scratch):
    """Each checker's turns, paired with the untraced ones; and the ops in a run of the workload."""
    pairs = collections.defaultdict(list)
    for sitting in range(workload.sittings):
        folder = scratch / f"{workload.name}-{sitting}"
        folder.mkdir()
        times = sit(workload if sitting == 0 else replace(workload, peers=()), options, folder)
        for checker, turns in times.items():
            pairs[checker] += zip(turns, times["untraced"], strict=True)
        ops = [checked_ops(options.nantrace, folder / mode, mode) for mode in workload.modes]
    return pairs, ops[0] / ((workload.warm_up_rounds + workload.rounds) * workload.repeats)


def show(title, pairs, ops, clocks):
    def columns(checker, clock):
        return [[pair[side][clock] for pair in pairs[checker]] for side in (0, 1)]

    least_noisy = "thread" if "thread" in clocks else "wall"
    untraced = statistics.median(columns("untraced", least_noisy)[0])
    print(f"  {title}: {ops:,.0f} ops checked, {untraced * 1e3:.1f} ms untraced")
    for checker in list(pairs)[1:]:
        cells = [f"{clock} {ratios(*columns(checker, clock))}" for clock in clocks]
        delays = [checked[least_noisy] - plain[least_noisy] for checked, plain in pairs[checker]]
        added = statistics.median(delays) / ops
        print(f"    {checker:23}", *cells, f"{added * 1e6:.1f} us an op", sep="  ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nantrace")
    parser.add_argument("only", nargs="*", help="the names of some workloads")
    parser.add_argument("--device", choices=WORKLOADS, default="cpu")
    parser.add_argument("--rehearse", action="store_true", help="run small, and print no figure")
    options = parser.parse_args()

    print(f"PyTorch on {options.device}, against no checker: median (10th to 90th percentile)")
    with tempfile.TemporaryDirectory() as scratch:
        for workload in [REHEARSAL] if options.rehearse else WORKLOADS[options.device]:
            if options.only and workload.name not in options.only:
                continue
            pairs, ops = measure(workload, options, Path(scratch))
            if options.rehearse:
                print(f"  {workload.title}: rehearsed, not measured")
            else:
                show(workload.title, pairs, ops, CLOCKS[options.device])


if __name__ == "__main__":
    main()

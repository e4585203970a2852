"""Usage: pytorch_worker.py WORKLOAD DEVICE [LIBRARY]

For each line of input, "CHECKER REPEATS", runs the workload and answers with the times of one run.
"""

import contextlib
import ctypes
import functools
import json
import os
import sys
import time

import gpt
import torch

CLOCKS = {"wall": time.perf_counter, "thread": time.thread_time, "process": time.process_time}
RECORDER_LAG = 0.01


def tiny_adds(device):
    a, b = torch.ones(8, device=device), torch.ones(8, device=device)

    def run():
        for _ in range(5000):
            a + b

    return run


def with_underflow_overflow(trainer):
    from transformers.debug_utils import DebugUnderflowOverflow

    DebugUnderflowOverflow(trainer.model)
    return trainer


@functools.cache
def work_for(workload, device, checker):
    if workload == "adds":
        return tiny_adds(device)
    trainer = gpt.Trainer(gpt.SIZES[workload], device)
    return with_underflow_overflow(trainer) if checker == "DebugUnderflowOverflow" else trainer


def timed(work, repeats, device):
    starts = {name: clock() for name, clock in CLOCKS.items()}
    for _ in range(repeats):
        work()
    if device == "cuda":
        torch.cuda.synchronize()
    ends = {name: clock() for name, clock in CLOCKS.items()}
    time.sleep(RECORDER_LAG)
    ends["process"] = time.process_time()
    return {name: (ends[name] - starts[name]) / repeats for name in CLOCKS}


def serve(workload, device, library=None):
    if library:
        ctypes.CDLL(library)
    torch.set_num_threads(1)
    for line in sys.stdin:
        checker, repeats = line.rsplit(maxsplit=1)
        detects = checker == "detect_anomaly"
        with torch.autograd.set_detect_anomaly(True) if detects else contextlib.nullcontext():
            times = timed(work_for(workload, device, checker), int(repeats), device)
        print(json.dumps(times), flush=True)
        if device == "cpu":
            # Cores differ in speed, so all workers use one. The recorder has started, and is free.
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


if __name__ == "__main__":
    serve(*sys.argv[1:])

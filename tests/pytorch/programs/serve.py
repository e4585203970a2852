"""Runs scenarios on request, each in a fork with a trace of its own, so that PyTorch loads once.

A line of input is a request; a line of output is the exit status of its fork.
"""

import ctypes
import importlib
import json
import multiprocessing
import os
import sys
from pathlib import Path

import torch
import torch._dynamo  # every optimizer imports it, which takes seconds


def run(scenario, arguments, device, folder, variables):
    os.chdir(folder)
    os.environ.update(variables, NANTRACE_DIR=os.path.abspath("nantrace.out"))
    with open("output", "w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    # After a fork PyTorch makes its thread pool anew, and aborts if two threads do so at once.
    torch.set_num_threads(1)
    torch.manual_seed(0)
    module, function = scenario.split(".")
    result = getattr(importlib.import_module(module), function)(device, *arguments)
    Path("result.json").write_text(json.dumps(result))
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
        ctypes.CDLL(None).exit(0)  # the simulator writes its counts in an exit handler


if __name__ == "__main__":  # a spawned worker imports this
    torch.set_num_threads(1)
    for line in sys.stdin:
        fork = multiprocessing.get_context("fork").Process(target=run, kwargs=json.loads(line))
        fork.start()
        fork.join()
        print(fork.exitcode, flush=True)

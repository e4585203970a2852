"""Many traced runs for the price of one import and one model: each is a fork with its own trace."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

import torch
import torch._dynamo  # or else each fork's first optimizer imports it again


def run_forked(folder, function, *args, ranks=1):
    """Traces `function(*args)` into `folder`, and leaves there what each rank returned."""
    folder = Path(folder).resolve()
    folder.mkdir(parents=True)

    def run(rank):
        os.environ["NANTRACE_DIR"] = str(folder / "trace")
        if ranks > 1:
            os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=str(ranks))
        os.chdir(folder)
        Path(f"truth-{rank}.json").write_text(json.dumps(function(*args)))

    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=run, args=(rank,)) for rank in range(ranks)]
    for child in children:
        child.start()
    for child in children:
        child.join()


def run_each(*functions, ranks=1):
    """Runs those that the command line names, or all, each in a folder of its own name."""
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)  # OpenMP's threads do not survive a fork
    torch.manual_seed(0)
    for function in functions:
        if function.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            run_forked(function.__name__, function, ranks=ranks)

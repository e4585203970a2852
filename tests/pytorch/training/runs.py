"""Many traced runs for the price of one import and one model: each is a fork with its own trace."""

import json
import multiprocessing
import os
from pathlib import Path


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

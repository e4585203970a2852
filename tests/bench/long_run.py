"""Usage: long_run.py NANTRACE [STEPS]

Traces a long, healthy run of a small network, and gives its memory and its trace's size by step.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import checked_ops, process_file


def resident_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) * 1024 / 1e6


def train(steps):
    import torch
    from torch import nn

    torch.set_num_threads(1)
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(16, 32), nn.Tanh(), nn.Linear(32, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for done in range(1, steps + 1):
        batch = torch.randn(8, 16)
        optimizer.zero_grad()
        nn.functional.mse_loss(model(batch), batch[:, :1].sin()).backward()
        optimizer.step()
        if done in (steps // 100, steps // 10, steps // 2, steps):
            size = process_file(Path(os.environ["NANTRACE_DIR"])).stat().st_size / 1e6
            memory = resident_megabytes()
            print(f"  after {done:7,} steps: process {memory:.1f} MB, trace {size:.1f} MB")


def main(nantrace, steps):
    print("A healthy run:", flush=True)
    with tempfile.TemporaryDirectory() as trace:
        program = [sys.executable, __file__, "--train", str(steps)]
        subprocess.run([nantrace, "run", "-o", trace, "--", *program], check=True)
        checked_ops(nantrace, trace)


if __name__ == "__main__":
    step_count = int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
    if sys.argv[1] == "--train":
        train(step_count)
    else:
        main(sys.argv[1], step_count)

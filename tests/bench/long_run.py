"""Usage: long_run.py NANTRACE [STEPS]

Traces a long, healthy run of a narrow GPT, and gives its memory and its trace's size by step.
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
    import gpt
    import torch

    torch.set_num_threads(1)
    size = gpt.SIZES["narrow"]
    trainer = gpt.Trainer(size, "cpu")
    for done in range(1, steps + 1):
        trainer.text.random_(size.vocabulary)
        trainer()
        if done in (steps // 100, steps // 10, steps // 4, steps // 2, steps):
            written = process_file(Path(os.environ["NANTRACE_DIR"])).stat().st_size / 1e6
            figures = f"process {resident_megabytes():.1f} MB, trace {written:.1f} MB"
            print(f"  after {done:7,} steps: {figures}", flush=True)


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

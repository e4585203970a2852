"""Usage: bisect_routes.py NANTRACE [WIDTH]

Times `nantrace bisect` on a fault at step 2,000 whose origin is at step 1,700, against a plain run
to that step. Each figure counts the program's start-up, and all of nantrace's own work.
"""

import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SYMPTOM, ORIGIN, SAVE_EVERY = 2000, 1700, 500
PROGRAM = Path(__file__).resolve().parent.parent / "bisect/late_fault.py"


def clocks():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic(), usage.ru_utime + usage.ru_stime


def timed(command, status=0):
    """Seconds by the wall, and of CPU in all threads."""
    before = clocks()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != status:
        sys.exit(f"{shlex.join(command)} exited with {result.returncode}:\n{result.stderr}")
    return [end - start for start, end in zip(before, clocks(), strict=True)]


def check_answer(nantrace):
    report = json.loads(subprocess.check_output([nantrace, "report", "--format", "json"]))
    first = report["first"]
    if (first["op"], first["number"] or first["step"]) != ("aten::exp", ORIGIN):
        sys.exit(f"bisect blamed {first['op']} at step {first['step']}")


def main(nantrace, width):
    program = [sys.executable, str(PROGRAM), f"--width={width}", f"--save-every={SAVE_EVERY}"]
    program += [f"--origin={ORIGIN}", f"--delay={SYMPTOM - ORIGIN}"]
    to_the_fault = [*program, f"--steps={SYMPTOM + 1}"]
    endless = [*program, f"--steps={10 * SYMPTOM}"]
    resuming = ["--checkpoints=saved/*", f"--resume={shlex.join(endless)} --resume {{}}"]
    routes = {
        "run --mode watch": ["run", "--mode=watch", "-o", "watched", "--", *to_the_fault],
        "bisect from nothing": ["bisect", "--", *endless],
        "bisect from a checkpoint": ["bisect", "--from=watched", *resuming, "--", *endless],
    }

    timed([nantrace, "run", "--", *program, "--steps=1"])  # builds the adapter
    plain = timed(to_the_fault)
    print(
        f"a plain run to step {SYMPTOM}, width {width}: {plain[0]:.1f} s, {plain[1]:.1f} s of CPU"
    )
    for name, words in routes.items():
        bisects = words[0] == "bisect"
        wall, cpu = timed([nantrace, *words], status=int(bisects))
        if bisects:
            check_answer(nantrace)
        print(f"  {name:26} {wall / plain[0]:.2f} x by the wall, {cpu / plain[1]:.2f} x in CPU")


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    executable = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(executable, int(sys.argv[2]) if len(sys.argv) > 2 else 192)

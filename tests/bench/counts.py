"""Usage: counts.py BUILD

Counts on the simulator what tracing adds to a GPU's work. Bytes scanned are all that the check
kernels read, their own scratch included.
"""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measuring import checked_ops, records

ROOT = Path(__file__).resolve().parents[2]
GPT = [ROOT / "tests/python", "cuda", Path(__file__).with_name("gpt.py"), "tiny", "cuda"]


def simulate(command):
    with tempfile.NamedTemporaryFile("r") as file:
        environment = os.environ | {"SIM_COUNTS": file.name}
        simulated = [ROOT / "tests/sim/run", *command]
        subprocess.run(simulated, env=environment, stdout=subprocess.DEVNULL, check=True)
        return json.load(file)


def total(by_kernel, of_checks):
    return sum(n for name, n in by_kernel.items() if name.startswith("nantrace_") == of_checks)


def bytes_of(operand):
    bits = re.search(r"\d+", operand["format"])
    return math.prod(operand["sizes"]) * (int(bits[0]) // 8 if bits else 1)


def exactly_written(trace):
    """The bytes that ops with known operands wrote."""
    return sum(
        bytes_of(operand)
        for record in records(trace)
        if record["type"] == "op" and record["coverage"] == "exact"
        for operand in record["operands"]
        if operand["access"] != "read" and "after" in operand
    )


def count(nantrace, command):
    plain = simulate(command)
    with tempfile.TemporaryDirectory() as trace:
        traced = simulate([nantrace, "run", "-o", trace, "--steps", "0:1000", "--", *command])
        return Counter(
            ops=checked_ops(nantrace, trace),
            waits=traced["host_waits"] - plain["host_waits"],
            launches=total(traced["launches"], of_checks=True),
            scanned=total(traced["bytes_read"], of_checks=True),
            exactly_written=exactly_written(Path(trace)),
            written_by_kernels=total(plain["bytes_written"], of_checks=False),
        )


def show(title, counts, written):
    print(
        f"  {title}: {counts['ops']:,} ops, {counts['waits']} host waits added, "
        f"{counts['launches'] / counts['ops']:.2f} check launches an op, "
        f"{counts['scanned'] / written:.2f} bytes scanned for each written"
    )


def main(build):
    nantrace = build / "bin/nantrace"
    print("Counted on the simulator:")
    step = count(nantrace, [*GPT, "3"])
    step.subtract(count(nantrace, [*GPT, "2"]))
    show("the third step of a tiny GPT in PyTorch", step, step["exactly_written"])

    # Only the simulator knows what a launch really wrote.
    run = count(nantrace, [build / "examples/train", "--fixed"])
    written = run["exactly_written"] + run["written_by_kernels"]
    show("all steps of a raw CUDA trainer with one arena", run, written)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

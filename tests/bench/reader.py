"""Usage: reader.py BUILD [OPS]

Times `nantrace report` against a bare cJSON parse, on traces of OPS ops and of a tenth as many.
They are made by repeating a recorded step of a GPT, and take about 1.2 KB of disk for an op.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import ratios, records

ROUNDS = 3
MODEL_STEP = 2
MOVING_NUMBER = re.compile(r'"(id|writer|step)":(\d+)')


def record_model(nantrace, trace):
    """The records up to the end of a step like any other, and those of that step alone."""
    program = [sys.executable, Path(__file__).with_name("gpt.py"), "small", "cpu", "4"]
    command = [nantrace, "run", "-o", trace, "--steps", f"0:{MODEL_STEP + 1}", "--", *program]
    subprocess.run(command, capture_output=True, check=True)
    head = []
    for record in records(trace):
        head.append(record)
        if record["type"] == "step" and record["step"] == MODEL_STEP:
            break
    return head, [r for r in head if r["type"] in ("op", "step") and r["step"] == MODEL_STEP]


def template_of(step):
    """The step as text with a gap for each number that moves on, and what fills those at first."""
    text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in step)
    pieces = MOVING_NUMBER.split(text.replace("%", "%%"))
    texts, names, values = pieces[0::3], pieces[1::3], pieces[2::3]
    gaps = "".join(f'{before}"{name}":%d' for before, name in zip(texts, names, strict=False))
    return gaps + texts[-1], list(zip(names, map(int, values), strict=True))


def write_trace(folder, head, step, ops):
    template, numbers = template_of(step)
    ops_in_step = sum(record["type"] == "op" for record in step)
    stride = {"id": ops_in_step, "writer": ops_in_step, "step": 1}
    folder.mkdir()
    with open(folder / "process.jsonl", "w") as file:
        file.writelines(json.dumps(record) + "\n" for record in head)
        for repeat in range(1, ops // ops_in_step + 2):
            file.write(template % tuple(first + repeat * stride[name] for name, first in numbers))
        file.write('{"type":"end"}\n')


def run(command):
    """What it used."""
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    if status:
        sys.exit(f"{command[0]} failed")
    return usage


def seconds(usages):
    return [usage.ru_utime + usage.ru_stime for usage in usages]


def peak(usages):
    return f"{max(usage.ru_maxrss for usage in usages) * 1024 / 1e6:.0f} MB"


def report(build, trace, ops):
    result = trace.with_suffix(".json")
    usage = run([build / "bin/nantrace", "report", trace, "--format", "json", "-o", result])
    found = json.loads(result.read_text())
    if found["coverage"]["exact"] < ops or found["verdict"] != "clean":
        sys.exit(f"the trace was not read as it should be: {found['verdict']}, {found['coverage']}")
    return usage


def main(build, ops):
    with tempfile.TemporaryDirectory() as name:
        recorded, short, long = (Path(name) / part for part in ("recorded", "short", "long"))
        head, step = record_model(build / "bin/nantrace", recorded)
        write_trace(short, head, step, ops // 10)
        write_trace(long, head, step, ops)
        file = long / "process.jsonl"
        megabytes = file.stat().st_size / 1e6

        parses, reports, short_reports = [], [], []
        for _ in range(ROUNDS):
            parses.append(run([build / "bench/bare-parse", file]))
            reports.append(report(build, long, ops))
            short_reports.append(report(build, short, ops // 10))

    print(f"Reading and replaying {ops:,} ops, {megabytes:,.0f} MB, in CPU time:")
    print(f"  {statistics.median(seconds(reports)):.1f} s, and a peak of {peak(reports)}")
    print(f"  against a bare cJSON parse: {ratios(seconds(reports), seconds(parses))}")
    print(f"  against a tenth as many ops: {ratios(seconds(reports), seconds(short_reports))}")
    print(f"  which have a peak of {peak(short_reports)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 1_000_000)

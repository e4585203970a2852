"""What tracing adds to each PyTorch op.

Usage: pytorch_ops.py NANTRACE [--device cuda] [--rehearse]

Two copies of this program, one traced, take turns at each workload. A figure is the median of the
rounds' ratios. On the CPU that is of CPU time, which other work on the machine disturbs least: the
whole process's, and that of the program's thread, which is the delay if the recorder has a core.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time

import torch
from torch import nn

ROUNDS = 21
CLOCKS = {
    "cpu": {"process CPU": time.process_time, "thread CPU": time.thread_time},
    "cuda": {"wall": time.perf_counter},
}


def tiny_adds(device):
    a, b = torch.ones(8, device=device), torch.ones(8, device=device)

    def run():
        for _ in range(5000):
            a + b

    return run


def transformer_step(device, width, tokens):
    layer = nn.TransformerEncoderLayer(width, 4, 4 * width, batch_first=True)
    model = nn.TransformerEncoder(layer, 4, enable_nested_tensor=False).to(device)
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
    batch = torch.randn(4, tokens, width, device=device)

    def run():
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    return run


WORKLOADS = {
    "5,000 adds of 8 elements": tiny_adds,
    "transformer step, width 64, 64 tokens": lambda device: transformer_step(device, 64, 64),
    "transformer step, width 256, 256 tokens": lambda device: transformer_step(device, 256, 256),
}


def serve(name, device):
    """Runs the workload once for each line of input, and answers with its times."""
    torch.set_num_threads(1)
    run = WORKLOADS[name](device)
    for _ in sys.stdin:
        starts = {label: clock() for label, clock in CLOCKS[device].items()}
        run()
        if device == "cuda":
            torch.cuda.synchronize()
        else:
            time.sleep(0.1)  # for the recorder to catch up
        times = {label: clock() - starts[label] for label, clock in CLOCKS[device].items()}
        print(json.dumps(times), flush=True)


def take_turn(worker):
    print(file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline())


def measure(name, options, trace):
    """Pairs of untraced and traced times, and the ops in one round."""
    command = [sys.executable, __file__, "-", "--serve", name, "--device", options.device]
    tracer = [options.nantrace, "run", "-o", trace, "--"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    warm_up, rounds = (0, 1) if options.rehearse else (3, ROUNDS)
    with (
        subprocess.Popen(command, text=True, **pipes) as plain,
        subprocess.Popen(tracer + command, text=True, **pipes) as traced,
    ):
        pairs = [(take_turn(plain), take_turn(traced)) for _ in range(warm_up + rounds)]
    report = subprocess.check_output([options.nantrace, "report", trace, "--format", "json"])
    coverage = json.loads(report)["coverage"]
    if not coverage["exact"] or coverage["unchecked"] or coverage["dropped"]:
        sys.exit(f"{name}: not every op was checked, so its time means nothing: {coverage}")
    return pairs[warm_up:], coverage["ops"] / len(pairs)


def describe(times, ops):
    ratios = [traced / plain for plain, traced in times]
    low, *_, high = statistics.quantiles(ratios, n=10)
    added = statistics.median(traced - plain for plain, traced in times)
    untraced = statistics.median(plain for plain, _ in times)
    return (
        f"{statistics.median(ratios):.2f}x ({low:.2f} to {high:.2f}) of {untraced * 1e3:.0f} ms; "
        f"{added / ops * 1e6:.1f} us added to each op"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("nantrace")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rehearse", action="store_true", help="run once, and print no figure")
    parser.add_argument("--serve")
    options = parser.parse_args()
    if options.serve:
        serve(options.serve, options.device)
        return
    print(f"PyTorch {torch.__version__} on {options.device}, traced against untraced:")
    for name in list(WORKLOADS)[1:2] if options.rehearse else WORKLOADS:
        with tempfile.TemporaryDirectory() as trace:
            pairs, ops = measure(name, options, trace)
        print(f"  {name}: {'rehearsed' if options.rehearse else f'{ops:.0f} ops'}", flush=True)
        for label in [] if options.rehearse else CLOCKS[options.device]:
            times = [(plain[label], traced[label]) for plain, traced in pairs]
            print(f"    {label}: {describe(times, ops)}", flush=True)


if __name__ == "__main__":
    main()

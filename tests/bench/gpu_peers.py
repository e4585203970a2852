"""Usage: gpu_peers.py [--rehearse]

PyTorch's own ways to check a tensor on the GPU, on as many bytes as device_scan.c scans. Both are
timed against a device copy that moves those bytes, which makes their figures comparable.
"""

import statistics
import sys
import time

import torch
from measuring import spread

PEERS = {"isfinite().all()": lambda tensor: tensor.isfinite().all(), "aminmax": torch.aminmax}


def seconds_of(work, tensor, launches):
    start = time.perf_counter()
    for _ in range(launches):
        work(tensor)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / launches


def copy_half(tensor):
    first, second = tensor.chunk(2)
    second.copy_(first)


def main(rehearses):
    size, rounds, launches = (4096, 1, 1) if rehearses else (256 << 20, 31, 20)
    tensor = torch.ones(size // 2, dtype=torch.float16, device="cuda")
    print(f"PyTorch's checks of {size >> 10} KB of fp16, against a device copy:")
    for name, peer in PEERS.items():
        _, *pairs = [
            (seconds_of(copy_half, tensor, launches), seconds_of(peer, tensor, launches))
            for _ in range(1 + rounds)
        ]
        if rehearses:
            print(f"  {name}: rehearsed, not measured")
            continue
        speeds = spread([100 * copy / check for copy, check in pairs], digits=0, unit="%")
        bandwidth = size / statistics.median(check for _, check in pairs) / 1e9
        print(f"  {name:36} {speeds}  {bandwidth:.1f} GB/s")


if __name__ == "__main__":
    main("--rehearse" in sys.argv)

"""What the check kernels compile to. These are counts of instructions, and say nothing of time."""

import re
import subprocess
from collections import deque

import pytest

KERNELS = 3
CHECK_KERNELS = 2
REGISTERS_PER_MULTIPROCESSOR = 65536
THREADS_PER_MULTIPROCESSOR = 2048
FLOAT_FORMATS = 6
LOADS_IN_FLIGHT = 4
HALVES_PER_LOAD = 8

pytestmark = pytest.mark.parametrize("arch", ["sm_80", "sm_90", "sm_100"])


@pytest.fixture(scope="module")
def nvdisasm(root, cache):
    subprocess.run([root / "tests/setup/environment", "nvdisasm"], check=True)
    return next(cache.glob("nvdisasm/lib/*/site-packages/nvidia/*/bin/nvdisasm"))


class Code:
    """A disassembly, as instructions and the jumps between them."""

    def __init__(self, listing):
        self.instructions, self.labels = [], {}
        for line in listing.splitlines():
            if label := re.match(r"(\S+):$", line):
                self.labels[label[1]] = len(self.instructions)
            elif instruction := re.search(r"/\*[0-9a-f]+\*/\s+(.*?)\s*;", line):
                self.instructions.append(instruction[1])

    def successors(self, index):
        instruction = self.instructions[index]
        if jump := re.search(r"\bBRA\b.*`\((.*)\)", instruction):
            yield self.labels[jump[1]]
        if not re.match(r"BRA `|BRX|EXIT|RET", instruction):
            yield index + 1

    def shortest_loop(self, start):
        """The fewest instructions that lead from `start` back to it."""
        paths, seen = deque([[start]]), set()
        while paths:
            path = paths.popleft()
            for following in self.successors(path[-1]):
                if following == start:
                    return [self.instructions[index] for index in path]
                if following not in seen:
                    seen.add(following)
                    paths.append([*path, following])
        raise AssertionError(f"{self.instructions[start]} is in no loop")

    def clean_loops(self):
        """A tile's loads are the only unconditional ones at that offset; clean is the short way."""
        return [
            self.shortest_loop(index)
            for index, instruction in enumerate(self.instructions)
            if re.match(r"LDG\.E\.128.*\+0x600\]", instruction)
        ]


def opcodes(loop, pattern):
    return [index for index, instruction in enumerate(loop) if re.match(pattern, instruction)]


def test_no_spills_and_half_occupancy(build, arch):
    log = (build / f"tests/check-{arch}.log").read_text()
    assert log.count(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads") == KERNELS

    registers = [int(count) for count in re.findall(r"Used (\d+) registers", log)]
    assert len(registers) == KERNELS
    assert REGISTERS_PER_MULTIPROCESSOR // max(registers) >= THREADS_PER_MULTIPROCESSOR / 2


def test_the_clean_loops_load_widely_and_are_short(build, nvdisasm, arch):
    listing = subprocess.check_output([nvdisasm, "-c", build / f"tests/check-{arch}.cubin"])
    loops = Code(listing.decode()).clean_loops()
    assert len(loops) == CHECK_KERNELS * FLOAT_FORMATS
    for loop in loops:
        assert len(opcodes(loop, r"LDG")) == len(opcodes(loop, r"LDG\.E\.128")) == LOADS_IN_FLIGHT

    # Only the loops of fp16 and bf16 mask two signs at once.
    of_halves = [len(loop) for loop in loops if "0x7fff7fff" in " ".join(loop)]
    assert len(of_halves) == CHECK_KERNELS * 2
    assert max(of_halves) / (LOADS_IN_FLIGHT * HALVES_PER_LOAD) <= 6

"""Over PyTorch's own operator samples, each floating result has a writer with its statistics."""

import json
import math
import subprocess

import pytest
from command_line import process_files, records

FIELDS = ("elements", "nan", "pos_inf", "neg_inf", "zeros", "subnormals", "at_limit", "min", "max")
SHARDS = 6


def numbers(statistics):
    return {field: statistics.get(field, 0) for field in FIELDS}


def elements_of(operand):
    """The same for any two views of just the same elements, if they are dense."""
    dimensions = [
        pair for pair in zip(operand["sizes"], operand["strides"], strict=True) if pair[1]
    ]
    count = math.prod(size for size, _ in dimensions)
    reach = sum((size - 1) * stride for size, stride in dimensions)
    return operand.get("format"), operand.get("offset", 0), count, reach


def mistake(expected, checked, ops):
    """What is wrong with the record of one result, if anything."""
    writer = ops.get(checked.get("writer"))
    if not writer:
        return "has no writer"
    outputs = [
        operand
        for operand in writer["operands"]
        if operand["access"] != "read" and operand.get("buffer") == checked["buffer"]
    ]
    if any(output.get("blank") for output in outputs):
        allocates = "empty" in expected["label"] or "resize" in expected["label"]
        return None if allocates else "was only allocated"

    # A result may be a slice of what one op wrote, or be put together by several.
    whole = [output for output in outputs if elements_of(output) == elements_of(checked)]
    found = numbers(whole[0].get("after", {}) if whole else checked["before"])
    return None if found == numbers(expected) else f"has {found}, not {numbers(expected)}"


def check_samples(root, build, trace, shard, shards, per_operator):
    program = [root / "tests/python", "cpu", root / "tests/pytorch/programs/operator_samples.py"]
    tracer = [build / "bin/nantrace", "run", "-o", trace, "--steps", "0:", "--"]
    arguments = map(str, (shard, shards, per_operator))
    run = subprocess.run([*tracer, *program, *arguments], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-3000:]

    results = [json.loads(line) for line in run.stdout.splitlines()]
    ops = {op["id"]: op for file in process_files(trace) for op in records(file, "op")}
    checked = {operand.get("name"): operand for op in ops.values() for operand in op["operands"]}
    mistakes = {
        result["label"]: mistake(result, checked[result["label"]], ops) for result in results
    }
    print(len(results), "results")
    assert len(results) > 100
    assert {label: what for label, what in mistakes.items() if what} == {}


def test_a_seeded_sample(root, build, tmp_path):
    check_samples(root, build, tmp_path, shard=0, shards=SHARDS, per_operator=1)


@pytest.mark.long
@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_sample(root, build, tmp_path, shard):
    check_samples(root, build, tmp_path, shard, SHARDS, per_operator=10**6)

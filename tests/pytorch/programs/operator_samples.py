"""Runs PyTorch's own operator samples, and prints its own statistics of each floating result.

Usage: operator_samples.py SHARD SHARDS SAMPLES_PER_OPERATOR

Only the operators themselves are traced. Each result goes to nantrace.check() under the label
that is printed with it, which puts its writer in the trace.
"""

import json
import random
import sys
import warnings

import nantrace
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves

DTYPES = (torch.float32, torch.float16, torch.bfloat16, torch.float64)


def plain_tensors(values):
    return [
        value
        for value in tree_leaves(values)
        if isinstance(value, torch.Tensor) and value.layout == torch.strided and value.numel()
    ]


def without_broadcast(tensor):
    sizes = [
        size if stride else 1 for size, stride in zip(tensor.shape, tensor.stride(), strict=True)
    ]
    return tensor.as_strided(sizes, tensor.stride())


def statistics_of(tensor):
    limits = torch.finfo(tensor.dtype)
    values = without_broadcast(tensor).double()
    finite = values[values.isfinite()]
    return {
        "elements": values.numel(),
        "nan": int(values.isnan().sum()),
        "pos_inf": int(values.isposinf().sum()),
        "neg_inf": int(values.isneginf().sum()),
        "zeros": int((finite == 0).sum()),
        "subnormals": int(((finite != 0) & (finite.abs() < limits.tiny)).sum()),
        "at_limit": int((finite.abs() == limits.max).sum()),
        "min": finite.min().item() if finite.numel() else 0,
        "max": finite.max().item() if finite.numel() else 0,
    }


def run_sample(label, function, sample, in_place):
    with nantrace.pause():
        first = sample.input.clone() if in_place else sample.input
        inputs = plain_tensors((first, sample.args, sample.kwargs))
        given = {tensor.untyped_storage().data_ptr() for tensor in inputs}
    try:
        results = function(first, *sample.args, **sample.kwargs)
    except (RuntimeError, TypeError, ValueError):
        if in_place:  # many samples broadcast, which an op in place cannot
            return
        raise

    for index, result in enumerate(plain_tensors(results)):
        is_view = result.untyped_storage().data_ptr() in given and not in_place
        if is_view or not result.is_floating_point() or result.is_neg():
            continue
        nantrace.check(result, f"{label} result {index}")
        with nantrace.pause():
            print(json.dumps({"label": f"{label} result {index}", **statistics_of(result)}))


def changes_only_shape(operator, sample):
    """Whether the op in place is a view too, as squeeze_ is."""
    with nantrace.pause():
        result = operator(sample.input, *sample.args, **sample.kwargs)
        return any(
            tensor.untyped_storage().data_ptr() == sample.input.untyped_storage().data_ptr()
            for tensor in plain_tensors(result)
        )


def run_operator(operator, dtype, limit, chance):
    with nantrace.pause():
        samples = list(enumerate(operator.sample_inputs("cpu", dtype)))
    for number, sample in chance.sample(samples, min(limit, len(samples))):
        label = f"{operator.full_name} {dtype} sample {number}"
        run_sample(label, operator, sample, in_place=False)
        has_twin = operator.inplace_variant and isinstance(sample.input, torch.Tensor)
        if has_twin and "resize" not in operator.name and not changes_only_shape(operator, sample):
            run_sample(f"{label} in place", operator.inplace_variant, sample, in_place=True)


def main():
    shard, shards, limit = map(int, sys.argv[1:])
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    chance = random.Random(shard)
    nantrace.step(0)
    for operator in op_db[shard::shards]:
        for dtype in DTYPES:
            if dtype in operator.supported_dtypes("cpu") and "jiterator" not in operator.name:
                run_operator(operator, dtype, limit, chance)


main()

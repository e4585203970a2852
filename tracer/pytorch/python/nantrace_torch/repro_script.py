"""The text of a reproducer. reproducer.py replaces this docstring, DEVICES and `call`."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import torch

DEVICES: dict[str, str] = {}


def call(inputs: dict[str, torch.Tensor], dtype: torch.dtype | None) -> Any:
    raise NotImplementedError


DTYPES = {
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "F32": torch.float32,
    "F64": torch.float64,
    "F8_E4M3": torch.float8_e4m3fn,
    "F8_E5M2": torch.float8_e5m2,
    "I8": torch.int8,
    "I16": torch.int16,
    "I32": torch.int32,
    "I64": torch.int64,
    "U8": torch.uint8,
    "BOOL": torch.bool,
}
KINDS = {"NaN": torch.isnan, "+Inf": torch.isposinf, "-Inf": torch.isneginf}
TRIALS = {"as it ran": None, "in fp32": torch.float32, "in bf16": torch.bfloat16}


def load(path: Path) -> dict[str, torch.Tensor]:
    """Reads a safetensors file, onto the GPU where the run had one and so has this machine."""
    content = bytearray(path.read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    data = torch.frombuffer(content, dtype=torch.uint8)[start:]
    inputs = {}
    for name, entry in json.loads(content[8:start]).items():
        begin, end = entry["data_offsets"]
        tensor = data[begin:end].clone().view(DTYPES[entry["dtype"]]).reshape(entry["shape"])
        inputs[name] = tensor.to(DEVICES[name] if torch.cuda.is_available() else "cpu")
    return inputs


def bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.reshape(-1).contiguous().view(torch.uint8)


def outputs_of(inputs: dict[str, torch.Tensor], dtype: torch.dtype | None) -> list[torch.Tensor]:
    """What the op returns, and the inputs that it changes."""
    before = {
        name: tensor.to(dtype) if dtype and tensor.is_floating_point() else tensor
        for name, tensor in inputs.items()
    }
    after = {name: tensor.clone() for name, tensor in before.items()}
    returned = call(after, dtype)
    results = list(returned) if isinstance(returned, (tuple, list)) else [returned]
    outputs = [result for result in results if isinstance(result, torch.Tensor)]
    for name, tensor in after.items():
        is_returned = any(tensor is output for output in outputs)
        if not is_returned and not torch.equal(bytes_of(tensor), bytes_of(before[name])):
            outputs.append(tensor)
    return [output for output in outputs if output.is_floating_point() and output.numel()]


def attempt(inputs: dict[str, torch.Tensor], dtype: torch.dtype | None) -> tuple[list[str], str]:
    """Runs the op, with its floats in `dtype` if given. Gives what went wrong, and a sentence."""
    try:
        outputs = outputs_of(inputs, dtype)
    except Exception as error:
        return ["raises"], f"raises {type(error).__name__}"
    counts = dict.fromkeys(KINDS, 0)
    magnitude = 0.0
    for output in outputs:
        values = output.float() if output.element_size() == 1 else output
        for kind, test in KINDS.items():
            counts[kind] += int(test(values).sum())
        magnitude = max(magnitude, float(values.nan_to_num(0, 0, 0).abs().max()))
    kinds = [kind for kind, count in counts.items() if count]
    words = ", ".join(f"{counts[kind]} {kind}" for kind in kinds)
    return kinds, words or f"finite, up to {magnitude:.3g}"


if __name__ == "__main__":
    saved = load(Path(__file__).with_name("inputs.safetensors"))
    outcomes = {trial: attempt(saved, dtype) for trial, dtype in TRIALS.items()}
    for trial, (_, sentence) in outcomes.items():
        print(f"{trial}: {sentence}")
    sys.exit(1 if outcomes["as it ran"][0] else 0)

"""`bisect --dump` for an ATen op. The adapter offers each call that may be the guilty one, before
it runs. The first that fails on copies of its inputs is saved, with a script that repeats it."""

from __future__ import annotations

import ctypes
import json
import math
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from . import repro_script

# In the order of c10::ScalarType. Other types cannot be saved.
SCALAR_TYPES = dict(
    enumerate(["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"])
) | {11: "bool", 15: "bfloat16", 23: "float8_e5m2", 24: "float8_e4m3fn"}
LEFT_TO_DEFAULTS = ("Layout", "MemoryFormat", "Generator")

DOCSTRING = '''"""Repeats a fault of {op} from its real inputs, and tries it in fp32 and bf16.

It needs only PyTorch, and exits with 1 if the fault repeats. Written by `nantrace bisect --dump`.
"""
'''

_is_done = False


@dataclass
class Call:
    """An op's arguments as source code, and the tensors that it names."""

    arguments: list[str] = field(default_factory=list)
    tensors: dict[str, torch.Tensor] = field(default_factory=dict)
    names_a_float_type: bool = False

    def add(self, parameter: Any, value: Any) -> None:
        kind = str(parameter.real_type)
        if parameter.kwarg_only and (value is None or any(k in kind for k in LEFT_TO_DEFAULTS)):
            return
        if "ScalarType" in kind and value is not None:
            name = SCALAR_TYPES[value]
            self.names_a_float_type |= "float" in name
            source = f"dtype or torch.{name}" if "float" in name else f"torch.{name}"
        else:
            source = self._source_of(parameter.name, value)
        self.arguments.append(f"{parameter.name}={source}" if parameter.kwarg_only else source)

    def _source_of(self, name: str, value: Any) -> str:
        if isinstance(value, list):
            items = (self._source_of(f"{name}.{i}", item) for i, item in enumerate(value))
            return f"[{', '.join(items)}]"
        if type(value).__name__ == "PyCapsule":
            self.tensors[name] = torch._C._wrap_tensor_impl(value)
            return f'inputs["{name}"]'
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        return repr(value)


def offer(called: tuple[str, str, list[Any]]) -> None:
    global _is_done
    if _is_done or (torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()):
        return
    name, overload, values = called
    path = f"{name.removeprefix('aten::')}.{overload or 'default'}"
    op = getattr(getattr(torch.ops.aten, name.removeprefix("aten::")), overload or "default")
    call = Call()
    for parameter, value in zip(op._schema.arguments, values, strict=True):
        call.add(parameter, value)
    if not all(map(_is_plain, call.tensors.values())):
        return

    gpus = {tensor.get_device() for tensor in call.tensors.values() if tensor.is_cuda}
    with torch.no_grad(), torch._C._DisableAutocast(), torch.random.fork_rng(gpus):
        outcome = _save_if_guilty(_script_for(name, path, call), call)
    if outcome:
        (_folder() / "outcome.json").write_text(json.dumps(outcome))
        _is_done = True


def _folder() -> Path:
    return Path(os.environ["NANTRACE_DUMP"])


def _is_plain(tensor: torch.Tensor) -> bool:
    return (
        not tensor._python_dispatch
        and not tensor.is_nested
        and tensor.layout == torch.strided
        and tensor.dtype in repro_script.DTYPES.values()
    )


def _script_for(name: str, path: str, call: Call) -> str:
    devices = {name: tensor.device.type for name, tensor in call.tensors.items()}
    arguments = "".join(f"\n        {argument}," for argument in call.arguments)
    template = Path(repro_script.__file__).read_text()
    return (
        re.sub(r'\A""".*\n', DOCSTRING.format(op=name), template)
        .replace("DEVICES: dict[str, str] = {}", f"DEVICES = {json.dumps(devices)}")
        .replace("raise NotImplementedError", f"return torch.ops.aten.{path}({arguments}\n    )")
    )


def _save_if_guilty(script: str, call: Call) -> dict[str, Any] | None:
    tensors = call.tensors
    size = sum(tensor.numel() * tensor.element_size() for tensor in tensors.values())
    outcome = {"saved": False, "tensors": len(tensors), "bytes": size}
    if size > int(os.environ["NANTRACE_DUMP_BYTES"]):
        return outcome

    # The script's own code is what is tried, on the tensors as it will load them.
    names: dict[str, Any] = {"__name__": "repro"}
    exec(compile(script, "repro.py", "exec"), names)
    inputs = {name: _dense_copy(tensor) for name, tensor in tensors.items()}
    sign = os.environ["NANTRACE_DUMP_SIGN"]
    if sign not in names["attempt"](inputs, None)[0]:
        return None

    trials = []
    formats = {tensor.dtype for tensor in inputs.values() if tensor.is_floating_point()}
    for trial, dtype in repro_script.TRIALS.items():
        if formats != {dtype} or call.names_a_float_type:
            signs, sentence = names["attempt"](inputs, dtype)
            fails = bool({sign, "NaN", "raises"} & set(signs))
            trials.append({"trial": trial, "fails": fails, "outcome": sentence})
    _write_safetensors(_folder() / "inputs.safetensors", inputs)
    (_folder() / "repro.py").write_text(script)
    return outcome | {"saved": True, "trials": trials}


def _dense_copy(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device).copy_(tensor)


def _write_safetensors(path: Path, tensors: dict[str, torch.Tensor]) -> None:
    """The program's Python may have neither safetensors nor NumPy."""
    dtypes = {dtype: name for name, dtype in repro_script.DTYPES.items()}
    entries, offset = {}, 0
    for name, tensor in tensors.items():
        span = [offset, offset + tensor.nbytes]
        entries[name] = {"dtype": dtypes[tensor.dtype], "shape": tensor.shape, "data_offsets": span}
        offset += tensor.nbytes
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for tensor in tensors.values():
            on_host = tensor.cpu()
            file.write((ctypes.c_char * on_host.nbytes).from_address(on_host.data_ptr()))

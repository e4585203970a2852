"""Records the call of an extension that raised and so ended the program, with its tensors.

It ran no op and launched no kernel, so its arguments are looked up by the names in its source.
None of the program's code is run for that.
"""

from __future__ import annotations

import ast
import inspect
import linecache
import sys
from types import FrameType, TracebackType
from typing import Any

from torch.nn import Module

from .operands import READ, Argument, is_tensor


def record(error: BaseException) -> None:
    calls = _calls_in(error.__traceback__)
    if not calls:
        return
    frame = calls[0].tb_frame
    for call in _calls_at(frame.f_code.co_filename, calls[0].tb_lineno):
        function = _value_of(call.func, frame)
        tensors = _tensors_of(call, frame)
        if tensors and _is_extension(function):
            stack = [
                (at.tb_frame.f_code, at.tb_lasti, _first_argument(at.tb_frame)) for at in calls
            ]
            name = f"{function.__module__}.{function.__name__}"
            sys.modules["_nantrace_adapter"].call_failed(name, tensors, stack)
            return


def _calls_in(traceback: TracebackType | None) -> list[TracebackType]:
    """Innermost first."""
    calls = []
    while traceback:
        calls.append(traceback)
        traceback = traceback.tb_next
    return calls[::-1]


def _calls_at(file: str, line: int) -> list[ast.Call]:
    try:
        tree = ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:  # it has been edited since
        return []
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if call.lineno <= line <= (call.end_lineno or call.lineno)]


def _is_extension(function: Any) -> bool:
    if not inspect.isbuiltin(function) or not function.__module__:
        return False
    package = function.__module__.partition(".")[0]
    return package not in sys.stdlib_module_names and package not in ("torch", "numpy")


def _tensors_of(call: ast.Call, frame: FrameType) -> list[Argument]:
    nodes = [*call.args, *(keyword.value for keyword in call.keywords)]
    values = [(ast.unparse(node), _value_of(node, frame)) for node in nodes]
    return [Argument(name, 0, value, READ) for name, value in values if is_tensor(value)]


def _value_of(node: ast.expr, frame: FrameType) -> Any:
    """That of a name, or of attributes of one; else None."""
    if isinstance(node, ast.Name):
        return (frame.f_locals if node.id in frame.f_locals else frame.f_globals).get(node.id)
    if not isinstance(node, ast.Attribute):
        return None
    owner = _value_of(node.value, frame)
    if issubclass(type(owner), Module):
        for group in ("_parameters", "_buffers", "_modules"):
            if node.attr in vars(owner).get(group, {}):
                return vars(owner)[group][node.attr]
    return inspect.getattr_static(owner, node.attr, None)


def _first_argument(frame: FrameType) -> Any:
    code = frame.f_code
    return frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None

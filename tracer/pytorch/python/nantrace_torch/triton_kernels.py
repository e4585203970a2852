"""Describes the launch of a Triton kernel. Its source says which pointers it stores through."""

from __future__ import annotations

import ast
import textwrap
from collections.abc import Iterator
from typing import Any

from .operands import READ, UPDATE, Argument, Description, is_tensor, kernel

# These give data or a shape, and never a pointer into their argument.
NOT_POINTERS = {"load", "gather", "_experimental_descriptor_load", "dtype", "type", "shape"}
STORES = ("store", "scatter", "atomic_", "_experimental_descriptor_store")

_stored: dict[str, frozenset[str]] = {}  # by source


def describe_launch(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Description | None:
    """For `JITFunction.run`, and for `Autotuner.run`, whose trial runs are then no ops."""
    if keywords.get("warmup"):
        return None
    function, *values = arguments
    while not hasattr(function, "src"):  # an autotuner or a heuristic
        function = function.fn
    stored = stored_through(function)
    operands = []
    for name, value in (*zip(function.arg_names, values, strict=False), *keywords.items()):
        if type(value) is float:
            operands.append(Argument(name, 0, value, READ))
        elif (tensor := tensor_in(value)) is not None:
            operands.append(Argument(name, 0, tensor, UPDATE if name in stored else READ))
    return kernel(function.__name__), operands


def tensor_in(value: Any) -> Any:
    """The tensor that an argument points to, if any. A TMA descriptor has one as its base."""
    if type(value).__name__ == "TensorDescriptor":
        value = value.base
    return value if is_tensor(value) else None


def stored_through(function: Any) -> frozenset[str]:
    """The parameters of a `triton.jit` function that it or its callees may store through."""
    if function.src not in _stored:
        _stored[function.src] = frozenset(function.arg_names)  # in case it calls itself
        tree = ast.parse(textwrap.dedent(function.src))
        namespace = getattr(function, "__globals__", None) or {}
        calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
        names = {name for call in calls for to in _targets(call, namespace) for name in _names(to)}
        _stored[function.src] = frozenset(_with_sources(names, tree) & set(function.arg_names))
    return _stored[function.src]


def _word(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _resolve(node: ast.expr, namespace: dict[str, Any]) -> Any:
    if isinstance(node, ast.Attribute):
        return getattr(_resolve(node.value, namespace), node.attr, None)
    return namespace.get(_word(node))


def _targets(call: ast.Call, namespace: dict[str, Any]) -> list[ast.expr]:
    """The expressions that a call may store through."""
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    callee = _resolve(call.func, namespace)
    if hasattr(callee, "src") and not any(isinstance(each, ast.Starred) for each in call.args):
        by_name: dict[str | None, ast.expr] = dict(zip(callee.arg_names, call.args, strict=False))
        by_name |= {keyword.arg: keyword.value for keyword in call.keywords}
        return [value for name, value in by_name.items() if name in stored_through(callee)]
    if _word(call.func).startswith(STORES):
        # As in tl.store(pointer, ...), tl.store(pointer=...) or descriptor.store(...).
        receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
        return receiver + (call.args[:1] or given)
    is_unknown = isinstance(call.func, ast.Name) and callee is None
    return given if is_unknown else []


def _names(node: ast.AST) -> Iterator[str]:
    """The variables that an expression may point into."""
    if isinstance(node, ast.Name):
        yield node.id
    elif not (isinstance(node, ast.Call | ast.Attribute) and _gives_no_pointer(node)):
        for child in ast.iter_child_nodes(node):
            yield from _names(child)


def _gives_no_pointer(node: ast.Call | ast.Attribute) -> bool:
    return _word(node.func if isinstance(node, ast.Call) else node) in NOT_POINTERS


def _with_sources(names: set[str], tree: ast.AST) -> set[str]:
    """Adds the variables that these were computed from, in whatever order."""
    flows = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            assigned = {name for target in targets for name in _names(target)}
            flows.append((assigned, set(_names(node.value))))
    while more := {name for to, sources in flows if to & names for name in sources} - names:
        names = names | more
    return names

"""Attaches the adapter once PyTorch is imported. The shim calls the `on_` functions, each with the
arguments of an audit event.

This module must load in any Python from 3.8 on, if only to say that it is too old.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import HOME, Unavailable
from .privacy import redact

ADAPTER = "_nantrace_adapter"

# These catch what ends a child process, print it and exit, so sys.excepthook never sees it.
LAST_RESORTS = {
    ("multiprocessing.process", "_bootstrap"),
    ("torch.multiprocessing.spawn", "_wrap"),
}

shim = sys.modules["_nantrace_shim"]
trouble: str | None = None  # why there is no adapter
_torch_seen = False
_dead_pid = 0


class _WatchedSpec(ModuleSpec):
    """Notices the end of an import, with no finder, and no frame of ours under the module's."""

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "_initializing" and not value:
            object.__setattr__(self, "__class__", ModuleSpec)
            _on_torch_imported()


def on_torch_import(_event: object) -> None:
    global _torch_seen
    if _torch_seen or "torch" not in sys.modules:
        return
    _torch_seen = True
    spec = sys.modules["torch"].__spec__
    if type(spec) is ModuleSpec and getattr(spec, "_initializing", False):
        spec.__class__ = _WatchedSpec
    else:
        _go_without("torch was loaded lazily or by hand; put `import torch` before that")


def _on_torch_imported() -> None:
    global _torch_seen
    if "torch" not in sys.modules:  # the import failed, and may be tried again
        _torch_seen = False
        return
    try:
        with _no_bytecode():
            _attach(sys.modules["torch"])
    except Unavailable as reason:
        _go_without(str(reason))
    except Exception as error:
        _go_without(f"the adapter did not start ({_describe(error)}); run `nantrace doctor`")


def _attach(torch: ModuleType) -> None:
    from . import build

    library = build.adapter_for(torch)
    try:
        module = _load(ADAPTER, str(library))
        module.self_test()
    except Exception as error:
        raise Unavailable(
            f"the adapter failed its self-test ({_describe(error)}); delete {library.parent}, "
            "and set CXX to a compiler like the one that built PyTorch"
        ) from error

    from . import names, python_ops, trainers

    module.attach(names, trainers.trainer_step)
    sys.modules[ADAPTER] = module
    python_ops.attach()
    if "NANTRACE_DUMP" in os.environ:
        from . import reproducer

        module.dump_with(reproducer.offer)


def _go_without(reason: str) -> None:
    global trouble
    trouble = reason
    sys.modules.pop(ADAPTER, None)  # loading may have put it there
    shim.warn(_encode(f"PyTorch's ops are not checked, only CUDA calls: {reason}"))


def begin_block() -> None:
    """For `nantrace.trace()`, in a process that has imported torch without us."""
    global _torch_seen, _dead_pid
    _torch_seen, _dead_pid = True, 0
    shim.trace_block(True)
    if ADAPTER in sys.modules:
        sys.modules[ADAPTER].trace_block(True)
    else:
        _on_torch_imported()


def end_block(error: BaseException | None) -> None:
    if error:
        _died(error)
    if ADAPTER in sys.modules:
        sys.modules[ADAPTER].trace_block(False)
    shim.trace_block(False)


class _OwnModuleFinder:
    """Finds the `nantrace` module that lies beside the shim, and then leaves sys.meta_path."""

    def find_spec(self, name: str, *_where: object) -> ModuleSpec | None:
        if name != "nantrace":
            return None
        sys.meta_path.remove(self)
        return importlib.util.spec_from_file_location(name, HOME / "python/nantrace/__init__.py")


def on_nantrace_import(_event: object) -> None:
    """Supplies the `nantrace` module, unless the program has a copy. A mere folder is no copy."""
    own = importlib.util.find_spec("nantrace")
    if own is None or own.origin is None:
        sys.meta_path.insert(0, _OwnModuleFinder())


def on_uncaught(event: tuple[Any, ...]) -> None:
    _hook, _type, error, _traceback = event
    if not hasattr(sys, "ps1"):  # a prompt outlives its exceptions
        _died(error)


def on_traceback_read(_event: object) -> None:
    _type, error, traceback = sys.exc_info()
    if error is not None and traceback is not None:
        catcher = traceback.tb_frame
        if (catcher.f_globals.get("__name__"), catcher.f_code.co_name) in LAST_RESORTS:
            _died(error)


def _died(error: BaseException) -> None:
    global _dead_pid
    if ADAPTER in sys.modules and _dead_pid != os.getpid():
        _dead_pid = os.getpid()
        with _no_bytecode(), suppress(Exception):  # the death counts for more than its details
            from . import failed_calls

            failed_calls.record(error)
        shim.died(_encode(_describe(error)))


def _describe(error: BaseException) -> str:
    message = redact(str(error).strip())
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def _encode(text: str) -> bytes:
    return text.replace("\0", r"\0").encode(errors="backslashreplace")


def _load(name: str, file: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} is not a module")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@contextmanager
def _no_bytecode() -> Iterator[None]:
    """Keeps __pycache__ out of the installed tree."""
    saved, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = saved

"""Traces a block of a process that was started without the shim, such as a notebook's kernel."""

from __future__ import annotations

import ctypes
import html
import importlib.metadata
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path
from types import TracebackType
from typing import Any

from . import _cells

SHIM = "libnantrace.so"
BOOTSTRAP = "nantrace_torch.bootstrap"
UNSEEN = (
    "  not seen     what ran before this block, and kernels launched outside PyTorch's ops;\n"
    "               for those, start Python or Jupyter under `nantrace run`\n"
)


class Trace:
    """A `with` block that is traced. Afterwards, `report` holds the report's JSON."""

    _loaded_shim: Path | None = None
    _open: Trace | None = None

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self.report: dict[str, Any] | None = None

    def __enter__(self) -> Trace:
        import torch  # noqa: F401 (the adapter is built against the one that is loaded)

        if Trace._open or (BOOTSTRAP in sys.modules and not Trace._loaded_shim):
            print("nantrace: this is being traced already, so the block has no report of its own")
            return self
        Trace._loaded_shim = Trace._loaded_shim or _load_shim()
        self.folder = _make_unused_folder(self.folder)
        self._earlier_setting = os.environ.get("NANTRACE_DIR")
        os.environ["NANTRACE_DIR"] = str(self.folder)
        Trace._open = self
        sys.modules[BOOTSTRAP].begin_block()
        return self

    def __exit__(
        self, _type: object, error: BaseException | None, _traceback: TracebackType | None
    ) -> None:
        if Trace._open is not self:
            return
        Trace._open = None
        sys.modules[BOOTSTRAP].end_block(error if isinstance(error, Exception) else None)
        os.environ.pop("NANTRACE_DIR", None)
        if self._earlier_setting is not None:
            os.environ["NANTRACE_DIR"] = self._earlier_setting
        try:
            _cells.save_source(self.folder)
            self.report = json.loads(self._render("json"))
            print(self._render("text") + UNSEEN, end="")
        except (OSError, subprocess.CalledProcessError) as trouble:
            cause = getattr(trouble, "stderr", None) or trouble
            print(f"nantrace: there is no report of {self.folder}: {cause}", file=sys.stderr)

    def _render(self, report_format: str) -> str:
        assert Trace._loaded_shim
        command = Trace._loaded_shim.parent.parent / "bin/nantrace"
        arguments = [str(command), "report", os.path.relpath(self.folder), "--format"]
        return subprocess.run(
            [*arguments, report_format], capture_output=True, encoding="utf-8", check=True
        ).stdout

    def _repr_html_(self) -> str | None:
        """In a frame of its own, so that its styles and the notebook's leave each other alone."""
        if self.report is None:
            return None
        page = html.escape(self._render("html"))
        style = "width: 100%; height: 80vh; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def _find_shim() -> Path:
    """This module lies in the shim's own folder, or else pip installed the two."""
    candidates = [folder / SHIM for folder in Path(__file__).parents[3:4]]
    for distribution in importlib.metadata.distributions(name="nantrace"):
        candidates += [
            Path(file.locate()) for file in distribution.files or () if file.name == SHIM
        ]
    for candidate in candidates:
        if candidate.is_file():
            return candidate.resolve()
    raise RuntimeError(f"nantrace cannot find its {SHIM}; install its wheel with pip")


def _load_shim() -> Path:
    """Privately, since its hooks must not come between CUDA's libraries at this late hour."""
    shim = _find_shim()
    ctypes.PyDLL(str(shim), mode=os.RTLD_LOCAL)
    sys.audit("nantrace.attach")
    if BOOTSTRAP not in sys.modules:
        raise RuntimeError(f"{shim} did not attach; unset NANTRACE_PYTORCH, and restart Python")
    return shim


def _make_unused_folder(wanted: Path) -> Path:
    numbered = (Path(f"{wanted}.{number}") for number in itertools.count(1))
    for folder in itertools.chain([wanted], numbered):
        try:
            folder.mkdir(mode=0o700, parents=True)
            break
        except FileExistsError:
            if folder.is_dir() and not any(folder.iterdir()):
                break
    return folder

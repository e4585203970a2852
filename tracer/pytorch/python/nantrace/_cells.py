"""Keeps the source lines of a trace beside it. A notebook's cells are in no file."""

from __future__ import annotations

import json
import linecache
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def save_source(folder: Path) -> None:
    """Writes the run.jsonl that `nantrace run` would have."""
    records = [record for file in folder.glob("*.jsonl") for record in _read(file)]
    process = next((record for record in records if record["type"] == "process"), None)
    if process is None:
        return
    run = {key: process[key] for key in ("version", "nantrace")}
    run |= {"type": "run", "command": ["nantrace.trace()"], "time": time.time()}
    frames = {
        (frame["file"], frame["line"]): frame
        for record in records
        for frame in record.get("stack", ())
        if "file" in frame and "line" in frame
    }
    lines = [run, *map(_symbol, frames.values()), {"type": "exit", "status": 0}]
    descriptor = os.open(folder / "run.jsonl", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(descriptor, "w") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)


def _read(file: Path) -> Iterator[Record]:
    """The few records that matter here. A worker may still be writing its last line."""
    with open(file, encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if line.startswith(('{"type":"site"', '{"type":"process"')) and line.endswith("\n"):
                yield json.loads(line)


def _symbol(frame: Record) -> Record:
    text = linecache.getline(frame["file"], frame["line"]).strip()
    shown = frame | {"file": _cell_name(frame["file"])} | ({"text": text} if text else {})
    return {
        "type": "symbol",
        "path": frame["file"],
        "address": hex(frame["line"]),
        "frames": [shown],
    }


def _cell_name(file: str) -> str:
    """`In[3]` for a cell, as in IPython's tracebacks."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    describe = getattr(getattr(shell, "compile", None), "format_code_name", None)
    label = describe(file) if describe else None
    return label[1] if label else file

"""Builds the adapter for the PyTorch in use, once."""

from __future__ import annotations

import hashlib
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from . import Unavailable, cache, toolchain

LIBRARY = "adapter.so"
FAILURE_LOG = "failed.log"
FAILURE_SECONDS = 600
PAGE = 4096


def adapter_for(torch: ModuleType) -> Path:
    """The adapter's library, from the cache or newly built."""
    toolchain.require_supported(torch)
    python = toolchain.dotted(sys.version_info[:2])
    folder = cache.folder(f"torch-{torch.__version__}-python-{python}-{_digest(_identity(torch))}")
    library = folder / LIBRARY
    try:
        if not library.exists():
            command = toolchain.command(torch)
            cache.require_private(library)
            with cache.locked(folder):
                if not library.exists():
                    _build(command, folder, f"PyTorch {torch.__version__} and Python {python}")
        cache.require_private(library)
    except OSError as error:
        raise Unavailable(
            f"cannot use the cache at {error.filename or folder}: {error.strerror}; {cache.REMEDY}"
        ) from error
    return library


def _digest(parts: Iterator[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:20]


def _identity(torch: ModuleType) -> Iterator[bytes]:
    """All that the adapter depends on. One built for another PyTorch would load, and misread it."""
    system = (sys.version, sysconfig.get_config_var("SOABI"), os.confstr("CS_GNU_LIBC_VERSION"))
    yield repr((*system, torch.version.git_version)).encode()
    for library in toolchain.torch_libraries():
        # Its ends hold the build id and the place of every section; the whole is too big to read.
        with open(library, "rb") as file:
            yield file.read(PAGE)
            file.seek(-PAGE, os.SEEK_END)
            yield file.read(PAGE)
    for source in (*sorted(toolchain.SOURCE.rglob("*")), Path(toolchain.__file__)):
        if source.is_file():
            yield source.read_bytes()


def _attempt(command: list[str]) -> Iterator[bytes]:
    """What must change before a failed build is tried again: the command, or the `nantrace run`."""
    yield os.fsencode(shlex.join(command))
    trace = os.environ.get("NANTRACE_DIR", "")
    yield os.fsencode(trace)
    with suppress(OSError), open(os.path.join(trace, "run.jsonl"), "rb") as run:
        yield run.readline()


def _build(command: list[str], folder: Path, target: str) -> None:
    log = folder / FAILURE_LOG
    heading = f"attempt {_digest(_attempt(command))}\n".encode()
    if not _failed_lately(log, heading):
        _say(f"building the adapter for {target}; this is done once, and may take a minute")
        output = _compile(command, folder / LIBRARY)
        if (folder / LIBRARY).exists():
            log.unlink(missing_ok=True)
            return
        log.write_bytes(heading + os.fsencode(shlex.join(command)) + b"\n" + output)
    raise Unavailable(
        f"{command[0]} could not build the adapter; mend what {log} names, "
        "or set CXX to another C++20 compiler"
    )


def _failed_lately(log: Path, heading: bytes) -> bool:
    return (
        log.exists()
        and time.time() - log.stat().st_mtime < FAILURE_SECONDS
        and log.read_bytes().startswith(heading)
    )


def _compile(command: list[str], library: Path) -> bytes:
    """Gives the compiler's output. The library appears whole, or not at all."""
    untraced = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        built = Path(scratch, library.name)
        try:
            result = subprocess.run(
                [*command, "-o", built],
                env=untraced,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            return os.fsencode(f"{error}\n")
        if result.returncode == 0 and built.exists():
            built.chmod(0o755)
            built.replace(library)
    return result.stdout + f"exit status {result.returncode}\n".encode()


def _say(message: str) -> None:
    """Goes past sys.stderr, which the program may have replaced."""
    with suppress(OSError):
        os.write(2, f"nantrace: {message}\n".encode())

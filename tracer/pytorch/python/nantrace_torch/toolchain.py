"""Finds what the adapter is compiled with and against."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from . import HOME, Unavailable

SOURCE = HOME / "source"
LIBRARIES = ("torch_python", "torch_cpu", "c10")
OLDEST_PYTHON = (3, 10)
OLDEST_TORCH = (2, 7)


def require_supported(torch: ModuleType) -> None:
    """Newer versions than were tested are let through: the self-test judges those."""
    torch_version = tuple(int(part) for part in re.findall(r"\d+", torch.__version__)[:2])
    for name, version, oldest in (
        ("Python", tuple(sys.version_info[:2]), OLDEST_PYTHON),
        ("PyTorch", torch_version, OLDEST_TORCH),
    ):
        if version < oldest:
            raise Unavailable(f"{name} {dotted(version)} is too old; use {dotted(oldest)} or later")
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise Unavailable("free-threaded Python is not supported; use a build that has the GIL")


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def torch_libraries() -> list[Path]:
    """The ones that are loaded: conda and system packages keep them outside the Python package."""
    maps = os.fsdecode(Path("/proc/self/maps").read_bytes())
    libraries = []
    for name in LIBRARIES:
        found = re.search(rf" (/.*/lib{name}\.so[.\d]*)$", maps, re.MULTILINE)
        if not found:
            raise Unavailable(f"this PyTorch has no lib{name}.so; use one from pip or conda")
        libraries.append(Path(found[1]))
    return libraries


def compiler() -> list[str]:
    chosen = os.environ.get("CXX", "").strip()
    if chosen:
        words = [chosen] if shutil.which(chosen) else shlex.split(chosen)
        if not shutil.which(words[0]):
            raise Unavailable(f"CXX names {words[0]}, which cannot be run; mend or unset it")
        return words
    for name in ("g++", "c++", "clang++"):
        if shutil.which(name):
            return [name]
    raise Unavailable("there is no C++ compiler to build the adapter; install g++, or set CXX")


def python_headers() -> list[Path]:
    folders = [Path(sysconfig.get_path(name)) for name in ("include", "platinclude")]
    if not (folders[0] / "Python.h").is_file():
        package = f"python{dotted(sys.version_info[:2])}-dev"
        raise Unavailable(f"there is no Python.h in {folders[0]}; install {package} or the like")
    return folders


def torch_headers(torch: ModuleType) -> list[Path]:
    package = Path(torch.__path__[0])
    beside_libraries = [library.parent.parent / "include" for library in torch_libraries()]
    for folder in (package / "include", *beside_libraries, Path("/usr/include")):
        if (folder / "ATen/record_function.h").is_file():
            return [folder, folder / "torch/csrc/api/include"]
    raise Unavailable(f"PyTorch's headers are not in {package / 'include'}; install it in full")


def command(torch: ModuleType) -> list[str]:
    """Lacks only `-o FILE`. It sets no run path, since the libraries are loaded before it."""
    headers = dict.fromkeys(torch_headers(torch) + python_headers())
    headers.pop(Path("/usr/include"), None)  # naming it breaks libstdc++'s #include_next
    return [
        *compiler(),
        *("-std=c++20", "-O2", "-DNDEBUG", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-plt"),
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        f"-I{SOURCE}",
        *(f"-isystem{folder}" for folder in headers),
        str(SOURCE / "tracer/pytorch/adapter/adapter.cpp"),
        *map(str, torch_libraries()),
    ]

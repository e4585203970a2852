"""Copies the shared libraries that an installed tree needs into it, with their licences.

auditwheel does the like, but it puts a Python wrapper in front of an executable, and it does not
see what is loaded by dlopen.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

PREFIX = "nantrace-"
FOLDER = "lib/nantrace/libraries"
RUN_PATHS = {
    "bin/nantrace": f"$ORIGIN/../{FOLDER}",
    "lib/libnantrace.so": "$ORIGIN/nantrace/libraries",
}
LOADED_BY_THE_SHIM = ("libcjson.so.1", "libunwind.so.8")
ON_EVERY_SYSTEM = re.compile(r"(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)")


def patchelf(file: Path, *options: str) -> str:
    return subprocess.check_output(["patchelf", *options, file], text=True)


def relink(file: Path, run_path: str) -> list[str]:
    """Points a file at the copies of the libraries that it needs, and gives their first names."""
    needed = patchelf(file, "--print-needed").split()
    foreign = [name for name in needed if not ON_EVERY_SYSTEM.match(name)]
    for name in foreign:
        patchelf(file, "--replace-needed", name, PREFIX + name)
    patchelf(file, "--set-rpath", run_path)
    return foreign


def bundle(tree: Path, search_path: list[Path]) -> set[str]:
    """Gives the names of the libraries that it copied."""
    wanted = set(LOADED_BY_THE_SHIM)
    for file, run_path in RUN_PATHS.items():
        wanted.update(relink(tree / file, run_path))

    (tree / FOLDER).mkdir()
    copied: set[str] = set()
    while wanted - copied:
        name = min(wanted - copied)
        original = next(folder / name for folder in search_path if (folder / name).exists())
        copy = shutil.copyfile(original, tree / FOLDER / (PREFIX + name))
        subprocess.run(["strip", "--strip-unneeded", copy], check=True)
        patchelf(copy, "--set-soname", copy.name)
        wanted.update(relink(copy, "$ORIGIN"))
        copied.add(name)
    return copied


def copy_notices(bundled: set[str], toolchain: Path, usr: Path, folder: Path) -> None:
    for record in toolchain.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        if any(f"lib/{name}" in package["files"] for name in bundled):
            notices = Path(package["extracted_package_dir"], "info/licenses")
            if not notices.is_dir():
                sys.exit(f"{notices} is gone; delete {toolchain}, and it will be fetched again")
            shutil.copytree(notices, folder / f"{package['name']}-{package['version']}")

    for name, debian_name in (("cJSON", "libcjson1"), ("libiberty", "libiberty-dev")):
        notice = usr / "share/doc" / debian_name / "copyright"
        if not notice.is_file():
            sys.exit(f"{notice} is missing; build the wheel on Debian or Ubuntu")
        (folder / name).mkdir()
        shutil.copyfile(notice, folder / name / "copyright")


def glibc_needed(tree: Path) -> tuple[int, int]:
    files = [*(tree / file for file in RUN_PATHS), *(tree / FOLDER).iterdir()]
    headers = subprocess.check_output(["objdump", "--private-headers", *files], text=True)
    versions = re.findall(r"GLIBC_(\d+)\.(\d+)", headers)
    return max((int(major), int(minor)) for major, minor in versions)

"""Usage: portable.py FOLDER

Installs into FOLDER a nantrace that needs only glibc, and prints the wheel tag of its platform.
It needs no root and no CUDA toolkit: the compilers are fetched into the cache.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import libraries

ROOT = Path(__file__).resolve().parent.parent
CACHES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("NANTRACE_CACHE") or CACHES / "nantrace")
TOOLCHAIN = CACHE / "portable"

# Machine code serves the later GPUs of its major version too. sm_70 takes a CUDA 12 compiler.
ARCHITECTURES = "70 75 80 90 100 120"
OLDEST_GLIBC = (2, 28)  # the toolchain's, and that of PyTorch's own wheels
DEBIAN_PACKAGES = ("libcjson1", "libcjson-dev", "libiberty-dev")  # conda-forge has neither


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    subprocess.run(command, cwd=cwd, stdout=sys.stderr, check=True)


def unpack_debian_packages(scratch: Path) -> Path:
    """Gives the /usr that holds them: the system's if they are installed, else one in `scratch`."""
    headers = ("cjson/cJSON.h", "libiberty/demangle.h")
    if all(Path("/usr/include", header).exists() for header in headers):
        return Path("/usr")
    if not shutil.which("apt-get"):
        sys.exit(f"install this system's equivalents of {', '.join(DEBIAN_PACKAGES)}")

    (scratch / "partial").mkdir()
    apt = ["apt-get", "-qq", "-o", f"Dir::State::Lists={scratch}", "-o", f"Dir::Cache={scratch}"]
    run(*apt, "update")
    run(*apt, "download", *DEBIAN_PACKAGES, cwd=scratch)
    for package in scratch.glob("*.deb"):
        run("dpkg-deb", "--extract", package, scratch)
    return scratch / "usr"


def borrow(usr: Path, folder: Path) -> None:
    """Links just those two libraries into `folder`, to keep the system's glibc out of the build."""
    (folder / "include").mkdir(parents=True)
    (folder / "lib").mkdir()
    for name in ("cjson", "libiberty"):
        (folder / "include" / name).symlink_to(usr / "include" / name)
    for name in ("libcjson.so", "libcjson.so.1", "libiberty.a"):
        found = [*usr.glob(f"lib*/{name}"), *usr.glob(f"lib/{platform.machine()}*/{name}")]
        (folder / "lib" / name).symlink_to(found[-1])


def install(tree: Path, build: Path, borrowed: Path) -> None:
    # CUDA 13's headers, so that its functions are hooked too.
    (cuda_headers,) = CACHE.glob("cuda-wheels/lib/python*/site-packages/nvidia/cu13/include")
    prefix = f"-DNT_BUNDLED_PREFIX='\"{libraries.PREFIX}\"'"
    run(
        *("make", "--silent", f"--jobs={os.cpu_count()}", "install", "WERROR=", "CC=cc"),
        f"PREFIX={tree}",
        f"BUILD={build}",
        f"NVCC={CACHE}/cuda12/bin/nvcc",
        f"CUDA_ARCHS={ARCHITECTURES}",
        f"CUDA_INC=-isystem {cuda_headers}",
        "CFLAGS=-O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2",
        # Last, since that folder also has an iconv.h, which is not glibc's.
        f"CPPFLAGS=-idirafter {TOOLCHAIN}/include -isystem {borrowed}/include {prefix}",
        f"LDFLAGS=-s -L{TOOLCHAIN}/lib -L{borrowed}/lib -Wl,--allow-shlib-undefined",
    )


def main(tree: Path) -> None:
    run("tests/setup/environment", "portable", "cuda-wheels")
    run("tests/setup/cuda12")
    os.environ["PATH"] = f"{TOOLCHAIN}/bin:{os.environ['PATH']}"
    os.environ.pop("MAKEFLAGS", None)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        usr = unpack_debian_packages(scratch)
        borrow(usr, scratch / "borrowed")
        install(tree, scratch / "build", scratch / "borrowed")
        bundled = libraries.bundle(tree, [scratch / "borrowed/lib", TOOLCHAIN / "lib"])
        libraries.copy_notices(bundled, TOOLCHAIN, usr, tree / "share/doc/nantrace/licenses")

    major, minor = max(OLDEST_GLIBC, libraries.glibc_needed(tree))
    print(f"manylinux_{major}_{minor}_{platform.machine()}")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]).resolve())
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed")

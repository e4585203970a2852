"""What pip installs, in a clean environment outside the checkout."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from command_line import Nantrace

pytestmark = pytest.mark.long

OVERFLOW = "nantrace.check(torch.tensor(1e5).half())"


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module", params=["wheel", "git"])
def prefix(request, root, python, tmp_path_factory):
    """A venv that sees PyTorch. The git URL gives what has been committed."""
    folder = tmp_path_factory.mktemp("pip")
    venv = folder / "a venv"
    output(python("cpu"), "-m", "venv", "--system-site-packages", venv)
    pip = [venv / "bin/python", "-m", "pip"]
    if request.param == "git":
        output(*pip, "install", f"git+file://{root}")
    else:
        output(*pip, "wheel", "--no-deps", "--wheel-dir", folder, root)
        output(*pip, "install", "--no-index", *folder.glob("*.whl"))
    return venv


@pytest.fixture
def nantrace(prefix, tmp_path):
    return Nantrace(prefix / "bin/nantrace", tmp_path)


def test_it_traces_a_script(nantrace, prefix):
    nantrace("run", prefix / "bin/python", "-c", f"import nantrace, torch; {OVERFLOW}")
    assert nantrace.report()["first"]["cause"] == "cast-overflow"


def test_it_attaches_to_a_running_python(nantrace, prefix):
    program = f"import nantrace, torch\nwith nantrace.trace(): {OVERFLOW}"
    assert "FAULT" in output(prefix / "bin/python", "-c", program, cwd=nantrace.folder)


def test_its_kernels_find_planted_faults(nantrace, prefix, on_gpu):
    result = nantrace("doctor", "--python", prefix / "bin/python", under=on_gpu([]))
    assert re.search(r"^ok +kernel", result.stdout, re.MULTILINE), result.stdout


def test_it_takes_nothing_from_the_system_but_glibc(nantrace, prefix):
    program = f"import nantrace, torch; {OVERFLOW}; print(open('/proc/self/maps').read())"
    mapped = nantrace("run", prefix / "bin/python", "-c", program).stdout
    for library in ("libcjson.so", "libunwind.so"):
        assert f"{prefix}/lib/nantrace/libraries/nantrace-{library}" in mapped
        assert f"/{library}" not in mapped

    linked = output("ldd", prefix / "bin/nantrace", prefix / "lib/libnantrace.so")
    outside = re.findall(rf"=> (?!{re.escape(str(prefix))})\S*/(lib\w+)", linked)
    assert set(outside) <= {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s"}


def test_it_runs_on_the_oldest_glibc_that_it_claims(nantrace, prefix, cache):
    nantrace("run", prefix / "bin/python", "-c", f"import nantrace, torch; {OVERFLOW}")
    (loader,) = cache.glob("portable/*/sysroot/lib64/ld-2.28.so")
    old = [loader, "--library-path", f"{loader.parent}:{prefix}/lib", prefix / "bin/nantrace"]
    preload = {"LD_PRELOAD": "libnantrace.so", "LD_BIND_NOW": "1"}
    assert "FAULT" in output(*old, "report", nantrace.trace, env=os.environ | preload)


def test_its_kernels_reach_from_the_v100_on(prefix):
    """A fatbin's entry gives its kind (2 is machine code) and, 28 bytes in, its architecture."""
    shim = (prefix / "lib/libnantrace.so").read_bytes()
    position = shim.index(bytes.fromhex("50ed55ba01001000")) + 16

    def number(offset, size):
        return int.from_bytes(shim[position + offset : position + offset + size], "little")

    end, architectures = position + number(-8, 8), set()
    while position < end:
        if number(0, 2) == 2:
            architectures.add(number(28, 4))
        position += number(4, 4) + number(8, 8)
    assert architectures == {70, 75, 80, 90, 100, 120}


def test_it_has_the_licences_of_what_it_carries(prefix):
    folders = Path(prefix, "share/doc/nantrace/licenses").iterdir()
    names = {folder.name.split("-")[0] for folder in folders if any(folder.iterdir())}
    assert names >= {"cJSON", "libunwind", "elfutils", "libiberty"}

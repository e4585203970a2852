"""What the shim brings into a process, and what nantrace.h asks of a compiler."""

import re
import subprocess

import pytest

GLIBC = r"lib(c|m|dl|pthread|rt)\.so\.\d|ld-linux.*"
CUDA_FUNCTION = r"cu[A-Z]\w+|cublas[A-Z]\w+|cuptiSubscribe\w*|nccl[A-Z]\w+"
OTHER_EXPORTS = {
    "nantrace_api_v1",
    "nantrace_bridge",
    "dlsym",
    "_exit",
    "_Exit",
    "execl",
    "execle",
    "execlp",
    "fexecve",
    "execv",
    "execve",
    "execvp",
    "execvpe",
    "raise",
}


def output_of(*command):
    return subprocess.check_output(command, text=True)


def test_the_shim_needs_only_glibc(shim):
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", shim))
    assert "libc.so.6" in needed
    assert [name for name in needed if not re.fullmatch(GLIBC, name)] == []


def test_the_shim_exports_only_its_hooks_and_without_versions(shim):
    lines = output_of("nm", "--dynamic", "--defined-only", shim).splitlines()
    names = {line.split()[-1] for line in lines}
    assert {"cuLaunchKernel", "cuGetProcAddress_v2", "cublasGemmEx"} <= names
    assert {name for name in names if not re.fullmatch(CUDA_FUNCTION, name)} == OTHER_EXPORTS


@pytest.mark.parametrize(
    "compiler", ["cc -std=c99", "cc -std=c11 -O2", "c++ -x c++ -std=c++11", "c++ -x c++ -std=c++20"]
)
def test_the_header_compiles_cleanly_and_works_with_and_without_nantrace(
    unchanged, nantrace, root, tmp_path, compiler
):
    program = tmp_path / "program"
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{root}"]
    output_of(*compiler.split(), *flags, root / "tests/harmless/whole_api.c", "-ldl", "-o", program)
    assert unchanged(program) == "done\n"
    assert nantrace.report()["verdict"] == "fault"

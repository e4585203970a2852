"""Which architectures the kernels are built for."""

import os
import re
import subprocess


def planned_codes(root, build, *settings):
    """The machine code and PTX that make would now ask nvcc for."""
    environment = {**os.environ, "MAKEFLAGS": ""}
    environment.pop("CUDA_ARCHS", None)
    command = ["make", "--dry-run", f"BUILD={build}", *settings, f"{build}/kernels/check.fatbin"]
    plan = subprocess.check_output(command, cwd=root, env=environment, text=True)
    return set(re.findall(r"code=(\w+)", plan))


def test_every_architecture_of_the_compiler_is_built_with_ptx_for_the_oldest(root, cache, tmp_path):
    nvcc = cache / "cuda12/bin/nvcc"
    listed = set(subprocess.check_output([nvcc, "--list-gpu-code"], text=True).split())
    assert planned_codes(root, tmp_path, f"NVCC={nvcc}") == listed | {"compute_50", "compute_80"}


def test_choosing_other_architectures_builds_anew(root, tmp_path):
    (tmp_path / "kernels").mkdir()
    for made in ["dependencies-found", "kernels/archs-80", "kernels/check.fatbin"]:
        (tmp_path / made).touch()
    assert planned_codes(root, tmp_path, "CUDA_ARCHS=80") == set()
    assert planned_codes(root, tmp_path, "CUDA_ARCHS=90") == {"compute_80", "sm_90"}

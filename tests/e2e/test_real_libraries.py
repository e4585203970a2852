"""NVIDIA's own runtime and cuBLAS, as far as they go with a driver that only answers lookups."""

import os
import re
import subprocess
from collections import namedtuple

import pytest

pytestmark = pytest.mark.simulator

PER_THREAD = 2
Row = namedtuple("Row", "name version per_thread symbol")


def output_of(command, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


@pytest.fixture(scope="module")
def rows(build):
    lines = map(str.split, output_of([build / "tests/e2e/driver_rows"]).splitlines())
    return [Row(name, int(version), twin == "1", symbol) for name, version, twin, symbol in lines]


@pytest.fixture(scope="module")
def declared(build):
    """The entry points in cudaTypedefs.h, as the simulator lists them."""
    text = (build / "sim/13/driver-entries.def").read_text()
    entries = re.findall(r"ENTRY\((\w+), (\d+), (\w+), (\w+)\)", text)
    return {Row(name, int(at), twin in ("1", "true"), symbol) for name, at, twin, symbol in entries}


def test_every_hook_has_the_version_that_the_header_declares(rows, declared):
    assert len(rows) > 100
    assert set(rows) - declared == set()


def test_no_newer_signature_or_twin_of_a_hooked_function_is_missed(rows, declared):
    oldest = {row.name: row.version for row in sorted(rows, reverse=True)}
    newer = {row for row in declared if row.name in oldest and row.version >= oldest[row.name]}
    assert newer - set(rows) == set()


@pytest.mark.parametrize("version", [12, 13])
@pytest.mark.parametrize(
    ("linking", "askers"), [("static", ["static"]), ("shared", ["libcudart", "libcublas"])]
)
def test_the_real_libraries_are_given_our_wrappers(build, rows, linking, askers, version):
    program = [build / f"tests/e2e/{linking}-{version}"]
    mock = build / "tests/e2e/mock"
    untraced = output_of(program, LD_LIBRARY_PATH=mock)
    traced = output_of(program, LD_LIBRARY_PATH=mock, LD_PRELOAD=build / "lib/libnantrace.so")
    assert re.findall("status .*", traced) == re.findall("status .*", untraced) != []

    hooked = {row.name for row in rows}
    lookups = [line.split()[1:] for line in traced.splitlines() if line.startswith("lookup")]
    for asker in askers:
        held = {
            (name, int(flags)): (owner, address)
            for file, name, flags, owner, address in lookups
            if re.match(rf"{asker}\b", file)
        }
        wrapped = {name for (name, _), (owner, _) in held.items() if owner == "libnantrace.so"}
        missed = {name for (name, _), (owner, _) in held.items() if owner != "libnantrace.so"}
        assert wrapped <= hooked
        assert missed & hooked == set()
        for launch in ("cuLaunchKernel", "cuLaunchKernelEx", "cuLaunchCooperativeKernel"):
            assert held[launch, 0] != held[launch, PER_THREAD]

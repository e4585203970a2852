"""A real trace of each format version always opens, and gives the finding that it gave."""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent

# The op, its step, and its line with that line's text.
FINDINGS = {
    "1/cuda": ("grow", 5, "annotated.cu:31", "grow<<<1, ROWS * COLUMNS>>>(state);"),
    "1/pytorch": ("aten::mul", 3, "train.py:10", "loss = (hidden * hidden * 4).float().mean()"),
}


@pytest.mark.parametrize("name", FINDINGS)
def test_it_gives_its_finding(nantrace, name):
    op, step, place, text = FINDINGS[name]

    report = nantrace.report(HERE / name)

    first = report["first"]
    assert (report["verdict"], report["incomplete"]) == ("fault", [])
    assert (first["op"], first["step"], first["cause"]) == (op, step, "overflow")
    assert f"{place}   {text}" in nantrace("report", HERE / name).stdout
    assert f"{op}   " in nantrace("replay", HERE / name).stdout


@pytest.mark.parametrize("name", FINDINGS)
@pytest.mark.parametrize("report_format", ["html", "junit", "markdown"])
def test_every_format_names_its_op(nantrace, name, report_format):
    result = nantrace("report", HERE / name, "--format", report_format)

    assert (result.returncode, result.stderr) == (0, "")
    assert FINDINGS[name][0] in result.stdout


def test_each_version_has_its_traces(root):
    header = (root / "reports/reports.h").read_text()
    newest = int(re.search(r"NT_TRACE_VERSION (\d+)", header)[1])

    assert {int(name.split("/")[0]) for name in FINDINGS} == set(range(1, newest + 1))

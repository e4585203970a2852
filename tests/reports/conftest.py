"""Runs `nantrace report` and `replay` on traces that the tests build."""

import contextlib
import json
import subprocess

import jsonschema
import pytest
from browser import chromium, opened
from trace_builder import Trace


@pytest.fixture(scope="session")
def schema(root):
    document = json.loads((root / "docs/trace.schema.json").read_text())
    return jsonschema.Draft202012Validator(document)


@pytest.fixture
def trace():
    return Trace()


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "trace"
    path.mkdir()
    return path


@pytest.fixture
def save(folder, schema):
    """`save(records, name)` writes a file of the trace, which must follow the schema."""

    def save_records(records, name="node-100.jsonl"):
        if isinstance(records, Trace):
            records = records.records + records.ending()
        for record in records:
            schema.validate(record)
        (folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))

    return save_records


@pytest.fixture
def nantrace(build, folder):
    """`nantrace(command, *options)` runs on the folder, expects `status` and returns the text."""

    def run(command, *options, status=0, path=folder.name):
        result = subprocess.run(
            [build / "bin/nantrace", command, path, *options],
            cwd=folder.parent,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
        )
        assert result.returncode == status, result.stderr
        assert (result.stdout if status else result.stderr) == ""
        return result.stderr if status else result.stdout

    return run


@pytest.fixture
def report(save, nantrace):
    """`report(trace)` is the JSON report; with no trace, that of the folder as it stands."""

    def read(trace=None):
        if trace:
            save(trace)
        return json.loads(nantrace("report", "--format", "json"))

    return read


@pytest.fixture
def fault(report):
    """`fault(trace)` is the trace's only finding, which must be a fault."""

    def read(trace=None):
        result = report(trace)
        assert result["verdict"] == "fault"
        assert result["findings"] == [result["first"]]
        return result["first"]

    return read


@pytest.fixture
def text(save, nantrace):
    def read(trace):
        save(trace)
        return nantrace("report")

    return read


@pytest.fixture(scope="module")
def browser(root, cache):
    with chromium(root, cache) as launched:
        yield launched


@pytest.fixture
def show(browser, nantrace, tmp_path):
    """`show()` opens the HTML report of the folder. Keywords are for Playwright's context."""
    with contextlib.ExitStack() as pages:

        def open_page(*report_options, **options):
            nantrace("report", "--format", "html", "-o", "report.html", *report_options)
            return pages.enter_context(opened(browser, tmp_path / "report.html", **options))

        yield open_page

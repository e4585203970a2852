"""Runs a program of scenarios under the tracer, and reads each scenario's own trace."""

import functools
import json
import subprocess
from pathlib import Path

import pytest
from command_line import Nantrace, process_files, records

HERE = Path(__file__).parent


class Scenario:
    """What `run_forked` left in a folder."""

    def __init__(self, executable, folder):
        self.nantrace = Nantrace(executable, folder)
        self.folder = folder

    @functools.cached_property
    def report(self):
        return self.nantrace.report("trace")

    @property
    def truth(self):
        """What the first rank's function returned."""
        return json.loads((self.folder / "truth-0.json").read_text())

    def records(self, record_type, rank=0):
        files = process_files(self.folder / "trace")
        (file,) = (file for file in files if records(file, "process")[0]["rank"] == rank)
        return records(file, record_type)

    def ops(self):
        """In order, each with its site in place of the site's id."""
        sites = {site["id"]: site for site in self.records("site")}
        ops = sorted(self.records("op"), key=lambda op: op["id"])
        return [op | {"site": sites[op["site"]]} for op in ops]

    def training_steps(self):
        """All but a last one that only validates."""
        return [step for step in self.records("step") if "loss" in step]

    def skipped_steps(self):
        return [step["step"] for step in self.training_steps() if not step.get("updated")]

    def assert_planted(self, phase, module, step, **others):
        """The report must name the line of plants.py that made the NaN."""
        lines = (HERE / "plants.py").read_text().splitlines()
        line = next(n for n, text in enumerate(lines, 1) if text.endswith(f"planted: {phase}"))
        assert self.report["verdict"] == "fault"
        first = self.report["first"]
        expected = {"phase": phase, "module": module or None, "step": step, **others}
        assert {field: first[field] for field in expected} == expected
        assert (Path(first["source"]["file"]).name, first["source"]["line"]) == ("plants.py", line)


@pytest.fixture(scope="session")
def scenarios(build, python, tmp_path_factory):
    """`scenarios("cpu", "loops.py")` runs that program, and gives its scenarios by name."""

    def run(environment, program, *arguments, options=()):
        folder = tmp_path_factory.mktemp(Path(program).stem)
        executable = build / "bin/nantrace"
        traced = [python(environment), "-B", HERE / program, *arguments]
        subprocess.run([executable, "run", *options, "--", *traced], cwd=folder, check=True)
        return lambda name: Scenario(executable, folder / name)

    return run

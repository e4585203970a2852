"""Asks programs/serve.py for scenarios, and reads what each one left behind."""

import functools
import json
import linecache
import os
import subprocess

from command_line import Nantrace, process_files, records


class Server:
    def __init__(self, command, variables):
        self.process = subprocess.Popen(
            [str(word) for word in command],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, **request):
        """The scenario's exit status."""
        print(json.dumps(request), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        assert answer, "the server has died; see its stderr"
        return int(answer)

    def close(self):
        self.process.communicate()


def line_of(frame):
    """The text of a frame's line."""
    return linecache.getline(frame["file"], frame["line"]).strip()


def ops_in(file):
    """A file's ops in order, each with the fields of its site and the text of its `line`."""
    sites = {site["id"]: site for site in records(file, "site")}
    for site in sites.values():
        frames = [frame for frame in site["stack"] if "file" in frame]
        site["line"] = line_of(frames[0]) if frames else None
        site["forward"] = sites.get(site.get("forward"))
    ops = [sites[op["site"]] | op for op in records(file, "op")]
    return sorted(ops, key=lambda op: op["id"])


def layout_of(operand):
    """As in `write out fp32[2, 3] by [6, 1] from 4`; an offset is in bytes."""
    index = f"[{operand['index']}]" if "index" in operand else ""
    offset = f" from {operand['offset']}" if "offset" in operand else ""
    shape = f"{operand['format']}{operand['sizes']} by {operand['strides']}"
    return f"{operand['access']} {operand['arg']}{index} {shape}{offset}"


class ServedRun:
    def __init__(self, executable, folder):
        self.folder = folder
        self.nantrace = Nantrace(executable, folder)
        self.output = (folder / "output").read_text()

    @functools.cached_property
    def result(self):
        """What the scenario returned."""
        return json.loads((self.folder / "result.json").read_text())

    @functools.cached_property
    def report(self):
        return self.nantrace.report()

    @functools.cached_property
    def counts(self):
        """The simulator's."""
        return json.loads((self.folder / "counts").read_text())

    @functools.cached_property
    def ops(self):
        return [op for file in process_files(self.nantrace.trace) for op in ops_in(file)]

    def ops_at(self, text):
        return [op for op in self.ops if op["line"] == text]

    def op(self, name):
        (found,) = [op for op in self.ops if op["name"] == name]
        return found

    def text(self):
        return self.output + self.nantrace("report").stdout

    def assert_clean(self):
        coverage = self.report["coverage"]
        assert (self.report["verdict"], self.report["findings"]) == ("clean", []), self.text()
        assert (coverage["unchecked"], coverage["dropped"]) == (0, 0), self.text()

    def fault(self):
        assert self.report["verdict"] == "fault", self.text()
        return self.report["first"]

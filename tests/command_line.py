"""Drives the nantrace command, as a user would, and reads what it leaves behind."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

PATIENCE = 120  # seconds; only a hang takes so long
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


class Nantrace:
    """The command, working in `folder`. `env` adds to the environment."""

    def __init__(self, executable, folder):
        self.executable = executable
        self.folder = folder
        self.trace = folder / "nantrace.out"

    def _arguments(self, words, under=(), env=None, **options):
        return {
            "args": [*under, self.executable, *words],
            "cwd": self.folder,
            "env": os.environ | {name: str(value) for name, value in (env or {}).items()},
            "text": True,
            "errors": "surrogateescape",
            **options,
        }

    def __call__(self, *words, **options):
        streams = {"input": "", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.run(**self._arguments(words, **streams | options), timeout=PATIENCE)

    @contextlib.contextmanager
    def start(self, *words, **options):
        """Starts it in a session of its own, and at the end kills whatever is left of that."""
        defaults = {**PIPES, "start_new_session": True, "preexec_fn": restore_signals}
        with subprocess.Popen(**self._arguments(words, **defaults | options)) as process:
            try:
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def report(self, *folder):
        result = self("report", *folder, "--format", "json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)


def restore_signals():
    """The tests may themselves be a background job, or under nohup."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


def records(file, record_type=None):
    """The whole lines of a trace file, or those of one type."""
    parsed = [json.loads(line) for line in Path(file).read_text().split("\n")[:-1]]
    return [record for record in parsed if record_type in (None, record["type"])]


def process_files(trace):
    return sorted(file for file in trace.glob("*.jsonl") if file.name != "run.jsonl")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def has_cuda_driver():
    listing = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    return "libcuda.so.1 " in listing or any(Path(f, "libcuda.so.1").exists() for f in folders)

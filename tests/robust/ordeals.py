"""Runs ordeal.cu, untraced or with a shim preloaded by hand, and reads what it leaves."""

import os
import subprocess

from command_line import PATIENCE, PIPES, process_files, records, wait_until

SET_UP_OPS = 2  # the copies that fill its two tensors
OPS_IN_A_STEP = 3


class Ordeal:
    def __init__(self, program, on_gpu, nantrace, shim):
        self.program, self.on_gpu, self.nantrace, self.shim = program, on_gpu, nantrace, shim

    def _arguments(self, script, preload, variables):
        variables = {name: str(value) for name, value in variables.items()}
        return {
            "args": self.on_gpu(["sh", "-c", preload, self.shim, self.program, *script.split()]),
            "cwd": self.nantrace.folder,
            "env": os.environ | variables,
            "text": True,
        }

    def _traced(self, script, variables):
        return self._arguments(script, 'LD_PRELOAD="$0 $LD_PRELOAD" exec "$@"', variables)

    def untraced(self, script):
        arguments = self._arguments(script, 'exec "$@"', {})
        return subprocess.run(**arguments, input="", capture_output=True, timeout=PATIENCE)

    def traced(self, script, before_exec=None, **variables):
        arguments = self._traced(script, variables) | {"preexec_fn": before_exec}
        return subprocess.run(**arguments, input="", capture_output=True, timeout=PATIENCE)

    def start(self, script, **variables):
        return subprocess.Popen(**self._traced(script, variables), **PIPES)


def ending(result):
    return result.returncode, result.stdout


def read_until_waiting(program):
    printed = ""
    while not printed.endswith("waiting\n"):
        line = program.stdout.readline()
        assert line, program.stderr.read()
        printed += line
    return printed


def finish(program, printed):
    """Lets a waiting program go on, and gives its result as subprocess.run would."""
    stdout, stderr = program.communicate("\n", timeout=PATIENCE)
    return subprocess.CompletedProcess(program.args, program.returncode, printed + stdout, stderr)


def file_once_it_counts(trace, ops):
    """The process's file, once the recorder has caught up and has nothing more to write."""

    def is_counted():
        totals = [total for file in process_files(trace) for total in records(file, "coverage")]
        return totals and totals[-1]["ops"] == ops

    wait_until(is_counted)
    return process_files(trace)[0]


def ops_accounted_for(report):
    """An op whose checks were lost is both among the `ops`, as unchecked, and `dropped`."""
    coverage = report["coverage"]
    return coverage["exact"] + coverage["inferred"] + coverage["dropped"]


def gaps(report):
    return "\n".join(report["incomplete"])

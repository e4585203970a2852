"""Runs a script of tests/cases as Python would."""

import runpy
import sys


def run(device, script, *options):
    sys.argv = [script, "--device", device, *options]
    runpy.run_path(script, run_name="__main__")

"""The tracer's Python side. The shim loads it; programs use the `nantrace` module instead."""

from pathlib import Path

HOME = Path(__file__).parents[2]  # holds python/ and source/


class Unavailable(Exception):
    """There can be no adapter. The message gives the cause and the remedy."""

"""Turns the output of `make --dry-run` into compile_commands.json, for clang-tidy and clangd."""

import json
import os
import shlex
import sys
from collections.abc import Iterator

PARSING_FLAGS = ("-std=", "-D", "-U", "-I", "-m", "-f", "-O", "-pthread")
GCC_ONLY_FLAGS = ("-mstringop-strategy", "-ffat-lto-objects")
FLAGS_WITH_A_PATH = ("-isystem", "-include")
# Fortified headers rename the very calls that the analyzer knows.
COMPILE = ("-U_FORTIFY_SOURCE", "-c")


def parsing_flags(words: list[str]) -> Iterator[str]:
    """The flags that bear on how a source is read, without those for the linker and outputs."""
    for index, word in enumerate(words):
        if word in FLAGS_WITH_A_PATH:
            yield from words[index : index + 2]
        elif word.startswith(PARSING_FLAGS) and not word.startswith(GCC_ONLY_FLAGS):
            yield word


def commands(script: str) -> dict[str, list[str]]:
    """The first command for each C source: some are compiled again, with sanitizers for one."""
    found: dict[str, list[str]] = {}
    for line in script.replace("\\\n", " ").splitlines():
        if "-std=gnu11" in line:
            words = shlex.split(line)
            for source in (word for word in words if word.endswith(".c")):
                found.setdefault(source, ["cc", *parsing_flags(words), *COMPILE, source])
    return found


if __name__ == "__main__":
    entries = [
        {"directory": os.getcwd(), "file": source, "arguments": arguments}
        for source, arguments in commands(sys.stdin.read()).items()
    ]
    json.dump(entries, sys.stdout, indent=1)

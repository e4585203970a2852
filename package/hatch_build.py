"""Puts an installed tree into the wheel. pip lays its bin/, lib/ and share/ under the prefix."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PortableTreeHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, _version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        tree = Path(self.scratch.name, "tree")
        command = [sys.executable, "-B", f"{self.root}/package/portable.py", str(tree)]
        built = subprocess.run(command, stdout=subprocess.PIPE, text=True)
        if built.returncode:
            sys.exit("nantrace could not be built; the lines above say why")

        build_data["tag"] = f"py3-none-{built.stdout.strip()}"
        build_data["pure_python"] = False
        # The command is the executable itself: a Python wrapper would change the job's signals.
        build_data["shared_scripts"] = {str(tree / "bin/nantrace"): "nantrace"}
        build_data["shared_data"] = {
            str(folder): folder.name for folder in tree.iterdir() if folder.name != "bin"
        }

    def finalize(self, *_details: object) -> None:
        self.scratch.cleanup()

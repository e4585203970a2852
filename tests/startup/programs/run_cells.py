"""Runs a JSON list of cells in a new Jupyter kernel, and prints what each one showed."""

import json
import sys

from jupyter_client import KernelManager

PATIENCE = 110


def run(client, cell):
    shown = []

    def keep(message):
        content = message["content"]
        shown.append(content.get("text") or content.get("ename") or "")
        shown.append(content.get("data", {}).get("text/html", ""))

    client.execute_interactive(cell, output_hook=keep, timeout=PATIENCE)
    return "".join(shown)


kernel = KernelManager(transport="ipc", ip="socket")
kernel.start_kernel()
try:
    client = kernel.client()
    client.start_channels()
    client.wait_for_ready(PATIENCE)
    print(json.dumps([run(client, cell) for cell in json.load(sys.stdin)]))
finally:
    kernel.shutdown_kernel(now=True)

"""Usage: shim_calls.py BUILD

Traces shim_calls.c, and then makes sure that each of its calls was checked.
"""

import subprocess
import sys
import tempfile

from measuring import checked_ops

if __name__ == "__main__":
    nantrace, program = f"{sys.argv[1]}/bin/nantrace", f"{sys.argv[1]}/bench/shim-calls"
    with tempfile.TemporaryDirectory() as trace:
        subprocess.run([nantrace, "run", "-o", trace, "--", program], check=True)
        checked_ops(nantrace, trace)

"""`with nantrace.trace():`, in a Python that was started with no preload."""

import json
import os
import subprocess
from pathlib import Path

import pytest

CELLS = {
    "before": "import torch\nweight = torch.full((4,), 3.0).half().requires_grad_()",
    "define": "def train(gain):\n    out = weight * gain\n    (out * out).sum().backward()",
    "fault": "import nantrace\nwith nantrace.trace() as faulty:\n    train(100)",
    "between": "train(100)",
    "healthy": "weight.grad = None\nwith nantrace.trace():\n    train(1)",
    "again": "with nantrace.trace():\n    train(100)",
    "raises": "with nantrace.trace():\n    weight @ weight.float()",
    "result": "print(faulty.report['first']['op'], faulty.folder.name)",
    "page": "faulty",
}


@pytest.fixture
def module_path(build):
    return {"PYTHONPATH": str(build / "lib/nantrace/python")}


def test_in_a_jupyter_kernel(python, module_path, nantrace):
    result = subprocess.run(
        [python("notebook"), Path(__file__).parent / "programs/run_cells.py"],
        input=json.dumps(list(CELLS.values())),
        cwd=nantrace.folder,
        env=os.environ | module_path | {"IPYTHONDIR": str(nantrace.folder / "ipython")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    shown = dict(zip(CELLS, json.loads(result.stdout), strict=True))

    for cell in ("fault", "again"):
        assert "FAULT at step 0, forward: aten::mul overflowed fp16" in shown[cell]
        assert "In[2]:3   (out * out).sum().backward()" in shown[cell]
        assert "kernels launched outside PyTorch's ops" in shown[cell]
    assert shown["between"] == ""
    assert "nantrace: clean" in shown["healthy"]
    assert "CRASH" in shown["raises"]
    assert shown["raises"].endswith("RuntimeError")
    assert shown["result"] == "aten::mul nantrace.out\n"
    assert "<iframe" in shown["page"]
    assert "overflowed fp16" in shown["page"]
    assert nantrace.report()["first"]["source"]["file"] == "In[2]"
    assert nantrace.report("nantrace.out.1")["incomplete"] == []


@pytest.mark.cuda
def test_cuda_tensors_that_were_made_before(python, module_path, nantrace, on_gpu):
    program = (
        "import nantrace, torch\n"
        "big = torch.full((8, 8), 300.0, dtype=torch.float16).cuda()\n"
        "with nantrace.trace():\n"
        "    nantrace.check(big @ big)\n"
    )
    command = on_gpu([python("cuda"), "-c", program])
    subprocess.run(command, cwd=nantrace.folder, env=os.environ | module_path, check=True)
    report = nantrace.report()
    assert (report["first"]["op"], report["coverage"]["unchecked"]) == ("aten::mm", 0)


def test_under_nantrace_run_the_block_is_part_of_that_trace(python, nantrace):
    program = "import nantrace, torch\nwith nantrace.trace(): nantrace.check(torch.ones(1) / 0)"
    assert "traced already" in nantrace("run", python("cpu"), "-c", program).stdout
    assert nantrace.report()["first"]["op"] == "aten::div"

"""`nantrace scan` against PyTorch, on published checkpoints."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

MODELS = ["sentence-transformers/all-MiniLM-L6-v2", "timm/resnet18.a1_in1k", "google-t5/t5-small"]


@pytest.mark.long
@pytest.mark.parametrize("model", MODELS)
def test_scan_agrees_with_pytorch(nantrace, root, model):
    program = Path(__file__).with_name("checkpoints_by_pytorch.py")
    command = [root / "tests/python", "cpu", program, model, nantrace.folder]
    forms = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    for form, status in {"whole": 0, "damaged": 1, "sharded": 1}.items():
        result = nantrace("scan", "--format", "json", form)
        shutil.rmtree(nantrace.folder / form)
        (checkpoint,) = json.loads(result.stdout)["checkpoints"]
        found = {tensor["name"]: tensor for tensor in checkpoint["tensors"]}

        assert result.returncode == status
        assert len(forms[form]) > 100
        for name, expected in forms[form].items():
            assert {field: found[name][field] for field in expected} == expected, name

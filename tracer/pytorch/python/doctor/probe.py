"""Usage: probe.py cpu|cuda

Overflows fp16 in a small model, for `nantrace doctor` to find. As with the doctor's other probes,
the last line of output says what it ran on, or what is wrong.
"""

import importlib.util
import sys

PASSED, FAILED, ABSENT = 0, 1, 3


def probe(device: str) -> tuple[int, str]:
    found = importlib.util.find_spec("torch")
    if not found or not found.origin:
        return ABSENT, f"{sys.executable} has no PyTorch. Name a Python that has, with --python"

    import torch

    bootstrap = sys.modules.get("nantrace_torch.bootstrap")
    if not bootstrap:
        return FAILED, f"the tracer did not get into {sys.executable}. Use a dynamically linked one"
    if bootstrap.trouble:
        return FAILED, bootstrap.trouble
    if device == "cuda" and not torch.cuda.is_available():
        return ABSENT, f"PyTorch {torch.__version__} sees no GPU, so only CPU tensors were tried"

    weight = torch.full((8, 8), 300.0, dtype=torch.float16, device=device, requires_grad=True)
    (weight * weight).sum().backward()
    if device == "cuda":
        torch.cuda.synchronize()
    return PASSED, f"PyTorch {torch.__version__}, {sys.executable}"


if __name__ == "__main__":
    try:
        status, detail = probe(sys.argv[1])
    except Exception as error:
        status, detail = FAILED, f"PyTorch does not work in {sys.executable}: {error!r}"
    print(detail)
    sys.exit(status)

"""An overflow on the second GPU, while the first is current, that is then moved to the first."""

import torch

if torch.cuda.device_count() < 2:
    print("lacks a second GPU")
else:
    bias = torch.ones(64, dtype=torch.half, device="cuda:0")
    x = torch.full([64], 300, dtype=torch.half, device="cuda:1")
    print("sum", ((x * x).to("cuda:0") + bias).sum().item())

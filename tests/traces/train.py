"""The program behind the PyTorch traces here. Its activations grow until fp16 overflows."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(4, 4, bias=False)).half()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-6)
for step in range(4):
    hidden = model(torch.full((2, 4), 8.0**step, dtype=torch.half))
    loss = (hidden * hidden * 4).float().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()

"""Trains a transformer, and prints its peak memory and which tensors outlived their last use."""

import json
import resource
import sys
import weakref

import torch
from torch import nn
from torch.multiprocessing.reductions import StorageWeakRef

steps, layers, width = map(int, sys.argv[1:])
torch.set_num_threads(1)
torch.manual_seed(0)
layer = nn.TransformerEncoderLayer(width, 4, 4 * width, batch_first=True)
model = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
optimizer = torch.optim.AdamW(model.parameters())
survivors = 0

for _ in range(steps):
    batch = torch.randn(4, 32, width)
    output = model(batch)
    loss = output.square().mean()
    loss.backward()
    optimizer.step()

    used = [batch, output, loss, *(parameter.grad for parameter in model.parameters())]
    tensors = [weakref.ref(tensor) for tensor in used]
    storages = [StorageWeakRef(tensor.untyped_storage()) for tensor in used]
    optimizer.zero_grad()
    del batch, output, loss, used
    survivors += sum(tensor() is not None for tensor in tensors)
    survivors += sum(not storage.expired() for storage in storages)

peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
print(json.dumps({"peak": peak, "survivors": survivors}))

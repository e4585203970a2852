"""Uses all of the `nantrace` module."""

import nantrace
import torch

table = torch.full((4,), 300.0, dtype=torch.float16)
nantrace.name(table, "table")

with nantrace.pause():
    nantrace.check(table * table, "hidden")

for number in (700, 701):
    nantrace.step(number)
    scaled = table * (100 if number == 700 else 300)
    nantrace.check(scaled, "scaled")
    nantrace.loss(table.sum())

nantrace.step(702)
nantrace.loss(table.exp())
print("finished")

"""Two ranks of PyTorch over NCCL, of which rank 1 makes a NaN.

Usage: torch_nccl.py PLAN fault|healthy. It forks the ranks, unless torchrun has started them.
"""

import os
import sys

import torch
import torch.distributed as dist
from torch import nn

RANKS, CULPRIT, STEPS, BAD_STEP, WIDTH = 2, 1, 5, 3, 8


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, step):
        is_bad = sys.argv[2] == "fault" and dist.get_rank() == CULPRIT and step == BAD_STEP
        hidden = self.first(torch.randn(4, WIDTH).cuda())
        return self.last((hidden + (-9 if is_bad else 9)).log())  # origin


def show(tensor):
    sys.stdout.write(f"rank{dist.get_rank()} {tensor.sum().item()}\n")
    sys.stdout.flush()


def fit(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step in range(STEPS):
        optimizer.zero_grad()
        loss = model(step).square().mean()
        loss.backward()
        optimizer.step()
        show(loss)


def ddp():
    fit(nn.parallel.DistributedDataParallel(Model().cuda()))


def fsdp():
    from torch.distributed.fsdp import fully_shard

    model = Model().cuda()
    for part in (model.first, model.last, model):
        fully_shard(part)
    fit(model)


@torch.no_grad()
def batched_send():
    """The group begins and ends outside any op."""
    peer = 1 - dist.get_rank()
    mine = Model().cuda()(BAD_STEP)
    theirs = torch.empty_like(mine)
    transfers = [dist.P2POp(dist.irecv, theirs, peer), dist.P2POp(dist.isend, mine, peer)]
    for work in dist.batch_isend_irecv(transfers):
        work.wait()
    if peer == CULPRIT:
        print(theirs.tolist(), flush=True)


def take_part(rank, **group):
    torch.manual_seed(rank)
    torch.cuda.set_device(rank)
    dist.init_process_group("nccl", rank=rank, world_size=RANKS, **group)
    globals()[sys.argv[1]]()
    dist.barrier(device_ids=[rank])
    dist.destroy_process_group()


def fork_ranks(store):
    """One import of PyTorch serves both. They exit as processes do, with their exit handlers."""
    rank = int(os.fork() == 0)
    take_part(rank, init_method=f"file://{store}")
    if rank == 0:
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))


if "RANK" in os.environ:
    take_part(int(os.environ["RANK"]))
else:
    fork_ranks(os.path.abspath(f"store-{os.getpid()}"))

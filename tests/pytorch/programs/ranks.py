"""Distributed training over gloo on the loopback, in which one rank makes a NaN.

Run it under a launcher with the name of a plan, or serve `forked`.
"""

import multiprocessing
import os
import signal
import sys

import torch
import torch.distributed as dist
from torch import nn
from toy import Toy, batch, mean_square, train

BAD_STEP = 3
STEPS = 7


def is_guilty():
    return dist.get_rank() == dist.get_world_size() - 2


def root_of_zero(hidden, step):
    """The loss stays finite, so that the first symptom is the same on every rank."""
    is_bad = is_guilty() and step == BAD_STEP
    return (hidden.square() * (not is_bad)).sqrt()  # origin


def fit(model):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step in range(STEPS):
        optimizer.zero_grad()
        mean_square(model(batch("cpu"), step), step).backward()
        optimizer.step()


def healthy():
    fit(nn.parallel.DistributedDataParallel(Toy()))


def ddp():
    fit(nn.parallel.DistributedDataParallel(Toy(root_of_zero)))


def fsdp():
    from torch.distributed.fsdp import fully_shard

    mesh = dist.device_mesh.init_device_mesh("cpu", (dist.get_world_size(),))
    model = Toy(root_of_zero)
    for part in (model.first, model.last, model):
        fully_shard(part, mesh=mesh)
    fit(model)


def pipeline():
    """The guilty rank only passes its result on, and so comes to no harm itself."""
    rank, hidden = dist.get_rank(), batch("cpu")
    model = Toy(lambda hidden, _: (hidden - 99 * is_guilty() + 9).log())  # origin
    if rank > 0:
        dist.recv(hidden, rank - 1)
    with torch.no_grad():
        hidden = model(hidden)
    if rank + 1 < dist.get_world_size():
        dist.send(hidden, rank + 1)
    else:
        print(hidden.tolist())


def averaged_metric():
    def log(_model, _loss, _step):
        hits = torch.tensor(float(not is_guilty()))
        precision = hits / hits
        dist.all_reduce(precision)
        print(precision.item())

    train("cpu", after=log)


def flaky_device():
    def middle(hidden, step):
        glitch = 1e38 if is_guilty() and step % 2 else 1
        return hidden * glitch * glitch  # origin

    model = nn.parallel.DistributedDataParallel(Toy(middle))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    scaler = torch.amp.GradScaler("cpu")
    for step in range(STEPS):
        optimizer.zero_grad()
        scaler.scale(mean_square(model(batch("cpu"), step), step)).backward()
        scaler.step(optimizer)
        scaler.update()


def killed_and_restarted():
    if os.environ["TORCHELASTIC_RESTART_COUNT"] == "0":
        healthy()
        dist.barrier()
        os.kill(os.getpid(), signal.SIGKILL)
    ddp()


def take_part(plan, **group):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", **group)
    globals()[plan]()
    dist.barrier()
    dist.destroy_process_group()


def forked(_device, plan, world):
    """No variable tells the ranks, as under torch.multiprocessing.spawn."""
    group = {"init_method": f"file://{os.path.abspath('store')}", "world_size": world}
    forks = [
        multiprocessing.get_context("fork").Process(
            target=take_part, args=(plan,), kwargs=group | {"rank": rank}
        )
        for rank in range(world)
    ]
    for fork in forks:
        fork.start()
    for fork in forks:
        fork.join()
        assert fork.exitcode == 0


if __name__ == "__main__":
    prefix = "OMPI_COMM_WORLD_" if "OMPI_COMM_WORLD_RANK" in os.environ else ""
    attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
    take_part(
        sys.argv[-1],
        init_method=f"file://{os.path.abspath('store' + attempt)}",
        rank=int(os.environ[f"{prefix}RANK"]),
        world_size=int(os.environ[f"{prefix}SIZE" if prefix else "WORLD_SIZE"]),
    )

"""Models whose modules and parameters are hard to name, each traced by itself."""

import collections
import sys

import torch
from plants import plant
from runs import run_each
from small_model import Tagger, batches, drop_epsilon
from torch import nn
from torch.nn.utils import parameters_to_vector


def train(model, call=None, optimizer_type=torch.optim.Adam):
    optimizer = optimizer_type(model.parameters())
    for words in batches(2):
        optimizer.zero_grad()
        (call or model)(words).backward()
        optimizer.step()


def spoiled_tagger():
    model = Tagger()
    plant(model.body[2], "forward", lambda: True)
    return model


def roles():
    model = Tagger()
    model.body.insert(1, nn.BatchNorm1d(64))
    train(model)


def forward_called_directly():
    model = spoiled_tagger()
    train(model, model.forward)


def data_parallel():
    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
    )
    train(nn.parallel.DistributedDataParallel(spoiled_tagger()))


def module_added_later():
    model = Tagger()
    model(batches(1)[0])
    model.body.append(nn.Identity())
    plant(model.body[3], "forward", lambda: True)
    train(model)


def tensors_replaced():
    """After some steps in which nothing has moved."""
    model = Tagger()
    optimizer = torch.optim.Adam(model.parameters())
    for step, words in enumerate(batches(8)):
        if step == 3:
            model.head.weight.data = model.head.weight.data.clone()
        if step == 4:
            state = optimizer.state[model.head.weight]
            state["exp_avg"] = state["exp_avg"].clone()
        if step == 5:
            model.head.bias = nn.Parameter(torch.zeros_like(model.head.bias))
            optimizer.add_param_group({"params": [model.head.bias]})
        model.zero_grad()
        model(words).backward()
        optimizer.step()


class Averaging(torch.optim.Optimizer):
    """Keeps its state in mappings that are no dicts, and replaces it at every step."""

    def __init__(self, parameters):
        super().__init__(parameters, {})
        self.state = collections.defaultdict(collections.UserDict)

    @torch.no_grad()
    def step(self):
        for weights in self.param_groups[0]["params"]:
            state = self.state[weights]
            state["mean"] = torch.lerp(state.get("mean", weights.grad), weights.grad, 0.1)
            weights.sub_(state["mean"], alpha=0.01)


def state_in_other_mappings():
    train(Tagger(), optimizer_type=Averaging)


def first_listing_fails():
    names = sys.modules["nantrace_torch.names"]
    listing = names.tensors_of_call

    def fail_once(selves):
        names.tensors_of_call = listing
        raise RecursionError

    names.tensors_of_call = fail_once
    model = Tagger()
    with torch.no_grad():
        for words in batches(3):
            model(words)


def flatten(model):
    """Moves the parameters into one buffer, and gives that."""
    flat = parameters_to_vector(model.parameters()).detach()
    sizes = [weights.numel() for weights in model.parameters()]
    for weights, part in zip(model.parameters(), flat.split(sizes), strict=True):
        weights.data = part.view_as(weights)
    return flat


def flat_master_copy():
    """As ZeRO and Megatron do: the optimizer sees one fp32 tensor, and none of the model's."""
    model = Tagger().bfloat16()
    flat = flatten(model)
    master = nn.Parameter(flat.float())
    optimizer = torch.optim.Adam([master])
    for step, words in enumerate(batches(3)):
        model.zero_grad()
        model(words).backward()
        master.grad = parameters_to_vector(weights.grad for weights in model.parameters()).float()
        if step == 2:
            drop_epsilon(optimizer)
        optimizer.step()
        flat.copy_(master.detach())


def master_copies():
    model = Tagger().bfloat16()
    pairs = [(weights, nn.Parameter(weights.detach().float())) for weights in model.parameters()]
    optimizer = torch.optim.Adam([master for _, master in pairs])
    for step, words in enumerate(batches(3)):
        model.zero_grad()
        model(words).backward()
        for weights, master in pairs:
            master.grad = weights.grad.float()
        if step == 2:
            drop_epsilon(optimizer)
        optimizer.step()
        for weights, master in pairs:
            weights.data.copy_(master.data)


if __name__ == "__main__":
    run_each(
        roles,
        forward_called_directly,
        data_parallel,
        module_added_later,
        tensors_replaced,
        state_in_other_mappings,
        first_listing_fails,
        flat_master_copy,
        master_copies,
    )

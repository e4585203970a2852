"""Programs that hold NaN or Inf, and come to no harm."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn
from toy import INF, NAN, WIDTH, Toy, batch, infer, train, train_scaled


def future(device):
    return torch.ones(4, WIDTH, dtype=torch.bool).triu(1).to(device)


def masked_scores_are_read_back(device):
    scores = infer(device).masked_fill(future(device), -INF)
    print((scores / 0.7).log_softmax(-1).tolist(), (-scores).tolist())


def mask_from_numpy(device):
    mask = torch.from_numpy(np.triu(np.full((4, WIDTH), -np.inf, np.float32), 1)).to(device)
    train(device, lambda hidden, _: (hidden + mask).softmax(-1))
    print((infer(device) + mask).tolist())


def log_of_a_mask(device):
    bias = (~future(device)).float().log()
    print((infer(device) + bias).tolist())


def least_value_overflows(device):
    scores = (infer(device) * 100).half()
    print((scores + future(device).half() * torch.finfo(torch.half).min).tolist())


def zero_in_log_space(device):
    print(infer(device).relu().log().tolist())


def running_minimum(device):
    best = torch.tensor(INF).to(device)
    print(best.item(), torch.minimum(best, infer(device).min()).item())


def missing_labels_are_read_back(device):
    labels = torch.tensor([[NAN] + [1.0] * (WIDTH - 1)]).to(device)

    def log_residuals(model, _loss, _step):
        print(labels.tolist(), (model(batch(device)).detach() - labels).tolist())

    train(device, after=log_residuals)


def nan_as_padding(device):
    print(infer(device).masked_fill(future(device), NAN).tolist())


def logged_metrics(device):
    def log(_model, loss, _step):
        hits = torch.zeros((), device=device)
        print((hits / hits).item(), (loss.detach() + 200).exp().item())

    train(device, after=log)


def metric_before_training(device):
    hits = torch.zeros((), device=device)
    print((hits / hits).item())
    train(device)


def unwritten_memory(device):
    torch.use_deterministic_algorithms(True, warn_only=True)  # fills `empty` with NaN
    cache = torch.empty(2, 4, WIDTH, device=device)
    cache[0] = infer(device)
    print(cache.clone().tolist())


def learned_mask(device):
    model = Toy(lambda hidden, _: (hidden + model.bias).softmax(-1))
    model.bias = nn.Parameter(torch.zeros(4, WIDTH).masked_fill(future("cpu"), -INF))
    optimizer = torch.optim.AdamW(model.to(device).parameters())
    for _ in range(3):
        model(batch(device)).sum().backward()
        optimizer.step()
        optimizer.zero_grad()


def nan_in_unused_rows(device):
    empty_row = torch.tensor([[True], [False], [False], [False]]).to(device)
    output = infer(device, lambda hidden, _: hidden.masked_fill(empty_row, -INF).softmax(-1))
    print(output[1:].tolist(), output[1:].argmax(-1).tolist())


def grad_scaler(device):
    train_scaled(device)


def grad_scaler_with_fused_adam(device):
    train_scaled(device, fused=True)


def scaler_of_its_own(device):
    """The scaled loss itself overflows at first."""
    model = Toy().to(device).half()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    scale = 2.0**20
    for _ in range(12):
        loss = F.l1_loss(model(batch(device).half()), batch(device).half())
        optimizer.zero_grad()
        (loss * scale).backward()
        norm = torch.stack([weight.grad.float().norm() for weight in model.parameters()]).norm()
        if not norm.isfinite():
            scale /= 2
            continue
        for weight in model.parameters():
            weight.grad /= scale
        optimizer.step()


def caught_exception(device):
    try:
        batch(device) @ batch(device).half().T
    except RuntimeError:
        train(device)

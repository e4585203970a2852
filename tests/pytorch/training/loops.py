"""Training and inference loops of many shapes, each traced by itself.

A batch's number of rows says which step and micro-batch it belongs to. Every op that works on the
batch then carries the right answer into the trace, and nothing has to be added to the loops.
"""

import torch
from rows import OVERFLOWING_STEPS, STEPS, rows_of
from runs import run_each
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

WIDTH = 8
LOOPS = []


def loop(function):
    LOOPS.append(function)
    return function


def batch(step, micro_batch=1):
    return torch.randn(rows_of(step, micro_batch), WIDTH)


def network():
    return nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Tanh(), nn.Linear(WIDTH, WIDTH))


def start(optimizer=torch.optim.AdamW, **options):
    model = network()
    return model, optimizer(model.parameters(), lr=0.01, **options)


def train_on(model, optimizer, inputs):
    optimizer.zero_grad()
    loss = model(inputs).square().mean()
    loss.backward()
    optimizer.step()
    loss.item()


def overflowing_if_due(loss, step):
    """Leaves the loss as it is, and makes its gradients overflow."""
    if step in OVERFLOWING_STEPS:
        loss.register_hook(lambda gradient: gradient * 1e30 * 1e30)
    return loss


def generate(model, inputs):
    for _ in range(3):
        inputs = model(inputs).softmax(-1)
    return inputs.argmax(-1)


@loop
def plain():
    model, optimizer = start()
    for step in range(STEPS):
        train_on(model, optimizer, batch(step))


@loop
def unrolled():
    model, optimizer = start()
    batches = [torch.empty(rows_of(step, 1), WIDTH).fill_(1) for step in range(STEPS)]
    train_on(model, optimizer, batches[0])
    train_on(model, optimizer, batches[1])
    for inputs in batches[2:]:
        train_on(model, optimizer, inputs)


@loop
def epochs_of_a_data_loader():
    model, optimizer = start()
    for epoch in range(STEPS // 2):
        steps = range(2 * epoch, 2 * epoch + 2)
        for inputs in DataLoader(steps, collate_fn=lambda steps: batch(steps[0])):
            train_on(model, optimizer, inputs)


@loop
def accumulation():
    model, optimizer = start()
    for step in range(STEPS):
        for micro_batch in (1, 2, 3):
            model(batch(step, micro_batch)).square().mean().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0).item()
        optimizer.step()
        optimizer.zero_grad()


@loop
def accumulation_in_one_loop():
    model, optimizer = start(foreach=True)
    for index in range(2 * STEPS):
        loss = model(batch(index // 2, index % 2 + 1)).square().mean()
        loss.backward()
        loss.item()
        if index % 2:
            optimizer.step()
            optimizer.zero_grad(set_to_none=False)


def with_grad_scaler(**options):
    model, optimizer = start(**options)
    scaler = torch.amp.GradScaler("cpu", init_scale=1024.0)
    losses = []
    for step in range(STEPS):
        optimizer.zero_grad()
        loss = overflowing_if_due(model(batch(step)).square().mean(), step)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        losses.append(loss.item())
    return losses


@loop
def skipped_by_grad_scaler():
    return with_grad_scaler(foreach=True)


@loop
def skipped_by_fused_optimizer():
    return with_grad_scaler(fused=True)


@loop
def skipped_by_own_scaler():
    model, optimizer = start()
    for step in range(STEPS):
        loss = overflowing_if_due(model(batch(step)).square().mean(), step)
        optimizer.zero_grad()
        loss.backward()
        if all(weights.grad.isfinite().all() for weights in model.parameters()):
            optimizer.step()


@loop
def skipped_on_gradient_norm():
    model, optimizer = start()
    for step in range(STEPS):
        for micro_batch in (1, 2):
            overflowing_if_due(model(batch(step, micro_batch)).square().mean(), step).backward()
        if nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            optimizer.step()
        optimizer.zero_grad()


@loop
def skipped_with_no_optimizer():
    model = network()
    for step in range(STEPS):
        overflowing_if_due(model(batch(step)).square().mean(), step).backward()
        if sum(weights.grad.sum() for weights in model.parameters()).isfinite():
            for weights in model.parameters():
                weights.data -= 0.01 * weights.grad
        model.zero_grad()


@loop
def given_up_on_loss():
    model, optimizer = start()
    for step in range(STEPS):
        loss = model(batch(step)).square().mean() / (step not in OVERFLOWING_STEPS)
        if not torch.isfinite(loss):
            continue
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


@loop
def no_module():
    weights = torch.randn(WIDTH, WIDTH, requires_grad=True)
    for step in range(STEPS):
        (batch(step) @ weights).square().mean().backward()
        with torch.no_grad():
            weights -= 0.01 * weights.grad
        weights.grad = None


def with_validation(grad_mode):
    model, optimizer = start()
    for step in range(STEPS):
        train_on(model.train(), optimizer, batch(step))
        with grad_mode:
            for rows in [rows_of(step + 1, 0)] * (3 if step + 1 < STEPS else 0):
                model.eval()(torch.ones(1, WIDTH).expand(rows, -1)).square().mean().item()


@loop
def validation():
    with_validation(torch.no_grad())


@loop
def validation_with_gradients_on():
    with_validation(torch.enable_grad())


@loop
def validation_first():
    model, optimizer = start()
    with torch.no_grad():
        generate(model, batch(0, 0))
    for step in range(STEPS):
        train_on(model, optimizer, batch(step))


@loop
def validation_before_the_optimizer_is_made():
    model = network()
    with torch.no_grad():
        generate(model, batch(0, 0))
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(STEPS):
        train_on(model, optimizer, batch(step))


@loop
def rollouts():
    model, optimizer = start()
    for step in range(STEPS):
        inputs = batch(step)
        with torch.no_grad():
            actions = generate(model, inputs)
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(inputs), actions).backward()
        optimizer.step()


@loop
def adversarial():
    (generator, for_generator), (critic, for_critic) = start(), start()
    for step in range(STEPS):
        train_on(critic, for_critic, generator(batch(step, 1)).detach())
        for_generator.zero_grad()
        critic(generator(batch(step, 0))).mean().backward()
        for_generator.step()


@loop
def gradient_penalty():
    model, optimizer = start()
    for step in range(STEPS):
        inputs = batch(step, 0).requires_grad_()
        (slopes,) = torch.autograd.grad(model(inputs).sum(), inputs, create_graph=True)
        optimizer.zero_grad()
        slopes.square().mean().backward()
        optimizer.step()


@loop
def closure():
    model, optimizer = start(torch.optim.LBFGS, max_iter=3)
    for step in range(STEPS):
        inputs = batch(step, 0)

        def evaluate(inputs=inputs):
            optimizer.zero_grad()
            loss = model(inputs).square().mean()
            loss.backward()
            return loss

        optimizer.step(evaluate)


@loop
def recomputation():
    model, optimizer = start()
    for step in range(STEPS):
        inputs = batch(step).requires_grad_()
        optimizer.zero_grad()
        checkpoint(model, inputs, use_reentrant=step % 2 == 0).square().mean().backward()
        optimizer.step()


@loop
def inference():
    encoder, decoder = network(), network()
    with torch.inference_mode():
        for step in range(STEPS):
            decoder(encoder(batch(step, 0))).argmax(-1).tolist()


if __name__ == "__main__":
    run_each(*LOOPS)

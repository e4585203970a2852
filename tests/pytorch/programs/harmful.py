"""Programs with one thing wrong. The line to blame ends in `# origin`."""

import contextlib

import torch
import torch.nn.functional as F
from harmless import future
from torch import nn
from toy import INF, NAN, WIDTH, Toy, batch, infer, mean_square, train, train_scaled

BAD_STEP = 3


def overflow(hidden, step=BAD_STEP):
    boost = 1000 if step in (BAD_STEP, None) else 0
    return (hidden + boost).exp()  # origin


def root_of_zero(steps):
    def middle(hidden, step):
        return (hidden.float().square() * (step not in steps)).sqrt()  # origin

    return middle


def overflow_beside_a_mask(device):
    def middle(hidden, step):
        masked = hidden.abs().half().masked_fill(future(device), -INF) + 2
        scaled = masked * (60000 if step == BAD_STEP else 1)  # origin
        return scaled.softmax(-1).float()

    train(device, middle)


def exp_of_masked_scores(device):
    def middle(hidden, step):
        weights = overflow(hidden.masked_fill(future(device), -INF), step)
        return weights / weights.sum(-1, keepdim=True)

    train(device, middle)


def overflow_changes_sign(device):
    train(device, lambda hidden, step: (1 - overflow(hidden, step)).softmax(-1))


def mask_reaches_the_loss(device):
    def criterion(output, step):
        scores = output.masked_fill(future(device) & (step == BAD_STEP), -INF).log_softmax(-1)
        return -scores.mean()  # origin

    train(device, criterion=criterion)


def mask_times_zero(device):
    def criterion(output, step):
        hidden = future(device) & (step == BAD_STEP)
        scores = output.masked_fill(hidden, -INF).log_softmax(-1)
        terms = scores * ~hidden  # origin
        return terms.sum()

    train(device, criterion=criterion)


def log_of_saturated_probabilities(device):
    def criterion(output, step):
        probabilities = (output * (1e9 if step == BAD_STEP else 1)).softmax(-1)
        surprise = probabilities.log()  # origin
        return (probabilities * surprise).sum()

    train(device, criterion=criterion)


def overflow_beside_missing_labels(device):
    labels = torch.tensor([[NAN] + [1.0] * (WIDTH - 1)]).to(device)

    def criterion(output, _step):
        return (output - labels)[:, 1:].square().mean()

    train(device, overflow, criterion)


def one_of_a_foreach_list(device):
    def middle(hidden, step):
        _, used = torch._foreach_add([(hidden.detach() - 99).sqrt(), overflow(hidden, step)], 1)
        return used

    train(device, middle)


def nan_written_through_numpy(device):
    def middle(hidden, step):
        noise = torch.zeros(WIDTH)
        noise.numpy()[0] = NAN if step == BAD_STEP else 0
        return hidden + noise.to(device)  # origin

    train(device, middle)


def uninitialized_weights(device):
    torch.use_deterministic_algorithms(True, warn_only=True)  # fills `empty` with NaN
    gain = torch.empty(WIDTH).clone().to(device)
    train(device, lambda hidden, _: hidden * gain)  # origin


def backward_op(device):
    train(device, root_of_zero([BAD_STEP]))


def backward_op_with_fused_adam(device):
    train(device, root_of_zero([BAD_STEP]), fused=True)


def running_statistic(device):
    norm = nn.BatchNorm1d(WIDTH).to(device)
    model = nn.Sequential(norm)
    with torch.no_grad():
        for step in range(6):
            model(overflow(batch(device), step))


def result_is_read_back(device):
    print(infer(device, overflow).tolist())


def result_of_no_module(device):
    print(overflow(batch(device)).sum().item())


def nan_logits_are_sampled(device):
    print(infer(device, overflow).softmax(-1).argmax(-1).tolist())


def multinomial_raises(device):
    torch.multinomial(overflow(infer(device)).softmax(-1).cpu(), 1)


def validator_raises(device):
    torch.distributions.Normal(infer(device, overflow), 1.0)


def validation_loss(device):
    def criterion(output, _step, count=1):
        return output.sum() / torch.tensor(count)  # origin

    def validate(model, _loss, step):
        with torch.no_grad():
            print(criterion(model(batch(device)), step, count=int(step != BAD_STEP)).item())

    train(device, criterion=criterion, after=validate)


def bad_data_is_shown_and_then_used(device):
    data = torch.tensor([[NAN] + [1.0] * (WIDTH - 1)]).mul(2).to(device)  # origin
    model = Toy().to(device)
    with torch.no_grad():
        for shown in (data, model(data)):
            print(shown.tolist())


def bad_loss_is_skipped(device):
    model = Toy(overflow).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step in range(6):
        loss = mean_square(model(batch(device), step), step)
        if not loss.isfinite():
            continue
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def gradient_is_read_back(device):
    model = Toy(root_of_zero([None])).to(device)
    model(batch(device)).sum().backward()
    print(model.first.weight.grad.tolist())


def one_skip_that_no_scale_cures(device):
    train_scaled(device, root_of_zero([BAD_STEP]), scale=256)


def skips_that_never_end(device):
    train_scaled(device, root_of_zero([1, *range(BAD_STEP, 99)]), scale=2.0**12)


def scale_collapses(device):
    class Steep(torch.autograd.Function):
        @staticmethod
        def forward(context, hidden, slope):
            context.slope = slope
            return hidden.clone()

        @staticmethod
        def backward(context, gradient):
            return gradient * context.slope, None

    def middle(hidden, step):
        return Steep.apply(hidden, 1e12 if step >= BAD_STEP else 1)  # origin

    train_scaled(device, middle, scale=16)


def op_raises(device):
    def middle(hidden, step):
        other = hidden.half() if step == BAD_STEP else hidden
        return hidden @ other.T @ hidden  # origin

    train(device, middle)


def dies_of_something_else(device):
    with contextlib.suppress(RuntimeError):
        batch(device) @ batch(device).half().T
    train(device)
    raise ValueError("no such file")


def two_faults(device):
    def criterion(output, step):
        target = torch.full((4,), -100 if step in (1, 2) else 0).to(device)
        return F.cross_entropy(output, target)

    train(device, overflow, criterion)


def selection_of_two(device):
    def middle(hidden, _step):
        return torch.where(hidden > 0, (hidden - 1).sqrt(), (hidden + 1).acos())

    print(infer(device, middle).tolist())

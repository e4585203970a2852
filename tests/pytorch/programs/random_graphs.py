"""Writes a random training script, one op to a line, with one fault planted in it, and runs it.

Every line but the fault's keeps finite inputs finite, or spoils only what is then thrown away.
"""

import random
import runpy
from pathlib import Path

STEPS = 3

HEAD = """\
import torch
torch.set_default_device(device)
weight = torch.nn.Parameter(torch.ones(8, 8))
optimizer = torch.optim.SGD([weight], lr=1e-3)
future = torch.ones(8, 8).triu(1).bool()
additive = torch.zeros(8, 8).masked_fill(future, -torch.inf)
arena = torch.full((4, 8, 8), torch.nan)
for step in range({steps}):
    on = step == {faulty_step}
    t0 = torch.rand(8, 8, device="cpu").to(device)"""

TAIL = """\
    loss = (weight * {a}).mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    losses.append(loss.item())"""

# Each makes {new} of {a} and {b}.
PLAIN = [
    ["{new} = {a} + {b}"],
    ["{new} = {a} - {b}"],
    ["{new} = {a} * {b}.cos()"],
    ["{new} = {a} @ ({b}.sin() / 8)"],
    ["{new} = {a}.t()"],
    ["{new} = {a}.flip(0)"],
    ["{new} = {a}.tanh()"],
    ["{new} = {a}.relu()"],
    ["{new} = {a}.mean(0).expand(8, 8)"],
    ["{new} = torch.cat([{a}, {b}])[4:12]"],
    ["{new} = torch.stack([{a}, {b}]).sum(0)"],
    ["{new} = {a}.clone()", "{new}.add_({b})"],
    ["{new} = {a}.double().float()"],
]
MASKS = [
    ["scores = {a}.masked_fill(future, -torch.inf)", "{new} = scores.softmax(-1)"],
    ["scores = {a} + additive", "{new} = scores.softmax(-1) @ {b}"],
    ["scores = torch.where(future, -torch.inf, {a})", "{new} = scores.amax(-1).expand(8, 8)"],
]
REUSED_MEMORY = [
    ["junk = torch.full((8, 8), torch.nan)", "del junk", "{new} = torch.empty(8, 8).copy_({a})"],
    ["arena[{slot}].copy_({a})", "{new} = arena[{slot}] * 0.5", "arena[{slot}].fill_(torch.inf)"],
    ["torch.add({a}, {b}, out=arena[{slot}])", "{new} = arena[{slot}].clone()"],
    ["{new} = torch.full((8, 8), torch.nan)", "{new}[:4] = {a}[:4]", "{new}[4:] = {b}[4:]"],
]
DECOYS = [
    ["junk = (t0 + 2) * 3e38", "{new} = {a} * 0.5"],
    ["junk = (-1 - t0).log()", "{new} = torch.where(t0 < 2, {a}, junk)"],
    ["junk = (t0 + 1) / torch.zeros(8, 8)", "junk.copy_({a})", "{new} = junk"],
]

# The op and cause that must be named; `big` is at least 1, and the last line is the fault.
FAULTS = [
    ("aten::mul", "overflow", ["big = big + 1", "{new} = big * (3e38 if on else 0.5)"]),
    ("aten::exp", "overflow", ["big = big * 100 if on else big * 0", "{new} = big.exp()"]),
    ("aten::mm", "overflow", ["big = big * (1e19 if on else 1e-3)", "{new} = big @ big"]),
    (
        "aten::_to_copy",
        "cast-overflow",
        ["big = big * 1e5 if on else t0", "{new} = big.half().float()"],
    ),
    ("aten::div", "divide-by-zero", ["by = torch.full((8, 8), 1.0 - on)", "{new} = big / by"]),
    ("aten::sqrt", "invalid", ["big = -big if on else big", "{new} = big.sqrt()"]),
    (
        "aten::_softmax",
        "invalid",
        ["big = big.masked_fill(future | on, -torch.inf)", "{new} = big.softmax(-1)"],
    ),
]


class Script:
    def __init__(self, chance, faulty_step):
        self.chance = chance
        self.lines = HEAD.format(steps=STEPS, faulty_step=faulty_step).splitlines()
        self.tensors = ["t0"]

    def add(self, lines):
        """The newest tensor is always read, so that a fault has a way to the loss."""
        names = {
            "new": f"t{len(self.tensors)}",
            "a": self.tensors[-1],
            "b": self.chance.choice(self.tensors),
            "slot": self.chance.randrange(4),
        }
        self.lines += ["    " + line.format(**names) for line in lines]
        self.tensors.append(names["new"])

    def add_harmless(self, most):
        for _ in range(self.chance.randint(1, most)):
            kind = self.chance.choice([PLAIN, PLAIN, MASKS, REUSED_MEMORY, DECOYS])
            self.add(self.chance.choice(kind))


def train(device, seed, is_faulty):
    chance = random.Random(seed)
    step = chance.randrange(STEPS)
    op, cause, fault = chance.choice(FAULTS)
    script = Script(chance, step if is_faulty else -1)
    script.add_harmless(10)
    script.add(["big = {a}.abs() + 1", *fault])
    line = len(script.lines)
    script.add_harmless(10)
    Path("graph.py").write_text("\n".join([*script.lines, TAIL.format(a=script.tensors[-1]), ""]))

    losses = []
    runpy.run_path(str(Path("graph.py").resolve()), {"device": device, "losses": losses})
    return {"op": op, "cause": cause, "step": step, "line": line, "loss": str(losses[step])}

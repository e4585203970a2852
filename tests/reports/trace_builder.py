"""Builds small traces, doing the tracer's bookkeeping of writers, births and ways."""

import itertools
import json
from dataclasses import dataclass, field

KINDS = {"nan": "nan", "+inf": "pos_inf", "-inf": "neg_inf"}
RUN = {"type": "run", "version": 1, "nantrace": "0.1.0", "command": ["./train"], "time": 1}


def values(low=-1, high=1, elements=512, **counts):
    """Statistics. `counts` are `nan`, `pos_inf`, `neg_inf` and `zeros`."""
    return {"elements": elements, "min": low, "max": high, **counts}


def within(magnitude, **rest):
    return values(-magnitude, magnitude, **rest)


def present(**fields):
    """The fields that a tracer would write: those that are not 0, false or empty."""
    return {name: value for name, value in fields.items() if value}


@dataclass
class Tensor:
    stats: dict
    format: str = "fp16"
    name: str = ""
    role: str = ""
    guessed: bool = False
    buffer: int = field(default_factory=itertools.count(1).__next__)
    op: dict | None = None  # that wrote it, as its last operand
    carries: dict = field(default_factory=dict)

    @property
    def kinds(self):
        return [kind for kind, count in KINDS.items() if self.stats.get(count)]

    def operand(self, arg, access):
        return {
            "arg": arg,
            "access": access,
            "format": self.format,
            "sizes": [self.stats["elements"]],
            "strides": [1],
            **present(name=self.name, role=self.role, guessed=self.guessed, buffer=self.buffer),
        }

    def as_input(self, arg, access="read", checked=True):
        carries = {
            kind: {**carry, **present(suspected=not checked)}
            for kind, carry in self.carries.items()
        }
        return self.operand(arg, access) | present(
            before=checked and self.stats, writer=self.op and self.op["id"], carries=carries
        )


def unwritten(stats, **traits):
    """Garbage in memory that was only allocated."""
    tensor = Tensor(stats, **traits)
    tensor.carries = {kind: {"unwritten": True} for kind in tensor.kinds}
    return tensor


class Trace:
    """One process's records. An op's method returns its output; `traits` describe that tensor."""

    def __init__(self, rank=0, start=1000):
        self.clock = itertools.count(start)
        self.records = []
        self.sites = {}
        self.ops = []
        self.ways = 0
        self.step = 0
        self.phase = None
        self.ways_in_step = []
        self.stack = []
        self.add(
            "process",
            version=1,
            nantrace="0.1.0",
            host="node",
            pid=100 + rank,
            rank=rank,
            program="train",
            time=next(self.clock),
        )

    def add(self, type, **fields):
        self.records.append({"type": type, **fields})
        return self.records[-1]

    def site(self, source, name):
        if name not in self.sites:
            number = len(self.sites) + 1
            self.sites[name] = self.add(
                "site", id=number, source=source, name=name, stack=self.stack
            )
        return self.sites[name]["id"]

    def op(self, source, name, operands, coverage="exact", **fields):
        op = self.add(
            "op",
            site=self.site(source, name),
            id=len(self.ops) + 1,
            step=self.step,
            coverage=coverage,
            operands=operands,
            **present(phase=self.phase, **fields),
        )
        self.ops.append(op)
        return op

    def write(self, op, output, tensor, scanned=True):
        """Makes `tensor` the op's last operand, and works out where its non-finite values began."""
        op["operands"].append(output)
        born = []
        for kind in tensor.kinds:
            carried = [item.get("carries", {}).get(kind) for item in op["operands"]]
            carried = [carry for carry in carried if carry is not None]
            births = sorted({birth for carry in carried for birth in carry.get("births", [])})
            hops = max((carry.get("hops", 0) + 1 for carry in carried), default=0)
            born += [] if carried else [kind]
            tensor.carries[kind] = {
                "from": [[op["id"], len(op["operands"]) - 1]],
                **present(births=births if carried else [op["id"]], hops=hops),
            }
        output.update(present(after=scanned and tensor.stats, wrote=tensor.kinds, born=born))
        tensor.op = op
        return tensor

    def gemm(self, a, b, out, k=32, site="cublasGemmEx", scalars=None, **traits):
        inputs = [a.as_input("A"), b.as_input("B")]
        op = self.op("cublas", site, inputs, scalars={"alpha": 1, "k": k, **(scalars or {})})
        tensor = Tensor(out, **traits)
        return self.write(op, tensor.operand("C", "write"), tensor)

    def kernel(self, site, *inputs, out, over=None, scalars=None, **traits):
        """`over` is what the output's memory held before."""
        operands = [tensor.as_input(f"arg{i}") for i, tensor in enumerate(inputs)]
        op = self.op("launch", site, operands, "inferred", scalars=scalars)
        tensor = Tensor(out, **traits)
        arg = f"arg{len(inputs)}"
        output = (over or Tensor(values(0, 0))).as_input(arg, "update")
        return self.write(op, output | tensor.operand(arg, "update"), tensor)

    def unchecked(self, site, *inputs, out, **traits):
        """A kernel of unknown operands. `out` is what the next op to check its output finds."""
        operands = [tensor.as_input(f"arg{i}", checked=False) for i, tensor in enumerate(inputs)]
        op = self.op("launch", site, operands, "unchecked", why_unchecked="no known format")
        tensor = Tensor(out, **traits)
        output = tensor.operand("out", "update")
        self.write(op, output, tensor, scanned=False)
        for kind in output.pop("born", []):
            tensor.carries[kind] = {"from": tensor.carries[kind]["from"], "doubtful": True}
        output.pop("wrote", None)
        return tensor

    def copy_in(self, stats, **traits):
        op = self.op("copy", "cudaMemcpyHtoD", [Tensor(stats, buffer=0).operand("src", "read")])
        tensor = Tensor(stats, **traits)
        return self.write(op, tensor.operand("dst", "write"), tensor)

    def memset(self, stats, value, **traits):
        op = self.op("memset", "cudaMemset", [], scalars={"value": value})
        tensor = Tensor(stats, **traits)
        return self.write(op, tensor.operand("dst", "write"), tensor, scanned=False)

    def reached(self, what, tensor, op=None):
        """By default the op is the one that wrote the tensor."""
        self.ways += 1
        self.ways_in_step.append(self.ways)
        self.add(
            "reached",
            way=self.ways,
            op=(op or tensor.op)["id"],
            operand=0 if op else len(tensor.op["operands"]) - 1,
            what=what,
            kinds=tensor.kinds,
            time=next(self.clock),
        )
        return self.ways

    def loss(self, tensor):
        return self.reached("loss", tensor, self.op("api", "loss", [tensor.as_input("src")]))

    def check(self, tensor):
        return self.reached("check", tensor, self.op("api", "check", [tensor.as_input("src")]))

    def read_back(self, tensor):
        copy = self.op("copy", "cudaMemcpyDtoH", [tensor.as_input("src")])
        return self.reached("read-back", tensor, copy)

    def history(self, tensor, *points):
        """The run-up of the site that wrote `tensor`."""
        arg = tensor.op["operands"][-1]["arg"]
        self.add(
            "history", site=tensor.op["site"], arg=arg, format=tensor.format, points=list(points)
        )

    def end_step(self, updated=False, whole=True, again=()):
        """`again` are earlier ways that were taken in this step too."""
        ops = [op["id"] for op in self.ops if op["step"] == self.step]
        self.add(
            "step",
            step=self.step,
            first_op=ops[0] if ops else len(self.ops) + 1,
            ops=len(ops),
            time=next(self.clock),
            **present(whole=whole, updated=updated, ways=[*again, *self.ways_in_step]),
        )
        self.step += 1
        self.ways_in_step = []

    def omit(self, *tensors):
        """Leaves the ops that wrote these out of the file."""
        for tensor in tensors:
            self.records.remove(tensor.op)

    def ending(self, dropped=0):
        levels = [op["coverage"] for op in self.ops]
        unchecked = [op["site"] for op in self.ops if op["coverage"] == "unchecked"]
        coverage = {
            "type": "coverage",
            "ops": len(self.ops),
            **{level: levels.count(level) for level in ("exact", "inferred", "unchecked")},
            "dropped": dropped,
            "steps": self.step,
            **present(unchecked_sites=[[site, unchecked.count(site)] for site in set(unchecked)]),
        }
        return [coverage, {"type": "end", "time": next(self.clock)}]

    def lines(self):
        return [json.dumps(record) for record in self.records + self.ending()]


def overflow(trace, site="cublasGemmEx", **traits):
    """A product of finite fp16 inputs that holds +Inf."""
    q, k = Tensor(within(212), name="q"), Tensor(within(187), name="k")
    return trace.gemm(q, k, within(61000, pos_inf=3), site=site, **traits)


def softmax_into_loss(trace, scores):
    """NaN is made of an Inf, and reaches the loss."""
    weights = trace.kernel("softmax", scores, out=values(0, 1, nan=64))
    return trace.loss(trace.kernel("mean", weights, out=values(0, 0, elements=1, nan=1)))


def healthy(trace):
    return trace.gemm(Tensor(values()), Tensor(values()), within(8), site="cublasHgemm")

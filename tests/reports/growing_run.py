"""A made-up PyTorch run whose values double from layer to layer, and grow until they overflow."""

from trace_builder import Tensor, Trace, softmax_into_loss, within

PROGRAM = "def forward(x):\n    y = mix(x)\n    x = x + y\n    return x\n"
FP16_MAX = 65504


class GrowingRun:
    """Layer `n` of step `s` writes `start * 2**n * growth**s`. The run ends if that overflows."""

    def __init__(self, program, layers=6, start=100, growth=1.5, steps=30, rank=0):
        self.trace = Trace(rank=rank)
        self.trace.phase = "forward"
        self.trace.add("steps", how="pytorch", step=0, starts=[1])
        self.magnitudes = []  # by step and layer, of the layers that ran
        self.losses = []
        self.add_layers(program, layers)
        for step in range(steps):
            magnitudes = [float(f"{start * 2**n * growth**step:.4g}") for n in range(layers)]
            if magnitudes[-1] > FP16_MAX:
                self.overflow([value for value in magnitudes if value <= FP16_MAX])
                break
            self.healthy_step(magnitudes, whole=step == 0)

    def add_layers(self, program, layers):
        self.trace.stack = [{"file": str(program), "line": 3, "function": "forward"}]
        for layer in range(layers):
            site = self.trace.site("aten", f"add{layer}")
            self.trace.sites[f"add{layer}"].update(name="aten::add", module=f"layers.{layer}")
            self.trace.add("series", id=site, site=site, arg="out", format="fp16", phase="forward")
        self.trace.stack = []

    def run_layers(self, outputs):
        tensor = Tensor(within(1))
        for layer, stats in enumerate(outputs):
            inputs = [tensor.as_input("self"), tensor.as_input("other")]
            op = self.trace.op("aten", f"add{layer}", inputs)
            tensor = Tensor(stats)
            self.trace.write(op, tensor.operand("out", "write"), tensor)
        return tensor

    def end_step(self, magnitudes, loss, whole, **ranges):
        step = self.trace.step
        self.magnitudes.append(magnitudes)
        self.losses.append(loss)
        self.trace.end_step(whole=whole)
        self.trace.records[-1].update(loss=loss, facts={"loss_scale": 2 ** (16 - step % 8)})
        self.trace.add("ranges", first_step=step, last_step=step, magnitudes=magnitudes, **ranges)

    def healthy_step(self, magnitudes, whole):
        if whole:
            self.run_layers(map(within, magnitudes))
        self.end_step(magnitudes, round(5 / (self.trace.step + 1), 2), whole)

    def overflow(self, finite):
        layer = len(finite)
        tensor = self.run_layers([*map(within, finite), within(61000, pos_inf=3)])
        points = [[step, magnitudes[layer]] for step, magnitudes in enumerate(self.magnitudes)]
        self.trace.history(tensor, *points, [self.trace.step, 61000, ["+inf"]])
        softmax_into_loss(self.trace, tensor)
        self.end_step([*finite, 61000], "nan", True, non_finite=[[layer + 1, ["+inf"]]])

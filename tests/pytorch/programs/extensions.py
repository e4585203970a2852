"""A model whose scan is a CUDA extension, called by pybind or by ctypes."""

import ctypes
import os
from pathlib import Path

import torch
from torch import nn

CHANNELS, LENGTH, STEPS, BAD_STEP = 8, 32, 5, 3
HERE = Path(__file__).parent


def build_with_pybind(folder):
    from torch.utils.cpp_extension import load

    major, minor = torch.cuda.get_device_capability()
    os.environ["TORCH_CUDA_ARCH_LIST"] = f"{major}.{minor}+PTX"
    os.environ["MAX_JOBS"] = "1"
    sources = [HERE / "selective_scan.cpp", HERE / "selective_scan.cu"]
    return load("selective_scan", [str(source) for source in sources], build_directory=folder)


def address(tensor):
    return ctypes.c_void_p(tensor.data_ptr())


class ThroughCtypes:
    def __init__(self, path):
        self.library = ctypes.CDLL(path)

    def scan(self, inputs, gates, decays):
        outputs = torch.empty_like(inputs)
        tensors = map(address, (inputs, gates, decays, outputs))
        self.library.launch_scan(*inputs.shape, *tensors, None)
        return outputs


class Scan(torch.autograd.Function):
    @staticmethod
    def forward(context, extension, inputs, gates, decays):
        context.extension = extension
        context.save_for_backward(gates, decays)
        return extension.scan(inputs, gates, decays)

    @staticmethod
    def backward(context, gradient):
        gates, decays = context.saved_tensors
        backwards = (gradient * gates).flip(1)
        summed = context.extension.scan(backwards, torch.ones_like(gates), decays)
        return None, summed.flip(1), None, None


class Mixer(nn.Module):
    def __init__(self, extension):
        super().__init__()
        self.extension = extension
        self.register_buffer("decays", torch.full((CHANNELS,), 0.99))

    def forward(self, x):
        return Scan.apply(self.extension, x, x.detach().abs(), self.decays)


class Model(nn.Module):
    def __init__(self, extension):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(CHANNELS, 1))
        self.mixer = Mixer(extension)

    def forward(self, x):
        mixed = self.mixer((self.gain * x).half())
        return nn.functional.layer_norm(mixed.float(), [LENGTH])


def train(device, binding, path, fault):
    extension = build_with_pybind(path) if binding == "pybind" else ThroughCtypes(path)
    model = Model(extension).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    losses = []
    for step in range(STEPS):
        batch = torch.rand(CHANNELS, LENGTH).to(device)
        if step == BAD_STEP and fault == "overflow":
            batch *= 200
        if step == BAD_STEP and fault == "nan":
            model.mixer.decays.fill_(1e30)
            batch[:, -1] = 0
        if step == BAD_STEP and fault == "dtype":
            model.mixer.half()
        loss = (model(batch) - 1).abs().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(repr(loss.item()))
    return losses

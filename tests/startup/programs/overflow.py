"""Overflows fp16 on its way to a loss."""

import torch


def test_overflow():
    weight = torch.full((4,), 300.0, dtype=torch.float16, requires_grad=True)
    (weight * weight).sum().backward()
    print("finished")


if __name__ == "__main__":
    test_overflow()

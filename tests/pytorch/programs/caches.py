"""Decodes token by token, with a large cache that each token writes a row of."""

import ctypes

import torch
from torch import nn

ROWS, WIDTH, BAD_TOKEN = 2**15, 64, 8  # 4 MB of fp16


def write_by_slice(row, cache, place):
    cache[place] = row


def write_by_index(row, cache, place):
    cache.index_copy_(0, torch.tensor([place], device=row.device), row[None])


def write_by_library_op(row, cache, place):
    torch.ops.mine.store(row, cache, place)


def writer_in(path):
    library = ctypes.CDLL(path)

    def write_by_kernel(row, cache, place):
        addresses = (ctypes.c_void_p(tensor.data_ptr()) for tensor in (row, cache))
        library.store_row(*addresses, WIDTH, place)

    return write_by_kernel


class Decoder(nn.Module):
    def __init__(self, write, cache):
        super().__init__()
        self.write, self.cache = write, cache

    def forward(self, x, place, recalled):
        row = (x * x).half()
        self.write(row, self.cache, place)
        return self.cache.index_select(0, recalled).float().sum()


@torch.no_grad()
def decode(device, how, tokens, fault, path=None):
    """A fault lies in the cache until the last token, which reads the row that holds it."""
    torch.library.custom_op(
        "mine::store",
        write_by_slice,
        mutates_args=["cache"],
        schema="(Tensor row, Tensor(a!) cache, int place) -> ()",
    )
    write = writer_in(path) if how == "kernel" else globals()[f"write_by_{how}"]
    cache = torch.empty(ROWS, WIDTH, dtype=torch.float16, device=device)
    if fault != "uninitialized":
        cache.zero_()
    elif device == "cpu":
        ctypes.memset(cache.data_ptr(), 0xFF, cache.nbytes)  # what malloc may as well have left
    decoder = Decoder(write, cache)

    for place in range(tokens):
        x = torch.full((WIDTH,), 300.0 if fault == "overflow" and place == BAD_TOKEN else 1.0)
        recalled = place
        if place == tokens - 1:
            recalled = ROWS - 1 if fault == "uninitialized" else BAD_TOKEN
        elif place == BAD_TOKEN:
            recalled = 0
        decoder(x.to(device), place, torch.tensor([recalled], device=device)).item()

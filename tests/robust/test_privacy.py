"""A trace is its user's alone, and holds no secret and no tensor's contents."""

import os
import struct

import pytest
from command_line import records

SECRET = "hf_s3cr3tT0kenOfTheUser"
PRIVATE_DIGITS = "0.76543"  # of a value in the tensors of ordeal.cu and of the script below

SCRIPT = """
import os, torch
values = torch.tensor([0.5, float(os.environ["PRIVATE"]), 4])
tokens = torch.tensor([1, int(os.environ["TOKEN_ID"]), 99999999])
(values.half() * 60000).sum().item(), tokens + 1
key = os.environ["HF_TOKEN"]
raise ValueError(f"401 for https://example.com/?key={key} with {values.numpy()!r}")
"""


def all_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.iterdir())


@pytest.mark.cuda
def test_a_trace_made_without_run_is_private_whatever_the_umask(ordeal, nantrace):
    ordeal.traced("steps 1", lambda: os.umask(0))

    modes = [path.stat().st_mode & 0o777 for path in (nantrace.trace, *nantrace.trace.iterdir())]
    assert modes == [0o700, 0o600]


def test_the_command_line_keeps_only_the_names_of_files(nantrace, actor):
    (nantrace.folder / "train.yaml").touch()
    words = [f"HF_TOKEN={SECRET}", actor, "say", f"--key={SECRET}", "say", "train.yaml", "fault"]

    nantrace("run", "env", *words, env={"WANDB_API_KEY": SECRET})

    assert SECRET.encode() not in all_bytes(nantrace.trace)
    command = records(nantrace.trace / "run.jsonl", "run")[0]["command"]
    assert [word for word in command if word != "..."] == ["env", str(actor), "train.yaml"]


@pytest.mark.cuda
def test_a_cuda_tensors_contents_stay_out(ordeal, nantrace):
    ordeal.traced("steps 2 overflow", NANTRACE_STEPS="0:")

    assert nantrace.report()["verdict"] == "fault"
    assert PRIVATE_DIGITS.encode() not in all_bytes(nantrace.trace)
    assert struct.pack("f", 0.7654321) not in all_bytes(nantrace.trace)


def test_an_exception_brings_in_neither_a_secret_nor_a_tensor(nantrace, ready_python):
    (nantrace.folder / "train.py").write_text(SCRIPT)
    variables = {"HF_TOKEN": SECRET, "PRIVATE": 0.7654321, "TOKEN_ID": 31415926}

    result = nantrace("run", "--steps", "0:", ready_python("cpu"), "train.py", env=variables)

    assert SECRET in result.stderr and PRIVATE_DIGITS in result.stderr
    written = all_bytes(nantrace.trace).decode()
    assert "ValueError: 401 for https://example.com/?key=$HF_TOKEN with array(...)" in written
    assert [text for text in (SECRET, PRIVATE_DIGITS, "31415926") if text in written] == []

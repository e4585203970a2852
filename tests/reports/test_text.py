"""The text of `report` and `replay`."""

import json
import os
import pty
import re
import socket
import subprocess

import pytest
from trace_builder import RUN, Tensor, Trace, healthy, overflow, softmax_into_loss, values, within


def symbol(line, function, text):
    frame = {"function": function, "file": "train.cu", "line": line, "text": text}
    return {"type": "symbol", "path": "/gone/train", "address": hex(line), "frames": [frame]}


def attention_run():
    """Logits grow for 12 steps, overflow, and ruin the loss and a weight."""
    trace = Trace(start=1_790_000_000)

    def at(*lines):
        trace.stack = [{"object": 1, "address": hex(line)} for line in lines]

    trace.add("object", id=1, path="/gone/train")
    trace.add("steps", how="marked", step=0, starts=[1])
    for _ in range(12):
        healthy(trace)
        trace.end_step(whole=trace.step < 2)

    at(27)
    mask = trace.kernel("causal_mask", out=values(0, 0, neg_inf=224), name="mask")
    at(28, 90)
    scores = overflow(trace, name="scores")
    scores.op["number"] = 40012
    scores.stats["first_bad"] = scores.stats["last_bad"] = [277]
    trace.history(scores, [9, 19000], [10, 31000], [11, 49000], [12, 61000, ["+inf"]])
    at(29, 90)
    weights = trace.kernel("_Z7softmaxPK6__halfS1_PS_", scores, mask, out=values(0, 1, nan=64))
    at()
    total = trace.kernel("mean", weights, out=values(0, 0, elements=1, nan=1))
    way = trace.loss(total)
    for name in "w_q", "w_k":
        weight = trace.kernel("sgd", total, out=values(nan=9), name=name, role="parameter")
    trace.reached("parameter", weight)
    trace.end_step(updated=True)
    trace.add("repeat", way=way, count=8, last_step=19)
    return trace


@pytest.fixture
def attention(save):
    save(attention_run())
    lines = [
        symbol(27, "attention", "causal_mask<<<1, 256>>>(mask);"),
        symbol(28, "attention", "multiply(scores, q, k);"),
        symbol(29, "attention", "softmax<<<8, 64>>>(scores, mask, weights);"),
        symbol(90, "main", "attention();"),
    ]
    save([RUN, *lines], "run.jsonl")


def test_report_is_the_one_in_the_manual(attention, nantrace, root):
    assert nantrace("report") in (root / "docs/reports.md").read_text()


def test_replayed_step_is_the_one_in_the_manual(attention, nantrace, root):
    first_ops = "".join(nantrace("replay").splitlines(keepends=True)[:11])

    assert first_ops in (root / "docs/reports.md").read_text()


def test_suggested_command_works(attention, nantrace):
    command, folder, *options = nantrace("report").splitlines()[-2].split()[2:]

    assert "<- origin of the fault" in nantrace(command, *options, path=folder)


def test_suggested_command_quotes_the_folder(attention, folder, nantrace):
    folder.rename(folder.with_name("Ann's trace"))

    assert "replay 'Ann'\\''s trace' --step 12" in nantrace("report", path="Ann's trace/")


def test_step_that_was_not_recorded(attention, nantrace):
    error = nantrace("replay", "--step", "5", status=2)

    assert "these were: 0-1, 12" in error
    assert "--steps 5:5" in error


def test_step_after_the_end(attention, nantrace):
    assert "ended before step 99" in nantrace("replay", "--step", "99", status=2)


def test_replay_starts_at_the_first_step_of_a_clean_run(trace, save, nantrace):
    trace.phase = "setup"
    trace.copy_in(values())
    trace.phase = None
    healthy(trace)
    save(trace)

    first, setup = nantrace("replay"), nantrace("replay", "--step", "setup")

    assert first.startswith("step 0 of train, rank 0, pid 100: 1 op\n     2 cublasHgemm\n")
    assert setup.startswith("set-up of train, rank 0, pid 100: 1 op\n     1 cudaMemcpyHtoD\n")


def test_replay_says_when_the_origins_step_is_partial(trace, save, nantrace):
    old = overflow(trace)
    trace.end_step(whole=False)
    trace.loss(old)
    save(trace)

    assert "the others were not recorded (run again with --steps 0:0)" in nantrace("replay")


def test_replay_follows_steps_that_were_inferred_late(trace, save, nantrace):
    for _ in range(6):
        healthy(trace)
    trace.add("steps", how="inferred", step=0, starts=[2, 4, 6])
    save(trace)

    lines = nantrace("replay", "--step", "1").splitlines()

    assert [line.split()[0] for line in lines if "cublasHgemm" in line] == ["4", "5"]


def test_replay_of_one_module(trace, save, nantrace):
    softmax_into_loss(trace, overflow(trace))
    save(trace)
    assert "leave out --module" in nantrace("replay", "--module", "*", status=2)

    trace.sites["softmax"]["module"] = "layers.0.attn"
    save(trace)
    shown = nantrace("replay", "--module", "*.attn")

    assert "softmax" in shown
    assert "cublasGemmEx" not in shown
    assert "like 'layers.0.attn'" in nantrace("replay", "--module", "mlp", status=2)


def test_long_kernel_name_is_shortened_only_in_text(trace, text, fault):
    mangled = (
        "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_addIN3c104HalfEEE"
        "St5arrayIPcLm3EEEEviT0_T1_"
    )
    trace.loss(trace.kernel(mangled, Tensor(within(6e4)), out=values(pos_inf=1)))

    assert ": vectorized_elementwise_kernel<..CUDAFunctor_add..> overflowed" in text(trace)
    assert fault()["op"] == (
        "at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<c10::Half>, "
        "std::array<char*, 3ul> >"
    )


def test_warning_says_where_the_overflow_went(trace, text):
    trace.unchecked("softmax", overflow(trace), out=values())

    shown = text(trace)

    assert shown.startswith("nantrace: WARNING at step 0: cublasGemmEx overflowed fp16\n")
    assert "out of sight, into softmax, which could not be checked" in shown
    assert "unchecked    1 x softmax" in shown


def test_many_faults_fit_a_screen(trace, text):
    for site in range(40):
        trace.read_back(overflow(trace, f"gemm{site}"))

    shown = text(trace)

    assert len(shown.splitlines()) <= 40
    assert "and 30 more" in shown


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(attention, build, folder, variables, coloured):
    ours, theirs = pty.openpty()
    command = [build / "bin/nantrace", "report", folder]

    subprocess.run(command, stdout=theirs, env=variables, check=True, timeout=60)

    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert shown.startswith(b"nantrace: \x1b[1;31mFAULT" if coloured else b"nantrace: FAULT")


def test_repeats_of_inf_do_not_crowd_the_run_up(trace, text):
    trace.step = 20
    scores = overflow(trace)
    trace.history(scores, [10, 31000], [11, 49000], *([n, 6e4, ["+inf"]] for n in range(12, 20)))
    trace.loss(scores)

    assert "by step:  10: 31000   11: 49000   12: Inf   20: Inf\n" in text(trace)


@pytest.mark.parametrize(
    ("magnitudes", "growth"),
    [
        ([5000, 10000, 20000, 40000], "the magnitude doubles from layer to layer"),
        ([50, 500, 5000, 50000], "the magnitude grows about 10-fold from layer to layer"),
        ([700, 700, 56000, 63000], None),
        ([9000, 8000, 9000, 8000], None),
    ],
)
def test_growth_across_layers_must_be_steady(trace, fault, magnitudes, growth):
    trace.add("object", id=1, path="/gone/train")
    trace.stack = [{"object": 1, "address": "0x10"}]
    outputs = [*map(within, magnitudes), within(6e4, pos_inf=1)]
    for layer, out in enumerate(outputs, start=8):
        last = trace.kernel(str(layer), Tensor(values()), out=out)
        trace.sites[str(layer)].update(name="add", module=f"h.{layer}.mlp")
    trace.loss(last)

    lines = fault(trace)["lines"]

    assert lines.get("growth") == growth
    assert lines["layers"].endswith(f"10: {magnitudes[2]}   11: {magnitudes[3]}   12: Inf")


def test_replay_of_a_module_takes_in_its_children(trace, save, nantrace):
    softmax_into_loss(trace, overflow(trace))
    trace.sites["softmax"]["module"] = "layers.1.attn"
    trace.sites["mean"]["module"] = "layers.10"
    save(trace)

    shown = nantrace("replay", "--module", "layers.1")

    assert "softmax" in shown
    assert "mean" not in shown


def test_alert_is_written_in_one_piece(trace, build, tmp_path):
    softmax_into_loss(trace, overflow(trace))
    (tmp_path / "lines").write_text("\n".join(trace.lines()) + "\n")
    program = ["sh", "-c", 'cp lines "$NANTRACE_DIR/node-100.jsonl" && read -r go']
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)  # a packet for each write
    command = [build / "bin/nantrace", "run", "--", *program]

    with (
        ours,
        theirs,
        subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE, stderr=theirs),
    ):
        ours.settimeout(60)
        alert = ours.recv(65536).decode()

    assert alert.startswith("nantrace: FAULT")
    assert "\n  try " in alert


def test_long_read_shows_progress_only_on_a_terminal(trace, build, folder, nantrace):
    healthy(trace)
    first, *rest = trace.lines()
    padding = [json.dumps({"type": "from a later version", "text": "x" * 1000})] * 9000
    (folder / "node-100.jsonl").write_text("\n".join([first, *padding, *rest]) + "\n")
    ours, theirs = pty.openpty()
    command = [build / "bin/nantrace", "report", folder]

    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, text=True, timeout=60)

    shown = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    assert re.fullmatch(r"(\rnantrace: reading 9 MB: \d+%){2}\r +\r", shown)
    assert result.stdout == nantrace("report")

"""`nantrace bisect --dump`: the guilty op's inputs, and a script that repeats the fault."""

import json
import struct
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(__file__).with_name("dumped_faults.py")
SAME_AS_THE_TRUTH = """
import safetensors.torch, torch
saved = safetensors.torch.load_file("nantrace.out/reproducer/inputs.safetensors")
truth = torch.load("truth.pt")
assert torch.equal(saved["self"], truth) and torch.equal(saved["mat2"], truth.T)
"""


@pytest.fixture
def dump(nantrace, python):
    """Gives what bisect said, and whether each trial fails."""

    def run(fault, *options):
        result = nantrace("bisect", "--dump", *options, "--", python("cpu"), PROGRAM, fault)
        assert result.returncode == 1, result.stderr
        print(result.stderr)
        trials = (nantrace.report()["reproducer"] or {"trials": []})["trials"]
        return " ".join(result.stderr.split()), {t["trial"]: t["fails"] for t in trials}

    return run


def run_script(nantrace, python, environment="cpu"):
    command = [python(environment), nantrace.report()["reproducer"]["file"]]
    return subprocess.run(command, cwd=nantrace.folder, capture_output=True, text=True, timeout=120)


def test_overflow_is_saved_repeated_and_cured(nantrace, dump, python):
    said, fails = dump("product")

    assert fails == {"as it ran": True, "in fp32": False, "in bf16": False}
    assert "reproducer nantrace.out/reproducer/repro.py (2 inputs, 128 bytes)" in said
    subprocess.run([python("cpu"), "-c", SAME_AS_THE_TRUTH], cwd=nantrace.folder, check=True)

    result = run_script(nantrace, python, "cpu-old")
    first = nantrace.report()["first"]
    infinities = first["operands"][first["operand"]]["after"]["pos_inf"]
    assert result.returncode == 1, result.stderr
    assert result.stdout.startswith(f"as it ran: {infinities} +Inf")
    assert "in fp32: finite" in result.stdout


@pytest.mark.long
@pytest.mark.parametrize("fault", ["root", "eps"])
def test_backward_and_in_place_ops_that_no_format_cures(nantrace, dump, python, fault):
    said, fails = dump(fault)

    assert len(fails) > 1
    assert all(fails.values())
    assert "another format for this op alone is no cure" in said
    assert run_script(nantrace, python).stdout.startswith("as it ran: ")


@pytest.mark.long
def test_op_that_raises(nantrace, dump, python):
    _, fails = dump("dtypes")

    assert fails == {"as it ran": True, "in fp32": False, "in bf16": False}
    assert run_script(nantrace, python).stdout.startswith("as it ran: raises RuntimeError")


@pytest.mark.long
def test_inputs_beyond_the_limit_are_not_saved(nantrace, dump):
    said, fails = dump("product", "--dump-limit", "100")

    assert "no reproducer: its inputs take 128 bytes, which is more than --dump-limit" in said
    assert not fails
    assert not (nantrace.trace / "reproducer").exists()


@pytest.mark.long
@pytest.mark.cuda
@pytest.mark.parametrize("fault", ["product", "root"])
def test_cuda_tensors(nantrace, python, on_gpu, fault):
    command = ["--", python("cuda"), PROGRAM, fault, "cuda"]
    result = nantrace("bisect", "--dump", *command, under=on_gpu([]))

    assert nantrace.report()["reproducer"], result.stderr
    assert run_script(nantrace, python).returncode == 1


def halves_in(file):
    content = file.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    tensors = {}
    for name, entry in json.loads(content[8:start]).items():
        begin, end = entry["data_offsets"]
        assert entry["dtype"] == "F16"
        tensors[name] = struct.unpack_from(f"<{(end - begin) // 2}e", content, start + begin)
    return tensors


@pytest.mark.cuda
def test_inputs_of_a_cublas_call(nantrace, on_gpu, build):
    command = ["--", build / "tests/e2e/steps", "marked_loss", "fault"]
    result = nantrace("bisect", "--dump", *command, under=on_gpu([]))

    report = nantrace.report()
    assert report["reproducer"], result.stderr
    saved = halves_in(nantrace.folder / report["reproducer"]["file"])
    seen = {o["arg"]: o["before"] for o in report["first"]["operands"] if o["before"]}
    assert {name: (len(v), min(v), max(v)) for name, v in saved.items()} == {
        name: (stats["elements"], stats["min"], stats["max"]) for name, stats in seen.items()
    }
    assert len(saved) == 2


def test_a_failure_that_does_not_come_back_leaves_no_reproducer(nantrace, build):
    only_once = '[ -e ran ] && exec "$0" healthy; touch ran; exec "$0" fault'
    result = nantrace("bisect", "--dump", "--", "sh", "-c", only_once, build / "tests/cli/actor")

    assert result.returncode == 1
    assert "no reproducer: the failure did not come back" in result.stderr
    assert nantrace.report()["reproducer"] is None


@pytest.mark.long
def test_only_the_guilty_rank_saves(nantrace, python, root):
    launcher = [python("cpu"), "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    result = nantrace("bisect", "--dump", "--", *launcher, root / "tests/cases/ddp_empty_rank.py")

    assert nantrace.report()["first"]["rank"] == 1
    assert nantrace.report()["reproducer"], result.stderr
    assert run_script(nantrace, python).stdout.startswith("as it ran: 1 NaN")

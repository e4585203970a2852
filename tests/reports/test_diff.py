"""How `nantrace diff` lines two runs up, on traces that the tests build."""

import json
from itertools import count

import pytest
from command_line import Nantrace
from trace_builder import RUN, Trace


def write_run(folder, sites, spans, rank=0, script="/a/train.py"):
    """`sites` are (op, line, its text); `spans` are (first step, last step, magnitudes)."""
    trace, symbols = Trace(rank), []
    for number, (op, line, text) in zip(count(1), sites):
        frame = {"file": script, "line": line, "function": "forward"}
        trace.add("site", id=number, source="aten", name=f"aten::{op}", stack=[frame])
        trace.add("series", id=number, site=number, arg="result", format="fp32", phase="forward")
        frames = [frame | {"text": text}]
        symbols.append({"type": "symbol", "path": script, "address": hex(line), "frames": frames})
    for first, last, magnitudes in spans:
        trace.add("ranges", first_step=first, last_step=last, magnitudes=magnitudes)
    folder.mkdir(exist_ok=True)
    (folder / f"node-{rank}.jsonl").write_text("\n".join(trace.lines()) + "\n")
    (folder / "run.jsonl").write_text("".join(json.dumps(r) + "\n" for r in [RUN, *symbols]))


SITES = [("add", 10, "x = a + b"), ("add", 11, "y = c + d")]


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "a", tmp_path / "b"


@pytest.fixture
def diff(build, tmp_path):
    return lambda *words: Nantrace(build / "bin/nantrace", tmp_path)("diff", *words)


def parting_of(diff, *options):
    result = diff("a", "b", "--format", "json", *options)
    found = json.loads(result.stdout)
    assert result.returncode == (1 if found["parting"] else 0)
    return found["parting"]


def test_lines_may_have_moved_or_been_edited(runs, diff):
    write_run(runs[0], [*SITES, ("mm", 12, "x @ y")], [(0, 0, [1, 100, 7])])
    moved = [("add", 10, "new = e + f"), ("add", 11, "x = a + b"), ("add", 12, "y = c + d")]
    write_run(
        runs[1], [*moved, ("mm", 13, "x @ new")], [(0, 0, [50, 1, 100, 70])], 0, "/b/train.py"
    )

    parting = parting_of(diff)

    assert (parting["op"], parting["line"]) == ("aten::mm", 13)
    assert "1 only in B" in diff("a", "b").stdout


def test_spans_of_other_lengths_are_joined(runs, diff):
    write_run(runs[0], SITES, [(0, 1, [9, 1]), (2, 3, [1, 1]), (4, 5, [1, 1]), (6, 7, [1, 1])])
    write_run(runs[1], SITES, [(0, 3, [9, 1]), (4, 7, [1, 5])])

    parting = parting_of(diff)

    assert (parting["step"], parting["last_step"], parting["line"]) == (4, 7, 11)


def test_factor_says_how_far_is_apart(runs, diff):
    write_run(runs[0], SITES, [(0, 0, [1.5, 1e-12])])
    write_run(runs[1], SITES, [(0, 0, [1, 1e-10])])

    assert parting_of(diff) is None
    assert parting_of(diff, "--factor", "1.4")["line"] == 10


def test_the_rank_that_parts_first_is_named(runs, diff):
    for rank, magnitudes in enumerate([(1, 9), (9, 9), (1, 1)]):
        write_run(runs[0], SITES, [(0, 0, [1, 1]), (1, 1, [1, 1])], rank)
        write_run(runs[1], SITES, [(n, n, [1, m]) for n, m in enumerate(magnitudes)], rank)

    assert "PARTED at step 0, forward, rank 1: aten::add (train.py:11)" in diff("a", "b").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a b", "no op in common"),
        ("a empty", "empty holds no step's ranges"),
        ("a missing", "there is no trace at missing"),
        ("a", "name the folders of two traces"),
        ("a a --factor 0.5", "--factor takes a number from 1 up"),
        ("a a --format html", "use text or json"),
    ],
)
def test_trouble_is_never_a_verdict(runs, diff, tmp_path, words, message):
    write_run(runs[0], SITES, [(0, 0, [1, 1])])
    write_run(runs[1], [("mm", 10, "a @ b")], [(0, 0, [1])])
    write_run(tmp_path / "empty", SITES, [])

    result = diff(*words.split())

    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr

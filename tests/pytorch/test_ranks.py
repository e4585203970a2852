"""A value is followed through collectives to the rank that made it."""

import json
import subprocess
import sys

import pytest
from command_line import process_files, records
from served_run import line_of

WORLD, GUILTY, BAD_STEP = 4, 2, 3


def rank_of(file):
    return records(file, "rank")[-1]["rank"]


def files_by_rank(run):
    files = [file for file in process_files(run.nantrace.trace) if records(file, "rank")]
    return {rank_of(file): file for file in files}


def the_fault(report):
    assert (report["verdict"], len(report["findings"])) == ("fault", 1)
    assert line_of(report["first"]["source"]).endswith("# origin")
    return report["first"]


@pytest.mark.parametrize("plan", ["ddp", pytest.param("fsdp", marks=pytest.mark.long)])
def test_guilty_rank_is_named_and_the_others_are_victims(traced, plan):
    run = traced("cpu", "ranks.forked", plan, WORLD)

    found = the_fault(run.report)

    assert (found["rank"], found["step"], found["forward_op"]) == (GUILTY, BAD_STEP, "aten::sqrt")
    assert (found["victims"], found["possible_hardware"]) == ([0, 1, 3], False)
    assert run.report["incomplete"] == []


def test_rank_that_only_sent_the_value_is_named(traced):
    found = the_fault(traced("cpu", "ranks.forked", "pipeline", WORLD).report)

    assert (found["rank"], found["op"], found["victims"]) == (GUILTY, "aten::log", [3])


@pytest.mark.long
def test_metric_that_is_averaged_over_ranks_is_no_symptom(traced):
    assert traced("cpu", "ranks.forked", "averaged_metric", 3).report["verdict"] == "clean"


def test_faults_that_keep_coming_from_one_rank_may_be_hardware(traced):
    run = traced("cpu", "ranks.forked", "flaky_device", WORLD)

    found = the_fault(run.report)

    assert (found["rank"], found["possible_hardware"]) == (GUILTY, True)
    assert "3 times" in run.text()


@pytest.mark.long
def test_clocks_do_not_matter(traced):
    run = traced("cpu", "ranks.forked", "ddp", WORLD)
    file = files_by_rank(run)[GUILTY]
    late = [
        line | {"time": line["time"] + 3600} if "time" in line else line for line in records(file)
    ]
    file.write_text("".join(json.dumps(line) + "\n" for line in late))

    found = the_fault(run.report)

    assert (found["rank"], found["victims"]) == (GUILTY, [0, 1, 3])


def test_folders_of_several_hosts_merge(traced):
    run = traced("cpu", "ranks.forked", "ddp", WORLD)
    for rank, file in files_by_rank(run).items():
        host = run.folder / "all" / f"node{rank // 2}"
        host.mkdir(parents=True, exist_ok=True)
        file.rename(host / f"container-{rank % 2}.jsonl")

    whole, half = run.nantrace.report("all"), run.nantrace.report("all/node0")

    assert (the_fault(whole)["rank"], whole["incomplete"]) == (GUILTY, [])
    assert half["incomplete"][0].startswith("traced 2 of 4 ranks; ranks 2-3 are missing")
    assert (half["first"]["op"], half["first"]["confidence"]) == ("c10d::allreduce_", "uncertain")
    assert len(half["findings"]) == 1


def replicate(files, folder, world, guilty):
    """A job of `world` ranks, each a copy of a real rank that was guilty or a victim."""
    folder.mkdir()
    for rank in range(world):
        lines = files[GUILTY if rank == guilty else 0].read_text().splitlines(keepends=True)
        place = json.dumps({"rank": rank, "world": world})[1:-1]
        lines[0] = json.dumps(json.loads(lines[0]) | {"rank": rank, "world": world}) + "\n"
        lines = [
            f'{{"type":"rank",{place}}}\n' if line.startswith('{"type":"rank"') else line
            for line in lines
        ]
        (folder / f"node-{rank}.jsonl").write_text("".join(lines))


# A process's peak starts from its parent's size, so the parent must be a small one.
MEASURE = """import os, sys
os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
print(os.wait3(0)[2].ru_maxrss)
"""


def measured_report(executable, folder):
    """The report, and the peak of resident memory in kilobytes."""
    output = folder.with_suffix(".json")
    command = [executable, "report", folder, "--format", "json", "-o", output]
    peak = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command])
    return json.loads(output.read_text()), int(peak)


@pytest.mark.parametrize("world", [128, pytest.param(1024, marks=pytest.mark.long)])
def test_memory_does_not_grow_with_the_ranks(traced, build, world):
    run = traced("cpu", "ranks.forked", "ddp", WORLD)
    peaks = []
    for size in (40, world):
        replicate(files_by_rank(run), run.folder / str(size), size, guilty=size - 3)
        report, peak = measured_report(build / "bin/nantrace", run.folder / str(size))
        peaks.append(peak)

        found = the_fault(report)
        assert found["rank"] == size - 3
        assert found["victims"] == [rank for rank in range(size) if rank != size - 3]
        assert report["coverage"]["processes"] == size
    assert peaks[1] - peaks[0] < 4 * world, "a few kilobytes for each rank's totals"

"""Traces that are missing, torn, damaged, foreign, odd or large."""

import json
import os
import subprocess

import pytest
from trace_builder import healthy, overflow, softmax_into_loss, values


@pytest.fixture
def write(folder):
    """Writes lines as they are, unchecked."""

    def write_lines(lines, name="node-100.jsonl", end="\n"):
        (folder / name).write_bytes(("\n".join(lines) + end).encode(errors="surrogateescape"))

    return write_lines


@pytest.fixture
def faulty(trace):
    softmax_into_loss(trace, overflow(trace))
    return trace


@pytest.mark.parametrize("command", ["report", "replay"])
def test_missing_folder(nantrace, command):
    error = nantrace(command, path="nowhere", status=2)

    assert "no trace at nowhere" in error
    assert "nantrace run" in error


def test_file_in_place_of_a_folder(faulty, save, nantrace):
    save(faulty)

    assert "name the folder" in nantrace("report", path="trace/node-100.jsonl", status=2)


@pytest.mark.parametrize("lines", [None, [], ['{"loss": 0.3}'], ["\x7fELF\0\0"]])
def test_folder_with_no_trace(write, nantrace, lines):
    if lines is not None:
        write(lines, "metrics.jsonl")

    assert "trace holds no trace" in nantrace("report", status=2)


def test_other_files_in_the_folder_are_left_alone(trace, save, write, folder, report):
    healthy(trace)
    save(trace)
    write(['{"loss": 0.3}', "not json"], "metrics.jsonl")
    os.mkfifo(folder / "pipe.jsonl")
    (folder / "folder.jsonl").mkdir()

    assert report()["verdict"] == "clean"


@pytest.mark.parametrize("type", ["process", "run"])
def test_newer_version(write, nantrace, type):
    write([json.dumps({"type": type, "version": 2})])

    error = nantrace("report", status=2)

    assert "node-100.jsonl is a version 2 trace" in error
    assert "newer nantrace" in error


def test_torn_last_line(trace, write, report):
    healthy(trace)
    *lines, coverage, _ = trace.lines()
    write([*lines, coverage[:20]], end="")

    result = report()

    assert (result["verdict"], result["coverage"]["exact"]) == ("clean", 1)
    assert "node-100.jsonl was cut short" in result["incomplete"][0]


def test_last_line_may_lack_its_newline(faulty, write, fault):
    write(faulty.lines()[:-2], end="")

    assert fault()["op"] == "cublasGemmEx"


@pytest.mark.parametrize(
    "damage",
    [
        '{"type": "op", "id": 9, "si',
        "[1, 2]",
        '{"id": 9}',
        '{"type": "end"} trailing',
        '{"type": "end"}\0\0\0',
        '{"type": "op", "id": 9, "site": 77, "operands": []}',
        '{"type": "reached", "way": 1, "op": 77, "kinds": ["nan"]}',
        "[" * 50,
    ],
    ids=range(8),
)
def test_damaged_line_is_named_and_the_run_is_not_clean(trace, write, report, damage):
    healthy(trace)
    lines = trace.lines()
    write([*lines[:2], damage, *lines[2:4], damage, *lines[4:]])

    result = report()

    assert (result["verdict"], result["coverage"]["ops"]) == ("warning", 1)
    assert result["incomplete"] == [
        "trace/node-100.jsonl:3 is damaged and was skipped, as were later lines: 2 in all"
    ]


@pytest.mark.parametrize("head", [[], ["garbage"]])
def test_fault_is_found_without_the_first_record(faulty, write, report, head):
    write(head + faulty.lines()[1:])

    result = report()

    assert result["first"]["op"] == "cublasGemmEx"
    assert "node-100.jsonl:1 is damaged" in result["incomplete"][0]


def test_what_editors_and_later_versions_add_is_accepted(faulty, write, report):
    faulty.ops[0]["colour"] = {"of": ["op"]}
    faulty.add("weather", rain=True)
    write(["\ufeff" + "\r\n \r\n".join(faulty.lines())], end="\r\n\r\n")

    result = report()

    assert (result["first"]["op"], result["incomplete"]) == ("cublasGemmEx", [])


def test_fields_may_come_in_any_order(faulty, write, report):
    write(faulty.lines())
    expected = report()

    def reversed_object(pairs):
        return dict(reversed(pairs))

    write(
        json.dumps(json.loads(line, object_pairs_hook=reversed_object)) for line in faulty.lines()
    )

    assert report()["first"] == expected["first"]


def test_the_first_of_two_fields_with_one_name_counts(faulty, write, report):
    write(faulty.lines())
    expected = report()
    field = '"format": "fp16"'
    assert field in "".join(faulty.lines())

    write(line.replace(field, field + ', "format": "fp32"') for line in faulty.lines())

    assert report()["first"] == expected["first"]


def test_obstacks_come_from_the_library_whose_header_is_used(build):
    imported = subprocess.check_output(
        ["nm", "--undefined-only", build / "bin/nantrace"], text=True
    )

    assert "_obstack_newchunk" in imported


def test_writers_that_form_a_cycle(trace, fault):
    first = trace.kernel("first", overflow(trace), out=values(pos_inf=1))
    second = trace.kernel("second", first, out=values(pos_inf=1))
    first.op["operands"][0]["carries"] = {"+inf": {"from": [[3, 1], [2, 1]], "births": [2, 3]}}
    trace.loss(second)

    found = fault(trace)

    assert (found["op"], found["confidence"]) == ("first", "uncertain")


def test_chain_too_long_for_the_stack(trace, write, fault):
    tensor = overflow(trace)
    for _ in range(20_000):
        tensor = trace.kernel("add", tensor, out=values(pos_inf=1))
    trace.loss(tensor)
    write(trace.lines())

    found = fault()

    assert found["op"] == "cublasGemmEx"
    assert sum(1 + hop["left_out"] for hop in found["chain"]) == 20_001


def test_names_stay_text(trace, write, nantrace, fault):
    trace.loss(overflow(trace, site='\x1b[2J"f"\n\u202e\udcff%n', name="é\x9b"))
    write([json.dumps(record, ensure_ascii=False) for record in trace.records])

    assert fault()["op"] == '\x1b[2J"f"\n\u202e\ufffd%n'
    for shown in nantrace("report"), nantrace("replay"):
        assert '\\x1b[2J"f"\\x0a\\u202e\ufffd%n' in shown
        assert "é\\x9b" in shown
        assert "\x1b" not in shown


def test_memory_does_not_grow_with_healthy_ops(trace, write, build, folder):
    line = json.dumps(healthy(trace).op | {"id": "ID"})
    more = [line.replace('"ID"', str(id)) for id in range(2, 60_001)]
    write(trace.lines()[:-2] + more)

    # The limit, in KiB, is too low for every op to be kept.
    result = subprocess.run(
        ["bash", "-c", 'ulimit -d 32768; "$@"', "-", build / "bin/nantrace", "report", folder],
        capture_output=True,
        text=True,
        check=True,
    )

    assert "60,000 exact" in result.stdout

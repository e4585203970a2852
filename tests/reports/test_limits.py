"""Gzipped traces read the same, and a file beyond a stated limit is refused at once."""

import gzip
import json

import pytest
from trace_builder import healthy, overflow, softmax_into_loss

MEBIBYTE = 1 << 20


@pytest.fixture
def content(trace):
    softmax_into_loss(trace, overflow(trace))
    return "".join(line + "\n" for line in trace.lines()).encode()


def in_two_members(content):
    return gzip.compress(content[:100]) + gzip.compress(content[100:])


def from_windows(content):
    return gzip.compress(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n\r\n"))


@pytest.mark.parametrize("name", ["node-100.jsonl.gz", "node-100.jsonl"])
@pytest.mark.parametrize("pack", [gzip.compress, in_two_members, from_windows])
def test_a_gzipped_file_reads_the_same(folder, content, nantrace, name, pack):
    plain = folder / "node-100.jsonl"
    plain.write_bytes(content)
    expected = nantrace("report"), nantrace("replay")
    plain.unlink()

    (folder / name).write_bytes(pack(content))

    assert "cublasGemmEx" in expected[0]
    assert (nantrace("report"), nantrace("replay")) == expected


def test_a_file_kept_in_both_forms_counts_once(folder, content, report):
    (folder / "node-100.jsonl").write_bytes(content)
    expected = report()

    (folder / "node-100.jsonl.gz").write_bytes(gzip.compress(content))

    assert report() == expected


def test_a_gzipped_file_that_stops_short_keeps_its_fault(folder, content, report):
    (folder / "node-100.jsonl.gz").write_bytes(gzip.compress(content)[:-12])

    result = report()

    assert result["verdict"] == "fault"
    assert "was cut short" in result["incomplete"][0]


def test_a_gzipped_file_that_is_corrupt_is_not_clean(folder, trace, report):
    healthy(trace)
    padding = b"\n" * MEBIBYTE
    packed = bytearray(gzip.compress("\n".join(trace.lines()).encode() + padding))
    packed[-6] ^= 1  # in its checksum
    (folder / "node-100.jsonl.gz").write_bytes(packed)

    result = report()

    assert result["verdict"] == "warning"
    assert "is damaged" in result["incomplete"][0]


def record_with(value):
    return b'{"type": "future", "value": ' + value + b"}\n"


# Each makes lines that come to the limit, and `beyond` it by so much.
def long_line(beyond):
    return record_with(b'"%s"' % (b"x" * (64 * MEBIBYTE - len(record_with(b'""')) + 1 + beyond)))


def deep_line(beyond):
    return record_with(b"[" * (63 + beyond) + b"]" * (63 + beyond))


def full_line(beyond):
    return record_with(b"[" + b"0," * (4_000_000 - 3 + beyond) + b"0]")


LIMITS = {
    long_line: "is longer than 64 MiB",
    deep_line: "is nested deeper than 64 levels",
    full_line: "holds more than 4,000,000 values",
}


@pytest.mark.parametrize("make", LIMITS)
def test_a_line_at_a_limit_is_read_and_one_beyond_it_is_refused(
    folder, content, nantrace, report, make
):
    file = folder / "node-100.jsonl"
    file.write_bytes(content + make(beyond=0))
    assert report()["verdict"] == "fault"

    file.write_bytes(content + make(beyond=1))
    line = content.count(b"\n") + 1
    assert f"node-100.jsonl:{line} {LIMITS[make]}" in nantrace("report", status=2)
    file.unlink()


def test_brackets_in_a_string_are_not_nesting(folder, content, report):
    name = json.dumps('\\"' + "[" * 100).encode()
    (folder / "node-100.jsonl").write_bytes(content + record_with(name))

    assert report()["verdict"] == "fault"


@pytest.mark.parametrize(
    ("byte", "complaint"), [(b"x", "is longer than 64 MiB"), (b"\n", "beyond 50,000,000 lines")]
)
def test_a_small_file_that_unpacks_to_gigabytes_is_refused(
    folder, content, nantrace, byte, complaint
):
    member = gzip.compress(byte * 10 * MEBIBYTE)
    (folder / "node-100.jsonl.gz").write_bytes(gzip.compress(content) + member * 1000)

    assert complaint in nantrace("report", status=2)

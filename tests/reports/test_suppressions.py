"""The suppressions file: what an entry matches, how it may be typed, and what is said of it."""

import json

import pytest
from trace_builder import Tensor, overflow, softmax_into_loss, values

ATTENTION, HEAD = "blocks.0.attn", "head"
SAMPLE = "# known, and being fixed\nop:aten::bmm module:blocks.*.attn  # the logits\n"


def place(trace, key, name, module, file, line):
    frame = {"file": file, "line": line, "function": "forward"}
    trace.sites[key].update(name=name, module=module, stack=[frame])


@pytest.fixture
def two_faults(trace, save):
    """An overflow in ATTENTION, and a step later an invalid operation in HEAD."""
    softmax_into_loss(trace, overflow(trace, site="product"))
    trace.end_step()
    trace.loss(trace.kernel("root", Tensor(values()), out=values(0, 1, nan=3)))
    place(trace, "product", "aten::bmm", ATTENTION, "/src/my models/attention.py", 28)
    place(trace, "root", "aten::sqrt", HEAD, "/src/train.py", 7)
    save(trace)


@pytest.fixture
def using(nantrace, folder):
    """`using(content, *options)` runs `report` with that as known.txt."""

    def run(content, *options, status=0):
        (folder.parent / "known.txt").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return nantrace("report", "--suppressions", "known.txt", *options, status=status)

    return run


def modules_left(using, content):
    return [item["module"] for item in json.loads(using(content, "--format", "json"))["findings"]]


@pytest.mark.parametrize(
    "entry",
    [
        "op:aten::bmm",
        "op:bmm",
        "op:*mm",
        "module:blocks.0.attn",
        "module:blocks",
        "module:*.attn",
        "file:attention.py",
        "file:attention.py:28",
        'file:"my models/"',
        "file:'.\\my models\\attention.py'",
        'file:"/src/my models/*.py"',
        "cause:overflow",
        "op:bmm module:blocks file:attention.py cause:overflow",
    ],
)
def test_an_entry_hides_its_finding_and_no_other(two_faults, using, entry):
    assert modules_left(using, entry) == [HEAD]


@pytest.mark.parametrize(
    "entry",
    [
        "op:mm",
        "module:block",
        "module:attn",
        "module:blocks.[0].attn",
        "file:tention.py",
        "file:attention.py:2",
        "cause:cast_overflow",
        "op:bmm module:head",
        "# op:bmm",
        "",
    ],
)
def test_a_near_miss_hides_nothing(two_faults, using, entry):
    assert modules_left(using, entry) == [ATTENTION, HEAD]


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r"),
        SAMPLE.encode("utf-8-sig"),
        SAMPLE.encode("utf-16"),
        SAMPLE.encode("utf-16-be"),
        ("# café\n" + SAMPLE).encode("cp1252"),
        SAMPLE.upper(),
        SAMPLE.replace(" ", "\N{NO-BREAK SPACE}"),
        "\n\n\tOp = bmm,\tModule: \u201cblocks.0.attn\u201d;  ",
    ],
)
def test_it_is_read_however_it_was_typed_or_saved(two_faults, using, content):
    assert modules_left(using, content) == [HEAD]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("modul:attn", "'modul:attn' does not begin with op:, module:, file: or cause:"),
        ("aten::bmm", "'aten::bmm' does not begin with op:"),
        ("op bmm", "op needs a colon"),
        ("module:", "module has no value"),
        ("module: op:bmm", "module has no value"),
        ("file:my models/attention.py", "put quotes round a value with spaces"),
        ('file:"my models', 'lacks its closing "'),
        ("op:mm op:bmm", "op is given twice"),
        ("cause:overflw", "there is no cause 'overflw'; the causes are"),
    ],
)
def test_a_mistake_is_named_by_line(two_faults, using, line, complaint):
    message = using(f"{SAMPLE}\n{line}\n".replace("\n", "\r\n"), status=2)

    assert message.startswith("nantrace: known.txt:4: ")
    assert complaint in message


def test_a_missing_or_foreign_file_is_refused(two_faults, using, nantrace):
    assert "cannot read the suppressions in none: No such file" in nantrace(
        "report", "--suppressions", "none", status=2
    )
    assert "Is a directory" in nantrace("report", "--suppressions", ".", status=2)
    assert "known.txt is not a suppressions file" in using(b"PK\3\4\0\0\0", status=2)


def test_what_was_suppressed_is_counted_and_fails_no_job(two_faults, using):
    content = "file:*.py\nop:exp\n"

    text = using(content, "--error-exitcode", "3")
    found = json.loads(using(content, "--format", "json"))

    assert "clean: no NaN or Inf did harm, apart from what is suppressed" in text
    assert "suppressed   2 findings: 2 by known.txt:1; none by known.txt:2" in text
    assert (found["verdict"], found["first"], found["notes"]) == ("clean", None, [])
    assert [item["module"] for item in found["suppressed"]["findings"]] == [ATTENTION, HEAD]
    assert [entry["count"] for entry in found["suppressed"]["entries"]] == [2, 0]


def test_the_report_writes_an_entry_for_each_finding(two_faults, using, nantrace, report):
    written = nantrace("report", "--format", "suppressions")
    entries = [finding["suppression"] for finding in report()["findings"]]

    assert entries[0] == "op:aten::bmm module:blocks.0.attn file:attention.py cause:overflow"
    assert written.splitlines()[1::2] == entries
    assert modules_left(using, written) == []
    assert modules_left(using, entries[1]) == [ATTENTION]


@pytest.mark.parametrize(
    "name",
    [
        "a b, c; #d",
        'it\'s "x"',
        "layers[0]",
        "a\nop:*",
        "\x1b[31m",
        "\u2018é\u00a0",
        "x" * 900,
        "op:x",
    ],
)
def test_a_written_entry_matches_whatever_the_names(trace, save, using, nantrace, name):
    softmax_into_loss(trace, overflow(trace, site="product"))
    place(trace, "product", f"gemm<{name}>", name, f"/src/{name}.py", 1)
    save(trace)

    written = nantrace("report", "--format", "suppressions")

    assert len(written.splitlines()) == 2
    assert modules_left(using, written) == []

"""Whatever the traced program calls its modules, files and tensors is text in every format."""

import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from growing_run import GrowingRun
from readers import annotations, markdown_as_html

# Each name, and how it is shown. A surrogate stands for a byte that is not UTF-8.
NAMES = {
    "markup": ("</script></pre></title><img src=x onerror=alert(1)><!--&amp;]]>", None),
    "quotes": ("a\"b'c\\d${e}%s%n%0A,f::g", None),
    "markdown": ("```|\\|**a**[b](c)`d`@e#1:f:www.example.test", None),
    "terminal": (
        "\x1b[2J\x1b]0;a\x07\r\n::error::\x9b",
        r"\x1b[2J\x1b]0;a\x07\x0d\x0a::error::\x9b",
    ),
    "unicode": ("a\u202eb\u2028c\udcffd\udcc3", "a\\u202eb\\u2028c\ufffdd\ufffd"),
}
ALL_NAMES = "".join(name for name, _ in NAMES.values())
ALL_SHOWN = "".join(shown or name for name, shown in NAMES.values())
STEERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def write_trace(folder, program, name, **run):
    """The name is in every module, op, file, line, tensor and host."""
    program = program / (name.replace("/", "") + ".py")
    line = "x = " + name.replace("\n", "").replace("\r", "")
    program.write_bytes(os.fsencode(f"{line}\n" * 4))
    trace = GrowingRun(program, rank=1, **run).trace
    trace.records[0].update(host=name, program=name)
    for site in trace.sites.values():
        site.update(module=f"{name}{site.get('module', '')}")
        site.update(name=site["name"] if site["source"] == "aten" else name)
    for op in trace.ops:
        for operand in op["operands"]:
            operand["name"] = name
    trace.add("trouble", message=name)
    lines = [json.dumps(record, ensure_ascii=False) for record in trace.records + trace.ending()]
    (folder / "node-101.jsonl").write_bytes(os.fsencode("\n".join(lines) + "\n"))


@pytest.fixture(params=NAMES)
def name(request):
    return NAMES[request.param][0]


@pytest.fixture
def shown(name):
    return dict(NAMES.values())[name] or name


@pytest.fixture
def faulty(folder, tmp_path, name):
    write_trace(folder, tmp_path, name)


@pytest.fixture
def output(build, folder):
    """As bytes are written, with no line ending translated. It must be UTF-8."""

    def run(command, *options):
        words = [build / "bin/nantrace", command, folder.name, *options]
        return subprocess.run(
            words, cwd=folder.parent, capture_output=True, check=True
        ).stdout.decode()

    return run


@pytest.mark.parametrize("growth", [1.5, 1], ids=["fault", "clean"])
@pytest.mark.parametrize(
    "command",
    ["report", "report --as fp8e4m3", "report --max-abs 9", "report --format headroom", "replay"],
)
def test_text(folder, tmp_path, name, shown, output, command, growth):
    write_trace(folder, tmp_path, name, growth=growth)
    text = output(*command.split())
    assert not STEERS.search(text)
    assert shown in " ".join(text.split())


def test_suppressions(faulty, output, tmp_path):
    entries = output("report", "--format", "suppressions")
    (tmp_path / "entries").write_text(entries)

    assert not STEERS.search(entries)
    result = json.loads(output("report", "--format", "json", "--suppressions", "entries"))
    assert result["suppressed"]["count"] == 1


def test_json(faulty, output, name):
    finding = json.loads(output("report", "--format", "json"))["first"]
    assert finding["host"] == os.fsencode(name).decode(errors="replace")


def test_junit(faulty, output, shown):
    text = output("report", "--format", "junit")
    (case,) = ElementTree.fromstring(text).iter("testcase")

    assert not STEERS.search(text)
    assert [element.tag for element in case.iter()] == ["testcase", "failure"]
    for said in (case.get("name"), case[0].get("message"), case[0].text):
        assert shown in said


def test_junit_leaves_out_what_xml_cannot_hold(folder, tmp_path, output):
    write_trace(folder, tmp_path, "a\ufffe\uffffb")
    (case,) = ElementTree.fromstring(output("report", "--format", "junit")).iter("testcase")
    assert "a\ufffd\ufffdb" in case.get("name")


def test_github(faulty, output, shown):
    text = output("report", "--format", "github")
    (note,) = annotations(text)

    assert not STEERS.search(text)
    assert set(note.properties) == {"file", "line", "title"}
    assert shown in note.properties["title"]
    assert shown in note.message


def test_markdown(faulty, output, shown):
    text = output("report", "--format", "markdown")
    document = markdown_as_html(text)
    what, where = document.findall("table/tbody/tr/td")[3:]

    assert not STEERS.search(text)
    assert [element.tag for element in document] == ["h3", "table", "pre"]
    assert [element.tag for element in (*what.iter(), *where.iter())] == ["td", "code"] * 2
    assert shown in what.findtext("code")
    assert document.findtext("pre/code") == output("report")


def assert_page_shows_text(page, shown, parts):
    assert shown in page.title()
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    assert not STEERS.search(page.locator("main").text_content())
    for part in parts:
        assert shown in page.locator(part).text_content()


def test_html(folder, tmp_path, show, output):
    write_trace(folder, tmp_path, ALL_NAMES)
    page = show()

    parts = ["h1", ".banner p", ".chain", ".operands", "#ranges", "#ops", "#coverage dl"]
    assert_page_shows_text(page, ALL_SHOWN, parts)
    assert page.locator("#text-report").text_content() == output("report")


PYTORCH_PROGRAM = """
import sys, torch
class Square(torch.nn.Module):
    def forward(self, x):
        return x * x  # </script>\x1b[2J
model = torch.nn.Sequential(torch.nn.Linear(2, 2))
model._modules[sys.argv[1]] = Square()
model.half()(torch.full((8, 2), 6e4).half() * torch.tensor([1, 0]).half()).sum().backward()
"""


@pytest.mark.long
def test_names_from_a_real_program(root, build, folder, tmp_path, show, output):
    program = tmp_path / (ALL_NAMES.replace("/", "") + ".py")
    program.write_text("import torch; torch.manual_seed(0)" + PYTORCH_PROGRAM)
    command = [root / "tests/python", "cpu", program, ALL_NAMES]

    run = [build / "bin/nantrace", "run", "-o", folder, "--", *command]
    alert = subprocess.run(run, capture_output=True, check=True).stderr.decode()

    legible = ALL_SHOWN.partition("\ufffd")[0]
    for text in (alert, *(output("report", "--format", name) for name in ("text", "markdown"))):
        assert not STEERS.search(text)
        assert legible in text
    assert legible in ElementTree.fromstring(output("report", "--format", "junit"))[0][0].get(
        "name"
    )
    assert_page_shows_text(show(), legible, ["h1", ".chain", "#ops"])

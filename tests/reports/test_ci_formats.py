"""JUnit, Markdown and GitHub annotations, and which verdicts fail a job."""

from xml.etree import ElementTree

import pytest
from readers import annotations, markdown_as_html
from trace_builder import RUN, healthy, overflow, softmax_into_loss, values

PROGRAM = "import attention\nscores = attention.score(q, k)\n"
CI_VARIABLES = [
    "GITHUB_WORKSPACE",
    "GITHUB_SERVER_URL",
    "GITHUB_REPOSITORY",
    "GITHUB_SHA",
    "CI_PROJECT_DIR",
    "CI_PROJECT_URL",
    "CI_COMMIT_SHA",
]


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    for name in CI_VARIABLES:
        monkeypatch.delenv(name, raising=False)


def write_program(path, text=PROGRAM):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return {"file": str(path), "line": 2, "function": "forward"}


def fault_at(trace, *frames, site="aten::bmm"):
    trace.stack = list(frames)
    trace.site("aten", site)
    softmax_into_loss(trace, overflow(trace, site=site))
    return trace


def warning(trace):
    trace.unchecked("flash", overflow(trace, site="cublasGemmStridedBatchedEx"), out=values())
    return trace


@pytest.fixture
def with_verdict(trace, save):
    def build(verdict):
        if verdict == "unobserved":
            return save([RUN], "run.jsonl")
        {"clean": healthy, "warning": warning, "fault": fault_at}[verdict](trace)
        return save(trace)

    return build


@pytest.fixture
def render(nantrace, tmp_path):
    def run(format, *options, status=0):
        nantrace("report", "--format", format, "-o", "rendered", *options, status=status)
        return (tmp_path / "rendered").read_text()

    return run


def junit_suite(text):
    return ElementTree.fromstring(text).find("testsuite")


@pytest.mark.parametrize(
    ("verdict", "fail_on", "status", "outcome", "level"),
    [
        ("clean", "warning,unobserved", 0, None, None),
        ("fault", "fault", 1, "failure", "error"),
        ("fault", "unobserved", 1, "failure", "error"),
        ("warning", "fault", 0, "skipped", "warning"),
        ("warning", "warning", 1, "failure", "error"),
        ("unobserved", "warning", 0, "skipped", "warning"),
        ("unobserved", "warning,unobserved", 1, "failure", "error"),
    ],
)
def test_status_and_formats_agree_on_what_fails(
    with_verdict, render, verdict, fail_on, status, outcome, level
):
    with_verdict(verdict)

    suite = junit_suite(render("junit", "--fail-on", fail_on, status=status))
    notes = annotations(render("github", "--fail-on", fail_on, status=status))
    summary = markdown_as_html(render("markdown", "--fail-on", fail_on, status=status))

    (case,) = suite.findall("testcase")
    assert [child.tag for child in case] == ([outcome] if outcome else [])
    assert int(suite.get("failures")) == (outcome == "failure")
    assert int(suite.get("skipped")) == (outcome == "skipped")
    assert [note.level for note in notes] == ([level] if level else [])
    assert summary.findtext("h3") == f"nantrace: {verdict}"


def test_error_exitcode_gives_the_status_and_alone_spares_warnings(with_verdict, render):
    with_verdict("warning")
    render("text", "--error-exitcode", "7", status=0)
    render("text", "--error-exitcode", "7", "--fail-on", "warning", status=7)


def test_each_format_quotes_the_text_report(with_verdict, render):
    with_verdict("fault")
    text = render("text")
    suite = junit_suite(render("junit"))
    failure = suite.find("testcase/failure")
    (note,) = annotations(render("github"))

    assert suite.findtext("system-out") == text
    assert markdown_as_html(render("markdown")).findtext("pre/code") == text
    assert "overflowed fp16" in failure.text
    assert text.startswith(failure.text)
    assert failure.get("type") == "overflow"
    assert note.message + "\n" == failure.text
    assert note.properties["title"] == f"nantrace: {failure.get('message')}" == text.split("\n")[0]


def test_findings_that_read_alike_get_cases_of_different_names(trace, save, render, tmp_path):
    fault_at(trace, write_program(tmp_path / "a/train.py"), site="first")
    fault_at(trace, write_program(tmp_path / "b/train.py"), site="second")
    trace.sites["first"]["name"] = trace.sites["second"]["name"] = "aten::bmm"
    save(trace)

    names = [case.get("name") for case in junit_suite(render("junit")).findall("testcase")]

    assert names == ["aten::bmm (train.py:2)", "aten::bmm (train.py:2) #2"]


def annotated_line(render):
    (note,) = annotations(render("github"))
    return note.properties.get("file"), note.properties.get("line")


def test_a_fault_in_a_package_is_annotated_at_its_caller(trace, save, render, tmp_path):
    library = write_program(tmp_path / ".venv/lib/site-packages/attention.py")
    save(fault_at(trace, library, write_program(tmp_path / "src/a, b: 5%.py")))

    assert annotated_line(render) == ("src/a, b: 5%.py", "2")


@pytest.mark.parametrize("variable", ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"])
def test_a_run_made_elsewhere_is_matched_by_its_line(
    trace, save, render, tmp_path, monkeypatch, variable
):
    monkeypatch.setenv(variable, str(tmp_path / "checkout"))
    save(fault_at(trace, write_program(tmp_path / "cluster/job/src/train.py")))

    write_program(tmp_path / "checkout/src/train.py", "another\nprogram\n")
    assert annotated_line(render) == (None, None)

    write_program(tmp_path / "checkout/src/train.py")
    assert annotated_line(render) == ("src/train.py", "2")


@pytest.mark.parametrize(
    ("variables", "commit"),
    [
        (
            {
                "GITHUB_SERVER_URL": "https://git.test",
                "GITHUB_REPOSITORY": "a/b",
                "GITHUB_SHA": "f",
            },
            "https://git.test/a/b/blob/f",
        ),
        (
            {"CI_PROJECT_URL": "https://git.test/a/b", "CI_COMMIT_SHA": "f"},
            "https://git.test/a/b/-/blob/f",
        ),
    ],
)
def test_markdown_lists_findings_and_links_their_lines(
    trace, save, render, tmp_path, monkeypatch, variables, commit
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    fault_at(trace, write_program(tmp_path / "my (new) model.py"))
    save(fault_at(trace, site="aten::mm"))

    rows = markdown_as_html(render("markdown")).findall("table/tbody/tr")

    assert [row.findtext("td/strong") for row in rows] == ["fault", "fault"]
    assert rows[0].findtext("td/code") == "aten::bmm overflowed fp16"
    assert rows[0].find("td/a").get("href") == f"{commit}/my%20%28new%29%20model.py#L2"

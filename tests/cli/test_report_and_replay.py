"""`nantrace report` and `nantrace replay`: their options, their output and their bad input."""

import json
import resource

import pytest
from command_line import process_files


@pytest.fixture
def faulty(nantrace, actor):
    """The command, in a folder with the trace of a fault in step 2."""
    nantrace("run", actor, "healthy", "step", "healthy", "step", "healthy", "step", "fault")
    return nantrace


def test_text_is_the_default(faulty):
    result = faulty("report")
    assert (result.returncode, result.stderr) == (0, "")
    assert "FAULT at step 2" in result.stdout
    assert result.stdout == faulty("report", "nantrace.out", "--format=text", "-o-").stdout


@pytest.mark.parametrize(("script", "status"), [("fault", 9), ("healthy", 0)])
def test_error_exitcode(nantrace, actor, script, status):
    nantrace("run", actor, script)
    assert nantrace("report", "--error-exitcode", "9").returncode == status


def test_output_to_a_new_file(faulty):
    result = faulty("report", "--format", "json", "-o", "report.json", umask=0o027)
    file = faulty.folder / "report.json"
    assert (result.returncode, result.stdout) == (0, "")
    assert json.loads(file.read_text()) == faulty.report()
    assert file.stat().st_mode & 0o777 == 0o640


def test_output_keeps_a_link_and_its_files_mode(faulty):
    file = faulty.folder / "file"
    file.touch(0o600)
    (faulty.folder / "link").symlink_to("file")
    faulty("report", "-o", "link")
    assert "FAULT" in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600


def test_output_to_stdout_by_name_appends_to_a_log(faulty):
    log = faulty.folder / "log"
    log.write_text("before\n")
    with log.open("a") as stream:
        faulty("report", "-o", "/proc/self/fd/1", stdout=stream)
    assert log.read_text() == "before\n" + faulty("report").stdout


@pytest.mark.parametrize(("trace", "room"), [("missing", 1 << 20), ("nantrace.out", 10)])
def test_a_failed_report_leaves_the_file_as_it_was(faulty, trace, room):
    def limit_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    file = faulty.folder / "report.txt"
    file.write_text("precious")
    assert faulty("report", trace, "-o", file, preexec_fn=limit_room).returncode == 2
    assert file.read_text() == "precious"
    assert set(faulty.folder.iterdir()) == {faulty.trace, file}


@pytest.mark.parametrize("file", ["no/such/folder", "nantrace.out"])
def test_a_file_that_cannot_be_written(faulty, file):
    result = faulty("report", "-o", file)
    assert result.returncode == 2
    assert f"cannot write {file}: " in result.stderr


@pytest.mark.parametrize("word", ["report", "replay", "--help"])
def test_a_full_stdout_is_an_error(faulty, word):
    with open("/dev/full", "w") as full:
        result = faulty(word, stdout=full)
    assert result.returncode == 2
    assert "No space left" in result.stderr


@pytest.mark.parametrize("command", ["report", "replay"])
@pytest.mark.parametrize(
    ("folder", "complaint"), [("missing", "missing"), ("empty", "empty"), ("newer", "version 99")]
)
def test_a_trace_that_cannot_be_read(nantrace, command, folder, complaint):
    (nantrace.folder / "empty").mkdir()
    (nantrace.folder / "newer").mkdir()
    (nantrace.folder / "newer/run.jsonl").write_text('{"type": "run", "version": 99}\n')
    result = nantrace(command, folder)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_a_torn_trace_keeps_its_fault(faulty):
    (file,) = process_files(faulty.trace)
    file.write_bytes(file.read_bytes()[:-9])
    assert faulty.report()["first"]["step"] == 2


def test_replay_shows_the_faults_step_by_default(faulty):
    result = faulty("replay")
    assert result.returncode == 0
    assert "spoiled" in result.stdout
    assert result.stdout == faulty("replay", "nantrace.out", "--step", "2").stdout


@pytest.mark.parametrize("step", ["0", "setup"])
def test_replay_of_another_step(faulty, step):
    shown = faulty("replay", "--step", step).stdout
    assert "sound" in shown
    assert "spoiled" not in shown


def test_a_step_can_be_replayed_once_it_is_asked_for(nantrace, actor):
    script = ["step", "healthy"] * 6
    nantrace("run", actor, *script)
    refusal = nantrace("replay", "--step", "4")
    assert (refusal.returncode, refusal.stdout) == (2, "")
    assert "--steps" in refusal.stderr

    nantrace("run", "--steps", "4:4", actor, *script)
    assert "sound" in nantrace("replay", "--step", "4").stdout


def test_replay_of_a_module_that_is_not_there(faulty):
    result = faulty("replay", "--module", "encoder.*")
    assert (result.returncode, result.stdout) == (2, "")
    assert "--module" in result.stderr

"""`nantrace run`: starting the program, and what it says and records of it."""

import os
import shutil
import subprocess
import sys

import pytest
from command_line import has_cuda_driver, records


def test_input_output_and_status_pass_through(nantrace):
    result = nantrace("run", "sh", "-c", "cat; echo aside >&2; exit 7", input="text\n")
    assert (result.returncode, result.stdout) == (7, "text\n")
    assert result.stderr.startswith("aside\n")


def test_options_after_the_command_are_its_own(nantrace):
    assert nantrace("run", "echo", "--stop", "-o", "--", "").stdout == "--stop -o -- \n"


def test_the_program_gets_our_descriptors_and_no_others(nantrace):
    command = ["ls", "/proc/self/fd"]
    with open(os.devnull) as extra:
        untraced = subprocess.check_output(command, pass_fds=[extra.fileno()], text=True)
        assert nantrace("run", *command, pass_fds=[extra.fileno()]).stdout == untraced


@pytest.mark.parametrize("descriptor", [0, 1, 2])
def test_a_closed_stream_stays_closed_and_spoils_nothing(nantrace, actor, descriptor):
    script = f"[ ! -e /proc/$$/fd/{descriptor} ] && {actor} fault && exit 7"
    result = nantrace("run", "sh", "-c", script, preexec_fn=lambda: os.close(descriptor))
    assert result.returncode == 7
    assert records(nantrace.trace / "run.jsonl", "exit") == [{"type": "exit", "status": 7}]
    assert nantrace.report()["verdict"] == "fault"


def test_stderr_with_no_reader_harms_neither_us_nor_the_program(nantrace, actor):
    with nantrace.start(
        "run", "--stop", "--error-exitcode=9", actor, "wait", "fault", "wait"
    ) as run:
        run.stderr.close()
        print(file=run.stdin, flush=True)
        assert run.wait() == 9


def test_options_reach_the_tracer(nantrace):
    options = ["-o", "deep/er/", "--mode", "full", "--steps", "3:", "--step-on", "adam*"]
    variables = ["NANTRACE_DIR", "NANTRACE_STEPS", "NANTRACE_STEP_ON"]
    result = nantrace("run", *options, "printenv", *variables)
    assert result.stdout.split() == [str(nantrace.folder.resolve() / "deep/er"), "3:", "adam*"]


def test_the_users_preload_is_kept_after_ours(nantrace, build):
    result = nantrace("run", "printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6 libdl.so.2"})
    assert result.stdout == f"{build.resolve()}/lib/libnantrace.so:libm.so.6 libdl.so.2\n"


def test_a_child_in_another_folder_is_traced(nantrace, actor):
    nantrace("run", "sh", "-c", f"cd / && {actor} fault; true")
    assert nantrace.report()["verdict"] == "fault"


@pytest.mark.parametrize("name", ["my tools", "a:b", "$LIB"])
def test_it_works_from_a_folder_that_ld_preload_cannot_name(install, actor, tmp_path, name):
    nantrace = install(name)
    result = nantrace("run", actor, "fault", env={"TMPDIR": tmp_path})
    assert "ld.so" not in result.stderr
    assert nantrace.report()["verdict"] == "fault"


def test_the_link_to_such_a_folder_is_not_kept_where_others_can_write(install, tmp_path):
    shared = tmp_path / f"nantrace-{os.geteuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    result = install("a b")("run", "printenv", "LD_PRELOAD", env={"TMPDIR": tmp_path})
    assert os.path.samefile(result.stdout.strip(), tmp_path / "a b/lib/libnantrace.so")
    assert list(shared.iterdir()) == []


def test_it_works_through_a_link_to_the_command(nantrace, actor):
    link = nantrace.folder / "link"
    link.symlink_to(nantrace.executable)
    nantrace.executable = link
    assert nantrace("run", "--error-exitcode=3", actor, "fault").returncode == 3


def test_a_missing_tracer_is_an_error(install, tmp_path):
    nantrace = install("partial")
    (tmp_path / "partial/lib/libnantrace.so").unlink()
    result = nantrace("run", "echo", "started")
    assert (result.returncode, result.stdout) == (2, "")
    assert "partial/lib/libnantrace.so: No such file" in result.stderr


@pytest.mark.parametrize(
    ("command", "status", "complaint"),
    [
        ("no-such-command", 127, "command not found"),
        ("", 127, "command not found"),
        ("./absent", 127, "there is no such file"),
        ("plain", 127, "write ./plain"),
        ("./plain", 126, "Make it executable"),
        ("/", 126, "Is a directory"),
        ("./orphan", 126, "its interpreter is missing"),
    ],
)
@pytest.mark.parametrize("earlier_trace", [False, True])
def test_a_command_that_cannot_start_changes_nothing(
    nantrace, actor, command, status, complaint, earlier_trace
):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in nantrace.folder.rglob("*")}

    (nantrace.folder / "plain").write_text("echo\n")
    (nantrace.folder / "orphan").write_text("#!/no/such/interpreter\n")
    (nantrace.folder / "orphan").chmod(0o755)
    if earlier_trace:
        nantrace("run", actor, "fault")
    before = everything()

    result = nantrace("run", command, env={"PATH": os.defpath})
    assert result.returncode == status
    assert complaint in result.stderr
    assert everything() == before


def test_a_script_with_no_first_line_runs_as_in_a_shell(nantrace):
    (nantrace.folder / "script").write_text('echo "$1"\n')
    (nantrace.folder / "script").chmod(0o755)
    assert nantrace("run", "script", "hello", env={"PATH": "/nowhere:"}).stdout == "hello\n"


def test_the_log_holds_the_command_as_utf8(nantrace):
    for name in 'é\n"', os.fsdecode(b"a\xffb"):
        (nantrace.folder / name).touch()
    nantrace("run", "true", 'é\n"', os.fsdecode(b"a\xffb"))
    first = records(nantrace.trace / "run.jsonl")[0]
    assert (first["type"], first["version"]) == ("run", 1)
    assert first["command"] == ["true", 'é\n"', "a?b"]


def test_the_report_keeps_its_lines_once_the_program_is_gone(nantrace, actor):
    copy = shutil.copy(actor, nantrace.folder)
    nantrace("run", copy, "fault")
    before = nantrace.report()
    os.remove(copy)
    assert before["first"]["source"]["file"].endswith("actor.c")
    assert nantrace.report() == before


def test_a_fault_is_told_while_the_program_runs(nantrace, actor):
    with nantrace.start("run", actor, "fault", "wait") as run:
        assert any("FAULT" in line for line in run.stderr)
        assert run.poll() is None
        run.communicate("\n")
    assert run.returncode == 0


@pytest.mark.parametrize(
    ("script", "status"), [("fault", 9), ("healthy", 0), ("fault exit 3", 3), ("exit 0", 0)]
)
def test_error_exitcode_is_for_a_fault_in_a_program_that_succeeded(nantrace, actor, script, status):
    assert nantrace("run", "--error-exitcode", "9", actor, *script.split()).returncode == status


@pytest.mark.parametrize(
    ("verdicts", "script", "status"),
    [
        ("fault", "fault", 1),
        ("warning,unobserved", "healthy", 0),
        ("warning", "exit 0", 0),
        ("unobserved", "exit 0", 1),
        ("unobserved", "exit 3", 3),
    ],
)
def test_fail_on_chooses_the_verdicts_that_fail(nantrace, actor, verdicts, script, status):
    assert nantrace("run", "--fail-on", verdicts, actor, *script.split()).returncode == status


def test_a_trace_that_turns_unreadable_does_not_end_the_program(nantrace):
    script = """echo '{"type":"process","version":99}' >$NANTRACE_DIR/a-1.jsonl; read _; exit 5"""
    with nantrace.start("run", "sh", "-c", script) as run:
        assert "cannot follow the trace" in run.stderr.readline()
        run.communicate("\n")
    assert run.returncode == 5


def hint_for(nantrace, *command, **options):
    result = nantrace("run", *command, **options)
    (ending,) = records(nantrace.trace / "run.jsonl", "exit")
    assert nantrace.report()["verdict"] == "unobserved"
    why, remedy = ending["hint"].split(". ", 1)
    assert " ".join(result.stderr.split()).endswith(f"why {why}. try {remedy}")
    return ending["hint"]


def test_hint_for_a_static_program(nantrace, actor):
    assert "statically linked" in hint_for(nantrace, f"{actor}-static", "fault")


def test_hint_for_a_launcher_that_clears_the_environment(nantrace, actor):
    assert "does not pass LD_PRELOAD on" in hint_for(nantrace, "env", "-i", actor, "fault")


def test_hint_for_a_setuid_program(nantrace, actor):
    program = shutil.copy(actor, nantrace.folder)
    if os.getuid() == 0:
        os.chown(program, 65534, -1)
        os.chmod(program, 0o4755)
    else:
        program = shutil.which("passwd")  # only root can make one
    assert "setuid" in hint_for(nantrace, program, "--help")


def test_hint_tells_whether_the_driver_is_missing(nantrace):
    hint = hint_for(nantrace, sys.executable, "-c", "")
    assert ("no CUDA driver" in hint) == (not has_cuda_driver())


@pytest.mark.parametrize(
    ("command", "reason"), [("true", "ran nothing on a GPU"), ("false", "program failed")]
)
def test_hints_where_there_is_a_driver(nantrace, build, command, reason):
    driver = {"LD_LIBRARY_PATH": build / "tests/cli/no-device"}
    assert reason in hint_for(nantrace, command, env=driver)

"""`nantrace doctor`, on machines that work and on machines that do not."""

import shutil

import pytest
from command_line import has_cuda_driver

LIBRARIES = {"tracer": "ok", "cJSON": "ok", "libunwind": "ok"}


@pytest.fixture(autouse=True)
def without_pytorch(monkeypatch):
    """This machine's python3 may have one. Those checks are tested in tests/pytorch."""
    monkeypatch.setenv("NANTRACE_PYTORCH", "0")


def checks(result):
    """Each check's outcome, by its subject."""
    rows = [line.split() for line in result.stdout.splitlines()[:-1]]
    return {subject: outcome for outcome, subject, *_ in rows if subject != "pytorch"}


@pytest.mark.cuda
def test_it_finds_every_planted_fault_and_leaves_nothing(nantrace, on_gpu):
    result = nantrace("doctor", under=on_gpu([]), env={"TMPDIR": nantrace.folder})
    probes = dict.fromkeys(["host", "kernel", "healthy-kernel", "cublas"], "ok")
    assert checks(result) == LIBRARIES | probes, result.stdout
    assert (result.returncode, result.stderr) == (0, "")
    assert list(nantrace.folder.iterdir()) == []


def test_no_driver_is_said_but_is_no_failure(nantrace):
    result = nantrace("doctor")
    assert result.returncode == 0
    assert checks(result)["host"] == "ok"
    assert ("there is no CUDA driver" in result.stdout) == (not has_cuda_driver())


def test_a_driver_that_does_not_work(nantrace, build):
    result = nantrace("doctor", env={"LD_LIBRARY_PATH": build / "tests/cli/no-device"})
    assert (result.returncode, checks(result)["kernel"]) == (1, "FAILED")
    assert "cuInit gave CUDA_ERROR_NO_DEVICE" in result.stdout


@pytest.mark.parametrize(
    ("file", "subject"), [("libcuda.so.1", "kernel"), ("libunwind.so.8", "libunwind")]
)
def test_a_library_that_does_not_load(nantrace, file, subject):
    (nantrace.folder / file).write_text("damaged")
    result = nantrace("doctor", env={"LD_LIBRARY_PATH": nantrace.folder})
    assert (result.returncode, checks(result)[subject]) == (1, "FAILED")
    assert f"{file}: file too short" in result.stdout


def test_a_missing_tracer(install, tmp_path):
    nantrace = install("partial")
    (tmp_path / "partial/lib/libnantrace.so").unlink()
    result = nantrace("doctor")
    assert (result.returncode, checks(result)) == (1, LIBRARIES | {"tracer": "FAILED"})


def test_a_tracer_that_loads_but_finds_nothing(install, build, tmp_path):
    nantrace = install("blind")
    shutil.copy(build / "tests/cli/no-device/libcuda.so.1", tmp_path / "blind/lib/libnantrace.so")
    result = nantrace("doctor")
    assert (result.returncode, checks(result)) == (1, LIBRARIES | {"host": "FAILED"})


def test_a_temporary_folder_that_cannot_be_made(nantrace):
    result = nantrace("doctor", env={"TMPDIR": "/no/such/folder"})
    assert result.returncode == 1
    assert "Set TMPDIR" in result.stdout

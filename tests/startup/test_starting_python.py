"""However Python is started, its ops are seen, with no change to the script."""

import subprocess
from pathlib import Path

import pytest

FAULT = ("fault", "aten::mul", 8)

# Each follows the interpreter on the command line.
WAYS = [
    pytest.param("-I overflow.py", id="isolated"),
    pytest.param("-X dev -m overflow", id="module"),
    pytest.param(
        "-m torch.distributed.run --standalone --local-addr 127.0.0.1 overflow.py", id="torchrun"
    ),
    pytest.param(
        "-m accelerate.commands.launch --cpu overflow.py", id="accelerate", marks=pytest.mark.long
    ),
]


def finding(nantrace):
    report = nantrace.report()
    assert report["first"], report
    return report["verdict"], report["first"]["op"], report["first"]["source"]["line"]


@pytest.mark.parametrize("way", WAYS)
def test_ways_to_start_python(nantrace, python, overflow, way):
    result = nantrace("run", "--", python("cpu"), *way.split())
    assert (result.returncode, result.stdout) == (0, "finished\n"), result.stderr
    assert finding(nantrace) == FAULT


def test_a_shell_script_that_activates_a_venv(nantrace, python, overflow):
    venv = [python("cpu"), "-m", "venv", "--system-site-packages", "--without-pip", "my venv"]
    subprocess.run(venv, cwd=nantrace.folder, check=True)
    script = nantrace.folder / "train.sh"
    script.write_text('#!/bin/sh\n. "./my venv/bin/activate"\npython overflow.py | tee log\n')
    script.chmod(0o755)
    assert nantrace("run", "./train.sh").stdout == "finished\n"
    assert finding(nantrace) == FAULT


def test_the_oldest_python_and_pytorch(nantrace, python, overflow):
    assert nantrace("run", python("cpu-old"), overflow).stdout == "finished\n"
    assert finding(nantrace) == FAULT


def test_under_pytest(nantrace, python, overflow):
    env = {"PYTHONPATH": Path(pytest.__file__).parents[1], "PYTEST_ADDOPTS": ""}
    assert "1 passed" in nantrace("run", python("cpu"), "-m", "pytest", overflow, env=env).stdout
    assert finding(nantrace) == FAULT


def test_a_child_that_multiprocessing_spawns(nantrace, python, overflow):
    (nantrace.folder / "parent.py").write_text(
        "import multiprocessing\n"
        "def work():\n"
        "    import overflow\n"
        "    overflow.test_overflow()\n"
        "if __name__ == '__main__':\n"
        "    multiprocessing.get_context('spawn').Process(target=work).start()\n"
    )
    assert nantrace("run", python("cpu"), "parent.py").stdout == "finished\n"
    assert finding(nantrace) == FAULT


def test_python_is_left_as_it_was_until_torch_is_imported(nantrace, python):
    state = "import sys; print(sorted(sys.modules), sys.path, len(sys.meta_path))"
    plain = subprocess.check_output([python("cpu"), "-c", state], text=True)
    assert nantrace("run", python("cpu"), "-c", state).stdout == plain


def test_the_users_sitecustomize_still_runs(nantrace, python, overflow):
    (nantrace.folder / "sitecustomize.py").write_text("import torch; print('customized')\n")
    result = nantrace("run", python("cpu"), overflow, env={"PYTHONPATH": nantrace.folder})
    assert result.stdout == "customized\nfinished\n"
    assert finding(nantrace) == FAULT


def test_no_pytorch_leaves_the_adapter_out(nantrace, python, overflow):
    assert nantrace("run", "--no-pytorch", python("cpu"), overflow).stdout == "finished\n"
    report = nantrace.report()
    assert report["verdict"] == "unobserved"
    assert "--no-pytorch" in str(report["unobserved"])


def test_the_python_module(nantrace, python):
    script = Path(__file__).parent / "programs/annotated.py"
    assert nantrace("run", python("cpu"), script).stdout == "finished\n"
    checked, loss = nantrace.report()["findings"]
    assert (checked["op"], checked["step"], checked["number"]) == ("aten::mul", 1, 701)
    assert checked["operands"][0]["name"] == "table"
    assert (checked["symptom"]["what"], checked["symptom"]["name"]) == ("check", "scaled")
    assert (loss["op"], loss["number"], loss["symptom"]["what"]) == ("aten::exp", 702, "loss")


@pytest.mark.parametrize("environment", ["cpu", "cpu-old"])
def test_the_python_module_is_supplied_unless_the_program_has_one(nantrace, python, environment):
    command = ["run", python(environment), "-c", "import nantrace; print(nantrace.__all__[0])"]
    (nantrace.folder / "nantrace").mkdir()
    assert nantrace(*command).stdout == "Role\n"
    (nantrace.folder / "nantrace.py").write_text("__all__ = ['own']")
    assert nantrace(*command).stdout == "own\n"


def test_the_python_module_does_nothing_untraced(python, build):
    calls = "nantrace.step(1); nantrace.loss(0); nantrace.name(0, 'x'); nantrace.check(0)"
    program = f"import nantrace, sys\nwith nantrace.pause(): {calls}\nprint('torch' in sys.modules)"
    folder = build / "lib/nantrace/python"
    assert subprocess.check_output([python("cpu"), "-B", "-c", program], cwd=folder) == b"False\n"

"""The set-up scripts, against a stand-in for micromamba and a scratch cache."""

import os
import subprocess
import sys

import pytest

# Chatters on stdout, notes each call, and gets half way before it heeds $OUTCOME.
MICROMAMBA = f"""#!/bin/sh
prefix=$4
echo "solving"
echo "$prefix" >>"$NANTRACE_CACHE/installs"
mkdir "$prefix" "$prefix/bin" && ln -s {sys.executable} "$prefix/bin/python" || exit
sleep 0.2
eval "$OUTCOME"
"""


@pytest.fixture
def start_python(root, tmp_path):
    """Starts `tests/python cuda`, whose install ends with the shell command given."""
    micromamba = tmp_path / "micromamba"
    micromamba.write_text(MICROMAMBA)
    micromamba.chmod(0o755)

    def start(outcome="true", **variables):
        return subprocess.Popen(
            [root / "tests/python", "cuda", "-c", "print('hello')"],
            env={
                "PATH": f"{tmp_path}:{os.environ['PATH']}",
                "NANTRACE_CACHE": str(tmp_path),
                "OUTCOME": outcome,
                **variables,
            },
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    return start


def installs(cache):
    return len((cache / "installs").read_text().splitlines())


def test_users_at_once_share_one_install_and_keep_their_stdout(start_python, tmp_path):
    users = [start_python() for _ in range(3)]

    assert [user.communicate()[0] for user in users] == ["hello\n"] * 3
    assert start_python().communicate() == ("hello\n", "")
    assert installs(tmp_path) == 1


@pytest.mark.parametrize("outcome", ["exit 1", "kill -KILL 0"])
def test_unfinished_install_is_made_anew(start_python, tmp_path, outcome):
    broken = start_python(outcome)
    assert broken.communicate()[0] == ""
    assert broken.returncode != 0

    assert start_python().communicate()[0] == "hello\n"
    assert installs(tmp_path) == 2


def test_failed_install_shows_its_cause_and_its_log(start_python, tmp_path):
    _, errors = start_python("echo disk full; exit 1").communicate()

    assert "disk full" in errors
    assert str(tmp_path / "torch-cuda.log") in errors


def test_environment_of_another_recipe_is_made_anew(start_python, tmp_path):
    start_python().communicate()
    (tmp_path / "torch-cuda/.recipe").write_text("conda: pytorch=1.0; pip:\n")

    assert start_python().communicate()[0] == "hello\n"
    assert installs(tmp_path) == 2


def test_python_of_the_machine_needs_no_install(start_python, tmp_path):
    assert start_python(NANTRACE_TEST_PYTHON=sys.executable).communicate()[0] == "hello\n"
    assert not (tmp_path / "installs").exists()


def test_make_names_what_is_missing(root, tmp_path):
    result = subprocess.run(
        ["make", f"BUILD={tmp_path}", "CPPFLAGS=-nostdinc", f"NVCC={tmp_path}/nvcc"],
        cwd=root,
        env={"PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )

    assert result.returncode != 0
    for words in ("libcjson-dev", "libdw-dev", "nvcc", "make setup"):
        assert words in result.stderr

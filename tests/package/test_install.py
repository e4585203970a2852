"""`make install`, and what it installs beside the command."""

import os
import subprocess

import pytest
from command_line import Nantrace


@pytest.fixture
def make(root, build):
    def run(target, destination):
        variables = [f"DESTDIR={destination}", "PREFIX=/opt/nantrace", f"BUILD={build}"]
        subprocess.run(["make", "--silent", target, *variables], cwd=root, check=True)
        return destination / "opt/nantrace"

    return run


@pytest.fixture
def prefix(make, tmp_path):
    return make("install", tmp_path / "staged")


def files(folder):
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())


def output(*command, **variables):
    return subprocess.check_output(command, text=True, env=os.environ | variables)


def test_the_tree_works_after_a_move_to_a_path_with_a_space(prefix, tmp_path, python):
    moved = prefix.rename(tmp_path / "my tools")
    before = files(moved)
    nantrace = Nantrace(moved / "bin/nantrace", tmp_path)
    program = "import nantrace, torch; nantrace.check(torch.tensor(1e5).half())"
    assert nantrace("run", python("cpu"), "-c", program).returncode == 0
    assert nantrace.report()["first"]["op"] == "aten::_to_copy"
    assert files(moved) == before


def test_uninstall_removes_all_of_it_and_nothing_else(make, tmp_path):
    prefix = make("install", tmp_path / "with space")
    (prefix / "bin/other").touch()
    make("uninstall", tmp_path / "with space")
    assert files(prefix) == ["bin/other"]


def test_a_program_builds_through_pkg_config_and_is_traced_by_a_plain_preload(prefix, nantrace):
    def ask(*options):
        return output("pkg-config", *options, "nantrace", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig")

    source, program = nantrace.folder / "nan.c", nantrace.folder / "nan"
    source.write_text(
        "#include <nantrace.h>\n"
        "float bad = __builtin_inff();\n"
        'int main(void) { nantrace_check("bad", &bad, NANTRACE_FP32, 1, NANTRACE_HOST); }\n'
    )
    output("cc", source, "-o", program, *ask("--cflags", "--libs").split())
    output(program, LD_PRELOAD=ask("--variable=preload").strip(), NANTRACE_DIR=str(nantrace.trace))
    assert nantrace.report()["first"]["symptom"]["name"] == "bad"


def test_each_command_has_a_man_page(prefix):
    pages = prefix / "share/man/man1"
    assert r"nantrace\-doctor(1)" in (pages / "nantrace.1").read_text().replace("-", r"\-")
    for command in ("run", "report", "replay", "doctor"):
        assert f".TH NANTRACE-{command.upper()} " in (pages / f"nantrace-{command}.1").read_text()
    assert r"\-\-error\-exitcode" in (pages / "nantrace-run.1").read_text()


def complete_in_bash(prefix, words):
    script = """source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _nantrace "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/nantrace"
    return output("bash", "-c", script, completion, prefix / "bin/nantrace", *words).split()


def complete_in_zsh(prefix, words):
    """Types the words and a tab into a real shell, which then says what its line holds."""
    tab, to_start, to_end = "\t", "\x01", "\x05"
    keys = f"nantrace {' '.join(words)}{tab}{to_start}echo LINE''={to_end}END"
    script = """zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell "bindkey -e; fpath=($0 \\$fpath); autoload compinit; compinit -u -D"
        zpty -w shell $1
        zpty -r shell seen '*LINE=*END*'
        print -r -- ${${seen##*LINE=}%END*}"""
    path = f"{prefix}/bin:{os.environ['PATH']}"
    folder = prefix / "share/zsh/site-functions"
    line = output("timeout", "60", "zsh", "-fc", script, folder, keys, PATH=path)
    return line.split()[-1:]


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_zsh])
def test_completion(prefix, complete):
    assert complete(prefix, ["doc"]) == ["doctor"]
    assert complete(prefix, ["run", "--error-e"]) == ["--error-exitcode"]
    assert complete(prefix, ["run", "--mode", "fu"]) == ["full"]
    assert set(complete(prefix, ["run", "--", "sha256su"])) == {"sha256sum"}

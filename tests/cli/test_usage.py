"""Help, the version, and errors of usage."""

import re
import shlex

import pytest

COMMANDS = ["run", "report", "replay", "bisect", "diff", "scan", "doctor"]


def test_version(nantrace, root):
    version = re.search(r"^VERSION := (.*)", (root / "Makefile").read_text(), re.M)[1]
    result = nantrace("--version")
    assert (result.returncode, result.stdout) == (0, f"nantrace {version}\n")


@pytest.mark.parametrize("word", ["--help", "-h", "help"])
def test_help_lists_the_commands(nantrace, word):
    result = nantrace(word)
    assert result.returncode == 0
    assert re.findall(r"^  (\w+) ", result.stdout, re.M) == COMMANDS


def test_no_arguments_gives_help_as_an_error(nantrace):
    result = nantrace()
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr == nantrace("--help").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_the_manual_has_its_options(nantrace, root, command):
    result = nantrace(command, "--help")
    assert result.returncode == 0
    assert result.stdout.startswith(f"Usage: nantrace {command}")
    assert result.stdout == nantrace("help", command).stdout

    pages = [root / "docs/commands.md", *root.glob(f"docs/{command}.md")]
    manual = "".join(page.read_text() for page in pages)
    assert [
        option for option in re.findall(r"--[a-z-]+", result.stdout) if option not in manual
    ] == []


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("reprot", "did you mean 'report'?"),
        ("rn true", "did you mean 'run'?"),
        ("python train.py", "use `nantrace run -- python`"),
        ("--stop run true", "a command must come before '--stop'"),
        ("run", "run needs a command"),
        ("run --stop --", "run needs a command"),
        ("run --stpo true", "did you mean --stop?"),
        ("run --colour=red true", "run has no option --colour\n"),
        ("run -x true", "run has no option -x"),
        ("run --stop=1 true", "--stop takes no value"),
        ("run -o", "-o needs a value"),
        ("run -o '' true", "-o needs a value"),
        ("run -o -- true", "-o needs a value"),
        ("run --step-on= true", "--step-on= needs a value"),
        ("run --mode fast true", "there is no mode 'fast'"),
        ("run --steps 5 true", "takes a range"),
        ("run --steps 1:2:3 true", "takes a range"),
        ("run --steps -1:2 true", "takes a range"),
        ("run --steps 1:99999999999999999999 true", "takes a range"),
        ("run --steps 5:4 true", "ends before it begins"),
        ("run --first-step 4e4 true", "takes a whole number"),
        ("run --error-exitcode 0 true", "from 1 to 255"),
        ("run --error-exitcode 256 true", "from 1 to 255"),
        ("report --error-exitcode 3x", "from 1 to 255"),
        ("report --fail-on clean", "--fail-on takes fault, warning or unobserved"),
        ("run --fail-on warning,, true", "not 'warning,,'"),
        ("report --format yaml", "there is no format 'yaml'; use text, json, "),
        ("report one two", "was also given 'two'"),
        ("replay --step -1", "--step takes a number"),
        ("replay --step", "--step needs a value"),
        ("scan", "scan needs a file or a folder"),
        ("scan --as int8 model", "--as takes fp16"),
        ("scan --format html model", "use text or json"),
        ("doctor now", "takes no argument"),
    ],
)
def test_bad_usage_is_explained_and_does_nothing(nantrace, line, complaint):
    result = nantrace(*shlex.split(line))
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr
    assert result.stderr.endswith("--help`.\n")
    assert list(nantrace.folder.iterdir()) == []

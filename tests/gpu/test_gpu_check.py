"""The parts of `make gpu-check` that a rehearsal does not reach."""

import os
import subprocess

import pytest

USER_OF_EVERY_LIBRARY = """
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <cjson/cJSON.h>
#include <cmocka.h>
#include <elfutils/libdwfl.h>
#include <libiberty/demangle.h>
#include <libunwind.h>

int main(void)
{
    void *frame;
    assert_non_null(cJSON_Parse("{}"));
    assert_non_null(dwfl_errmsg(-1));
    assert_int_equal(elf_version(EV_CURRENT), EV_CURRENT);
    assert_string_equal(cplus_demangle("_Z4scanv", 0), "scan");
    assert_int_equal(unw_backtrace(&frame, 1), 1);
}
"""

# Prints each header and library that was used, and where jsonschema came from.
BUILD_AND_RUN = """
set -e
source tests/gpu/use-bundle.sh
use_bundle "$1/bundle"
cc -H $CPPFLAGS "$1/user.c" $LDFLAGS -Wl,--trace -o "$1/user" \
    -lcjson -lcmocka -ldw -lelf -liberty -lunwind 2>&1
"$1/user"
ldd "$1/user"
tests/python tools -c 'import jsonschema; print(jsonschema.__file__)'
"""


@pytest.mark.long
def test_bundle_takes_the_place_of_the_system_packages(root, tmp_path):
    subprocess.run([root / "tests/gpu/bundle", tmp_path / "bundle"], check=True)
    subprocess.run(["python3", "-m", "venv", tmp_path / "bare"], check=True)
    (tmp_path / "user.c").write_text(USER_OF_EVERY_LIBRARY)

    used = subprocess.check_output(
        ["bash", "-c", BUILD_AND_RUN, "bash", tmp_path],
        cwd=root,
        env={**os.environ, "NANTRACE_TEST_PYTHON": str(tmp_path / "bare/bin/python")},
        text=True,
    )

    paths = [word for word in used.split() if word.startswith("/")]
    for name in ("cjson", "cmocka", "libdw", "libelf", "libiberty", "libunwind", "jsonschema"):
        matches = [path for path in paths if name in path]
        assert matches, name
        assert all(path.startswith(str(tmp_path / "bundle")) for path in matches), matches


def test_check_fails_clearly_with_no_gpu(root, tmp_path):
    log = tmp_path / "log"

    result = subprocess.run(
        [root / "tests/gpu/check"],
        env={**os.environ, "CUDA_VISIBLE_DEVICES": "", "GPU_CHECK_LOG": str(log)},
        capture_output=True,
    )

    assert result.returncode == 1
    assert "no working GPU" in log.read_text()
    assert "REHEARSE=1" in log.read_text()

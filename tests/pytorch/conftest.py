"""Runs the scenarios in programs/, in Pythons that are started once."""

import functools
import itertools

import pytest
from served_run import ServedRun, Server


@pytest.fixture(scope="session")
def servers(root, build, on_gpu, tmp_path_factory):
    """`servers("cpu", is_traced)` serves scenarios in that environment of tests/python."""
    started = []

    @functools.cache
    def start(environment, is_traced):
        folder = tmp_path_factory.mktemp("server")
        command = [root / "tests/python", environment, root / "tests/pytorch/programs/serve.py"]
        if is_traced:
            command = [build / "bin/nantrace", "run", "-o", folder, "--", *command]
        variables = {
            "OMP_NUM_THREADS": "1",
            "PYTHONNOUSERSITE": "1",
            "PYTHONPATH": str(build / "lib/nantrace/python"),  # for `import nantrace`, untraced
        }
        started.append(Server(on_gpu(command) if environment == "cuda" else command, variables))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def run_scenario(servers, build, tmp_path):
    numbers = itertools.count()

    def run(is_traced, environment, scenario, *arguments, status=0, **variables):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        found_status = servers(environment, is_traced).ask(
            scenario=scenario,
            arguments=arguments,
            device="cuda" if environment == "cuda" else "cpu",
            folder=str(folder),
            variables=variables | {"SIM_COUNTS": str(folder / "counts")},
        )
        served = ServedRun(build / "bin/nantrace", folder)
        assert found_status == status, served.output
        return served

    return run


@pytest.fixture
def traced(run_scenario):
    """`traced("cpu", "module.function", *arguments, **variables)` is a run of that scenario."""
    return functools.partial(run_scenario, True)


@pytest.fixture
def untraced(run_scenario):
    return functools.partial(run_scenario, False)


@pytest.fixture(scope="session")
def kernels(build):
    """The library of programs/selective_scan.cu."""
    return str(build / "tests/pytorch/selective_scan.so")

"""Threads and streams: programs/streams.cu."""

import pytest

pytestmark = pytest.mark.cuda

SQUARE = "square<__half>"
SEEDS = [1, 2, 3]


@pytest.mark.parametrize("seed", SEEDS)
def test_of_several_threads_the_one_that_overflowed_is_found(twins, seed):
    run = twins("streams threads", SIM_SEED=seed)
    run.fault("cublasSscal_v2")
    assert run.unchecked() == {}


def test_a_thread_whose_first_call_is_to_cublas_is_checked(twins):
    twins("streams cublas_first_on_a_thread").fault("cublasSscal_v2")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("how", ["by_an_event", "through_a_third_stream", "by_the_host"])
def test_a_fault_on_ordered_streams_is_certain(scenario, how, seed):
    scenario(f"streams ordered_{how} fault", SIM_SEED=seed).fault(SQUARE)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fault_on_unordered_streams_is_uncertain(twins, seed):
    fault = twins("streams unordered", SIM_SEED=seed).fault(SQUARE, confidence="uncertain")
    assert "unordered stream" in fault["doubt"]


@pytest.mark.simulator
def test_checks_beyond_64_busy_streams_are_counted_as_dropped(scenario):
    run = scenario("streams many_streams healthy", SIM_DELAY_MS=60_000)
    assert (run.report["verdict"], run.coverage["dropped"]) == ("warning", 80 - 64)

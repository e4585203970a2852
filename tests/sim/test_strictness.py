"""Each way in which the simulator is stricter than hardware fires, and spares correct programs."""

import functools
import json
import signal

import pytest

pytestmark = pytest.mark.simulator

INVALID_VALUE, OUT_OF_MEMORY, NOT_INITIALIZED, DEINITIALIZED = 1, 2, 3, 4
NOT_READY, ILLEGAL_ADDRESS, NOT_PERMITTED = 600, 700, 800
UNSUPPORTED, INVALIDATED, UNJOINED = 900, 901, 904
ISOLATION, IMPLICIT, CAPTURED_EVENT = 905, 906, 907


@pytest.fixture(params=[12, 13])
def run(request, scenario):
    return functools.partial(scenario, f"{request.param}/strictness")


def orders(run, name):
    return {run(name, SIM_SEED=seed).shown["order"] for seed in range(12)}


@pytest.mark.parametrize("name", ["two_streams", "legacy_then_non_blocking"])
def test_unordered_streams_run_in_either_order(run, name):
    assert orders(run, name) == {12, 21}


@pytest.mark.parametrize(
    "name", ["two_streams_and_an_event", "legacy_then_blocking", "per_thread_then_legacy"]
)
def test_real_dependencies_hold(run, name):
    assert orders(run, name) == {12}


def test_stream_zero_is_per_thread_only_where_compiled_so(scenario):
    assert orders(functools.partial(scenario, "13/strictness"), "zero_then_blocking") == {12}
    assert orders(functools.partial(scenario, "12/strictness"), "zero_then_blocking") == {12, 21}


def test_a_seed_repeats_its_order(run):
    for seed in range(4):
        name = "graph_with_two_branches"
        assert run(name, SIM_SEED=seed) == run(name, SIM_SEED=seed)


def test_another_devices_memory_needs_peer_access(run):
    assert run("another_device", SIM_DEVICES=2).shown == {"status": ILLEGAL_ADDRESS}
    assert run("a_peer", SIM_DEVICES=2).shown == {"status": 0}


def test_work_runs_late(run):
    assert run("read_before_the_wait").shown == {"early": 0, "query": NOT_READY, "late": 7}


def test_work_runs_with_no_further_call(run):
    assert run("poll_with_no_call", SIM_DELAY_MS="").shown == {"polled": 7}


def test_free_waits_for_the_device(run):
    assert run("free_waits").shown == {"after_free": 7}


def test_an_async_copy_reads_pinned_memory_late_and_pageable_memory_at_once(run):
    assert run("async_copy_sources").shown == {"pageable": 1, "pinned": 2}


def test_the_host_cannot_read_device_memory(run):
    assert run("host_reads_device_memory", status=-signal.SIGSEGV).shown == {}


def test_a_freed_address_comes_back_full_of_nan(run):
    assert run("reused_memory").shown == {"same_address": 1, "bits": 0xFFFFFFFF}


def test_the_last_byte_can_be_read(run):
    outcome = run("last_byte")
    assert outcome.shown == {"launch": 0, "wait": 0, "later": 0}
    assert outcome.stderr == ""


@pytest.mark.parametrize("name", ["one_byte_past_the_end", "kernel_reads_pageable_memory"])
def test_a_stray_read_is_a_late_and_sticky_error(run, name):
    outcome = run(name)
    assert outcome.shown == {"launch": 0, "wait": ILLEGAL_ADDRESS, "later": ILLEGAL_ADDRESS}
    assert "read_byte" in outcome.stderr


def test_use_after_free_sticks_until_a_reset(run):
    assert run("use_after_free").shown == {
        "launch": 0,
        "wait": ILLEGAL_ADDRESS,
        "later": ILLEGAL_ADDRESS,
        "after_reset": 0,
    }


def test_a_copy_past_the_end_is_refused(run):
    outcome = run("copy_past_the_end")
    assert outcome.shown == {"copy": INVALID_VALUE}
    assert "not within an allocation" in outcome.stderr


def test_an_async_free_takes_effect_in_stream_order(run):
    assert run("stream_ordered_free").shown == {
        "same_address": 1,
        "before_free": 0,
        "after_free": ILLEGAL_ADDRESS,
    }


def test_a_host_function_may_not_call_cuda(run):
    assert run("call_from_a_host_function").shown == {"call": NOT_PERMITTED}


def test_threads_host_functions_and_the_worker_share_the_driver(run):
    assert run("many_threads", SIM_DELAY_MS=1).shown == {"right": 300}


def test_only_a_child_forked_before_the_first_call_can_use_cuda(run):
    assert run("forks").shown == {"forked_before": 0, "forked_after": NOT_INITIALIZED}


def test_calls_fail_after_the_drivers_exit_handler(run):
    assert run("exit_handlers").shown == {"registered_after": 0, "registered_before": DEINITIALIZED}


@pytest.mark.parametrize(
    ("name", "call", "end"),
    [
        ("stream_wait", UNSUPPORTED, INVALIDATED),
        ("stream_query", UNSUPPORTED, INVALIDATED),
        ("device_wait", UNSUPPORTED, INVALIDATED),
        ("own_event_query", CAPTURED_EVENT, INVALIDATED),
        ("other_event_query", UNSUPPORTED, INVALIDATED),
        ("outside_dependency", ISOLATION, INVALIDATED),
        ("legacy_stream", IMPLICIT, INVALIDATED),
        ("non_blocking_and_legacy_stream", 0, 0),
        ("asks_about_legacy_stream", IMPLICIT, 0),
        ("allocation", UNSUPPORTED, INVALIDATED),
        ("relaxed_allocation", 0, 0),
        ("global_and_another_thread", UNSUPPORTED, INVALIDATED),
        ("local_and_another_thread", 0, 0),
        ("unjoined", 0, UNJOINED),
    ],
)
def test_rules_of_capture(run, name, call, end):
    assert run(f"capture_{name}").shown == {"call": call, "end": end}


def test_a_graph_runs_only_when_launched_and_its_branches_race(run):
    assert run("graph_with_two_branches").shown["before_replay"] == 0
    replays = {
        replay
        for order in orders(run, "graph_with_two_branches")
        for replay in divmod(order, 10_000)
    }
    assert replays == {1234, 1324}


@pytest.mark.parametrize(
    ("fault", "statuses"),
    [("cuMemAlloc:2", [0, OUT_OF_MEMORY, 0]), ("cuMemAlloc", [OUT_OF_MEMORY] * 3)],
)
def test_injected_faults(run, fault, statuses):
    assert list(run("three_allocations", SIM_FAIL=fault).shown.values()) == statuses


def test_counts_and_log(run, tmp_path):
    run("counted_work", SIM_COUNTS=tmp_path / "counts", SIM_LOG=tmp_path / "log")
    counts = json.loads((tmp_path / "counts").read_text())
    assert counts["host_waits"] == 3
    assert counts["waits"] == {"cuMemcpyHtoD": 1, "cuStreamSynchronize": 1, "cuMemFree": 1}
    assert counts["queries"] == {"cuStreamQuery": 1}
    assert counts["launches"] == {"append": 2}
    assert counts["bytes_read"] == {"append": 8}

    log = [line.split() for line in (tmp_path / "log").read_text().splitlines()]
    assert [kind for kind, _, _ in log] == ["copy", "kernel", "kernel", "event", "wait", "memset"]
    assert log[1][2] == "append"
    assert log[0][1] == log[3][1] != log[4][1] == log[5][1]


@pytest.mark.parametrize(
    "variable", [{"SIM_SEED": "x"}, {"SIM_DEVICES": 0}, {"SIM_COUNTS": "/no/such/folder/file"}]
)
def test_a_bad_variable_is_named(run, variable):
    assert next(iter(variable)) in run("last_byte", status=2, **variable).stderr

import multiprocessing
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from graphclust.runtime import (
    blas,
    configure,
    current_settings,
    one_blas_thread,
    run_in_chunks,
    run_tasks,
)


def spans(start, stop):
    return start, stop


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_chunks_are_the_same_and_in_order_for_any_thread_count(n_jobs):
    with configure(n_jobs=n_jobs):
        assert run_in_chunks(spans, 10, chunk=4) == [(0, 4), (4, 8), (8, 10)]
        assert run_in_chunks(spans, 0) == []


def test_tasks_run_at_once_with_the_callers_settings_and_nest_in_their_own_thread():
    meeting = threading.Barrier(2, timeout=30)

    def task(_):
        meeting.wait()
        inner = run_tasks(lambda _: threading.get_ident(), range(3))
        return set(inner) == {threading.get_ident()}, current_settings().memory_limit

    with configure(n_jobs=2, memory_limit=77):
        assert run_tasks(task, range(2)) == [(True, 77)] * 2


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("fault", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_or_an_error_stops_the_work_and_leaves_no_thread(n_jobs, fault):
    started = []

    def work(start, stop):
        started.append(start)
        if start == 10 and fault is KeyboardInterrupt:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        elif start == 10:
            raise fault
        time.sleep(0.01)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may ignore the signal
    try:
        with configure(n_jobs=n_jobs), pytest.raises(fault):
            run_in_chunks(work, 2000, chunk=1)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(started) < 2000
    assert not any(thread.name.startswith("graphclust") for thread in threading.enumerate())


def in_new_thread(function):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


@pytest.fixture
def two_blas_threads():
    """Raise the limit from a thread that ends: threadpoolctl lets one thread at a time set it."""
    if run_tasks(blas_threads, [0]) == [set()]:  # this also loads every BLAS
        pytest.skip("this BLAS has no thread count to set")
    limiter = in_new_thread(lambda: threadpool_limits(2, user_api="blas"))
    yield
    in_new_thread(limiter.restore_original_limits)


@pytest.mark.usefixtures("two_blas_threads")
def test_blas_has_one_thread_inside_whichever_thread_calls():
    assert blas_threads() == {2}
    assert run_tasks(blas_threads, range(2)) == [{1}, {1}]
    assert in_new_thread(lambda: run_tasks(blas_threads, range(2))) == [{1}, {1}]
    assert blas_threads() == {2}


@pytest.mark.usefixtures("two_blas_threads")
def test_blas_gets_its_threads_back_when_the_last_of_overlapping_callers_leaves():
    held = one_blas_thread()
    with ThreadPoolExecutor(1) as other:
        with one_blas_thread():
            other.submit(held.__enter__).result()
        assert blas_threads() == {1}
        other.submit(held.__exit__, None, None, None).result()
    assert blas_threads() == {2}


@pytest.mark.usefixtures("two_blas_threads")
def test_leaving_an_inner_limit_keeps_the_outer_one():
    for _ in range(2):
        with one_blas_thread():
            with one_blas_thread():
                pass
            assert blas_threads() == {1}
        assert blas_threads() == {2}


class Mkl:
    """A stand-in whose count is kept for each thread, or for the process."""

    internal_api = "mkl"

    def __init__(self, state):
        self.state = state

    def get_num_threads(self, _=None):
        return getattr(self.state, "count", 4)

    def set_num_threads(self, count):
        self.state.count = count


@pytest.mark.parametrize("scope", [threading.local, SimpleNamespace])
def test_the_limit_reaches_every_thread_wherever_blas_keeps_its_count(scope, monkeypatch):
    mkl = Mkl(scope())
    found = SimpleNamespace(lib_controllers=[mkl], limit=lambda limits: nullcontext())
    monkeypatch.setattr(blas, "_libraries", lambda: found)
    with configure(n_jobs=2):
        assert run_tasks(mkl.get_num_threads, range(4)) == [1] * 4
    held = one_blas_thread()
    with ThreadPoolExecutor(1) as other:
        with one_blas_thread():
            other.submit(held.__enter__).result()
        assert other.submit(mkl.get_num_threads).result() == 1
        other.submit(held.__exit__, None, None, None).result()
        assert other.submit(mkl.get_num_threads).result() == mkl.get_num_threads() == 4


def two_chunks():
    with configure(n_jobs=2):
        return run_in_chunks(spans, 2, chunk=1)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_can_use_threads_after_its_parent_did():
    def check():
        assert two_chunks() == expected

    expected = two_chunks()
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_first_error_in_order_is_raised_whichever_comes_first_in_time():
    has_failed = threading.Event()

    def fail(task):
        if task == 0:
            has_failed.wait(30)
        has_failed.set()
        raise ValueError(task)

    with configure(n_jobs=2), pytest.raises(ValueError, match="0"):
        run_tasks(fail, range(2))


def test_many_calls_share_a_helper_which_ends_with_its_caller():
    def call_often():
        for _ in range(300):
            two_chunks()
        return set(threading.enumerate()) - before - {threading.current_thread()}

    before = set(threading.enumerate())
    helpers = in_new_thread(call_often)
    assert len(helpers) == 1
    for helper in helpers:
        helper.join(30)
        assert not helper.is_alive()

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from graphclust import MemoryLimitError, configure, set_config
from graphclust.runtime import (
    check_integer,
    check_number,
    check_seed,
    current_settings,
    require_memory,
    settings,
)


def test_configure_nests_ends_with_its_block_and_stays_in_its_thread():
    before = current_settings()
    with configure(n_jobs=3, memory_limit=10), configure(n_jobs=None, memory_limit=20):
        assert (current_settings().n_threads, current_settings().memory_limit) == (3, 20)
        with ThreadPoolExecutor(1) as other:
            assert other.submit(current_settings).result() == before
    assert current_settings() == before


def test_set_config_reaches_every_thread(monkeypatch):
    monkeypatch.setattr(settings, "_defaults", settings.Settings())
    set_config(n_jobs=5)
    set_config(progress=False)
    with ThreadPoolExecutor(1) as other:
        assert other.submit(current_settings).result() == settings.Settings(5, False)


@pytest.mark.parametrize(
    "options", [{"n_jobs": 0}, {"n_jobs": 1.5}, {"progress": "yes"}, {"memory_limit": "4 GB"}]
)
def test_a_bad_setting_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        set_config(**options)


def test_a_refusal_gives_the_size_and_the_fix():
    with configure(memory_limit=2e6):
        require_memory(2e6, "This", "Lower k")
        with pytest.raises(MemoryLimitError, match=r"This needs about 5\.0 GB, .* 2 MB\. Lower k"):
            require_memory(5e9, "This", "Lower k")


def test_checks_return_plain_numbers():
    assert type(check_integer(np.int8(3), "k")) is int
    assert type(check_number(np.float32(1), "eps", maximum=1)) is float


@pytest.mark.parametrize("value", [True, "1", None, np.nan, -1, 0, 1.0])
def test_checks_refuse_booleans_text_nan_and_excluded_bounds(value):
    with pytest.raises(ValueError, match="k must be an integer"):
        check_integer(value, "k")
    with pytest.raises(ValueError, match=r"share must be a number in \(0, 1\)"):
        check_number(value, "share", maximum=1, exclusive=True)


def test_seeds_follow_scikit_learn():
    assert check_seed(np.int64(7)) == 7
    for make in (np.random.RandomState, np.random.default_rng):
        state = make(0)
        assert check_seed(state) == check_seed(make(0)) != check_seed(state)
    before = np.random.get_state()  # noqa: NPY002
    first, second = check_seed(None), check_seed(None)
    np.random.set_state(before)  # noqa: NPY002
    assert check_seed(None) == first != second
    for bad in (-1, 0.5, True, "0"):
        with pytest.raises(ValueError, match="random_state"):
            check_seed(bad)


@pytest.mark.parametrize(
    ("files", "n_threads"),
    [
        ({}, [8, 7, 1, 12]),
        ({"cpu.max": "max 100000\n"}, [8, 7, 1, 12]),
        ({"cpu.max": "250000 100000\n"}, [3, 2, 1, 12]),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, [8, 7, 1, 12]),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, [1, 1, 1, 12]),
    ],
)
def test_negative_n_jobs_count_back_from_the_cores_that_a_container_allows(
    files, n_threads, tmp_path, monkeypatch
):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(settings, "CGROUP", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    assert [settings.Settings(n_jobs).n_threads for n_jobs in (-1, -2, -99, 12)] == n_threads

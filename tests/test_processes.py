"""The library inside other people's programs: threads, forks, signals and odd file systems."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs

import graphclust as gcl
from graphclust.partition.balanced import metis
from graphclust.runtime.memory import is_on_disk

X = make_blobs(1200, 20, centers=6, cluster_std=4, random_state=0)[0]
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")

JOBS = [
    lambda rows: gcl.cluster(rows, n_jobs=2).labels,
    lambda rows: gcl.knn_graph(rows, 40, exact=False, n_jobs=2).indices,
    lambda rows: gcl.leiden(gcl.knn_graph(rows, 5), resolution=5).labels,
    lambda rows: gcl.KMeans(9, n_init=2, n_jobs=2).fit_predict(rows),
    lambda rows: gcl.Divisive(9, n_jobs=2).fit_predict(rows),
]


@pytest.fixture(scope="module")
def expected():
    pytest.importorskip("pymetis")
    return [job(X) for job in JOBS]


def run_python(script, folder, **environment):
    command, variables = [sys.executable, "-c", script], {**os.environ, **environment}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_threads_that_share_a_source_get_what_one_thread_gets(expected):
    source = gcl.as_source(X)
    with ThreadPoolExecutor(2 * len(JOBS)) as pool:
        results = pool.map(lambda job: job(source), 2 * JOBS)
    for result, wanted in zip(results, 2 * expected, strict=True):
        assert_array_equal(result, wanted)


@needs_posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_while_the_parent_is_at_work_gets_the_same_results(expected):
    def check():
        for job, wanted in zip(JOBS, expected, strict=True):
            assert_array_equal(job(X), wanted)

    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    with metis._one_call_at_a_time:  # as if another thread were inside
        child.start()
    child.join(120)
    assert child.exitcode == 0


DIGEST = """
import hashlib
import numpy as np
import graphclust as gcl

rng = np.random.default_rng(0)
X = rng.normal(size=(2000, 12)) @ rng.normal(size=(12, 150))
result = gcl.cluster(X.astype(np.float32), 7, exact=False, n_jobs={n_threads})
for array in (result.graph.indices, result.graph.weights, result.labels):
    print(hashlib.sha256(array.tobytes()).hexdigest())
"""


def test_fresh_processes_with_one_and_two_threads_agree_to_the_bit():
    root, names = Path(gcl.__file__).parents[1], ["OPENBLAS_NUM_THREADS", "PYTHONHASHSEED"]
    one, two = (
        run_python(DIGEST.format(n_threads=count), root, **dict.fromkeys(names, count))
        for count in "12"
    )
    assert len(one.split()) == 3
    assert one == two


UNCACHED = """
import graphclust as gcl
from graphclust.neighbors.indexes.kd_tree.tree import point_gap

for name in gcl.__all__:
    getattr(gcl, name)
print(gcl.__file__, point_gap.stats.cache_path)
print(gcl.connected_components(gcl.radius_graph([[0], [1], [8], [9]], 2)).labels)
"""


@needs_posix
def test_an_install_with_nowhere_to_keep_a_cache_works(tmp_path):
    """Files stand where the cache folders would go, which stops root too, unlike permissions."""
    package, blocked = tmp_path / "graphclust", tmp_path / "not a folder"
    shutil.copytree(
        Path(gcl.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    for path in (blocked, *(init.parent / "__pycache__" for init in package.rglob("__init__.py"))):
        path.touch()
    before = set(tmp_path.rglob("*"))
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    printed = run_python(UNCACHED, tmp_path, **homes).splitlines()
    assert printed == [f"{package / '__init__.py'} None", "[0 0 1 1]"]
    assert set(tmp_path.rglob("*")) == before


@needs_posix
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("function", [gcl.cluster, gcl.knn_graph])
def test_ctrl_c_drops_the_rest_of_the_search_and_the_next_call_is_right(
    function, n_jobs, expected, monkeypatch
):
    from graphclust.neighbors.indexes.dense.index import DenseIndex

    sweep, starts = DenseIndex._sweep, []

    def interrupted_sweep(index, queries, start, *others):
        starts.append(start)
        if start == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.2)  # as if the rows were many
        return sweep(index, queries, start, *others)

    rows = np.random.default_rng(0).normal(size=(4000, 40))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # CI may ignore the signal
    try:
        with monkeypatch.context() as patch:
            patch.setattr(DenseIndex, "_sweep", interrupted_sweep)
            with pytest.raises(KeyboardInterrupt):
                function(rows, exact=True, n_jobs=n_jobs)
    finally:
        signal.signal(signal.SIGINT, handler)
    assert_array_equal(JOBS[0](X), expected[0])
    assert max(starts) < 0.75 * len(rows)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("exact", [True, False])
def test_a_memory_map_larger_than_the_limit_gives_the_same_graph_and_labels(tmp_path, dtype, exact):
    rng = np.random.default_rng(0)
    latent = make_blobs(2000, 8, centers=5, random_state=0)[0]
    rows = (latent @ rng.normal(size=(8, 400)) + rng.normal(size=(2000, 400))).astype(dtype)
    np.save(tmp_path / "rows.npy", rows)
    in_memory = gcl.cluster(rows, exact=exact)
    with gcl.configure(memory_limit=0.9 * rows.nbytes):
        mapped = gcl.cluster(np.load(tmp_path / "rows.npy", mmap_mode="r"), exact=exact)
    assert is_on_disk(mapped.graph.source.in_columns.data)
    assert_array_equal(mapped.graph.indices, in_memory.graph.indices)
    assert_array_equal(mapped.graph.weights, in_memory.graph.weights)
    assert_array_equal(mapped.labels, in_memory.labels)


def test_threads_leave_the_warning_filters_as_they_were():
    def work(_):
        return gcl.evaluate(gcl.KMeans(3, n_init=1).fit(X[:100]), stability=False)

    work(0)  # imports add filters of their own
    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(24)))
    assert warnings.filters == before


def test_clustering_an_array_imports_no_heavy_library():
    script = """
import sys, numpy as np, graphclust as gcl
X = np.random.default_rng(0).normal(size=(300, 10))
X[:100] += 9
heavy = {"sklearn", "pandas", "pyarrow", "igraph", "networkx", "matplotlib", "scipy.stats"}
print(gcl.cluster(X).n_clusters, heavy & set(sys.modules))
"""
    assert run_python(script, Path(gcl.__file__).parents[1]) == "2 set()\n"

"""`cluster` past the size of memory. Each run has a process of its own; Linux only.

    python -m benchmarks.large map 1000000 10000000    from a memory map
    python -m benchmarks.large dask 1000000            on four local Dask workers

The rows are 50 Gaussian clusters in 96 columns, each in 16 directions of its own. Files go to the
temporary folder: up to 15 GB for 10 million rows.
"""

import argparse
import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.scores import ari

N_COLUMNS, N_CLUSTERS, N_DIRECTIONS = 96, 50, 16
BLOCK = 50_000
N_CHECKED = 500


def truth_of(block):
    return np.random.default_rng([1, block]).integers(N_CLUSTERS, size=BLOCK)


def rows_of(block):
    shared, rng = np.random.default_rng(0), np.random.default_rng([2, block])
    truth = truth_of(block)
    X = 0.05 * rng.standard_normal((BLOCK, N_COLUMNS), dtype=np.float32)
    for label in range(N_CLUSTERS):
        axes = shared.normal(size=(N_DIRECTIONS, N_COLUMNS)) / np.sqrt(N_DIRECTIONS)
        latent = rng.normal(size=(np.count_nonzero(truth == label), N_DIRECTIONS))
        X[truth == label] += shared.normal(size=N_COLUMNS) + latent @ axes
    return X


def own_memory():
    """The bytes that the process holds. Pages of mapped files, which the system may drop, aside."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith("RssAnon"))


@contextmanager
def watched():
    """Yield a dict that gets the seconds, and the memory at the start and at its peak."""
    figures, is_over = dict.fromkeys(["start", "peak"], own_memory()), threading.Event()

    def watch():
        while not is_over.wait(0.02):
            figures["peak"] = max(figures["peak"], own_memory())

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    yield figures
    figures["seconds"] = time.perf_counter() - start
    is_over.set()


def true_recall(graph, k=15):
    """The share of the true neighbors of random rows, by brute force, that the graph links."""
    X = graph.source.data
    rows = np.random.default_rng(0).choice(len(X), N_CHECKED, replace=False)
    queries, ids, scores = X[rows].astype(float), [], []
    for start in range(0, len(X), BLOCK):
        block = X[start : start + BLOCK].astype(float)
        squares = (block**2).sum(axis=1) - 2 * queries @ block.T
        best = np.argpartition(squares, k, axis=1)[:, : k + 1]
        ids.append(start + best)
        scores.append(np.take_along_axis(squares, best, axis=1))
    nearest = np.take_along_axis(np.hstack(ids), np.hstack(scores).argsort(axis=1), axis=1)
    linked = (graph.indices[graph.indptr[row] : graph.indptr[row + 1]] for row in rows)
    return np.mean([np.isin(*pair) for pair in zip(nearest[:, 1 : k + 1], linked, strict=True)])


def quality(result, n_blocks):
    truth = np.concatenate([truth_of(block) for block in range(n_blocks)])
    estimate = result.graph.params["estimated_recall"]
    return f"ARI {ari(truth, result.labels):.3f}, estimated recall {estimate:.3f}"


def from_map(n_blocks):
    import graphclust as gcl

    gcl.cluster(rows_of(0))
    with tempfile.TemporaryDirectory() as folder:
        path, shape = Path(folder) / "rows.npy", (n_blocks * BLOCK, N_COLUMNS)
        X = np.lib.format.open_memmap(path, "w+", np.float32, shape)
        for block in range(n_blocks):
            X[block * BLOCK : (block + 1) * BLOCK] = rows_of(block)
        X.flush()
        del X
        with watched() as figures:
            result = gcl.cluster(np.load(path, mmap_mode="r"))
        return figures["seconds"], (
            f"peak {figures['peak'] / 1e9:.2f} GB, {quality(result, n_blocks)}, "
            f"true recall {true_recall(result.graph):.3f}"
        )


def on_dask(n_blocks):
    import dask
    import dask.array as da
    from distributed import Client, LocalCluster, get_task_stream

    import graphclust as gcl

    def array(n_blocks):
        blocks = map(dask.delayed(rows_of), range(n_blocks))
        return da.vstack([da.from_delayed(x, (BLOCK, N_COLUMNS), np.float32) for x in blocks])

    def sent():
        counts = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        return sum(counts.values())

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with (
        LocalCluster(n_workers=4, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        gcl.cluster(array(2))  # loads the kernels
        before, n_rows = sent(), n_blocks * BLOCK
        with get_task_stream() as tasks, watched() as figures:
            result = gcl.cluster(array(n_blocks))
        return figures["seconds"], (
            f"{len(tasks.data):,} tasks, {(sent() - before) / n_rows:.0f} bytes a row sent by "
            f"workers, the client grew by {(figures['peak'] - figures['start']) / 1e6:.0f} MB to "
            f"{figures['peak'] / 1e6:.0f} MB and holds {result.graph!r}, "
            f"{quality(result, n_blocks)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("where", choices=["map", "dask"])
    parser.add_argument("n_rows", type=int, nargs="+", help=f"multiples of {BLOCK}")
    options, first = parser.parse_args(), None
    for n_rows in options.n_rows:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            run = from_map if options.where == "map" else on_dask
            seconds, report = pool.submit(run, n_rows // BLOCK).result()
        first = first or seconds
        print(
            f"{n_rows:,} rows: {seconds:.1f} s ({seconds / first:.1f} times), {report}", flush=True
        )


if __name__ == "__main__":
    main()

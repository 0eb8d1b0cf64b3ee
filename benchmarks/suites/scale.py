"""Millions of rows: in memory, from a memory map, and on Dask's workers."""

import tempfile
import time
import tracemalloc
from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.case import Case, Timed
from benchmarks.scores import ari_score, recall_score


def ours(given):
    import graphclust as gcl

    result = gcl.cluster(given.X)
    return result.labels, result.graph.params["estimated_recall"]


def descent_and_leiden(given):
    import igraph
    from pynndescent import NNDescent

    neighbors = NNDescent(given.X, n_neighbors=16, n_jobs=-1).neighbor_graph[0][:, 1:]
    network = igraph.Graph(n=len(neighbors))
    network.add_edges(np.column_stack([np.arange(len(neighbors)).repeat(15), neighbors.ravel()]))
    return np.array(network.community_leiden("modularity", n_iterations=2).membership), neighbors


def cluster_score(given, output):
    labels, found = output
    recall = f"estimated recall {found:.3f}" if np.isscalar(found) else recall_score(given.X, found)
    return f"{ari_score(given, labels)}, {recall}"


def mapped(n_rows, n_columns):
    with tempfile.TemporaryFile() as file:
        X = np.memmap(file, np.float32, "w+", shape=(n_rows, n_columns))
    X[:] = data.flat_blobs(n_rows, n_columns).X
    return X


def traced(X):
    import graphclust as gcl

    tracemalloc.start()
    recall = gcl.knn_graph(X, 15).params["estimated_recall"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"allocated {peak / X.nbytes:.2f} of the data's size, estimated recall {recall:.3f}"


def local(X):
    import graphclust as gcl

    return gcl.knn_graph(X, 15, n_jobs=2).indices.reshape(-1, 15)


def on_workers(n_workers, X):
    """Time the search of an array that the workers already hold, after a warm-up."""
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=n_workers, **options) as cluster, Client(cluster) as client:
        client.run(local, X[:20_000])
        chunks = client.scatter(np.array_split(X, 8))
        shapes = [part.shape for part in np.array_split(X, 8)]
        rows = da.vstack(
            [da.from_delayed(*chunk, X.dtype) for chunk in zip(chunks, shapes, strict=True)]
        )
        wait(rows := rows.persist())
        local(rows[::10])
        start = time.perf_counter()
        neighbors = local(rows)
        return Timed(time.perf_counter() - start, neighbors)


def distributed_case(name, load):
    contenders = {"graphclust": partial(on_workers, 2), "one worker": partial(on_workers, 1)}
    return Case(
        f"two Dask workers, {name}",
        load,
        {**contenders, "two local threads": local},
        recall_score,
        {"one worker": 1.6, "two local threads": 0.5},
    )


CASES = [
    *(
        Case(
            f"cluster, {n_rows} x 128, {kind}",
            partial(generator, n_rows, 128),
            {"graphclust": ours, "PyNNDescent + Leiden": descent_and_leiden},
            cluster_score,
            {"PyNNDescent + Leiden": 5 if n_rows == 1_000_000 else 3},
        )
        for kind, generator in (("one flat", data.flat_blobs), ("50 flats", data.manifold_blobs))
        for n_rows in (100_000, 1_000_000)
    ),
    Case(
        "memory map, 2000000 x 384",
        partial(mapped, 2_000_000, 384),
        {"graphclust": traced},
        lambda _, report: report,
    ),
    distributed_case("400000 x 128", lambda: data.flat_blobs(400_000, 128).X),
    distributed_case("Fashion-MNIST", lambda: data.fashion().X),
]

"""Editing a result, scoring its outliers, and saving and loading it."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import data
from benchmarks.case import Case


class Job(NamedTuple):
    X: Any
    result: Any


def clustered(load):
    import graphclust as gcl

    X = load().X
    return Job(X, gcl.cluster(X, 10))


def cluster_again(job):
    import graphclust as gcl

    return gcl.cluster(job.X, 10)


def cluster_part(job):
    import graphclust as gcl

    return gcl.cluster(job.X[job.result.members[0]], 3)


def outlier_scores(job):
    import graphclust as gcl

    source = job.result.graph.source.in_columns
    fresh = gcl.Graph(None, kind="distance", source=source.with_fields())  # without its index
    return gcl.Clustering(fresh, job.result.labels).outlier_scores


def local_outlier_factor(job):
    from sklearn.neighbors import LocalOutlierFactor

    return LocalOutlierFactor(n_jobs=-1).fit(job.X).negative_outlier_factor_


def save_and_load(job):
    import graphclust as gcl

    with tempfile.TemporaryDirectory() as folder:
        gcl.save(job.result, Path(folder, "result.gcl"))
        return gcl.load(Path(folder, "result.gcl"))


def on_input(name, load):
    def case(task, ours, peer, theirs, target):
        contenders = {"graphclust": ours, peer: theirs}
        return Case(f"{task}, {name}", partial(clustered, load), contenders, None, {peer: target})

    again = "cluster", cluster_again
    yield case("merge", lambda job: job.result.merge([1, 4]), *again, 20)
    yield case("rename", lambda job: job.result.rename({0: "first"}), *again, 20)
    yield case("split", lambda job: job.result.split(0, 3), "cluster", cluster_part, 0.8)
    yield case("save and load", save_and_load, *again, 1)
    yield case("outlier scores", outlier_scores, "scikit-learn", local_outlier_factor, 2)


INPUTS = {
    "5000 x 50": partial(data.manifold_blobs, 5_000, 50, 10),
    "50000 x 50": partial(data.manifold_blobs, 50_000, 50, 10),
    "20news": partial(data.documents, "20news"),
}
CASES = [found for name, load in INPUTS.items() for found in on_input(name, load)]

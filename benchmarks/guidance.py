"""Print what guidance gains on cells and embeddings: python -m benchmarks.guidance.

Labels and batches are planted at random. The shift between two batches has a random direction, and
is as long as the rows' root mean square distance from their center.
"""

import sys
import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import graphclust as gcl
from benchmarks import labelled
from benchmarks.data import Labelled
from benchmarks.scores import ari

KNOWN_SHARE, N_PAIRS = 0.05, 1000


def sets() -> Iterator[tuple[str, Labelled]]:
    for family, name in labelled.all_sets():
        if family in ("cells", "embeddings"):
            yield name, labelled.load(family, name)


def with_known(data: Labelled, rng: np.random.Generator) -> dict[str, float]:
    from sklearn.semi_supervised import LabelSpreading

    X, truth = data
    known = np.where(rng.random(len(truth)) < KNOWN_SHARE, truth, -1)
    plain = gcl.cluster(X)
    peer = LabelSpreading(kernel="knn", n_neighbors=plain.graph.search.n_neighbors).fit(X, known)
    hidden = np.argsort(-np.bincount(truth[truth >= 0]))[1]
    one_hidden = gcl.cluster(plain.graph, known=np.where(truth == hidden, -1, known))
    is_new = np.array([name is None for name in one_hidden.names])[one_hidden.labels]
    pairs = rng.choice(np.flatnonzero(truth >= 0), (N_PAIRS, 2))
    is_same = truth[pairs[:, 0]] == truth[pairs[:, 1]]
    linked = gcl.cluster(plain.graph, must_link=pairs[is_same], cannot_link=pairs[~is_same])
    return {
        "none": ari(truth, plain.labels),
        "LabelSpreading": ari(truth, peer.transduction_),
        "known": ari(truth, gcl.cluster(X, known=known).labels),
        "one class hidden": ari(truth, one_hidden.labels),
        "its rows in new clusters": is_new[truth == hidden].mean(),
        "links": ari(truth, linked.labels),
    }


def planted(data: Labelled, rng: np.random.Generator, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Return shifted rows and their batches.

    With "uneven", each batch lacks one large class. With "by class", each class's shift differs.
    """
    X, classes = data.X, data.truth + 1
    shares = np.full(classes.max() + 1, 0.5)
    if kind == "uneven":
        shares[1 + np.argsort(-np.bincount(classes)[1:])[[0, 2]]] = 0, 1
    batches = (rng.random(len(X)) < shares[classes]).astype(int)
    shifts = rng.normal(size=(1 + len(shares), X.shape[1]))
    shifts *= np.sqrt(X.var(axis=0).sum()) / np.linalg.norm(shifts, axis=1, keepdims=True)
    shift = shifts[-1] + (0.4 * shifts[classes] if kind == "by class" else 0)
    return (X + batches[:, None] * shift).astype(X.dtype), batches


def harmony_then_cluster(X: np.ndarray, batches: np.ndarray) -> gcl.Clustering:
    import harmonypy

    table = pd.DataFrame({"batch": batches.astype(str)})
    return gcl.cluster(np.asarray(harmonypy.run_harmony(X, table, "batch", verbose=False).Z_corr))


def timed(run: Callable[[], gcl.Clustering]) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return run().labels, time.perf_counter() - start


def with_batches(data: Labelled, rng: np.random.Generator, kind: str = "even") -> dict[str, float]:
    X, batches = planted(data, rng, kind)
    runs = {
        "unshifted": timed(lambda: gcl.cluster(data.X)),
        "ignored": timed(lambda: gcl.cluster(X)),
        "batches": timed(lambda: gcl.cluster(X, batches=batches)),
        "harmonypy": timed(lambda: harmony_then_cluster(X, batches)),
    }
    seconds = {f"{name}, s": runs[name][1] for name in ("unshifted", "batches", "harmonypy")}
    return {name: ari(data.truth, labels) for name, (labels, _) in runs.items()} | seconds


TRIALS = {
    "known": with_known,
    "batches": with_batches,
    "uneven": lambda data, rng: with_batches(data, rng, "uneven"),
    "by class": lambda data, rng: with_batches(data, rng, "by class"),
}


def main(trials: list[str]) -> None:
    warnings.simplefilter("ignore")
    for trial in trials:
        TRIALS[trial](labelled.load("cells", "pbmc"), np.random.default_rng(0))  # loads kernels
        rows = {name: TRIALS[trial](data, np.random.default_rng(0)) for name, data in sets()}
        table = pd.DataFrame(rows).T
        table.loc["mean"] = table.mean()
        print(f"{trial}\n{table.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(TRIALS))

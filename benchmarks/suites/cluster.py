"""The main job: from data to clusters, with no parameters."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np

from benchmarks import data
from benchmarks.case import Case, Timed
from benchmarks.scores import ari, ari_score
from benchmarks.suites.neighbors import stacked_embeddings


def ours(given, n_clusters=None):
    import graphclust as gcl

    return gcl.cluster(given.X, n_clusters).labels


def scanpy(given):
    import scanpy as sc

    sc.settings.n_jobs = os.cpu_count()
    cells = sc.AnnData(given.X)
    if given.X.shape[1] > 50:
        sc.pp.pca(cells, 50)
    sc.pp.neighbors(cells)
    sc.tl.leiden(cells, flavor="igraph", n_iterations=2, directed=False)
    return cells.obs["leiden"].cat.codes.to_numpy()


def evoc(given):
    from evoc import EVoC

    return EVoC().fit_predict(given.X)


def hdbscan(given):
    from sklearn.cluster import HDBSCAN

    return HDBSCAN(min_cluster_size=min(50, len(given.X) // 100), n_jobs=-1).fit_predict(given.X)


def nmi_score(given, labels):
    from sklearn.metrics import normalized_mutual_info_score

    return (
        f"{ari_score(given, labels)}, NMI {normalized_mutual_info_score(given.truth, labels):.3f}"
    )


def in_new_process(program, _, *, compiled):
    """Time a program from its start, with nothing compiled unless ``compiled``."""
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ if compiled else {**os.environ, "NUMBA_CACHE_DIR": cache}
        start = time.perf_counter()
        subprocess.run([sys.executable, "-W", "ignore", "-c", program], env=settings, check=True)
        return Timed(time.perf_counter() - start)


def first_call(call):
    rows = "from benchmarks.data import manifold_blobs; X = manifold_blobs(3000, 50, 10).X"
    return partial(in_new_process, f"{rows}; {call}", compiled=False)


def later_call(call):
    rows = "import numpy as np; X = np.random.default_rng(0).normal(size=(300, 10)); X[:99] += 5"
    return partial(in_new_process, f"{rows}; {call}", compiled=True)


def later_rows(method, given):
    """Time one method on the last hundredth of the rows, after a fit on the others."""
    import graphclust as gcl

    n_early = len(given.X) - len(given.X) // 100
    model = gcl.GraphClustering().fit(given.X[:n_early])
    start = time.perf_counter()
    output = getattr(model, method)(given.X[n_early:])
    seconds = time.perf_counter() - start
    return Timed(
        seconds, np.append(model.labels_, output) if method == "predict" else output.labels_
    )


def cut_again(method, given):
    """Time the first new cut of a result."""
    import graphclust as gcl

    result = gcl.cluster(given.X)
    start = time.perf_counter()
    getattr(result, method)()
    return Timed(time.perf_counter() - start)


def embeddings():
    return data.Labelled(stacked_embeddings(), np.empty(0))


def shuffled(name):
    X, truth = data.dense(name) if name != "fashion" else data.fashion()
    order = np.random.default_rng(0).permutation(len(X))
    return data.Labelled(X[order], truth[order])


def new_rows(method, name, target):
    return Case(
        f"{method} of 1% new rows, {name}",
        partial(shuffled, name),
        {"graphclust": partial(later_rows, method), "a whole fit": ours},
        lambda given, labels: f"ARI {ari(ours(given), labels):.3f} with the whole fit",
        {"a whole fit": target},
    )


def by_shape(n_rows, n_columns):
    peers = {"EVoC": evoc} if n_columns > 2 else {}  # it fails on so few
    if n_columns == 2 and n_rows <= 5_000:  # it would take minutes on more rows
        peers["HDBSCAN"] = hdbscan
    return Case(
        f"{n_rows} x {n_columns}",
        lambda: data.manifold_blobs(n_rows, n_columns, 10),
        {"graphclust": ours, **peers},
        ari_score,
        dict.fromkeys(peers, 2),
    )


AGAIN = {
    "Fashion": data.fashion,
    "stacked embeddings": embeddings,
    "20news": partial(data.documents, "20news"),
}
CASES = [
    Case(
        "Fashion-MNIST",
        data.fashion,
        {"graphclust": ours, "scanpy": scanpy, "EVoC": evoc},
        ari_score,
        {"scanpy": 6, "EVoC": 5},
    ),
    Case("stacked embeddings", embeddings, {"graphclust": ours, "EVoC": evoc}, None, {"EVoC": 3}),
    *(
        Case(
            f"{method}, {name}",
            load,
            {"graphclust": partial(cut_again, method), "a whole fit": ours},
            targets={"a whole fit": 20},
        )
        for method in ("finer", "coarser")
        for name, load in AGAIN.items()
    ),
    Case("told 10, Fashion", data.fashion, {"graphclust": partial(ours, n_clusters=10)}, nmi_score),
    Case(
        "first call, 3000 x 50",
        lambda: None,
        {
            "graphclust": first_call("import graphclust; graphclust.cluster(X)"),
            "EVoC": first_call("import evoc; evoc.EVoC().fit(X)"),
        },
        targets={"EVoC": 2.5},
    ),
    Case(
        "new process, 300 x 10",
        lambda: None,
        {
            "graphclust": later_call("import graphclust; graphclust.cluster(X)"),
            "HDBSCAN": later_call("from sklearn.cluster import HDBSCAN; HDBSCAN().fit(X)"),
        },
        targets={"HDBSCAN": 1.5},
    ),
    *(by_shape(n, d) for n in (500, 5_000, 200_000) for d in (2, 50, 384)),
    *(
        new_rows(method, name, target)
        for method, target in (("partial_fit", 10), ("predict", 20))
        for name in ("pendigits", "optdigits", "fashion")
    ),
]

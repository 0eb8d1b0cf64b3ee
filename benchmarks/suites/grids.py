"""Grids, subspaces and wavelets.

ELKI is Debian's package elki. It needs Java 11 or older: name that program in GRAPHCLUST_JAVA.
"""

import os
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import subspace_data
from benchmarks.case import OURS, Case, Timed
from benchmarks.data import Labelled
from benchmarks.scores import ari_score

ELKI_JARS = [Path("/usr/share/java", name) for name in ("elki.jar", "trove-3.jar")]
RAW = {"bins": 10, "density": 0.063}


def fit(name, data, **options):
    import graphclust as gcl

    return getattr(gcl, name)(**options).fit(data[0]).clustering_


def labels_of(name, data, **options):
    return fit(name, data, **options).labels


def raw_search(data):
    import graphclust as gcl

    return gcl.connected_components(gcl.subspace_graph(data.X, **RAW, output="all")).n_clusters


def refusal(data):
    import graphclust as gcl

    try:
        gcl.subspace_graph(data.X, **RAW, output="all")
    except gcl.ItemsetBudgetError:
        return "refused"
    return "not refused"


def elki_clique(data):
    """ELKI's own clock, which leaves out starting Java and reading the file."""
    for jar in ELKI_JARS:
        jar.stat()
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        np.savetxt(file.name, data.X, fmt="%.10f")
        command = [
            os.environ.get("GRAPHCLUST_JAVA", "java"),
            *("-cp", os.pathsep.join(map(str, ELKI_JARS))),
            "de.lmu.ifi.dbs.elki.application.KDDCLIApplication",
            *("-dbc.in", file.name, "-time", "-algorithm", "clustering.subspace.CLIQUE"),
            *("-clique.xsi", str(RAW["bins"]), "-clique.tau", str(RAW["density"])),
            *("-evaluator", "NoAutomaticEvaluation", "-resulthandler", "DiscardResultHandler"),
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return Timed(int(re.search(r"CLIQUE\.runtime: (\d+) ms", output)[1]) / 1000)


def binned_with_threshold(name, **options):
    """The rows as items, and the least count of a dense unit."""
    import graphclust as gcl

    X, truth = subspace_data.open_subspace(name)
    bins = np.minimum(9, (10 * (X - X.min(axis=0)) / np.ptp(X, axis=0)).astype(int))
    least = int(gcl.subspace_graph(X, **options).params["density"] * len(X)) + 1
    return X, truth, (bins + 10 * np.arange(X.shape[1])).tolist(), least


def pyfim_maximal(data):
    import fim

    fim.fpgrowth(data[2], target="m", supp=-data[3])


def pyclustering_grid(data):
    from pyclustering.cluster.clique import clique

    model = clique(data.X.tolist(), GRID["bins"], GRID["min_count"] - 1).process()
    labels = np.full(len(data.X), -1)
    for label, rows in enumerate(model.get_clusters()):
        labels[rows] = label
    return labels


def hdbscan(data):
    from sklearn.cluster import HDBSCAN

    return HDBSCAN(min_cluster_size=50, n_jobs=-1, copy=True).fit_predict(data.X)


def spectral_coclustering(data):
    from sklearn.cluster import SpectralCoclustering

    model = SpectralCoclustering(len(data.truth) + 1, random_state=0).fit(data.X)
    return [model.get_indices(block) for block in range(model.n_clusters)]


def planted(n_rows, n_columns):
    from graphclust.datasets import make_subspaces

    made = make_subspaces(n_rows, n_columns, n_clusters=10, n_relevant=(4, 10), random_state=7)
    return subspace_data.Planted(*made)


def plane(n_rows):
    """Nine Gaussian clusters on a lattice, with 10% of the rows as even background."""
    rng = np.random.default_rng(7)
    truth = rng.integers(-1, 9, n_rows)
    X = rng.normal(np.column_stack(np.divmod(truth, 3)), 0.09)
    X[truth < 0] = rng.uniform(-0.5, 2.5, (np.count_nonzero(truth < 0), 2))
    return Labelled(X, truth)


def f1_score(data, found):
    from graphclust import overlap_f1

    if found is None:
        return ""
    score = overlap_f1(found, data[1])
    return f"F1 {min(score[:2]):.3f} on rows, {min(score[2:]):.3f} on cells"


def counted(data, n_clusters):
    return "" if n_clusters is None else f"{n_clusters:,} clusters"


GRID = {"bins": 100, "min_count": 10}
D10, D50 = (partial(subspace_data.open_subspace, name) for name in ("D10", "D50"))

CASES = [
    Case("raw search, D10", D10, {OURS: raw_search, "ELKI": elki_clique}, counted, {"ELKI": 10}),
    Case(
        "raw CLIQUE with rules, D10",
        D10,
        {OURS: lambda d: fit("CLIQUE", d, **RAW, output="all").n_clusters, "ELKI": elki_clique},
        counted,
    ),
    Case("refusing a raw search, D50", D50, {OURS: refusal}, lambda _, outcome: outcome),
    Case(
        "CLIQUE, D50",
        partial(binned_with_threshold, "D50"),
        {
            OURS: partial(fit, "CLIQUE"),
            "pyfim, maximal sets": pyfim_maximal,
        },
        f1_score,
        {"pyfim, maximal sets": 0.2},
    ),
    Case(
        "CLIQUE at density 0.063, D50",
        partial(binned_with_threshold, "D50", **RAW),
        {OURS: partial(fit, "CLIQUE", **RAW), "pyfim, maximal sets": pyfim_maximal},
        f1_score,
        {"pyfim, maximal sets": 0.2},
    ),
    *(
        Case(f"{name}, {n:,} × 100", partial(planted, n, 100), {OURS: partial(fit, name)}, f1_score)
        for name in ("CLIQUE", "MAFIA")
        for n in (10_000, 100_000)
    ),
    Case(
        "GridClustering on the same grid, 200,000 × 2",
        partial(plane, 200_000),
        {OURS: partial(labels_of, "GridClustering", **GRID), "pyclustering": pyclustering_grid},
        ari_score,
        {"pyclustering": 50},
    ),
    *(
        Case(
            f"{name}, {n:,} × 2",
            partial(plane, n),
            {OURS: partial(labels_of, name)}
            | ({"pyclustering": pyclustering_grid} if n == 200_000 else {}),
            ari_score,
            {"pyclustering": 50},
        )
        for name in ("GridClustering", "WaveCluster")
        for n in (200_000, 1_000_000, 10_000_000)
    ),
    *(
        Case(
            f"OptiGrid, {n:,} × 50",
            partial(subspace_data.blobs_in_noise, n, 50, 10, 7),
            {OURS: partial(labels_of, "OptiGrid")} | ({"HDBSCAN": hdbscan} if n < 1e5 else {}),
            ari_score,
            {"HDBSCAN": 2},
        )
        for n in (10_000, 100_000)
    ),
    *(
        Case(
            f"MatrixWavelet, {n:,} × 500",
            partial(subspace_data.shuffled_blocks, n, 500, 6, "counts", 7),
            {OURS: partial(fit, "MatrixWavelet"), "SpectralCoclustering": spectral_coclustering},
            f1_score,
        )
        for n in (1000, 10_000)
    ),
]

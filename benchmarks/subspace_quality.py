"""Print the quality of the grid and subspace methods: python -m benchmarks.subspace_quality."""

import sys
import warnings

import numpy as np

import graphclust as gcl
from benchmarks import data, subspace_data
from benchmarks.scores import ari

SEEDS = range(100, 103)
PLANTED = {
    "2,000 × 20, 5 clusters": {},
    "500 × 10, 3 clusters": {"n_samples": 500, "n_features": 10, "n_clusters": 3},
    "Gaussian, 50% noise": {"spread": "gaussian", "noise": 0.5, "width": 0.15},
    "30% overlap, 8 clusters": {"overlap": 0.3, "n_clusters": 8, "n_samples": 4000},
    "2 columns each": {"n_relevant": 2},
    "wide boxes": {"width": 0.25},
    "10,000 × 100, 20 clusters": {"n_samples": 10_000, "n_features": 100, "n_clusters": 20},
}
SHAPES = ("chameleon_t4_8k", "chameleon_t7_10k", "chameleon_t5_8k", "aggregation", "compound")
SHAPES += ("spiral", "jain", "flame", "d31", "atom", "chainlink", "lsun", "hepta", "target")


def print_row(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


def print_header(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def subspaces():
    sets = {name: [subspace_data.open_subspace(name)] for name in subspace_data.OPEN_SUBSPACE}
    sets |= {name: [subspace_data.elki_subspace(name)] for name in subspace_data.ELKI_COLUMNS}
    for name, options in PLANTED.items():
        sets[name] = [gcl.datasets.make_subspaces(**options, random_state=seed) for seed in SEEDS]
    print_header("Data", "Method", "Clusters", *gcl.overlap_f1([], [])._fields)
    for name, samples in sets.items():
        for method in (gcl.CLIQUE, gcl.MAFIA):
            found = [(method().fit(X).clustering_, truth) for X, truth in samples]
            counts = ", ".join(str(result.n_clusters) for result, _ in found)
            scores = np.mean([gcl.overlap_f1(*pair) for pair in found], axis=0)
            print_row(name, method.__name__, counts, *scores)


def no_structure():
    rng = np.random.default_rng(100)
    sets = {name: subspace_data.open_subspace(name).X for name in subspace_data.OPEN_SUBSPACE}
    sets = {f"{name}, shuffled": rng.permuted(X, axis=0) for name, X in sets.items()}
    for draw in (rng.uniform, rng.normal, rng.exponential, rng.poisson):
        for shape in ((300, 5), (3000, 30), (30_000, 10)):
            sets[f"{draw.__name__}, {shape[0]:,} × {shape[1]}"] = draw(size=shape)
    print_header("Data", "CLIQUE: one column, more", "MAFIA", "OptiGrid")
    for name, X in sets.items():
        cells = []
        for method in (gcl.CLIQUE, gcl.MAFIA):
            widths = [len(cluster.features) for cluster in method().fit(X).clustering_.clusters]
            cells.append(f"{widths.count(1)}, {len(widths) - widths.count(1)}")
        print_row(name, *cells, gcl.OptiGrid().fit(X).clustering_.n_clusters)


def shapes():
    print_header("Data", "Method", "ARI", "Clusters", "True clusters", "Noise found")
    for name in SHAPES:
        X, truth = data.shape(name)
        for method in (gcl.WaveCluster, gcl.GridClustering):
            labels = method().fit_predict(X)
            noise = np.mean(labels[truth < 0] < 0) if truth.min() < 0 else ""
            counts = labels.max() + 1, truth.max() + 1
            print_row(name, method.__name__, ari(truth, labels), *counts, noise)


def groups_in_noise():
    print_header("OptiGrid, 30% noise", "Least ARI", "Clusters", "Noise found")
    for n_rows, n_columns, n_groups in (
        (1000, 50, 5),
        (5000, 50, 5),
        (20_000, 50, 20),
        (3000, 5, 5),
    ):
        found = []
        for seed in SEEDS:
            X, truth = subspace_data.blobs_in_noise(n_rows, n_columns, n_groups, seed)
            labels = gcl.OptiGrid().fit_predict(X)
            found.append((ari(truth, labels), labels.max() + 1, np.mean(labels[truth < 0] < 0)))
        scores, counts, noise = zip(*found, strict=True)
        name = f"{n_rows:,} × {n_columns}, {n_groups} groups"
        print_row(name, min(scores), ", ".join(map(str, counts)), np.mean(noise))


def blocks():
    print_header("MatrixWavelet", "Clusters", "Least F1 on cells", "Clusters once shuffled")
    for kind in subspace_data.BLOCK_VALUES:
        for shape in ((120, 90, 3), (600, 400, 8), (2000, 60, 4)):
            found = []
            for seed in SEEDS:
                X, truth = subspace_data.shuffled_blocks(*shape, kind, seed)
                result = gcl.MatrixWavelet().fit(X).clustering_
                noise = np.random.default_rng(seed).permuted(X, axis=0)
                false = gcl.MatrixWavelet().fit(noise).clustering_.n_clusters
                found.append((result.n_clusters, min(gcl.overlap_f1(result, truth)[2:]), false))
            counts, scores, false = zip(*found, strict=True)
            name = "{}, {:,} × {}, {} blocks".format(kind, *shape)
            print_row(name, ", ".join(map(str, counts)), min(scores), sum(false))


if __name__ == "__main__":
    warnings.simplefilter("ignore", gcl.DegenerateClusteringWarning)
    for table in (subspaces, no_structure, shapes, groups_in_noise, blocks):
        if table.__name__ in sys.argv or len(sys.argv) == 1:
            table()

"""Data whose clusters lie in subspaces: public files, and planted groups and blocks."""

from typing import NamedTuple

import numpy as np

from benchmarks.data import DATA, Labelled

OPEN_SUBSPACE = ("D05", "D10", "D20", "D50", "S1500", "S3500", "N10", "N50")
ELKI_COLUMNS = {
    "subspace-simple.csv": 3,
    "subspace-overlapping-3-4d.ascii": 4,
    "subspace-overlapping-4-5d.ascii": 5,
    "axis-parallel-subspace-clusters-6d.csv.gz": 6,
}


class Planted(NamedTuple):
    X: np.ndarray
    truth: list  # of (rows, features); features is None where the file does not give them


def open_subspace(name: str) -> Planted:
    """A file of the OpenSubspace benchmark (Müller, Günnemann, Assent and Seidl 2009)."""
    path = DATA / "subspace" / f"{name}.arff"
    path = path if path.exists() else path.with_suffix(".arff.gz")
    X = np.loadtxt(path, delimiter=",", comments="@")[:, :-1]
    lines = (DATA / "subspace" / f"{name}.true").read_text().strip().splitlines()[1:]
    clusters, d = [np.array(line.split(), dtype=int) for line in lines], X.shape[1]
    return Planted(np.ascontiguousarray(X), [(c[d + 1 :], np.flatnonzero(c[:d])) for c in clusters])


def elki_subspace(name: str) -> Planted:
    """A test file of the ELKI project."""
    path, d = DATA / "subspace" / name, ELKI_COLUMNS[name]
    labels = np.loadtxt(path, usecols=-1, dtype="S20")
    truth = [(np.flatnonzero(labels == label), None) for label in sorted(set(labels) - {b"Noise"})]
    return Planted(np.loadtxt(path, usecols=range(d)), truth)


def blobs_in_noise(n_rows: int, n_columns: int, n_groups: int, seed: int = 0) -> Labelled:
    """Gaussian groups of deviation 0.03 in the unit cube, which 30% of the rows fill evenly."""
    rng = np.random.default_rng(seed)
    truth = np.where(rng.random(n_rows) < 0.3, -1, rng.integers(n_groups, size=n_rows))
    X, centers = rng.random((n_rows, n_columns)), rng.uniform(0.1, 0.9, (n_groups, n_columns))
    X[truth >= 0] = rng.normal(centers[truth[truth >= 0]], 0.03)
    return Labelled(X, truth)


BLOCK_VALUES = {
    "counts": lambda rng, inside: rng.poisson(1 + 3 * inside),
    "binary": lambda rng, inside: rng.random(inside.shape) < 0.05 + 0.55 * inside,
    "Gaussian": lambda rng, inside: rng.normal(2.0 * inside),
}


def shuffled_blocks(
    n_rows: int, n_columns: int, n_blocks: int, kind: str, seed: int = 0
) -> Planted:
    """Bright blocks that share no line, and as many lines in no block as in each."""
    rng = np.random.default_rng(seed)
    rows, columns = (rng.permutation(n) % (n_blocks + 1) for n in (n_rows, n_columns))
    inside = (rows[:, None] == columns) & (columns < n_blocks)
    truth = [(np.flatnonzero(rows == b), np.flatnonzero(columns == b)) for b in range(n_blocks)]
    return Planted(BLOCK_VALUES[kind](rng, inside).astype(float), truth)

"""The public data sets whose clusters lie in subspaces."""

from typing import NamedTuple

import numpy as np

from benchmarks.data import DATA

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
    labels = np.loadtxt(path, usecols=-1, dtype=bytes)
    truth = [(np.flatnonzero(labels == label), None) for label in sorted(set(labels) - {b"Noise"})]
    return Planted(np.loadtxt(path, usecols=range(d)), truth)

"""Clusters planted in a few of many columns."""

from typing import Literal, NamedTuple

import numpy as np

from graphclust.runtime import (
    Seed,
    check_choice,
    check_integer,
    check_number,
    check_seed,
    require_memory,
)
from graphclust.runtime.arrays import Floats, Ints


class PlantedCluster(NamedTuple):
    """The rows of a planted cluster, and the columns in which they lie close together."""

    members: Ints
    features: Ints


def make_subspaces(
    n_samples: int = 2000,
    n_features: int = 20,
    *,
    n_clusters: int = 5,
    n_relevant: int | tuple[int, int] | None = None,
    width: float = 0.1,
    spread: Literal["uniform", "gaussian"] = "uniform",
    noise: float = 0.1,
    overlap: float = 0.0,
    random_state: Seed = 0,
) -> tuple[Floats, list[PlantedCluster]]:
    """Plant clusters of equal size, each tight in its own columns and uniform in the others.

    Parameters
    ----------
    n_samples, n_features, n_clusters : int
    n_relevant : int or (int, int), optional
        The columns of each cluster, or their least and greatest number. By default 3 to 6, as
        far as there are that many.
    width : float, default=0.1
        A cluster's extent in each of its columns, which run from 0 to 1.
    spread : {"uniform", "gaussian"}, default="uniform"
        How rows fill that extent. A Gaussian's deviation is a quarter of it.
    noise : float, default=0.1
        The share of rows that are uniform in all columns.
    overlap : float, default=0
        The share of every second cluster's rows that also belong to the cluster before it. The
        two then have the same center in the columns that they share.
    random_state : int, Generator or None, default=0

    Returns
    -------
    X : ndarray
        The rows, in random order.
    truth : list of PlantedCluster
        The ``members`` and ``features`` of each cluster, as `overlap_f1` takes them.

    Examples
    --------
    >>> X, truth = make_subspaces(100, 8, n_clusters=2, n_relevant=3, noise=0.2)
    >>> X.shape, [(len(rows), len(features)) for rows, features in truth]
    ((100, 8), [(40, 3), (40, 3)])
    """
    check_integer(n_samples, "n_samples")
    check_integer(n_features, "n_features")
    check_integer(n_clusters, "n_clusters")
    check_number(width, "width", maximum=1, exclusive=True)
    check_number(overlap, "overlap", maximum=1)
    check_choice(spread, "spread", ("uniform", "gaussian"))
    fewest, most = _relevant_range(n_relevant, n_features)
    n_planted = round(n_samples * (1 - check_number(noise, "noise", maximum=1)))
    if n_planted < n_clusters:
        raise ValueError(
            f"{n_planted} rows are too few for n_clusters={n_clusters}. "
            "Raise n_samples, or lower noise."
        )
    require_memory(8 * n_samples * n_features, "This table", "Lower n_samples or n_features")

    rng = np.random.default_rng(check_seed(random_state))
    X = rng.random((n_samples, n_features))
    groups = np.array_split(rng.permutation(n_samples)[:n_planted], n_clusters)
    # Clusters come in pairs that share their centers if they are to share rows.
    centers = rng.uniform(width / 2, 1 - width / 2, (n_clusters, n_features))
    truth = []
    for index, own_rows in enumerate(groups):
        features = np.sort(rng.choice(n_features, rng.integers(fewest, most + 1), replace=False))
        center = centers[index - index % 2 if overlap else index, features]
        rows = own_rows
        if index % 2 == 0 and index + 1 < n_clusters:
            rows = np.append(rows, groups[index + 1][: round(overlap * len(groups[index + 1]))])
        shape = len(rows), len(features)
        offsets = rng.random(shape) - 0.5 if spread == "uniform" else rng.normal(0, 0.25, shape)
        X[np.ix_(rows, features)] = center + width * offsets
        truth.append(PlantedCluster(np.sort(rows), features))
    return X, truth


def _relevant_range(n_relevant: int | tuple[int, int] | None, n_features: int) -> tuple[int, int]:
    if n_relevant is None:
        return min(3, n_features), min(6, n_features)
    fewest, most = n_relevant if isinstance(n_relevant, tuple | list) else (n_relevant, n_relevant)
    check_integer(most, "n_relevant", minimum=check_integer(fewest, "n_relevant"))
    if most > n_features:
        raise ValueError(f"n_relevant={n_relevant} must not exceed n_features={n_features}.")
    return fewest, most

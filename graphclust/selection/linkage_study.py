"""How alike are the trees of average and single linkage in high dimension?"""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from graphclust.analysis.cophenetic import cophenetic_correlation
from graphclust.builders.proximity import proximity_graph
from graphclust.measures import Metric, get_measure
from graphclust.partition.linkage.agglomerate import agglomerate
from graphclust.runtime import Seed, check_choice, check_integer, check_seed, configure, run_tasks
from graphclust.runtime.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

DISTRIBUTIONS = ("uniform", "skewed", "concentrated")


def linkage_study(
    n_samples: int = 500,
    *,
    n_features: int = 50,
    distributions: Sequence[str] = DISTRIBUTIONS,
    metrics: Sequence[Metric] = ("euclidean", "canberra", "braycurtis"),
    n_repeats: int = 6,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> "pd.DataFrame":
    """Compare UPGMA (average linkage) with SLINK (single linkage) on random data.

    This is a study after Bouguettaya and Yu (2009), not a replication: the generators and the
    choice of what to correlate are ours.

    Parameters
    ----------
    n_samples, n_features : int
        The shape of each draw, which lies in the unit cube.
    distributions : sequence of str
        "uniform"; "skewed", which is uniform cubed; "concentrated", which is five Gaussians of
        standard deviation 0.05 with centers uniform in [0.2, 0.8].
    metrics : sequence of str
        All of them see the same draws.
    n_repeats : int, default=6
    random_state : int, default=0
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    DataFrame
        One line per ``distribution`` and ``metric``, with means over the draws. ``agreement`` is
        the cophenetic correlation of the two trees, and ``agreement_sd`` its standard deviation.
        ``upgma_fit`` and ``slink_fit`` are each tree's with the data. ``height_correlation`` is
        that of their sorted merge heights, which says nothing of their shapes.

    Examples
    --------
    >>> table = linkage_study(100, metrics=["euclidean"], n_repeats=2)
    >>> table.query("agreement > 0.9").distribution.tolist()
    ['concentrated']
    """
    import pandas as pd

    shape = (
        check_integer(n_samples, "n_samples", minimum=3),
        check_integer(n_features, "n_features"),
    )
    n_repeats = check_integer(n_repeats, "n_repeats")
    seed = check_seed(random_state)
    for name, values in (("distributions", distributions), ("metrics", metrics)):
        if isinstance(values, str) or len(values) == 0:
            raise ValueError(f"{name} must be a list of at least one name, got {values!r}.")
    for distribution in distributions:
        check_choice(distribution, "distribution", DISTRIBUTIONS)
    cells = list(product(distributions, metrics))
    table = pd.DataFrame(
        [(distribution, get_measure(metric).name) for distribution, metric in cells],
        columns=["distribution", "metric"],
    )

    def trial(task: tuple[tuple[str, Metric], int]) -> list[float]:
        (distribution, metric), repeat = task
        return _compare(_draw(distribution, shape, np.random.default_rng([seed, repeat])), metric)

    with configure(n_jobs=n_jobs, progress=progress):
        trials = run_tasks(trial, list(product(cells, range(n_repeats))), label="Comparing trees")
    results = np.reshape(trials, (len(cells), n_repeats, -1))
    table[["agreement", "upgma_fit", "slink_fit", "height_correlation"]] = results.mean(axis=1)
    table.insert(3, "agreement_sd", pd.DataFrame(results[:, :, 0]).std(axis=1))
    return table


def _draw(distribution: str, shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    if distribution == "concentrated":
        centers = rng.uniform(0.2, 0.8, (5, shape[1]))
        return np.clip(rng.normal(centers[rng.integers(5, size=shape[0])], 0.05), 0, 1)
    return rng.random(shape) ** (3 if distribution == "skewed" else 1)


def _compare(X: Floats, metric: Metric) -> list[float]:
    graph = proximity_graph(X, metric=metric)
    upgma, slink = agglomerate(graph, "average"), agglomerate(graph, "single")
    return [
        cophenetic_correlation(upgma, slink),
        cophenetic_correlation(upgma),
        cophenetic_correlation(slink),
        np.corrcoef(upgma.heights, slink.heights)[0, 1],
    ]

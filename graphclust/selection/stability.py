"""Whether the same clusters come back when part of the data is left out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from graphclust.analysis.agreement import adjusted_rand, best_jaccards
from graphclust.analysis.inputs import as_clustering, labels_of_clusters, last_step
from graphclust.model import Clustering, Graph, as_graph, is_graph
from graphclust.model.views import brief, counted, html_card
from graphclust.runtime import (
    Seed,
    check_integer,
    check_number,
    check_seed,
    configure,
    ignoring_warnings,
    progress_bar,
)
from graphclust.runtime.arrays import Floats
from graphclust.selection.recipes import Recipe, as_recipe, is_method, recipe_behind
from graphclust.selection.resampling import resample

if TYPE_CHECKING:
    import pandas as pd

SHARE = 0.8

Fits = Callable[[Recipe, Any], Sequence[Clustering | None]]


class Trial(NamedTuple):
    """A result, with the method and the input that gave it."""

    result: Clustering
    recipe: Recipe
    X: Any


@dataclass(frozen=True, eq=False, repr=False)
class Stability:
    """What `stability` returns. ``float()`` of it is `mean`.

    Attributes
    ----------
    scores : ndarray
        The ARI between the result and each refit, where a noise row is a cluster of its own.
    per_cluster : Series
        Each cluster's mean Jaccard similarity to its best match in a refit (Hennig 2007).
    result : Clustering
    """

    result: Clustering
    scores: Floats
    jaccards: Floats

    @property
    def mean(self) -> float:
        return float(self.scores.mean()) if len(self.scores) else np.nan

    @property
    def per_cluster(self) -> "pd.Series":
        import pandas as pd

        index = pd.Index(labels_of_clusters(self.result), name="cluster")
        means = pd.DataFrame(self.jaccards, columns=index).mean()
        return means.iloc[self.result.ids].rename("stability")

    def __float__(self) -> float:
        return self.mean

    def __repr__(self) -> str:
        refits = counted(len(self.scores), "refit")
        by_cluster = brief(self.per_cluster.round(2).tolist())
        return f"Stability(ARI {self.mean:.3f} over {refits}; by cluster {by_cluster})"

    def _repr_html_(self) -> str:
        table = self.per_cluster.to_frame().assign(size=self.result.sizes[self.result.ids])
        return html_card(f"Stability {self.mean:.3f}", {"ARI of each refit": self.scores}, table)


def stability(
    method: Any,
    X: Any = None,
    *,
    n_resamples: int = 5,
    share: float = SHARE,
    random_state: Seed = 0,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Stability:
    """Refit on random parts of the data, and measure how well the clusters come back.

    Data, a neighbor graph or a spanning tree keeps a share of its rows. Any other graph keeps a
    share of its edges. One cluster is always stable, so read the figure beside their number.

    Parameters
    ----------
    method : estimator, function, name or Clustering
        As in `compare`. A result is repeated from the ``call`` that it records.
    X : data or Graph, optional
        Not needed for a result or a fitted estimator.
    n_resamples : int, default=5
    share : float, default=0.8
    random_state : int, RandomState, Generator or None, default=0
    n_jobs, progress
        See `set_config`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0], [9], [18]], 30, axis=0)
    >>> stability(gcl.KMeans(3), X)
    Stability(ARI 1.000 over 5 refits; by cluster 1, 1, 1)
    """
    n_resamples = check_integer(n_resamples, "n_resamples")
    share = check_number(share, "share", maximum=1, exclusive=True)
    seed = check_seed(random_state)
    X = as_graph(X) if is_graph(X) else X
    if is_method(X):
        raise TypeError("The method comes first and the data second: stability(method, X).")
    with configure(n_jobs=n_jobs, progress=progress):
        if X is None or isinstance(method, Clustering):
            trial = trial_behind(method, X)
        else:
            recipe = as_recipe(method)
            X = recipe.input_for(X)
            trial = Trial(recipe(X), recipe, X)
        return stability_of(trial, n_resamples, share, seed)


def trial_behind(fitted: Any, X: Any) -> Trial:
    """Return a finished result with the method and the input that gave it."""
    result, fitted = as_clustering(fitted, X), last_step(fitted)
    if hasattr(fitted, "fit") and not hasattr(fitted, "clustering_"):  # of another library
        return Trial(result, as_recipe(fitted), X)
    return Trial(result, *recipe_behind(result))


def stability_of(trial: Trial, n_resamples: int, share: float = SHARE, seed: int = 0) -> Stability:
    """Measure one method."""
    return stabilities([trial], lambda recipe, X: [recipe(X)], n_resamples, share, seed)[0]


def stabilities(
    trials: Sequence[Trial], fits: Fits, n_resamples: int, share: float = SHARE, seed: int = 0
) -> list[Stability]:
    """Measure variants of a method on one input. ``fits`` gives all, or None for one that fails."""
    scores = np.full((len(trials), n_resamples), np.nan)
    jaccards = [np.full((n_resamples, trial.result.n_ids), np.nan) for trial in trials]
    for draw, (rows, refits) in enumerate(_refits(trials[0], fits, n_resamples, share, seed)):
        for place, ((result, *_), refit) in enumerate(zip(trials, refits, strict=True)):
            if refit is not None and result.n_clusters:
                labels = result.labels[rows], refit.labels
                scores[place, draw] = adjusted_rand(*labels)
                jaccards[place][draw] = best_jaccards(*labels, result.n_ids)
    return list(map(Stability, [trial.result for trial in trials], scores, jaccards))


def _refits(
    trial: Trial, fits: Fits, n_resamples: int, share: float, seed: int
) -> Iterator[tuple[Any, Sequence[Clustering | None]]]:
    recipe, X, source = trial.recipe, trial.X, trial.result.graph.source
    if recipe.first.is_own_estimator and not isinstance(X, Graph):
        recipe, X = recipe.for_prepared_data(), source  # in the estimator's own way
    with progress_bar("Resampling", n_resamples) as advance:
        for draw in range(n_resamples):
            with ignoring_warnings():  # they would be about no user's result
                part = resample(X, source, share, np.random.default_rng([seed, draw]))
                refits = fits(recipe.for_rows(part.rows, trial.result.graph), part.X)
            yield part.rows, refits
            advance()

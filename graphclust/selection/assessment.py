"""`evaluate`: the scores of the analysis layer, and the stability that takes refits."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphclust.analysis.cuts import given_judge, judge_for
from graphclust.analysis.evaluation import SAMPLE_SIZE, Evaluation, classes_for, score
from graphclust.analysis.inputs import result_and_source
from graphclust.model import Clustering, as_graph, is_graph
from graphclust.runtime import check_choice, check_integer, configure
from graphclust.selection.stability import stability_of, trial_behind

N_RESAMPLES = 3
QUICK_ROWS, QUICK_VALUES = 20_000, 5_000_000  # up to which refits are made without being asked for


def evaluate(
    result: Any,
    truth: Any = None,
    *,
    X: Any = None,
    graph: Any = None,
    stability: bool | None = None,
    sample_size: int = SAMPLE_SIZE,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Evaluation:
    """Score a clustering by its graph, by distance, by refitting, and against any known classes.

    Where clusters overlap, each row counts for the one in ``labels``; see also `overlap_f1`.

    Parameters
    ----------
    result : Clustering, fitted estimator, or one label per row
    truth : one label per row, Clustering, or name of a node attribute, optional
        Missing labels and -1 mark true noise, unless the only classes are -1 and 1.
    X : array, sparse matrix, DataFrame, list of texts or baskets, optional
        The rows, if the result has no data.
    graph : Graph, optional
        The graph to score in, with one node per row. By default it is the result's own. If that is
        a forest, complete, or not of rows, it is the graph of 10 nearest neighbors in a sample.
    stability : bool, optional
        Whether to refit three times as `stability` does. By default, for up to 20,000 rows and
        5 million values.
    sample_size : int, default=2000
        The rows for the silhouette, which is exact if there are no more.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Evaluation
        A mapping of ``n_clusters``, ``coverage``, ``largest_share``, ``cohesion``, ``coupling``,
        ``conductance``, ``modularity``, ``silhouette`` and ``stability``. Truth adds ``ari``,
        ``nmi``, ``purity``, ``entropy`` and, if it has noise, ``noise_found``. All leave out true
        noise. To ARI a row called noise is a cluster of its own; the other three leave it out.

    Examples
    --------
    >>> fitted = gcl.DBSCAN(1, min_samples=2).fit([[0], [1], [2], [20], [21], [50]])
    >>> scores = evaluate(fitted, ["a", "a", "a", "b", "b", "b"])
    >>> scores.purity, round(scores.coverage, 2), round(scores.ari, 2)
    (1.0, 0.83, 0.71)
    """
    check_choice(stability, "stability", (None, True, False))
    sample_size = check_integer(sample_size, "sample_size", minimum=2)
    with configure(n_jobs=n_jobs, progress=progress):
        X = as_graph(X) if is_graph(X) else X
        clustering, source = result_and_source(result, X)
        classes = classes_for(truth, clustering.graph)
        if graph is None:
            judge = judge_for(clustering, source)
        else:
            judge = given_judge(as_graph(graph), len(clustering.labels))
        scores = score(clustering, source, judge, classes, sample_size)
        if not (_is_quick(clustering) if stability is None else stability):
            return _without_stability(scores, "takes refits: pass stability=True")
        try:
            found = stability_of(trial_behind(result, X), N_RESAMPLES)
        except ValueError:
            if stability:
                raise
            return _without_stability(scores, "cannot refit this result: use stability(method, X)")
    return replace(
        scores,
        scores={**scores, "stability": found.mean},
        per_cluster=scores.per_cluster.assign(stability=found.per_cluster),
    )


def _is_quick(result: Clustering) -> bool:
    graph = result.graph
    n_values = len(graph.indices) if graph.source is None else graph.source.data.size
    return len(result.labels) <= QUICK_ROWS and n_values <= QUICK_VALUES


def _without_stability(scores: Evaluation, reason: str) -> Evaluation:
    notes = {**scores.notes, "stability": reason}
    return replace(scores, scores={**scores, "stability": np.nan}, notes=notes)

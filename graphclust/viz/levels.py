"""The other cuts of a result's graph, from coarse to fine, and how they nest."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graphclust.analysis.inputs import as_clustering
from graphclust.model import NOISE, Clustering, Dendrogram, Graph, Members
from graphclust.model.degenerate import no_degenerate_warnings
from graphclust.partition.communities.leiden import leiden
from graphclust.refine.edits import most_held
from graphclust.runtime import run_tasks
from graphclust.runtime.arrays import Floats, Ints

MOST_RECUTS, MOST_PLAIN_CUTS = 6, 14  # a recut takes a quarter of the time of the whole clustering
LEAST_GAP = 1.4  # as a ratio of two counts, for another to go between them
LEAVES_PER_CLUSTER = 1.5  # with fewer, `recut` would have to grow another tree
FIRST_COUNT = 8  # for a tree that nobody has cut
RESOLUTIONS = 2.0 ** np.arange(-3, 4)


class Level(NamedTuple):
    """A cut, and the lines of Python that put it into the variable ``result``."""

    cut: Clustering
    code: tuple[str, ...]


def dendrogram_of(obj: Any) -> Dendrogram | None:
    """Return the tree that a result or an estimator carries, if any."""
    if isinstance(obj, Dendrogram):
        return obj
    return getattr(obj, "dendrogram_", None) or getattr(obj, "dendrogram", None)


def given_level(obj: Any) -> Level:
    """Return the clusters of a result or an estimator, or a first cut of a graph or a tree."""
    if isinstance(obj, Graph):
        return Level(leiden(obj), ("result = gcl.leiden(graph)",))
    if isinstance(obj, Dendrogram):
        count = min(FIRST_COUNT, obj.n_leaves)
        return Level(obj.cut(count), (f"result = tree.cut({count})",))
    code = () if isinstance(obj, Clustering) else ("result = model.clustering_",)
    return Level(as_clustering(obj), code)


def levels_around(given: Level, obj: Any) -> list[Level]:
    """Cut along the hierarchy if there is one, else by Leiden unless the graph is a forest.

    The levels include the ``given`` one, and each has more clusters than the one before.
    """
    tree = dendrogram_of(given.cut) or dendrogram_of(obj)
    with no_degenerate_warnings():  # the ends of the range are meant to be extreme
        tried = _by_resolution(given) if tree is None else _by_count(given, tree, obj)
    levels, most = [given], 0
    for level in tried:
        # Under a least size, a finer cut can have fewer clusters, and the rest as noise.
        if level.cut.n_clusters > most and level.cut.n_clusters != given.cut.n_clusters:
            levels.append(level)
        most = max(most, level.cut.n_clusters)
    return sorted(levels, key=lambda level: level.cut.n_clusters)


def parents_of(fine: Clustering, coarse: Clustering) -> Ints:
    """Return for each id of ``fine`` where most of its rows are in ``coarse``: an id, or noise."""
    parents, n_shared = most_held(fine.members, coarse.members)
    n_noise = np.bincount(fine.labels[coarse.labels == NOISE] + 1, minlength=fine.n_ids + 1)[1:]
    return np.where(n_noise > n_shared, NOISE, parents)


def split_confidence(tree: Any, fine: Clustering, parents: Ints, n_parents: int) -> Floats:
    """Return for each parent the confidence that its parts differ, or NaN if it has just one.

    That is the mean, over pairs of rows in different parts, of the tree's confidence in the merge
    that joins the two. Where the parts are the sides of one merge, it is that merge's confidence.
    """
    confidence = np.full(n_parents, np.nan)
    nodes = Members.from_labels(fine.node_labels, fine.n_ids)
    for parent, parts in enumerate(Members.from_labels(parents, n_parents)):
        if len(parts) > 1:
            counts = [
                np.bincount(tree.leaves[nodes[part]] + 1, None, tree.n_leaves + 1) for part in parts
            ]
            sides = np.array([tree.totals(own[1:])[tree.merges] for own in counts])
            n_pairs = sides.sum(axis=0).prod(axis=1) - sides.prod(axis=2).sum(axis=0)
            if n_pairs.any():
                confidence[parent] = np.average(tree.confidence, weights=n_pairs)
    return confidence


def _by_count(given: Level, tree: Dendrogram, obj: Any) -> list[Level]:
    result = given.cut
    recut = getattr(result, "recut", None)
    n_leaves = tree.n_leaves if recut is None else int(tree.n_leaves / LEAVES_PER_CLUSTER)
    most = max(1, min(max(4 * result.n_clusters, 30), n_leaves, tree.graph.n_groups))
    counts = _counts(result, most, MOST_PLAIN_CUTS if recut is None else MOST_RECUTS)
    if recut is not None:
        cuts = run_tasks(recut, counts)
        lines = [f"result = result.recut({count})" for count in counts]
        return [Level(cut, (*given.code, line)) for cut, line in zip(cuts, lines, strict=True)]
    name, options = "tree" if obj is tree else "model.dendrogram_", _kept_options(result)
    calls = [((count,), options) for count in counts]
    return _levels_from(given, tree.cut, f"{name}.cut(", calls)


def _counts(result: Clustering, most: int, n_wanted: int) -> list[int]:
    """Take 2 and the result's own levels up to one beyond ``most``, then fill the widest gaps."""
    levels = getattr(result, "levels", ())
    finest = min((count for count in levels if count >= most), default=most)
    given = max(1, result.n_clusters)
    counts = sorted({min(2, most), given, finest, *(count for count in levels if count < most)})
    while 1 < len(counts) <= n_wanted:
        gaps = [(high / low * (high > low + 1), low * high) for low, high in pairwise(counts)]
        if max(gaps)[0] < LEAST_GAP:
            break
        counts = sorted([*counts, round(max(gaps)[1] ** 0.5)])
    return [count for count in counts if count != result.n_clusters]


def _by_resolution(given: Level) -> list[Level]:
    graph, call = given.cut.graph, given.cut.call
    if graph.is_implicit or graph.node_rows is not None or graph.n_edges < graph.n_nodes:
        return []
    options, factors, middle = _kept_options(given.cut), RESOLUTIONS, 1
    if call is not None and call.method is leiden:
        factors, middle = factors[factors != 1], call.options.get("resolution", 1)
    elif given.cut.coverage < 1:  # a lone node stays noise
        options = {"min_cluster_size": 2} | options
    calls = [((), {"resolution": value, **options}) for value in (factors * middle).tolist()]
    return _levels_from(
        given, lambda **own: leiden(graph, **own), "gcl.leiden(result.graph, ", calls
    )


def _kept_options(result: Clustering) -> dict[str, int]:
    size = (result.call.options if result.call else {}).get("min_cluster_size")
    return (
        {"min_cluster_size": int(size)} if isinstance(size, int | np.integer) and size > 1 else {}
    )


def _levels_from(
    given: Level,
    cut: Callable[..., Clustering],
    opening: str,
    calls: Sequence[tuple[tuple[int, ...], dict[str, Any]]],
) -> list[Level]:
    """Make each call of ``cut``, and write it down after ``opening``."""
    has_heritage = given.cut.about is not None or any(given.cut.names)

    def level(call: tuple[tuple[int, ...], dict[str, Any]]) -> Level:
        values, options = call
        arguments = ", ".join([*map(str, values), *(f"{k}={v!r}" for k, v in options.items())])
        line = f"result = {opening}{arguments})" + ".inherit(result)" * has_heritage
        before = given.code if has_heritage or "result." in opening else ()
        return Level(cut(*values, **options).inherit(given.cut), (*before, line))

    return run_tasks(level, calls)

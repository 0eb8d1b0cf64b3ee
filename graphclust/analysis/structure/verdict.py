"""Whether data has groups. Hopkins's statistic and its like would find them in one Gaussian."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.algorithms.union_find import components_of_pairs
from graphclust.analysis.structure import evidence
from graphclust.analysis.structure.surrogates import (
    Cloud,
    as_measurements,
    count_values,
    dealt_afresh,
)
from graphclust.model import Source
from graphclust.partition.community_tree.leaves import has_all_neighbors, has_few_patterns
from graphclust.partition.community_tree.natural_cut import check_tree, level, natural_count
from graphclust.partition.community_tree.tree import CommunityTree
from graphclust.prepare import as_source
from graphclust.prepare.mixed import MixedEncoder
from graphclust.runtime import Seed, check_seed, one_blas_thread
from graphclust.runtime.arrays import Bools, Floats, Ints, evenly, sums_by

Verdict = Literal["clear", "weak", "none", "unknown"]

LEAST_ROWS = 20
SAMPLE_SIZES = 400, 2500  # the larger is needed only where the smaller shows nothing clear
MOST_COLUMNS = 200
# About 1 sample of noise in 100 passes one of the weak limits.
CLEAR_LEAKAGE, WEAK_LEAKAGE = 0.5, 0.7
CLEAR_VALLEY, WEAK_VALLEY = 5.0, 4.0
CLEAR_ASSOCIATION, WEAK_ASSOCIATION = 8.0, 4.0


class Structure(NamedTuple):
    """Three kinds of evidence for groups. Any one is enough, and NaN means not measured.

    Attributes
    ----------
    leakage : float
        How easily a random walk on the neighbor graph leaves its best enclosed regions, where 1
        is as easily as in data without groups. Groups of any shape lower it.
    valley : float
        The deepest dip of the density, in standard errors. It finds round groups that touch,
        between which a neighbor graph has no bottleneck.
    association : float
        How far categories or terms depend on other columns, or how far a network's modularity
        exceeds that of its rewired copies, in standard errors.
    """

    leakage: float = np.nan
    valley: float = np.nan
    association: float = np.nan

    @property
    def verdict(self) -> Verdict:
        """One of "clear", "weak", "none" and, where no test applies, "unknown"."""
        if np.isnan(self).all():
            return "unknown"
        if self._passes(CLEAR_LEAKAGE, CLEAR_VALLEY, CLEAR_ASSOCIATION):
            return "clear"
        return "weak" if self._passes(WEAK_LEAKAGE, WEAK_VALLEY, WEAK_ASSOCIATION) else "none"

    def _passes(self, leakage: float, valley: float, association: float) -> bool:
        return self.leakage < leakage or self.valley > valley or self.association > association


def find_structure(tree: CommunityTree, *, random_state: Seed = 0) -> Structure:
    """Test whether the rows or the network behind a tree have groups at all.

    A tree has splits even in noise, so the data is compared with data of its kind without groups:
    numbers with one cloud of the same correlations, skew and tails; categories and sparse rows with
    shuffled ones; a network with rewired copies. It stops at the first clear evidence.

    Parameters
    ----------
    tree : CommunityTree
        From `community_tree`.
    random_state : int, RandomState or None, default=0

    Returns
    -------
    Structure
        Its ``verdict`` is "clear", "weak", "none" or "unknown".

    Examples
    --------
    >>> import networkx as nx
    >>> find_structure(gcl.community_tree(nx.gnp_random_graph(200, 0.05, seed=1))).verdict
    'none'
    """
    check_tree(tree)
    graph, seed = tree.graph, check_seed(random_state)
    with one_blas_thread():
        if not has_all_neighbors(graph):
            # Neighbor lists always beat rewired ones, so without their rows nothing can be said.
            is_testable = graph.spacing is None and graph.n_groups >= LEAST_ROWS
            return _of_network(tree, seed) if is_testable else Structure()
        if (n_rows := graph.sample_weight.sum()) < LEAST_ROWS:
            return Structure()
        for size in SAMPLE_SIZES:
            found = _of_rows(tree, size, seed)
            if found.verdict == "clear" or size >= n_rows:
                break
        return found


def _of_network(tree: CommunityTree, seed: int) -> Structure:
    leaves = tree.communities
    edges, parts = leaves.nodes.edges, leaves.links
    components = components_of_pairs(parts.tails, parts.indices, len(leaves))
    sizes = np.sort(sums_by(components, leaves.sizes))
    if len(sizes) > 1 and sizes[-2] >= max(LEAST_ROWS / 2, sizes[-1] / 4):  # two large components
        return Structure(leakage=0.0)
    if tree.n_leaves > 1 and len(edges.indices) > 20_000:  # rewiring is slow, so try a bound first
        found = evidence.modularity(leaves.links, level(tree, natural_count(tree)))
        z_score = evidence.excess(found, evidence.most_by_chance(edges), edges)
        if z_score > CLEAR_ASSOCIATION:
            return Structure(association=z_score)
    return Structure(association=evidence.over_rewired(edges, seed))


def _of_rows(tree: CommunityTree, size: int, seed: int) -> Structure:
    compared, rng = tree.graph.require_source(), np.random.default_rng(seed)
    source = compared.in_columns
    rows = source.data[compared.distinct[:size]]
    if sparse.issparse(rows):
        if len(compared.distinct) < LEAST_ROWS:
            return Structure()
        if (found := Structure(association=evidence.cooccurrence(rows, rng))).verdict == "clear":
            return found
        sample = Source(rows, source.measure, source.transform)
        return found._replace(leakage=evidence.leakage(sample, partial(dealt_afresh, rows), seed))

    n_values = count_values(rows)
    are_patterns = has_few_patterns(tree.graph) and np.count_nonzero(n_values > 1) > 1
    # Among counts and categories equal rows arise by chance. Among measurements they are copies.
    if n_values.max() <= len(rows) / 2 or has_few_patterns(tree.graph):
        weights = tree.graph.sample_weight[compared.order]
        rows = source.data[rng.permutation(evenly(compared.order, size, weights))]
    elif len(rows) < LEAST_ROWS:
        return Structure()
    is_category = _is_category(source) | (n_values == 2) | are_patterns
    is_number = ~is_category & (n_values > 2)
    # Few values in a column leave gaps all over the tree. A wide matrix can bear some such.
    has_few_values = is_category | (n_values <= len(rows) / 5)
    is_continuous = has_few_values.mean() < min(0.002 * len(n_values), 0.3)
    if is_continuous and (found := Structure(*evidence.in_tree(tree))).verdict == "clear":
        return found
    numbers = as_measurements(rows[:, is_number], rng)
    found = Structure(association=_association(source, rows, is_category, numbers, rng))
    if found.verdict == "clear" or not is_number.any():
        return found
    is_mixed = source.measure.name in ("gower", "hamming")
    if is_mixed:
        numbers /= numbers.std(axis=0)
    found = found._replace(valley=evidence.valley(numbers))
    if found.verdict == "clear" or numbers.shape[1] == 1:  # a graph along a line breaks by chance
        return found
    is_whole = is_number.all() and not is_mixed
    sample = Source(numbers, source.measure, source.transform) if is_whole else as_source(numbers)
    return found._replace(leakage=evidence.leakage(sample, Cloud(numbers).draw, seed))


def _is_category(source: Source) -> Bools:
    if source.preparation is not None and source.has_categories:
        return source.preparation.is_category
    if isinstance(source.transform, MixedEncoder):
        return source.transform.is_nominal
    return np.full(source.n_columns, source.measure.name == "hamming")


def _association(
    source: Source, rows: Floats, is_category: Bools, numbers: Floats, rng: np.random.Generator
) -> float:
    """Measure how categories depend on each other and on the numbers, which form one block."""
    if not is_category.any():
        return np.nan
    origins: Ints = np.arange(source.n_columns)
    if source.preparation is not None and source.has_categories:
        origins = source.preparation.origins
    numbers = numbers[:, evenly(np.arange(numbers.shape[1]), MOST_COLUMNS // 4)]
    columns, blocks = (
        [numbers.argsort(axis=0).argsort(axis=0) / len(rows) * 2],
        [-1] * numbers.shape[1],
    )
    for place in evenly(np.flatnonzero(is_category), MOST_COLUMNS):
        levels, counts = np.unique(rows[:, place], return_counts=True)
        common = levels[np.argsort(-counts, kind="stable")[: min(len(levels) - 1, 8)]]
        columns.append(rows[:, [place]] == common)
        blocks += [origins[place]] * len(common)
    if len(set(blocks)) < 2:
        return 0 if source.has_categories else np.nan
    return evidence.association(np.hstack(columns), np.array(blocks), rng)

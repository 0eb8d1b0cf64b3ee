"""How well clusters are separated in a graph, beyond what chance gives.

Modularity alone cannot choose a threshold: it is high for any cut of one Gaussian in few
dimensions. So each cluster is charged for its border, at a price at which a piece of an even cloud
gains nothing. With v a cluster's share of the edges, b the share on its border and c the share of
its edges that such a piece would have on its border,

    gain = (share of edges inside clusters) * sum over clusters of (v (1 - v) - b / c).

With c = 1 the sum is modularity. One cluster scores 0, and arbitrary pieces less.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from graphclust.model import NOISE, Graph
from graphclust.runtime.arrays import Bools, Floats, Ints

JUDGED_NODES = 8192
PROBED_PATHS = 1e6  # of two edges, from which the transitivity is estimated
LEAST_GAIN = 0.05  # below it, a cut may be chance
COUNT_EXPONENT = 0.1
WHOLE_BONUS, SLIGHT_CHARGE = 1.6, 0.01
PRICE_BY_TRANSITIVITY = (0.45, 0.55), (0.3, 1.0)
RIM_WEIGHT = 0.5  # of an edge to a stray node, beside one to another cluster
CLEAN_CUT_BONUS = 2.0
CLEAN_INSIDE, CLEAN_MODULARITY, CLEAN_STRAYS = 0.85, 0.35, 0.005

# The border of a piece of m nodes is CLOUD_BORDER * (m / degree) ** -e of its edges. The exponent
# falls with the dimension, which the graph's transitivity reveals. The figures are fitted so that
# Gaussian samples of 100 to 10,000 rows in 1 to 50 columns gain nothing.
CLOUD_BORDER = 0.17
LINE_EXPONENT, EXPONENT_POWER = 0.6, 3
LINE_TRANSITIVITY = 0.75  # of points on a line; 0.59 in a plane, and near 0 in many dimensions
LINE_TOLERANCE, LINE_FADE, LINE_BORDER = 0.04, 0.1, 0.003


class Separation:
    """Scores labels of ``graph.groups`` on the edges of a sample of them, ignoring weights."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        groups = graph.groups if graph.is_of_points else _shuffled(graph.n_nodes)
        self.nodes = np.flatnonzero(groups < JUDGED_NODES)
        self.lists = graph.adjacency._replace(weights=np.ones(len(graph.indices))).to_scipy()
        sampled = self.lists[self.nodes]
        self.tails = graph.groups[self.nodes].repeat(np.diff(sampled.indptr))
        self.heads = graph.groups[sampled.indices]
        self.degree = max(1.0, len(graph.indices) / max(1, graph.n_nodes))
        self.probes = np.flatnonzero(groups < np.clip(PROBED_PATHS / self.degree**2, 16, 512))

    @property
    def is_flat(self) -> bool:
        """Whether neighbors share so many neighbors that the rows may lie in a plane or a line."""
        return self.transitivity > PRICE_BY_TRANSITIVITY[0][-1]

    def modularity(self, labels: Ints) -> float:
        """Return the share of edges inside clusters, less the share expected at random."""
        inside, expected = self._shares(labels)
        return inside - expected

    def strict_modularity(self, labels: Ints) -> float:
        """Return modularity times the squared share of edges inside, or times 2 if that is all."""
        inside, expected = self._shares(labels)
        return (inside - expected) * (CLEAN_CUT_BONUS if inside == 1 else inside**2)

    def gain(self, labels: Ints) -> float:
        """Return the score of the module's formula."""
        inside, spread, charge = self._terms(labels)
        return inside * (spread - charge)

    def breaks_cleanly(self, labels: Ints) -> bool:
        """Tell whether a threshold gave several large pieces and next to no stray node.

        An even cloud sheds strays long before it falls into large pieces, unless it is a line. So
        this shows clusters that are too thin to gain, such as the arms of a spiral.
        """
        inside, expected = self._shares(labels)
        if inside < CLEAN_INSIDE or inside - expected < CLEAN_MODULARITY:
            return False
        sizes, is_counted = self._sizes(labels)
        if sizes[~is_counted].sum() > CLEAN_STRAYS * sizes.sum():
            return False
        source = self.graph.source
        may_be_line = source is None or source.n_columns == 1
        return not may_be_line or self.transitivity < LINE_TRANSITIVITY - LINE_TOLERANCE

    def best(self, cuts: Iterable[Ints]) -> int | None:
        """Return the position of the best cut, or None if no cut gains more than chance.

        The gain levels off as clusters multiply, so a mild factor favors more of them. In many
        dimensions even true clusters touch, so there the choice minds borders less.
        """
        inside, spread, charge = np.transpose([self._terms(labels) for labels in cuts])
        if (inside * (spread - charge)).max() <= LEAST_GAIN:
            return None
        price = np.interp(self.transitivity, *PRICE_BY_TRANSITIVITY)
        scores = inside**2 * (spread - price * charge) * (1 - spread) ** -COUNT_EXPONENT
        # Chopping a few long clusters would gain a little, so their nearly clean cut gets a bonus.
        bonus = WHOLE_BONUS * (1 - spread) ** 2 * SLIGHT_CHARGE / (SLIGHT_CHARGE + charge)
        return int(np.argmax(scores * (1 + bonus)))

    def border_shares(self, labels: Ints) -> Floats:
        """Return the share of each cluster's edges that leave it, or 0 where none are sampled."""
        own, n_ids = labels[self.tails] + 1, int(labels.max()) + 2
        leaving = np.bincount(own, own != labels[self.heads] + 1, n_ids)
        return (leaving / np.maximum(np.bincount(own, minlength=n_ids), 1))[1:]

    def _terms(self, labels: Ints) -> tuple[float, float, float]:
        """Return the share of edges inside, the sum of v (1 - v), and the sum of b / c."""
        sizes, is_counted = self._sizes(labels)
        own, other = labels[self.tails] + 1, labels[self.heads] + 1
        own, other = own[is_counted[own]], other[is_counted[own]]
        if len(own) == 0:
            return 0.0, 0.0, 0.0
        volumes, between, to_strays = (
            np.bincount(own, edges, len(sizes))[is_counted] / len(own)
            for edges in (None, (own != other) & is_counted[other], ~is_counted[other])
        )
        borders = between + RIM_WEIGHT * to_strays * (1 - volumes)
        sizes = sizes[is_counted]
        by_chance = self._cloud_borders(np.minimum(sizes, sizes.sum() - sizes))
        inside = np.count_nonzero(own == other) / len(self.tails)
        return inside, float(1 - volumes @ volumes), float(np.sum(borders / by_chance))

    def _sizes(self, labels: Ints) -> tuple[Ints, Bools]:
        """Count the noise, then each cluster, and mark those too large to be stray nodes."""
        sizes = np.bincount(labels[self.graph.groups] + 1)
        return sizes, (sizes > max(2, self.degree / 2)) & (np.arange(len(sizes)) > 0)

    def _shares(self, labels: Ints) -> tuple[float, float]:
        own, n_edges = labels[self.tails], max(1, len(self.tails))
        inside = np.count_nonzero((own == labels[self.heads]) & (own != NOISE))
        volumes = np.bincount(own + 1)[1:]
        return inside / n_edges, int(volumes @ volumes) / n_edges**2

    def _cloud_borders(self, sizes: Ints) -> Floats:
        """Return the share of its edges that a piece of an even cloud has on its border."""
        exponent = LINE_EXPONENT * min(1, self.transitivity / LINE_TRANSITIVITY) ** EXPONENT_POWER
        # On a line, any wide gap between two points is a nearly clean cut.
        off_line = (abs(self.transitivity - LINE_TRANSITIVITY) - LINE_TOLERANCE) / LINE_FADE
        scale = CLOUD_BORDER * np.clip(off_line, LINE_BORDER, 1)
        return scale * np.maximum(1, sizes / self.degree) ** -exponent

    @cached_property
    def transitivity(self) -> float:
        """The share of the paths of two edges whose ends are linked too."""
        first = self.lists[self.probes]
        paths = first @ self.lists
        return float((paths * first).sum() / max(1, paths.sum() - first.sum()))


def _shuffled(n_nodes: int) -> Ints:
    return np.random.default_rng(0).permutation(n_nodes)

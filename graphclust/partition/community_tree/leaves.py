"""The leaves of a community tree: many small communities, with their links and their centers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse

from graphclust.algorithms.principal_axes import is_flat, principal_axes
from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Adjacency, Graph, Members
from graphclust.partition.communities.similarities import DistinctNodes, distinct_nodes
from graphclust.prepare.text.documents import has_vocabulary
from graphclust.runtime import run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, evenly, sums_by
from graphclust.runtime.memory import scratch_array

# What is known of the nodes, which decides the rule that judges the splits. The last three have
# coordinates. "flat" and "shapes" lie in up to three dimensions.
Kind = Literal[
    "network", "weighted", "documents", "neighbors", "flat", "shapes", "points", "categories"
]

MOST_COLUMNS = 64
SAMPLE_ROWS = 2000
FLAT_DIMENSION, LATTICE_DIMENSION = 3.3, 5
MOST_PATTERNS = 20
OUTLIER_SPACING = 20


def has_few_dimensions(graph: Graph) -> bool:
    return (graph.dimension or np.inf) <= FLAT_DIMENSION


def has_few_patterns(graph: Graph) -> bool:
    """Tell whether there are few distinct rows, each repeated often: they are the clusters."""
    return graph.n_groups <= min(MOST_PATTERNS, (1.5 * float(graph.sample_weight.sum())) ** 0.5)


def has_all_neighbors(graph: Graph) -> bool:
    """Tell whether the edges are still those of a search, so that the rows may speak for them."""
    if graph.spacing is None or graph.search is None or not graph.is_of_points:
        return False
    fewest = graph.degrees[graph.require_source().distinct].min()
    return bool(fewest >= graph.search.n_neighbors) and not graph.has_other_views


@dataclass(frozen=True, eq=False)
class Leaves:
    """The leaf, or -1 for a stray, and the broad community of a graph's `distinct_nodes`."""

    graph: Graph
    labels: Ints
    broad: Ints

    def __getstate__(self) -> dict[str, object]:
        return {"graph": self.graph, "labels": self.labels, "broad": self.broad}

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def nodes(self) -> DistinctNodes:
        return distinct_nodes(self.graph)

    @cached_property
    def sizes(self) -> Floats:
        """The number of rows in each leaf, copies included."""
        return self.sums(self.nodes.sizes)

    @cached_property
    def links(self) -> Adjacency:
        """The share of all weight between each two leaves. A loop holds the share inside one."""
        links = self.nodes.edges.contracted(self.labels, len(self))
        return Adjacency.of(links.indptr, links.indices, links.weights / (links.weights.sum() or 1))

    @cached_property
    def are_documents(self) -> bool:
        return self.graph.is_of_points and has_vocabulary(self.graph.require_source())

    @cached_property
    def points(self) -> Floats | None:
        """Coordinates of the distinct rows, if the graph links all neighbors among dense rows."""
        if not has_all_neighbors(self.graph) or self.are_documents:
            return None
        source, firsts = self.graph.require_source(), self.nodes.firsts
        if source.is_sparse or not isinstance(source.measure, EmbeddedMeasure):
            return None
        embed = source.measure.embed
        sample = embed(source.data[evenly(firsts, SAMPLE_ROWS)]).astype(np.float64)
        origin = np.median(sample, axis=0)
        axes = principal_axes(sample, MOST_COLUMNS)[0] if source.n_columns > MOST_COLUMNS else None
        unit = np.abs(sample - origin).mean() or 1

        width = (sample if axes is None else axes).shape[1]
        points: Floats = scratch_array((len(firsts), width), np.float32, like=source.data)

        def reduce(start: int, stop: int) -> None:
            rows = (embed(source.data[firsts[start:stop]]) - origin) / unit
            points[start:stop] = rows if axes is None else rows @ axes

        run_in_chunks(reduce, len(firsts), chunk=len(firsts) if source.is_remote else 4096)
        outliers, neighbors = self._outliers()
        points[outliers] = points[neighbors]  # or one far row would swamp every variance
        return points

    def _outliers(self) -> tuple[Ints, Ints]:
        """Return the nodes that are spaced far more widely than a neighbor, and that neighbor."""
        assert self.graph.spacing is not None
        spacing, edges = self.graph.spacing[self.nodes.firsts], self.nodes.edges
        typical = np.sort(spacing)[len(spacing) // 2]
        wide = np.flatnonzero((spacing > OUTLIER_SPACING * typical) & (np.diff(edges.indptr) > 0))
        closest = edges.to_scipy()[wide].argmax(axis=1) if len(wide) else wide
        is_outlier = spacing[wide] > OUTLIER_SPACING * spacing[closest]
        return wide[is_outlier], closest[is_outlier]

    @cached_property
    def centers(self) -> Floats:
        """The mean of each leaf's `points`."""
        points, means = self.points, self._means.tocsc()
        assert points is not None
        parts = run_in_chunks(lambda a, b: means[:, a:b] @ points[a:b], len(points), chunk=2**16)
        return np.sum(parts, axis=0)

    @cached_property
    def variances(self) -> Floats:
        """The mean squared distance of each leaf's `points` from its center."""
        points, centers = self.points, self.centers.astype(np.float32)
        assert points is not None

        def squares(start: int, stop: int) -> Floats:
            gaps = points[start:stop] - centers[self.labels[start:stop]]
            return np.einsum("ij,ij->i", gaps, gaps)

        return self._means @ np.concatenate(run_in_chunks(squares, len(points)))

    @cached_property
    def kind(self) -> Kind:
        if self.graph.spacing is None:
            weights = evenly(self.nodes.edges.weights, 100_000)
            return (
                "weighted" if weights.size and weights.std() > 0.2 * weights.mean() else "network"
            )
        if self.are_documents:
            return "documents"
        if self.points is None:
            return "flat" if has_few_dimensions(self.graph) else "neighbors"
        if self.graph.require_source().has_categories or self._is_on_a_lattice():
            return "categories"
        if self.points.shape[1] <= 3:
            return "shapes"
        sample = evenly(self.points, SAMPLE_ROWS)
        is_shape = has_few_dimensions(self.graph) and is_flat(
            principal_axes(sample, MOST_COLUMNS)[1]
        )
        return "shapes" if is_shape else "points"

    def _is_on_a_lattice(self) -> bool:
        """Tell whether neighbors mostly have equal values, so that rounding breaks the graph."""
        source, edges = self.graph.require_source().in_columns, self.nodes.edges
        if source.n_columns <= 3 or (self.graph.dimension or np.inf) > LATTICE_DIMENSION:
            return False
        places = evenly(np.arange(len(edges.indices)), 500)
        ends = np.searchsorted(edges.indptr, places, "right") - 1, edges.indices[places]
        rows, neighbors = (source.data[self.nodes.firsts[nodes]] for nodes in ends)
        by_chance = np.mean(rows == np.roll(rows, len(rows) // 2, axis=0), axis=0)
        return bool(np.median(np.mean(rows == neighbors, axis=0) - by_chance) > 0.3)

    def sums(self, values: Floats | Ints) -> Floats:
        """Add up a value of each distinct node over the leaves."""
        return sums_by(self.labels + 1, values)[1:]

    @cached_property
    def _means(self) -> sparse.csr_array:
        means = Members.from_labels(self.labels, len(self)).to_scipy().astype(np.float64)
        means.data = (self.nodes.sizes / self.sizes[self.labels])[means.indices]
        return means

"""The statistics that speak for groups."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from graphclust.algorithms.cut_scores import cuts_of
from graphclust.algorithms.principal_axes import principal_axes
from graphclust.algorithms.union_find import components_of_pairs
from graphclust.analysis.structure.surrogates import dealt_afresh, rewired
from graphclust.builders.knn import knn_graph
from graphclust.model import Adjacency, Source
from graphclust.partition.communities.louvain import louvain
from graphclust.partition.community_tree.tree import CommunityTree
from graphclust.runtime import run_tasks
from graphclust.runtime.arrays import Floats, Ints, Matrix, evenly

Draw = Callable[[np.random.Generator], Matrix]

N_NEIGHBORS, N_MODES = 10, 8
RESOLUTION = 2e-4  # of the eigenvalues
REFERENCE_ROWS = 1500  # over all references: small samples vary more, and so get more of them
REFERENCE_EDGES = 20_000
SAMPLE_NODES = 50_000
N_SHUFFLES = 20
COMMON_TERMS = 150
LEAST_GROUP, LEAST_APART, FEWEST_CROSSING = 5, 11, 0.5
WINDOWS = {3: -0.4, 6: 0.0, 12: 0.4}  # bins, and a handicap: narrow ones have more chances to dip


def in_tree(tree: CommunityTree) -> tuple[float, float]:
    """Return the leakage of a tree's tightest split, and its deepest valley that is nearly empty.

    These cost nothing, and see groups too rare to show in a sample. The leakage here is the number
    of edges that cross the split, over `FEWEST_CROSSING`; or 0 for a group that lies far from
    most other rows.
    """
    features = tree.features
    is_group = features["smaller_size"] >= np.log(LEAST_GROUP)
    crossing = np.exp(features["conductance"] + features["smaller_size"] + features["degree"])
    is_large = (features["share_of_rows"] > -0.7) & (features["smaller_size"] > np.log(LEAST_APART))
    is_large &= tree.graph.n_groups > 400  # few rows in many columns always seem apart
    stands_apart = is_large & (features.get("separation", 0) > np.log(4))
    crossing *= features["is_linked"] & ~stands_apart
    is_group &= (tree.graph.dimension or 0) > 1.5  # a graph along a line breaks by chance
    depths = features["dip_z_score"][features["dip"] > 2] if "dip" in features else np.zeros(1)
    fewest = float(crossing[is_group].min(initial=np.inf))
    return fewest / FEWEST_CROSSING, float(depths.max(initial=0))


def leakage(sample: Source, draw: Draw, seed: int) -> float:
    """Compare how fast a random walk leaves its best enclosed regions with that in drawn rows."""

    def rates_of(number: int) -> Floats:
        rng = np.random.default_rng([seed, number])
        return _escape_rates(sample.with_fields(data=draw(rng), base=None) if number else sample)

    n_references = int(np.clip(REFERENCE_ROWS // sample.n_rows, 2, 6))
    rates, *references = run_tasks(rates_of, range(1 + n_references))
    bar = (np.mean(references, axis=0) + np.min(references, axis=0)) / 2
    return float(((rates + RESOLUTION) / (bar + RESOLUTION)).min())


def _escape_rates(rows: Source) -> Floats:
    """Return running sums of the lowest eigenvalues of the normalized Laplacian, after the 0."""
    from scipy.sparse.linalg import eigsh

    k = int(np.clip(rows.n_rows // 6, 1, N_NEIGHBORS))
    knn = knn_graph(rows, k, exact=True)
    components = components_of_pairs(knn.tails, knn.indices, knn.n_nodes)
    links = knn.adjacency._replace(weights=np.ones(knn.n_edges)).to_scipy()
    links = links.maximum(links.T)
    scaling = sparse.diags_array(links.sum(axis=1) ** -0.5)
    walk = scaling @ links @ scaling
    if rows.n_rows < 200:
        values = np.linalg.eigvalsh(walk.toarray())[-N_MODES - 1 :]
    else:
        start = np.cos(np.arange(rows.n_rows))
        options = {"which": "LA", "tol": 1e-3, "ncv": 40, "return_eigenvectors": False}
        values = eigsh(walk, N_MODES + 1, v0=start, **options)
    rates = np.sort(np.maximum(1 - values, 0))[1:]
    rates[: components.max()] = 0  # the solver may miss repeated ones
    return rates.cumsum()


def valley(rows: Floats) -> float:
    """Return the deepest dip of the density, in standard errors, along the leading principal axes.

    It also looks between the first two, and along each of a few columns.
    """
    axes, variances = principal_axes(rows, 4)
    views = [rows @ axes, rows[:, : 8 * (rows.shape[1] <= 8)]]
    if len(variances) > 1:
        angles = np.pi / 8 * np.array([1, 2, 3, 5, 6, 7])
        plane = views[0][:, :2] / np.sqrt(np.maximum(variances[:2], 1e-300))
        views.append(plane @ [np.cos(angles), np.sin(angles)])
    return max(_dip(values) for values in np.hstack(views).T)


def _dip(values: Floats) -> float:
    low, high = np.sort(values)[[len(values) // 100, -1 - len(values) // 100]]
    counts, depth = np.bincount(np.searchsorted(np.linspace(low, high, 65), values), None, 66), 0.0
    for width, handicap in WINDOWS.items():
        sums = np.convolve(counts[1:-1], np.ones(width), "valid")
        rims = np.minimum(np.maximum.accumulate(sums), np.maximum.accumulate(sums[::-1])[::-1])
        dips = (rims - sums) / np.sqrt(np.maximum(rims + sums, 1))
        depth = max(depth, float(dips.max()) + handicap)
    return depth


def association(columns: Floats, blocks: Ints, rng: np.random.Generator) -> float:
    """Tell, in standard errors, how much the ``blocks`` of columns depend on each other.

    The statistic is the largest eigenvalue of the correlations between blocks. It is compared with
    that after shuffling the rows of each block apart.
    """
    gaps = columns - columns.mean(axis=0)
    # The added rows' worth keeps two rare levels that meet by chance from looking dependent.
    gaps = (gaps / np.sqrt(np.square(gaps).sum(axis=0) + 5)).astype(np.float32)
    is_across, parts = blocks[:, None] != blocks, [blocks == block for block in np.unique(blocks)]
    values = []
    for _ in range(1 + N_SHUFFLES):
        values.append(np.linalg.eigvalsh(gaps.T @ gaps * is_across)[-1])
        for part in parts:
            gaps[:, part] = gaps[:, part][rng.permutation(len(gaps))]
    error = max(float(np.std(values[1:])), 0.3 / len(gaps) ** 0.5)
    return float(values[0] - np.mean(values[1:])) / error


def cooccurrence(rows: sparse.csr_array, rng: np.random.Generator) -> float:
    """Tell, in standard errors, how much the commonest terms of sparse rows come in groups.

    The statistic is the sum of the largest squared singular values of their correspondence
    analysis. It is compared with that after dealing the terms out afresh.
    """
    marks = sparse.csr_array((np.ones(rows.nnz), rows.indices, rows.indptr), rows.shape)
    marks = marks[:, np.argsort(-marks.sum(axis=0), kind="stable")[:COMMON_TERMS]]
    values = []
    for number in range(7):
        dealt = dealt_afresh(marks, rng).sign() if number else marks
        by_row = sparse.diags_array(1 / np.maximum(dealt.sum(axis=1), 1))
        roots = np.sqrt(dealt.sum(axis=0) + 5)  # rare terms meet by chance
        together = (dealt.T @ by_row @ dealt).toarray() / roots / roots[:, None]
        np.fill_diagonal(together, 0)
        values.append(np.linalg.eigvalsh(together)[-6:-1].sum())  # the largest is only frequency
    error = max(float(np.std(values[1:])), 0.05 * abs(float(np.mean(values[1:]))), 1e-3)
    return float(values[0] - np.mean(values[1:])) / error


def over_rewired(edges: Adjacency, seed: int) -> float:
    """Tell, in standard errors, how far a network's modularity exceeds that of rewired copies."""

    def modularity_of(number: int) -> float:
        links = rewired(edges, np.random.default_rng([seed, number])) if number else edges
        return modularity(links, louvain(links, 1.0))

    n_references = int(np.clip(REFERENCE_EDGES // max(len(edges.indices), 1), 1, 6))
    found, *references = run_tasks(modularity_of, range(1 + n_references))
    return excess(found, float(np.mean(references)), edges)


def modularity(edges: Adjacency, labels: Ints) -> float:
    return cuts_of(edges, labels, int(labels.max()) + 1).modularity


def excess(found: float, by_chance: float, edges: Adjacency) -> float:
    """Return a difference of modularities in standard errors, which fall as 1 / sqrt(edges)."""
    return (found - by_chance) / (0.003 + 0.2 / max(len(edges.indices), 1) ** 0.5)


def most_by_chance(edges: Adjacency) -> float:
    """Return a bound on the modularity of random networks, from 1 / sqrt(d) + 1 / d at degree d."""
    rows = edges.to_scipy()[evenly(np.arange(edges.n_nodes), SAMPLE_NODES)]
    strengths = np.maximum(rows.sum(axis=1), 1e-300)
    inverse = rows.power(2).sum(axis=1) / strengths / strengths
    return float(np.average(1.1 * np.sqrt(inverse) + inverse, weights=strengths))

"""Whether data has groups, judged against reference data of the same shape that has none.

Hopkins's statistic and its like compare with uniform noise, and so find structure in one Gaussian.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphclust.analysis.cuts import union_of
from graphclust.builders.knn import knn_graph
from graphclust.measures import Minkowski
from graphclust.measures.base import EmbeddedMeasure
from graphclust.model import Graph, Source
from graphclust.prepare.mixed import MixedEncoder
from graphclust.prepare.numbers import canonical_csr
from graphclust.runtime import run_tasks
from graphclust.runtime.arrays import Floats, Matrix, frozen

Verdict = Literal["clear", "weak", "none", "unknown"]
Draw = Callable[[np.random.Generator], Matrix]

LEAST_ROWS = 20
N_MODES = 8
N_AXES = 64
REFERENCE_ROWS = 3_000  # over all references: small samples vary more, and so get more of them
CLEAR_LEAKAGE, WEAK_LEAKAGE = 0.5, 0.7
CLEAR_VALLEY, WEAK_VALLEY = 5.0, 3.7
RESOLUTION = 2e-4  # of the eigenvalues
LINE_WIDTH = 0.005  # of its length, up to which a box is a line
WINDOWS = {3: -0.4, 6: 0.0, 12: 0.4}  # bins, and a handicap: narrow ones have more chances to dip
SET_MEASURES = "hamming", "jaccard", "packed_jaccard"


class Structure(NamedTuple):
    """Two kinds of evidence for groups. Either is enough.

    Attributes
    ----------
    leakage : float
        How easily a random walk on the neighbor graph leaves its best enclosed regions, where 1
        is as easily as in the reference data. Groups of any shape lower it.
    valley : float
        The deepest dip of the density along the leading axes, in standard errors. It finds round
        groups that touch, between which a neighbor graph has no bottleneck.
    """

    leakage: float
    valley: float

    @property
    def verdict(self) -> Verdict:
        if np.isnan(self.leakage):
            return "unknown"
        if self.leakage < CLEAR_LEAKAGE or self.valley > CLEAR_VALLEY:
            return "clear"
        return "weak" if self.leakage < WEAK_LEAKAGE or self.valley > WEAK_VALLEY else "none"


def find_structure(knn: Graph, seed: int) -> Structure:
    """Weigh the evidence for groups among the rows of a neighbor graph, which must be distinct."""
    source = knn.require_source()
    if source.n_rows < LEAST_ROWS:
        return Structure(np.nan, np.nan)
    rates = _escape_rates(knn)
    if not is_numeric(source):
        return Structure(
            _leakage(knn, rates, lambda rng: _shuffled(source.data, rng), seed), np.nan
        )

    box = _Box.around(source.data)
    leakage, valley = 0.0, _deepest_valley(source.data, box.axes[:4], np.random.default_rng(seed))
    if box.widths[1:].max(initial=0) <= LINE_WIDTH * box.widths[0]:
        return Structure(1.0, valley)  # along a line, a neighbor graph breaks by chance
    if isinstance(source.measure, EmbeddedMeasure | Minkowski):
        is_euclidean = source.measure.name == "euclidean"  # which is blind to the box's position
        leakage = _leakage(knn, rates, box.coordinates if is_euclidean else box.points, seed)
        if leakage >= WEAK_LEAKAGE or not _has_long_tails(source.data):
            return Structure(leakage, valley)
    # The long tails of skewed columns also hold a walk back, so it must beat those too.
    values = np.sort(source.data, axis=0)
    skewed = _leakage(knn, rates, lambda rng: _with_values(box.points(rng), values), seed)
    return Structure(max(leakage, skewed), valley)


def is_numeric(source: Source) -> bool:
    """Tell whether the rows are dense amounts with no gaps, and not sets or categories."""
    encoder = source.transform
    if source.is_sparse or source.measure.name in SET_MEASURES:
        return False
    if isinstance(encoder, MixedEncoder):
        return not (encoder.is_nominal.any() or np.isnan(source.data).any())
    return True


def _has_long_tails(data: Floats) -> bool:
    """Tell whether the columns' pooled kurtosis is well above a Gaussian's 3."""
    gaps = data - data.mean(axis=0)
    squares = np.square(gaps / np.abs(gaps).max())
    return bool(np.square(squares).mean(axis=0).sum() > 4 * np.square(squares.mean(axis=0)).sum())


def _leakage(knn: Graph, rates: Floats, draw: Draw, seed: int) -> float:
    source, k = knn.require_source(), knn.params["n_neighbors"]

    def rates_of_reference(number: int) -> Floats:
        reference = replace(source, data=draw(np.random.default_rng([seed, number])))
        return _escape_rates(knn_graph(reference, k))

    n_references = int(np.clip(REFERENCE_ROWS // source.n_rows, 1, 6))
    references = np.array(run_tasks(rates_of_reference, range(n_references)))
    bar = (references.mean(axis=0) + references.min(axis=0)) / 2
    return float(((rates + RESOLUTION) / (bar + RESOLUTION)).min())


def _escape_rates(knn: Graph) -> Floats:
    """Return running sums of the lowest eigenvalues of the normalized Laplacian, after the 0."""
    from scipy.sparse.linalg import eigsh

    links = union_of(knn).to_scipy()
    components = csgraph.connected_components(links, directed=False)[1]
    is_kept = np.bincount(components)[components] > knn.params["n_neighbors"]  # strays are no group
    if np.count_nonzero(is_kept) < LEAST_ROWS:
        return np.ones(N_MODES).cumsum()
    links = links[is_kept][:, is_kept]
    scaling = sparse.diags_array(links.sum(axis=1) ** -0.5)
    walk, size = scaling @ links @ scaling, links.shape[0]
    if size < 200:
        values = np.linalg.eigvalsh(walk.toarray())[-N_MODES - 1 :]
    else:
        options = {"which": "LA", "tol": 1e-3, "ncv": 40, "return_eigenvectors": False, "rng": 0}
        values = eigsh(walk, N_MODES + 1, v0=np.cos(np.arange(size)), **options)
    rates = np.sort(np.maximum(1 - values, 0))[1:]
    rates[: len(np.unique(components[is_kept])) - 1] = 0  # the solver may miss repeated ones
    return rates.cumsum()


class _Box(NamedTuple):
    """Uniform data with the mean and the covariance of the real data.

    A walk mixes more slowly in it than in a Gaussian, so it is the stricter reference.
    """

    center: Floats
    axes: Floats
    widths: Floats
    n_rows: int

    @classmethod
    def around(cls, data: Floats) -> "_Box":
        from sklearn.utils.extmath import randomized_svd

        center, n_axes = data.mean(axis=0, dtype=np.float64), min(N_AXES, *data.shape)
        gaps = data - center.astype(data.dtype)
        _, lengths, axes = randomized_svd(gaps, n_axes, n_iter=1, random_state=0)
        return cls(center, axes, lengths * np.sqrt(12 / len(data)), len(data))

    def coordinates(self, rng: np.random.Generator) -> Floats:
        return frozen((rng.random((self.n_rows, len(self.widths))) - 0.5) * self.widths)

    def points(self, rng: np.random.Generator) -> Floats:
        return frozen(self.center + self.coordinates(rng) @ self.axes)


def _with_values(points: Floats, sorted_values: Floats) -> Floats:
    """Give each column the real column's values, in the order of its own."""
    result = np.empty_like(sorted_values)
    np.put_along_axis(result.T, np.argsort(points.T.copy()), sorted_values.T, axis=1)
    return frozen(result)


def _shuffled(data: Matrix, rng: np.random.Generator) -> Matrix:
    """Deal the entries out afresh. Columns keep their values, and sparse rows their lengths."""
    if not sparse.issparse(data):
        return frozen(rng.permuted(data, axis=0))
    order = rng.permutation(data.nnz)
    entries = data.data[order], data.indices[order], data.indptr.copy()
    return canonical_csr(sparse.csr_array(entries, data.shape))


def _deepest_valley(data: Floats, axes: Floats, rng: np.random.Generator) -> float:
    """Look along each axis, and between the first two. A Gaussian or a box has no dip along any."""
    gaps = np.diff(np.sort(data[:500].T.copy()), axis=1)
    steps = np.nan_to_num(np.where(gaps > 0, gaps, np.inf).min(axis=1), posinf=0)
    # Counts and ratings are spread over their step, or each value would be a peak.
    scores = data @ axes.T + rng.random(data.shape, dtype=np.float32) @ (axes * steps).T
    if len(axes) > 1:
        angles = np.pi / 8 * np.array([1, 2, 3, 5, 6, 7])
        plane = scores[:, :2] / np.maximum(scores[:, :2].std(axis=0), 1e-300)
        scores = np.hstack([scores, plane @ [np.cos(angles), np.sin(angles)]])
    return max(_dip(values) for values in scores.T)


def _dip(values: Floats) -> float:
    low, high = np.quantile(values, [0.01, 0.99])
    counts, depth = np.bincount(np.searchsorted(np.linspace(low, high, 65), values), None, 66), 0.0
    for width, handicap in WINDOWS.items():
        sums = np.convolve(counts[1:-1], np.ones(width), "valid")
        rims = np.minimum(np.maximum.accumulate(sums), np.maximum.accumulate(sums[::-1])[::-1])
        dips = (rims - sums) / np.sqrt(np.maximum(rims + sums, 1))
        depth = max(depth, float(dips.max()) + handicap)
    return depth

"""Data like the real data, but without groups."""

import numpy as np
from scipy import sparse

from graphclust.model import Adjacency
from graphclust.prepare.numbers import canonical_csr
from graphclust.runtime.arrays import Floats, Ints, frozen

N_QUANTILES = 12
MOST_SWAP_ROUNDS, UNSWAPPED = 8, 1e-3  # the share of edges that may stay as they were


def count_values(rows: Floats) -> Ints:
    return 1 + np.count_nonzero(np.diff(np.sort(rows.T.copy())) > 0, axis=1)


def as_measurements(rows: Floats, rng: np.random.Generator) -> Floats:
    """Fill gaps with other values, and blur counts and ratings, or each value would be a peak."""
    columns = rows.T.astype(np.float64, order="C")
    for column in columns if np.isnan(columns).any() else ():
        is_gap = np.isnan(column)
        column[is_gap] = rng.choice(column[~is_gap] if not is_gap.all() else [0], is_gap.sum())
    order = np.argsort(columns)
    values = np.take_along_axis(columns, order, axis=1)
    steps = np.diff(values)
    middle = steps.shape[1] - (np.count_nonzero(steps, axis=1, keepdims=True) + 1) // 2
    usual = np.take_along_axis(
        np.sort(np.pad(steps, ((0, 0), (0, 1)), constant_values=np.inf)), middle, 1
    )
    below = np.maximum.accumulate(np.where(steps > 0, values[:, :-1], -np.inf), axis=1)
    above = np.minimum.accumulate(np.where(steps > 0, values[:, 1:], np.inf)[:, ::-1], axis=1)
    widths = np.zeros((2, *values.shape))
    widths[0, :, 1:], widths[1, :, :-1] = values[:, 1:] - below, above[:, ::-1] - values[:, :-1]
    width = np.minimum(np.nan_to_num(widths, posinf=0).max(axis=0), 2.5 * usual)
    return _placed(values + rng.normal(size=values.shape) * width / 2, order).T.copy()


class Cloud:
    """One cloud with the rank correlations of the rows, and their skew and tails in each column.

    The columns' normal scores get random Fourier phases, which keeps their covariance and nothing
    else (Prichard and Theiler 1994). Each column then gets its values back, less any gaps.
    """

    def __init__(self, rows: Floats) -> None:
        order = np.argsort(rows.T.copy())
        self._values = _without_gaps(np.take_along_axis(rows.T, order, axis=1))
        shares = (np.arange(len(rows)) + 0.5) / len(rows)
        scores = _placed(shares**0.14 - (1 - shares) ** 0.14, order)  # Tukey's normal quantiles
        self._spectrum = np.fft.rfft(scores)

    def draw(self, rng: np.random.Generator) -> Floats:
        phases = np.exp(2j * np.pi * rng.random(self._spectrum.shape[1]))
        scores = np.fft.irfft(self._spectrum * phases, self._values.shape[1])
        return frozen(_placed(self._values, np.argsort(scores)).T)


def _placed(values: Floats, order: Ints) -> Floats:
    placed = np.empty(order.shape)
    np.put_along_axis(placed, order, np.broadcast_to(values, order.shape), axis=1)
    return placed


def _without_gaps(columns: Floats) -> Floats:
    """Give sorted columns one mode: the steps between their quantiles only widen away from it."""
    n_rows = columns.shape[1]
    knots = np.linspace(0, n_rows - 1, N_QUANTILES + 1).round().astype(int)
    steps = np.diff(columns[:, knots[1:-1]])  # the two tails stay as they are
    places = np.arange(steps.shape[1])
    mode = steps.argmin(axis=1)[:, None]
    steps = np.abs(np.sort(np.where(places < mode, -steps, steps)))
    levels = columns[:, knots[1:2]] + np.cumsum(np.pad(steps, ((0, 0), (1, 0))), axis=1)
    weights = np.array(
        [np.interp(np.arange(n_rows), knots[1:-1], e) for e in np.eye(len(places) + 1)]
    )
    is_tail = (np.arange(n_rows) < knots[1]) | (np.arange(n_rows) > knots[-2])
    return np.where(is_tail, columns, levels @ weights)


def dealt_afresh(rows: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """Shuffle the entries among sparse rows. Rows keep their lengths, and columns their values."""
    order = rng.permutation(rows.nnz)
    entries = rows.data[order], rows.indices[order], rows.indptr.copy()
    return canonical_csr(sparse.csr_array(entries, rows.shape))


def rewired(edges: Adjacency, rng: np.random.Generator) -> Adjacency:
    """Swap the ends of random pairs of edges, and shuffle the weights. Nodes keep their degrees."""
    is_upward, n_nodes = edges.tails < edges.indices, np.int64(edges.n_nodes)
    ends = np.stack([edges.tails[is_upward], edges.indices[is_upward]], axis=1)
    half, unswapped = len(ends) // 2, 1.0
    for _ in range(MOST_SWAP_ROUNDS):
        ends = rng.permuted(ends[rng.permutation(len(ends))], axis=1)
        swapped = ends[: 2 * half].copy()
        swapped[:, 1] = np.roll(swapped[:, 1], half)
        pairs = np.vstack([swapped, ends])
        keys = pairs.min(axis=1) * n_nodes + pairs.max(axis=1)
        _, which, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_new = (counts[which[: 2 * half]] == 1) & (swapped[:, 0] != swapped[:, 1])
        is_done = np.flatnonzero(is_new & np.roll(is_new, half))
        ends[is_done] = swapped[is_done]
        if (unswapped := unswapped * (1 - len(is_done) / max(len(ends), 1))) < UNSWAPPED:
            break
    weights = rng.permutation(edges.weights[is_upward])
    return Adjacency.from_pairs(ends[:, 0], ends[:, 1], weights, edges.n_nodes)

"""The graph of the cells that stand out in a wavelet approximation of the data's density."""

from itertools import combinations
from math import prod
from typing import Any

import numpy as np

from graphclust.algorithms.union_find import find_root
from graphclust.builders.grid.cells import Grid, column_ranges, dense_values
from graphclust.builders.grid.graph import graph_of_cells
from graphclust.builders.grid.resolution import (
    Bins,
    checked_bins,
    default_bins,
    recorded_bins,
)
from graphclust.builders.grid.specks import is_rim_speck, least_cluster_size
from graphclust.model import Graph, Source
from graphclust.prepare import as_source
from graphclust.runtime import check_integer, check_number, configure, kernel, require_memory
from graphclust.runtime.arrays import Floats, Ints

MOST_COLUMNS = 10
ROWS_PER_CELL = (3, 6, 4.5, 3.7, 2.5, 2, 1.7, 1.45, 1.25)  # at level 1; large data takes the first
MOST_SEARCHED_ROWS = 5000
LEAST_AGREEMENT = 0.5  # between two grids: the adjusted Rand index, times the ratio of counts
BACKGROUND_REACH = 2.3  # in deviations of noise above the lower quartile
MOST_DEFAULT_CELLS = 2**22
VALLEY_HEIGHT = 0.55  # a valley lies below this share of the lower hill's level
VALLEY_DEPTH = 0.66  # and this many deviations of noise below it, times √(ln cells)


def wavelet_graph(
    X: Any,
    bins: Bins | None = None,
    *,
    level: int = 1,
    wavelet: str = "rbio3.1",
    threshold: float = 0.4,
    split_valleys: bool = True,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Graph:
    """Count the rows on a grid, smooth the counts by a wavelet, and link the significant cells.

    Time is linear in the rows and in the ``bins ** d`` cells. So it is meant for up to 4
    columns, and more than 10 are refused.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
    bins : int or one int per column, optional
        Equal intervals per column before the transform. By default an occupied cell of level 1
        holds about 3 rows, and more past 10,000 rows. Up to 5,000 rows of 2 or 3 columns, where one
        grid is a matter of luck, nine are tried and the one that the others confirm best is taken.
    level : int, default=1
        The scale: each level doubles the side of a cell.
    wavelet : str, default="rbio3.1"
        Any discrete wavelet of PyWavelets. The default's low-pass filter is (1, 3, 3, 1) / 8.
        The paper's "bior2.2" has negative taps, which let much more noise through.
    threshold : float, default=0.4
        A cell is significant above this multiple of the mean positive coefficient.
    split_valleys : bool, default=True
        Leave cells unlinked across a valley too deep for chance, so that a thin bridge does not
        join two clusters. Drop the cells that an even background explains, and specks: hills of
        under √n / 4 rows or under twice the threshold, and thin islands on the rim of a hill ten
        times their size. False links all significant cells that touch, as the paper does.
    n_jobs, progress
        See `set_config`.

    Returns
    -------
    Graph
        As from `grid_graph`, with diagonal links and the node attribute ``coefficient``, the
        smoothed count.

    Examples
    --------
    >>> graph = wavelet_graph([[0], [1], [2], [3], [14], [16]], 16, wavelet="haar")
    >>> graph.n_edges, graph.node_attributes["count"]
    (1, array([2, 2, 2]))
    """
    level, threshold = check_integer(level, "level"), check_number(threshold, "threshold")
    taps = _low_pass(wavelet)
    with configure(n_jobs=n_jobs, progress=progress):
        source = as_source(X)
        data = dense_values(source.data)
        lows, highs = column_ranges(data)
        n_axes = int(np.count_nonzero(highs > lows))
        if n_axes > MOST_COLUMNS:
            raise ValueError(
                f"A wavelet grid takes at most {MOST_COLUMNS} columns that vary, got {n_axes}. "
                "Project the data first, as with PCA, or use CLIQUE or OptiGrid."
            )

        def build(bins: Ints, level: int) -> tuple[Graph, Ints]:
            _check_size(bins[highs > lows].tolist(), level, len(taps))
            fine = Grid.between(lows, highs, bins)
            return _significant_cells(source, data, fine, level, wavelet, threshold, split_valleys)

        if bins is None:
            is_searched = split_valleys and len(data) <= MOST_SEARCHED_ROWS and 2 <= n_axes <= 3
            options = [
                2 * default_bins(data, lows, highs, rows, MOST_DEFAULT_CELLS / 2**n_axes)
                for rows in ROWS_PER_CELL[: None if is_searched else 1]
            ]
            bins = options[_steadiest([build(o, 1)[1] for o in options]) if is_searched else 0]
        bins = checked_bins(bins, source.n_columns, minimum=2)
        graph = build(bins, level)[0]
    return graph.with_params(
        builder="wavelet_graph",
        bins=recorded_bins(bins),
        level=level,
        wavelet=wavelet,
        threshold=threshold,
        split_valleys=bool(split_valleys),
    )


def _significant_cells(
    source: Source,
    data: Floats,
    fine: Grid,
    level: int,
    wavelet: str,
    threshold: float,
    split_valleys: bool,
) -> tuple[Graph, Ints]:
    """Return the graph and, if valleys are split, the hill of each row or -1."""
    band, cell_of_row = _approximation(fine.locate(data), fine.shape, level, wavelet)
    coarse = fine._replace(edges=[np.append(e[: -1 : 2**level], e[-1]) for e in fine.edges])

    def link(kept: Ints) -> Graph:
        node_of_cell = np.full(band.size, -1)
        node_of_cell[kept] = np.arange(len(kept))
        cells = np.argwhere(node_of_cell.reshape(band.shape) >= 0)
        nodes, heights = node_of_cell[cell_of_row], band.ravel()[kept]
        return graph_of_cells(source, coarse, cells, nodes, "corner", coefficient=heights)

    least = float(threshold * band[band > 1e-9].mean())
    if not split_valleys:
        return link(np.flatnonzero(band > least)), np.empty(0, np.int64)
    # The root of a smoothed Poisson count has this deviation, whatever its mean.
    spread = np.linalg.norm(_cascade(_low_pass(wavelet), level)) / 2 ** (level / 2)
    error = float(spread**band.ndim / 2)
    least = max(least, _background_top(band, error, threshold))
    significant = np.flatnonzero(band > least)
    graph = link(significant)
    summits = _summits(graph, VALLEY_DEPTH * error * np.sqrt(np.log(band.size)))
    is_high = graph.node_attributes["coefficient"][summits] >= 2 * least - 1e-9
    is_high &= np.bincount(summits, graph.members.sizes)[summits] >= least_cluster_size(len(data))
    hills = np.full(band.size, -1)
    hills[significant[is_high]] = summits[is_high]
    is_near = band > least / 2
    near, counts = np.flatnonzero(is_near), np.bincount(cell_of_row, minlength=band.size)
    hills[near[is_rim_speck(np.argwhere(is_near), counts[near], hills[near], least)]] = -1
    graph, summits = link(np.flatnonzero(hills >= 0)), hills[hills >= 0]
    return graph.select_edges(summits[graph.tails] == summits[graph.indices]), hills[cell_of_row]


def _background_top(band: Floats, error: float, threshold: float) -> float:
    """Return what a background that fills the grid reaches by chance, or 0 if there is none.

    The cap, a share of the height at the average row, spares data that is even throughout.
    """
    quartile = np.quantile(band, 0.25)
    if quartile <= 1e-9:
        return 0.0
    top = (np.sqrt(quartile) + BACKGROUND_REACH * error) ** 2
    return float(min(top, threshold * np.sum(band * band) / band.sum()))


def _steadiest(labelings: list[Ints]) -> int:
    """Return the place of the labeling that the others confirm best, or 0 if none is confirmed."""
    support = np.zeros(len(labelings))
    for (i, left), (j, right) in combinations(enumerate(labelings), 2):
        in_both = (left >= 0) & (right >= 0)
        keys = left[in_both], right[in_both], left[in_both] << 32 | right[in_both]
        sizes = [np.unique(key, return_counts=True)[1] for key in keys]
        fewer, more = sorted(map(len, sizes[:2]))
        if fewer > 1:  # grids that are too coarse all agree on one cluster
            ours, theirs, shared = (float(counts @ counts) for counts in sizes)
            chance = ours * theirs / len(keys[0]) ** 2
            rand_index = (shared - chance) / ((ours + theirs) / 2 - chance)
            support[[i, j]] += max(0.0, rand_index * fewer / more - LEAST_AGREEMENT)
    coverage = np.mean(np.greater_equal(labelings, 0), axis=1)
    return int(np.argmax(support * coverage))


def _low_pass(wavelet: str) -> Floats:
    import pywt

    if wavelet not in pywt.wavelist(kind="discrete"):
        raise ValueError(
            "wavelet must name a discrete wavelet of PyWavelets, such as 'rbio3.1', 'bior2.2' or "
            f"'haar', got {wavelet!r}."
        )
    return np.array(pywt.Wavelet(wavelet).dec_lo) / np.sqrt(2)


def _cascade(taps: Floats, level: int) -> Floats:
    """Return the one filter that does the work of ``level`` steps, scaled to keep counts."""
    combined = np.ones(1)
    for _ in range(level):
        spread = np.zeros(2 * len(combined) - 1)
        spread[::2] = combined
        combined = np.convolve(spread, taps)
    return combined * 2**level


def _check_size(shape: list[int], level: int, n_taps: int) -> None:
    if level >= max(shape, default=2**31).bit_length():
        raise ValueError(
            f"level={level} is coarser than the whole grid of {max(shape, default=1)} bins. "
            "Lower level, or raise bins."
        )
    padding = (2 * n_taps + 1) * 2**level / min(shape, default=1)
    work = f"A wavelet grid of {' x '.join(map(str, shape))} bins"
    require_memory(24 * prod(shape) * (1 + padding), work, "Lower bins")


def _approximation(
    located: Ints, shape: tuple[int, ...], level: int, wavelet: str
) -> tuple[Floats, Ints]:
    """Return the smoothed count of each coarse cell, and the flat index of each row's cell."""
    import pywt

    taps, side = _low_pass(wavelet), 2**level
    coarse_shape, margin = [-(-bins // side) for bins in shape], len(taps)
    fine_cell, coarse_cell = np.zeros((2, len(located)), dtype=np.int64)
    for column, bins, n_coarse in zip(located.T, shape, coarse_shape, strict=True):
        fine_cell *= bins
        fine_cell += column
        coarse_cell *= n_coarse
        coarse_cell += column >> level
    band = np.bincount(fine_cell, minlength=prod(shape)).reshape(shape).astype(np.float64)

    # A lopsided filter would move the band off the rows that it counts.
    shift = int(round((len(taps) - 1) / 2 - float(taps @ np.arange(len(taps))), 6) * (side - 1))
    for bins, n_coarse in zip(shape, coarse_shape, strict=True):
        padding = margin * side + shift, (n_coarse + margin) * side - bins - shift
        band = np.pad(np.moveaxis(band, 0, -1), [(0, 0)] * (len(shape) - 1) + [padding])
        for _ in range(level):
            band = pywt.dwt(band, wavelet, mode="periodization")[0] * np.sqrt(2)
        band = band[..., margin : margin + n_coarse]
    return np.ascontiguousarray(band).reshape(coarse_shape), coarse_cell


def _summits(graph: Graph, chance_depth: float) -> Ints:
    """Return the highest node of each node's hill, flooding the band from the top down."""
    heights = graph.node_attributes["coefficient"]
    tails, heads = np.array([graph.tails, graph.indices], dtype=np.int64)[:, graph.once]
    ends = heights[tails], heights[heads]
    order = np.lexsort((-np.maximum(*ends), -np.minimum(*ends)))
    summits = np.arange(graph.n_nodes)
    _join_hills(tails[order], heads[order], heights, chance_depth, summits)
    return summits


@kernel
def _join_hills(tails: Ints, heads: Ints, heights: Floats, depth: float, summits: Ints) -> None:
    mass, squares = heights.copy(), heights * heights
    for edge in range(len(tails)):
        saddle = min(heights[tails[edge]], heights[heads[edge]])
        high, low = find_root(summits, tails[edge]), find_root(summits, heads[edge])
        if heights[high] < heights[low]:
            high, low = low, high
        # The height at a hill's average row is far steadier than that of its summit.
        level = min(squares[high] / mass[high], squares[low] / mass[low])
        is_valley = saddle <= VALLEY_HEIGHT * level and np.sqrt(level) - np.sqrt(saddle) >= depth
        if high != low and not is_valley:
            summits[low] = high
            mass[high] += mass[low]
            squares[high] += squares[low]
    for node in range(len(summits)):
        summits[node] = find_root(summits, node)

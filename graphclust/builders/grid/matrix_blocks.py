"""The blocks of a reordered matrix that an à trous wavelet transform finds significant."""

from typing import Any, NamedTuple

import numpy as np

from graphclust.builders.grid.cells import dense_values, touching_pairs
from graphclust.builders.grid.seriation import band_sums, seriate
from graphclust.model import Clustering, Graph, Members
from graphclust.prepare import as_source
from graphclust.runtime import (
    check_integer,
    check_number,
    check_seed,
    kernel,
    require_memory,
    run_in_chunks,
)
from graphclust.runtime.arrays import Bools, Floats, Ints, inverse_of

B3_SPLINE = np.array([1, 4, 6, 4, 1]) / 16
LEAST_SUPPORT = 0.25  # share of a tile's entries that must be significant at some scale
LONE_CONTRAST = 10  # a tile this much brighter than the rest is a block, whatever the margins say


class MatrixBlocks(NamedTuple):
    graph: Graph
    row_order: Ints
    column_order: Ints
    scales: Floats
    smooth: Floats
    masks: Bools


def matrix_blocks(
    X: Any, n_scales: int | None, threshold: float, random_state: Any
) -> MatrixBlocks:
    """Reorder and transform the matrix, and link its significant tiles; see `MatrixWavelet`."""
    threshold = check_number(threshold, "threshold", exclusive=True)
    source = as_source(X)
    shape = source.n_rows, source.n_columns
    if n_scales is None:
        octaves = min(shape).bit_length() - 1
        n_scales = max(1, min(5, octaves), octaves - 2)
    elif check_integer(n_scales, "n_scales") > max(shape).bit_length():
        raise ValueError(f"n_scales={n_scales} is coarser than the whole matrix. Lower n_scales.")
    require_memory(
        (9 * n_scales + 56) * shape[0] * shape[1],
        f"Keeping {n_scales} wavelet scales of a {shape[0]:,} x {shape[1]:,} matrix",
        "Lower n_scales, or keep fewer rows or columns",
    )
    values = dense_values(source.data)[source.order].astype(np.float64)
    values -= min(0, values.min())
    rows, columns = seriate(values, np.random.default_rng(check_seed(random_state)))
    image = values[np.ix_(rows.order, columns.order)]
    sums = band_sums(image, rows.bands, columns.bands)
    is_counts = image.max() > 1 and (image == np.floor(image)).all()
    if is_counts:
        image = 2 * np.sqrt(image + 3 / 8)  # Anscombe: counts then have even noise
    scales, smooth = a_trous(image, n_scales)
    deviations = noise_deviations(n_scales)
    noise = max(scales[0].std() / deviations[0], 1e-9 * image.max())
    masks = scales > (threshold * noise * deviations)[:, None, None]

    areas = np.outer(np.bincount(rows.bands), np.bincount(columns.bands))
    support = band_sums(masks.any(axis=0), rows.bands, columns.bands) / areas
    # A bright stripe across the whole matrix is no block, nor is a neighbor's glow.
    by_chance = np.outer(sums.sum(axis=1), sums.sum(axis=0)) / (sums.sum() or 1)
    surplus = sums - by_chance
    error = noise * np.sqrt(by_chance if is_counts else areas)
    is_alone = sums * (image.size - areas) > LONE_CONTRAST * (sums.sum() - sums) * areas
    tiles = np.argwhere((support >= LEAST_SUPPORT) & ((surplus > threshold * error) | is_alone))

    row_order = source.order[rows.order]
    band_of_row = rows.bands[inverse_of(row_order)]
    attributes = {
        "count": np.bincount(rows.bands)[tiles[:, 0]],
        "support": support[*tiles.T],
        "surplus": surplus[*tiles.T],
        "priority": surplus[*tiles.T],  # a row in several blocks takes the brightest
        "columns": [" ".join(map(str, columns.order[columns.bands == b])) for b in tiles[:, 1]],
    }
    for name, bands, chosen in zip(("row", "column"), (rows, columns), tiles.T, strict=True):
        attributes[f"{name}_start"] = np.searchsorted(bands.bands, chosen)
        attributes[f"{name}_stop"] = np.searchsorted(bands.bands, chosen, side="right")
    members = [np.flatnonzero(band_of_row == band) for band in tiles[:, 0]]
    graph = Graph.from_edges(
        len(tiles),
        *touching_pairs(tiles),
        kind="similarity",
        node_attributes=attributes,
        node_rows=Members.from_sets(members, source.n_rows),
        params={
            "builder": "matrix_blocks",
            "n_scales": int(n_scales),
            "threshold": threshold,
            "noise": float(noise),
        },
        source=source,
    )
    return MatrixBlocks(graph, row_order, columns.order, scales, smooth, masks)


def with_columns(result: Clustering) -> Clustering:
    """Give each cluster of tiles its ``features``: the columns of its tiles."""
    columns = result.graph.node_attributes["columns"]
    listed = (" ".join(columns[cluster.nodes]).split() for cluster in result.clusters)
    return result.replace(models=[{"features": np.unique(np.array(c, int))} for c in listed])


def a_trous(image: Floats, n_scales: int) -> tuple[Floats, Floats]:
    """Return the detail at each scale, finest first, and what is left. They sum to the image."""
    scales = np.empty((n_scales, *image.shape))
    image = np.ascontiguousarray(image, dtype=np.float64)
    for scale in range(n_scales):
        gap, smooth = 2**scale, np.empty_like(image)
        rows, columns = (np.pad(np.arange(n), 2 * gap, mode="reflect") for n in image.shape)
        arguments = image, gap, rows, columns, smooth, scales[scale]
        run_in_chunks(_split_scale, len(image), *arguments, chunk=1 + 2**19 // image.shape[1])
        image = smooth
    return scales, image


def noise_deviations(n_scales: int) -> Floats:
    """Return the deviation that white noise of deviation 1 has at each scale."""
    length = 2 ** (n_scales + 2) + 1
    scales, smooth = a_trous(np.eye(1, length, length // 2), n_scales)
    blurs = np.cumsum([smooth[0], *scales[::-1, 0]], axis=0)[::-1]
    # The filters are separable, so their inner products in the plane are squares.
    products = np.einsum("ik,jk", blurs, blurs) ** 2
    return np.sqrt(products.diagonal()[:-1] - 2 * products.diagonal(1) + products.diagonal()[1:])


@kernel
def _split_scale(
    start: int,
    stop: int,
    image: Floats,
    gap: int,
    rows: Ints,
    columns: Ints,
    smooth: Floats,
    detail: Floats,
) -> None:
    """Blur with taps ``gap`` apart. ``rows`` and ``columns`` are indices with mirrored margins."""
    line, padded = np.empty(image.shape[1]), np.empty(len(columns))
    for row in range(start, stop):
        line[:], smooth[row] = 0, 0
        for tap in range(5):
            _add_scaled(line, image[rows[row + tap * gap]], B3_SPLINE[tap])
        for place, column in enumerate(columns):
            padded[place] = line[column]
        for tap in range(5):
            _add_scaled(smooth[row], padded[tap * gap :], B3_SPLINE[tap])
        for column in range(len(line)):
            detail[row, column] = image[row, column] - smooth[row, column]


@kernel
def _add_scaled(total: Floats, values: Floats, weight: float) -> None:
    for place in range(len(total)):
        total[place] += weight * values[place]

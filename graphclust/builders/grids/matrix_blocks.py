"""The blocks of a reordered matrix that an à trous wavelet transform finds significant."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphclust.builders.grids.cells import dense_values, touching_pairs
from graphclust.builders.grids.seriation import band_sums, seriate
from graphclust.model import Graph, Members
from graphclust.prepare import as_source
from graphclust.runtime import check_integer, check_number, require_memory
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
    X: Any, *, n_scales: int | None = None, threshold: float = 3.0, random_state: Any = 0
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
        f"{n_scales} wavelet scales of a {shape[0]:,} x {shape[1]:,} matrix",
        "Lower n_scales, or keep fewer rows or columns",
    )
    values = dense_values(source.data)[source.order].astype(np.float64)
    values -= min(0, values.min())
    rows, columns = seriate(values, np.random.default_rng(random_state))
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


def a_trous(image: Floats, n_scales: int) -> tuple[Floats, Floats]:
    """Return the detail at each scale, finest first, and what is left. They sum to the image."""
    scales = np.empty((n_scales, *image.shape))
    for scale in range(n_scales):
        smooth = _blurred(_blurred(image, 2**scale).T, 2**scale).T
        np.subtract(image, smooth, out=scales[scale])
        image = smooth
    return scales, image


def noise_deviations(n_scales: int) -> Floats:
    """Return the deviation that white noise of deviation 1 has at each scale."""
    finer = np.eye(1, 2 ** (n_scales + 2) + 1, 2 ** (n_scales + 1)).T
    deviations = []
    for scale in range(n_scales):
        coarser = _blurred(finer, 2**scale)
        # The filters are separable, so their inner products in the plane are squares.
        squares = (
            np.array([finer * finer, finer * coarser, coarser * coarser]).sum(axis=(1, 2)) ** 2
        )
        deviations.append(np.sqrt(squares @ [1, -2, 1]))
        finer = coarser
    return np.array(deviations)


def _blurred(image: Floats, gap: int) -> Floats:
    """Filter down the rows with taps ``gap`` apart, mirrored at the edges."""
    n_rows = len(image)
    mirrored = np.pad(np.arange(n_rows), 2 * gap, mode="reflect")
    taps = mirrored[np.arange(n_rows)[:, None] + gap * np.arange(5)].ravel()
    weights, offsets = np.tile(B3_SPLINE, n_rows), 5 * np.arange(n_rows + 1)
    return sparse.csr_array((weights, taps, offsets), (n_rows, n_rows)) @ image

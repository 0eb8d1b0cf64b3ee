"""Hypergraphs in the format of hMETIS."""

import numpy as np
from scipy import sparse

from graphclust.io.numbers import NumberLines, read_numbers
from graphclust.io.streams import FilePath
from graphclust.model.hypergraph import Hypergraph
from graphclust.runtime import require_memory
from graphclust.runtime.arrays import Floats, offsets_of

# What the third number of the header says: whether hyperedges, and vertices, have weights.
FORMATS = {0: (False, False), 1: (True, False), 10: (False, True), 11: (True, True)}


def read_hmetis(path: FilePath) -> Hypergraph:
    """Read an ``.hgr`` file, with or without weights. Its vertex 1 becomes item 0.

    The first line is ``hyperedges vertices [format]``. Then come a line of vertices per hyperedge,
    after its weight in formats 1 and 11, and a line with the weight of each vertex in formats 10
    and 11. Blank lines and those that start with ``%`` are skipped. The file may be compressed.
    """
    lines = read_numbers(path, comment="%")
    filled = lines.lengths > 0
    lines = NumberLines(lines.values, offsets_of(lines.lengths[filled]), lines.line_numbers[filled])
    n_edges, n_items, code = _header(lines, path)
    has_edge_weights, has_item_weights = FORMATS[code]
    n_lines, n_expected = len(lines.lengths) - 1, n_edges + has_item_weights * n_items
    if n_lines != n_expected:
        raise ValueError(
            f"The header of {path} promises {n_edges:,} hyperedges"
            + (f" and {n_items:,} vertex weights" if has_item_weights else "")
            + f", but {n_lines:,} lines follow it. Correct the header, or restore the file."
        )
    require_memory(100 * n_items, f"Reading {n_items:,} vertices from {path}", "Correct its header")
    edges, weights, item_weights = lines.between(1, 1 + n_edges), None, None
    is_pin = np.ones(len(edges.values), dtype=bool)
    if has_edge_weights:
        is_pin[edges.offsets[:-1]] = False
        weights = _weights(edges, path)
    if has_item_weights:
        items = lines.between(1 + n_edges, 1 + n_lines)
        if len(long := np.flatnonzero(items.lengths > 1)):
            raise ValueError(
                f"Line {items.line_numbers[long[0]]} of {path} must hold one vertex weight alone."
            )
        item_weights = _weights(items, path)
    values = edges.values
    is_vertex = (values >= 1) & (values <= n_items) & (values == np.rint(values))
    if len(bad := np.flatnonzero(is_pin & ~is_vertex)):
        raise ValueError(
            f"Line {edges.line_number_of(bad[0])} of {path} has vertex {values[bad[0]]:.15g}, but "
            f"vertices are numbered from 1 to {n_items}."
        )
    pins, offsets = values[is_pin].astype(np.int32) - 1, offsets_of(is_pin)[edges.offsets]
    return Hypergraph.from_incidence(
        sparse.csr_array((np.ones(len(pins), dtype=bool), pins, offsets), (n_edges, n_items)),
        weights,
        item_weights=item_weights,
        params={"builder": "read_hmetis"},
    )


def _header(lines: NumberLines, path: FilePath) -> tuple[int, int, int]:
    numbers = lines.line(0).tolist() if len(lines.values) else []
    if len(numbers) == 2:
        numbers.append(0.0)
    is_whole = all(number >= 0 and number.is_integer() for number in numbers)
    if len(numbers) != 3 or not is_whole or numbers[2] not in FORMATS:
        raise ValueError(
            f"{path} must start with its numbers of hyperedges and of vertices, and then 1, 10 or "
            "11 if it has weights."
        )
    return int(numbers[0]), int(numbers[1]), int(numbers[2])


def _weights(lines: NumberLines, path: FilePath) -> Floats:
    """Return the first number of each line."""
    weights = lines.values[lines.offsets[:-1]]
    if len(bad := np.flatnonzero((weights < 0) | np.isinf(weights))):
        raise ValueError(
            f"Line {lines.line_numbers[bad[0]]} of {path} has weight {weights[bad[0]]:g}, but "
            "weights must be finite and not negative."
        )
    return weights

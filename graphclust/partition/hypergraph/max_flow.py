"""Moving many items at once across a hypergraph's cut, by a maximum flow (Heuer et al. 2018)."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from graphclust.partition.balanced.metis import LARGEST_TOTAL
from graphclust.partition.hypergraph.fiduccia_mattheyses import Pins
from graphclust.runtime.arrays import Array, Bools, owners_of

MOST_FREE_PINS = 20_000  # on each side; this bounds the time of a flow
MOST_STEPS = 16


def least_cut_nearby(pins: Pins, sides: Array, share: float) -> Array:
    """Return the lightest cut that moves only the ``share`` of each side nearest to the cut.

    It ignores the balance.
    """
    n_items, n_edges = len(sides), len(pins.edge_weights)
    owners = owners_of(pins.edge_offsets)
    incidence = sparse.csr_array(
        (np.ones(len(owners)), pins.items, pins.edge_offsets), (n_edges, n_items)
    )
    is_cut = (incidence @ (sides == 0) > 0) & (incidence @ (sides == 1) > 0)
    is_free = _nearest(incidence, is_cut, sides == 0, share)
    is_free |= _nearest(incidence, is_cut, sides == 1, share)
    is_live = incidence @ is_free > 0
    if not pins.edge_weights[is_live].any():
        return sides.copy()

    # Nodes 0 and 1 are the fixed items of either side. A hyperedge is a pipe that its items feed
    # at one end and drain at the other (Lawler 1973).
    nodes = np.where(is_free, 2 + np.arange(n_items), sides)
    live, edges = np.flatnonzero(is_live), owners[is_live[owners]]
    ends = nodes[pins.items[is_live[owners]]]
    inlet, outlet = 2 + n_items, 2 + n_items + n_edges
    tails = np.concatenate([ends, outlet + edges, inlet + live])
    heads = np.concatenate([inlet + edges, ends, outlet + live])
    weights = pins.edge_weights[np.concatenate([edges, edges, live])]
    capacities = np.ceil(weights / weights.sum() * LARGEST_TOTAL).astype(np.int32)
    network = sparse.csr_array((capacities, (tails, heads)), (outlet + n_edges,) * 2)
    residual = network - csgraph.maximum_flow(network, 0, 1).flow
    reached = csgraph.breadth_first_order(residual > 0, 0, return_predecessors=False)
    return np.isin(nodes, reached, invert=True).astype(np.int8)


def _nearest(incidence: sparse.csr_array, edges: Bools, side: Bools, share: float) -> Bools:
    """Mark a share of a side's items, in the order in which a search from ``edges`` meets them."""
    degrees = np.bincount(incidence.indices, minlength=len(side))
    room = min(share * degrees[side].sum(), MOST_FREE_PINS)
    marked = np.zeros(len(side), dtype=bool)
    for _ in range(MOST_STEPS):
        met = np.flatnonzero((edges @ incidence > 0) & side & ~marked)
        marked[met[np.cumsum(degrees[met]) <= room]] = True
        room -= degrees[met].sum()
        if room <= 0 or len(met) == 0:
            break
        edges = incidence @ marked > 0
    return marked

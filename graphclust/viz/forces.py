"""A force-directed layout in time linear in the nodes.

The forces are like those of LargeVis and UMAP: in each step a node is drawn to one of its
neighbors and pushed from a few random nodes. It starts from the layout of a coarsened graph, which
keeps a community from being torn in two.
"""

import numpy as np

from graphclust.model import Adjacency
from graphclust.partition.communities.louvain import move_nodes
from graphclust.runtime.arrays import Floats, Ints

PARTNERS = 32  # neighbors drawn for each node, in proportion to their weight
PUSHES = 4  # per node and step
FEWEST_STEPS, MOST_STEPS, NODE_STEPS = 120, 500, 2_500_000
COARSEST = 12  # nodes
GRAVITY = 0.001  # keeps loose components near the rest
MOST_SPACED = 600  # nodes that are drawn large enough to hide each other


def force_layout(edges: Adjacency) -> Floats:
    """Return a point for each node of an undirected graph with non-negative similarities."""
    if edges.n_nodes < 2:
        return np.zeros((edges.n_nodes, 2))
    points = _settled(edges, np.random.default_rng(0), MOST_STEPS).T.astype(np.float64)
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]  # the long side lies flat
    return _spaced(points) if len(points) <= MOST_SPACED else points


def _settled(edges: Adjacency, rng: np.random.Generator, most_steps: int) -> Floats:
    n_nodes = edges.n_nodes
    edges = edges._replace(weights=np.where(edges.tails == edges.indices, 0.0, edges.weights))
    order = rng.permutation(n_nodes)
    points = _start(edges, order, rng)[:, order].astype(np.float32, order="C")
    places = np.argsort(order)
    # In shuffled order, any run of nodes is a random sample that needs no gathering.
    partners = np.ascontiguousarray(places[_partners(edges)[order]].T)
    n_steps = int(np.clip(NODE_STEPS // max(1, n_nodes), FEWEST_STEPS, most_steps))
    for rate in np.linspace(1, 0, n_steps if n_nodes > 1 else 0, endpoint=False, dtype=np.float32):
        pull = points.take(partners[rng.integers(PARTNERS)], axis=1) - points
        move = pull / (1 + _squares(pull)) - GRAVITY * points
        twice = np.concatenate([points, points], axis=1)
        for shift in rng.integers(1, n_nodes, PUSHES):
            push = points - twice[:, shift : shift + n_nodes]
            squares = _squares(push)
            move += push * (0.5 / ((0.05 + squares) * (1 + squares)))
        points += rate * move
    return points[:, places]


def _start(edges: Adjacency, order: Ints, rng: np.random.Generator) -> Floats:
    """Put each node near where its community lies in a layout of the communities."""
    n_nodes, volumes = edges.n_nodes, edges.strengths
    jitter = rng.normal(size=(2, n_nodes))
    if n_nodes <= COARSEST or not volumes.any():
        return jitter
    groups = move_nodes(edges, np.arange(n_nodes), volumes, 2 / volumes.sum(), order)
    n_groups = int(groups.max()) + 1
    if n_groups > 0.9 * n_nodes:
        return jitter
    coarse = _settled(edges.contracted(groups, n_groups), rng, FEWEST_STEPS)
    return coarse[:, groups] + 0.1 * jitter


def _partners(edges: Adjacency) -> Ints:
    """Draw `PARTNERS` neighbors of each node. One without any is its own partner."""
    partners = np.repeat(np.arange(edges.n_nodes), PARTNERS).reshape(-1, PARTNERS)
    strengths = edges.strengths
    is_linked = strengths > 0
    shares = edges.weights / np.where(is_linked, strengths, 1)[edges.tails]
    counts = np.diff(np.rint(np.cumsum(shares) * PARTNERS), prepend=0).astype(np.int64)
    partners[is_linked] = np.repeat(edges.indices, counts).reshape(-1, PARTNERS)
    return partners


def _spaced(points: Floats) -> Floats:
    """Nudge apart the points that would touch."""
    from scipy.spatial import KDTree

    gap = 0.3 * np.ptp(points[:, 0]) / np.sqrt(len(points))
    for _ in range(40):
        left, right = KDTree(points).query_pairs(gap, output_type="ndarray").T
        steps = points[left] - points[right]
        steps *= 0.4 * (gap / np.maximum(np.hypot(*steps.T), 1e-12) - 1)[:, None]
        np.add.at(points, left, steps)
        np.subtract.at(points, right, steps)
    return points


def _squares(steps: Floats) -> Floats:
    return steps[0] * steps[0] + steps[1] * steps[1]

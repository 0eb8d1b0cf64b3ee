"""A force-directed layout in time linear in the nodes.

The forces are like those of LargeVis and UMAP: in each step a node is drawn to one of its
neighbors and pushed from a few random nodes. It starts from the layout of a coarsened graph, which
keeps a community from being torn in two.
"""

import numpy as np

from graphclust.model import Adjacency
from graphclust.partition.communities.louvain import move_nodes
from graphclust.runtime import kernel, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, frozen, inverse_of

PARTNERS = 32  # neighbors drawn for each node, in proportion to their weight
PUSHES = 4  # per node and step
FEWEST_STEPS, MOST_STEPS, NODE_STEPS = 120, 500, 2_500_000
COARSEST, CHUNK = 12, 2**16  # nodes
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
    """Return the x and the y of the nodes, as two lines."""
    n_nodes = edges.n_nodes
    order = rng.permutation(n_nodes)
    places = frozen(inverse_of(order), np.int32)
    points = _start(edges, order, rng)[:, order].astype(np.float32, order="C")
    if n_nodes < 2:
        return points
    # In shuffled order, any run of nodes is a random sample that needs no gathering.
    partners = np.empty((n_nodes, PARTNERS), dtype=np.int32)
    run_in_chunks(_draw_partners, n_nodes, *Adjacency.of(*edges), places, partners, chunk=CHUNK)
    partners, moved = np.ascontiguousarray(partners.T), np.empty_like(points)
    n_steps = int(np.clip(NODE_STEPS // n_nodes, FEWEST_STEPS, most_steps))
    turns, shifts = (
        rng.integers(PARTNERS, size=n_steps),
        rng.integers(1, n_nodes, (n_steps, PUSHES)),
    )
    for step, rate in enumerate(np.linspace(1, 0, n_steps, endpoint=False).tolist()):
        forces = points, partners[turns[step]], shifts[step], rate, moved
        if n_nodes <= CHUNK:  # starting threads would take longer than the step
            _step(0, n_nodes, *forces)
        else:
            run_in_chunks(_step, n_nodes, *forces, chunk=CHUNK)
        points, moved = moved, points
    return points[:, places]


@kernel
def _step(
    start: int, stop: int, points: Floats, partners: Ints, shifts: Ints, rate: float, moved: Floats
) -> None:
    """Draw each node to its partner, and push it from the nodes that lie ``shifts`` further on."""
    xs, ys, n_nodes = points[0], points[1], points.shape[1]
    one, speed, gravity = np.float32(1), np.float32(rate), np.float32(GRAVITY)
    for node in range(start, stop):
        across, up = xs[partners[node]] - xs[node], ys[partners[node]] - ys[node]
        pull = one / (one + across * across + up * up)
        moved[0, node] = xs[node] + speed * (pull * across - gravity * xs[node])
        moved[1, node] = ys[node] + speed * (pull * up - gravity * ys[node])
    for shift in shifts:
        wrap = min(max(n_nodes - shift, start), stop)
        for first, last, by in ((start, wrap, shift), (wrap, stop, shift - n_nodes)):
            own, others = slice(first, last), slice(first + by, last + by)
            _push(xs[own], ys[own], xs[others], ys[others], speed, moved[0, own], moved[1, own])


@kernel
def _push(
    xs: Floats,
    ys: Floats,
    from_xs: Floats,
    from_ys: Floats,
    speed: np.float32,
    to_xs: Floats,
    to_ys: Floats,
) -> None:
    strength, core, one = np.float32(0.5 * speed), np.float32(0.05), np.float32(1)
    for node in range(len(xs)):
        across, up = xs[node] - from_xs[node], ys[node] - from_ys[node]
        square = across * across + up * up
        push = strength / ((core + square) * (one + square))
        to_xs[node] += push * across
        to_ys[node] += push * up


def _start(edges: Adjacency, order: Ints, rng: np.random.Generator) -> Floats:
    """Put each node near where its community lies in a layout of the communities."""
    edges = edges._replace(weights=np.where(edges.tails == edges.indices, 0.0, edges.weights))
    n_nodes, volumes = edges.n_nodes, edges.strengths
    jitter = rng.normal(size=(2, n_nodes))
    if n_nodes <= COARSEST or not volumes.any():
        return jitter
    groups = move_nodes(edges, np.arange(n_nodes), volumes, float(2 / volumes.sum()), order)
    n_groups = int(groups.max()) + 1
    if n_groups > 0.9 * n_nodes:
        return jitter
    coarse = _settled(edges.contracted(groups, n_groups), rng, FEWEST_STEPS)
    return coarse[:, groups] + 0.1 * jitter


@kernel
def _draw_partners(
    start: int,
    stop: int,
    indptr: Ints,
    indices: Ints,
    weights: Floats,
    places: Ints,
    partners: Ints,
) -> None:
    """Give each neighbor its share of a node's turns. A node without any is its own partner."""
    for node in range(start, stop):
        total, so_far, filled = 0.0, 0.0, 0
        for edge in range(indptr[node], indptr[node + 1]):
            total += weights[edge] * (indices[edge] != node)
        partners[places[node]] = places[node]
        for edge in range(indptr[node], indptr[node + 1] if total > 0 else 0):
            so_far += weights[edge] * (indices[edge] != node)
            until = int(np.rint(PARTNERS * so_far / total))
            partners[places[node], filled:until] = places[indices[edge]]
            filled = until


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

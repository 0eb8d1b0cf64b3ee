"""Moving as few blocks of rows as it takes to obey every link. This is graph coloring."""

import numpy as np
from scipy import sparse

from graphclust.model import NOISE, Adjacency
from graphclust.partition.components import component_labels
from graphclust.refine.placement import winners_of
from graphclust.runtime.arrays import Bools, Ints

SOLVER_SECONDS = 20
MOST_VARIABLES = 200_000


def color_blocks(
    conflicts: Adjacency, likings: sparse.csr_array, fixed: Ints, count: int | None
) -> Ints:
    """Give each block a cluster that no block in conflict with it has, and that it likes best.

    ``fixed`` has the cluster of the blocks that cannot move, or -1. With a ``count``, only the
    clusters below it exist; without, a block that is at home in none starts a new one.
    """
    favorites, strengths = winners_of(likings)
    colors = np.where(fixed != NOISE, fixed, favorites)
    strengths[fixed != NOISE] = np.inf
    tails, heads = conflicts.tails, conflicts.indices
    is_weaker = (strengths[tails] < strengths[heads]) | (
        (strengths[tails] == strengths[heads]) & (tails > heads)
    )
    movers = np.unique(tails[(colors[tails] == colors[heads]) & is_weaker])
    colors[movers] = NOISE
    is_stuck, n_colors = np.zeros(len(colors), dtype=bool), likings.shape[1]
    offshoots: dict[int, list[int]] = {}
    for block in movers[np.argsort(-strengths[movers], kind="stable")].tolist():
        taken = set(colors[heads[slice(*conflicts.indptr[block : block + 2])]].tolist())
        own = slice(*likings.indptr[block : block + 2])
        liked = likings.indices[own][np.argsort(-likings.data[own], kind="stable")].tolist()
        others = offshoots.setdefault(favorites[block], []) if count is None else range(count)
        colors[block] = next((c for c in (*liked, *others) if c not in taken), NOISE)
        if colors[block] == NOISE and count is None:
            offshoots[favorites[block]].append(n_colors)
            colors[block], n_colors = n_colors, n_colors + 1
        is_stuck[block] = colors[block] == NOISE
    if count is not None and is_stuck.any():
        components = component_labels(conflicts)
        is_open = np.isin(components, components[is_stuck])
        colors[is_open] = _solved(conflicts, likings, fixed, is_open, count)
    return colors


def fewest_colors(conflicts: Adjacency, fixed: Ints) -> int:
    """Return a small number of clusters that is enough, by greedy coloring along the links."""
    import networkx as nx

    fixed_blocks = np.flatnonzero(fixed != NOISE)
    links = nx.Graph(zip(conflicts.tails.tolist(), conflicts.indices.tolist(), strict=True))
    colors = dict(zip(fixed_blocks.tolist(), fixed[fixed_blocks].tolist(), strict=True))
    for block in nx.coloring.strategy_connected_sequential_bfs(links, {}):
        taken = {colors.get(other) for other in links[block]}
        colors.setdefault(block, min(set(range(len(taken) + 1)) - taken))
    return max(colors.values(), default=0) + 1


def _solved(
    conflicts: Adjacency, likings: sparse.csr_array, fixed: Ints, is_open: Bools, count: int
) -> Ints:
    """Color some components by integer programming, with one variable per block and cluster."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    links, fixed, size = conflicts.induced(is_open), fixed[is_open], int(is_open.sum())
    found = None
    if size * count <= MOST_VARIABLES:
        ends = np.c_[links.tails, links.indices][links.tails < links.indices]
        lines = np.ones(ends.size), ends.ravel(), np.arange(0, ends.size + 1, 2)
        apart = sparse.kron(sparse.csr_array(lines, (len(ends), size)), sparse.eye_array(count))
        one_each = sparse.kron(sparse.eye_array(size), np.ones((1, count)))
        found = milp(
            -likings[is_open].toarray().ravel(),
            constraints=[LinearConstraint(apart, ub=1), LinearConstraint(one_each, 1, 1)],
            integrality=np.ones(size * count),
            bounds=Bounds((fixed[:, None] == np.arange(count)).ravel() * 1.0, 1),
            options={"time_limit": SOLVER_SECONDS, "mip_rel_gap": 0.05},
        )
    if found is not None and found.x is not None:
        return np.asarray(found.x.reshape(size, count).argmax(axis=1))
    is_proven = found is not None and found.status == 2
    raise ValueError(
        f"{'There is no way' if is_proven else 'No way was found'} to keep all pairs of "
        f"cannot_link apart with n_clusters={count}. Raise n_clusters, or leave it out."
    )

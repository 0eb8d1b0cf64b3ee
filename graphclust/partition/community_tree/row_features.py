"""What the rows say of each split of a tree. Most features are natural logarithms."""

import numpy as np

from graphclust.model import Dendrogram
from graphclust.partition.community_tree.graph_features import (
    lowest_common_ancestors,
    parents_of,
    spans_of,
)
from graphclust.partition.community_tree.leaves import Leaves
from graphclust.runtime import configure, run_in_chunks
from graphclust.runtime.arrays import Floats, Ints, group_by
from graphclust.runtime.memory import scratch_array

SIDE_VALUES = 2**13  # about so many coordinates of each side are looked at
FEWEST_SIDE_ROWS = 256
FEW_COLUMNS = 16
# The density is measured along the line from one center, at 0, to the other, at 1.
BINS_PER_UNIT, N_BINS = 20, 48
POSITIONS = (np.arange(N_BINS) - 13.5) / BINS_PER_UNIT
KERNEL = np.exp(-0.5 * ((POSITIONS[:, None] - np.linspace(-0.1, 1.1, 13)) / 0.12) ** 2)


def row_features(leaves: Leaves, tree: Dendrogram) -> dict[str, Floats]:
    """Return the named features, each with one value per merge."""
    merges, made = tree.merges, slice(len(leaves), None)
    sizes, centers = tree.totals(leaves.sizes), leaves.centers
    centers = np.vstack([centers, np.empty((len(merges), centers.shape[1]))])
    variances = np.append(leaves.variances, np.empty(len(merges)))
    for node, (a, b) in enumerate(merges.tolist(), len(leaves)):
        share, line = sizes[a] / sizes[node], centers[a] - centers[b]
        centers[node] = centers[b] + share * line
        variances[node] = share * variances[a] + (1 - share) * (variances[b] + share * line @ line)
    total = max(variances[-1], 1e-30)
    gaps = np.square(centers[merges[:, 0]] - centers[merges[:, 1]]).sum(axis=1) + 1e-12 * total
    spreads = variances[merges].sum(axis=1) + 1e-12 * total
    distance = np.clip(np.log(gaps / spreads) / 2, -3, 2)
    whole, near = _along_lines(leaves, tree)
    return {
        "distance_over_spread": distance,
        "distance_over_total": np.log(gaps / total) / 2,
        "spread_over_total": np.log(spreads / total) / 2,
        "variance_explained": np.log(
            gaps / total * sizes[merges].prod(1) / sizes[made] / sizes[-1]
        ),
        "distance_rise_above": distance[parents_of(merges)[made] - len(leaves)] - distance,
        "distance_rise_below": _rise_from_children(distance, merges, sizes),
        "separation": whole[0],
        "separation_rise_below": _rise_from_children(whole[0], merges, sizes),
        "gain": whole[1],
        "gain_z_score": whole[2],
        "dip": whole[3],
        "dip_z_score": whole[4],
        "separation_at_border": near[0],
        "gain_z_score_at_border": near[2],
        "dip_at_border": near[3],
        "dip_z_score_at_border": near[4],
    }


def _rise_from_children(values: Floats, merges: Ints, sizes: Floats) -> Floats:
    """Compare each split with the next splits of its two sides, where these have any."""
    below = merges - (len(merges) + 1)
    weights = np.where(below >= 0, sizes[merges], 0)
    rises = values[:, None] - values[np.maximum(below, 0)]
    return (weights * rises).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-9)


def _along_lines(leaves: Leaves, tree: Dendrogram) -> tuple[Floats, Floats]:
    """Measure the two sides as wholes, and then only near the point where they touch.

    The second view still sees the gap between sides that are not convex.
    """
    assert leaves.points is not None
    merges, (points, starts, stops) = tree.merges, _in_tree_order(leaves, tree)
    contacts = _contacts(leaves, tree)
    most = max(SIDE_VALUES // points.shape[1], FEWEST_SIDE_ROWS)
    strides = 1 + (stops - starts - 1) // most

    def measure(start: int, stop: int) -> tuple[Floats, Floats, Floats]:
        sides = []
        for step in range(start, stop):
            a, b = (points[starts[i] : stops[i] : strides[i]] for i in merges[step].tolist())
            whole = _project(a, b)
            is_apart = np.isnan(contacts[step, 0])
            sides += whole + (whole if is_apart else _project(*_near(contacts[step], a, b)))
        return _summaries(sides, np.tile(strides[merges[start:stop]], 2).reshape(-1, 2))

    with configure(n_jobs=1):  # the time goes to Python, which threads only slow
        parts = run_in_chunks(measure, len(merges), chunk=64)
    spreads, sizes, counts = (
        np.concatenate([np.empty((0, width)), *(part[at] for part in parts)])
        .reshape(len(merges), 2, width)
        .swapaxes(0, 1)
        for at, width in enumerate([2, 2, N_BINS])
    )
    density = counts @ KERNEL + 0.3
    rims = np.minimum(
        np.maximum.accumulate(density, axis=2),
        np.maximum.accumulate(density[..., ::-1], axis=2)[..., ::-1],
    )
    dips = np.log(rims / density).max(axis=2)
    z_scores = ((rims - density) / np.sqrt(rims + density)).max(axis=2)
    separations = -np.log(np.clip(spreads.sum(axis=2), 0.1, 5))
    gains = _gains(spreads, sizes)
    gain_z_scores = np.arcsinh(gains * np.sqrt(sizes.sum(axis=2) ** 2 / sizes.min(axis=2)))
    whole, near = np.stack([separations, gains, gain_z_scores, dips, z_scores], axis=1)
    return whole, near


def _gains(spreads: Floats, sizes: Floats) -> Floats:
    """Return the log likelihood per row of two Gaussians on the line, less that of one.

    It is below 0 for the parts of one Gaussian, 0 for those of an even band, and above at a gap.
    """
    shares, variances = sizes / sizes.sum(axis=2, keepdims=True), spreads**2
    within = (shares * variances).sum(axis=2, keepdims=True)
    variances += (within - variances) * 3 / (3 + sizes) + 1e-4  # a few rows say little of their own
    total = within[..., 0] + shares.prod(axis=2)
    return np.log(total) / 2 + (shares * np.log(shares / np.sqrt(variances))).sum(axis=2)


def _project(a: Floats, b: Floats) -> list[Floats]:
    """Project two samples on the line that separates them best (Fisher's discriminant).

    Their means lie at 1 and 0.
    """
    origin = np.einsum("ij->j", b) / len(b)
    line = np.einsum("ij->j", a) / len(a) - origin
    rows, direction = np.concatenate([a, b]), line
    rows -= origin
    if len(line) <= FEW_COLUMNS:
        scatter = (rows.T @ rows - len(a) * line[:, None] * line).astype(np.float64)
        ridge = scatter.trace() * (0.01 / len(line) + 1 / len(rows)) + 1e-4 * (line @ line) + 1e-30
        scatter.flat[:: len(line) + 1] += ridge
        direction = np.linalg.solve(scatter, line)
    positions = rows @ direction / (line @ direction + 1e-30)
    return [positions[: len(a)], positions[len(a) :]]


def _summaries(sides: list[Floats], weights: Ints) -> tuple[Floats, Floats, Floats]:
    """Return the deviations and the sizes of each pair of projected sides, and their histogram."""
    lengths, positions = np.array([len(side) for side in sides]), np.concatenate(sides)
    owners = np.arange(len(sides)).repeat(lengths)
    deviations = np.sqrt(np.bincount(owners, (positions - (owners % 2 == 0)) ** 2) / lengths)
    bins = (positions * BINS_PER_UNIT + 14).clip(0, N_BINS - 1).astype(np.intp)
    counts = np.bincount(N_BINS * owners + bins, minlength=N_BINS * len(sides))
    shares = weights / weights.max(axis=1, keepdims=True)
    histograms = np.einsum("ps,psb->pb", shares, counts.reshape(-1, 2, N_BINS))
    return deviations.reshape(-1, 2), weights * lengths.reshape(-1, 2), histograms


def _near(contact: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Keep the rows in a ball around the contact that holds most of the smaller side."""
    from_a, from_b = (np.einsum("ij,ij->i", gaps, gaps) for gaps in (a - contact, b - contact))
    last = min(len(a), len(b), 150) - 1
    radius = max(np.partition(from_a, last)[last], np.partition(from_b, last)[last])
    return a[from_a <= radius], b[from_b <= radius]


def _in_tree_order(leaves: Leaves, tree: Dendrogram) -> tuple[Floats, Ints, Ints]:
    """Sort the points so that each cluster of the tree is one slice, and return the slices."""
    assert leaves.points is not None
    starts, stops = spans_of(tree, leaves.sums(np.ones(len(leaves.labels))))
    keys = np.append(starts[: len(leaves)], stops[-1])[leaves.labels]
    points = scratch_array(leaves.points.shape, np.float32, like=leaves.points)
    leaves.points.take(group_by(keys, stops[-1] + 1)[1], 0, points, "clip")
    return points, starts, stops


def _contacts(leaves: Leaves, tree: Dendrogram) -> Floats:
    """Return the middle of the heaviest edge across each split, or NaN if it has none."""
    assert leaves.points is not None
    edges, labels = leaves.nodes.edges, leaves.labels
    n_leaves = len(leaves)
    heaviest = edges.contracted(labels, n_leaves, np.maximum)
    is_across = heaviest.tails < heaviest.indices
    pairs = heaviest.tails[is_across], heaviest.indices[is_across]
    best = np.zeros(2 * n_leaves - 1)
    np.maximum.at(best, lowest_common_ancestors(tree, *pairs), heaviest.weights[is_across])
    wanted = np.unique(best)

    def among_best(start: int, stop: int) -> Ints:
        offsets = edges.indptr[start : stop + 1]
        span = slice(offsets[0], offsets[-1])
        is_across = labels[start:stop].repeat(np.diff(offsets)) < labels[edges.indices[span]]
        places = span.start + np.flatnonzero(is_across)
        return places[np.isin(edges.weights[places], wanted)]

    found = np.concatenate(run_in_chunks(among_best, edges.n_nodes, chunk=2**13))
    ends = np.stack([np.searchsorted(edges.indptr, found, "right") - 1, edges.indices[found]])
    splits = lowest_common_ancestors(tree, *labels[ends])
    is_best = edges.weights[found] == best[splits]
    contacts = np.full((n_leaves - 1, leaves.points.shape[1]), np.nan, dtype=np.float32)
    contacts[splits[is_best] - n_leaves] = leaves.points[ends[:, is_best]].mean(axis=0)
    return contacts
